"""What alarms share. Here an alarm's fields are its own and its rule's, side by side."""

from __future__ import annotations

from collections.abc import Awaitable, Mapping
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar
from urllib.parse import urlsplit

from hotplate.resources.aodh.properties import ACTIONS
from hotplate.resources.common import adoption
from hotplate.sdk import (
    Change,
    CloudError,
    Drift,
    Observation,
    Properties,
    RelayType,
    ResourceError,
    RestObject,
)

P = TypeVar("P", bound=Properties)
T = TypeVar("T")
Fields = dict[str, Any]

_OUTSIDE_THE_RULE = (
    *ACTIONS,
    *("name", "description", "enabled", "severity", "repeat_actions", "time_constraints"),
    "state",  # A PUT without it forgets that the alarm has gone off.
    "evaluate_timestamp",  # After a PUT without it, the alarm is never evaluated again.
)
_TRUST = "trust+"
_SUSPENDED = "suspended"


class Alarm(RestObject[P], RelayType[P]):
    service = "aodh"
    collection = "alarms"
    envelope = listed_as = None
    id_field = "alarm_id"
    not_fields = frozenset({"alarm_queues", "ok_queues", "insufficient_data_queues"})

    alarm_type: ClassVar[str]
    """Aodh's name for it."""

    without_it: ClassVar[str] = "It needs a newer Aodh."
    """What to tell a user whose Aodh lacks the type."""

    def to_rule(self, fields: Fields) -> Fields:
        return fields

    def from_rule(self, rule: Fields, project_id: str) -> Fields:
        """Return the fields of a rule that Aodh shows, fit to be written back."""
        return rule

    def as_property(self, name: str, shown: Any) -> Any:
        """Return a field's value in the form of its property."""
        return shown

    def fields(self, props: P) -> Fields:
        fields = super().fields(props)
        for key in fields.keys() & ACTIONS:
            fields[key] = [self._without_trust(url) for url in fields[key]]
        return fields

    def _without_trust(self, url: str) -> str:
        """Aodh cannot make a trust out of Hotplate's own, or out of an application credential."""
        relayed = self.relay_url(url.removeprefix(_TRUST)) if url.startswith(_TRUST) else None
        return relayed or url

    async def prepare(self) -> None:
        self.context.credential()

    async def post(self, fields: Fields) -> str:
        named = fields | {"name": self.context.default_name}
        return await self._explained(super().post(self._document(named)), fields)

    async def matching(self, fields: Mapping[str, Any]) -> list[Fields]:
        query = {"q.field": "name", "q.op": "eq", "q.value": self.context.default_name}
        found = await self.api.list(self.collection, key=None, query=query)
        return [one for one in found if fields.items() <= one.items()]

    def classify(self, body: Fields) -> Observation:
        """Its state tells of what it watches, and not of the alarm."""
        if body["type"] != self.alarm_type:
            return Observation.failed(f"it has been turned into a {body['type']} alarm", body)
        return Observation.ready(body)

    async def finish(self) -> None:
        await super().finish()
        self._warn_if_unreachable()

    async def update(self, change: Change[P]) -> None:
        await super().update(change)
        if self.named_by(change).intersection(ACTIONS):
            self._warn_if_unreachable()

    def _warn_if_unreachable(self) -> None:
        fields, url = self.fields(self.props), self.context.credential().url
        urls = [one for key in ACTIONS for one in fields.get(key, ())]
        if not self.context.is_reachable and any(one.startswith(f"{url}/") for one in urls):
            self.context.note(
                f"Aodh will call Hotplate at {url}, which is its own host. "
                "Give --public-url the address of a running `hotplate serve`."
            )

    async def defaults(self, change: Change[P], current: Fields) -> Fields:
        """Aodh gives a field that a PUT leaves out its default."""
        return {key: None for props in change.earlier for key in self.fields(props)}

    async def current(self) -> Fields:
        return self._flat(await super().current())

    async def put(self, fields: Fields) -> Fields:
        return await self._put_over(await self.current(), fields)

    async def apply(self, fields: Fields, current: Fields) -> None:
        if "description" not in self.fields(self.props):
            current["description"] = None  # Aodh's own tells of the old rule.
        await self._put_over(current, fields)

    async def _put_over(self, current: Fields, fields: Fields) -> Fields:
        whole = current | fields
        return await self._explained(super().put(self._document(whole)), whole)

    async def _explained(self, write: Awaitable[T], fields: Fields) -> T:
        try:
            return await write
        except CloudError as error:
            if any(words in error.message for words in (f"data: {self._rule}", "attribute type.")):
                message = f"This cloud's Aodh has no {self.alarm_type} alarms. {self.without_it}"
                raise ResourceError(message) from error
            urls = [url for key in ACTIONS for url in fields.get(key) or ()]
            # Aodh passes Keystone's refusal on as a 500, which would be tried again and again.
            if "(HTTP 403)" in error.message and any(url.startswith(_TRUST) for url in urls):
                raise ResourceError(
                    f"Aodh may not make the trust that a {_TRUST} action needs. That takes a "
                    "password login, and not an application credential or the trust of "
                    f"`hotplate serve --auth keystone`. {error}"
                ) from error
            raise

    async def suspend(self) -> None:
        self.context.memo[_SUSPENDED] = True
        await self.context.save()
        await self._enable(False)

    async def resume(self) -> None:
        await self._enable(self.fields(self.props).get("enabled", True))
        self.context.memo.pop(_SUSPENDED, None)

    async def _enable(self, enabled: bool) -> None:
        current = await self.current()
        if current["enabled"] != enabled:
            await self._put_over(current, {"enabled": enabled})

    async def delete(self) -> None:
        try:
            await super().delete()
        except CloudError as error:
            # Aodh deletes the alarm, and then fails at a trust that another user made.
            is_refusal = error.status == HTTPStatus.FORBIDDEN or "(HTTP 403)" in error.message
            if not is_refusal or await self.read():
                raise
            self.context.note("Aodh could not delete the alarm's trust, which stays in Keystone.")

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        wanted, shown, drifts = self.fields(self.props), self._flat(body), []
        if self.context.memo.get(_SUSPENDED):
            wanted["enabled"] = shown["enabled"]
        for name, schema in self.props.schemas().items():
            key = self.renamed.get(name, name)
            if key in wanted and key in shown and not self.shows(key, wanted[key], shown[key]):
                found = self.as_property(name, shown[key])
                drifts.append(Drift(name, found, "update" if schema.update else "replace"))
        return drifts

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if key in ACTIONS:  # Aodh drops repeats, in any order, and respells each.
            return set(map(urlsplit, written)) == set(map(urlsplit, shown or ()))
        return _is_within(written, shown)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(self.id)
        return await super().adopt(data)

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "type", body["type"], self.alarm_type)
        self.context.credential()
        if any(self.renamed.get(one.name, one.name) in ACTIONS for one in await self.drift(body)):
            self.context.note("It still calls its old URLs, until `hotplate drift --fix`.")

    @property
    def _rule(self) -> str:
        return f"{self.alarm_type}_rule"

    def _flat(self, body: Mapping[str, Any]) -> Fields:
        if body["type"] != self.alarm_type:
            raise ResourceError(f"It has been turned into a {body['type']} alarm.")
        own = {key: body[key] for key in _OUTSIDE_THE_RULE if key in body}
        return self.from_rule(body[self._rule], body["project_id"]) | own

    def _document(self, fields: Fields) -> Fields:
        given = {key: value for key, value in fields.items() if value is not None}
        own = {key: given.pop(key) for key in _OUTSIDE_THE_RULE if key in given}
        return own | {"type": self.alarm_type, self._rule: self.to_rule(given)}


def _is_within(written: Any, shown: Any) -> bool:
    """Aodh fills in whatever was left out or empty, at any depth, and reads numbers from text."""
    if isinstance(written, dict):
        return isinstance(shown, dict) and all(
            _is_within(written[k], shown.get(k)) for k in written
        )
    if isinstance(written, list):
        shown = shown or []
        return len(written) == len(shown) and all(map(_is_within, written, shown))
    if isinstance(written, str) and isinstance(shown, int | float):
        return written.replace(".", "", 1).lstrip("-").isdecimal() and float(written) == shown
    return written in (shown, None, "")
