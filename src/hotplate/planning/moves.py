"""Giving a resource another path in its tree, with no change to its objects."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterable
from dataclasses import replace

from hotplate.planning.paths import is_within
from hotplate.planning.protection import guard_of
from hotplate.records import Instance, Listed, Move, Phase, Stack, Status, Summary, default_name

STAND_IN_TYPE = "Hotplate::Template"


class Rearrangement:
    """One tree's records. It changes the instances that it is given, and notes which."""

    def __init__(
        self,
        root: Stack,
        nested: Iterable[Stack],
        instances: Iterable[Instance],
        protected: Iterable[str],
    ) -> None:
        self._root = root
        self.stacks = {one.id: one for one in (root, *nested)}
        self.instances = list(instances)
        self.protected = frozenset(protected)
        self.changed: set[str] = set()  # Ids, of instances and of stacks.
        self.added: set[str] = set()

    def at(self, path: str) -> list[Instance]:
        """A snapshot's copies stay where the snapshot's revision has their resources."""
        return [one for one in self.instances if one.path == path and not one.snapshot_id]

    def is_taken(self, path: str) -> bool:
        return any(one.may_exist and one.phase is not Phase.ABANDONED for one in self.at(path))

    def nest_at(self, path: str) -> Instance | None:
        nests = [one for one in self.at(path) if one.physical_id in self.stacks]
        return max(nests, key=lambda one: (one.current, one.created_at), default=None)

    def move(self, move: Move) -> None:
        old, new = move.old_path, move.new_path
        moving = self.at(old)
        if not moving:
            return
        below = [i for i in self.instances if i.path.startswith(f"{old}/") and not i.snapshot_id]
        self._keep_order(moving, old, new)
        home_id = self._stack_id(new.rpartition("/")[0], move)
        for displaced in self.at(new):  # Each stands for nothing.
            displaced.current = False
            self.changed.add(displaced.id)
        self._relist(moving[-1], home_id, new.rpartition("/")[2])
        for instance in moving:
            instance.moved_from = instance.moved_from or [
                instance.stack_id,
                self.stacks.get(instance.stack_id, self._root).name,
                instance.name,
            ]
            instance.stack_id = home_id
        for instance in (*moving, *below):
            instance.path, instance.has_arrived = new + instance.path.removeprefix(old), True
            self.changed.add(instance.id)
        for stack in [one for one in self.stacks.values() if is_within(one.path, old)]:
            parent_id = home_id if stack.path == old else stack.parent_id
            self._put(replace(stack, path=new + stack.path.removeprefix(old), parent_id=parent_id))
        self._carry_protection(old, new)

    def undo(self, moves: Iterable[Move], generation: int, now: float) -> list[Move]:
        """Take these moves back, and return the moves that do so.

        What has been made at an old path since steps aside, or it might be kept in their stead.
        """
        back = []
        for move in reversed(list(moves)):
            paths = [(move.new_path, move.old_path)] * self.is_taken(move.new_path)
            if paths and self.is_taken(move.old_path):
                asides = (f"{move.old_path}~{number}" for number in itertools.count(1))
                paths.insert(0, (move.old_path, next(one for one in asides if not self.at(one))))
            for old, new in paths:
                back.append(Move(old, new, generation, now))
                self.move(back[-1])
        self.stacks[self._root.id] = self._root  # It lists the earlier revision already.
        return back

    def _keep_order(self, moving: list[Instance], old: str, new: str) -> None:
        """An edge to a nested stack counts for what is in it, which is about to change."""
        nests = [one for one in self.instances if one.is_nest]
        left = {n.id for n in nests if is_within(old, n.path) and not is_within(new, n.path)}
        ids = {one.id for one in moving}
        for user in self.instances:
            if user.uses & (left - ids) and not is_within(user.path, old):
                user.uses |= ids
                self.changed.add(user.id)
        for entered in (n for n in nests if is_within(new, n.path)):
            inner = {one.id for one in self.instances if one.stack_id == entered.physical_id} - ids
            for user in (one for one in self.instances if is_within(one.path, old)):
                if entered.id in user.uses:
                    user.uses = (user.uses - {entered.id}) | inner

    def _stack_id(self, path: str, move: Move) -> str:
        """A nested stack that is yet to be made gets a stand-in, which an update takes on."""
        if not path:
            return self._root.id
        if nest := self.nest_at(path):
            return nest.physical_id or ""
        parent_id = self._stack_id(path.rpartition("/")[0], move)
        # A preview of the move must come to the same id.
        seeds = (f"{path} {move.generation} {number}" for number in itertools.count())
        ids = (uuid.uuid5(uuid.UUID(self._root.id), seed) for seed in seeds)
        stack_id = next(one for one in ids if str(one) not in self.stacks)
        nest = Instance(
            id=stack_id.hex,
            stack_id=parent_id,
            path=path,
            type=STAND_IN_TYPE,
            written_type=STAND_IN_TYPE,
            created_at=move.time,
            updated_at=move.time,
            generation=move.generation,
            phase=Phase.MADE,
            status=Status.COMPLETE,
            current=True,
            was_ready=True,
            is_nest=True,
            stands_in=True,
            physical_id=str(stack_id),
            default_name=default_name(self._root.name, path, stack_id.hex),
        )
        self.instances.append(nest)
        self.added |= {nest.id, str(stack_id)}
        self._put(
            Stack(
                id=str(stack_id),
                root_id=self._root.id,
                parent_id=parent_id,
                path=path,
                name=nest.default_name,
                action=nest.action,
                status=nest.status,
                reason="",
                created_at=move.time,
                updated_at=move.time,
                changed_at=None,
                deleted_at=None,
                summary=Summary(),
                outputs={},
            )
        )
        return str(stack_id)

    def _relist(self, instance: Instance, home_id: str, name: str) -> None:
        """Otherwise the old name would show as a resource that is yet to be made."""
        if former := self.stacks.get(instance.stack_id):
            listed = {
                key: Listed(one.type, [other for other in one.depends_on if other != instance.name])
                for key, one in former.summary.resources.items()
                if key != instance.name
            }
            self._put(replace(former, summary=replace(former.summary, resources=listed)))
        home = self.stacks[home_id]
        listed = dict(home.summary.resources)
        listed.setdefault(name, Listed(instance.written_type, []))
        self._put(replace(home, summary=replace(home.summary, resources=listed)))

    def _carry_protection(self, old: str, new: str) -> None:
        was_guarded = guard_of(old, self.protected) is not None
        self.protected = frozenset(
            new + path.removeprefix(old) if is_within(path, old) else path
            for path in self.protected
        )
        if was_guarded and guard_of(new, self.protected) is None:
            self.protected |= {new}

    def _put(self, stack: Stack) -> None:
        self.stacks[stack.id] = stack
        self.changed.add(stack.id)
