"""Storing moves. Each is one transaction, and calls no cloud."""

from __future__ import annotations

from collections.abc import Sequence

from hotplate.engine.books import event_of
from hotplate.planning.moves import Rearrangement
from hotplate.records import Move, Operation
from hotplate.store import events, history, operations, queries, rewriting
from hotplate.store.database import Transaction


def read(tx: Transaction, root_id: str) -> Rearrangement:
    return Rearrangement(
        queries.stack(tx, root_id),
        queries.stacks_of(tx, root_id),
        queries.instances(tx, root_id),
        queries.root(tx, root_id).protected,
    )


def write(tx: Transaction, root_id: str, tree: Rearrangement, moves: Sequence[Move]) -> None:
    stacks = [stack for stack in tree.stacks.values() if stack.id in tree.changed]
    # New ones first, and from the top, because others refer to them.
    for stack in sorted(stacks, key=lambda one: one.id not in tree.added):
        rewriting.put_stack(tx, stack, is_new=stack.id in tree.added)
    for instance in tree.instances:
        if instance.id in tree.changed or instance.id in tree.added:
            rewriting.put_instance(tx, root_id, instance, is_new=instance.id in tree.added)
    operations.update_root(tx, root_id, protected=sorted(tree.protected), converged=False)
    for move in moves:
        history.add_move(tx, root_id, move)
        for instance in tree.at(move.new_path):
            if instance.current and not instance.part:
                event = event_of(instance, move.time, f"Moved from {move.old_path}.")
                events.add(tx, root_id, event)


def undo_for(tx: Transaction, operation: Operation, now: float) -> None:
    """Going back to a revision must find its resources at the paths that it knows them by.

    Otherwise it would delete what was moved, and make it again, empty.
    """
    if operation.undoes_moves_from is None:
        return
    if moves := history.moves(tx, operation.root_id, operation.undoes_moves_from):
        tree = read(tx, operation.root_id)
        write(tx, operation.root_id, tree, tree.undo(moves, operation.generation - 1, now))
    operations.update_operation(tx, operation, undoes_moves_from=None)
