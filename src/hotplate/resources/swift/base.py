"""What a container and a bucket have in common.

A container's id is its name, and a PUT succeeds on one that is somebody else's. So the marker is a
key of its metadata, and stays: a container without it is not this one, whatever its name.
"""

from __future__ import annotations

import abc
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar
from urllib.parse import urlsplit

from hotplate.resources.swift.storage import Headers, Storage
from hotplate.sdk import (
    Attribute,
    Change,
    CloudError,
    Holder,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
)

P = TypeVar("P", bound=Properties)

META, READ, WRITE = "x-container-meta-", "x-container-read", "x-container-write"
LOCATION_ATTRIBUTES = {
    "DomainName": Attribute("The name of Swift's host.", "string"),
    "WebsiteURL": Attribute("The container's URL.", "string"),
}

_MARK = re.compile(rf"{META}hotplate-[0-9a-f]{{32}}")
_SECRET = re.compile(r"x-(account|container)-(meta-temp-url-key(-2)?|sync-key)")
_MASK = "******"
_MOST_HOLDERS = 5


def is_secret(header: str) -> bool:
    return bool(_SECRET.fullmatch(header))


def shown(headers: Headers) -> dict[str, str]:
    return {
        name: _MASK if is_secret(name) else value
        for name, value in headers.items()
        if not _MARK.fullmatch(name)
    }


class BaseContainer(ResourceType[P]):
    service = "swift"
    kind = "swift.container"
    holds_data = True

    not_empty: ClassVar[str]
    """Why it cannot be deleted while it has objects, with {} for its name."""

    @abc.abstractmethod
    def headers(self, props: P) -> dict[str, str]:
        """Return what these properties set, as Swift shows it."""

    @property
    def wanted_name(self) -> str:
        return self.context.default_name

    @property
    def purges(self) -> bool:
        return False

    @property
    def storage(self) -> Storage:
        return Storage(self.cloud, self.context.physical_id or self.wanted_name)

    async def prepare(self) -> None:
        if await self.storage.headers() is not None:
            raise self._taken()
        self.context.memo["mark"] = META + self.context.marker

    async def create(self) -> str:
        """Only the marker goes along, as somebody may have made it since `prepare` looked."""
        mark = self.context.memo["mark"]
        if not await self.storage.make({mark: "made"}):
            await self.storage.change({mark: ""})
            raise self._taken()
        return self.wanted_name

    async def find(self) -> str | None:
        """A PUT that lands late marks whichever container has the name by then.

        So it counts only while it is as bare as that PUT would have left it.
        """
        found = await self.storage.headers() or {}
        settings = [name for name in found if name.startswith(META) or name in (READ, WRITE)]
        is_bare = settings == [META + self.context.marker] and not await self.storage.some_names(1)
        return self.wanted_name if is_bare else None

    async def observe(self) -> Observation:
        found = await self._own_headers()
        return Observation.gone() if found is None else Observation.ready(found)

    async def finish(self) -> None:
        if wanted := self.headers(self.props):
            await self.storage.change(wanted)

    async def update(self, change: Change[P]) -> None:
        current = await self.body()
        earlier = {name: "" for props in change.earlier for name in self.headers(props)}
        wanted = earlier | self.headers(self.props)
        if due := {name: value for name, value in wanted.items() if current.get(name, "") != value}:
            await self.storage.change(due)

    async def delete(self) -> None:
        found = await self._own_headers()
        if found is None:
            return
        if self.purges:
            await self.storage.empty(found)
        try:
            await self.storage.remove()
        except CloudError as error:
            if error.status != HTTPStatus.CONFLICT or self.purges:
                raise
            # Still a conflict, and so tried again: Swift counts deleted objects for a while.
            raise CloudError(self.not_empty.format(self.id), status=error.status) from error

    async def adopt(self, data: Mapping[str, Any]) -> str:
        if "/" in self.id:
            raise ResourceError(f"Its resource_id must be a container's name, not {self.id!r}.")
        # One that another engine made has no marker, and is known by its name alone.
        marks = filter(_MARK.fullmatch, await self.storage.headers() or ())
        self.context.memo["mark"] = next(marks, None)
        return self.id

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if not deleting or await self._own_headers() is None:
            return []
        names = await self.storage.some_names(_MOST_HOLDERS)
        return [Holder("object", name, f"the container {self.id}") for name in names]

    async def attribute(self, name: str) -> Any:
        if name == "DomainName":
            return urlsplit(self.storage.swift.url()).hostname
        if name == "WebsiteURL":
            return self.storage.swift.url(self.id)
        return shown(await self.body())

    async def _own_headers(self) -> Headers | None:
        found, mark = await self.storage.headers(), self.context.memo.get("mark")
        return None if found is None or (mark and mark not in found) else found

    def _taken(self) -> ResourceError:
        return ResourceError(
            f"The project has a container named {self.wanted_name!r} already, which this resource "
            "did not make. Choose another name, or give this one as external_id to use it as it is."
        )
