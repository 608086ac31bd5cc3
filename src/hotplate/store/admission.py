"""Which request may be made while what is going on. Only protection stops a delete.

Each check belongs in its request's own transaction.
"""

from __future__ import annotations

from hotplate.problems import Busy, NotFound, Protected, WrongState
from hotplate.records import Action, Operation, Root, Status, status_of
from hotplate.store import operations, queries
from hotplate.store.database import Transaction

# Their callers count on them: a snapshot must be from before the update that follows it.
_NOT_TO_BE_OVERTAKEN = (Action.SNAPSHOT, Action.ADOPT, Action.SUSPEND, Action.RESUME)


def for_change(tx: Transaction, root_id: str, *, revives: bool) -> None:
    """An update or a restore. If it `revives`, it may call off a delete."""
    root, running = _live(tx, root_id)
    if running and running.action is Action.DELETE and not revives:
        raise WrongState("Updating a stack when it is deleting is not supported.")
    if running and running.action in _NOT_TO_BE_OVERTAKEN and not running.cancelled:
        raise _busy(root, running.action)
    if any(one.action == Action.SNAPSHOT for one in operations.queued(tx, root_id)):
        raise _busy(root, Action.SNAPSHOT)
    if root.suspended:
        raise WrongState("Updating a stack when it is suspended is not supported.")


def for_deletion(tx: Transaction, root_id: str) -> Root:
    root = queries.root(tx, root_id)
    if root.protected:
        guard = min(root.protected)
        what = f"its resource {guard!r} is" if guard else "it is"
        command = f"hotplate unprotect {root.name} {guard}".rstrip()
        raise Protected(
            f"Stack {root.name!r} cannot be deleted, as {what} protected. To allow it: {command}"
        )
    return root


def for_action(tx: Transaction, root_id: str) -> tuple[Root, Operation | None]:
    root, running = _live(tx, root_id)
    if running and running.action is Action.DELETE:
        raise WrongState(f"Stack {root.name!r} is being deleted.")
    return root, running


def for_cancel(tx: Transaction, root_id: str, *, rollback: bool) -> Operation:
    root, running = _live(tx, root_id)
    # Only an update is rolled back: as in Heat, a stray cancel cannot delete a new stack.
    if (
        running is None
        or running.action is Action.DELETE
        or running.action.is_unseen
        or (rollback and running.action is not Action.UPDATE)
    ):
        stack = queries.stack(tx, root_id)
        state = status_of(stack)
        raise WrongState(f"Cancelling update when stack is {state} is not supported.")
    if rollback and not running.undoable:
        raise WrongState(
            f"Stack {root.name!r} has no good state to roll back to. Cancel without rollback."
        )
    return running


def for_rewriting(tx: Transaction, root_id: str) -> Root:
    """Writing instances outside a job, which is safe only while no job is at work on them."""
    root, running = _live(tx, root_id)
    if running:
        raise _busy(root, running.action)
    return root


def _live(tx: Transaction, root_id: str) -> tuple[Root, Operation | None]:
    root = queries.root(tx, root_id)
    if root.is_deleted:
        raise NotFound("stack", root.name)
    last = queries.operation(tx, root_id, root.generation)
    return root, last if last.status is Status.IN_PROGRESS else None


def _busy(root: Root, action: Action) -> Busy:
    return Busy(f"Stack {root.name} already has an action ({action}) in progress.")
