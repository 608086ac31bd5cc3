"""What lets a stack's operations run as the user who asked for them, after their request."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, exists, insert, or_, select, update

from hotplate.store import subjects, tables
from hotplate.store.database import Transaction
from hotplate.store.errors import StoreError


@dataclass(frozen=True, slots=True, kw_only=True)
class Delegation:
    """A trust or, where none could be made, the user's own token."""

    id: str
    project_id: str
    user_id: str
    user_name: str
    created_at: float
    role_ids: frozenset[str] = frozenset()
    trustee_id: str | None = None  # None: there is only the token.
    trust_id: str | None = None  # None until Keystone has answered, and then it may still exist.
    token: str | None = field(default=None, repr=False)

    @property
    def marker(self) -> str:
        return f"hotplate-{self.id}"


def add(tx: Transaction, delegation: Delegation) -> None:
    row = {
        "id": delegation.id,
        "project_id": delegation.project_id,
        "user_id": delegation.user_id,
        "created_at": delegation.created_at,
        "condemned": False,
        "sealed": _sealed(tx, delegation),
    }
    tx.connection.execute(insert(tables.delegations), row)


def save(tx: Transaction, delegation: Delegation) -> None:
    table = tables.delegations
    statement = update(table).where(table.c.id == delegation.id)
    tx.connection.execute(statement.values(sealed=_sealed(tx, delegation)))


def remove(tx: Transaction, delegation_id: str) -> None:
    table = tables.delegations
    tx.connection.execute(delete(table).where(table.c.id == delegation_id))


def get(tx: Transaction, delegation_id: str, *, in_use: bool | None = None) -> Delegation | None:
    """With `in_use`, return it only if a stack refers to it, or only if none does."""
    table = tables.delegations
    query = select(table).where(table.c.id == delegation_id)
    if in_use is not None:
        query = query.where(_is_in_use() if in_use else ~_is_in_use())
    row = tx.connection.execute(query).one_or_none()
    return _opened(tx, row) if row else None


def condemn(tx: Transaction, delegation_id: str) -> Delegation | None:
    """Return it unless it is in use. From then on it cannot come into use."""
    table = tables.delegations
    if unused := get(tx, delegation_id, in_use=False):
        tx.connection.execute(update(table).where(table.c.id == unused.id).values(condemned=True))
    return unused


def take_up(tx: Transaction, delegation_id: str) -> None:
    """A hold normally sees to this, but a write can outlast its request, or the hold's link."""
    table = tables.delegations
    tx.lock(subjects.delegation(delegation_id), shared=True)
    query = select(table.c.id).where(table.c.id == delegation_id, ~table.c.condemned)
    if tx.connection.execute(query).first() is None:
        raise StoreError("The request's trust has been deleted meanwhile. Send it again.")


def unused_ids(tx: Transaction) -> list[str]:
    table = tables.delegations
    query = select(table.c.id).where(~_is_in_use()).order_by(table.c.created_at)
    return list(tx.connection.execute(query).scalars())


def _is_in_use() -> ColumnElement[bool]:
    users = (tables.roots, tables.queued_actions)
    return or_(*(exists().where(t.c.delegation_id == tables.delegations.c.id) for t in users))


def _sealed(tx: Transaction, delegation: Delegation) -> bytes:
    return tx.sealer.seal(
        {
            "user_name": delegation.user_name,
            "role_ids": sorted(delegation.role_ids),
            "trustee_id": delegation.trustee_id,
            "trust_id": delegation.trust_id,
            "token": delegation.token,
        }
    )


def _opened(tx: Transaction, row: Row[Any]) -> Delegation:
    fields = tx.sealer.open(row.sealed)
    fields["role_ids"] = frozenset(fields["role_ids"])
    return Delegation(
        id=row.id,
        project_id=row.project_id,
        user_id=row.user_id,
        created_at=row.created_at,
        **fields,
    )
