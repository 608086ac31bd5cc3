"""Deleting instances from their records alone. Nothing here reads a template."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from hotplate.engine import controls
from hotplate.engine.context import InstanceContext, resource_for
from hotplate.engine.creation import locate
from hotplate.engine.failures import Failure
from hotplate.engine.policies import retain_contents
from hotplate.engine.retrying import persist
from hotplate.engine.run import Run
from hotplate.engine.turns import in_turn, side_by_side
from hotplate.planning.order import deleted_before
from hotplate.records import Action, Instance, Phase, Status, is_uuid
from hotplate.sdk import ResourceError, State

_NOT_WANTED = "it is not wanted"


async def remove_all(
    run: Run, unwanted: list[Instance], first: Callable[[Instance], Awaitable[None]] | None = None
) -> list[Failure]:
    """Delete each instance as soon as its users are gone, and return the failures.

    A failure holds back only what the failed instance uses, and in a forced delete nothing.
    """

    async def step(instance: Instance) -> None:
        if first:
            await first(instance)
        await (_remove_in_time if run.is_forced else remove)(run, instance)

    async def open_nest(nest: Instance) -> None:
        if not nest.is_retained:
            await controls.around_deletion(run, nest, "pre-delete")
        if nest in run.books and not _is_being_deleted(nest):
            run.books.mark(nest, Action.DELETE, Status.IN_PROGRESS)

    if not unwanted:
        return []
    retain_contents(run.books, unwanted)
    if refusals := _refusals(run, unwanted):
        return refusals
    nests = {nest.id: nest for one in unwanted for nest in (one, *run.books.nests_above(one))}
    opened = [nest for nest in nests.values() if nest.is_nest and nest.physical_id]
    if run.progress.undecided:  # Other resources are at work, and may change the edges.
        order = deleted_before(unwanted, opened)
    else:
        order = await run.in_bulk(len(unwanted), lambda: deleted_before(unwanted, opened))
    return await in_turn(run.pace, unwanted, order, step, open_nest, goes_on=run.is_forced)


def _refusals(run: Run, unwanted: list[Instance]) -> list[Failure]:
    """They come before any deletion, for what must stay is of little use without its neighbours."""
    refused = []
    for one in unwanted:
        if one.is_at_stake and (objection := run.objection_to_losing(one, _NOT_WANTED)):
            run.books.mark(one, Action.DELETE, Status.FAILED, objection)
            refused.append(Failure.of(one))
    return refused


async def sweep(run: Run, *, last: bool) -> list[Failure]:
    """Look once more for abandoned attempts, and delete any that have landed since."""
    abandoned = [instance for instance in run.books.all() if instance.phase is Phase.ABANDONED]
    failures = await remove_all(run, abandoned)
    for instance in abandoned:
        expired = run.clock() - instance.created_at > run.limits.abandoned_s
        if instance.phase is Phase.ABANDONED and (last or expired) and not failures:
            run.books.forget(instance)
    return failures


async def finish_sweeping(run: Run) -> list[Failure]:
    """For a job that settles no deletions: see through those of objects that were never in use."""
    going = [one for one in run.books.of_resources() if one.phase is Phase.DELETING]
    return await remove_all(run, [one for one in going if not (one.was_ready or one.is_nest)])


async def settle_deletions(run: Run) -> None:
    """See interrupted deletions through, or take them back if they never began in the cloud.

    This comes before all else, because an object on its way out can take others along.
    """

    async def settle(instance: Instance) -> None:
        if instance.status is Status.COMPLETE:  # It was only waiting at its post-delete hook.
            run.books.forget(instance)
            return
        resource, started = resource_for(run, instance), run.clock()

        async def is_going() -> bool:
            return (await resource.observe()).state in (State.PENDING, State.GONE)

        async def look() -> bool:
            if resource.service and instance.current and instance.path in run.progress.undecided:
                return await InstanceContext(run, instance).settle("a delete", started, is_going)
            return await is_going()

        with run.books.failing(instance):
            going = instance.status is Status.IN_PROGRESS and await persist(run, instance, look)
        # One that holds data may only be busy, so the walk looks at it once it is at rest.
        if going and not resource.holds_data:
            run.books.found_gone(instance)
            await remove(run, instance, "its deletion had begun")
        else:
            instance.phase = Phase.MADE if instance.was_ready else Phase.CREATING
            if instance.was_ready:
                instance.unsettled.update(resource.unsettled_by_deleting(resource.props))
            run.books.doubt(instance)

    interrupted = [one for one in run.books.of_resources() if one.phase is Phase.DELETING]
    await side_by_side(map(settle, interrupted))


def forget_unmarked_attempts(run: Run) -> None:
    """With no marker, what has turned up since an earlier job gave up may be somebody else's."""
    for instance in run.books.all():
        is_abandoned = instance.phase is Phase.ABANDONED and instance.type in run.catalog
        is_unmarked = is_abandoned and not run.catalog[instance.type].marked
        has_receipt = instance.physical_id is not None
        if is_unmarked and not (has_receipt or _joins_own_objects(run, instance)):
            run.books.forget(instance)


