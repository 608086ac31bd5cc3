"""The connection, on one thread of its own, with group commit."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from hotplate.store import migrations, sealing
from hotplate.store.errors import StoreError

T = TypeVar("T")

_BUSY_TIMEOUT_S = 30


@dataclass(frozen=True, slots=True)
class Transaction:
    connection: Connection
    sealer: sealing.Sealer


class Executor(Protocol):
    """Runs the store's blocking work, one piece at a time."""

    async def run(self, work: Callable[[], T]) -> T: ...

    def close(self) -> None: ...


class ThreadExecutor:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown()


class Database:
    def __init__(self, path: Path, secret: str, executor: Executor) -> None:
        """Open the store, creating or migrating it. Only one process at a time may be in here."""
        self._path, self._executor = path, executor
        self._queue: list[tuple[Callable[[Transaction], Any], asyncio.Future[Any]]] = []
        self._writer: asyncio.Task[None] | None = None
        # Transactions are begun by hand below, because the driver cannot begin an immediate one.
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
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

    async def read(self, work: Callable[[Transaction], T]) -> T:
        """Run the work on one consistent snapshot."""

        def run() -> T:
            with self._clear_errors(), self._transaction("BEGIN"):
                return work(Transaction(self._connection, self.sealer))

        return await self._executor.run(run)

    async def write(self, work: Callable[[Transaction], T]) -> T:
        """Run the work atomically, and return once it is durable.

        Work that arrives during a commit shares the next one. It goes ahead even if the caller
        is cancelled.
        """
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.append((work, outcome))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._drain())
        return await outcome

    async def close(self) -> None:
        if self._writer:
            await asyncio.wait([self._writer])
        await self._executor.run(self._connection.close)
        self._executor.close()

    async def _drain(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, []
            try:
                results = await self._commit([work for work, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, outcome), result in zip(batch, results, strict=True):
                if outcome.cancelled():
                    continue
                if isinstance(result, Exception):
                    outcome.set_exception(result)
                else:
                    outcome.set_result(result)

    async def _commit(self, batch: list[Callable[[Transaction], Any]]) -> list[Any]:
        def run() -> list[Any]:
            with self._clear_errors(), self._transaction("BEGIN IMMEDIATE"):
                return [self._in_savepoint(work) for work in batch]

        return await self._executor.run(run)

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
