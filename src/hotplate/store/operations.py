"""An operation's life in the store: begun, taken up by a job, and ended.

An operation's end and the beginning of what follows it, a rollback, a queued action or a scaling,
are one transaction. So a root that has work left always has exactly one operation in progress.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from hotplate.records import Action, Approval, Event, Operation, Output, Root, Status, Wait
from hotplate.store import (
    delegations,
    deployments,
    events,
    history,
    hooks,
    queries,
    rows,
    scalings,
    snapshots,
    tables,
)
from hotplate.store.database import Transaction

# Building a statement costs more than running it.
_KEY = bindparam("key", type_=tables.roots.c.id.type)
_queue, _stacks = tables.queued_actions, tables.stacks
_ADD_OPERATION = insert(tables.operations)
_CHANGE_ROOT = update(tables.roots).where(tables.roots.c.id == _KEY)
_CHANGE_STACK = update(_stacks).where(_stacks.c.id == _KEY)
_CHANGE_LIVE_STACKS = update(_stacks).where(
    _stacks.c.root_id == _KEY, _stacks.c.deleted_at.is_(None)
)
_CHANGE_OPERATION = update(tables.operations).where(
    tables.operations.c.root_id == _KEY, tables.operations.c.generation == bindparam("number")
)
_NEXT_EPOCH = _CHANGE_ROOT.values(epoch=tables.roots.c.epoch + 1)
_NOTE_GOOD = _CHANGE_ROOT.values(
    converged=True,
    sealed_good_summary=select(_stacks.c.sealed_summary)
    .where(_stacks.c.id == _KEY)
    .scalar_subquery(),
)
_QUEUED = select(_queue).where(_queue.c.root_id == _KEY).order_by(_queue.c.number)
_EMPTY_QUEUE = delete(_queue).where(_queue.c.root_id == _KEY)


@dataclass(frozen=True, slots=True)
class Terms:
    """What an operation is to do, and within which bounds."""

    action: Action
    timeout_s: float
    revision_id: str | None = None
    snapshot_id: str | None = None
    approved: Approval | None = None
    undoable: bool = False
    rollback: bool = False
    adoption: Mapping[str, Any] | None = None
    observes: bool = False
    forced: bool = False
    undoes_moves_from: int | None = None


def begin(tx: Transaction, root: Root, terms: Terms, now: float) -> Operation:
    """Start an operation, in place of any that is running."""
    action = terms.action
    if root.generation:
        _overtake(tx, queries.operation(tx, root.id, root.generation), action, now)
    generation, reason = root.generation + 1, f"Stack {action} started"
    unsettled = {} if action.queues else {"converged": False, "suspended": False}
    aim = {"revision_id": terms.revision_id} if terms.revision_id else {}
    update_root(tx, root.id, generation=generation, **unsettled, **aim)
    tx.connection.execute(
        _ADD_OPERATION,
        {
            "root_id": root.id,
            "generation": generation,
            "action": action,
            "revision_id": terms.revision_id,
            "snapshot_id": terms.snapshot_id,
            "approved": rows.approval_column(terms.approved),
            "observes": terms.observes,
            "forced": terms.forced,
            "undoes_moves_from": terms.undoes_moves_from,
            "undoable": terms.undoable,
            "rollback": terms.rollback,
            "cancelled": False,
            "timeout_s": terms.timeout_s,
            "requested_at": now,
            "status": Status.IN_PROGRESS,
            "sealed_reason": tx.sealer.seal(reason),
            "sealed_adoption": None if terms.adoption is None else tx.sealer.seal(terms.adoption),
        },
    )
    if root.generation and not action.is_unseen:
        update_stack(tx, root.id, changed_at=now)
    _announce(tx, root.id, action, Status.IN_PROGRESS, reason, now)
    wake(tx, root.id)
    return queries.operation(tx, root.id, generation)


def wake(tx: Transaction, root_id: str) -> None:
    """Have the root's job hear of a request, and have there be a job."""
    tx.tell(root_id)
    tx.summon_job(root_id)


def begin_scaling(tx: Transaction, root: Root, now: float) -> None:
    """It runs with the stack's stored credentials, whoever sent the signal."""
    begin(tx, root, Terms(Action.SCALE, root.options.timeout_s), now)


def only_scaled_since(tx: Transaction, root_id: str, generation: int) -> bool:
    table = tables.operations
    others = select(table.c.generation).where(
        table.c.root_id == root_id, table.c.generation > generation, table.c.action != Action.SCALE
    )
    return tx.connection.execute(others.limit(1)).first() is None


