"""How large a tree will be, told from its samples before any group is expanded."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from hotplate.limits import LIMIT_KIND, MOST_PATH_BYTES, path_size
from hotplate.problems import Problem
from hotplate.sdk import Members

if TYPE_CHECKING:
    from hotplate.engine.outline import Outline

MOST_SAMPLES = 10_000


def tree_problems(root: Outline) -> Iterator[Problem]:
    if len(root.tree) - 1 > MOST_SAMPLES:
        yield Problem(f"A template may nest {MOST_SAMPLES:,} others in all.", kind=LIMIT_KIND)
    sizes = _Sizes(root)
    if (total := sizes.of(root)) > root.limits.resources:
        limit = root.limits.told("resources")
        message = f"The stack would have at least {total:,} resources, which is over {limit}."
        largest = root.blueprint.resources[max(root.types, key=lambda n: sizes.within(root, n))]
        yield root.blueprint.locate(Problem(message, largest.position, kind=LIMIT_KIND))


def within_member(outline: Outline, group: str) -> int:
    """Return how many resources a member of a group holds, if the members are alike."""
    members = outline.sample(group).outline
    if members is None or len(members.types) != 1:
        return 0
    return _Sizes(members).of(members) - 1


def path_problems(outline: Outline) -> Iterator[Problem]:
    room = MOST_PATH_BYTES - outline.prefix_size
    for name, definition in outline.blueprint.resources.items():
        if path_size(name) > room:
            message = (
                f"A resource's path may have {MOST_PATH_BYTES:,} bytes, with the names of the "
                "nested stacks around it. Shorten this name or one of those."
            )
            yield Problem(message, definition.position, kind=LIMIT_KIND)


def each_limit_once(problems: Iterable[Problem]) -> list[Problem]:
    """Once a tree's memory or time has run out, every later expression says so."""
    said: dict[str, Problem] = {}
    return [p for p in problems if p.kind != LIMIT_KIND or said.setdefault(p.message, p) is p]


class _Sizes:
    """It counts what the tree has compiled, which is cut off past a limit."""

    def __init__(self, root: Outline) -> None:
        self._compiled = set(root.tree)

    def of(self, outline: Outline) -> int:
        return len(outline.types) + sum(self.within(outline, name) for name in outline.samples)

    def within(self, outline: Outline, name: str) -> int:
        sample = outline.samples.get(name)
        if sample is None or sample.outline is None or sample.outline not in self._compiled:
            return 0
        copies = sample.contents.copies if isinstance(sample.contents, Members) else 1
        return max(copies, 1) * self.of(sample.outline)
