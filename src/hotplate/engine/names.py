"""Looking names up, once for each operation, and in the stack's own records before the cloud."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping

from hotplate.cloud.client import Cloud
from hotplate.cloud.names import KINDS, NameNotUsable, find_id
from hotplate.engine.books import Books
from hotplate.engine.catalog import Catalog
from hotplate.records import Instance
from hotplate.sdk import ResourceError


def pin_key(kind: str, name: str) -> str:
    return f"{kind}:{name}"


class Names:
    """Those of one region."""

    def __init__(
        self,
        cloud: Cloud | None,
        region: str | None,
        books: Books,
        catalog: Catalog,
        on_invented: Callable[[str], None],
    ) -> None:
        self._cloud, self._region, self._books, self._catalog = cloud, region, books, catalog
        self._found: dict[str, str] = {}
        self._looking: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._on_invented = on_invented

    async def look_up(self, kind: str, name: str, pins: Mapping[str, str] | None = None) -> str:
        """Return the id for a name.

        A name means what it meant to the instance that is being compared (its `pins`). Otherwise
        a new image under an old name would rebuild servers whose template has not changed.
        """
        if self.is_own(kind, name):
            return name
        key = pin_key(kind, name)
        pinned = pins.get(key) if pins else None
        if pinned and all(instance.current for instance in self._own(kind, pinned)):
            return pinned
        async with self._looking[key]:
            if key not in self._found:
                self._found[key] = await self._ask_cloud(kind, name)
        return self._found[key]

    def is_own(self, kind: str, physical_id: str) -> bool:
        return bool(self._own(kind, physical_id))

    def _own(self, kind: str, physical_id: str) -> list[Instance]:
        found = [i for i in self._books.standing_for(physical_id) if i.region == self._region]
        return [instance for instance in found if self._catalog[instance.type].kind == kind]

    async def _ask_cloud(self, kind: str, name: str) -> str:
        if self._cloud is None:
            raise ResourceError(f"There is no cloud in which to look up {name!r}.")
        try:
            return await find_id(self._cloud, kind, name)
        except NameNotUsable as error:
            invent = self._cloud.invent
            invented = await invent(kind, name) if invent and error.missing else None
            if invented is None:
                raise
        note = f"The sandbox invented the {KINDS[kind][0]} {name!r}."
        self._on_invented(self._books.redact(note))
        return invented
