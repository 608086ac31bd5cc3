"""What zones and record sets have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from hotplate.resources.common import adoption
from hotplate.sdk import Length, Observation, Properties, Range, RestObject, State, prop

P = TypeVar("P", bound=Properties)
Fields = dict[str, Any]

_STATES = {
    "ACTIVE": State.READY,
    "PENDING": State.PENDING,
    "ERROR": State.FAILED,
    "DELETED": State.GONE,
}


def description_prop() -> Any:
    return prop("What it is for.", Length(max=160), update=True)


def ttl_prop(description: str) -> Any:
    return prop(description, Range(1, 2**31 - 1), update=True)


class DesignateObject(RestObject[P]):
    service = "designate"
    envelope = None
    status_field = "status"
    states = _STATES
    advice = (
        "It is PENDING until the name servers serve the change, and in ERROR if they do not. "
        "Designate keeps trying, and its worker's log has the cause."
    )

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if isinstance(written, list):
            return set(written) == set(shown or ())
        return super().shows(key, written, shown)

    async def finish(self) -> None:
        if (await self.current())["description"] == self.context.marker:
            await super().finish()
            await self.context.until("it to be ready", self.observe)

    async def observe_deletion(self) -> Observation:
        """Designate goes on with a deletion that is in ERROR, but that can take for ever."""
        found = await self.observe()
        if found.state is State.FAILED:
            return Observation.failed(f"the name servers still have it ({found.seen})")
        return Observation.ready() if found.state is State.GONE else Observation.pending(found.seen)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(self.id)
        return await super().adopt(data)
