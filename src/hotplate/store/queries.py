"""Reading stacks. Users see the very rows that the engine writes."""

from __future__ import annotations

import functools
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, or_, select, true

from hotplate.records import Event, Instance, Operation, Root, Stack, Status, Summary, Tenant, Wait
from hotplate.store import rows, tables
from hotplate.store.database import Transaction
from hotplate.store.errors import Fenced

# These are frequent, and building a statement costs more than running it.
_roots, _operations, _instances = tables.roots, tables.operations, tables.instances
_ID = bindparam("id", type_=_roots.c.id.type)
_ROOT = select(_roots).where(_roots.c.id == _ID)
_NAMED = select(_roots).where(_roots.c.live_name == bindparam("name")).order_by(_roots.c.id)
_STACK = select(tables.stacks).where(tables.stacks.c.id == _ID)
_ALL_NESTED = select(tables.stacks).where(tables.stacks.c.root_id == _ID, tables.stacks.c.id != _ID)
_LIVE_NESTED = _ALL_NESTED.where(tables.stacks.c.deleted_at.is_(None))
_OPERATIONS = select(_operations).where(_operations.c.root_id == _ID)
_OPERATION = _OPERATIONS.where(_operations.c.generation == bindparam("generation"))
_LATEST_OPERATION = _OPERATIONS.order_by(_operations.c.generation.desc()).limit(1)
_INSTANCES = (
    select(_instances)
    .where(_instances.c.root_id == _ID)
    .order_by(*_instances.c["created_at", "id"])
)
_RECEIPTS = select(tables.receipts).where(tables.receipts.c.root_id == _ID)
_UNFINISHED = (
    select(tables.operations.c.root_id)
    .where(tables.operations.c.status == Status.IN_PROGRESS)
    .order_by(tables.operations.c.requested_at)
)
_NEWS = (
    select(*tables.operations.c["status", "cancelled"], *tables.roots.c["protected", "epoch"])
    .join_from(tables.operations, tables.roots)
    .where(tables.roots.c.id == bindparam("root_id"))
    .where(tables.operations.c.generation == bindparam("generation"))
)


def visible(project_id: ColumnElement[str], tenant: Tenant) -> ColumnElement[bool]:
    """The condition that keeps a query to one tenant's rows."""
    return true() if tenant.sees is None else project_id.in_(sorted(tenant.sees))


def reachable(tenant: Tenant) -> ColumnElement[bool]:
    """The tenant's own roots, and for an administrator those of every Keystone project."""
    own = visible(tables.roots.c.project_id, tenant)
    return or_(own, tables.roots.c.user_id != "") if tenant.is_admin else own


def root_with_id(tx: Transaction, root_id: str, tenant: Tenant) -> Root | None:
    row = tx.connection.execute(_root_within(tenant), {"id": root_id}).one_or_none()
    return rows.root(tx.sealer, row) if row else None


@functools.lru_cache(maxsize=256)
def _root_within(tenant: Tenant) -> Select[*tuple[Any, ...]]:
    return _ROOT.where(reachable(tenant))


@functools.lru_cache(maxsize=256)
def _named_within(tenant: Tenant) -> Select[*tuple[Any, ...]]:
    return _NAMED.where(visible(_roots.c.project_id, tenant))


def roots_named(tx: Transaction, name: str, tenant: Tenant) -> list[Root]:
    """Return the live roots of a name. Only a tenant that sees several projects can get several."""
    found = tx.connection.execute(_named_within(tenant), {"name": name})
    return [rows.root(tx.sealer, row) for row in found]


def last_deleted_root(tx: Transaction, name: str, tenant: Tenant) -> Root | None:
    roots, stacks = tables.roots, tables.stacks
    row = tx.connection.execute(
        select(roots)
        .join(stacks, stacks.c.id == roots.c.id)
        .where(roots.c.name == name, roots.c.live_name.is_(None))
        .where(visible(roots.c.project_id, tenant))
        .order_by(stacks.c.deleted_at.desc())
    ).first()
    return rows.root(tx.sealer, row) if row else None


def deleted_with_instances(tx: Transaction, tenant: Tenant) -> list[Root]:
    roots = tables.roots
    query = select(roots).where(
        roots.c.live_name.is_(None),
        visible(roots.c.project_id, tenant),
        select(tables.instances.c.id).where(tables.instances.c.root_id == roots.c.id).exists(),
    )
    found = tx.connection.execute(query.order_by(roots.c.name, roots.c.id))
    return [rows.root(tx.sealer, row) for row in found]


def live_names(tx: Transaction, tenant: Tenant, most: int | None = None) -> dict[str, str]:
    """Return the names of a tenant's live roots, by id and in order."""
    roots = tables.roots
    query = (
        select(roots.c.id, roots.c.name)
        .where(roots.c.live_name.is_not(None), visible(roots.c.project_id, tenant))
        .order_by(roots.c.name, roots.c.id)
        .limit(most)
    )
    return {row.id: row.name for row in tx.connection.execute(query)}


def unfinished(tx: Transaction) -> list[str]:
    """Return the ids of the roots that have an operation in progress, longest waiting first."""
    return list(tx.connection.execute(_UNFINISHED).scalars())


