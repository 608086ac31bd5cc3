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
from hotplate.cli.backend import Backend, rest_after
from hotplate.cli.output import Output, printable
from hotplate.service.documents import (
    Accepted,
    EventDocument,
    ResourceDocument,
    StackDocument,
    is_in_progress,
    timestamp,
)

_WAIT_WORTH_A_LINE_S = 2
_MARKS = {"IN_PROGRESS": ("…", "yellow"), "COMPLETE": ("✓", "green"), "FAILED": ("✗", "red")}


@contextlib.asynccontextmanager
async def shown(output: Output, backend: Backend, accepted: Accepted) -> AsyncIterator[None]:
    """Keep a live tree on a terminal, and elsewhere print a line for each event and long wait."""
    operation = accepted["operation"]
    if not is_in_progress(operation["status"]):
        yield
        return
    stack_id, console = operation["stack_id"], Console(file=sys.stderr)
    last_number = accepted["after_event"]
    told: dict[str, tuple[str, str]] = {}

    async def fresh_events() -> list[EventDocument]:
        nonlocal last_number
        events = (await backend.events(stack_id, last_number))["events"]
        last_number = events[-1]["number"] if events else last_number
        return events

    async def print_lines() -> None:
        if events := await fresh_events():
            output.say("\n".join(text.event_line(e, operation["stack_name"]) for e in events))
            return
        for resource in (await backend.stack(stack_id, or_deleted=True))["resources"]:
            path, wait = resource["path"], resource["waiting"]
            if wait is None or wait["seconds"] < _WAIT_WORTH_A_LINE_S:
                continue
            if told.get(path) != (news := (wait["since"], text.wait_text(wait))):
                told[path] = news
                output.say(f"{timestamp(time.time())}  {path}  {text.wait_text(wait)}")

    async def draw_tree() -> None:
        for event in await fresh_events():
            path, reason = event["path"], event["resource_status_reason"]
            if path and reason:  # What the tree would soon overwrite.
                console.print(Text(printable(f"{path}: {reason}"), "dim"))
        stack = await backend.stack(stack_id, or_deleted=True)
        live.update(_tree(stack, console.height - 3), refresh=True)

    if sys.stderr.isatty() and not console.is_dumb_terminal:
        with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
            async with _repeating(draw_tree, backend.poll_s):
                yield
    else:
        async with _repeating(print_lines, backend.poll_s):
            yield


@contextlib.asynccontextmanager
async def _repeating(refresh: Callable[[], Awaitable[None]], pause_s: float) -> AsyncIterator[None]:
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


def _tree(stack: StackDocument, most_lines: int) -> Tree:
    resources = stack["resources"]
    if len(resources) > most_lines:
        by_interest = sorted(resources, key=_dullness)
        paths = {resource["path"] for resource in by_interest[: max(1, most_lines - 1)]}
        resources = [resource for resource in resources if resource["path"] in paths]
    name, status = printable(stack["stack_name"]), printable(stack["stack_status"])
    tree = Tree(Text.assemble((name, "bold"), "  ", status))
    width = max((len(resource["path"]) for resource in resources), default=0)
    for resource in resources:
        tree.add(_branch(resource, width, is_deleting=status.startswith("DELETE_")))
    if hidden := len(stack["resources"]) - len(resources):
        tree.add(Text(f"and {hidden} more", "dim"))
    return tree


def _dullness(resource: ResourceDocument) -> tuple[bool, bool]:
    return resource["resource_status"].endswith("_COMPLETE"), not resource["behind"]


def _branch(resource: ResourceDocument, width: int, *, is_deleting: bool) -> Text:
    action, _, status = resource["resource_status"].partition("_")
    not_started = action == "INIT" or (is_deleting and action != "DELETE")
    label = "" if not_started else f"{action}_{status}  "
    return Text.assemble(
        ("·", "dim") if not_started else _MARKS[status],
        printable(f" {resource['path']:<{width}}  {label}"),
        (printable(text.detail_of(resource) or resource["resource_type"]), "dim"),
        no_wrap=True,
        overflow="ellipsis",
    )
