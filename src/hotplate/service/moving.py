"""Renaming a resource, also into or out of a nested stack, so that the next update keeps it."""

from __future__ import annotations

from hotplate.engine import moving
from hotplate.limits import MOST_NESTING, MOST_PATH_BYTES, path_size
from hotplate.planning.moves import Rearrangement
from hotplate.planning.paths import is_within
from hotplate.problems import BadInput, NotFound, Problem, WrongState, closest
from hotplate.records import Move, Root
from hotplate.service.stacks import Stacks
from hotplate.store import admission
from hotplate.store.database import Transaction


async def move(stacks: Stacks, root: Root, old_path: str, new_path: str) -> None:
    stacks.demand_own(root)

    def request(tx: Transaction) -> None:
        latest = admission.for_rewriting(tx, root.id)
        if latest.suspended:
            raise WrongState("A stack that is suspended must be resumed before anything is moved.")
        tree = moving.read(tx, root.id)
        _check(tree, old_path, new_path)
        wish = Move(old_path, new_path, latest.generation, stacks.runtime.clock())
        tree.move(wish)
        moving.write(tx, root.id, tree, [wish])

    await stacks.runtime.database.write(root.id, request)


def _check(tree: Rearrangement, old_path: str, new_path: str) -> None:
    is_taken = tree.is_taken
    if not is_taken(old_path):
        meant = closest(old_path, {one.path for one in tree.instances} - {old_path})
        problem = Problem(f"The stack has made nothing for {old_path!r}.", None, meant)
        raise NotFound("resource", old_path, problem)
    names = new_path.split("/")
    if not all(names) or len(names) > MOST_NESTING + 1 or path_size(new_path) > MOST_PATH_BYTES:
        raise BadInput(f"{new_path!r:.100} is not a path. Write one like web, or app/web.")
    if is_within(new_path, old_path):
        raise BadInput(f"{old_path!r} cannot be moved onto or into itself.")
    if is_taken(new_path):
        raise WrongState(f"The stack has {new_path!r} already. Move or remove that first.")
    region = None
    for depth in range(1, len(names)):
        outer = "/".join(names[:depth])
        nest = tree.nest_at(outer)
        if nest is None and is_taken(outer):
            raise WrongState(f"{outer!r} is not a nested stack, so nothing can be moved into it.")
        inner = (one for one in tree.instances if nest and one.stack_id == nest.physical_id)
        region = next((one.region for one in inner), tree.at(old_path)[0].region)
    if region != tree.at(old_path)[0].region:
        raise WrongState(f"{new_path!r} is in another region, where the object cannot go.")
