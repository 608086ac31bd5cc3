"""What a balancer and its parts have in common."""

from __future__ import annotations

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar

from hotplate.resources.common import adoption
from hotplate.resources.octavia import turns
from hotplate.resources.octavia.turns import Fields, Frozen, Missing, Place
from hotplate.sdk import (
    CloudError,
    Observation,
    Properties,
    ResourceError,
    RestObject,
    State,
    prop,
)

P = TypeVar("P", bound=Properties)

PROTOCOLS = ("TCP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROXY", "UDP")

_STATES = {
    "ACTIVE": State.READY,
    "ERROR": State.FAILED,
    "DELETED": State.GONE,
    **dict.fromkeys(turns.PENDING, State.PENDING),
}
_STALE_INTENT_S = 30
_LEFT_INSIDE = "goes with its parent"


def name_prop() -> Any:
    return prop("The name. Without one, a unique name is made up.", update=True)


def description_prop(default: str | None = "") -> Any:
    return prop("What it is for.", default=default, update=True)


def admin_state_prop() -> Any:
    return prop("Whether it is switched on.", default=True, update=True)


def tenant_prop() -> Any:
    return prop("The id of the project that owns it, which must be that of its balancer.")


def ids(references: list[Fields] | None) -> list[str]:
    return [one["id"] for one in references or ()]


class OctaviaObject(RestObject[P]):
    service = "octavia"
    status_field = "provisioning_status"
    states = _STATES
    advice = (
        "Octavia makes one change at a time to a balancer, so other stacks can hold this one up. "
        "If the balancer stays PENDING or in ERROR, an administrator can find the cause in "
        "Octavia's log, and fail it over."
    )

    async def places(self) -> list[Place]:
        """Return what must be idle for Octavia to take a write, the balancer first."""
        raise NotImplementedError

    def fields(self, props: P) -> Fields:
        """Defaults are Octavia's own, and an older one may not know the field at all.

        Templates pass empty parameters on for "none", which Octavia would refuse.
        """
        schemas = props.schemas()
        defaults = {self.renamed.get(name, name): one.default for name, one in schemas.items()}
        return {
            key: value
            for key, value in super().fields(props).items()
            if key == "name" or value not in ("", [], defaults[key])
        }

    def expected(self, body: Mapping[str, Any]) -> Fields:
        """An empty value leaves the choice to Octavia, unless that chooses none."""
        return {
            name: value
            for name, value in super().expected(body).items()
            if value != "" or name == "description"
        }

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if isinstance(written, list):
            return set(written) == set(shown or ())
        return super().shows(key, written, shown)

    async def finish(self) -> None:
        key = self.marker_field
        if self.context.marker in ((await self.current())[key] or ""):
            await self.put({key: self.fields(self.props).get(key) or self.unset[key]})
            await self.until_ready()

    async def until_ready(self) -> None:
        await self.context.until("it to be ready", self.observe)

    async def put(self, fields: Fields) -> Fields:
        async with turns.turn(self.context, await self.places()):
            return await super().put(fields)

    async def post(self, fields: Fields) -> str:
        try:
            return await super().post(fields)
        except CloudError as error:
            if error.message.startswith("Provider '"):
                # A provider's refusal comes as a 500, after Octavia has undone the request.
                error.transient = error.may_have_happened = False
            raise

    async def check_deletion(self, successor: P | None) -> None:
        turns.note_doomed(self.context)

    async def observe_deletion(self) -> Observation:
        found = await self.observe()
        if found.state is State.GONE:
            return Observation.ready()
        if found.state is State.PENDING:
            return found
        return Observation.failed(f"Octavia could not delete it, and left it with {found.seen}")

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(self.id)
        return await super().adopt(data)

    def tell_of_strangers(self, what: str, taken_along: list[str]) -> None:
        if strangers := [one for one in taken_along if not self.context.peer(one)]:
            self.context.note(f"Its remaining {what} go with it: {', '.join(strangers)}.")


class Part(OctaviaObject[P]):
    """An object within a balancer."""

    needs_idle_parent: ClassVar[bool] = False

    def parent(self) -> Place:
        raise NotImplementedError

    async def places(self) -> list[Place]:
        parent = self.parent()
        return [await parent.balancer(self.api), *[parent] * self.needs_idle_parent]

    def fields(self, props: P) -> Fields:
        fields = super().fields(props)
        fields.pop("tenant_id", None)  # Octavia ignores it.
        return fields

    async def prepare(self) -> None:
        places = await self.places()
        if tenant_id := self.props.plain().get("tenant_id"):
            owner = (await places[0].read(self.api))["project_id"]
            if owner != tenant_id:
                raise ResourceError(f"tenant_id must be {owner}, the project of the {places[0]}.")
        await turns.await_head_of_queue(self.context, places)

    async def post(self, fields: Fields) -> str:
        began = self.context.now()
        async with turns.turn(self.context, await self.places()):
            if self.context.now() - began > _STALE_INTENT_S:
                # After a crash, the time of the intent says how long to look for the object.
                raise CloudError("the load balancer was busy", transient=True)
            return await super().post(fields)

    async def delete(self) -> None:
        self.context.memo.pop(_LEFT_INSIDE, None)
        path = (*self.path(), self.id)
        try:
            if await self.read():
                async with turns.turn(self.context, places := await self.places()):
                    await self.api.delete(*path)
        except Missing:
            return
        except Frozen as frozen:
            if not await turns.leave_inside(self.context, frozen.place, path, places[-1]):
                raise
            self.context.memo[_LEFT_INSIDE] = True

    async def observe_deletion(self) -> Observation:
        if self.context.memo.get(_LEFT_INSIDE):
            return Observation.ready()
        return await super().observe_deletion()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Its owner is its parent's."""
        adoption.require_uuid(self.id)
        if body := await self.read():
            await self.take_on(body)
        return self.id


class Item(Part[P]):
    """A part whose path leads through its parent's: a pool's member, or a policy's rule."""

    needs_idle_parent = True
    _found_in: Place | None = None

    def path(self) -> list[str]:
        return [*(self._found_in or self.parent()).path, self.collection]

    async def read(self) -> Fields | None:
        parent = self.parent()
        if not (parent.id or self._found_in):  # Of an external one, only its own id is known.
            *path, _ = parent.path
            listed = await self.api.list(*path, key=path[-1])
            around = [one["id"] for one in listed if self.id in ids(one[self.collection])]
            if not around:
                return None
            self._found_in = Place(parent.envelope, around[0])
        return await super().read()

    async def find(self) -> str | None:
        try:
            return await super().find()
        except CloudError as error:
            if error.status == HTTPStatus.NOT_FOUND:  # Its parent has gone.
                return None
            raise
