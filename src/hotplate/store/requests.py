"""What users ask of a stack. Each request commits with its files, its status and its event."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from sqlalchemy import delete, insert

from hotplate.problems import Busy, NameTaken
from hotplate.records import (
    Action,
    Binding,
    Operation,
    Options,
    Root,
    Status,
    Summary,
    Tenant,
)
from hotplate.store import (
    admission,
    history,
    operations,
    queries,
    revisions,
    rows,
    scalings,
    subjects,
    tables,
)
from hotplate.store.database import Transaction
from hotplate.store.operations import Terms
from hotplate.template import Sources

_LONGEST_QUEUE = 20
_ADD_ROOT, _ADD_STACK = insert(tables.roots), insert(tables.stacks)


class StackChanged(Exception):
    """The stack is no longer what the request was checked against. Check it again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """A request that aims a stack, new or not, at a revision."""

    root_id: str
    name: str
    tenant: Tenant
    checked_generation: int  # 0 for a stack that did not exist.
    checked_moves: int  # How many it had had.
    sources: Sources
    summary: Summary
    binding: Binding | None
    delegation_id: str | None
    options: Options
    terms: Terms
    joins: bool  # A running operation with the same aim will do.

    @property
    def subject(self) -> str:
        return self.root_id if self.checked_generation else subjects.name(self.name)


def change(tx: Transaction, request: Change, now: float) -> Operation:
    root = queries.root(tx, request.root_id) if request.checked_generation else _named(tx, request)
    terms = dataclasses.replace(request.terms, revision_id=revisions.put(tx, request.sources))
    if root and root.good_revision_id:  # It may have got one since the request was checked.
        terms = dataclasses.replace(terms, undoable=True)
    if root and request.joins and _is_same_place(root.binding, request.binding):
        running = queries.operation(tx, root.id, root.generation)
        if _is_under_way(running) and _will_do(tx, running, terms):
            operations.delegate(tx, root.id, request.delegation_id)
            return _joined(tx, running, terms)
    if root and not request.checked_generation and not request.joins:
        raise NameTaken(request.name)
    if root and (root.is_deleted or not _is_as_checked(tx, root, request)):
        raise StackChanged
    if root:
        admission.for_change(tx, root.id, revives=request.joins)
    root = root or _insert_root(tx, request, terms, now)
    summary = rows.seal_summary(tx.sealer, request.summary)
    operations.update_stack(tx, root.id, sealed_summary=summary)
    if request.binding:
        binding = rows.seal_binding(tx.sealer, request.binding)
        operations.update_root(tx, root.id, sealed_binding=binding)
    if request.options != root.options:
        _set_options(tx, root.id, request.options)
    operations.delegate(tx, root.id, request.delegation_id)
    return operations.begin(tx, root, terms, now)


def deletion(
    tx: Transaction, root_id: str, terms: Terms, delegation_id: str | None, now: float
) -> Operation:
    """Ask for a stack's deletion. By force, for that of what a deleted stack has left, too."""
    root = admission.for_deletion(tx, root_id)
    last = queries.operation(tx, root_id, root.generation)
    if root.is_deleted and not (terms.forced and queries.instances(tx, root_id)):
        return last
    # With new credentials it starts anew, because the old ones may be what holds it up.
    is_alike = last.action is Action.DELETE and last.forced >= terms.forced
    if is_alike and _is_under_way(last) and delegation_id is None:
        return _joined(tx, last, terms)
    operations.delegate(tx, root_id, delegation_id)
    operation = operations.begin(tx, root, terms, now)
    operations.empty_queue(tx, root_id)
    return operation


def action(
    tx: Transaction,
    root_id: str,
    asked: Action,
    snapshot_id: str | None,
    delegation_id: str | None,
    now: float,
) -> None:
    """Begin an action on what is applied, or queue it behind the running operation."""
    root, running = admission.for_action(tx, root_id)
    waiting = operations.queued(tx, root_id)
    # Deleting a snapshot is not a stack's status, so it stands back for what is.
    ahead = {Action(one.action) for one in (*waiting, running) if one}
    if not ahead or (ahead == {Action.DELETE_SNAPSHOT} and asked not in ahead):
        terms = Terms(asked, root.options.timeout_s, snapshot_id=snapshot_id)
        operations.delegate(tx, root_id, delegation_id)
        operations.begin(tx, root, terms, now)
    elif waiting and (waiting[-1].action, waiting[-1].snapshot_id) == (asked, snapshot_id):
        return
    elif len(waiting) >= _LONGEST_QUEUE and asked is not Action.DELETE_SNAPSHOT:
        raise Busy(f"Stack {root.name!r} has {len(waiting)} actions waiting already.")
    else:
        operations.enqueue(tx, root_id, asked, snapshot_id, delegation_id)


