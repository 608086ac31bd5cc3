"""Stacks as users see them, with secrets masked."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from hotplate.problems import NotFound
from hotplate.records import Action, Instance, Operation, Phase, Root, Stack, Status, Wait
from hotplate.store import hooks, queries
from hotplate.store.database import Transaction


@dataclass(frozen=True, slots=True)
class ResourceView:
    path: str
    type: str
    action: Action = Action.INIT
    status: Status = Status.COMPLETE
    reason: str = ""
    physical_id: str | None = None
    metadata: Any = None
    wait: Wait | None = None
    behind: tuple[str, ...] = ()  # The unfinished resources that it comes after.
    required_by: tuple[str, ...] = ()
    created_at: float | None = None
    updated_at: float | None = None


@dataclass(frozen=True, slots=True)
class StackView:
    root: Root
    stack: Stack
    operation: Operation
    resources: list[ResourceView]


def read_view(tx: Transaction, root_id: str, only: str | None = None) -> StackView:
    """With `only`, the view has the resource of that path alone, and reads no other's rows."""
    root, stack = queries.root(tx, root_id), queries.stack(tx, root_id)
    operation = queries.operation(tx, root_id, root.generation)
    running = operation.status is Status.IN_PROGRESS and not operation.action.queues
    by_path: dict[str, list[Instance]] = defaultdict(list)
    for instance in queries.instances(tx, root_id, only):
        if instance.phase is not Phase.ABANDONED and not instance.snapshot_id:
            by_path[instance.path].append(instance)

    listed = {} if stack.action is Action.DELETE else stack.summary.resources
    required_by: dict[str, list[str]] = defaultdict(list)
    for path, one in stack.summary.resources.items():
        for dependency in one.depends_on:
            required_by[dependency].append(path)
    paused = {
        pause.path: Wait(f"the hook {pause.hook} to be cleared", pause.since)
        for pause in hooks.pauses(tx, root_id)
    }
    views: dict[str, ResourceView] = {}
    for path in (path for path in {**listed, **by_path} if only in (None, path)):
        instances = by_path.get(path, [])
        busy = [i for i in instances if i.status is Status.IN_PROGRESS]
        waits = [i.wait for i in busy if i.wait and operation.status is Status.IN_PROGRESS]
        wait, users = paused.get(path) or next(iter(waits), None), tuple(required_by[path])
        shown = _shown([i for i in instances if not i.part] or instances)
        if shown is None:
            after = listed[path].depends_on if running else []
            behind = tuple(name for name in after if name in views and _is_unfinished(views[name]))
            views[path] = ResourceView(
                path, listed[path].type, wait=wait, behind=behind, required_by=users
            )
            continue
        views[path] = ResourceView(
            path,
            listed[path].type if shown.part and path in listed else shown.written_type,
            shown.action,
            Status.IN_PROGRESS if shown.part and running else shown.status,
            shown.reason,
            None if shown.part else shown.physical_id,
            shown.metadata.masked,
            wait,
            required_by=users,
            created_at=shown.created_at,
            updated_at=shown.updated_at,
        )
    return StackView(root, stack, operation, list(views.values()))


def current_instance(tx: Transaction, root: Root, path: str) -> Instance | None:
    """Return the instance that a resource stands for. Raise `NotFound` if there is no resource."""
    instances = [one for one in queries.instances(tx, root.id, path) if not one.part]
    if not instances and path not in queries.stack(tx, root.id).summary.resources:
        raise NotFound("resource", path)
    return next((instance for instance in instances if instance.current), None)


def _shown(instances: list[Instance]) -> Instance | None:
    """Of a resource's instances: the newest that is in motion or in trouble, else the current."""

    def interest(instance: Instance) -> tuple[bool, bool, float]:
        return instance.status is not Status.COMPLETE, instance.current, instance.created_at

    return max(instances, key=interest, default=None)


def _is_unfinished(view: ResourceView) -> bool:
    return view.action is Action.INIT or view.status is not Status.COMPLETE
