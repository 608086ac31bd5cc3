"""An event loop that skips ahead whenever it would sleep, and on which processes can be frozen."""

from __future__ import annotations

import asyncio
import contextvars
import itertools
import selectors
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_owner: contextvars.ContextVar[Tasks | None] = contextvars.ContextVar("owner", default=None)


class Deadlock(Exception):
    def __init__(self) -> None:
        super().__init__("Every task is waiting, and none for a time.")


class VirtualClock:
    def __init__(self) -> None:
        self.start = 1_800_000_000.0
        self.elapsed = 0.0

    def __call__(self) -> float:
        return self.start + self.elapsed

    def new_loop(self) -> asyncio.AbstractEventLoop:
        return _Loop(self)


class Tasks:
    """All that one simulated process has started, however indirectly."""

    def __init__(self) -> None:
        self.running: dict[asyncio.Task[Any], None] = {}
        self.held: list[Callable[[], object]] | None = None  # While it is frozen.

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        context = contextvars.Context()
        context.run(_owner.set, self)
        return asyncio.create_task(work, context=context)

    def freeze(self) -> None:
        self.held = self.held or []

    def thaw(self) -> None:
        held, self.held = self.held or [], None
        for schedule in held:
            schedule()

    async def end(self) -> None:
        """Cancel them until none is left, whatever they start or catch on their way out."""
        self.thaw()
        while self.running:
            for task in list(self.running):
                task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
                task.cancel()
            await asyncio.sleep(0)


class _Task(asyncio.Task[Any]):
    """asyncio keeps tasks in sets, whose order must not depend on addresses in memory."""

    number: int

    def __hash__(self) -> int:
        return self.number


class _Selector(selectors.DefaultSelector):
    def __init__(self, clock: VirtualClock) -> None:
        super().__init__()
        self._clock = clock

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None:
            raise Deadlock
        self._clock.elapsed += timeout
        return []  # No socket is used.


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self, clock: VirtualClock) -> None:
        self._clock, self._numbers = clock, itertools.count()
        super().__init__(_Selector(clock))

    def time(self) -> float:
        return self._clock.elapsed

    def create_task(
        self, coro: Any, *, context: contextvars.Context | None = None, **options: Any
    ) -> asyncio.Task[Any]:
        task = _Task.__new__(_Task)
        task.number = next(self._numbers)  # Before asyncio registers it.
        _Task.__init__(task, coro, loop=self, context=context, **options)
        if owner := _owner_in(context):
            owner.running[task] = None
            task.add_done_callback(owner.running.pop, context=contextvars.Context())
        return task

    def call_soon(  # type: ignore[override]
        self,
        callback: Callable[..., object],
        *args: Any,
        context: contextvars.Context | None = None,
    ) -> asyncio.Handle:
        owner = _owner_in(context)
        if owner is None or owner.held is None:
            return super().call_soon(callback, *args, context=context)
        context = context or contextvars.copy_context()
        handle = asyncio.Handle(callback, args, self, context)
        owner.held.append(
            lambda: handle.cancelled() or self.call_soon(callback, *args, context=context)
        )
        return handle


def _owner_in(context: contextvars.Context | None) -> Tasks | None:
    return _owner.get() if context is None else context.get(_owner)