def _joins_own_objects(run: Run, attempt: Instance) -> bool:
    """As an interface does between the stack's router and its subnet, of which it blocks both."""
    given = [value for value in attempt.properties.values() if isinstance(value, str)]
    ends = [run.books.standing_for(value) for value in given if is_uuid(value)]
    return bool(ends) and all(end and not any(one.is_retained for one in end) for end in ends)


async def remove(run: Run, instance: Instance, cause: str = "") -> None:
    books = run.books
    async with run.locks[instance.id]:
        if instance not in books:
            return
        is_stray = instance.phase is Phase.ABANDONED
        with books.failing(instance, Action.DELETE):
            if instance.is_retained:
                books.mark(instance, Action.DELETE, Status.COMPLETE, "Left in the cloud.")
            elif await locate(run, instance, Phase.DELETING if is_stray else Phase.CREATING):
                await _delete(run, instance, cause)
            elif instance.phase is Phase.ABANDONED:
                return
        books.forget(instance)


async def _remove_in_time(run: Run, instance: Instance) -> None:
    """One that hangs must not use up the time of all those after it."""
    try:
        async with asyncio.timeout(run.limits.forced_s):
            await remove(run, instance)
    except TimeoutError:
        run.books.give_up(instance, Action.DELETE, f"Gave up after {run.limits.forced_s:g} s")
        raise Failure.of(instance) from None


def _is_being_deleted(instance: Instance) -> bool:
    return (instance.action, instance.status) == (Action.DELETE, Status.IN_PROGRESS)


def _doubt_unwanted_holdings(run: Run, going: Instance) -> None:
    """They may go with it, as a root volume does, and a rollback would want them again."""
    for claim in going.claims:
        for held in run.books.standing_for(claim.key):
            is_wanted = held.id in run.progress.in_place or held.path in run.progress.undecided
            if held is not going and not is_wanted:
                run.books.doubt(held)


async def _delete(run: Run, instance: Instance, cause: str) -> None:
    books, resource = run.books, resource_for(run, instance)
    run.demand_approval(instance if instance.is_at_stake else None, cause or _NOT_WANTED)
    await controls.around_deletion(run, instance, "pre-delete")
    if instance.status is Status.FAILED:
        instance.snapshotted = False  # It has been in use since.
    if not (instance.is_nest and _is_being_deleted(instance)):
        books.mark(instance, Action.DELETE, Status.IN_PROGRESS, cause)
    for physical_id in resource.takes_along(resource.props):
        for other in books.standing_for(physical_id):
            if other.is_retained:
                raise ResourceError(f"The cloud would delete {other.label} too, which is retained.")
            if other.is_at_stake and run.guard_of(other) is not None:
                run.demand_approval(other, f"the cloud deletes it with {instance.label}")
            books.doubt(other)
            run.progress.disturbed |= other.id in run.progress.in_place
    _doubt_unwanted_holdings(run, instance)
    if instance.deletion_policy == "Snapshot" and instance.was_ready and not instance.snapshotted:
        await books.commit()
        if (await persist(run, instance, resource.observe)).state is not State.GONE:
            await persist(run, instance, resource.snapshot, through_conflicts=True)
        instance.snapshotted = True
    earlier, instance.phase = instance.phase, Phase.DELETING
    books.save(instance)
    if resource.has_effect:
        await books.commit()
        if earlier is Phase.MADE and books.journal and books.journal.is_called_off:
            # Whoever was told that the operation is called off counts on keeping this.
            instance.phase = earlier
            books.save(instance)
            run.runtime.database.news.tell([run.root.id])
            await asyncio.Event().wait()  # Until the job has read the news.

    async def step() -> None:
        await resource.delete()
        await resource.context.until("it to be gone", resource.observe_deletion)

    await persist(run, instance, step, through_conflicts=True)
    books.mark(instance, Action.DELETE, Status.COMPLETE)
    await controls.around_deletion(run, instance, "post-delete")
