"""Deleting instances from their records alone. Nothing here reads a template."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from hotplate.engine.context import persist, resource_for
from hotplate.engine.creation import locate
from hotplate.engine.failures import Failure
from hotplate.engine.run import Run
from hotplate.plan.order import deleted_before
from hotplate.records import Action, Instance, Phase, Status
from hotplate.sdk import ResourceError, State


async def remove_all(
    run: Run, unwanted: list[Instance], first: Callable[[Instance], Awaitable[None]] | None = None
) -> list[Failure]:
    """Delete each instance as soon as its users are gone, and return the failures.

    A failure holds back only what the failed instance uses.
    """
    users = deleted_before(unwanted)
    failures: list[Failure] = []
    removals: dict[str, asyncio.Task[bool]] = {}

    async def remove_in_turn(instance: Instance) -> bool:
        if waits := [removals[user] for user in users[instance.id]]:
            await asyncio.wait(waits)
            if not all(_succeeded(wait) for wait in waits):
                return False
        try:
            if first:
                await first(instance)
            await remove(run, instance)
        except Failure as failure:
            failures.append(failure)
            return False
        return True

    async with asyncio.TaskGroup() as group:
        for instance in unwanted:
            removals[instance.id] = group.create_task(remove_in_turn(instance))
    return failures


async def sweep(run: Run, *, last: bool) -> list[Failure]:
    """Look once more for abandoned attempts, and delete any that have landed since."""
    abandoned = [instance for instance in run.books.all() if instance.phase is Phase.ABANDONED]
    failures = await remove_all(run, abandoned)
    for instance in abandoned:
        if instance.phase is Phase.ABANDONED and not failures:
            expired = run.clock() - instance.created_at > run.limits.abandoned_s
            # Without a marker, what turns up after this operation may well be somebody else's.
            if last or expired or not run.catalog[instance.type].marked:
                run.books.forget(instance)
    return failures


async def remove(run: Run, instance: Instance, cause: str = "") -> None:
    books = run.books
    async with run.locks[instance.id]:
        if instance not in books:
            return
        with books.failing(instance, Action.DELETE):
            if instance.is_retained or _is_now_external(run, instance):
                books.mark(instance, Action.DELETE, Status.COMPLETE, "Left in the cloud.")
            elif await locate(run, instance):
                await _delete(run, instance, cause)
            elif instance.phase is Phase.ABANDONED:
                return
        books.forget(instance)


def _succeeded(removal: asyncio.Task[bool]) -> bool:
    return not removal.cancelled() and removal.exception() is None and removal.result()


def _is_now_external(run: Run, instance: Instance) -> bool:
    """Whether the template refers to this very object by `external_id`, to let go of it."""
    twins = run.books.standing_for(instance.physical_id) if instance.physical_id else []
    in_place = run.progress.in_place
    return any(one.external and one.type == instance.type and one.id in in_place for one in twins)


async def _delete(run: Run, instance: Instance, cause: str) -> None:
    books, resource = run.books, resource_for(run, instance)
    if instance.status is Status.FAILED:
        instance.snapshotted = False  # It has been in use since.
    books.mark(instance, Action.DELETE, Status.IN_PROGRESS, cause)
    for physical_id in resource.takes_along(resource.props):
        for other in books.standing_for(physical_id):
            if other.is_retained:
                raise ResourceError(f"The cloud would delete {other.label} too, which is retained.")
            other.doubted = True
            books.save(other)
            run.progress.disturbed |= other.id in run.progress.in_place
    if instance.deletion_policy == "Snapshot" and instance.was_ready and not instance.snapshotted:
        await books.commit()
        if (await persist(run, instance, resource.observe)).state is not State.GONE:
            await persist(run, instance, resource.snapshot, through_conflicts=True)
        instance.snapshotted = True
    instance.phase = Phase.DELETING
    books.save(instance)
    if resource.has_effect:
        await books.commit()

    async def step() -> None:
        await resource.delete()
        await resource.context.until("it to be gone", resource.observe_deletion)

    await persist(run, instance, step, through_conflicts=True)
    books.mark(instance, Action.DELETE, Status.COMPLETE)
