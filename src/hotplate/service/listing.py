"""Looking through stacks and their events, a page at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from hotplate.records import Event, Snapshot, Stack, Tenant
from hotplate.service.stacks import Stacks
from hotplate.store import listing, queries, revisions, trees
from hotplate.store.database import Transaction
from hotplate.store.listing import (
    STACK_TYPE,
    Entry,
    EventFilter,
    EventKey,
    Paging,
    StackFilter,
    StackKey,
    States,
)
from hotplate.store.trees import Place
from hotplate.template import Sources

T = TypeVar("T")

__all__ = [
    "STACK_TYPE",
    "Entry",
    "EventFilter",
    "EventKey",
    "Listing",
    "Paging",
    "StackFilter",
    "StackKey",
    "States",
]

_STACKS_PER_READ = 100  # Running jobs share the store's thread, and must get their turns.


@dataclass(frozen=True, slots=True)
class Listing:
    stacks: Stacks
    all_projects: bool = False  # Whoever sets it has checked the caller's right.

    async def entries(self, wanted: StackFilter, paging: Paging[StackKey]) -> list[Entry]:
        return await self._read(lambda tx: listing.stacks(tx, self._tenant, wanted, paging))

    async def count(self, wanted: StackFilter) -> int:
        return await self._read(lambda tx: listing.count_stacks(tx, self._tenant, wanted))

    async def stack(self, place: Place) -> Stack:
        """Return a stack without its resources, which is all that polling needs."""
        return await self.stacks.runtime.database.peek(lambda tx: queries.stack(tx, place.id))

    async def whole(self, entries: list[Entry]) -> dict[str, Stack]:
        """Return listed stacks by id."""
        ids, found = [entry.place.id for entry in entries], {}
        for start in range(0, len(ids), _STACKS_PER_READ):
            batch = ids[start : start + _STACKS_PER_READ]
            found.update(await self._read(functools.partial(listing.whole, stack_ids=batch)))
        return found

    async def events(
        self, place: Place, wanted: EventFilter, paging: Paging[EventKey]
    ) -> list[Event]:
        """Return events, but for those of helper objects."""
        return await self._read(lambda tx: listing.events(tx, place, wanted, paging))

    async def stack_names(self, place: Place, depth: int) -> dict[str, str]:
        return await self._read(lambda tx: trees.names_in(tx, place.id, depth))

    async def event(self, place: Place, event_id: str) -> tuple[Event, dict[str, Any]] | None:
        """Return an event with the properties that applied, masked."""

        def read(tx: Transaction) -> tuple[Event, dict[str, Any]] | None:
            event = listing.event(tx, place.root.id, event_id)
            if event is None or event.stack_id != place.id:
                return None
            return event, queries.event_properties(tx, event)

        return await self._read(read)

    async def sources_of(self, snapshot: Snapshot) -> Sources:
        """Return what a snapshot would restore. It is not masked."""
        return await self._read(lambda tx: revisions.get(tx, snapshot.revision_id))

    @property
    def _tenant(self) -> Tenant:
        tenant = self.stacks.tenant  # Keystone's administrator reaches every project already.
        return Tenant() if self.all_projects and not tenant.is_admin else tenant

    async def _read(self, work: Callable[[Transaction], T]) -> T:
        return await self.stacks.runtime.database.read(work)
