"""Why a stack is not finished: what each resource waits for, who is in its way, what to try."""

from __future__ import annotations

import asyncio
import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hotplate.clock import utc_text
from hotplate.engine.context import resource_for
from hotplate.engine.retrying import CLOUD_TO_ACCEPT
from hotplate.engine.run import Run
from hotplate.planning.paths import lineage
from hotplate.problems import HotplateError, some_of
from hotplate.records import (
    Action,
    Instance,
    Operation,
    Pause,
    Phase,
    Root,
    Status,
    Wait,
    status_of,
)
from hotplate.service.documents import Diagnosis, HolderDocument, Unfinished
from hotplate.service.proposals import Target, reading_run
from hotplate.service.stacks import Stacks
from hotplate.service.views import wait_at
from hotplate.store import hooks, queries
from hotplate.store.database import Transaction

_MOST_ASKED = 20  # Resources about which the cloud is asked. A group's members fail alike.
_LONGEST_ASK_S = 20


@dataclass(frozen=True, slots=True)
class _Facts:
    target: Target
    operation: Operation
    pauses: Sequence[Pause]
    stalls: Mapping[str, Wait]

    @classmethod
    def read(cls, tx: Transaction, root_id: str, now: float) -> _Facts:
        operation = queries.latest_operation(tx, root_id)
        stalls = queries.stalls(tx, operation) if operation.status is Status.IN_PROGRESS else {}
        return cls(Target.read(tx, root_id, now), operation, hooks.pauses(tx, root_id), stalls)


async def diagnose(stacks: Stacks, root: Root, cloud_name: str | None = None) -> Diagnosis:
    """The records alone tell most. The cloud is asked only who holds what, if it can be."""
    runtime, now = stacks.runtime, stacks.runtime.clock()
    facts = await runtime.database.read(lambda tx: _Facts.read(tx, root.id, now))
    is_interrupted = await stacks.is_interrupted(facts.operation)
    case = _Case(facts, reading_run(runtime, None, facts.target), now)
    troubled, notes = case.troubled(), list[str]()
    outside: dict[str, list[HolderDocument]] = {}
    try:
        async with asyncio.timeout(_LONGEST_ASK_S):
            if asked := [one for one in troubled if case.is_in_cloud(one)][:_MOST_ASKED]:
                stacks.demand_own(root)
                cloud, _ = await stacks.access.of(root, cloud_name)
                run = reading_run(runtime, cloud, facts.target)
                for instance in asked:
                    outside[instance.id] = await _holders_in_cloud(run, instance)
    except (HotplateError, TimeoutError) as error:
        cause = case.redact(str(error)) or "It did not answer in time."
        notes.append(f"The cloud could not be asked who holds what. {cause}")
    resources = [case.of_instance(one, outside.get(one.id, [])) for one in troubled]
    resources += case.held_back({one["path"] for one in resources})
    stack = facts.target.stack
    assert stack
    return {
        "stack_name": root.name,
        "stack_status": status_of(stack),
        "stack_status_reason": stack.reason,
        "interrupted": is_interrupted,
        "resources": resources,
        "advice": [*notes, *case.advice(is_interrupted=is_interrupted)],
    }


async def _holders_in_cloud(run: Run, instance: Instance) -> list[HolderDocument]:
    resource = resource_for(run, instance, next(reversed(instance.attempted), None))
    found = await resource.holders(deleting=instance.action is Action.DELETE)
    return [
        {
            "kind": one.kind,
            "id": one.id,
            "name": run.books.redact(one.name),
            "holds": run.books.redact(one.holds),
            "path": next((own.label for own in run.books.standing_for(one.id)), None),
        }
        for one in found
    ]


