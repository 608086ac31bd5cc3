"""A parsed file: plain data in which every part knows where it was written."""

from __future__ import annotations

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

    def get(self, key: str) -> Node | None:
        """Return a map's entry, unless it is missing or null."""
        found = self.entries.get(key)
        return None if found is None or found.value is None else found

    def plain(self) -> Any:
        """Return a fresh copy of the data, without positions."""
        if type(self.value) is dict:
            return {key: item.plain() for key, item in self.value.items()}
        if type(self.value) is list:
            return [item.plain() for item in self.value]
        return self.value
