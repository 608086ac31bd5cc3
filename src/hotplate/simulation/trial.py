"""A user's template taken up, through an update that should change nothing, and down."""

from __future__ import annotations

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from hotplate.engine.catalog import Catalog
from hotplate.engine.redaction import Redactor
from hotplate.problems import BadInput, HotplateError
from hotplate.records import Action, Instance, Status
from hotplate.service.plans import Plan
from hotplate.service.stacks import DEFAULT_TIMEOUT_S, Stacks, Ticket
from hotplate.simulation.faults import SURVIVABLE, RandomFaults
from hotplate.simulation.inventory import Inventory, inventory_of
from hotplate.simulation.world import World
from hotplate.store import queries
from hotplate.template import Sources

_NAME = "test"
_TRIES_AGAINST_FAULTS = 50
_HIGHEST_FAULT_RATE, _FAULTS_IN_A_LONG_RUN = 0.08, 40
_PATIENCE_S = 10 * DEFAULT_TIMEOUT_S  # A process that takes over starts the time-out afresh.
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PART_OF = {"segment": "network", "security_group_rule": "security_group"}
_COPIES = ("image", "snapshot", "backup")

Kind = Literal["failure", "needless_change", "leak"]


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    path: str | None
    message: str


class Trial:
    """Number 0 meets no faults. Each other number meets its own, and the same ones every time."""

    def __init__(self, sources: Sources, catalog: Catalog, number: int, *, is_admin: bool) -> None:
        self.number, self.world = number, World(number, catalog, "admin" if is_admin else "demo")
        self.findings: list[Finding] = []
        self._sources, self._root_id = sources, ""

    def meet_faults(self, calm: Trial) -> None:
        rate = min(_HIGHEST_FAULT_RATE, _FAULTS_IN_A_LONG_RUN / calm.world.chances)
        self.world.faults = RandomFaults(self.world.rng, SURVIVABLE, rate)

    def run(self) -> None:
        """Raises `BadInput` if the template is refused."""
        self.world.run(self._up_and_down)
        self.findings += [
            Finding("failure", None, f"This is a bug in Hotplate: {bug.splitlines()[-1]}")
            for bug in self.world.bugs
        ]

    async def _up_and_down(self) -> None:
        world, plans = self.world, list[Plan]()
        world.sandbox.furnish_all_regions()  # Or what a region starts with would count as left.
        found = inventory_of(world.sandbox)

        def up(stacks: Stacks) -> Awaitable[Ticket]:
            return stacks.request_up(_NAME, self._sources, plans.append)

        if await self._operate("up", up):
            seen = world.store.read(lambda tx: queries.events(tx, self._root_id))[-1].number
            if await self._operate("The second up", up):
                self.findings += self._changes(plans[-1], seen)
        if self._root_id:
            instances = world.store.read(lambda tx: queries.instances(tx, self._root_id))
            standing = inventory_of(world.sandbox)
            if await self._operate("down", lambda stacks: stacks.request_down(_NAME)):
                left = inventory_of(world.sandbox).items()
                had = found.keys() | world.network.invented
                leaks = {key: record for key, record in left if key not in had}
                self.findings += _leaks(leaks, instances, standing)

    async def _operate(self, what: str, request: Callable[[Stacks], Awaitable[Ticket]]) -> bool:
        world = self.world
        try:
            self._root_id = (await self._ask(request)).operation.root_id
        except HotplateError as error:
            if isinstance(error, BadInput) and not (self.number or self._root_id):
                raise
            self.findings.append(Finding("failure", None, f"{what} was refused: {error}"))
            return False
        await world.rest(_PATIENCE_S)
        ended = world.store.read(lambda tx: queries.latest_operation(tx, self._root_id))
        if ended.status is not Status.COMPLETE:
            outcome = f"failed: {ended.reason}" if ended.status is Status.FAILED else "did not end."
            self.findings.append(Finding("failure", None, f"{what} {outcome}"))
        return ended.status is Status.COMPLETE

    async def _ask(self, request: Callable[[Stacks], Awaitable[Ticket]]) -> Ticket:
        """A user would repeat a request that a fault had left unanswered."""
        for _ in range(_TRIES_AGAINST_FAULTS if self.number else 0):
            try:
                return await (await self.world.server()).ask(request)
            except HotplateError:
                await asyncio.sleep(1)
        return await (await self.world.server()).ask(request)

    def _changes(self, plan: Plan, after_event: int) -> Iterator[Finding]:
        """The plan has the causes, and the events say which of its doubts came true."""
        events = self.world.store.read(lambda tx: queries.events(tx, self._root_id, after_event))
        nests = {event.path.rpartition("/")[0] for event in events}
        planned = {change["path"]: change for change in plan.document["changes"]}
        for path in sorted({event.path for event in events} - nests):
            own = [event for event in events if event.path == path]
            actions = {event.action for event in own if not event.part}
            verb = _verb(Action.CREATE in actions, Action.DELETE in actions)
            cause = (path in planned and planned[path]["cause"]) or own[0].reason
            because = f" because {cause}" if cause else ""
            yield Finding("needless_change", path, f"{path} was {verb}{because}")


def _verb(was_created: bool, was_deleted: bool) -> str:
    if was_created:
        return "replaced" if was_deleted else "created"
    return "deleted" if was_deleted else "updated"


def _leaks(left: Inventory, instances: list[Instance], standing: Inventory) -> Iterator[Finding]:
    """What a deletion policy keeps is no leak, and nor are its parts and its copies."""
    redact = Redactor(instances)
    spared_nests = [f"{one.path}/" for one in instances if one.is_nest and one.is_retained]
    kept = {
        one.physical_id
        for one in instances
        if one.deletion_policy == "Retain" or one.path.startswith((*spared_nests,))
    }
    copies = set[str]()
    if any(one.deletion_policy == "Snapshot" for one in instances):
        for key, record in left.items():
            if key[0] in _COPIES and key not in standing:
                copies.add(key[1])
                if key[0] == "snapshot":  # Cinder keeps a volume for as long as it has one.
                    copies.add(record["volume_id"])
    paths = {one.physical_id: one.path for one in reversed(instances)}
    leaks = Counter[tuple[str | None, str]]()
    for (kind, object_id), record in left.items():
        related = [object_id, *_ID.findall(json.dumps(standing.get((kind, object_id), record)))]
        is_part = kind in _PART_OF and (_PART_OF[kind], record[f"{_PART_OF[kind]}_id"]) in left
        if not (is_part or object_id in copies) and kept.isdisjoint(
            [record.get("name") or object_id, *related]
        ):
            path = next((paths[key] for key in related if key in paths), None)
            name = f" named {record['name']!r}" if record.get("name") else ""
            leaks[path, f"{kind.replace('_', ' ')}{name}"] += 1
    for (path, what), count in leaks.items():
        origin = f", from {path}" if path else ""
        yield Finding("leak", path, redact(f"Left in the cloud: {count} x {what}{origin}."))
