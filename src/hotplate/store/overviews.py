"""Reads for pictures of stacks: progress, operations with their ends, and slices of events."""

from __future__ import annotations

from collections import Counter

from sqlalchemy import func, select

from hotplate.records import Action, Event, Operation, Phase, Status
from hotplate.store import rows, tables
from hotplate.store.database import Transaction

_events, _instances, _operations = tables.events, tables.instances, tables.operations


def operations(tx: Transaction, root_id: str, most: int) -> list[tuple[Operation, float | None]]:
    """Return the latest, newest first, each with when it ended."""
    query = select(_operations).where(_operations.c.root_id == root_id)
    found = tx.connection.execute(query.order_by(_operations.c.generation.desc()).limit(most))
    return [(rows.operation(tx.sealer, row), row.ended_at) for row in found]


def events_between(tx: Transaction, root_id: str, start: float, end: float | None) -> list[Event]:
    """Return those of instances, oldest first."""
    query = select(_events).where(
        _events.c.root_id == root_id, _events.c.instance_id.is_not(None), _events.c.time >= start
    )
    if end is not None:
        query = query.where(_events.c.time <= end)
    found = tx.connection.execute(query.order_by(_events.c.number))
    return [rows.event(tx.sealer, row) for row in found]


def latest_events_at(tx: Transaction, root_id: str, path: str, most: int) -> list[Event]:
    """Return those of one resource and its helpers, newest first."""
    query = select(_events).where(_events.c.root_id == root_id, _events.c.path == path)
    found = tx.connection.execute(query.order_by(_events.c.number.desc()).limit(most))
    return [rows.event(tx.sealer, row) for row in found]


def last_event_number(tx: Transaction, root_id: str) -> int:
    query = select(func.max(_events.c.number)).where(_events.c.root_id == root_id)
    return tx.connection.execute(query).scalar() or 0


def states(tx: Transaction, root_id: str) -> Counter[Status]:
    """Count the resources that have been begun, each by the worst status of its instances."""
    query = select(*_instances.c["path", "status"]).where(
        _instances.c.root_id == root_id,
        _instances.c.phase != Phase.ABANDONED,
        _instances.c.action != Action.INIT,
    )
    by_path: dict[str, set[str]] = {}
    for path, status in tx.connection.execute(query):
        by_path.setdefault(path, set()).add(status)
    worst_first = (Status.IN_PROGRESS, Status.FAILED, Status.COMPLETE)
    return Counter(next(one for one in worst_first if one in has) for has in by_path.values())


def listed(tx: Transaction, root_id: str) -> int:
    """Count the resources that the tree's templates name, as far as its stacks have been opened."""
    stacks = tables.stacks
    query = select(stacks).where(stacks.c.root_id == root_id, stacks.c.deleted_at.is_(None))
    found = tx.connection.execute(query)
    return sum(len(rows.listed_stack(tx.sealer, row).summary.resources) for row in found)
