"""What a request puts at stake, seeing it through, and what became of it."""

from __future__ import annotations

from hotplate.backends.base import Backend
from hotplate.problems import some_of
from hotplate.service.documents import OperationDocument, PlanDocument, StackDocument


async def see_through(
    backend: Backend, operation: OperationDocument, *, with_rollback: bool
) -> None:
    await backend.see_through(operation)
    if with_rollback:
        following = (await backend.resume(operation["stack_id"]))["operation"]
        if following["status"] == "ROLLBACK_IN_PROGRESS":
            await backend.see_through(following)


def as_left_by(operation: OperationDocument, stack: StackDocument) -> StackDocument:
    """A rollback or another request may have followed. A caller is answered for its own."""
    own = stack.copy()
    own["stack_status"], own["stack_status_reason"] = operation["status"], operation["reason"]
    own["interrupted"] = False
    return own


def at_stake(plan: PlanDocument) -> str:
    paths = list(dict.fromkeys(one["path"] for one in plan["changes"] if one["approval_id"]))
    return some_of(paths)