class _Case:
    def __init__(self, facts: _Facts, run: Run, now: float) -> None:
        self._facts, self._run, self._books, self._now = facts, run, run.books, now
        self._operation, self.redact = facts.operation, run.books.redact
        root = facts.target.root
        assert root
        self._root, self._handle = root, root.id if root.user_id or root.is_deleted else root.name

    def troubled(self) -> list[Instance]:
        """Return what is under way or has failed. A nested stack only repeats what is in it."""
        unsettled = [
            one
            for one in self._books.all()
            if one.status is not Status.COMPLETE and one.phase is not Phase.ABANDONED
        ]
        around = {nest.id for one in unsettled for nest in self._books.nests_above(one)}
        return [one for one in unsettled if one.id not in around or one.wait]

    def is_in_cloud(self, instance: Instance) -> bool:
        catalog = self._run.catalog
        return instance.type in catalog and bool(catalog[instance.type].service)

    def of_instance(self, instance: Instance, outside: list[HolderDocument]) -> Unfinished:
        has_failed = instance.status is Status.FAILED
        wait = instance.wait or self._facts.stalls.get(instance.label)
        known = {one["id"] for one in outside}
        holders = [*outside, *(h for h in self._rivals(instance) if h["id"] not in known)]
        seen = instance.wait.seen if instance.wait and not has_failed else instance.reason
        return self._entry(
            instance.label,
            instance.written_type,
            status_of(instance),
            Wait(wait.what if wait else "", wait.since if wait else instance.updated_at, seen),
            self._advice_for(instance, holders),
            holders,
            instance.physical_id,
        )

    def held_back(self, troubled: set[str]) -> Iterator[Unfinished]:
        """Yield what waits for a hook, or for its turn."""
        operation = self._operation
        waits = dict(self._facts.stalls)
        advice = {}
        for pause in self._facts.pauses:
            waits[pause.path] = wait_at(pause)
            words = [self._handle, pause.path, "--data", json.dumps({"unset_hook": pause.hook})]
            advice[pause.path] = f"Clear it: hotplate signal {shlex.join(words)}"
        if operation.status is not Status.COMPLETE and not operation.action.queues:
            turns = self._users if operation.revision_id is None else self._dependencies
            for path, what in turns({*troubled, *waits}):
                waits.setdefault(path, Wait(what, operation.requested_at))
        for path, wait in waits.items():
            if path not in troubled:
                yield self._waiting(path, wait, advice.get(path, ""))

    def advice(self, *, is_interrupted: bool) -> Iterator[str]:
        operation, root, name = self._operation, self._root, self._handle
        if root.is_deleted:
            if self._books.all():
                yield "Once they are free to go: hotplate leftovers --retry"
        elif is_interrupted:
            yield f"No process is running it. Carry on with: hotplate resume {name}"
        elif operation.status is Status.IN_PROGRESS:
            if operation.deadline:
                yield f"It goes on until {utc_text(operation.deadline)} at the latest."
        elif operation.action is Action.DELETE:
            yield f"Try again with: hotplate down {name}"
            yield f"Or leave these behind, on the books: hotplate down {name} --force"
        elif not root.converged:
            last = self._facts.target.last_change
            if last and last.status is Status.COMPLETE:
                yield "Resources have been moved, and no template has followed them yet."
            yield f"Carry on with: hotplate up {name} -t TEMPLATE"
            if root.good_revision_id:
                yield f"Or go back to the last good revision: hotplate rollback {name}"
        elif operation.action is Action.CHECK and operation.status is Status.FAILED:
            yield f"Repair what differs with: hotplate drift {name} --fix"

    def _rivals(self, instance: Instance) -> Iterator[HolderDocument]:
        for claim in sorted(instance.claims, key=str) if instance.action != Action.DELETE else ():
            for other, held in self._books.holding(claim):
                if other is not instance and other.physical_id and other.was_ready:
                    yield {
                        "kind": other.written_type,
                        "id": other.physical_id,
                        "name": "",
                        "holds": self.redact(f"the {held}"),
                        "path": other.label,
                    }

    def _advice_for(self, instance: Instance, holders: list[HolderDocument]) -> str:
        if foreign := [one for one in holders if one["path"] is None]:
            named = some_of([f"{one['kind']} {one['id']}" for one in foreign])
            return f"The stack does not manage {named}. Make it let go, or delete it."
        if instance.unhealthy:
            return "The next update replaces it."
        if instance.type not in self._run.catalog:
            return f"Install the type {instance.type}."
        if instance.wait and instance.wait.what == CLOUD_TO_ACCEPT:
            return "The cloud is failing or out of reach. Check the service that the error names."
        if own := self._run.catalog[instance.type].advice:
            return own
        if instance.wait and instance.physical_id and self.is_in_cloud(instance):
            return f"If this lasts, ask the cloud's operator about {instance.physical_id}."
        return "Remove the cause, and try again." if instance.status is Status.FAILED else ""

    def _dependencies(self, blocked: set[str]) -> Iterator[tuple[str, str]]:
        # Deleting the old holds nothing up: all that is wanted is in place by then.
        going = {one.label for one in self._books.all() if one.action is Action.DELETE}
        paths = {label.partition("#")[0] for label in blocked - going}
        blocked = {outer for path in paths for outer in lineage(path)}
        target = self._facts.target
        for stack in filter(None, [target.stack, *target.nested]):
            prefix = f"{stack.path}/" if stack.path else ""
            for name, listed in stack.summary.resources.items():  # Needed ones come first.
                path = prefix + name
                before = [prefix + one for one in listed.depends_on if prefix + one in blocked]
                if path not in blocked and before:
                    blocked.add(path)
                    yield path, f"{some_of(before)} to be ready"
                elif path not in blocked and not self._books.under(path):
                    blocked.add(path)
                    yield path, "its turn"

    def _users(self, blocked: set[str]) -> Iterator[tuple[str, str]]:
        users: dict[str, list[str]] = defaultdict(list)
        for one in self._books.of_resources():
            for used in one.uses if one.phase is not Phase.ABANDONED else ():
                users[used].append(one.label)
        for one in self._books.of_resources():
            around = (nest.id for nest in self._books.nests_above(one))
            if before := [user for key in (one.id, *around) for user in users[key]]:
                yield one.label, f"{some_of(sorted(set(before)))} to be deleted"

    def _waiting(self, label: str, wait: Wait, advice: str) -> Unfinished:
        made = [one for one in self._books.under(label.partition("#")[0]) if one.label == label]
        if made:
            shown = max(made, key=lambda one: one.current)
            status = status_of(shown)
            return self._entry(
                label, shown.written_type, status, wait, advice, [], shown.physical_id
            )
        above, _, name = label.rpartition("/")
        target = self._facts.target
        stacks = [one for one in (target.stack, *target.nested) if one and one.path == above]
        types = (
            one.summary.resources[name].type for one in stacks if name in one.summary.resources
        )
        return self._entry(label, next(types, ""), "INIT_COMPLETE", wait, advice, [], None)

    def _entry(
        self,
        path: str,
        type_name: str,
        status: str,
        wait: Wait,
        advice: str,
        holders: list[HolderDocument],
        physical_id: str | None,
    ) -> Unfinished:
        return {
            "path": path,
            "resource_type": type_name,
            "resource_status": status,
            "physical_resource_id": physical_id,
            "waits_for": wait.what or None,
            "since": utc_text(wait.since),
            "seconds": max(0, round(self._now - wait.since)),
            "seen": wait.seen,
            "holders": holders,
            "advice": advice,
        }
