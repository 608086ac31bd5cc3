"""A plug-in's step runs on a thread and an event loop of its own.

Whatever it asks of the engine or the cloud crosses to the engine's loop. Once the step is given
up nothing crosses any more, so a plug-in that wakes late can write nothing through Hotplate.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import json
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from hotplate.engine.plugins.calls import PluginError, blamed, in_thread
from hotplate.engine.plugins.results import checked
from hotplate.sdk import Cloud, ResourceType, Service

_LOOK_EVERY_S = 0.25
_STORING = ("note", "once", "sleep", "until", "until_guests")

current_step: contextvars.ContextVar[Step | None] = contextvars.ContextVar("step", default=None)
"""Set only on the plug-in's side."""


class Step:
    def __init__(self, what: str, memo: dict[str, Any]) -> None:
        self.what, self._stored_memo = what, memo
        self.memo: dict[str, Any] = _as_json(memo)
        """The plug-in's copy, so that it cannot change the record while that is being stored."""

        self._home, self._variables = asyncio.get_running_loop(), contextvars.copy_context()
        self._own_task: asyncio.Task[Any] | None = None
        self._errands: set[asyncio.Task[None]] = set()
        self._probing = 0  # How many errands have called back into the plug-in.
        self._heard_at = time.monotonic()
        self._is_over = False
        self._own_errors: dict[int, Exception] = {}  # What the engine raised into the plug-in.
        self.held: list[asyncio.Lock] = []

    async def run(self, work: Callable[[], Awaitable[Any]], patience_s: float) -> Any:
        async def main() -> Any:
            current_step.set(self)
            self._own_task = asyncio.current_task()
            return None if self._is_over else await work()

        ended = asyncio.Event()
        outcome = in_thread(lambda: asyncio.run(main()))
        outcome.add_done_callback(lambda _: self._at_home(ended.set))
        try:
            while not ended.is_set():
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), min(_LOOK_EVERY_S, patience_s))
                if len(self._errands) > self._probing:
                    self._heard_at = time.monotonic()
                elif not ended.is_set() and time.monotonic() - self._heard_at > patience_s:
                    raise PluginError(f"The plug-in's {self.what} hung for {patience_s:g} s.")
        finally:
            self._end()
        self._store_memo(self._copy_of_memo())
        if error := outcome.exception():
            raise self._own_errors.get(id(error)) or blamed(self.what, error) from None
        return outcome.result()

    def _end(self) -> None:
        self._is_over = True
        for errand in self._errands:
            errand.cancel()
        for lock in self.held:
            lock.release()
        if self._own_task:
            with contextlib.suppress(RuntimeError):  # Its loop has closed.
                self._own_task.get_loop().call_soon_threadsafe(self._own_task.cancel)

    def cross(self, errand: Callable[[], Any]) -> Future[Any]:
        """From the plug-in's side, have something done on the engine's loop."""
        outcome, memo = Future[Any](), self._copy_of_memo()

        async def run() -> None:
            self._store_memo(memo)
            before = _as_json(memo)
            try:
                result = errand()
                result = await result if inspect.isawaitable(result) else result
            except Exception as error:
                self._own_errors[id(error)] = error
                settle = partial(outcome.set_exception, error)
            else:
                settle = partial(outcome.set_result, result)
            self.memo.update({k: v for k, v in self._stored_memo.items() if k not in before})
            self._heard_at = time.monotonic()
            if not outcome.cancelled():
                settle()

        def start() -> None:
            if self._is_over:
                outcome.cancel()
                return
            task = self._home.create_task(run(), context=self._variables.copy())
            self._errands.add(task)
            task.add_done_callback(self._errands.discard)
            task.add_done_callback(lambda _: outcome.cancel())
            outcome.add_done_callback(lambda _: outcome.cancelled() and self._at_home(task.cancel))

        if not self._at_home(start):
            outcome.cancel()
        return outcome

    def calling_back(self, callback: Callable[[], Awaitable[Any]]) -> Callable[[], Awaitable[Any]]:
        """Wrap something that the plug-in hands to the engine, such as a probe."""
        loop, variables = asyncio.get_running_loop(), contextvars.copy_context()

        async def there() -> Any:
            try:
                return await callback()
            except (SystemExit, KeyboardInterrupt) as error:  # They would stop the engine's loop.
                raise blamed(self.what, error) from None

        async def here() -> Any:
            self._probing, self._heard_at = self._probing + 1, time.monotonic()
            try:
                sent = variables.copy().run(asyncio.run_coroutine_threadsafe, there(), loop)
                return await asyncio.wrap_future(sent)
            finally:
                self._probing -= 1

        return here

    def _at_home(self, callback: Callable[[], object]) -> bool:
        try:
            self._home.call_soon_threadsafe(callback, context=self._variables.copy())
        except RuntimeError:  # The engine's loop has closed.
            return False
        return True

    def _copy_of_memo(self) -> dict[str, Any]:
        try:
            return _as_json(self.memo)
        except (TypeError, ValueError) as error:
            message = f"The plug-in's {self.what} put something in its memo that is not JSON"
            raise PluginError(f"{message}: {error}") from None

    def _store_memo(self, memo: dict[str, Any]) -> None:
        self._stored_memo.clear()
        self._stored_memo.update(memo)


