"""The commands that only read the store. They need no credentials."""

from __future__ import annotations

import asyncio
import time

from hotplate.cli import session
from hotplate.cli import stack_text as text
from hotplate.cli.output import OK, Output, table
from hotplate.records import Event, Status
from hotplate.service.stacks import Stacks

_FOLLOW_POLL_S = 0.25
# A request is committed a moment before its process takes the lock.
_POLLS_WITHOUT_RUNNER = 4


def list_stacks(output: Output) -> int:
    async def command(stacks: Stacks) -> int:
        listed = [
            text.summary_document(view, interrupted=stacks.is_interrupted(view))
            for view in await stacks.views()
        ]
        rows = [
            (
                one["stack_name"],
                one["stack_status"] + " (interrupted)" * one["interrupted"],
                one["cloud"] or one["project_id"] or "-",
                one["updated_time"],
            )
            for one in listed
        ]
        lines = table([("NAME", "STATUS", "CLOUD", "UPDATED"), *rows]) if rows else ["No stacks."]
        output.result({"stacks": listed}, lines)
        return OK

    return session.run(output, command)


def show(output: Output, name: str) -> int:
    async def command(stacks: Stacks) -> int:
        view = await stacks.view((await stacks.root(name)).id)
        interrupted = stacks.is_interrupted(view)
        output.result(
            text.stack_document(view, interrupted=interrupted),
            text.stack_lines(view, time.time(), interrupted=interrupted),
        )
        return OK

    return session.run(output, command)


def events(output: Output, name: str, *, follow: bool) -> int:
    async def command(stacks: Stacks) -> int:
        root = await stacks.root(name, or_deleted=True)
        seen: list[Event] = []
        idle_polls = 0
        while True:
            # The status is read first, so that no event can come between the two reads unseen.
            view = await stacks.view(root.id)
            fresh = await stacks.events(root.id, after=seen[-1].number if seen else 0)
            seen += fresh
            if not output.as_json:
                output.lines(text.event_line(event, name) for event in fresh)
            if not follow or view.operation.status is not Status.IN_PROGRESS:
                break
            idle_polls = idle_polls + 1 if stacks.is_interrupted(view) else 0
            if idle_polls >= _POLLS_WITHOUT_RUNNER:
                output.say(text.headline(view, interrupted=True))
                break
            await asyncio.sleep(_FOLLOW_POLL_S)
        output.result({"stack_name": name, "events": list(map(text.event_document, seen))}, ())
        return OK

    return session.run(output, command)
