"""Showing an operation as it runs, from the store, so that it is the same whoever runs it."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from hotplate.backends.base import Backend, rest_after
from hotplate.cli import stack_text as text
from hotplate.cli.output import Output, printable
from hotplate.clock import utc_text
from hotplate.service.documents import Accepted, EventDocument, is_in_progress

_WAIT_WORTH_A_LINE_S = 2

_Refresh = Callable[[], Awaitable[None]]


@contextlib.asynccontextmanager
async def shown(output: Output, backend: Backend, accepted: Accepted) -> AsyncIterator[None]:
    """Keep a live tree on a terminal, and elsewhere print a line for each event and long wait."""
    if not is_in_progress(accepted["operation"]["status"]):
        yield
        return
    watcher = _Watcher(output, backend, accepted)
    with contextlib.ExitStack() as drawing:
        refresh = watcher.tree(drawing) if sys.stderr.isatty() else None
        async with _repeating(refresh or watcher.print_lines, backend.poll_s):
            yield


class _Watcher:
    def __init__(self, output: Output, backend: Backend, accepted: Accepted) -> None:
        self._output, self._backend, self._operation = output, backend, accepted["operation"]
        self._stack_id, self._last_number = self._operation["stack_id"], accepted["after_event"]
        self._told: dict[str, tuple[str, str]] = {}
        self._started = time.monotonic()

    async def print_lines(self) -> None:
        say, name = self._output.say, self._operation["stack_name"]
        if events := await self._fresh_events():
            say("\n".join(text.event_line(event, name) for event in events))
            return
        if time.monotonic() - self._started < _WAIT_WORTH_A_LINE_S:
            return  # A large stack is slow to read, and a quick operation has no wait to show.
        for resource in (await self._backend.stack(self._stack_id, or_deleted=True))["resources"]:
            path, wait = resource["path"], resource["waiting"]
            if wait is None or wait["seconds"] < _WAIT_WORTH_A_LINE_S:
                continue
            if self._told.get(path) != (news := (wait["since"], text.wait_text(wait))):
                self._told[path] = news
                say(f"{utc_text(time.time())}  {path}  {text.wait_text(wait)}")

    def tree(self, drawing: contextlib.ExitStack) -> _Refresh | None:
        """Return None on a terminal that cannot redraw. Only a terminal pays for importing rich."""
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        from hotplate.cli.live_tree import draw

        console = Console(file=sys.stderr)
        if console.is_dumb_terminal:
            return None
        live = drawing.enter_context(
            Live(console=console, auto_refresh=False, redirect_stdout=False)
        )

        async def refresh() -> None:
            for event in await self._fresh_events():
                path, reason = event["path"], event["resource_status_reason"]
                if path and reason and not text.is_echo(event):  # The tree would overwrite it.
                    console.print(Text(printable(f"{path}: {reason}"), "dim"))
            stack = await self._backend.stack(self._stack_id, or_deleted=True)
            live.update(draw(stack, console.height - 3), refresh=True)

        return refresh

    async def _fresh_events(self) -> list[EventDocument]:
        events = (await self._backend.events(self._stack_id, self._last_number))["events"]
        self._last_number = events[-1]["number"] if events else self._last_number
        return events


@contextlib.asynccontextmanager
async def _repeating(refresh: _Refresh, pause_s: float) -> AsyncIterator[None]:
    async def repeat() -> None:
        while True:
            started = time.monotonic()
            await refresh()
            await rest_after(started, pause_s)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    await refresh()
