"""Puts names after the ones that they need, without recursion: a chain can be very long."""

from __future__ import annotations

from collections.abc import Collection, Mapping


def dependencies_first(needs: Mapping[str, Collection[str]]) -> tuple[list[str], list[list[str]]]:
    """Return every name in order, and cycles that share no name. The order is repeatable."""
    done: dict[str, None] = {}
    cycles: list[list[str]] = []
    reported_below = 0  # Depths in the path, below this one, may be in a reported cycle.
    for start in needs:
        if start in done:
            continue
        path = [start]
        depths = {start: 0}
        remaining = [iter(sorted(needs[start]))]
        while path:
            name = next(remaining[-1], None)
            if name is None:
                remaining.pop()
                del depths[path[-1]]
                done[path.pop()] = None
                reported_below = min(reported_below, len(path))
            elif name in depths:
                if depths[name] >= reported_below:
                    cycles.append(path[depths[name] :])
                    reported_below = len(path)
            elif name not in done:
                depths[name] = len(path)
                path.append(name)
                remaining.append(iter(sorted(needs[name])))
    return list(done), cycles
