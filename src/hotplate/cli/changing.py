"""The commands that change stacks."""

from __future__ import annotations

import asyncio
import contextlib
import math
import sys
from dataclasses import dataclass, replace
from typing import Any

from hotplate.cli import progress, session
from hotplate.cli import stack_text as text
from hotplate.cli.output import FAILED, INTERRUPTED, OK, Output, table
from hotplate.engine.preview import Step
from hotplate.problems import BadInput, HotplateError
from hotplate.records import Status
from hotplate.service.stacks import Approve, Stacks, Ticket
from hotplate.template import Sources


@dataclass(frozen=True, slots=True)
class _Outcome:
    exit_code: int
    document: dict[str, Any]
    lines: list[str]


def up(
    output: Output,
    name: str,
    sources: Sources,
    cloud_name: str | None,
    *,
    yes: bool,
    timeout_minutes: float,
) -> int:
    timeout_s = _seconds(timeout_minutes)

    async def command(stacks: Stacks) -> int:
        approve = _approval(output, name, yes=yes)
        ticket = await stacks.request_up(
            name, sources, approve, cloud_name=cloud_name, timeout_s=timeout_s
        )
        return _report(output, await _follow(output, stacks, name, ticket))

    return session.run(output, command)


def down(
    output: Output, name: str, cloud_name: str | None, *, yes: bool, timeout_minutes: float
) -> int:
    timeout_s = _seconds(timeout_minutes)

    async def command(stacks: Stacks) -> int:
        approve = _approval(output, name, yes=yes)
        ticket = await stacks.request_down(
            name, approve, cloud_name=cloud_name, timeout_s=timeout_s
        )
        return _report(output, await _follow(output, stacks, name, ticket))

    return session.run(output, command)


def resume(output: Output, name: str | None, cloud_name: str | None) -> int:
    async def resume_one(stacks: Stacks, name: str) -> _Outcome:
        ticket = await stacks.unfinished(name, cloud_name=cloud_name)
        if ticket.operation.status is not Status.IN_PROGRESS:
            output.say(f"Stack {name!r} has no unfinished operation.")
        return await _follow(output, stacks, name, ticket)

    async def command(stacks: Stacks) -> int:
        if name is not None:
            return _report(output, await resume_one(stacks, name))
        outcomes = []
        for view in filter(stacks.is_interrupted, await stacks.views()):
            try:
                outcomes.append(await resume_one(stacks, view.stack.name))
            except HotplateError as error:
                # One stack's missing credentials must not hold up the others.
                document = {**text.stack_document(view, interrupted=True), "error": str(error)}
                outcomes.append(_Outcome(FAILED, document, [f"{view.stack.name}: {error}"]))
            if outcomes[-1].exit_code == INTERRUPTED:
                break
        lines = [line for outcome in outcomes for line in outcome.lines] or ["Nothing to resume."]
        output.result({"stacks": [outcome.document for outcome in outcomes]}, lines)
        return max((outcome.exit_code for outcome in outcomes), default=OK)

    return session.run(output, command)


def _seconds(minutes: float) -> float:
    if not 0 < minutes < math.inf:
        raise BadInput("--timeout must be a number of minutes above 0.")
    return minutes * 60


def _approval(output: Output, name: str, *, yes: bool) -> Approve:
    def approve(steps: list[Step]) -> bool:
        losses = [step for step in steps if step.destroys]
        if yes or not losses:
            return yes
        rows = [
            (step.verb if step.certain else f"may {step.verb}", step.path, step.type, step.cause)
            for step in losses
        ]
        listing = "\n".join(
            [f"This destroys objects or data of stack {name!r}:", *table(rows, "  ")]
        )
        if not (sys.stdin and sys.stdin.isatty()):
            raise BadInput(f"{listing}\nThere is no terminal to ask on. Add --yes to go ahead.")
        if not session.ask(f"{listing}\nGo ahead?", output):
            raise HotplateError("Nothing was changed.")
        return False

    return approve


async def _follow(output: Output, stacks: Stacks, name: str, ticket: Ticket) -> _Outcome:
    operation = ticket.operation
    async with progress.shown(output, stacks, name, ticket):
        with contextlib.suppress(asyncio.CancelledError):  # By Ctrl-C, which is reported below.
            operation = await stacks.see_through(ticket)
    view = await stacks.view(operation.root_id)
    if view.operation.generation != operation.generation:
        # The stack has moved on. This command answers for its own request.
        action, status, reason = operation.action, operation.status, operation.reason
        view = replace(view, stack=replace(view.stack, action=action, status=status, reason=reason))
    interrupted = stacks.is_interrupted(view)
    lines = [text.headline(view, interrupted=interrupted)]
    if operation.status is Status.COMPLETE:
        lines += text.output_lines(view)
    exit_code = {Status.COMPLETE: OK, Status.FAILED: FAILED}.get(operation.status, INTERRUPTED)
    return _Outcome(exit_code, text.stack_document(view, interrupted=interrupted), lines)


def _report(output: Output, outcome: _Outcome) -> int:
    output.result(outcome.document, outcome.lines)
    return outcome.exit_code