def root(tx: Transaction, root_id: str) -> Root:
    return rows.root(tx.sealer, tx.connection.execute(_ROOT, {"id": root_id}).one())


def stack(tx: Transaction, stack_id: str) -> Stack:
    return rows.stack(tx.sealer, tx.connection.execute(_STACK, {"id": stack_id}).one())


def good_summary(tx: Transaction, root_id: str) -> Summary | None:
    query = select(tables.roots.c.sealed_good_summary).where(tables.roots.c.id == root_id)
    sealed = tx.connection.execute(query).scalar_one()
    return rows.summary(tx.sealer, sealed) if sealed else None


def stacks_of(tx: Transaction, root_id: str, *, with_deleted: bool = False) -> list[Stack]:
    """Return the nested stacks of a tree, each after its parent."""
    query = _ALL_NESTED if with_deleted else _LIVE_NESTED
    found = [
        rows.stack(tx.sealer, row) for row in tx.connection.execute(query, {"id": root_id}).all()
    ]
    return sorted(found, key=lambda one: (one.path.split("/"), one.created_at))


def stack_template(tx: Transaction, stack_id: str) -> dict[str, str]:
    """Return a nested stack's template, as {"file": a key in its revision} or as {"text": …}."""
    query = select(tables.stacks.c.sealed_template).where(tables.stacks.c.id == stack_id)
    return dict(tx.sealer.open(tx.connection.execute(query).scalar_one()))


def operation(tx: Transaction, root_id: str, generation: int) -> Operation:
    found = tx.connection.execute(_OPERATION, {"id": root_id, "generation": generation})
    return rows.operation(tx.sealer, found.one())


def latest_operation(tx: Transaction, root_id: str) -> Operation:
    found = tx.connection.execute(_LATEST_OPERATION, {"id": root_id})
    return rows.operation(tx.sealer, found.one())


def news_for(tx: Transaction, taken: Root, generation: int) -> tuple[bool, frozenset[str]]:
    """Return whether an operation has been overtaken or cancelled, and what is protected.

    Raises `Fenced` if another job has taken the root since.
    """
    row = tx.connection.execute(_NEWS, {"root_id": taken.id, "generation": generation}).first()
    if row is None or row.epoch != taken.epoch:
        raise Fenced
    return bool(row.cancelled or row.status != Status.IN_PROGRESS), frozenset(row.protected)


def stalls(tx: Transaction, running: Operation) -> dict[str, Wait]:
    found = _sealed_map(tx, running, _operations.c.sealed_stalls)
    return {path: Wait(*wait) for path, wait in found.items()}


def adoption(tx: Transaction, running: Operation) -> Any:
    return _sealed_map(tx, running, _operations.c.sealed_adoption)


def _sealed_map(tx: Transaction, running: Operation, column: ColumnElement[bytes]) -> Any:
    key = {"id": running.root_id, "generation": running.generation}
    sealed = tx.connection.execute(_OPERATION.with_only_columns(column), key).scalar_one()
    return tx.sealer.open(sealed) if sealed else {}


def instances(
    tx: Transaction,
    root_id: str,
    path: str | None = None,
    *,
    stack_ids: Select[str] | list[str] | None = None,
) -> list[Instance]:
    """Return the instances of a tree, or of one resource and its helpers, oldest first."""
    table, query, key = _instances, _INSTANCES, {"id": root_id}
    if path is not None:
        query = query.where(table.c.path == path)
    if stack_ids is not None:
        query = query.where(table.c.stack_id.in_(stack_ids))
    found = [rows.instance(tx.sealer, row) for row in tx.connection.execute(query, key).all()]
    unanswered = [instance for instance in found if instance.physical_id is None]
    left = tx.connection.execute(_RECEIPTS, key) if unanswered else ()
    receipts = {row.instance_id: row.sealed for row in left}
    for instance in unanswered:
        if instance.id in receipts:
            instance.physical_id = tx.sealer.open(receipts[instance.id])
    # Derived, so that the adoption and the operation that made it succeed in one commit.
    if any(instance.adopting for instance in found) and root(tx, root_id).good_revision_id:
        for instance in found:
            instance.adopting = False
    return found


def events(tx: Transaction, root_id: str, after: int = 0) -> list[Event]:
    table = tables.events
    query = select(table).where(table.c.root_id == root_id, table.c.number > after)
    found = tx.connection.execute(query.order_by(table.c.number)).all()
    return [rows.event(tx.sealer, row) for row in found]


def event_properties(tx: Transaction, event: Event) -> dict[str, Any]:
    """Return the masked properties that an event's instance had, or was being given, just then."""
    table = tables.events
    query = (
        select(table.c.sealed_properties)
        .where(table.c.root_id == event.root_id, table.c.number <= event.number)
        .where(table.c.instance_id == event.instance_id, table.c.sealed_properties.is_not(None))
        .order_by(table.c.number.desc())
    )
    sealed = tx.connection.execute(query.limit(1)).scalar()
    return dict(tx.sealer.open(sealed)) if sealed else {}
