"""Instances' inboxes. Anyone may add to one at any time, so they are outside any job's fence."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select

from hotplate.problems import Busy
from hotplate.records import Instance
from hotplate.sdk import Received
from hotplate.store import queries, tables
from hotplate.store.database import Transaction

MOST_SIGNALS, MOST_BYTES = 10_000, 128 * 1024 * 1024

_SIGNALS = tables.signals


def addressee(tx: Transaction, instance_id: str) -> tuple[str, Instance] | None:
    """Return an instance, after the id of its root."""
    table = tables.instances
    row = tx.connection.execute(select(table).where(table.c.id == instance_id)).first()
    if row is None:
        return None
    found = queries.instances(tx, row.root_id, row.path)
    return row.root_id, next(one for one in found if one.id == instance_id)


def stack_name(tx: Transaction, stack_id: str) -> str:
    """Without the summary and outputs, which every guest's every call would pay for."""
    query = select(tables.stacks.c.name).where(tables.stacks.c.id == stack_id)
    return str(tx.connection.execute(query).scalar_one())


def add(tx: Transaction, instance: Instance, body: Any, now: float) -> None:
    sealed = tx.sealer.seal(body)
    sizes = select(func.count(), func.coalesce(func.sum(func.length(_SIGNALS.c.sealed)), 0))
    count, size = tx.connection.execute(sizes.where(_SIGNALS.c.instance_id == instance.id)).one()
    if count >= MOST_SIGNALS or size + len(sealed) > MOST_BYTES:
        raise Busy(
            f"The inbox of {instance.path} is full. It holds {MOST_SIGNALS} signals or "
            f"{MOST_BYTES >> 20} MiB."
        )
    row = {"instance_id": instance.id, "received_at": now, "sealed": sealed}
    tx.connection.execute(insert(_SIGNALS), row)
    tx.tell(instance.id)


def of_instance(tx: Transaction, instance_id: str, after: int = 0) -> list[Received]:
    query = select(_SIGNALS).where(_SIGNALS.c.instance_id == instance_id, _SIGNALS.c.number > after)
    found = tx.connection.execute(query.order_by(_SIGNALS.c.number))
    return [Received(row.number, row.received_at, tx.sealer.open(row.sealed)) for row in found]


def discard(tx: Transaction, instance_id: str, numbers: Collection[int] | None = None) -> None:
    statement = delete(_SIGNALS).where(_SIGNALS.c.instance_id == instance_id)
    if numbers is None:
        tx.connection.execute(statement)
    elif numbers:
        statement = statement.where(_SIGNALS.c.number == bindparam("key"))
        tx.connection.execute(statement, [{"key": number} for number in numbers])
