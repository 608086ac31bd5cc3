"""Collects problems, and quotes their source lines without giving away hidden values."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from hotplate.limits import LIMIT_KIND
from hotplate.problems import Position, Problem, closest
from hotplate.template.budget import Budget
from hotplate.template.data import ITEM_SIZE, OverLimit, kind_of
from hotplate.template.nodes import Node
from hotplate.template.reader import parse
from hotplate.values import MASK, UNKNOWN, leaves

_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")  # As YAML counts lines.
_LONGEST_QUOTE = 400
_MOST_SUGGESTIONS = 50  # Each takes time in proportion to the number of choices.
_HARMLESS_SECTIONS = ("resource", "outputs:", "conditions:", "description:")


def may_hide(text: str) -> bool:
    """Say, without parsing it, whether a file could declare a hidden parameter."""
    return "hidden" in text or "NoEcho" in text


class Report:
    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = files
        self._problems: dict[Problem, None] = {}  # An alias can show one mistake many times.
        self._lines: dict[str, list[str]] = {}
        self._masked_from: dict[tuple[str, int], int] = {}
        self._secrets: set[str] = set()

    def add(self, problems: Iterable[Problem]) -> None:
        self._problems.update(dict.fromkeys(problems))

    def error(self, message: str, where: Node | Position | None, hint: str | None = None) -> None:
        position = where.position if isinstance(where, Node) else where
        self._problems[Problem(message, position, hint)] = None

    def warning(self, message: str, where: Node | Position, hint: str | None = None) -> None:
        position = where.position if isinstance(where, Node) else where
        self._problems[Problem(message, position, hint, "warning")] = None

    @property
    def still_suggests(self) -> bool:
        return len(self._problems) < _MOST_SUGGESTIONS

    def suggest(self, word: object, choices: Iterable[str]) -> str | None:
        return closest(word, choices) if self.still_suggests else None

    def expect(self, node: Node, kind: type, what: str) -> bool:
        """Say whether the node holds that kind of data, and report it if not."""
        if type(node.value) is kind:
            return True
        self.error(f"{what} must be {kind_of(kind())}, not {kind_of(node.value)}.", node)
        return False

    def section(self, parent: Node, key: str) -> dict[str, Node]:
        """Return the entries of a map that may be left out or empty."""
        node = parent.get(key)
        what = repr(parent.keys[key].value) if node else ""
        return node.entries if node and node.value and self.expect(node, dict, what) else {}

    def check_keys(self, node: Node, allowed: Collection[str], what: str) -> None:
        for key in node.entries:
            if key not in allowed:
                self.error(f"{what} cannot have {key!r}.", node.keys[key], closest(key, allowed))

    def read(self, file: str, budget: Budget, use: int = -1) -> Node | None:
        """Parse a file, and report what is wrong with it. Each `use` of it is paid for."""
        document = parse(file, self._files[file])
        excess = document.excess(budget.limits)
        try:
            budget.hold((file, use), 0 if excess else document.items * ITEM_SIZE)
        except OverLimit as error:
            excess = Problem(error.sentence, Position(file, 1, 1), kind=LIMIT_KIND)
        self.add([excess] if excess else document.problems)
        if excess or document.root is None:
            self._mask_unparsed(file)
            return None
        return document.root

    def mask(self, node: Node) -> None:
        """Never quote the text of this node."""
        self._mask_line(node.file, node.line, node.column)
        for line in range(node.line + 1, node.last_line + 1):
            self._mask_line(node.file, line, 1)
        for item in node.children:
            self.mask(item)  # An alias puts it elsewhere.

    def keep_secret(self, data: Any) -> None:
        """Never quote a line that holds this data, wherever it is."""
        for leaf in leaves(data):
            if leaf is not None and leaf is not UNKNOWN and not isinstance(leaf, bool):
                self._secrets.update(filter(None, map(str.strip, str(leaf).splitlines())))

    def inherit_secrets(self, other: Report) -> None:
        self._masked_from |= other._masked_from
        self._secrets |= other._secrets

    def problems(self) -> list[Problem]:
        def place(problem: Problem) -> tuple[str, int, int]:
            at = problem.position
            return (at.file, at.line, at.column) if at else ("", 0, 0)

        # A warning about a condition becomes an error once something uses the condition.
        problems = [
            problem
            for problem in self._problems
            if problem.severity == "error"
            or dataclasses.replace(problem, severity="error") not in self._problems
        ]
        return [self.locate(problem) for problem in sorted(problems, key=place)]

    def locate(self, problem: Problem) -> Problem:
        at = problem.position
        if at is None or at.file not in self._files:
            return problem
        lines = self._lines_of(at.file)
        if not 0 < at.line <= len(lines):
            return problem
        line = lines[at.line - 1]
        masked_from = self._masked_from.get((at.file, at.line))
        if masked_from is not None:
            line = line[: masked_from - 1]
        if len(line) > _LONGEST_QUOTE or self._shows_secret(line):
            return dataclasses.replace(problem, source_line=None)
        return dataclasses.replace(problem, source_line=line + (MASK if masked_from else ""))

    def _shows_secret(self, line: str) -> bool:
        # A very short secret is part of many innocent words, so it counts only on its own.
        return any(
            len(secret) > 3 or re.search(rf"(?<!\w){re.escape(secret)}(?!\w)", line)
            for secret in self._secrets
            if secret in line
        )

    def _lines_of(self, file: str) -> list[str]:
        if file not in self._lines:
            self._lines[file] = _LINE_BREAK.split(self._files[file].removeprefix("\ufeff"))
        return self._lines[file]

    def _mask_line(self, file: str, line: int, column: int) -> None:
        self._masked_from[file, line] = min(column, self._masked_from.get((file, line), column))

    def _mask_unparsed(self, file: str) -> None:
        """With no tree to go by, mask the values in every section that could hold a secret."""
        if not any(map(may_hide, self._files.values())):
            return
        harmless = False
        for number, line in enumerate(self._lines_of(file), 1):
            if line[:1].isalpha():
                harmless = line.lower().startswith(_HARMLESS_SECTIONS)
            if not harmless:
                key = re.match(r"""\s*(["']?[\w-]+["']?:(\s+|$))?""", line)
                if key and key.end() < len(line):
                    self._mask_line(file, number, key.end() + 1)