class Crossing:
    """Stands for one of the engine's objects. Outside a plug-in's step it only passes through."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        step = current_step.get()
        if step is None:
            return getattr(self._inner, name)
        if name == "memo":
            return step.memo
        found = getattr(self._inner, name)
        if inspect.iscoroutinefunction(found):
            return partial(_await, step, found)
        if inspect.ismethod(found):
            return partial(_call, step, found)
        is_nested = name in ("context", "configs", "deployments")
        return Crossing(found) if is_nested else crossing(found)

    async def __aenter__(self) -> None:
        step = current_step.get()
        assert step

        async def acquire() -> None:
            await self._inner.acquire()
            step.held.append(self._inner)

        await asyncio.wrap_future(step.cross(acquire))

    async def __aexit__(self, *error: object) -> None:
        step = current_step.get()
        assert step

        def release() -> None:
            step.held.remove(self._inner)
            self._inner.release()

        await asyncio.wrap_future(step.cross(release))


def crossing(thing: Any) -> Any:
    is_the_engines = isinstance(thing, Cloud | Service | ResourceType | asyncio.Lock)
    return Crossing(thing) if is_the_engines else thing


def _call(step: Step, method: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    return crossing(step.cross(_errand(step, method, given, named, lambda value: value)).result())


async def _await(step: Step, method: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    def passed(value: Any) -> Any:
        return step.calling_back(value) if callable(value) else value

    return await asyncio.wrap_future(step.cross(_errand(step, method, given, named, passed)))


def _errand(
    step: Step,
    method: Callable[..., Any],
    given: Sequence[Any],
    named: Mapping[str, Any],
    passed: Callable[[Any], Any],
) -> Callable[[], Any]:
    """Events and waits are stored with those of other resources, and would fail them all."""
    if method.__name__ in _STORING:
        bound = inspect.signature(method).bind(*given, **named).arguments
        if not all(isinstance(bound.get(name, ""), str) for name in ("text", "what")):
            raise PluginError(f"In the plug-in's {step.what}, {method.__name__} takes text.")
        if probe := bound.get("probe"):

            async def checked_probe() -> Any:
                return checked(step.what, "probe", await probe())

            bound["probe"] = checked_probe
        given, named = (), bound
    return partial(method, *map(passed, given), **{k: passed(v) for k, v in named.items()})


def _as_json(memo: dict[str, Any]) -> dict[str, Any]:
    copy: dict[str, Any] = json.loads(json.dumps(memo, allow_nan=False))
    return copy
