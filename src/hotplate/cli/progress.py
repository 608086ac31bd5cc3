"""Showing an operation as it runs, from the store, so that it is the same whoever runs it."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from rich.console import Console
from rich.live import Live
from rich.text import Text
from rich.tree import Tree

from hotplate.cli import stack_text as text
from hotplate.cli.output import Output, printable, timestamp
from hotplate.records import Action, Event, Status, Wait
from hotplate.service.stacks import Stacks, Ticket
from hotplate.service.views import ResourceView, StackView

_REFRESH_S = 0.2
_WAIT_WORTH_A_LINE_S = 2
_MARKS = {
    Status.IN_PROGRESS: ("…", "yellow"),
    Status.COMPLETE: ("✓", "green"),
    Status.FAILED: ("✗", "red"),
}


@contextlib.asynccontextmanager
async def shown(output: Output, stacks: Stacks, name: str, ticket: Ticket) -> AsyncIterator[None]:
    """Keep a live tree on a terminal, and elsewhere print a line for each event and long wait."""
    operation = ticket.operation
    if operation.status is not Status.IN_PROGRESS:
        yield
        return
    root_id, console = operation.root_id, Console(file=sys.stderr)
    earlier = [e for e in await stacks.events(root_id) if e.time < ticket.issued_at]
    last_number = earlier[-1].number if earlier else 0
    told: dict[str, Wait] = {}

    async def fresh_events() -> list[Event]:
        nonlocal last_number
        events = await stacks.events(root_id, after=last_number)
        last_number = events[-1].number if events else last_number
        return events

    async def print_lines() -> None:
        if events := await fresh_events():
            output.say("\n".join(text.event_line(event, name) for event in events))
            return
        for resource in (await stacks.view(root_id)).resources:
            wait = resource.wait
            is_long = wait and time.time() - wait.since >= _WAIT_WORTH_A_LINE_S
            if wait and is_long and told.get(resource.path) != wait:
                told[resource.path] = wait
                output.say(f"{timestamp(time.time())}  {resource.path}  {text.wait_text(wait)}")

    async def draw_tree() -> None:
        for event in await fresh_events():
            if event.path and event.reason:  # What the tree would soon overwrite.
                console.print(Text(printable(f"{event.path}: {event.reason}"), "dim"))
        live.update(_tree(await stacks.view(root_id), console.height - 3), refresh=True)

    if sys.stderr.isatty() and not console.is_dumb_terminal:
        with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
            async with _repeating(draw_tree):
                yield
    else:
        async with _repeating(print_lines):
            yield


@contextlib.asynccontextmanager
async def _repeating(refresh: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    async def repeat() -> None:
        while True:
            started = time.monotonic()
            await refresh()
            # A large stack is slow to read, and showing it must not crowd out running it.
            await asyncio.sleep(max(_REFRESH_S, 4 * (time.monotonic() - started)))

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    await refresh()


def _tree(view: StackView, most_lines: int) -> Tree:
    resources, now = view.resources, time.time()
    if len(resources) > most_lines:
        by_interest = sorted(resources, key=lambda r: (r.status is Status.COMPLETE, not r.behind))
        paths = {resource.path for resource in by_interest[: max(1, most_lines - 1)]}
        resources = [resource for resource in resources if resource.path in paths]
    tree = Tree(Text.assemble((view.stack.name, "bold"), "  ", text.status_of(view.stack)))
    width = max((len(resource.path) for resource in resources), default=0)
    for resource in resources:
        tree.add(_branch(resource, view.stack.action, width, now))
    if hidden := len(view.resources) - len(resources):
        tree.add(Text(f"and {hidden} more", "dim"))
    return tree


def _branch(resource: ResourceView, action: Action, width: int, now: float) -> Text:
    awaits_deletion = action is Action.DELETE and resource.action is not Action.DELETE
    not_started = awaits_deletion or resource.action is Action.INIT
    status = "" if not_started else f"{text.status_of(resource)}  "
    return Text.assemble(
        ("·", "dim") if not_started else _MARKS[resource.status],
        f" {printable(resource.path):<{width}}  {status}",
        (printable(text.detail_of(resource, now) or resource.type), "dim"),
        no_wrap=True,
        overflow="ellipsis",
    )
