"""The store as the event loop sees it: on threads of its own, with group commit."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol, TypeVar

from hotplate.store.connection import Committed, Connection, Transaction
from hotplate.store.news import News

__all__ = ["Database", "Executor", "ThreadExecutor", "Transaction"]

T = TypeVar("T")

_Write = tuple[Callable[[Transaction], Any], "asyncio.Future[Any]"]


class Executor(Protocol):
    """Runs the store's blocking work: one piece at a time, unless the connection is concurrent."""

    async def run(self, work: Callable[[], T]) -> T: ...

    def close(self) -> None: ...


class ThreadExecutor:
    def __init__(self, threads: int = 1) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="store")

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def close(self) -> None:
        self._threads.shutdown()


class Database:
    def __init__(
        self, connection: Connection, executor: Executor, readers: Executor | None = None
    ) -> None:
        """With `readers`, reads wait for no write and a short one for no long one."""
        self._readers = readers
        self._connection, self._executor, self.sealer = connection, executor, connection.sealer
        self.news = News()
        self._queues: dict[str, list[_Write]] = {}  # By subject.
        self._writers: set[asyncio.Task[None]] = set()

    async def read(self, work: Callable[[Transaction], T]) -> T:
        """Run the work on one consistent snapshot."""
        return await (self._readers or self._executor).run(partial(self._connection.read, work))

    async def peek(self, work: Callable[[Transaction], T]) -> T:
        """Read a few rows. From a file that takes less time than handing the work to a thread."""
        return self._connection.read(work) if self._readers else await self.read(work)

    async def write(self, subject: str, work: Callable[[Transaction], T]) -> T:
        """Run the work atomically, and return once it is durable. See `store.subjects`.

        Work that arrives during a commit shares the next one. It goes ahead even if the caller
        is cancelled. It may be run again after a clash with another process, so it must have no
        effect beyond the transaction.
        """
        subject = subject if self._connection.is_concurrent else ""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if subject not in self._queues:
            writer = asyncio.create_task(self._drain(subject))
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        self._queues.setdefault(subject, []).append((work, outcome))
        return await outcome

    async def close(self) -> None:
        if self._writers:
            await asyncio.wait(self._writers)
        if self._readers:
            self._readers.close()
        await self._executor.run(self._connection.close)
        self._executor.close()

    async def _drain(self, subject: str) -> None:
        try:
            while batch := self._queues[subject]:
                self._queues[subject] = []
                await self._commit(batch, subject)
        finally:
            del self._queues[subject]

    async def _commit(self, batch: list[_Write], subject: str) -> None:
        commit = partial(self._connection.commit, [work for work, _ in batch], subject)
        try:
            committed = await self._executor.run(commit)
        except Exception as error:
            committed = Committed([error] * len(batch), set())
        for (_, outcome), result in zip(batch, committed.results, strict=True):
            if outcome.cancelled():
                continue
            if isinstance(result, Exception):
                outcome.set_exception(result)
            else:
                outcome.set_result(result)
        self.news.tell(committed.topics)
