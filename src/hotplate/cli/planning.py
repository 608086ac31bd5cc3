"""The plan command, and the files that it writes for `up --plan`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from hotplate.backends.base import Backend, Target
from hotplate.cli import plan_text, session
from hotplate.cli.output import CHANGES, OK, Output
from hotplate.problems import BadInput
from hotplate.service.documents import SavedPlan

if TYPE_CHECKING:
    from hotplate.template import Sources


def plan(
    output: Output, target: Target, name: str, sources: Sources, *, out: str | None, detailed: bool
) -> int:
    async def command(backend: Backend) -> int:
        saved = await backend.plan(name, sources)
        if out is not None:
            _write(out, saved)
        shown = {key: value for key, value in saved.items() if key != "sealed"}
        output.result(shown, plan_text.plan_lines(saved, in_full=True))
        return CHANGES if detailed and saved["has_changes"] else OK

    return session.run(target.backend(output.say), command)


def read(file: str) -> SavedPlan:
    from hotplate.service.conformance import conforming

    try:
        return conforming(json.loads(Path(file).read_bytes()), SavedPlan, exactly=True)
    except OSError as error:
        raise BadInput(f"Cannot read the plan {file!r}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{file!r} is not a plan that `hotplate plan --out` wrote.") from None


def _write(file: str, saved: SavedPlan) -> None:
    try:
        Path(file).write_text(json.dumps(saved, indent=2) + "\n")
    except OSError as error:
        raise BadInput(f"Cannot write the plan to {file!r}: {error.strerror}.") from None
