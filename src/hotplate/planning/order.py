"""Ordering: whether an edge would close a cycle, and in what order unwanted instances go."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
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


def opening(nest: Instance) -> str:
    """The turn that comes after a nested stack's users, and before all that is in it."""
    return f"{nest.id}/opening"


def deleted_before(unwanted: Sequence[Instance], nests: Iterable[Instance]) -> dict[str, list[str]]:
    """Map each turn to those that must be over before it. An instance's turn is named by its id.

    `nests` include all those around them, because one that stays may lose a member that was in use.

    An unfinished update keeps its old edges and its new ones, so the edges can form a cycle.
    Each cycle is cut where the user was least recently changed, which is the stalest edge.
    """
    by_id = {instance.id: instance for instance in unwanted}
    by_stack = {nest.physical_id: nest for nest in nests}
    first_turns = {key: key for key in by_id} | {n.id: opening(n) for n in by_stack.values()}
    before: dict[str, list[str]] = {turn: [] for turn in (*by_id, *first_turns.values())}
    for instance in {**by_id, **{nest.id: nest for nest in by_stack.values()}}.values():
        is_going = instance.id in by_id
        if is_going and first_turns[instance.id] != instance.id:
            before[instance.id].append(opening(instance))
        if above := by_stack.get(instance.stack_id):
            before[first_turns[instance.id]].append(opening(above))
            if is_going and above.id in by_id:
                before[above.id].append(instance.id)
    uses = set()
    for instance in unwanted:
        for used in sorted(instance.uses & first_turns.keys()):
            before[first_turns[used]].append(instance.id)
            uses.add((instance.id, first_turns[used]))
    while True:
        try:
            TopologicalSorter(before).prepare()
        except CycleError as error:
            edges = [edge for edge in itertools.pairwise(error.args[1]) if edge in uses]
            user, used = min(edges, key=lambda edge: by_id[edge[0]].updated_at)
            before[used].remove(user)
            uses.remove((user, used))
        else:
            return before


def deletable_without(unwanted: Sequence[Instance], held: Collection[str]) -> list[Instance]:
    """Return those that can go while the objects with the `held` physical ids stay."""
    frontier = [one for one in unwanted if one.physical_id in held]
    staying = {one.id for one in frontier}
    while frontier:
        user = frontier.pop()
        used_stacks = {one.physical_id for one in unwanted if one.id in user.uses}
        for one in unwanted:
            is_used = one.id in user.uses or one.stack_id in used_stacks
            if one.id not in staying and (is_used or one.physical_id == user.stack_id):
                staying.add(one.id)
                frontier.append(one)
    return [one for one in unwanted if one.id not in staying]


def retained_along(unwanted: Sequence[Instance]) -> list[Instance]:
    """Return those that are to stay in the cloud because a nested stack around them is retained."""
    nests = {one.physical_id: one for one in unwanted if one.is_nest}

    def stays(instance: Instance) -> bool:
        above = nests.get(instance.stack_id)
        while above is not None and not above.is_retained:
            above = nests.get(above.stack_id)
        return above is not None

    return list(filter(stays, unwanted))
