"""The hooks that the running operation has reached. A job sets them, and users clear them."""

from __future__ import annotations

import dataclasses

from sqlalchemy import ColumnElement, and_, bindparam, delete, insert, select, update

from hotplate.records import Event, Pause, Status
from hotplate.store import events, queries, rows, tables
from hotplate.store.database import Transaction

_HOOKS, _EVENTS = tables.hooks, tables.events
_PAUSES = (
    select(_HOOKS.c.path, _HOOKS.c.hook, _EVENTS.c.time)
    .join(_EVENTS)
    .where(_HOOKS.c.root_id == bindparam("root"), ~_HOOKS.c.cleared)
    .order_by(_EVENTS.c.number)
)
_FORGET_ALL = delete(_HOOKS).where(_HOOKS.c.root_id == bindparam("root"))


def reach(tx: Transaction, root_id: str, generation: int, hook: str, event: Event) -> None:
    """Pause at a hook, unless this operation has been here before."""
    running = queries.operation(tx, root_id, generation)
    if running.cancelled or running.status is not Status.IN_PROGRESS:
        return  # The row would be taken for its successor's.
    if tx.connection.execute(select(_HOOKS.c.hook).where(_is(root_id, event.path, hook))).first():
        return
    number = events.add(tx, root_id, event)
    row = {"root_id": root_id, "path": event.path, "hook": hook, "event_number": number}
    tx.connection.execute(insert(_HOOKS).values(**row, cleared=False))


def is_cleared(tx: Transaction, root_id: str, path: str, hook: str) -> bool:
    query = select(_HOOKS.c.cleared).where(_is(root_id, path, hook))
    return bool(tx.connection.execute(query).scalar())


def clear(tx: Transaction, root_id: str, path: str, hook: str, now: float) -> bool:
    """Let the operation go on. Return False if it is not paused there."""
    is_set = and_(_is(root_id, path, hook), ~_HOOKS.c.cleared)
    row = tx.connection.execute(select(_EVENTS).join(_HOOKS).where(is_set)).first()
    if row is None:
        return False
    tx.connection.execute(update(_HOOKS).where(is_set).values(cleared=True))
    tx.tell(root_id)
    paused = rows.event(tx.sealer, row)
    events.add(tx, root_id, dataclasses.replace(paused, time=now, reason=f"Hook {hook} is cleared"))
    return True


def pauses(tx: Transaction, root_id: str) -> list[Pause]:
    return [Pause(*row) for row in tx.connection.execute(_PAUSES, {"root": root_id})]


def forget_all(tx: Transaction, root_id: str) -> None:
    tx.connection.execute(_FORGET_ALL, {"root": root_id})


def _is(root_id: str, path: str, hook: str) -> ColumnElement[bool]:
    return and_(_HOOKS.c.root_id == root_id, _HOOKS.c.path == path, _HOOKS.c.hook == hook)
