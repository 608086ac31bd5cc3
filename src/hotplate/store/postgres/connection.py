"""Transactions on PostgreSQL. Writes on different subjects run side by side, on a pool."""

from __future__ import annotations

import contextlib
import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import psycopg
import sqlalchemy
from psycopg import errors
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from hotplate.problems import BadInput
from hotplate.store.connection import Committed, Transaction
from hotplate.store.postgres import jobs, schema
from hotplate.store.postgres.address import DRIVER_ERRORS, Address, driver_error
from hotplate.store.postgres.listening import CHANNEL
from hotplate.store.postgres.patience import Patience

T = TypeVar("T")

_log = logging.getLogger(__name__)

POOL_SIZE = 8

_BUSY_TIMEOUT_S = _READ_TIMEOUT_S = 30
_WRITER = "hotplate: writing"
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# Each statement sees all that has committed, so those after the lock see the last holder's work.
_BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL application_name = '{_WRITER}';
    SET LOCAL lock_timeout = '1s'
"""
_TELL = sqlalchemy.text(f"SELECT pg_notify('{CHANNEL}', topic) FROM unnest(:topics ::text[]) topic")
# The server's own idle time-out misses a client that froze halfway through sending or reading.
_EVICT = sqlalchemy.text(f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
        AND application_name = '{_WRITER}' AND wait_event_type = 'Client'
        AND state_change < now() - make_interval(secs => :silence)
        AND (:lock ::bigint IS NULL OR pid IN (
            SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted
                AND (classid::bigint << 32 | objid::bigint) = :lock))
""")
_AWAITED_LOCK = re.compile(r"pg_advisory_xact_lock\w*\((-?\d+)\)")


class _Transaction(Transaction):
    def summon_job(self, root_id: str) -> None:
        jobs.enqueue(self, root_id)

    def lock(self, subject: str, *, shared: bool = False) -> None:
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        self.connection.exec_driver_sql(f"SELECT {function}({schema.lock_number(subject)})")

    def insert_if_new(self, table: sqlalchemy.Table, row: Mapping[str, Any]) -> bool:
        statement = insert(table).on_conflict_do_nothing().returning(sqlalchemy.true())
        return self.connection.execute(statement, row).first() is not None


class PostgresConnection:
    is_concurrent = True

    def __init__(self, address: Address, secret: str, patience: Patience) -> None:
        self.address, self.patience = address, patience
        self.sealer = schema.open_up(address, secret)
        self._engine = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=POOL_SIZE,
            pool_use_lifo=True,
            isolation_level="AUTOCOMMIT",  # Transactions are begun by hand, in one round trip.
            hide_parameters=True,
        )
        with address.clear_errors():
            self._engine.connect().close()

    def read(self, work: Callable[[Transaction], T]) -> T:
        # Only a whole table's lock, such as VACUUM FULL takes, makes a read wait.
        begin = f"{_BEGIN_READ}; SET LOCAL lock_timeout = '{_READ_TIMEOUT_S}s'"
        with self.address.clear_errors(), self._transaction(begin) as tx, _unfit_values():
            return work(tx)

    def commit(self, batch: Sequence[Callable[[Transaction], Any]], subject: str) -> Committed:
        give_up_at = time.monotonic() + _BUSY_TIMEOUT_S + self.patience.silence_s
        with self.address.clear_errors():
            while True:
                try:
                    return self._commit(batch, subject)
                except DRIVER_ERRORS as error:
                    clashes = (errors.LockNotAvailable, errors.DeadlockDetected)
                    is_clash = isinstance(driver_error(error), clashes)
                    if not is_clash or time.monotonic() > give_up_at:
                        raise
                    awaited = _AWAITED_LOCK.search(getattr(error, "statement", None) or "")
                self._evict_frozen_writers(int(awaited[1]) if awaited else None)

    def close(self) -> None:
        self._engine.dispose()

    def _commit(self, batch: Sequence[Callable[[Transaction], Any]], subject: str) -> Committed:
        begin = f"{_BEGIN_WRITE}; SELECT pg_advisory_xact_lock({schema.lock_number(subject)})"
        with self._transaction(f"{begin}; SAVEPOINT work") as tx:
            results = []
            for number, work in enumerate(batch):
                if number:
                    tx.connection.exec_driver_sql("RELEASE work; SAVEPOINT work")
                results.append(_result_of(work, tx))
            if tx.topics:
                tx.connection.execute(_TELL, {"topics": list(tx.topics)})
            return Committed(results, tx.topics)

    def _evict_frozen_writers(self, lock: int | None) -> None:
        """Only those that hold the lock. If it was a row's, there is no telling which do."""
        values = {"silence": self.patience.silence_s, "lock": lock}
        with self._transaction("BEGIN") as tx:
            if evicted := tx.connection.execute(_EVICT, values).all():
                _log.warning("Ended %d writes of a process that has gone silent.", len(evicted))

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with contextlib.ExitStack() as closing:
            connection = closing.enter_context(self._engine.connect())
            try:
                connection.exec_driver_sql(begin)
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                # It broke while it lay in the pool, as they all do when the database restarts.
                connection = closing.enter_context(self._engine.connect())
                connection.exec_driver_sql(begin)
            yield _Transaction(connection, self.sealer)
            connection.commit()

    def _connect(self) -> schema.Driver:
        with contextlib.ExitStack() as on_failure:
            driver = psycopg.connect(self.address.conninfo, autocommit=True)
            on_failure.callback(driver.close)
            schema.enter(driver, self.address, self.sealer)
            on_failure.pop_all()
        return driver


def _result_of(work: Callable[[Transaction], Any], tx: Transaction) -> Any:
    try:
        with _unfit_values():
            return work(tx)
    except DRIVER_ERRORS:
        raise
    except Exception as refusal:
        tx.connection.exec_driver_sql("ROLLBACK TO work")
        return refusal


@contextlib.contextmanager
def _unfit_values() -> Iterator[None]:
    """These would fail on every try, so a job must not take them for an outage and wait."""
    try:
        yield
    except DBAPIError as error:
        if isinstance(error.orig, errors.ProgramLimitExceeded):
            raise BadInput(
                "A name or a resource's path is too long for PostgreSQL. Keep it to 2,000 bytes."
            ) from None
        if isinstance(error.orig, errors.DataError):
            raise BadInput("A number or a character is outside what PostgreSQL stores.") from None
        raise
