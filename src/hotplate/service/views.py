"""Stacks as users see them, with secrets masked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hotplate.planning.paths import path_in
from hotplate.problems import NotFound
from hotplate.records import Action, Instance, Operation, Pause, Phase, Root, Stack, Status, Wait
from hotplate.store import hooks, queries, trees
from hotplate.store.database import Transaction
from hotplate.store.trees import Place


@dataclass(slots=True)  # Not frozen, because listings make thousands.
class ResourceView:
    path: str
    type: str
    action: Action = Action.INIT
    status: Status = Status.COMPLETE
    reason: str = ""
    physical_id: str | None = None
    metadata: Any = None
    wait: Wait | None = None
    behind: tuple[str, ...] = ()  # The unfinished resources that it comes after, by name.
    required_by: tuple[str, ...] = ()  # By name.
    created_at: float | None = None
    updated_at: float | None = None
    stack_id: str = ""  # Of the stack that it is in.
    nested_name: str | None = None  # Of the stack that it stands for, whose id is its physical id.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent_path(self) -> str:
        return self.path.rpartition("/")[0]


@dataclass(frozen=True, slots=True)
class StackView:
    root: Root
    stack: Stack
    operation: Operation
    resources: list[ResourceView]  # Each comes before those of the stack that it stands for.
    stacks: dict[str, Stack]  # Those that the resources are in, by id.


def read_view(tx: Transaction, root_id: str, only: str | None = None) -> StackView:
    """Return a whole tree, or with `only` the resource of that path, which may be empty."""
    if only is None:
        return Tree.whole(tx, root_id, queries.instances(tx, root_id)).view_of_all()
    stack = queries.stack(tx, root_id)
    if not only:
        return Tree(tx, root_id, [stack], []).view(stack, [])
    above, _, name = only.rpartition("/")
    holders = trees.at_path(tx, root_id, above) if above else [stack]
    tree = Tree(tx, root_id, holders, queries.instances(tx, root_id, only))
    return tree.view(stack, [one for holder in holders for one in tree.own(holder, name)][:1])


def read_part(tx: Transaction, place: Place, depth: int, only: str | None = None) -> StackView:
    """Return any stack of a tree down to a depth, or with `only` its resource of that name."""
    root_id, ids = place.root.id, trees.ids_down_to(place.id, depth)
    path = None if only is None else place.path_of(only)
    instances = queries.instances(tx, root_id, path, stack_ids=ids)
    tree = Tree(tx, root_id, trees.down_to(tx, place.id, depth), instances)
    stack = tree.stacks[place.id]
    return tree.view(stack, list(tree.within(stack) if only is None else tree.own(stack, only)))


def current_instance(tx: Transaction, root: Root, path: str) -> Instance | None:
    """Return the instance that a resource stands for. Raise `NotFound` if there is no resource."""
    instances = [one for one in queries.instances(tx, root.id, path) if not one.part]
    if not instances:
        above, _, name = path.rpartition("/")
        holders = [] if path.startswith("/") else trees.at_path(tx, root.id, above)
        if not any(name in stack.summary.resources for stack in holders):
            raise NotFound("resource", path)
    return next((instance for instance in instances if instance.current), None)


def wait_at(pause: Pause) -> Wait:
    return Wait(f"the hook {pause.hook} to be cleared", pause.since)


class Tree:
    """Those of a root's stacks and instances that have been read."""

    def __init__(
        self, tx: Transaction, root_id: str, stacks: list[Stack], instances: list[Instance]
    ) -> None:
        self._root = queries.root(tx, root_id)
        self._operation = queries.operation(tx, root_id, self._root.generation)
        self.stacks = {stack.id: stack for stack in stacks}
        self._by_stack: dict[str, dict[str, list[Instance]]] = defaultdict(dict)
        for one in instances:
            if one.phase is not Phase.ABANDONED and not one.snapshot_id:
                self._by_stack[one.stack_id].setdefault(one.name, []).append(one)
        self._paused = {pause.path: wait_at(pause) for pause in hooks.pauses(tx, root_id)}

    @classmethod
    def whole(cls, tx: Transaction, root_id: str, instances: list[Instance]) -> Tree:
        stacks = [queries.stack(tx, root_id), *queries.stacks_of(tx, root_id)]
        return cls(tx, root_id, stacks, instances)

    def view_of_all(self) -> StackView:
        stack = self.stacks[self._root.id]
        return self.view(stack, list(self.within(stack)))

    def view(self, stack: Stack, resources: list[ResourceView]) -> StackView:
        return StackView(self._root, stack, self._operation, resources, self.stacks)

    def within(self, stack: Stack) -> Iterator[ResourceView]:
        for resource in self.own(stack):
            yield resource
            instances = self._by_stack[stack.id].get(resource.name, ())
            nests = [i for i in instances if i.is_nest and i.physical_id in self.stacks]
            inner: dict[str, ResourceView] = {}
            # One that is being replaced adds only what its successor lacks.
            for nest in sorted(nests, key=_interest, reverse=True):
                for one in self.within(self.stacks[nest.physical_id or ""]):
                    inner.setdefault(one.path, one)
            yield from inner.values()

    def own(self, stack: Stack, only: str | None = None) -> Iterator[ResourceView]:
        in_progress = self._operation.status is Status.IN_PROGRESS
        running = in_progress and not self._operation.action.queues
        is_going = Action.DELETE in (stack.action, self._operation.action)
        listed, made = {} if is_going else stack.summary.resources, self._by_stack[stack.id]
        required_by: dict[str, list[str]] = defaultdict(list)
        for name, one in stack.summary.resources.items():
            for dependency in one.depends_on:
                required_by[dependency].append(name)
        unfinished: set[str] = set()
        for name in (name for name in {**listed, **made} if only in (None, name)):
            path, instances = path_in(stack.path, name), made.get(name, [])
            busy = [i for i in instances if i.status is Status.IN_PROGRESS]
            waits = [i.wait for i in busy if i.wait and in_progress]
            wait = self._paused.get(path) or next(iter(waits), None)
            users = tuple(required_by[name])
            candidates = [i for i in instances if not i.part] or instances
            if not candidates:
                after = listed[name].depends_on if running else []
                view = ResourceView(
                    path,
                    listed[name].type,
                    wait=wait,
                    behind=tuple(filter(unfinished.__contains__, after)),
                    required_by=users,
                    stack_id=stack.id,
                )
            else:
                shown = max(candidates, key=_interest)
                view = ResourceView(
                    path,
                    listed[name].type if shown.part and name in listed else shown.written_type,
                    shown.action,
                    Status.IN_PROGRESS if shown.part and running else shown.status,
                    shown.reason,
                    None if shown.part else shown.physical_id,
                    shown.metadata.masked,
                    wait,
                    required_by=users,
                    created_at=shown.created_at,
                    updated_at=shown.updated_at,
                    stack_id=stack.id,
                    nested_name=shown.default_name if shown.is_nest and shown.physical_id else None,
                )
            if view.action is Action.INIT or view.status is not Status.COMPLETE:
                unfinished.add(name)
            yield view


def _interest(instance: Instance) -> tuple[float, bool, float]:
    """A resource shows the instance that was last in motion or in trouble, else the current."""
    is_settled = instance.status is Status.COMPLETE
    return 0 if is_settled else instance.updated_at, instance.current, instance.created_at