def enqueue(
    tx: Transaction,
    root_id: str,
    action: Action,
    snapshot_id: str | None,
    delegation_id: str | None = None,
) -> None:
    """Its credentials wait with it: the running operation must not gain another user's rights."""
    if delegation_id:
        delegations.take_up(tx, delegation_id)
    tx.connection.execute(
        insert(tables.queued_actions).values(
            root_id=root_id, action=action, snapshot_id=snapshot_id, delegation_id=delegation_id
        )
    )


def queued(tx: Transaction, root_id: str) -> list[rows.AnyRow]:
    return list(tx.connection.execute(_QUEUED, {"key": root_id}))


def empty_queue(tx: Transaction, root_id: str) -> None:
    tx.connection.execute(_EMPTY_QUEUE, {"key": root_id})
    scalings.forget_all(tx, root_id)


def take(tx: Transaction, root_id: str, now: float) -> tuple[Root, Operation]:
    """Take a new epoch, and the latest operation with it.

    The deadline counts from now: time in which no process ran the operation is not held against it.
    """
    tx.connection.execute(_NEXT_EPOCH, {"key": root_id})
    tx.tell(root_id)  # For an earlier job that is still at work.
    root = queries.root(tx, root_id)
    operation = queries.operation(tx, root_id, root.generation)
    if operation.status is Status.IN_PROGRESS:
        operation = dataclasses.replace(operation, deadline=now + operation.timeout_s)
        update_operation(tx, operation, deadline=operation.deadline, sealed_stalls=None)
    return root, operation


def end(
    tx: Transaction,
    taken: Operation,
    failure: str | None,
    outputs: Mapping[str, Output] | None,
    now: float,
    *,
    is_in_place: bool = False,
    remark: str = "",
) -> Operation | None:
    """Give an operation its final status and return it, unless a newer request has overtaken it.

    Once all that is new `is_in_place`, the old is partly deleted. A rollback would then delete
    what works in order to build empty replacements, so only a cancel still brings one about.
    """
    operation = queries.operation(tx, taken.root_id, taken.generation)
    if operation.status is not Status.IN_PROGRESS:
        return None
    root_id, action = operation.root_id, operation.action
    if operation.cancelled:  # Even if it finished meanwhile: the cancel was acknowledged.
        failure = f"Stack {action} cancelled"
    rolls_back = failure and operation.rollback
    if rolls_back and not operation.cancelled and (is_in_place or not operation.undoable):
        why = "all that is new is in place" if is_in_place else "it was never complete"
        failure, rolls_back = f"{failure} The stack is not rolled back, because {why}.", False
    status = Status.FAILED if failure else Status.COMPLETE
    reason = failure or f"Stack {action} completed{remark or ' successfully'}"
    if operation.is_automatic_rollback:
        cause = queries.operation(tx, root_id, taken.generation - 1).reason
        reason = f"{reason.removesuffix('.')}. It followed: {cause}"
    _close(tx, operation, status, reason, now)
    deployments.call_off(tx, root_id, now)
    if not (rolls_back and operation.cancelled):  # A client that cancelled stops at any failure.
        _announce(tx, root_id, action, status, reason, now)
    if outputs is not None:
        update_stack(tx, root_id, sealed_outputs=rows.seal_outputs(tx.sealer, outputs))
    if action is Action.RESUME or (action is Action.SUSPEND and not failure):
        # Even a failed resume lifts it: an update may be what mends the stack.
        update_root(tx, root_id, suspended=action is Action.SUSPEND)
    if action is Action.SCALE:
        scalings.conclude(tx, root_id, failure, now)
    if not failure and not action.queues:
        _note_success(tx, operation, now)
    if rolls_back:
        _roll_back(tx, operation, now)
    else:
        _begin_queued(tx, root_id, now)
    return dataclasses.replace(operation, status=status, reason=reason)


def note_stalls(tx: Transaction, operation: Operation, waits: Mapping[str, Wait]) -> None:
    document = {path: dataclasses.astuple(wait) for path, wait in waits.items()}
    update_operation(tx, operation, sealed_stalls=tx.sealer.seal(document))


def delegate(tx: Transaction, root_id: str, delegation_id: str | None) -> None:
    if delegation_id:
        delegations.take_up(tx, delegation_id)
        update_root(tx, root_id, delegation_id=delegation_id)


