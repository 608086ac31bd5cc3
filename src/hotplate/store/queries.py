"""Reading stacks. Users see the very rows that the engine writes."""

from __future__ import annotations

from sqlalchemy import select

from hotplate.records import Event, Instance, Operation, Root, Stack
from hotplate.store import rows, tables
from hotplate.store.database import Transaction


def root_named(tx: Transaction, name: str) -> Root | None:
    query = select(tables.roots).where(tables.roots.c.live_name == name)
    row = tx.connection.execute(query).one_or_none()
    return rows.root(tx.sealer, row) if row else None


def last_deleted_root(tx: Transaction, name: str) -> Root | None:
    roots, stacks = tables.roots, tables.stacks
    row = tx.connection.execute(
        select(roots)
        .join(stacks, stacks.c.id == roots.c.id)
        .where(roots.c.name == name, roots.c.live_name.is_(None))
        .order_by(stacks.c.deleted_at.desc())
    ).first()
    return rows.root(tx.sealer, row) if row else None


def live_roots(tx: Transaction) -> list[Root]:
    roots = tables.roots
    query = select(roots).where(roots.c.live_name.is_not(None)).order_by(roots.c.name)
    return [rows.root(tx.sealer, row) for row in tx.connection.execute(query)]


def root(tx: Transaction, root_id: str) -> Root:
    query = select(tables.roots).where(tables.roots.c.id == root_id)
    return rows.root(tx.sealer, tx.connection.execute(query).one())


def generation(tx: Transaction, root_id: str) -> int:
    query = select(tables.roots.c.generation).where(tables.roots.c.id == root_id)
    return int(tx.connection.execute(query).scalar_one())


def stack(tx: Transaction, stack_id: str) -> Stack:
    query = select(tables.stacks).where(tables.stacks.c.id == stack_id)
    return rows.stack(tx.sealer, tx.connection.execute(query).one())


def operation(tx: Transaction, root_id: str, generation: int) -> Operation:
    table = tables.operations
    query = select(table).where(table.c.root_id == root_id, table.c.generation == generation)
    return rows.operation(tx.sealer, tx.connection.execute(query).one())


def instances(tx: Transaction, root_id: str) -> list[Instance]:
    """Return a tree's instances, oldest first."""
    table = tables.instances
    query = select(table).where(table.c.root_id == root_id).order_by(table.c.created_at, table.c.id)
    found = [rows.instance(tx.sealer, row) for row in tx.connection.execute(query)]
    query = select(tables.receipts).where(tables.receipts.c.root_id == root_id)
    receipts = {row.instance_id: row.sealed for row in tx.connection.execute(query)}
    for instance in found:
        if instance.physical_id is None and instance.id in receipts:
            instance.physical_id = tx.sealer.open(receipts[instance.id])
    return found


def events(tx: Transaction, root_id: str, after: int = 0) -> list[Event]:
    table = tables.events
    query = select(table).where(table.c.root_id == root_id, table.c.number > after)
    found = tx.connection.execute(query.order_by(table.c.number))
    return [rows.event(tx.sealer, row) for row in found]
