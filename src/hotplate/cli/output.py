"""Where a command's words go: results on stdout, and everything else on stderr."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from hotplate.problems import BadInput, HotplateError, Problem

OK, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
CHANGES = 2  # With --detailed-exitcode, which makes bad input FAILED.

_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}
_WIDEST_SOURCE_LINE = 160


def printable(text: str) -> str:
    """Text from templates and clouds must not be able to drive the terminal."""
    return text.translate(_CONTROLS).encode(errors="backslashreplace").decode()


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def result(self, document: Any, lines: Iterable[str]) -> None:
        if self.as_json:
            print(json.dumps(document, indent=2))
        else:
            self.lines(lines)

    def lines(self, lines: Iterable[str]) -> None:
        encoding = sys.stdout.encoding or "utf-8"
        for line in lines:
            print(printable(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)

    def say(self, message: Problem | str) -> None:
        text = message if isinstance(message, str) else "\n".join(_problem_lines(message))
        # An operation goes on when nobody is listening any more.
        with contextlib.suppress(OSError):
            print(printable(text), file=sys.stderr, flush=True)

    def refuse(self, error: HotplateError, exit_code: int) -> int:
        from hotplate.service.documents import problem_document  # Not needed for --help.

        problems = error.problems if isinstance(error, BadInput) else [Problem(str(error))]
        for problem in problems:
            self.say(problem)
        self.result({"error": str(error), "problems": list(map(problem_document, problems))}, ())
        return exit_code


def _problem_lines(problem: Problem) -> list[str]:
    at, source = problem.position, problem.source_line
    hint = f" Did you mean {problem.suggestion!r}?" if problem.suggestion else ""
    lines = [f"{f'{at}: ' if at else ''}{problem.severity}: {problem.message}{hint}"]
    if at and source is not None:
        start = (
            max(0, at.column - _WIDEST_SOURCE_LINE // 2) if len(source) > _WIDEST_SOURCE_LINE else 0
        )
        shown = source[start : start + _WIDEST_SOURCE_LINE].replace("\t", " ")
        lines += [f"{at.line:>6} | {shown}", f"{'':>6} | {' ' * (at.column - 1 - start)}^"]
    return lines
