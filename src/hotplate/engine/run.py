"""What all the steps of one operation, or of one preview, share."""

from __future__ import annotations

import asyncio
import random
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from hotplate.claims import Claim
from hotplate.clock import Clock
from hotplate.cloud.client import Cloud
from hotplate.engine.books import Books
from hotplate.engine.catalog import Catalog
from hotplate.engine.names import Names
from hotplate.engine.threads import Threads
from hotplate.records import Instance
from hotplate.sdk import ResourceError
from hotplate.store.database import Database
from hotplate.store.shared import StoredConfigs

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Limits:
    calls_per_service: int = 16
    settle_s: float = 30  # How long after it was sent an unanswered write may still land.
    longest_call_s: float = 120  # How long a call that was cut short may have been under way.
    unanswered_creates: int = 5  # Before a resource gives up.
    conflict_s: float = 15  # How long "in use" is taken for the cloud lagging behind.
    abandoned_s: float = 7 * 24 * 3600  # How long an attempt that never landed is looked for.
    request_poll_s: float = 0.2
    most_resources: int = 50_000  # In the nested stacks of one tree.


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

    async def compute(self, project_id: str, work: Callable[[], T]) -> T:
        """Do pure work whose length is up to a user."""
        return await self.threads.run(project_id, work) if self.threads else work()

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
    size: int = 0  # How many resources the nested stacks have that were opened so far.
    disturbed: bool = False  # Something in place had to give way, so another pass is needed.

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
        self.configs = StoredConfigs(runtime.database, root.project_id, self.clock)

        self.is_preview = not books.are_kept
        self.progress = Progress()

        self.approved: frozenset[str] | None = None
        """The ids of the instances that the user agreed to lose. None: any."""

        self.revision_id: str | None = None
        """The revision from which nested stacks are opened."""

        self.starts_nothing: Callable[[], bool] = lambda: False
        """Whether the pass under way has stopped, and only lets what it began settle."""

        self.is_rollback = False
        """No hook or restriction holds one up, and it replaces only what it must to go back."""

        self.paused: dict[str, str] = {}
        """The hook that a resource waits at, by its path."""

        self.adoption: Mapping[str, Any] | None = None
        """By path, the objects to take over. With these nothing is created."""

        self.unfit: dict[str, str] = {}
        """Why an instance that was observed cannot be used, by its id."""

        self.rolled: set[str] = set()
        """The ids of the groups whose spares have come and gone. A later pass makes no more."""

        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By instance id: a handover may reach an instance while its own resource works on it."""

        self.create_slots: dict[str | None, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(self.limits.calls_per_service)
        )
        """By service. An intent is stored only once its call is about to go out."""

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

    def demand_approval(self, instance: Instance | None, why: str) -> None:
        """Stop short of destroying anything that the user was not asked about."""
        if instance is None or self.approved is None or instance.generation == self.generation:
            return
        if instance.id not in self.approved:
            raise ResourceError(
                f"{instance.label} would be destroyed ({why}), which the preview did not foresee. "
                "Run the command again to be asked."
            )
