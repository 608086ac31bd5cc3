"""Recording the waits that no instance shows: those of one resource for another.

A template's own dependencies can be read from it. These are the edges that appear during the run.
"""

from __future__ import annotations

from collections.abc import Iterator

from hotplate.engine.graph import Graph
from hotplate.engine.run import Run
from hotplate.records import Operation, Wait
from hotplate.store import operations

_EVERY_S = 2  # Most are over sooner, and cost no write.
_MOST_NAMED = 3


class Stalls:
    def __init__(self, run: Run, operation: Operation) -> None:
        self._run, self._operation = run, operation
        self._waits: dict[str, Wait] = {}
        self._looked_at = run.clock()

    async def record(self, graph: Graph) -> None:
        now = self._run.clock()
        if now - self._looked_at < _EVERY_S:
            return
        self._looked_at, earlier, waits = now, self._waits, {}
        for path, what in (*_waits_in(graph), *self._run.awaited.items()):
            since = earlier[path].since if path in earlier else now
            waits[path] = Wait(self._run.books.redact(what), since)
        if waits != earlier:
            self._waits = waits
            await self._run.books.commit_with(
                lambda tx: operations.note_stalls(tx, self._operation, waits)
            )


def _waits_in(graph: Graph) -> Iterator[tuple[str, str]]:
    for node in list(graph.nodes.values()):  # A thread may be adding to them.
        if node.waiting_for and not node.done.is_set():
            others = (one for one in node.waiting_for if one.parent is not node)
            paths = [one.path for one in others if not one.done.is_set()]
            if paths:
                more = " and others" if len(paths) > _MOST_NAMED else ""
                yield node.path, f"{', '.join(paths[:_MOST_NAMED])}{more} to be ready"
