"""Adding one event to a tree's log. A job's own go through its journal."""

from __future__ import annotations

from sqlalchemy import insert

from hotplate.records import Event
from hotplate.store import rows, tables
from hotplate.store.database import Transaction

_ADD = insert(tables.events).returning(tables.events.c.number)


def add(tx: Transaction, root_id: str, event: Event) -> int:
    """Return its number."""
    return int(tx.connection.execute(_ADD, rows.event_row(tx.sealer, root_id, event)).scalar_one())
