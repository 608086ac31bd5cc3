"""The container through which one resource and its guests reach each other, by TempURLs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from hotplate.resources.swift.storage import (
    KEY_HEADER,
    VERSIONS_ENABLED,
    VERSIONS_LOCATION,
    Storage,
)
from hotplate.sdk import (
    CloudError,
    Context,
    MakePart,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    prop,
)

_PART = "swift"
_NAME = re.compile(r"hotplate-[0-9a-f]{32}")


class GuestContainerProperties(Properties):
    keeps_versions: bool = prop("Whether every write to an object is kept.", default=False)


class GuestContainer(ResourceType[GuestContainerProperties]):
    """Its name is its marker. It has a TempURL key of its own, so its URLs end with it."""

    name = "Hotplate::GuestContainer"
    service = "swift"
    properties = GuestContainerProperties
    is_helper = True

    @property
    def _storage(self) -> Storage:
        return Storage(self.cloud, self.context.physical_id or self.context.marker)

    async def create(self) -> str:
        await self._storage.make({KEY_HEADER: f"{self.context.random.getrandbits(256):064x}"})
        return self.context.marker

    async def find(self) -> str | None:
        return None if await self._storage.headers() is None else self.context.marker

    async def observe(self) -> Observation:
        found = await self._storage.headers()
        return Observation.gone() if found is None else Observation.ready()

    async def finish(self) -> None:
        if not self.props.keeps_versions:
            return
        # The older way is second, because it loses writes that arrive together.
        for header, value in ((VERSIONS_ENABLED, "true"), (VERSIONS_LOCATION, self.id)):
            if await self._takes(header, value):
                return
        self.context.note(
            "This Swift keeps no versions, so a report is lost if another follows it before it "
            "is read."
        )

    async def _takes(self, header: str, value: str) -> bool:
        try:
            await self._storage.change({header: value})
        except CloudError as error:
            if error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.PRECONDITION_FAILED):
                raise
        return header in (await self._storage.headers() or {})  # It may have been ignored.

    async def delete(self) -> None:
        if (found := await self._storage.headers()) is not None:
            await self._storage.empty(found)
            await self._storage.remove()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        if not _NAME.fullmatch(self.id):  # It would be emptied one day.
            raise ResourceError(f"{self.id!r} is not a container that Hotplate made for guests.")
        return self.id


def ask_for(part: MakePart, *, keeps_versions: bool = False) -> Any:
    """Return the name of a resource's own container, in `expand`."""
    return part(_PART, GuestContainer, {"keeps_versions": keeps_versions})


def of(context: Context) -> Storage:
    """Return the container that the resource has asked for."""
    name = context.helpers().get(_PART)
    if name is None:
        raise ResourceError("Its container in Swift has been deleted.")
    return Storage(context.cloud, name)
