"""A tree's instances in memory. Every change to them goes through here to the journal."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hotplate.claims import Claim
from hotplate.clock import Clock
from hotplate.engine.failures import Failure, Redactor, Stopped, describe
from hotplate.plan.decisions import Desired
from hotplate.records import Action, Event, Instance, Status, Wait
from hotplate.store.database import Transaction
from hotplate.store.errors import StoreError
from hotplate.store.journal import Journal


class Books:
    def __init__(
        self, instances: Iterable[Instance], journal: Journal | None, clock: Clock
    ) -> None:
        """Without a journal nothing is stored, which is what a preview needs."""
        self._journal, self._clock = journal, clock
        self._by_id: dict[str, Instance] = {}
        self._by_path: dict[str, list[Instance]] = defaultdict(list)
        self._by_physical_id: dict[str, list[Instance]] = defaultdict(list)
        self._by_claim: dict[str, list[tuple[Instance, Claim]]] = defaultdict(list)
        self.redact = Redactor()
        for instance in instances:
            self._index(instance)

    @property
    def are_kept(self) -> bool:
        return self._journal is not None

    def all(self) -> list[Instance]:
        return list(self._by_id.values())

    def of_resources(self) -> list[Instance]:
        """Return all but the copies that belong to snapshots."""
        return [instance for instance in self._by_id.values() if not instance.snapshot_id]

    def __contains__(self, instance: Instance) -> bool:
        return instance.id in self._by_id

    def at(self, path: str, part: str = "") -> list[Instance]:
        """Return a resource's instances, oldest first."""
        return [instance for instance in self.under(path) if instance.part == part]

    def under(self, path: str) -> list[Instance]:
        """Return a resource's instances, and those of its helpers."""
        return list(self._by_path.get(path, ()))

    def standing_for(self, physical_id: str) -> list[Instance]:
        return list(self._by_physical_id.get(physical_id, ()))

    def holding(self, claim: Claim) -> list[tuple[Instance, Claim]]:
        """Return the instances whose claims collide with this one, each with that claim."""
        return [held for held in self._by_claim.get(claim.key, ()) if claim.collides_with(held[1])]

    def add(self, instance: Instance) -> None:
        self._index(instance)
        self.save(instance)

    def forget(self, instance: Instance) -> None:
        self.set_claims(instance, set())
        del self._by_id[instance.id]
        self._by_path[instance.path].remove(instance)
        if instance.physical_id is not None:
            self._by_physical_id[instance.physical_id].remove(instance)
        if self._journal:
            self._journal.forget(instance)

    def save(self, instance: Instance) -> None:
        if self._journal and instance in self:
            self._journal.save(instance)

    async def commit(self) -> None:
        if self._journal:
            await self._journal.commit()

    async def commit_with(self, work: Callable[[Transaction], None]) -> None:
        if self._journal:
            await self._journal.commit_with(work)

    def set_physical_id(self, instance: Instance, physical_id: str) -> None:
        if instance.physical_id is not None:
            self._by_physical_id[instance.physical_id].remove(instance)
        instance.physical_id = physical_id
        self._by_physical_id[physical_id].append(instance)
        self.save(instance)

    async def commit_physical_id(self, instance: Instance) -> None:
        if self._journal:
            await self._journal.commit_physical_id(instance)

    def set_claims(self, instance: Instance, claims: set[Claim]) -> None:
        for claim in instance.claims - claims:
            self._by_claim[claim.key].remove((instance, claim))
        for claim in claims - instance.claims:
            self._by_claim[claim.key].append((instance, claim))
        instance.claims = claims

    def doubt(self, instance: Instance) -> None:
        instance.doubted = True
        self.save(instance)

    def found_gone(self, instance: Instance) -> None:
        instance.gone = True
        self.save(instance)

    def mark(
        self,
        instance: Instance,
        action: Action,
        status: Status,
        reason: str = "",
        applying: Desired | None = None,
    ) -> None:
        instance.action, instance.status, instance.wait = action, status, None
        instance.reason, instance.updated_at = self.redact(reason), self._clock()
        self.save(instance)
        properties = applying.masked_properties if applying else None
        self.emit(event_of(instance, instance.updated_at, instance.reason, properties))

    def note(self, instance: Instance, text: str) -> None:
        self.emit(event_of(instance, self._clock(), self.redact(text)))

    def emit(self, event: Event) -> None:
        if self._journal:
            self._journal.emit(event)

    def set_wait(self, instance: Instance, what: str | None, seen: str = "") -> None:
        wait, earlier = None, instance.wait
        if what is not None:
            what = self.redact(what)
            since = earlier.since if earlier and earlier.what == what else self._clock()
            wait = Wait(what, since, self.redact(seen))
        if wait != earlier:
            instance.wait = wait
            self.save(instance)

    @contextlib.contextmanager
    def failing(self, instance: Instance, action: Action | None = None) -> Iterator[None]:
        """Record an error as this instance's failure."""
        try:
            yield
        except (StoreError, Stopped):
            raise
        except Exception as error:
            self.mark(instance, action or instance.action, Status.FAILED, describe(error))
            raise Failure(instance.label, instance.reason) from error

    def _index(self, instance: Instance) -> None:
        self._by_id[instance.id] = instance
        self._by_path[instance.path].append(instance)
        if instance.physical_id is not None:
            self._by_physical_id[instance.physical_id].append(instance)
        for claim in instance.claims:
            self._by_claim[claim.key].append((instance, claim))
        self.redact.learn(secret_values(instance.properties, instance.secret_properties))


def event_of(
    instance: Instance, time: float, reason: str, properties: dict[str, Any] | None = None
) -> Event:
    return Event(
        time=time,
        stack_id=instance.stack_id,
        path=instance.path,
        part=instance.part,
        type=instance.written_type,
        instance_id=instance.id,
        physical_id=instance.physical_id,
        action=instance.action,
        status=instance.status,
        reason=reason,
        properties=properties,
    )


def secret_values(properties: Mapping[str, Any], secret_names: Iterable[str]) -> list[Any]:
    return [properties.get(name) for name in secret_names]
