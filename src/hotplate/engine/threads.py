"""Doing users' long computations beside the event loop, for a process that serves many users."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

_MOST_FOR_A_PROJECT = 4


class Threads:
    """Not a pool: one project could fill that, and a process cannot exit while a pool is busy."""

    def __init__(self) -> None:
        self._turns: weakref.WeakValueDictionary[str, asyncio.Semaphore]
        self._turns = weakref.WeakValueDictionary()

    async def run(self, project_id: str, work: Callable[[], T]) -> T:
        loop, outcome = asyncio.get_running_loop(), Future[T]()
        turns = self._turns.setdefault(project_id, asyncio.Semaphore(_MOST_FOR_A_PROJECT))

        def compute() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
            # Only now, even if the caller gave up long ago. The loop may have closed since.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(turns.release)

        await turns.acquire()
        outcome.set_running_or_notify_cancel()
        threading.Thread(target=compute, name="compute", daemon=True).start()
        return await asyncio.wrap_future(outcome)