def scaling(tx: Transaction, root_id: str, policy_path: str, trigger: str, now: float) -> None:
    """Store a signal to a scaling policy, and begin on it unless it must wait its turn."""
    root, running = admission.for_action(tx, root_id)
    if (waiting := scalings.count(tx, root_id)) >= _LONGEST_QUEUE:
        raise Busy(f"Stack {root.name!r} has {waiting} scaling signals waiting already.")
    scalings.add(tx, root_id, policy_path, trigger, now)
    if not running:
        operations.begin_scaling(tx, root, now)


def cancellation(
    tx: Transaction, root_id: str, delegation_id: str | None, *, rollback: bool
) -> None:
    """Have the job end the running operation as failed, and perhaps roll it back."""
    running = admission.for_cancel(tx, root_id, rollback=rollback)
    operations.delegate(tx, root_id, delegation_id)
    operations.update_operation(tx, running, cancelled=True, rollback=rollback)
    operations.wake(tx, root_id)


def abandonment(tx: Transaction, root_id: str, now: float) -> None:
    """Forget a stack at once, and leave all that it made."""
    admission.for_deletion(tx, root_id)
    root = admission.for_rewriting(tx, root_id)
    operation = operations.begin(tx, root, Terms(Action.DELETE, root.options.timeout_s), now)
    for table in (tables.instances, tables.receipts):
        tx.connection.execute(delete(table).where(table.c.root_id == root_id))
    operations.end(tx, operation, None, {}, now)


def _named(tx: Transaction, request: Change) -> Root | None:
    """Return the root that another request has given the name since this one was checked."""
    for root in queries.roots_named(tx, request.name, request.tenant):
        tx.lock(root.id)
        return queries.root(tx, root.id)
    return None


def _is_as_checked(tx: Transaction, root: Root, request: Change) -> bool:
    """Frequent scaling must not keep an update out. It only outdates a list of approved losses."""
    if len(history.moves(tx, root.id)) != request.checked_moves:
        return False
    if root.generation == request.checked_generation:
        return True
    return (
        bool(request.checked_generation)
        and not (request.terms.approved and request.terms.approved.ids)
        and operations.only_scaled_since(tx, root.id, request.checked_generation)
    )


def _will_do(tx: Transaction, running: Operation, terms: Terms) -> bool:
    since = terms.undoes_moves_from
    moves_first = since is not None and history.moves(tx, running.root_id, since)
    is_alike = running.revision_id == terms.revision_id and running.observes >= terms.observes
    return is_alike and not moves_first


def _is_under_way(operation: Operation) -> bool:
    return operation.status is Status.IN_PROGRESS and not operation.cancelled


def _is_same_place(bound: Binding | None, asked: Binding | None) -> bool:
    return bound.is_same_place(asked) if bound and asked else bound is asked


def _joined(tx: Transaction, running: Operation, terms: Terms) -> Operation:
    """The same request again is the same operation. Its new terms hold from the next epoch."""
    approved = None
    if running.approved is not None and terms.approved is not None:
        approved = rows.approval_column(running.approved.joined(terms.approved))
    operations.update_operation(tx, running, timeout_s=terms.timeout_s, approved=approved)
    if terms.rollback and running.undoable:
        operations.update_operation(tx, running, rollback=True)
    tx.summon_job(running.root_id)
    return queries.operation(tx, running.root_id, running.generation)


def _set_options(tx: Transaction, root_id: str, options: Options) -> None:
    operations.update_root(tx, root_id, **dataclasses.asdict(options))
    table = tables.stack_tags
    tx.connection.execute(delete(table).where(table.c.root_id == root_id))
    if options.tags:
        tags = [{"root_id": root_id, "tag": tag} for tag in sorted(set(options.tags))]
        tx.connection.execute(insert(table), tags)


def _insert_root(tx: Transaction, request: Change, terms: Terms, now: float) -> Root:
    root_id, name, tenant = request.root_id, request.name, request.tenant
    tx.connection.execute(
        _ADD_ROOT,
        {
            "id": root_id,
            "name": name,
            "live_name": name,
            "project_id": tenant.project_id,
            "user_id": tenant.user_id,
            "user_name": tenant.user_name,
            "generation": 0,
            "epoch": 0,
            "converged": False,
            "suspended": False,
            "protected": [],
            "revision_id": terms.revision_id,
            **dataclasses.asdict(Options()),
        },
    )
    tx.connection.execute(
        _ADD_STACK,
        {
            "id": root_id,
            "root_id": root_id,
            "path": "",
            "name": name,
            "action": Action.INIT,
            "status": Status.COMPLETE,
            "created_at": now,
            "updated_at": now,
            "sealed_reason": tx.sealer.seal(""),
            "sealed_summary": rows.seal_summary(tx.sealer, Summary()),
            "sealed_outputs": rows.seal_outputs(tx.sealer, {}),
        },
    )
    return queries.root(tx, root_id)
