"""A tree's instances in memory. Every change to them goes through here to the journal."""

from __future__ import annotations

import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hotplate.claims import Claim
from hotplate.clock import Clock
from hotplate.engine.failures import Failure, Stopped, describe
from hotplate.engine.redaction import Redactor, secret_values
from hotplate.planning.decisions import Desired
from hotplate.records import Action, Event, Instance, Stack, Status, Summary, Wait
from hotplate.store.database import Transaction
from hotplate.store.errors import StoreError
from hotplate.store.journal import Journal

_LONGEST_NOTE = 255


class Books:
    def __init__(
        self,
        instances: Iterable[Instance],
        journal: Journal | None,
        clock: Clock,
        stacks: Iterable[Stack] = (),
    ) -> None:
        """Without a journal nothing is stored, which is what a preview needs."""
        self._journal, self._clock = journal, clock
        self._by_id: dict[str, Instance] = {}
        self._by_path: dict[str, list[Instance]] = defaultdict(list)
        self._by_stack: dict[str, dict[str, Instance]] = defaultdict(dict)
        self._by_type: dict[str, dict[str, Instance]] = defaultdict(dict)
        self._paths_in: dict[str, dict[str, None]] = defaultdict(dict)  # By their stack's path.
        self.stacks = {stack.id: stack for stack in stacks}
        """The nested ones that have not been deleted."""
        self._by_physical_id: dict[str, list[Instance]] = defaultdict(list)
        self._by_claim: dict[str, list[tuple[Instance, Claim]]] = defaultdict(list)
        self.redact = Redactor()
        for instance in instances:
            self._index(instance)

    @property
    def journal(self) -> Journal | None:
        return self._journal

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

    def with_id(self, instance_id: str) -> Instance | None:
        return self._by_id.get(instance_id)

    def at(self, path: str, part: str = "") -> list[Instance]:
        """Return a resource's instances, oldest first."""
        return [instance for instance in self.under(path) if instance.part == part]

    def under(self, path: str) -> list[Instance]:
        """Return a resource's instances, and those of its helpers."""
        return list(self._by_path.get(path, ()))

    def in_stack(self, stack_id: str) -> list[Instance]:
        return [one for one in self._by_stack.get(stack_id, {}).values() if not one.snapshot_id]

    def of_type(self, name: str) -> list[Instance]:
        return list(self._by_type.get(name, {}).values())

    def paths_in(self, path: str) -> list[str]:
        return list(self._paths_in.get(path, ()))

    def paths_below(self, path: str) -> Iterator[str]:
        for inner in self._paths_in.get(path, ()):
            yield inner
            yield from self.paths_below(inner)

    def within(self, paths: Iterable[str]) -> list[Instance]:
        """Return the instances of these resources and of all that is nested in them."""
        reached = (one for path in paths for one in (path, *self.paths_below(path)))
        return [one for path in reached for one in self.under(path) if not one.snapshot_id]

    def with_contents(self, instance: Instance) -> Iterator[Instance]:
        """Unlike `within`, this leaves out a nested stack's predecessors and successors."""
        yield instance
        for inner in self.in_stack(instance.physical_id or "") if instance.is_nest else ():
            yield from self.with_contents(inner)

    def nests(self) -> list[Instance]:
        return [one for one in self._by_id.values() if one.is_nest and one.physical_id]

    def nests_above(self, instance: Instance) -> Iterator[Instance]:
        """Yield the instances that stand for the stacks around this one, innermost first."""
        for other in self.standing_for(instance.stack_id):
            if other.is_nest:
                yield other
                yield from self.nests_above(other)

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
        del self._by_stack[instance.stack_id][instance.id]
        self._by_type[instance.type].pop(instance.id, None)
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

    async def catch_up(self) -> None:
        if self._journal:
            await self._journal.catch_up()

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
        event = event_of(instance, instance.updated_at, instance.reason, properties)
        if status is Status.IN_PROGRESS:
            self.emit(event)
        if instance.is_nest:
            self._mark_stack(instance)
        if status is not Status.IN_PROGRESS:
            self.emit(event)

    def give_up(self, instance: Instance, action: Action, late: str) -> None:
        """Fail an instance whose time is up. It keeps its wait, for whoever asks why."""
        wait, reason = instance.wait, f"{late}."
        if wait:
            seen = f" Last seen: {wait.seen}" if wait.seen else ""
            reason = (
                f"{late}, having waited {self._clock() - wait.since:.0f} s for {wait.what}.{seen}"
            )
        self.mark(instance, action, Status.FAILED, reason)
        instance.wait = wait

    def open_stack(
        self, nest: Instance, summary: Summary, revision_id: str | None, template: Mapping[str, str]
    ) -> None:
        """Record what a nested stack is to hold. This commits no later than anything in it."""
        assert nest.physical_id
        above = self.stacks.get(nest.stack_id)
        stack = self.stacks.get(nest.physical_id) or Stack(
            id=nest.physical_id,
            root_id=above.root_id if above else nest.stack_id,
            parent_id=nest.stack_id,
            path=nest.path,
            name=nest.default_name,
            action=Action.INIT,
            status=Status.COMPLETE,
            reason="",
            created_at=nest.created_at,
            updated_at=nest.created_at,
            changed_at=None,
            deleted_at=None,
            summary=summary,
            outputs={},
        )
        stack = dataclasses.replace(stack, summary=summary, revision_id=revision_id)
        self.stacks[stack.id] = stack
        if self._journal:
            self._journal.save_stack(stack, template)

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
            raise Failure.of(instance) from error

    def _mark_stack(self, nest: Instance) -> None:
        """A nested stack has the status of the instance that stands for it."""
        stack = self.stacks.get(nest.physical_id or "")
        if stack is None:
            return
        action, status, now = nest.action, nest.status, nest.updated_at
        reason = {
            Status.IN_PROGRESS: f"Stack {action} started",
            Status.COMPLETE: f"Stack {action} completed successfully",
        }.get(status, nest.reason)
        is_later = status is Status.IN_PROGRESS and action not in (Action.CREATE, Action.ADOPT)
        stack = self.stacks[stack.id] = dataclasses.replace(
            stack,
            action=action,
            status=status,
            reason=reason,
            updated_at=now,
            changed_at=now if is_later else stack.changed_at,
            deleted_at=now if (action, status) == (Action.DELETE, Status.COMPLETE) else None,
        )
        if self._journal:
            self._journal.save_stack(stack)
        self.emit(
            Event(
                time=now,
                stack_id=stack.id,
                path="",
                physical_id=stack.id,
                action=action,
                status=status,
                reason=reason,
            )
        )

    def _index(self, instance: Instance) -> None:
        self._by_id[instance.id] = instance
        self._by_path[instance.path].append(instance)
        self._by_stack[instance.stack_id][instance.id] = instance
        if not instance.is_nest:  # Its type can change.
            self._by_type[instance.type][instance.id] = instance
        path = instance.path
        while path:  # All the way up: an attempt that was abandoned may outlast its nested stack.
            above = path.rpartition("/")[0]
            self._paths_in[above][path] = None
            path = above
        if instance.physical_id is not None:
            self._by_physical_id[instance.physical_id].append(instance)
        for claim in instance.claims:
            self._by_claim[claim.key].append((instance, claim))
        self.redact.learn(secret_values(instance))


def signal_event(instance: Instance, time: float, note: str, redact: Redactor) -> Event:
    """A guest may echo a secret that it was given. It is masked before it can be cut in two."""
    event = event_of(instance, time, redact(note)[:_LONGEST_NOTE])
    return dataclasses.replace(event, action=Action.SIGNAL, status=Status.COMPLETE)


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
