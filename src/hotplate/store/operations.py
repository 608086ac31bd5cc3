"""An operation's life in the store: requested, taken up by a job, and ended.

Each function is one transaction, so a request's files, status and event commit together.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import insert, update

from hotplate.records import Action, Binding, Event, Operation, Output, Root, Status, Summary
from hotplate.store import queries, revisions, rows, tables
from hotplate.store.database import Transaction
from hotplate.template import Sources


class StackChanged(Exception):
    """The stack is no longer what the request was checked against. Check it again."""


@dataclass(frozen=True, slots=True)
class Terms:
    timeout_s: float
    approved: frozenset[str] | None = None

    def columns(self) -> dict[str, Any]:
        approved = None if self.approved is None else sorted(self.approved)
        return {"timeout_s": self.timeout_s, "approved": approved}


@dataclass(frozen=True, slots=True, kw_only=True)
class UpRequest:
    root_id: str
    name: str
    checked_generation: int  # 0 for a stack that did not exist.
    sources: Sources
    summary: Summary
    binding: Binding | None
    terms: Terms


def request_up(tx: Transaction, request: UpRequest, now: float) -> Operation:
    revision_id = revisions.put(tx, request.sources)
    root = queries.root_named(tx, request.name)
    if root and _is_same_place(root.binding, request.binding):
        running = queries.operation(tx, root.id, root.generation)
        if running.status is Status.IN_PROGRESS and running.revision_id == revision_id:
            return _joined(tx, running, request.terms)
    found = (root.id, root.generation) if root else (request.root_id, 0)
    if found != (request.root_id, request.checked_generation):
        raise StackChanged
    action = Action.UPDATE if root else Action.CREATE
    root = root or _insert_root(tx, request, now)
    _update_stack(tx, root.id, sealed_summary=rows.seal_summary(tx.sealer, request.summary))
    if request.binding:
        _update_root(tx, root.id, sealed_binding=rows.seal_binding(tx.sealer, request.binding))
    return _begin(tx, root, action, revision_id, request.terms, now)


def request_delete(tx: Transaction, root_id: str, terms: Terms, now: float) -> Operation:
    """Ask for a stack's deletion, which is accepted in every state."""
    root = queries.root(tx, root_id)
    last = queries.operation(tx, root_id, root.generation)
    if last.action is Action.DELETE and last.status is not Status.FAILED:
        return _joined(tx, last, terms)
    return _begin(tx, root, Action.DELETE, None, terms, now)


def take(tx: Transaction, root_id: str, now: float) -> tuple[Root, Operation]:
    """Take a new epoch, and the latest operation with it.

    The deadline counts from now: time in which no process ran the operation is not held against it.
    """
    _update_root(tx, root_id, epoch=tables.roots.c.epoch + 1)
    root = queries.root(tx, root_id)
    operation = queries.operation(tx, root_id, root.generation)
    if operation.status is Status.IN_PROGRESS:
        _update_operation(tx, operation, deadline=now + operation.timeout_s)
    return root, queries.operation(tx, root_id, root.generation)


def end(
    tx: Transaction,
    operation: Operation,
    failure: str | None,
    outputs: Mapping[str, Output] | None,
    now: float,
) -> None:
    """Give an operation its final status, unless a newer request has overtaken it."""
    root_id, action = operation.root_id, operation.action
    if queries.generation(tx, root_id) != operation.generation:
        return
    status = Status.FAILED if failure else Status.COMPLETE
    reason = failure or f"Stack {action} completed successfully"
    _close(tx, operation, status, reason, now)
    _announce(tx, root_id, action, status, reason, now)
    if outputs is not None:
        _update_stack(tx, root_id, sealed_outputs=rows.seal_outputs(tx.sealer, outputs))
    if not failure:
        _update_root(tx, root_id, good_revision_id=operation.revision_id)
    if not failure and action is Action.DELETE:
        _update_root(tx, root_id, live_name=None)
        _update_stack(tx, root_id, deleted_at=now)


def _is_same_place(bound: Binding | None, asked: Binding | None) -> bool:
    return bound.is_same_place(asked) if bound and asked else bound is asked


def _joined(tx: Transaction, running: Operation, terms: Terms) -> Operation:
    """The same request again is the same operation. Its new terms hold from the next epoch."""
    approved = None
    if running.approved is not None and terms.approved is not None:
        approved = running.approved | terms.approved
    _update_operation(tx, running, **Terms(terms.timeout_s, approved).columns())
    return queries.operation(tx, running.root_id, running.generation)


def _insert_root(tx: Transaction, request: UpRequest, now: float) -> Root:
    root_id, name = request.root_id, request.name
    tx.connection.execute(
        insert(tables.roots).values(id=root_id, name=name, live_name=name, generation=0, epoch=0)
    )
    tx.connection.execute(
        insert(tables.stacks).values(
            id=root_id,
            root_id=root_id,
            path="",
            name=name,
            action=Action.INIT,
            status=Status.COMPLETE,
            created_at=now,
            updated_at=now,
            sealed_reason=tx.sealer.seal(""),
            sealed_summary=rows.seal_summary(tx.sealer, Summary()),
            sealed_outputs=rows.seal_outputs(tx.sealer, {}),
        )
    )
    return queries.root(tx, root_id)


def _begin(
    tx: Transaction,
    root: Root,
    action: Action,
    revision_id: str | None,
    terms: Terms,
    now: float,
) -> Operation:
    if root.generation:
        last = queries.operation(tx, root.id, root.generation)
        if last.status is Status.IN_PROGRESS:
            reason = f"Stack {last.action} was overtaken by a later {action}"
            _close(tx, last, Status.FAILED, reason, now)
    generation, reason = root.generation + 1, f"Stack {action} started"
    _update_root(tx, root.id, generation=generation, desired_revision_id=revision_id)
    tx.connection.execute(
        insert(tables.operations).values(
            root_id=root.id,
            generation=generation,
            action=action,
            revision_id=revision_id,
            requested_at=now,
            status=Status.IN_PROGRESS,
            sealed_reason=tx.sealer.seal(reason),
            **terms.columns(),
        )
    )
    _announce(tx, root.id, action, Status.IN_PROGRESS, reason, now)
    return queries.operation(tx, root.id, generation)


def _close(tx: Transaction, operation: Operation, status: Status, reason: str, now: float) -> None:
    sealed_reason = tx.sealer.seal(reason)
    _update_operation(tx, operation, status=status, ended_at=now, sealed_reason=sealed_reason)


def _announce(
    tx: Transaction, root_id: str, action: Action, status: Status, reason: str, now: float
) -> None:
    sealed = tx.sealer.seal(reason)
    _update_stack(tx, root_id, action=action, status=status, updated_at=now, sealed_reason=sealed)
    event = Event(
        time=now,
        stack_id=root_id,
        path="",
        physical_id=root_id,
        action=action,
        status=status,
        reason=reason,
    )
    tx.connection.execute(insert(tables.events), rows.event_row(tx.sealer, root_id, event))


def _update_root(tx: Transaction, root_id: str, **values: Any) -> None:
    tx.connection.execute(update(tables.roots).where(tables.roots.c.id == root_id).values(values))


def _update_stack(tx: Transaction, stack_id: str, **values: Any) -> None:
    table = tables.stacks
    tx.connection.execute(update(table).where(table.c.id == stack_id).values(values))


def _update_operation(tx: Transaction, operation: Operation, **values: Any) -> None:
    table = tables.operations
    tx.connection.execute(
        update(table)
        .where(table.c.root_id == operation.root_id, table.c.generation == operation.generation)
        .values(values)
    )
