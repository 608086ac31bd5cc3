"""Reads that stay cheap however large stacks are, because running jobs share the store."""

from __future__ import annotations

from dataclasses import dataclass

from sqlalchemy import select

from hotplate.records import Action, Root, Status, Tenant
from hotplate.store import queries, rows, tables
from hotplate.store.database import Transaction


@dataclass(frozen=True, slots=True)
class Glance:
    root: Root
    action: Action
    status: Status
    reason: str
    created_at: float
    updated_at: float
    is_unfinished: bool


def live_stacks(tx: Transaction, tenant: Tenant) -> list[Glance]:
    roots, stacks = tables.roots, tables.stacks
    query = (
        select(roots, *stacks.c["action", "status", "sealed_reason", "created_at", "updated_at"])
        .join(stacks, stacks.c.id == roots.c.id)
        .where(roots.c.live_name.is_not(None), queries.visible(roots.c.project_id, tenant))
        .order_by(roots.c.name, roots.c.id)
    )
    unfinished = set(queries.unfinished(tx))
    return [
        Glance(
            rows.listed_root(tx.sealer, row),
            Action(row.action),
            Status(row.status),
            rows.reason(tx.sealer, row.sealed_reason),
            row.created_at,
            row.updated_at,
            row.id in unfinished,
        )
        for row in tx.connection.execute(query)
    ]


def last_event_before(tx: Transaction, root_id: str, time: float) -> int:
    """Return its number, or 0 if there is none."""
    events = tables.events
    query = select(events.c.number).where(events.c.root_id == root_id, events.c.time < time)
    return tx.connection.execute(query.order_by(events.c.number.desc()).limit(1)).scalar() or 0
