"""Telling when a delete and a create may be one resource under two names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from hotplate.planning.decisions import Desired, Verb
from hotplate.planning.paths import lineage
from hotplate.planning.steps import Step
from hotplate.records import Instance
from hotplate.values import UNKNOWN, same

_MOST_COMPARISONS = 20_000


def likely_renames(steps: Sequence[Step], wanted: Mapping[str, Desired]) -> list[tuple[str, str]]:
    """Return old and new paths. A nested stack stands for what is in it."""
    going: dict[str, list[Instance]] = defaultdict(list)
    for step in steps:
        old = step.instance
        is_whole = old and old.current and not (old.part or old.gone or old.external)
        if old and is_whole and step.verb is Verb.DELETE and old.path not in wanted:
            going[old.type].append(old)
    created = [wanted[s.path] for s in steps if s.verb is Verb.CREATE and s.path in wanted]
    renames: dict[str, str] = {}
    taken, compared = set[str](), 0
    for new in created:  # A nested stack comes before its resources.
        if taken.isdisjoint(lineage(new.path)) and compared < _MOST_COMPARISONS:
            compared += len(going[new.type.name])
            free = (
                old for old in going[new.type.name] if renames.keys().isdisjoint(lineage(old.path))
            )
            alike = [old for old in free if _is_alike(old, new)]
            if len(choices := [old for old in alike if old.name == new.name] or alike) == 1:
                renames[choices[0].path] = new.path
                taken.add(new.path)
    return list(renames.items())


def _is_alike(old: Instance, new: Desired) -> bool:
    if old.region != new.region or (old.is_nest and old.written_type != new.written_type):
        return False
    return _may_equal(new.type.properties.restore(old.properties).plain(), new.properties)


def _may_equal(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_may_equal(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_may_equal, old, new))
    return new is UNKNOWN or same(old, new)
