"""A parsed file: plain data in which every part knows where it was written."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hotplate.problems import Position


class Node:
    """A scalar, a list of nodes or a map of them. Nodes are shared, so never change one."""

    __slots__ = ("column", "file", "keys", "last_line", "line", "value")
    keys: dict[str, Node]  # Maps only: where each key was written.

    def __init__(self, value: Any, file: str, line: int, column: int, last_line: int) -> None:
        self.value = value
        self.file = file
        self.line = line
        self.column = column
        self.last_line = last_line

    @property
    def position(self) -> Position:
        return Position(self.file, self.line, self.column)

    @property
    def entries(self) -> dict[str, Node]:
        """The entries of a map. Anything else has none."""
        return self.value if type(self.value) is dict else {}

    @property
    def children(self) -> Iterable[Node]:
        """The items of a list, or the values of a map."""
        return self.value if type(self.value) is list else self.entries.values()

    def get(self, key: str) -> Node | None:
        """Return a map's entry, unless it is missing or null."""
        found = self.entries.get(key)
        return None if found is None or found.value is None else found

    def path_to(self, target: Node) -> list[str | int] | None:
        """Return the keys and indexes that lead to a node within this one."""
        if self is target:
            return []
        steps = enumerate(self.value) if type(self.value) is list else self.entries.items()
        for step, item in steps:
            if (rest := item.path_to(target)) is not None:
                return [step, *rest]
        return None

    def plain(self) -> Any:
        """Return a fresh copy of the data, without positions."""
        if type(self.value) is dict:
            return {key: item.plain() for key, item in self.value.items()}
        if type(self.value) is list:
            return [item.plain() for item in self.value]
        return self.value


class RespelledNode(Node):
    """An unquoted number that does not print as it was written, such as `0644` or `1.10`."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class _PathPosition(Position):
    path: str

    def __str__(self) -> str:
        return f"{self.file} at {self.path}" if self.path else self.file

    @property
    def brief(self) -> str:
        return self.file


class PathNode(Node):
    """A part of JSON that a program wrote on one line. Only its path helps a person to find it."""

    __slots__ = ("parent", "step")
    parent: PathNode | None
    step: str | int

    @property
    def position(self) -> Position:
        path, node = "", self
        while node.parent:
            path = (f"[{node.step}]" if isinstance(node.step, int) else f".{node.step}") + path
            node = node.parent
        return _PathPosition(self.file, self.line, self.column, path.removeprefix("."))
