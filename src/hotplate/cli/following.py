"""Seeing an operation through, and saying how it ended."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.backends.base import Backend
from hotplate.backends.outcomes import as_left_by, see_through
from hotplate.cli import progress
from hotplate.cli import stack_text as text
from hotplate.cli.output import FAILED, INTERRUPTED, OK, Output
from hotplate.service.documents import Accepted, is_in_progress


@dataclass(frozen=True, slots=True)
class Outcome:
    exit_code: int
    document: Mapping[str, Any]
    lines: list[str]


async def follow(
    output: Output, backend: Backend, accepted: Accepted, *, with_rollback: bool = False
) -> Outcome:
    operation = accepted["operation"]
    async with progress.shown(output, backend, accepted):
        with contextlib.suppress(asyncio.CancelledError):  # By Ctrl-C, which is reported below.
            await see_through(backend, operation, with_rollback=with_rollback)
    operation = await backend.operation(operation["stack_id"], operation["number"])
    status = operation["status"]
    stack = await backend.stack(operation["stack_id"], or_deleted=True, brief=not output.as_json)
    if is_in_progress(status):
        going_on = [] if stack["interrupted"] else ["It goes on without this command."]
        return Outcome(INTERRUPTED, stack, [text.headline(stack), *going_on])

    own = as_left_by(operation, stack)
    succeeded = status.endswith("_COMPLETE")
    lines = [text.headline(own), *(text.output_lines(own) if succeeded else ())]
    if stack["stack_status"] != status:
        lines += ["", f"Since then: {text.headline(stack)}"]
    return Outcome(OK if succeeded else FAILED, own, lines)


def report(output: Output, outcome: Outcome) -> int:
    output.result(outcome.document, outcome.lines)
    return outcome.exit_code
