"""The commands that change stacks."""

from __future__ import annotations

import asyncio
import contextlib
import json
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hotplate.cli import progress, session
from hotplate.cli import stack_text as text
from hotplate.cli.backend import Backend, Target
from hotplate.cli.output import FAILED, INTERRUPTED, OK, Output, table
from hotplate.problems import BadInput, HotplateError
from hotplate.service.documents import Accepted, Consent, Loss, is_in_progress

if TYPE_CHECKING:
    from hotplate.template import Sources


@dataclass(frozen=True, slots=True)
class _Outcome:
    exit_code: int
    document: Mapping[str, Any]
    lines: list[str]


def up(
    output: Output,
    target: Target,
    name: str,
    sources: Sources,
    *,
    yes: bool,
    timeout_minutes: float,
) -> int:
    timeout_s = _seconds(timeout_minutes)

    async def command(backend: Backend) -> int:
        accepted = await backend.up(name, sources, _consent(output, name, yes=yes), timeout_s)
        return _report(output, await _follow(output, backend, accepted))

    return session.run(target.backend(output.say), command)


def down(output: Output, target: Target, name: str, *, yes: bool, timeout_minutes: float) -> int:
    timeout_s = _seconds(timeout_minutes)

    async def command(backend: Backend) -> int:
        accepted = await backend.down(name, _consent(output, name, yes=yes), timeout_s)
        return _report(output, await _follow(output, backend, accepted))

    return session.run(target.backend(output.say), command)


def resume(output: Output, target: Target, name: str | None) -> int:
    async def resume_one(backend: Backend, name: str) -> _Outcome:
        accepted = await backend.resume(name)
        if not is_in_progress((operation := accepted["operation"])["status"]):
            output.say(f"Stack {operation['stack_name']!r} has no unfinished operation.")
        return await _follow(output, backend, accepted)

    async def command(backend: Backend) -> int:
        if name is not None:
            return _report(output, await resume_one(backend, name))
        outcomes = []
        for stack in [one for one in (await backend.stacks())["stacks"] if one["interrupted"]]:
            try:
                outcomes.append(await resume_one(backend, stack["id"]))
            except HotplateError as error:
                # One stack's missing credentials must not hold up the others.
                shown = await backend.stack(stack["id"], or_deleted=True)
                line = f"{stack['stack_name']}: {error}"
                outcomes.append(_Outcome(FAILED, {**shown, "error": str(error)}, [line]))
            if outcomes[-1].exit_code == INTERRUPTED:
                break
        lines = [line for outcome in outcomes for line in outcome.lines] or ["Nothing to resume."]
        output.result({"stacks": [outcome.document for outcome in outcomes]}, lines)
        return max((outcome.exit_code for outcome in outcomes), default=OK)

    return session.run(target.backend(output.say), command)


def signal(output: Output, target: Target, name: str, path: str, data: str | None) -> int:
    body = None if data is None else _parsed(data)

    async def command(backend: Backend) -> int:
        await backend.signal(name, path, body)
        stack = await backend.stack(name, or_deleted=True)
        output.result(stack, [f"Signalled {path}.", text.headline(stack, name)])
        return OK

    return session.run(target.backend(output.say), command)


def _parsed(data: str) -> Any:
    try:
        body = json.loads(data)
        json.dumps(body, allow_nan=False, ensure_ascii=False).encode()  # `loads` is more lenient.
    except (ValueError, RecursionError) as error:
        raise BadInput(f"--data is not valid JSON: {error}.") from None
    return body


def _seconds(minutes: float) -> float:
    if not 0 < minutes * 60 < math.inf:
        raise BadInput("--timeout must be a number of minutes above 0.")
    return minutes * 60


def _consent(output: Output, name: str, *, yes: bool) -> Consent:
    def consent(losses: list[Loss]) -> bool:
        if yes or not losses:
            return yes
        rows = [
            (
                loss["verb"] if loss["certain"] else f"may {loss['verb']}",
                loss["path"],
                loss["resource_type"],
                loss["cause"],
            )
            for loss in losses
        ]
        listing = "\n".join(
            [f"This destroys objects or data of stack {name!r}:", *table(rows, "  ")]
        )
        if not (sys.stdin and sys.stdin.isatty()):
            raise BadInput(f"{listing}\nThere is no terminal to ask on. Add --yes to go ahead.")
        if not session.ask(f"{listing}\nGo ahead?", output):
            raise HotplateError("Nothing was changed.")
        return False

    return consent


async def _follow(output: Output, backend: Backend, accepted: Accepted) -> _Outcome:
    operation = accepted["operation"]
    async with progress.shown(output, backend, accepted):
        with contextlib.suppress(asyncio.CancelledError):  # By Ctrl-C, which is reported below.
            await backend.see_through(operation)
    operation = await backend.operation(operation["stack_id"], operation["number"])
    status, stack = operation["status"], await backend.stack(operation["stack_id"], or_deleted=True)
    if is_in_progress(status):
        going_on = [] if stack["interrupted"] else ["It goes on without this command."]
        return _Outcome(INTERRUPTED, stack, [text.headline(stack), *going_on])

    # A rollback or another request may have followed. This command answers for its own.
    own = stack.copy()
    own["stack_status"], own["stack_status_reason"] = status, operation["reason"]
    own["interrupted"] = False
    succeeded = status.endswith("_COMPLETE")
    lines = [text.headline(own), *(text.output_lines(own) if succeeded else ())]
    if stack["stack_status"] != status:
        lines += ["", f"Since then: {text.headline(stack)}"]
    return _Outcome(OK if succeeded else FAILED, own, lines)


def _report(output: Output, outcome: _Outcome) -> int:
    output.result(outcome.document, outcome.lines)
    return outcome.exit_code
