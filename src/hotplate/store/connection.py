"""An open store, and transactions on it. Everything here blocks."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import sqlalchemy
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from hotplate.store import migrations, sealing
from hotplate.store.errors import StoreError

T = TypeVar("T")

_BUSY_TIMEOUT_S = 30


@dataclass(frozen=True, slots=True)
class Transaction:
    connection: sqlalchemy.Connection
    sealer: sealing.Sealer


class Connection(Protocol):
    sealer: sealing.Sealer

    def read(self, work: Callable[[Transaction], T]) -> T:
        """Run the work on one consistent snapshot."""

    def commit(self, batch: Sequence[Callable[[Transaction], Any]]) -> list[Any]:
        """Run the works in one durable transaction, and return each one's result.

        One that raises is undone alone, and its exception is its result.
        """

    def close(self) -> None: ...


class SqliteConnection:
    def __init__(self, path: Path | None, secret: str) -> None:
        """Open the store, creating or migrating it. Only one process at a time may be in here.

        With no path it is kept in memory.
        """
        self._path = path or ":memory:"
        # Transactions are begun by hand below, because the driver cannot begin an immediate one.
        engine = sqlalchemy.create_engine(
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
            with self._transaction("BEGIN IMMEDIATE"):
                migrations.upgrade(self._connection)
                self.sealer = sealing.unlock(self._connection, secret)
            on_failure.pop_all()

    def read(self, work: Callable[[Transaction], T]) -> T:
        with self._clear_errors(), self._transaction("BEGIN"):
            return work(Transaction(self._connection, self.sealer))

    def commit(self, batch: Sequence[Callable[[Transaction], Any]]) -> list[Any]:
        with self._clear_errors(), self._transaction("BEGIN IMMEDIATE"):
            return [self._in_savepoint(work) for work in batch]

    def close(self) -> None:
        self._connection.close()

    def _in_savepoint(self, work: Callable[[Transaction], Any]) -> Any:
        self._connection.exec_driver_sql("SAVEPOINT work")
        try:
            return work(Transaction(self._connection, self.sealer))
        except DBAPIError:
            raise  # SQLite may have rolled the whole transaction back.
        except Exception as refusal:
            self._connection.exec_driver_sql("ROLLBACK TO work")
            return refusal

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        try:
            self._connection.exec_driver_sql(begin)
            yield
            self._connection.commit()
        except BaseException:
            self._connection.rollback()
            raise

    @contextlib.contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise StoreError(f"Cannot use the store {self._path}: {error.orig}.") from error
