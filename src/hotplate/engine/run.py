"""What all the steps of one operation, or of one preview, share."""

from __future__ import annotations

import asyncio
import random
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from hotplate.claims import Claim
from hotplate.clock import Clock
from hotplate.cloud.client import Cloud, Invent
from hotplate.cloud.identity import Token, TokenSource
from hotplate.cloud.transport import Transport
from hotplate.engine.books import Books
from hotplate.engine.catalog import Catalog
from hotplate.engine.names import Names
from hotplate.engine.pace import MANY, Pace
from hotplate.engine.prepared import Prepared
from hotplate.engine.threads import Threads
from hotplate.engine.throttle import Throttle
from hotplate.limits import InputLimits
from hotplate.planning import protection
from hotplate.planning.paths import is_within, lineage
from hotplate.records import Approval, Instance, Root, Stack
from hotplate.sdk import ResourceError
from hotplate.store.database import Database
from hotplate.store.deployments import StoredDeployments
from hotplate.store.shared import SoftwareWriter, StoredConfigs

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Limits:
    calls_per_service: int = 16
    settle_s: float = 30  # How long after it was sent an unanswered write may still land.
    longest_call_s: float = 120  # How long a call that was cut short may have been under way.
    unanswered_creates: int = 5  # Before a resource gives up.
    conflict_s: float = 15  # How long "in use" is taken for the cloud lagging behind.
    abandoned_s: float = 7 * 24 * 3600  # How long an attempt that never landed is looked for.
    forced_s: float = 60  # How long a forced delete waits for each object.
    request_poll_s: float = 0.2


@dataclass(frozen=True, slots=True)
class Runtime:
    """All that the engine takes from outside, so that a simulation can replace it."""

    database: Database
    catalog: Catalog
    clock: Clock
    rng: random.Random
    limits: Limits = field(default_factory=Limits)
    threads: Threads | None = None
    public_url: str | None = None  # Where guests reach this engine.
    prepared: Prepared = field(default_factory=Prepared)
    signal_rates: Throttle = field(default_factory=Throttle)

    async def compute(self, project_id: str, work: Callable[[], T]) -> T:
        """Do pure work whose length is up to a user."""
        return await self.threads.run(project_id, work) if self.threads else work()

    async def in_bulk(self, project_id: str, count: int, work: Callable[[], T]) -> T:
        return await self.compute(project_id, work) if count > MANY else work()

    def client(
        self, transport: Transport, tokens: TokenSource, token: Token, invent: Invent | None = None
    ) -> Cloud:
        return Cloud(
            transport,
            tokens,
            token,
            clock=self.clock,
            rng=self.rng,
            calls_per_service=self.limits.calls_per_service,
            invent=invent,
        )

    def new_id(self) -> uuid.UUID:
        return uuid.UUID(int=self.rng.getrandbits(128), version=4)


@dataclass(frozen=True, slots=True)
class Claimant:
    path: str
    region: str | None
    claim: Claim


@dataclass(frozen=True, slots=True)
class Made:
    stack_id: str
    region: str | None
    physical_id: Any  # In a preview it may be unknown.


@dataclass(slots=True)
class Progress:
    """How far one pass over the desired tree has come in telling the wanted from the unwanted."""

    undecided: set[str] = field(default_factory=set)  # Paths of resources not yet in place.
    in_place: set[str] = field(default_factory=set)  # Ids of instances that stay.
    claims: dict[str, list[Claimant]] = field(default_factory=dict)  # By key.
    made: dict[tuple[str, str], Made | None] = field(default_factory=dict)  # By kind and name.
    sizes: dict[str, int] = field(default_factory=dict)  # Of the stacks opened so far, by path.
    size: int = 0  # Their sum.
    disturbed: bool = False  # Something in place had to give way, so another pass is needed.

    def count(self, path: str, resources: int) -> None:
        self.size += resources - self.sizes.get(path, 0)
        self.sizes[path] = resources

    def claimants(self, claim: Claim, region: str | None) -> set[str]:
        wanted = self.claims.get(claim.key, ())
        return {w.path for w in wanted if w.region == region and claim.collides_with(w.claim)}


