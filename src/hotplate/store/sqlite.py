"""The store in a SQLite file, which takes one write at a time."""

from __future__ import annotations

import contextlib
import queue
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from hotplate.problems import WrongState
from hotplate.store import migrations, sealing
from hotplate.store.connection import Committed, Transaction
from hotplate.store.errors import StoreError

T = TypeVar("T")

_BUSY_TIMEOUT_S = 30


class _Transaction(Transaction):
    def summon_job(self, root_id: str) -> None:
        """Whoever made the request does, and servers poll for what is left."""

    def lock(self, subject: str, *, shared: bool = False) -> None:
        """A write has the whole file."""

    def insert_if_new(self, table: sqlalchemy.Table, row: Mapping[str, Any]) -> bool:
        statement = insert(table).on_conflict_do_nothing()
        return bool(self.connection.execute(statement, row).rowcount)


class SqliteConnection:
    is_concurrent = False

    def __init__(self, path: Path | None, secret: str, *, refusal: str | None = None) -> None:
        """Open the store, creating or migrating it. Only one process at a time may be in here.

        With no path it is kept in memory. With a `refusal`, every write fails with that text.
        """
        self._path, self._refusal = path or ":memory:", refusal
        self._readers: queue.LifoQueue[sqlalchemy.Connection] | None = None
        # Transactions are begun by hand below, because the driver cannot begin an immediate one.
        self._engine = engine = sqlalchemy.create_engine(
            sqlalchemy.URL.create("sqlite", database=str(self._path)),
            poolclass=NullPool,
            hide_parameters=True,
            connect_args={
                "timeout": _BUSY_TIMEOUT_S,
                "isolation_level": None,
                "check_same_thread": False,
            },
        )
        with self._clear_errors(), contextlib.ExitStack() as on_failure:
            self._connection = on_failure.enter_context(engine.connect())
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
                self._connection.exec_driver_sql(f"PRAGMA {pragma}")
            with _transaction(self._connection, "BEGIN IMMEDIATE"):
                self.was_upgraded = migrations.upgrade(self._connection)
                self.sealer = sealing.unlock(self._connection, secret)
            on_failure.pop_all()

    def open_readers(self, count: int) -> None:
        """From now on that many reads can be under way beside a write."""
        self._readers = queue.LifoQueue()
        with self._clear_errors():
            for _ in range(count):
                self._readers.put(self._engine.connect())

    def read(self, work: Callable[[Transaction], T]) -> T:
        if self._connection.closed:
            raise StoreError(f"The store {self._path} has been closed.")
        connection = self._readers.get() if self._readers else self._connection
        try:
            with self._clear_errors(), _transaction(connection, "BEGIN"):
                return work(_Transaction(connection, self.sealer))
        finally:
            if self._readers:
                self._readers.put(connection)

    def commit(self, batch: Sequence[Callable[[Transaction], Any]], subject: str) -> Committed:
        if self._refusal:
            raise WrongState(self._refusal)
        tx = _Transaction(self._connection, self.sealer)
        with self._clear_errors(), _transaction(self._connection, "BEGIN IMMEDIATE"):
            return Committed([self._in_savepoint(tx, work) for work in batch], tx.topics)

    def keep_others_out(self) -> None:
        """Until this is closed. It is refused if another process has the store open."""
        try:
            for pragma in ("busy_timeout=0", "locking_mode=EXCLUSIVE"):
                self._connection.exec_driver_sql(f"PRAGMA {pragma}")
            with _transaction(self._connection, "BEGIN EXCLUSIVE"):
                pass
        except DBAPIError:
            raise WrongState(f"Another process is using {self._path}. Stop it first.") from None

    def close(self) -> None:
        while self._readers and not self._readers.empty():
            self._readers.get().close()
        self._connection.close()

    def _in_savepoint(self, tx: Transaction, work: Callable[[Transaction], Any]) -> Any:
        self._connection.exec_driver_sql("SAVEPOINT work")
        try:
            return work(tx)
        except DBAPIError:
            raise  # SQLite may have rolled the whole transaction back.
        except Exception as refusal:
            self._connection.exec_driver_sql("ROLLBACK TO work")
            return refusal

    @contextlib.contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise StoreError(f"Cannot use the store {self._path}: {error.orig}.") from error


@contextlib.contextmanager
def _transaction(connection: sqlalchemy.Connection, begin: str) -> Iterator[None]:
    try:
        connection.exec_driver_sql(begin)
        yield
        connection.commit()
    except BaseException:
        connection.rollback()
        raise
