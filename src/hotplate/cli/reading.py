"""The commands that only read. They need no cloud."""

from __future__ import annotations

import time

from hotplate.backends.base import Backend, Target, rest_after
from hotplate.cli import session
from hotplate.cli import stack_text as text
from hotplate.cli.finding_text import history_lines
from hotplate.cli.output import OK, Output
from hotplate.service.documents import EventDocument, is_in_progress

# A request is committed a moment before a process takes the lock.
_POLLS_WITHOUT_RUNNER = 5


def list_stacks(output: Output, target: Target) -> int:
    async def command(backend: Backend) -> int:
        listed = await backend.stacks()
        output.result(listed, text.list_lines(listed["stacks"]))
        return OK

    return session.run(target.backend(output.say), command)


def show(output: Output, target: Target, name: str) -> int:
    async def command(backend: Backend) -> int:
        stack = await backend.stack(name)
        output.result(stack, text.stack_lines(stack, name))
        return OK

    return session.run(target.backend(output.say), command)


def history(output: Output, target: Target, name: str) -> int:
    async def command(backend: Backend) -> int:
        found = await backend.history(name)
        output.result(found, history_lines(found))
        return OK

    return session.run(target.backend(output.say), command)


def events(output: Output, target: Target, name: str, *, follow: bool) -> int:
    async def command(backend: Backend) -> int:
        started = time.monotonic()
        # The status is read first, so that no event can come between the two reads unseen.
        stack = await backend.stack(name, or_deleted=True)
        seen: list[EventDocument] = []
        idle_polls = 0
        while True:
            fresh = (await backend.events(stack["id"], seen[-1]["number"] if seen else 0))["events"]
            seen += fresh
            if not output.as_json:
                output.lines(text.event_line(event, stack["stack_name"]) for event in fresh)
            if not follow or not is_in_progress(stack["stack_status"]):
                break
            idle_polls = idle_polls + 1 if stack["interrupted"] else 0
            if idle_polls >= _POLLS_WITHOUT_RUNNER:
                output.say(text.headline(stack, name))
                break
            await rest_after(started, backend.poll_s)
            started = time.monotonic()
            stack = await backend.stack(stack["id"], or_deleted=True)
        output.result({"stack_name": stack["stack_name"], "events": seen}, ())
        return OK

    return session.run(target.backend(output.say), command)
