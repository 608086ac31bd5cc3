"""Guarding a stack, or a resource with all that is in it, against deletion and replacement."""

from __future__ import annotations

from hotplate.planning.protection import guard_of
from hotplate.problems import WrongState
from hotplate.records import Root
from hotplate.service.stacks import Stacks
from hotplate.service.views import current_instance
from hotplate.store import admission, operations, queries
from hotplate.store.database import Transaction


async def protect(stacks: Stacks, root: Root, path: str) -> None:
    """The empty path is the whole stack. A running operation heeds it too."""
    stacks.demand_own(root)

    def request(tx: Transaction) -> None:
        latest, _ = admission.for_action(tx, root.id)
        if path:
            current_instance(tx, latest, path)  # For its NotFound.
        operations.update_root(tx, root.id, protected=sorted(latest.protected | {path}))
        tx.tell(root.id)

    await stacks.runtime.database.write(root.id, request)


async def unprotect(stacks: Stacks, root: Root, path: str) -> None:
    if not stacks.tenant.is_admin:  # Who may delete any stack must be able to.
        stacks.demand_own(root)

    def request(tx: Transaction) -> None:
        latest = queries.root(tx, root.id)
        if path and path not in latest.protected:
            current_instance(tx, latest, path)
            if (guard := guard_of(path, latest.protected)) is not None:
                outer = repr(guard) if guard else "the stack"
                raise WrongState(f"{path!r} is protected as a part of {outer}. Unprotect that.")
        operations.update_root(tx, root.id, protected=sorted(latest.protected - {path}))
        tx.tell(root.id)

    await stacks.runtime.database.write(root.id, request)