def update_root(tx: Transaction, root_id: str, **values: Any) -> None:
    tx.connection.execute(_CHANGE_ROOT, {"key": root_id, **values})


def update_stack(tx: Transaction, stack_id: str, **values: Any) -> None:
    tx.connection.execute(_CHANGE_STACK, {"key": stack_id, **values})


def update_operation(tx: Transaction, operation: Operation, **values: Any) -> None:
    which = {"key": operation.root_id, "number": operation.generation}
    tx.connection.execute(_CHANGE_OPERATION, which | values)


def _overtake(tx: Transaction, last: Operation, action: Action, now: float) -> None:
    if last.status is not Status.IN_PROGRESS:
        return
    reason = f"Stack {last.action} was overtaken by a later {action}"
    _close(tx, last, Status.FAILED, reason, now)
    if action is Action.DELETE and last.action is not action:
        # For whoever waits on it. Another update's client would take this for its own failure.
        _announce(tx, last.root_id, last.action, Status.FAILED, reason, now)
    if last.action is Action.DELETE_SNAPSHOT:  # It only stands back: nobody meant to stop it.
        enqueue(tx, last.root_id, last.action, last.snapshot_id)
        if snapshot := snapshots.get(tx, last.root_id, last.snapshot_id):
            snapshots.condemn(tx, snapshot)


def _note_success(tx: Transaction, operation: Operation, now: float) -> None:
    root_id = operation.root_id
    tx.connection.execute(_NOTE_GOOD, {"key": root_id, "good_revision_id": operation.revision_id})
    if protected := queries.root(tx, root_id).protected:  # A retained resource may have left.
        left = [path for path in protected if not path or queries.instances(tx, root_id, path)]
        update_root(tx, root_id, protected=sorted(left))
    if operation.action is Action.DELETE:
        update_root(tx, root_id, live_name=None, delegation_id=None)
        ended = {"action": Action.DELETE, "status": Status.COMPLETE, "updated_at": now}
        # Abandoned nested ones too.
        tx.connection.execute(_CHANGE_LIVE_STACKS, {"key": root_id, "deleted_at": now, **ended})


def _roll_back(tx: Transaction, failed: Operation, now: float) -> None:
    root, roots = queries.root(tx, failed.root_id), tables.roots
    if root.good_revision_id:
        query = select(roots.c.sealed_good_summary).where(roots.c.id == root.id)
        sealed = tx.connection.execute(query).scalar_one()
    else:  # It keeps its template and parameters, so that a PATCH can try again.
        emptied = dataclasses.replace(queries.stack(tx, root.id).summary, resources={}, outputs={})
        sealed = rows.seal_summary(tx.sealer, emptied)
    update_stack(tx, root.id, sealed_summary=sealed)
    good = root.good_revision_id
    reached = history.last_reached(tx, root.id, good) if good else None
    begin(tx, root, Terms(Action.ROLLBACK, failed.timeout_s, good, undoes_moves_from=reached), now)


def _begin_queued(tx: Transaction, root_id: str, now: float) -> None:
    if waiting := queued(tx, root_id):
        first, table, root = waiting[0], tables.queued_actions, queries.root(tx, root_id)
        tx.connection.execute(delete(table).where(table.c.number == first.number))
        terms = Terms(Action(first.action), root.options.timeout_s, snapshot_id=first.snapshot_id)
        delegate(tx, root_id, first.delegation_id)
        begin(tx, root, terms, now)
    elif scalings.oldest(tx, root_id):  # Last, so that a flood of signals holds no user up.
        begin_scaling(tx, queries.root(tx, root_id), now)


def _close(tx: Transaction, operation: Operation, status: Status, reason: str, now: float) -> None:
    sealed = tx.sealer.seal(reason)
    update_operation(
        tx, operation, status=status, ended_at=now, sealed_reason=sealed, sealed_adoption=None
    )
    tx.tell(operation.root_id)
    hooks.forget_all(tx, operation.root_id)
    snapshots.conclude(tx, operation, status, reason)


def _announce(
    tx: Transaction, root_id: str, action: Action, status: Status, reason: str, now: float
) -> None:
    if action.is_unseen:
        return
    sealed = tx.sealer.seal(reason)
    update_stack(tx, root_id, action=action, status=status, updated_at=now, sealed_reason=sealed)
    event = Event(
        time=now,
        stack_id=root_id,
        path="",
        physical_id=root_id,
        action=action,
        status=status,
        reason=reason,
    )
    events.add(tx, root_id, event)
