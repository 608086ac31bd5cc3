"""Signals to scaling policies that are yet to be carried out. Each becomes one operation.

A row lasts until its operation has ended. So one that is overtaken simply runs again afterwards.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, func, insert, select

from hotplate.records import Action, Event, Instance, Status
from hotplate.store import events, queries, rows, tables
from hotplate.store.database import Transaction

_TABLE = tables.scalings
_IS_OF_ROOT = _TABLE.c.root_id == bindparam("root")
_OLDEST = select(_TABLE).where(_IS_OF_ROOT).order_by(_TABLE.c.number).limit(1)
_FORGET_ALL = delete(_TABLE).where(_IS_OF_ROOT)


@dataclass(frozen=True, slots=True)
class Scaling:
    number: int
    path: str  # The policy's.
    received_at: float
    trigger: str


def add(tx: Transaction, root_id: str, path: str, trigger: str, now: float) -> None:
    row = {"root_id": root_id, "path": path, "received_at": now, "sealed": tx.sealer.seal(trigger)}
    tx.connection.execute(insert(_TABLE), row)


def count(tx: Transaction, root_id: str) -> int:
    query = select(func.count()).where(_TABLE.c.root_id == root_id)
    return tx.connection.execute(query).scalar_one()


def oldest(tx: Transaction, root_id: str) -> Scaling | None:
    row = tx.connection.execute(_OLDEST, {"root": root_id}).one_or_none()
    if row is None:
        return None
    return Scaling(row.number, row.path, row.received_at, tx.sealer.open(row.sealed))


def conclude(tx: Transaction, root_id: str, failure: str | None, now: float) -> None:
    """Be done with the oldest. Only its policy's event can show that the job never got to run."""
    scaling = oldest(tx, root_id)
    if scaling is None:
        return
    tx.connection.execute(delete(_TABLE).where(_TABLE.c.number == scaling.number))
    for policy in queries.instances(tx, root_id, scaling.path) if failure else ():
        if policy.current:
            events.add(tx, root_id, signal_event(policy, Status.FAILED, failure or "", now))


def forget_all(tx: Transaction, root_id: str) -> None:
    tx.connection.execute(_FORGET_ALL, {"root": root_id})


def signal_event(policy: Instance, status: Status, reason: str, now: float) -> Event:
    return Event(
        time=now,
        stack_id=policy.stack_id,
        path=policy.path,
        type=policy.written_type,
        physical_id=policy.physical_id,
        action=Action.SIGNAL,
        status=status,
        reason=reason,
    )


def instances_of(tx: Transaction, root_id: str, has_type: Callable[[str], bool]) -> list[Instance]:
    """Return a tree's instances of some types, and unseal no others."""
    table = tables.instances
    own = table.c.root_id == root_id
    types = tx.connection.execute(select(table.c.type).where(own).distinct()).scalars().all()
    query = select(table).where(own, table.c.type.in_([one for one in types if has_type(one)]))
    return [rows.instance(tx.sealer, row) for row in tx.connection.execute(query)]
