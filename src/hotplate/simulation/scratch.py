"""A store in memory. Opening one costs as much as a short run, so it is emptied and used again."""

from __future__ import annotations

import functools
import secrets

from hotplate.store import tables
from hotplate.store.connection import Transaction
from hotplate.store.sqlite import SqliteConnection


@functools.cache
def scratch_store() -> SqliteConnection:
    return SqliteConnection(None, secrets.token_hex())


def empty(store: SqliteConnection) -> None:
    def work(tx: Transaction) -> None:
        for table in reversed(tables.metadata.sorted_tables):
            if table is not tables.data_keys:
                tx.connection.execute(table.delete())
        tx.connection.exec_driver_sql("DELETE FROM sqlite_sequence")

    store.commit([work], "")
