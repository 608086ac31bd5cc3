"""What the console shows of stacks at a glance. These documents are internal."""

from __future__ import annotations

import functools
from typing import Any

from hotplate.records import Action, Root, Status, status_of
from hotplate.service.directory import Place
from hotplate.service.documents import is_in_progress
from hotplate.service.graphs import read_graph
from hotplate.service.reports import Reports
from hotplate.service.stacks import Stacks
from hotplate.service.views import ResourceView, StackView
from hotplate.store import history, overviews, queries
from hotplate.store.database import Transaction

Document = dict[str, Any]


async def stack_list(stacks: Stacks) -> Document:
    """Failures come first, then what is running, and within each the latest."""
    found = (await Reports(stacks).stacks())["stacks"]
    running = [one["id"] for one in found if is_in_progress(one["stack_status"])]
    read = stacks.runtime.database.read  # One at a time, so that jobs get their turns in between.
    progress = {key: await read(functools.partial(_progress, root_id=key)) for key in running}
    found.sort(key=lambda one: one["updated_time"], reverse=True)
    found.sort(key=lambda one: _urgency(one["stack_status"], is_interrupted=one["interrupted"]))
    return {"stacks": [{**one, "progress": progress.get(one["id"])} for one in found]}


async def overview(stacks: Stacks, place: Place, seen: str = "") -> Document | None:
    """Return a whole tree, or None if it is at rest and still has the `mark` that was seen."""

    def read(tx: Transaction) -> tuple[StackView, Document] | None:
        mark = _mark(tx, queries.root(tx, place.root.id))
        if mark and mark == seen:
            return None
        view, nodes = read_graph(tx, place.root.id)
        states = map(_state, view.resources)
        return view, {"mark": mark, "nodes": [a | b for a, b in zip(nodes, states, strict=True)]}

    if (found := await stacks.runtime.database.read(read)) is None:
        return None
    view, document = found
    root, stack, operation = view.root, view.stack, view.operation
    is_running = operation.status is Status.IN_PROGRESS
    can_cancel = is_running and not (
        operation.action is Action.DELETE or operation.action.is_unseen or operation.cancelled
    )
    return document | {
        "id": root.id,
        "stack_name": root.name,
        "focus": place.path,
        "description": stack.summary.description,
        "stack_status": status_of(stack),
        "stack_status_reason": stack.reason,
        "location": str(root.binding) if root.binding else None,
        "updated_at": stack.updated_at,
        "now": stacks.runtime.clock() if is_running else None,
        "operation": operation.generation,
        "is_running": is_running,
        "is_deleted": root.is_deleted,
        "interrupted": await stacks.is_interrupted(operation),
        "can_cancel": can_cancel,
        "can_undo": can_cancel and operation.action is Action.UPDATE and operation.undoable,
        "parameters": {name: one.masked for name, one in stack.summary.parameters.items()},
        "outputs": [
            {
                "name": name,
                "value": one.value.masked,
                "is_secret": one.value.secret,
                "description": one.description,
                "error": one.error,
            }
            for name, one in stack.outputs.items()
        ],
    }


def _urgency(status: str, *, is_interrupted: bool) -> int:
    if status.endswith("_FAILED") or is_interrupted:
        return 0
    return 1 if is_in_progress(status) else 2


def _progress(tx: Transaction, root_id: str) -> Document:
    states = overviews.states(tx, root_id)
    return {
        "complete": states[Status.COMPLETE],
        "running": states[Status.IN_PROGRESS],
        "failed": states[Status.FAILED],
        "total": max(states.total(), overviews.listed(tx, root_id)),
    }


def _mark(tx: Transaction, root: Root) -> str:
    """A running stack has none, because what it waits for changes without an event."""
    if queries.operation(tx, root.id, root.generation).status is Status.IN_PROGRESS:
        return ""
    moves = len(history.moves(tx, root.id))
    return f"{root.generation}.{overviews.last_event_number(tx, root.id)}.{moves}"


def _state(resource: ResourceView) -> Any:
    wait = resource.wait
    return {
        "reason": resource.reason,
        "since": resource.updated_at,
        "waiting": {"for": wait.what, "since": wait.since, "seen": wait.seen} if wait else None,
    }
