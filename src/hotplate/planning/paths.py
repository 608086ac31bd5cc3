"""Resources' paths, such as fleet/0/vm. The empty one is the root stack's."""

from __future__ import annotations


def path_in(nest: str, name: str) -> str:
    return f"{nest}/{name}" if nest else name


def is_within(path: str, outer: str) -> bool:
    return not outer or path == outer or path.startswith(f"{outer}/")


def lineage(path: str) -> list[str]:
    """Return the paths of the nested stacks around a resource, and then its own."""
    return [*(path[:index] for index, letter in enumerate(path) if letter == "/"), path]
