"""An operation as spans of time, read from its events. These documents are internal."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline
from hotplate.planning.critical_path import Span, critical_path
from hotplate.planning.paths import path_in
from hotplate.problems import NotFound
from hotplate.records import Action, Event, Operation, Root, Stack, Status, status_of
from hotplate.sdk import Members, NestType
from hotplate.service.directory import Directory
from hotplate.service.graphs import sibling_edges
from hotplate.service.validation import outline_of
from hotplate.store import overviews, queries, revisions
from hotplate.store.database import Transaction
from hotplate.template import Sources

_MOST_OPERATIONS = 200


@dataclass(frozen=True, slots=True)
class _Facts:
    operations: list[tuple[Operation, float | None]]
    chosen: Operation
    ended_at: float | None
    events: list[Event]
    stacks: list[Stack]
    recorded: Mapping[str, set[str]]
    earlier: Sources | None  # Its revision, if the stack's records are of a later one.


async def timeline(stacks: Directory, root: Root, number: int | None) -> dict[str, Any]:
    """Without a number it is the latest operation's."""
    runtime = stacks.runtime
    facts = await runtime.database.read(lambda tx: _read(tx, root, number))
    work = functools.partial(_timeline, facts, runtime.catalog, runtime.clock())
    return await runtime.compute(root.project_id, work)


def _read(tx: Transaction, root: Root, number: int | None) -> _Facts:
    operations = overviews.operations(tx, root.id, _MOST_OPERATIONS)
    found = next((pair for pair in operations if number in (None, pair[0].generation)), None)
    if found is None:
        raise NotFound("operation", str(number))
    chosen, ended_at = found
    revision_id = chosen.revision_id
    return _Facts(
        operations,
        chosen,
        ended_at,
        overviews.events_between(tx, root.id, chosen.requested_at, ended_at),
        [queries.stack(tx, root.id), *queries.stacks_of(tx, root.id, with_deleted=True)],
        sibling_edges(queries.instances(tx, root.id)),
        revisions.get(tx, revision_id) if revision_id and revision_id != root.revision_id else None,
    )


def _timeline(facts: _Facts, catalog: Catalog, now: float) -> dict[str, Any]:
    start, end = facts.chosen.requested_at, facts.ended_at or now
    nests = {stack.path for stack in facts.stacks}
    spans = _spans(facts.events, end)
    groups = {one.path for one in spans if _takes_turns(one.type, catalog)}
    leaves = [one for one in spans if one.path not in nests]
    paths = {one.path for one in spans}
    critical = critical_path(leaves, _edges(facts, catalog, paths), groups)
    steps = {span: step for step, span in enumerate(critical, 1)}
    return {
        "operations": [_operation(one, ended_at) for one, ended_at in facts.operations],
        "operation": _operation(facts.chosen, facts.ended_at),
        "seconds": end - start,
        "spans": [
            {
                "path": one.path,
                "part": one.part,
                "resource_type": one.type,
                "resource_status": status_of(one),
                "is_nest": one.path in nests,
                "start": one.start - start,
                "end": one.end - start,
                "critical_step": steps.get(one),
            }
            for one in spans
        ],
    }


def _operation(operation: Operation, ended_at: float | None) -> dict[str, Any]:
    return {
        "number": operation.generation,
        "status": status_of(operation),
        "reason": operation.reason,
        "requested_at": operation.requested_at,
        "ended_at": ended_at,
    }


def _spans(events: Iterable[Event], end: float) -> list[Span]:
    """An event that only adds a remark repeats its instance's status, and so changes nothing."""
    spans: list[Span] = []
    unended: dict[str | None, Span] = {}
    for event in (one for one in events if one.action is not Action.SIGNAL):
        span = unended.get(event.instance_id)
        if event.status is not Status.IN_PROGRESS:
            if span:
                span.end, span.status = event.time, event.status
                del unended[event.instance_id]
        elif span is None or span.action is not event.action:
            if span:
                span.end = event.time
            span = Span(event.path, event.part, event.type, event.action, event.time, end)
            unended[event.instance_id] = span
            spans.append(span)
    return spans


def _takes_turns(type_name: str, catalog: Catalog) -> bool:
    if type_name not in catalog:
        return False
    its_type = catalog[type_name]
    return issubclass(its_type, NestType) and its_type.update_policies is not None


def _edges(facts: _Facts, catalog: Catalog, paths: Collection[str]) -> dict[str, set[str]]:
    edges: dict[str, set[str]] = defaultdict(set)
    if facts.earlier:
        outline = outline_of(facts.earlier, catalog, is_stored=True)
        for nest in {path.rpartition("/")[0] for path in paths}:
            inner = _outline_at(outline, nest)
            for name, before in inner.after.items() if inner else ():
                edges[path_in(nest, name)] = {path_in(nest, one) for one in before}
    else:
        for stack in facts.stacks:
            for name, listed in stack.summary.resources.items():
                before = {path_in(stack.path, one) for one in listed.depends_on}
                edges[path_in(stack.path, name)] |= before
    for path, used in facts.recorded.items():
        edges[path] |= used
    return edges


def _outline_at(outline: Outline, nest: str) -> Outline | None:
    is_group = False
    for name in filter(None, nest.split("/")):
        if is_group and name not in outline.types:  # Its one sample stands for every member.
            name = next(iter(outline.types), name)
        sample = outline.sample(name) if outline.is_nest(name) else None
        if sample is None or sample.outline is None:
            return None
        outline, is_group = sample.outline, isinstance(sample.contents, Members)
    return outline