class RootFacts(Protocol):
    """As much of a root as is known before it is stored."""

    @property
    def id(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def project_id(self) -> str: ...


class Run:
    def __init__(
        self, runtime: Runtime, cloud: Cloud | None, books: Books, root: RootFacts, generation: int
    ) -> None:
        self.runtime, self.cloud, self.books = runtime, cloud, books
        self.root, self.generation = root, generation
        self.catalog, self.clock, self.limits = runtime.catalog, runtime.clock, runtime.limits
        self.project_id = cloud.project_id if cloud else root.project_id
        self.on_invented: Callable[[str], None] = lambda note: None
        self._names: dict[str | None, Names] = {}
        software = SoftwareWriter(runtime.database, root.project_id, books.journal)
        self.configs = StoredConfigs(software, self.clock)
        self.deployments = StoredDeployments(software, root.id, self.clock)

        self.is_preview = not books.are_kept
        self.progress = Progress()
        self.pace = Pace(books.catch_up)

        self.approved: Approval | None = None

        self.protected: frozenset[str] = frozenset()
        """The paths that users have guarded. A job keeps them up to date."""

        self.own_from = generation
        """Instances of this generation and later are the operation's own to clear away."""

        self.scaled: str | None = None
        """The path of the group that is being scaled, whose own protection does not stop that."""

        self.is_forced = False
        """A delete that goes past failures, hooks and long waits."""

        self.revision_id: str | None = None
        """The revision from which nested stacks are opened."""

        self.starts_nothing: Callable[[], bool] = lambda: False
        """Whether the pass under way has stopped, and only lets what it began settle."""

        self.is_rollback = False
        """No hook or restriction holds one up, and it replaces only what it must to go back."""

        self.paused: dict[str, str] = {}
        """The hook that a resource waits at, by its path."""

        self.awaited: dict[str, str] = {}
        """The handover that a resource waits for, by its path."""

        self.just_found: set[str] = set()
        """Instances whose objects were found by their markers, until the store has the ids."""

        self.adoption: Mapping[str, Any] | None = None
        """By path, the objects to take over. With these nothing is created."""

        self.unfit: dict[str, str] = {}
        """Why an instance that was observed cannot be used, by its id."""

        self.drifted: dict[str, dict[str, Any]] = {}
        """What the cloud holds in place of an instance's properties, by its id."""

        self.spares: set[str] = set()
        """The paths of the groups' spares."""

        self.rolled: set[str] = set()
        """The ids of the groups whose spares have come and gone. A later pass makes no more."""

        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By instance id: a handover may reach an instance while its own resource works on it."""

        self.create_slots: dict[str | None, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(runtime.limits.calls_per_service)
        )
        """By service. An intent is stored only once its call is about to go out."""

    @classmethod
    def reading(
        cls,
        runtime: Runtime,
        cloud: Cloud | None,
        root: Root,
        instances: Iterable[Instance],
        nested: Iterable[Stack] = (),
    ) -> Run:
        """Return one that stores nothing, for asking types and templates about what exists."""
        books = Books(instances, None, runtime.clock, nested)
        return cls(runtime, cloud, books, root, root.generation)

    @property
    def input_limits(self) -> InputLimits:
        """Limits that have been lowered since do not keep a stack from going back."""
        return self.catalog.limits.for_stored() if self.is_rollback else self.catalog.limits

    async def in_bulk(self, count: int, work: Callable[[], T]) -> T:
        """Do pure work on that many resources. Nothing else may change them meanwhile."""
        return await self.runtime.in_bulk(self.root.project_id, count, work)

    def dissolve(self) -> None:
        """Once its work is over, cut its cycles, so that it is freed with no full collection."""
        self.starts_nothing, self.pace = lambda: True, Pace(self.books.catch_up)

    def cloud_in(self, region: str | None) -> Cloud | None:
        return self.cloud.in_region(region) if self.cloud and region else self.cloud

    def adopted(self, path: str) -> Mapping[str, Any]:
        if self.adoption is None or path not in self.adoption:
            raise ResourceError("The data to adopt has nothing for it.")
        return dict(self.adoption[path])

    def names_in(self, region: str | None) -> Names:
        if region not in self._names:
            cloud = self.cloud_in(region)
            self._names[region] = Names(cloud, region, self.books, self.catalog, self.on_invented)
        return self._names[region]

    def doubt_the_cloud(self) -> None:
        """Should what follows be cut short, the next operation must look before it trusts."""
        for instance in self.books.of_resources():
            if instance.type in self.catalog and self.catalog[instance.type].service:
                self.books.doubt(instance)

    def is_spare(self, path: str) -> bool:
        return bool(self.spares) and not self.spares.isdisjoint(lineage(path))

    def guard_of(self, instance: Instance) -> str | None:
        """Return the protected path that keeps an instance from being replaced or deleted."""
        guard = protection.guard_of(instance.path, self.protected)
        if (
            guard is None
            or instance.generation >= self.own_from
            or instance.snapshot_id
            or instance.is_spare
        ):
            return None
        if instance.is_nest and guard != instance.path:
            return None  # What is in it is guarded, and may have been moved out.
        if self.scaled is not None and is_within(self.scaled, guard):
            return None
        if instance.type in self.catalog and not instance.external:
            its_type = self.catalog[instance.type]
            is_fleeting = its_type.always_replaced(its_type.properties.restore(instance.properties))
            return None if is_fleeting else guard
        return guard

    def objection_to_losing(self, instance: Instance, why: str) -> str | None:
        """Return why an instance in use must not be replaced or destroyed, if it must not."""
        if instance.generation >= self.own_from:
            return None
        what = f"{instance.label} would be replaced or destroyed ({why})"
        if (guard := self.guard_of(instance)) is not None:
            return protection.refusal(what, guard, self.root.name)
        if self.approved and not self.approved.covers(instance):
            return f"{what}, which the plan did not foresee. Run the command again for a new plan."
        if self.is_rollback and instance.has_arrived and not (self.approved or self.is_preview):
            return f"{what}, but it has just been moved back. Run `hotplate rollback` to be asked."
        return None

    def demand_approval(self, instance: Instance | None, why: str) -> None:
        if instance and (objection := self.objection_to_losing(instance, why)):
            raise ResourceError(objection)
