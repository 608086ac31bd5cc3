"""The revisions that a stack has been aimed at, and the moves between them."""

from __future__ import annotations

from sqlalchemy import func, insert, select

from hotplate.records import Action, Move, Operation, Status
from hotplate.store import rows, tables
from hotplate.store.database import Transaction

_operations, _moves = tables.operations, tables.moves
_IS_CHANGE = _operations.c.action.in_([action for action in Action if not action.queues])


def changes(tx: Transaction, root_id: str) -> list[Operation]:
    """Return the operations that do more than act on what is applied, oldest first."""
    query = select(_operations).where(_operations.c.root_id == root_id, _IS_CHANGE)
    found = tx.connection.execute(query.order_by(_operations.c.generation))
    return [rows.operation(tx.sealer, row) for row in found]


def last_change(tx: Transaction, root_id: str) -> Operation:
    query = select(_operations).where(_operations.c.root_id == root_id, _IS_CHANGE)
    latest = query.order_by(_operations.c.generation.desc()).limit(1)
    return rows.operation(tx.sealer, tx.connection.execute(latest).one())


def last_reached(tx: Transaction, root_id: str, revision_id: str) -> int:
    """Return the generation in which a revision was last in place, or failing that aimed at."""
    aimed = select(func.max(_operations.c.generation)).where(
        _operations.c.root_id == root_id, _operations.c.revision_id == revision_id
    )
    reached = tx.connection.execute(aimed.where(_operations.c.status == Status.COMPLETE)).scalar()
    return int(reached or tx.connection.execute(aimed).scalar_one())


def moves(tx: Transaction, root_id: str, from_generation: int = 0) -> list[Move]:
    query = select(_moves).where(
        _moves.c.root_id == root_id, _moves.c.generation >= from_generation
    )
    found = tx.connection.execute(query.order_by(_moves.c.number))
    return [Move(row.old_path, row.new_path, row.generation, row.moved_at) for row in found]


def has_unapplied_moves(tx: Transaction, root_id: str) -> bool:
    """Whether the records have paths that no template has been applied to yet."""
    succeeded = select(func.coalesce(func.max(_operations.c.generation), 0)).where(
        _operations.c.root_id == root_id, _IS_CHANGE, _operations.c.status == Status.COMPLETE
    )
    later = select(_moves.c.number).where(
        _moves.c.root_id == root_id, _moves.c.generation >= succeeded.scalar_subquery()
    )
    return tx.connection.execute(later.limit(1)).first() is not None


def undone_unasked(tx: Transaction, root_id: str) -> list[Move]:
    """Return the latest moves, if an automatic rollback made them to take the user's back."""
    logged = moves(tx, root_id)
    following = select(_operations).where(
        _operations.c.root_id == root_id,
        _operations.c.generation == (logged[-1].generation + 1 if logged else 0),
    )
    row = tx.connection.execute(following).one_or_none() if logged else None
    if row is None or not rows.operation(tx.sealer, row).is_automatic_rollback:
        return []
    return [move for move in logged if move.generation == logged[-1].generation]


def add_move(tx: Transaction, root_id: str, move: Move) -> None:
    tx.connection.execute(
        insert(_moves).values(
            root_id=root_id,
            generation=move.generation,
            old_path=move.old_path,
            new_path=move.new_path,
            moved_at=move.time,
        )
    )
