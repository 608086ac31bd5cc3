"""Filling an empty database from a SQLite store, in one transaction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import sqlalchemy
from sqlalchemy import bindparam, delete, func, insert, select, text, update

from hotplate.problems import WrongState
from hotplate.store import sealing, shared_secrets, tables
from hotplate.store.connection import Transaction
from hotplate.store.postgres import schema
from hotplate.store.postgres.address import Address

_ROWS_AT_ONCE = 500
# A server fills these as soon as it starts, so they do not make a database less than empty.
_OF_PROCESSES = (tables.data_keys, tables.shared_secrets, tables.engines)
_COPIED = [table for table in tables.metadata.sorted_tables if table not in _OF_PROCESSES]
_GO_ON_FROM = text("SELECT setval(pg_get_serial_sequence(:table, 'number'), :last)")


@dataclass(frozen=True, slots=True)
class Target:
    address: Address
    secret: str = field(repr=False)
    token: str | None = field(repr=False)  # The generated one, which clients already have.
    may_be_done: bool  # An earlier try did not hear whether it had committed.


def copy(source: Transaction, target: Target, before_commit: Callable[[], None]) -> int:
    """Return the number of live stacks. The data key goes along, so guests' credentials hold."""
    with schema.alone(target.address, target.secret) as connection:
        mark = connection.scalar(select(tables.data_keys.c.mark))
        if not (target.may_be_done and mark == source.sealer.mark):
            _fill(source, connection, target)
        before_commit()
        return connection.execute(select(func.count(tables.roots.c.live_name))).scalar_one()


def _fill(source: Transaction, connection: sqlalchemy.Connection, target: Target) -> None:
    if any(connection.execute(select(table).limit(1)).first() for table in _COPIED):
        raise WrongState(f"The database {target.address.shown} is not empty. Nothing was copied.")
    for table in _OF_PROCESSES:
        connection.execute(delete(table))
    sealing.set_secret(connection, source.sealer, target.secret)
    if target.token:
        row = {"name": shared_secrets.TOKEN, "sealed": source.sealer.seal(target.token)}
        connection.execute(insert(tables.shared_secrets), row)
    for table in _COPIED:
        _copy_rows(source.connection, connection, table)
    # The highest number ever given: clients and instances remember some whose rows have gone.
    for name, last in source.connection.execute(text("SELECT name, seq FROM sqlite_sequence")):
        if last:
            connection.execute(_GO_ON_FROM, {"table": name, "last": last})
    connection.execute(text("ANALYZE " + ", ".join(table.name for table in _COPIED)))


def _copy_rows(
    source: sqlalchemy.Connection, target: sqlalchemy.Connection, table: sqlalchemy.Table
) -> None:
    is_tree = table is tables.stacks  # A stack that was moved can be older than its parent.
    for rows in source.execute(select(table)).mappings().partitions(_ROWS_AT_ONCE):
        target.execute(
            insert(table), [{**row, "parent_id": None} if is_tree else dict(row) for row in rows]
        )
    if is_tree:
        nested = select(table.c.id.label("key"), table.c.parent_id).where(
            table.c.parent_id.is_not(None)
        )
        for rows in source.execute(nested).mappings().partitions(_ROWS_AT_ONCE):
            target.execute(
                update(table).where(table.c.id == bindparam("key")), list(map(dict, rows))
            )
