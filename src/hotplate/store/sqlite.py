"""The store in a SQLite file, which takes one write at a time."""

from __future__ import annotations

import contextlib
import queue
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError, NoResultFound
from sqlalchemy.pool import NullPool

from hotplate.problems import WrongState
from hotplate.store import migrations, sealing
from hotplate.store.connection import Committed, Transaction
from hotplate.store.errors import StoreError

T = TypeVar("T")

_BUSY_TIMEOUT_S = 30
_RESTORE = "Restore it from a backup."
_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another process has held it for too long. Try again when that has ended.",
    sqlite3.SQLITE_FULL: "Free some space, and try again.",
    sqlite3.SQLITE_IOERR: "Its disk may be full or failing. Try again when that is mended.",
    sqlite3.SQLITE_READONLY: "Hotplate must be able to write to it, and to its folder.",
    sqlite3.SQLITE_CANTOPEN: "Hotplate must be able to write to it, and to its folder.",
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
}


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
        """Open the store, and migrate it if need be. Only one process at a time may be in here.

        With no path it is a new one in memory. With a `refusal`, every write fails with that text.
        """
        if path and not path.stat().st_size:  # SQLite would take it for new, and delete its log.
            raise _damaged(path, "the file is empty")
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
            found = migrations.format_of(self._connection)
            if path and not found:
                raise _damaged(path, "it is not Hotplate's")
            self._set("journal_mode=WAL", "synchronous=FULL")
            self.was_upgraded = found != migrations.REVISIONS[-1]
            if self.was_upgraded:
                self._upgrade(secret)
            self._set("foreign_keys=ON")
            with _transaction(self._connection, "BEGIN"):  # So that no writer keeps a reader out.
                self.sealer = sealing.unlock(self._connection, secret)
            on_failure.pop_all()

    def copy_to(self, empty_file: Path) -> None:
        with self._clear_errors(empty_file):
            self._connection.exec_driver_sql("VACUUM INTO ?", (str(empty_file),))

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
                return self._run(work, _Transaction(connection, self.sealer))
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
            self._set("busy_timeout=0", "locking_mode=EXCLUSIVE")
            with _transaction(self._connection, "BEGIN EXCLUSIVE"):
                pass
        except DBAPIError:
            raise WrongState(f"Another process is using {self._path}. Stop it first.") from None

    def close(self) -> None:
        while self._readers and not self._readers.empty():
            self._readers.get().close()
        self._connection.close()

    def _set(self, *pragmas: str) -> None:
        for pragma in pragmas:
            self._connection.exec_driver_sql(f"PRAGMA {pragma}").close()

    def _upgrade(self, secret: str) -> None:
        connection = self._connection
        migrations.format_of(connection)  # Only after a read in WAL mode can it be shared again.
        self.keep_others_out()  # An older process would go on writing the older format.
        # To alter a table is to drop and remake it, which would cascade to the rows that need it.
        self._set("foreign_keys=OFF")
        with _transaction(connection, "BEGIN IMMEDIATE"):
            migrations.upgrade(connection, secret)
            if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise StoreError(
                    f"Cannot upgrade the store {self._path}: a row of {orphan[0]} refers to "
                    "one that is missing. Nothing was changed."
                )
        self._set("locking_mode=NORMAL", f"busy_timeout={_BUSY_TIMEOUT_S * 1000}")

    def _run(self, work: Callable[[Transaction], T], tx: Transaction) -> T:
        try:
            return work(tx)
        except (NoResultFound, KeyError, ValueError) as surprise:
            # SQLite has no checksums, so a damaged page can give wrong rows and no error.
            if tx.connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok":
                raise
            raise _damaged(self._path, "it fails its integrity check") from surprise

    def _in_savepoint(self, tx: Transaction, work: Callable[[Transaction], Any]) -> Any:
        self._connection.exec_driver_sql("SAVEPOINT work")
        try:
            return self._run(work, tx)
        except DBAPIError:
            raise  # SQLite may have rolled the whole transaction back.
        except Exception as refusal:
            self._connection.exec_driver_sql("ROLLBACK TO work")
            return refusal

    @contextlib.contextmanager
    def _clear_errors(self, path: Path | None = None) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            if str(error.orig).startswith("Could not decode"):  # It goes on to quote the bytes.
                raise _damaged(self._path, "a text in it is not UTF-8") from error
            advice = _ADVICE.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF, "")
            problem = f"Cannot use the store {path or self._path}: {error.orig}. {advice}"
            raise StoreError(problem.rstrip()) from error


def _damaged(path: Path | str, how: str) -> StoreError:
    return StoreError(f"Cannot use the store {path}: {how}. {_RESTORE}")


@contextlib.contextmanager
def _transaction(connection: sqlalchemy.Connection, begin: str) -> Iterator[None]:
    try:
        connection.exec_driver_sql(begin)
        yield
        connection.commit()
    except BaseException:
        connection.rollback()
        raise
