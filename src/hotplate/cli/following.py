"""Seeing an operation through, and saying how it ended."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.backends.base import Backend
from hotplate.cli import progress
from hotplate.cli import stack_text as text
from hotplate.cli.output import FAILED, INTERRUPTED, OK, Output
from hotplate.problems import BadInput
from hotplate.service.documents import Accepted, is_in_progress


@dataclass(frozen=True, slots=True)
class Outcome:
    exit_code: int
    document: Mapping[str, Any]
    lines: list[str]


def seconds(minutes: float) -> float:
    if not 0 < minutes * 60 < math.inf:
        raise BadInput("--timeout must be a number of minutes above 0.")
    return minutes * 60


async def follow(
    output: Output, backend: Backend, accepted: Accepted, *, with_rollback: bool = False
) -> Outcome:
    operation = accepted["operation"]
    async with progress.shown(output, backend, accepted):
        with contextlib.suppress(asyncio.CancelledError):  # By Ctrl-C, which is reported below.
            await backend.see_through(operation)
            if with_rollback:
                following = (await backend.resume(operation["stack_id"]))["operation"]
                if following["status"] == "ROLLBACK_IN_PROGRESS":
                    await backend.see_through(following)
    operation = await backend.operation(operation["stack_id"], operation["number"])
    status = operation["status"]
    stack = await backend.stack(operation["stack_id"], or_deleted=True, brief=not output.as_json)
    if is_in_progress(status):
        going_on = [] if stack["interrupted"] else ["It goes on without this command."]
        return Outcome(INTERRUPTED, stack, [text.headline(stack), *going_on])

    # A rollback or another request may have followed. This command answers for its own.
    own = stack.copy()
    own["stack_status"], own["stack_status_reason"] = status, operation["reason"]
    own["interrupted"] = False
    succeeded = status.endswith("_COMPLETE")
    lines = [text.headline(own), *(text.output_lines(own) if succeeded else ())]
    if stack["stack_status"] != status:
        lines += ["", f"Since then: {text.headline(stack)}"]
    return Outcome(OK if succeeded else FAILED, own, lines)


def report(output: Output, outcome: Outcome) -> int:
    output.result(outcome.document, outcome.lines)
    return outcome.exit_code
