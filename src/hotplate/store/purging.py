"""Removing what is old and of no more use, in steps that are short enough to run beside servers."""

from __future__ import annotations

from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, delete, exists, func, or_, select

from hotplate.records import Phase, Status
from hotplate.store import tables
from hotplate.store.database import Transaction

_EVENTS_AT_ONCE, _REVISIONS_AT_ONCE = 5000, 100

_roots, _stacks, _events = tables.roots, tables.stacks, tables.events
_instances, _operations, _revisions = tables.instances, tables.operations, tables.revisions


@dataclass(frozen=True, slots=True)
class Cutoff:
    before: float
    attempts_before: float  # A later create that was never answered may still leave an object.


def root_ids(tx: Transaction, cutoff: Cutoff) -> list[str]:
    """Return the roots that are old enough to have something to lose."""
    query = select(_stacks.c.id).where(
        _stacks.c.parent_id.is_(None), _stacks.c.created_at < cutoff.before
    )
    return list(tx.connection.scalars(query))


def some_events(tx: Transaction, root_id: str, cutoff: Cutoff) -> int:
    """A stack that stays keeps those of its latest operation, which say why it is as it is."""
    old = select(_events.c.number).where(_events.c.root_id == root_id)
    if not _is_forgettable(tx, root_id, cutoff):
        latest = select(func.max(_operations.c.requested_at)).where(
            _operations.c.root_id == root_id
        )
        old = old.where(
            _events.c.time < cutoff.before,
            _events.c.time < latest.scalar_subquery(),
            ~exists().where(tables.hooks.c.event_number == _events.c.number),
        )
    statement = delete(_events).where(_events.c.number.in_(old.limit(_EVENTS_AT_ONCE)))
    return tx.connection.execute(statement).rowcount


def root(tx: Transaction, root_id: str, cutoff: Cutoff) -> int:
    """Remove a deleted stack whole, unless it is the only record of something in the cloud."""
    if not _is_forgettable(tx, root_id, cutoff):
        return 0
    for table in reversed(tables.metadata.sorted_tables):
        if "root_id" in table.c:
            tx.connection.execute(delete(table).where(table.c.root_id == root_id))
    return tx.connection.execute(delete(_roots).where(_roots.c.id == root_id)).rowcount


def some_nested_stacks(tx: Transaction, root_id: str, cutoff: Cutoff) -> int:
    """Remove the innermost of the deleted ones, such as the members that a group has shed."""
    inner = _stacks.alias()
    statement = delete(_stacks).where(
        _stacks.c.root_id == root_id,
        _stacks.c.parent_id.is_not(None),
        _stacks.c.deleted_at < cutoff.before,
        ~_is_running(root_id),  # Its job has these rows in memory.
        ~exists().where(inner.c.parent_id == _stacks.c.id),
        ~exists().where(_instances.c.stack_id == _stacks.c.id),
        ~exists().where(_events.c.stack_id == _stacks.c.id),
    )
    return tx.connection.execute(statement).rowcount


def some_revisions(tx: Transaction) -> int:
    """Its subject must be `subjects.REVISIONS`, so that no request takes one up meanwhile."""
    links, files = tables.revision_files, tables.files
    users = [
        key.parent
        for table in tables.metadata.sorted_tables
        for key in table.foreign_keys
        if key.column is _revisions.c.id and table is not links
    ]
    unused = [~exists().where(column == _revisions.c.id) for column in users]
    ids = list(
        tx.connection.scalars(select(_revisions.c.id).where(*unused).limit(_REVISIONS_AT_ONCE))
    )
    if ids:
        tx.connection.execute(delete(links).where(links.c.revision_id.in_(ids)))
        tx.connection.execute(delete(_revisions).where(_revisions.c.id.in_(ids)))
        tx.connection.execute(
            delete(files).where(~exists().where(links.c.digest == files.c.digest))
        )
    return len(ids)


def _is_forgettable(tx: Transaction, root_id: str, cutoff: Cutoff) -> bool:
    may_exist = and_(
        _instances.c.root_id == root_id,
        or_(
            _instances.c.phase != Phase.ABANDONED,
            _instances.c.updated_at >= cutoff.attempts_before,
        ),
    )
    query = select(_stacks.c.id).where(
        _stacks.c.id == root_id,
        _stacks.c.deleted_at < cutoff.before,
        ~_is_running(root_id),
        ~exists().where(may_exist),
    )
    return tx.connection.execute(query).first() is not None


def _is_running(root_id: str) -> ColumnElement[bool]:
    return exists().where(
        _operations.c.root_id == root_id, _operations.c.status == Status.IN_PROGRESS
    )
