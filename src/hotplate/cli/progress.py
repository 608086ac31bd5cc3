"""Showing an operation as it runs, from the store, so that it is the same whoever runs it."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from itertools import accumulate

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
_INDENT = 4  # For each level of a tree.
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
            if path and reason and not text.is_echo(event):  # What the tree would soon overwrite.
                console.print(Text(printable(f"{path}: {reason}"), "dim"))
        stack = await backend.stack(stack_id, or_deleted=True)
        live.update(draw(stack, console.height - 3), refresh=True)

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


def draw(stack: StackDocument, most_lines: int) -> Tree:
    resources = _most_telling(stack["resources"], most_lines)
    name, status = printable(stack["stack_name"]), printable(stack["stack_status"])
    branches = {"": Tree(Text.assemble((name, "bold"), "  ", status))}
    width = max(map(_indented_length, resources), default=0)
    for resource in resources:
        path = resource["path"]
        padding = width - _indented_length(resource)
        line = _branch(resource, padding, is_deleting=status.startswith("DELETE_"))
        branches[path] = branches[path.rpartition("/")[0]].add(line)
    if hidden := len(stack["resources"]) - len(resources):
        branches[""].add(Text(f"and {hidden} more", "dim"))
    return branches[""]


def _most_telling(resources: list[ResourceDocument], most_lines: int) -> list[ResourceDocument]:
    """Return as many as fit, each with the nested stacks that lead to it."""
    if len(resources) <= most_lines:
        return resources
    paths: set[str] = set()
    for resource in sorted(resources, key=_dullness):
        lineage = set(accumulate(resource["path"].split("/"), "{}/{}".format))
        if paths and len(paths | lineage) >= most_lines:
            break
        paths |= lineage
    return [resource for resource in resources if resource["path"] in paths]


def _dullness(resource: ResourceDocument) -> tuple[bool, bool, bool, bool]:
    """Failures come first, and a nested stack says less than what is at work in it."""
    status = resource["resource_status"]
    has_failed = status.endswith("_FAILED") and not text.is_echo(resource)
    is_nest = resource["nested_stack_id"] is not None
    return not has_failed, status.endswith("_COMPLETE"), is_nest, not resource["behind"]


def _indented_length(resource: ResourceDocument) -> int:
    path = resource["path"]
    return _INDENT * path.count("/") + len(path.rpartition("/")[2])


def _branch(resource: ResourceDocument, padding: int, *, is_deleting: bool) -> Text:
    action, _, status = resource["resource_status"].partition("_")
    not_started = action == "INIT" or (is_deleting and action != "DELETE")
    label = "" if not_started else f"{action}_{status}  "
    return Text.assemble(
        ("·", "dim") if not_started else _MARKS[status],
        printable(f" {resource['path'].rpartition('/')[2]}{' ' * padding}  {label}"),
        (printable(text.detail_of(resource) or resource["resource_type"]), "dim"),
        no_wrap=True,
        overflow="ellipsis",
    )
