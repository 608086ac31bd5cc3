"""Ordering: whether an edge would close a cycle, and in what order unwanted instances go."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from hotplate.records import Instance

T = TypeVar("T")


def leads_to(start: T, goal: T, edges: Callable[[T], Iterable[T]]) -> bool:
    seen, frontier = {start}, [start]
    while frontier:
        node = frontier.pop()
        if node == goal:
            return True
        fresh = [other for other in edges(node) if other not in seen]
        seen.update(fresh)
        frontier += fresh
    return False


def deleted_before(unwanted: Sequence[Instance]) -> dict[str, list[str]]:
    """Map each instance's id to the ids of those that must be gone before it goes.

    An unfinished update keeps its old edges and its new ones, so the edges can form a cycle.
    Each cycle is cut where the user was least recently changed, which is the stalest edge.
    """
    by_id = {instance.id: instance for instance in unwanted}
    users: dict[str, list[str]] = {instance_id: [] for instance_id in by_id}
    for instance in unwanted:
        for used in sorted(instance.uses & by_id.keys()):
            users[used].append(instance.id)
    while True:
        try:
            TopologicalSorter(users).prepare()
        except CycleError as error:
            cycle: list[str] = error.args[1]  # Each uses the next.
            edges = itertools.pairwise(cycle)
            user, used = min(edges, key=lambda edge: by_id[edge[0]].updated_at)
            users[used].remove(user)
        else:
            return users
