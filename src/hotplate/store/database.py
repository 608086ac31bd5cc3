"""The store as the event loop sees it: on one thread of its own, with group commit."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol, TypeVar

from hotplate.store.connection import Connection, Transaction

__all__ = ["Database", "Executor", "ThreadExecutor", "Transaction"]

T = TypeVar("T")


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
    def __init__(self, connection: Connection, executor: Executor) -> None:
        self._connection, self._executor, self.sealer = connection, executor, connection.sealer
        self._queue: list[tuple[Callable[[Transaction], Any], asyncio.Future[Any]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def read(self, work: Callable[[Transaction], T]) -> T:
        """Run the work on one consistent snapshot."""
        return await self._executor.run(partial(self._connection.read, work))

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
            commit = partial(self._connection.commit, [work for work, _ in batch])
            try:
                results = await self._executor.run(commit)
            except Exception as error:
                results = [error] * len(batch)
            for (_, outcome), result in zip(batch, results, strict=True):
                if outcome.cancelled():
                    continue
                if isinstance(result, Exception):
                    outcome.set_exception(result)
                else:
                    outcome.set_result(result)
