"""Stack snapshots. The copies of their data are instances, so are made and deleted as any other."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sqlalchemy import delete, insert, select, update

from hotplate.problems import NotFound
from hotplate.records import Action, Operation, Snapshot, Status
from hotplate.store import rows, tables
from hotplate.store.database import Transaction

_TABLE = tables.snapshots


def named(tx: Transaction, root_id: str, snapshot_id: str) -> Snapshot:
    snapshot = get(tx, root_id, snapshot_id)
    if snapshot is None:
        raise NotFound("snapshot", snapshot_id)
    return snapshot


def of_root(tx: Transaction, root_id: str) -> list[Snapshot]:
    query = select(_TABLE).where(_TABLE.c.root_id == root_id).order_by(_TABLE.c.created_at)
    return [_snapshot(tx, row) for row in tx.connection.execute(query)]


def get(tx: Transaction, root_id: str, snapshot_id: str | None) -> Snapshot | None:
    query = select(_TABLE).where(_TABLE.c.root_id == root_id, _TABLE.c.id == snapshot_id)
    row = tx.connection.execute(query).first()
    return _snapshot(tx, row) if row else None


def add(tx: Transaction, snapshot: Snapshot) -> None:
    tx.connection.execute(insert(_TABLE), _row(tx, snapshot))


def change(tx: Transaction, snapshot: Snapshot, **fields: Any) -> None:
    row = _row(tx, replace(snapshot, **fields))
    tx.connection.execute(update(_TABLE).where(_TABLE.c.id == snapshot.id).values(row))


def condemn(tx: Transaction, snapshot: Snapshot) -> None:
    change(tx, snapshot, action=Action.DELETE, status=Status.IN_PROGRESS, reason="")


def conclude(tx: Transaction, ended: Operation, status: Status, reason: str) -> None:
    """Pass an operation's outcome on to the snapshots that it was making or deleting."""
    if ended.action is Action.DELETE:
        touched = of_root(tx, ended.root_id)
    elif ended.action in (Action.SNAPSHOT, Action.DELETE_SNAPSHOT):
        touched = list(filter(None, [get(tx, ended.root_id, ended.snapshot_id)]))
    else:
        return
    for snapshot in touched:
        if ended.action is not Action.SNAPSHOT and status is Status.COMPLETE:
            tx.connection.execute(delete(_TABLE).where(_TABLE.c.id == snapshot.id))
        elif snapshot.status is Status.IN_PROGRESS:
            change(tx, snapshot, status=status, reason=reason)


def _row(tx: Transaction, snapshot: Snapshot) -> dict[str, Any]:
    sealed = {"name": snapshot.name, "reason": snapshot.reason, "resources": snapshot.resources}
    return {
        "id": snapshot.id,
        "root_id": snapshot.root_id,
        "revision_id": snapshot.revision_id,
        "action": snapshot.action,
        "status": snapshot.status,
        "created_at": snapshot.created_at,
        "sealed": tx.sealer.seal(sealed),
    }


def _snapshot(tx: Transaction, row: rows.AnyRow) -> Snapshot:
    return Snapshot(
        id=row.id,
        root_id=row.root_id,
        revision_id=row.revision_id,
        action=Action(row.action),
        status=Status(row.status),
        created_at=row.created_at,
        **tx.sealer.open(row.sealed),
    )
