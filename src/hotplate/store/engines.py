"""The processes that run stacks, as each last reported itself."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, select, update

from hotplate.store import tables
from hotplate.store.database import Transaction

REPORT_EVERY_S = 10

_DOWN_AFTER_S = 3 * REPORT_EVERY_S
_FORGOTTEN_AFTER_S = 3600
_TABLE = tables.engines


@dataclass(frozen=True, slots=True)
class Engine:
    id: str
    host: str
    started_at: float
    seen_at: float

    def is_up(self, now: float) -> bool:
        return now - self.seen_at < _DOWN_AFTER_S


def report(tx: Transaction, engine: Engine) -> None:
    if tx.insert_if_new(_TABLE, dataclasses.asdict(engine)):
        tx.connection.execute(delete(_TABLE).where(_is_forgotten(engine.seen_at)))
    else:
        own = update(_TABLE).where(_TABLE.c.id == engine.id)
        tx.connection.execute(own.values(seen_at=engine.seen_at))


def withdraw(tx: Transaction, engine_id: str) -> None:
    tx.connection.execute(delete(_TABLE).where(_TABLE.c.id == engine_id))


def recent(tx: Transaction, now: float) -> list[Engine]:
    query = select(_TABLE).where(~_is_forgotten(now)).order_by(*_TABLE.c["started_at", "id"])
    return [Engine(*row) for row in tx.connection.execute(query)]


def _is_forgotten(now: float) -> ColumnElement[bool]:
    return _TABLE.c.seen_at < now - _FORGOTTEN_AFTER_S
