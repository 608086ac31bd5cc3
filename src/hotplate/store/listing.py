"""Lists of stacks and events: filtered, sorted and paged before any row is decrypted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    Table,
    and_,
    case,
    false,
    func,
    or_,
    select,
    true,
    tuple_,
)

from hotplate.records import Action, Event, Stack, Status, Tenant
from hotplate.store import queries, rows, tables, trees
from hotplate.store.database import Transaction
from hotplate.store.trees import Place

K = TypeVar("K")
StackKey = Literal["name", "status", "created_at", "changed_at"]
EventKey = Literal["time", "type"]
Condition = ColumnElement[bool]

STACK_TYPE = "OS::Heat::Stack"  # Of a stack's own events, which are stored with none.

_roots, _stacks, _events = tables.roots, tables.stacks, tables.events
_ROOTS_ALONE = _stacks.join(_roots, _roots.c.id == _stacks.c.id)
_STACK_KEYS: dict[StackKey, ColumnElement[Any]] = {
    "name": func.lower(_stacks.c.name),
    "status": _stacks.c.status,
    "created_at": _stacks.c.created_at,
    "changed_at": func.coalesce(_stacks.c.changed_at, 0),  # A null would compare with no marker.
}
_EVENT_TYPE = func.coalesce(func.nullif(_events.c.type, ""), STACK_TYPE)
_EVENT_NAME = case(
    (_events.c.path == "", _stacks.c.name),
    (_stacks.c.path == "", _events.c.path),
    else_=func.substr(_events.c.path, func.length(_stacks.c.path) + 2),
)
# Not by the clock: whoever polls with a marker must miss no event that commits later.
_EVENT_KEYS: dict[EventKey, ColumnElement[Any]] = {"time": _events.c.number, "type": _EVENT_TYPE}


@dataclass(frozen=True, slots=True)
class Paging(Generic[K]):
    keys: tuple[K, ...] = ()  # Then by age.
    descending: bool = False
    after: str | None = None  # An id. One that names nothing is ignored.
    limit: int | None = None


@dataclass(frozen=True, slots=True)
class States:
    """One of the actions, and one of the statuses, each of which may name an action too."""

    actions: tuple[str, ...] = ()
    statuses: tuple[tuple[str | None, str], ...] = ()

    def admit(self, action: Action, status: Status) -> bool:
        has_status = (action, status) in self.statuses or (None, status) in self.statuses
        return (not self.actions or action in self.actions) and (not self.statuses or has_status)


@dataclass(frozen=True, slots=True, kw_only=True)
class StackFilter:
    """All must hold. An empty one asks nothing."""

    ids: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    project_ids: tuple[str, ...] = ()
    user_names: tuple[str, ...] = ()
    parent_ids: tuple[str, ...] = ()
    timeouts_mins: tuple[int, ...] = ()
    rollback: bool | None = None
    states: States = States()
    with_all_tags: frozenset[str] = frozenset()
    with_any_tag: frozenset[str] = frozenset()
    without_all_tags: frozenset[str] = frozenset()
    without_any_tag: frozenset[str] = frozenset()
    or_deleted: bool = False
    or_nested: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class EventFilter:
    names: tuple[str, ...] = ()  # Of resources, or of stacks for their own events.
    depth: int = 0  # How many levels of nested stacks to take in, deleted ones too.
    types: tuple[str, ...] = ()
    states: States = States()


@dataclass(frozen=True, slots=True)
class Entry:
    """What a list shows of a stack. It leaves out the parts that grow with the template."""

    place: Place
    action: Action
    status: Status
    reason: str
    created_at: float
    changed_at: float | None
    deleted_at: float | None


def stacks(
    tx: Transaction, tenant: Tenant, wanted: StackFilter, paging: Paging[StackKey]
) -> list[Entry]:
    reachable = queries.reachable(tenant)
    keys = [*(_STACK_KEYS[key] for key in paging.keys), _stacks.c.created_at, _stacks.c.id]
    marker = select(*keys).select_from(trees.WITH_ROOTS)
    marker = marker.where(reachable, _stacks.c.id == paging.after)
    shown = ("action", "status", "sealed_reason", "created_at", "changed_at")
    query = select(*trees.PLACE_COLUMNS, *_stacks.c[shown]).select_from(_source(wanted))
    query = _paged(tx, query.where(reachable, *_stack_conditions(wanted)), keys, marker, paging)
    return [
        Entry(
            trees.place(tx, row),
            Action(row.action),
            Status(row.status),
            rows.reason(tx.sealer, row.sealed_reason),
            row.created_at,
            row.changed_at,
            row.deleted_at,
        )
        for row in tx.connection.execute(query)
    ]


def whole(tx: Transaction, stack_ids: Sequence[str]) -> dict[str, Stack]:
    found = tx.connection.execute(select(_stacks).where(_stacks.c.id.in_(stack_ids)))
    return {row.id: rows.listed_stack(tx.sealer, row) for row in found}


def count_stacks(tx: Transaction, tenant: Tenant, wanted: StackFilter) -> int:
    conditions = (queries.reachable(tenant), *_stack_conditions(wanted))
    query = select(func.count()).select_from(_source(wanted)).where(*conditions)
    return tx.connection.execute(query).scalar_one()


def events(
    tx: Transaction, place: Place, wanted: EventFilter, paging: Paging[EventKey]
) -> list[Event]:
    keys = [_EVENT_KEYS[key] for key in dict.fromkeys((*paging.keys, "time"))]
    marker = select(*keys).where(_is_event(place.root.id, paging.after or ""))
    query = select(_events).join(_stacks, _stacks.c.id == _events.c.stack_id)
    query = query.where(
        _events.c.root_id == place.root.id,
        _events.c.stack_id.in_(trees.ids_down_to(place.id, wanted.depth)),
        _events.c.part == "",
        _among(_EVENT_NAME, wanted.names),
        _among(_EVENT_TYPE, wanted.types),
        _in_states(_events, wanted.states),
    )
    found = tx.connection.execute(_paged(tx, query, keys, marker, paging)).all()
    return [rows.event(tx.sealer, row) for row in found]


def event(tx: Transaction, root_id: str, event_id: str) -> Event | None:
    row = tx.connection.execute(select(_events).where(_is_event(root_id, event_id))).one_or_none()
    return rows.event(tx.sealer, row) if row else None


def _is_event(root_id: str, event_id: str) -> Condition:
    number = Event.number_of(event_id, root_id)
    return and_(_events.c.root_id == root_id, _events.c.number == number)


def _paged(
    tx: Transaction,
    query: Select[*tuple[Any, ...]],
    keys: Sequence[ColumnElement[Any]],
    marker: Select[*tuple[Any, ...]],
    paging: Paging[Any],
) -> Select[*tuple[Any, ...]]:
    if paging.after and (values := tx.connection.execute(marker).first()):
        place, start = tuple_(*keys), tuple(values)
        query = query.where(place < start if paging.descending else place > start)
    order = [key.desc() if paging.descending else key for key in keys]
    return query.order_by(*order).limit(paging.limit)


def _source(wanted: StackFilter) -> FromClause:
    return trees.WITH_ROOTS if wanted.or_nested else _ROOTS_ALONE


def _stack_conditions(wanted: StackFilter) -> Iterator[Condition]:
    yield _among(_stacks.c.id, wanted.ids)
    yield _among(_stacks.c.name, wanted.names)
    yield _among(_stacks.c.parent_id, wanted.parent_ids)
    yield _among(_roots.c.project_id, wanted.project_ids)
    yield _among(_roots.c.user_name, wanted.user_names)
    yield _among(_roots.c.timeout_mins, wanted.timeouts_mins)
    yield _in_states(_stacks, wanted.states)
    if wanted.rollback is not None:
        rolls_back = and_(_stacks.c.parent_id.is_(None), _roots.c.rollback)
        yield rolls_back if wanted.rollback else ~rolls_back
    if not wanted.or_deleted:
        yield and_(_roots.c.live_name.is_not(None), _stacks.c.deleted_at.is_(None))
    if tags := wanted.with_all_tags:
        yield _count_of(tags) == len(tags)
    if tags := wanted.with_any_tag:
        yield _count_of(tags) > 0
    if tags := wanted.without_all_tags:
        yield _count_of(tags) < len(tags)
    if tags := wanted.without_any_tag:
        yield _count_of(tags) == 0


def _count_of(tags: frozenset[str]) -> ColumnElement[int]:
    """How many of the tags a stack has. A nested one has none."""
    table = tables.stack_tags
    has = (table.c.root_id == _stacks.c.id, table.c.tag.in_(tags))
    return select(func.count()).select_from(table).where(*has).scalar_subquery()


def _in_states(table: Table, states: States) -> Condition:
    pairs = [pair for pair in states.statuses if pair[0]]
    alone = [status for action, status in states.statuses if not action]
    as_pair = tuple_(table.c.action, table.c.status).in_(pairs) if pairs else false()
    has_status = or_(as_pair, table.c.status.in_(alone)) if states.statuses else true()
    return and_(_among(table.c.action, states.actions), has_status)


def _among(column: ColumnElement[Any], values: Sequence[object]) -> Condition:
    return column.in_(values) if values else true()
