"""Stack snapshots: copying the resources' data, putting it back, and deleting the copies."""

from __future__ import annotations

from typing import Any

from hotplate.engine import actions, creation
from hotplate.engine.application import apply
from hotplate.engine.choice import choose
from hotplate.engine.context import resource_for
from hotplate.engine.failures import Failure
from hotplate.engine.removal import remove_all
from hotplate.engine.retrying import at_rest, persist
from hotplate.engine.run import Run
from hotplate.engine.turns import in_turn
from hotplate.planning.decisions import Desired
from hotplate.records import Action, Instance, Snapshot
from hotplate.sdk import ResourceError, ResourceType, State
from hotplate.sdk.validation import read
from hotplate.store import snapshots
from hotplate.store.database import Transaction


async def take(run: Run, snapshot: Snapshot, revision_id: str) -> list[Failure]:
    async def copy_one(instance: Instance) -> None:
        async def step(resource: ResourceType[Any]) -> None:
            if asked := await resource.copy():
                await _make(run, snapshot, instance, *asked)

        await actions.act(run, instance, Action.SNAPSHOT, step)

    owners = [instance for instance in actions.managed(run) if not instance.part]
    failures = await actions.through_tree(run, Action.SNAPSHOT, owners, {}, copy_one)
    copies = {one.path: one.physical_id for one in _copies(run, snapshot.id) if one.current}
    resources = {
        one.path: {
            "type": one.written_type,
            "physical_id": one.physical_id,
            "action": one.action,
            "status": one.status,
            "copy_id": copies.get(one.path),
        }
        for one in owners
    }

    def record(tx: Transaction) -> None:
        if latest := snapshots.get(tx, snapshot.root_id, snapshot.id):
            # It may have waited in the queue while the stack went on to another revision.
            snapshots.change(tx, latest, resources=resources, revision_id=revision_id)

    await run.books.commit_with(record)
    return failures


async def take_stock(run: Run, snapshot: Snapshot) -> list[Failure]:
    """Look for the copies first of all, because going back to the revision may erase a disk.

    Also notice the originals that are gone. One that is only broken is restored in place.
    """

    async def notice_if_gone(instance: Instance) -> None:
        with run.books.failing(instance, Action.RESTORE):
            found = await persist(run, instance, resource_for(run, instance).observe)
        if found.state is State.GONE:
            run.books.found_gone(instance)

    async def demand(copy: Instance) -> None:
        with run.books.failing(copy):
            found = await persist(run, copy, lambda: at_rest(resource_for(run, copy)))
        if found.state is not State.READY:
            state = "is gone" if found.state is State.GONE else f"has failed ({found.seen})"
            raise Failure(copy.path, f"Its copy {copy.physical_id} {state}. Nothing was changed.")

    copies = [copy for copy in _copies(run, snapshot.id) if copy.current]
    failures = await in_turn(run.pace, copies, {}, demand)
    return failures or await in_turn(run.pace, actions.managed(run), {}, notice_if_gone)


async def refusals(run: Run, snapshot: Snapshot) -> list[Failure]:
    """Find out, before anything is deleted or overwritten, whether the data can be put back."""
    due = [one for one in _saved(run, snapshot) if one.acted_in != run.generation]

    async def check(instance: Instance) -> None:
        await _attempt(run, instance, lambda one: one.check_restore(_copy_id(snapshot, instance)))

    return await in_turn(run.pace, due, {}, check)


async def put_back(run: Run, snapshot: Snapshot) -> list[Failure]:
    """Restore the data of each resource, now that the snapshot's revision is in place."""

    async def stop(instance: Instance) -> None:
        await _attempt(run, instance, lambda one: one.before_restore())

    async def restore(instance: Instance) -> None:
        await _attempt(run, instance, lambda one: one.restore(_copy_id(snapshot, instance)))
        instance.acted_in = run.generation
        run.books.save(instance)

    async def start(instance: Instance) -> None:
        await _attempt(run, instance, lambda one: one.after_restore())
        actions.complete(run, instance, Action.RESTORE)

    saved = _saved(run, snapshot)
    due = [instance for instance in saved if instance.acted_in != run.generation]
    if saved:
        run.doubt_the_cloud()
    # In rounds, so that no guest is started on some old disks and some new.
    for instances, step in ((due, stop), (due, restore), (saved, start)):
        if failures := await in_turn(run.pace, instances, {}, step):
            return failures
    return []


async def discard(run: Run, snapshot_id: str | None) -> list[Failure]:
    return await remove_all(run, _copies(run, snapshot_id))


async def discard_all(run: Run) -> list[Failure]:
    def condemn(tx: Transaction) -> None:
        for snapshot in snapshots.of_root(tx, run.root.id):
            snapshots.condemn(tx, snapshot)

    if copies := [instance for instance in run.books.all() if instance.snapshot_id]:
        await run.books.commit_with(condemn)
    return await remove_all(run, copies)


async def _attempt(run: Run, instance: Instance, step: actions.Step) -> None:
    await actions.attempt(run, instance, Action.RESTORE, step)


def _saved(run: Run, snapshot: Snapshot) -> list[Instance]:
    return [instance for instance in actions.managed(run) if _copy_id(snapshot, instance)]


def _copy_id(snapshot: Snapshot, instance: Instance) -> str:
    saved = snapshot.resources.get(instance.path, {})
    is_same = not instance.part and saved.get("type") == instance.written_type
    return str(saved["copy_id"] or "") if is_same else ""


def _copies(run: Run, snapshot_id: str | None) -> list[Instance]:
    return [i for i in run.books.all() if i.snapshot_id and i.snapshot_id == snapshot_id]


async def _make(
    run: Run, snapshot: Snapshot, owner: Instance, copy_type: type[ResourceType[Any]], given: Any
) -> None:
    properties, faults = read(copy_type.properties, given)
    if faults:
        raise ResourceError(f"Its copy {copy_type.name} is invalid. {faults[0].message}")
    desired = Desired(
        stack_id=owner.stack_id,
        path=owner.path,
        part=f"snapshot-{snapshot.id}",
        type=copy_type,
        written_type=copy_type.name,
        region=owner.region,
        properties=properties,
        snapshot_id=snapshot.id,
    )
    try:
        copy = (await choose(run, desired)).kept or await creation.create(run, desired, set(), "")
        await apply(run, copy, desired, set(), "")
    except Failure as failure:
        raise ResourceError(failure.reason) from failure
