"""The commands that change stacks."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from hotplate.backends.base import Ask, Backend, Target
from hotplate.cli import session
from hotplate.cli import stack_text as text
from hotplate.cli.consent import TerminalConsent
from hotplate.cli.finding_text import leftover_lines
from hotplate.cli.following import Outcome, follow, report
from hotplate.cli.output import FAILED, INTERRUPTED, OK, Output
from hotplate.problems import BadInput, HotplateError
from hotplate.service.documents import SavedPlan, is_in_progress

if TYPE_CHECKING:
    from hotplate.template import Sources


def up(
    output: Output,
    target: Target,
    name: str,
    wanted: Sources | SavedPlan,
    *,
    yes: bool,
    rollback: bool,
    timeout_minutes: float,
) -> int:
    ask = Ask(TerminalConsent(output, is_given=yes or isinstance(wanted, dict)), timeout_minutes)

    async def command(backend: Backend) -> int:
        accepted = await backend.up(name, wanted, ask, rollback=rollback)
        return report(output, await follow(output, backend, accepted, with_rollback=rollback))

    return session.run(target.backend(output.say), command)


def down(
    output: Output, target: Target, name: str, *, yes: bool, force: bool, timeout_minutes: float
) -> int:
    ask = Ask(TerminalConsent(output, is_given=yes, shows_always=False), timeout_minutes)

    async def command(backend: Backend) -> int:
        outcome = await follow(output, backend, await backend.down(name, ask, force=force))
        if force and outcome.exit_code == OK:
            stack, left = outcome.document, (await backend.leftovers())["leftovers"]
            left = [one for one in left if one["stack_id"] == stack["id"]]
            lines = [*outcome.lines, *(leftover_lines(left) if left else ())]
            outcome = Outcome(OK, {**stack, "leftovers": left}, lines)
        return report(output, outcome)

    return session.run(target.backend(output.say), command)


def roll_back(
    output: Output, target: Target, name: str, to: int | None, *, yes: bool, timeout_minutes: float
) -> int:
    ask = Ask(TerminalConsent(output, is_given=yes), timeout_minutes)

    async def command(backend: Backend) -> int:
        return report(output, await follow(output, backend, await backend.rollback(name, to, ask)))

    return session.run(target.backend(output.say), command)


def move(output: Output, target: Target, name: str, old_path: str, new_path: str) -> int:
    async def command(backend: Backend) -> int:
        await backend.move(name, old_path, new_path)
        line = f"Moved {old_path} to {new_path}. Now apply a template that has it there."
        output.result(await backend.stack(name), [line])
        return OK

    return session.run(target.backend(output.say), command)


def protect(output: Output, target: Target, name: str, path: str, *, on: bool) -> int:
    async def command(backend: Backend) -> int:
        await backend.protect(name, path, on=on)
        stack = await backend.stack(name)
        output.result(stack, [text.protection_line(stack) or "Nothing is protected."])
        return OK

    return session.run(target.backend(output.say), command)


def resume(output: Output, target: Target, name: str | None) -> int:
    async def resume_one(backend: Backend, name: str) -> Outcome:
        accepted = await backend.resume(name)
        if not is_in_progress((operation := accepted["operation"])["status"]):
            output.say(f"Stack {operation['stack_name']!r} has no unfinished operation.")
        return await follow(output, backend, accepted)

    async def command(backend: Backend) -> int:
        if name is not None:
            return report(output, await resume_one(backend, name))
        outcomes = []
        for stack in [one for one in (await backend.stacks())["stacks"] if one["interrupted"]]:
            try:
                outcomes.append(await resume_one(backend, stack["id"]))
            except HotplateError as error:
                # One stack's missing credentials must not hold up the others.
                shown = await backend.stack(stack["id"], or_deleted=True)
                line = f"{stack['stack_name']}: {error}"
                outcomes.append(Outcome(FAILED, {**shown, "error": str(error)}, [line]))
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
