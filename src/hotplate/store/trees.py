"""Finding the stacks that are nested in a root."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, Select, literal, select

from hotplate.records import Options, Root, Stack, Tenant
from hotplate.store import queries, rows, tables
from hotplate.store.database import Transaction

_roots, _stacks = tables.roots, tables.stacks

WITH_ROOTS = _stacks.join(_roots, _roots.c.id == _stacks.c.root_id)
PLACE_COLUMNS = (
    *_roots.c,
    _stacks.c.id.label("stack_id"),
    _stacks.c.name.label("stack_name"),
    *_stacks.c["path", "parent_id", "deleted_at"],
)


@dataclass(frozen=True, slots=True)
class Place:
    """Which stack of which tree. It has none of the parts that grow with the template."""

    root: Root
    id: str
    name: str
    path: str = ""
    parent_id: str | None = None
    is_deleted: bool = False

    @classmethod
    def of_root(cls, root: Root) -> Place:
        return cls(root, root.id, root.name, is_deleted=root.is_deleted)

    @classmethod
    def of(cls, root: Root, stack: Stack) -> Place:
        is_deleted = stack.deleted_at is not None
        return cls(root, stack.id, stack.name, stack.path, stack.parent_id, is_deleted)

    @property
    def is_nested(self) -> bool:
        return self.parent_id is not None

    @property
    def options(self) -> Options:
        """A nested stack shares its root's deadline, and has no rollback or tags of its own."""
        options = self.root.options
        return replace(options, rollback=False, tags=()) if self.is_nested else options

    def path_of(self, resource: str) -> str:
        return f"{self.path}/{resource}" if self.path else resource


def place(tx: Transaction, row: rows.AnyRow) -> Place:
    """Read `PLACE_COLUMNS`, for a list."""
    return _place(rows.listed_root(tx.sealer, row), row)


def _place(root: Root, row: rows.AnyRow) -> Place:
    is_deleted = root.is_deleted or row.deleted_at is not None
    return Place(root, row.stack_id, row.stack_name, row.path, row.parent_id, is_deleted)


def nested_with_id(tx: Transaction, stack_id: str, tenant: Tenant) -> Place | None:
    return _nested(tx, _stacks.c.id == stack_id, queries.reachable(tenant))


def nested_named(tx: Transaction, name: str, tenant: Tenant) -> Place | None:
    """Only a live one. The names end at random, so there is no second."""
    is_visible = queries.visible(_roots.c.project_id, tenant)
    found = _nested(tx, _stacks.c.name == name, is_visible)
    return found if found and not found.is_deleted else None


@functools.lru_cache(maxsize=64)  # A request asks for it several times, and clients poll.
def ids_down_to(stack_id: str, depth: int) -> Select[str] | list[str]:
    """A stack's id and those of the stacks in it, deleted or not, for use in an `IN`."""
    if depth == 0:
        return [stack_id]
    start = select(_stacks.c.id, literal(0).label("depth")).where(_stacks.c.id == stack_id)
    tree = start.cte(recursive=True)
    tree = tree.union_all(
        select(_stacks.c.id, tree.c.depth + 1).where(
            _stacks.c.parent_id == tree.c.id, tree.c.depth < depth
        )
    )
    return select(tree.c.id)


def down_to(tx: Transaction, stack_id: str, depth: int) -> list[Stack]:
    """Return a stack, and the live ones in it."""
    is_wanted = (_stacks.c.id == stack_id) | _stacks.c.deleted_at.is_(None)
    return _whole(tx, _stacks.c.id.in_(ids_down_to(stack_id, depth)), is_wanted)


def names_in(tx: Transaction, stack_id: str, depth: int) -> dict[str, str]:
    """Return the names of a stack and of those in it, deleted or not, by id."""
    query = select(*_stacks.c["id", "name"]).where(_stacks.c.id.in_(ids_down_to(stack_id, depth)))
    return {row.id: row.name for row in tx.connection.execute(query)}


def at_path(tx: Transaction, root_id: str, path: str) -> list[Stack]:
    """Return the newest first. A path has two stacks while one replaces the other."""
    if not path:
        return [queries.stack(tx, root_id)]
    is_there = (_stacks.c.root_id == root_id, _stacks.c.path == path)
    return _whole(tx, *is_there, _stacks.c.deleted_at.is_(None))


def _nested(tx: Transaction, *conditions: ColumnElement[bool]) -> Place | None:
    query = select(*PLACE_COLUMNS).select_from(WITH_ROOTS).where(_stacks.c.parent_id.is_not(None))
    row = tx.connection.execute(query.where(*conditions)).first()
    return _place(rows.root(tx.sealer, row), row) if row else None


def _whole(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Stack]:
    query = select(_stacks).where(*conditions).order_by(_stacks.c.created_at.desc())
    return [rows.stack(tx.sealer, row) for row in tx.connection.execute(query)]
