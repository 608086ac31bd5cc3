"""The chain of steps that decided how long an operation took."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hotplate.planning.paths import lineage
from hotplate.records import Action, Status

# These go through a stack from the users to what they use.
_BACKWARDS = (Action.DELETE, Action.SUSPEND)


@dataclass(slots=True, eq=False)
class Span:
    """One action on one instance."""

    path: str
    part: str
    type: str
    action: Action
    start: float
    end: float
    status: Status = Status.IN_PROGRESS


def critical_path(
    spans: Sequence[Span], after: Mapping[str, Collection[str]], groups: Collection[str]
) -> list[Span]:
    """Go back from the span that ended last, each time to the last that it had to wait for.

    `spans` are in the order of their starts, and `after` has each path's dependencies. The members
    of `groups` may take turns.
    """
    if not spans:
        return []
    waits = _Waits(spans, after, groups)
    order = {span: place for place, span in enumerate(spans)}
    chain = [max(spans, key=lambda one: (one.end, order[one]))]
    while True:
        later = chain[-1]
        ready = [
            one for one in waits.of(later) if one.end <= later.start and order[one] < order[later]
        ]
        if not ready:
            return chain[::-1]
        chain.append(max(ready, key=lambda one: (one.end, order[one])))


class _Waits:
    def __init__(
        self, spans: Sequence[Span], after: Mapping[str, Collection[str]], groups: Collection[str]
    ) -> None:
        self._after, self._groups = after, groups
        self._forwards = [one for one in spans if one.action not in _BACKWARDS]
        self._within: dict[str, list[Span]] = defaultdict(list)
        self._users: dict[str, list[str]] = defaultdict(list)
        for span in spans:
            for path in lineage(span.path):
                self._within[path].append(span)
        for path, dependencies in after.items():
            for dependency in dependencies:
                self._users[dependency].append(path)

    def of(self, span: Span) -> Iterator[Span]:
        """Yield all that it could have waited for."""
        is_backwards, around = span.action in _BACKWARDS, list(lineage(span.path))
        yield from self._within[span.path]  # Its helpers, and a predecessor that had to give way.
        for path in around:
            if path in self._groups:
                yield from self._within[path]
        if is_backwards:
            yield from self._forwards  # The old goes only once the new is in place.
        edges, pending, seen = self._users if is_backwards else self._after, around, set(around)
        while pending:
            for path in edges.get(pending.pop(), ()):
                if path not in seen:
                    seen.add(path)
                    pending.append(path)  # It may have had nothing to do, and only pass a wait on.
                    yield from self._within.get(path, ())
