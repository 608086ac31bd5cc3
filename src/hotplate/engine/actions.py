"""Suspend, resume and check: actions on what is applied, from the records alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

from hotplate.engine.context import at_rest, persist, resource_for
from hotplate.engine.failures import STILL_UNHEALTHY, Failure
from hotplate.engine.run import Run
from hotplate.engine.turns import in_turn
from hotplate.plan.order import deleted_before
from hotplate.records import Action, Instance, Phase, Status
from hotplate.sdk import ResourceError, ResourceType, State

Step = Callable[[ResourceType[Any]], Awaitable[None]]


def applied(run: Run) -> list[Instance]:
    """Return the instances that the stack's resources and their helpers stand for."""
    return [one for one in run.books.of_resources() if one.current and one.phase is Phase.MADE]


def managed(run: Run) -> list[Instance]:
    return [instance for instance in applied(run) if not (instance.external or instance.adopting)]


async def suspend(run: Run) -> list[Failure]:
    instances = managed(run)
    return await in_turn(
        instances,
        deleted_before(instances),
        lambda one: act(run, one, Action.SUSPEND, lambda resource: resource.suspend()),
    )


async def resume(run: Run) -> list[Failure]:
    instances = managed(run)
    used_by_user = defaultdict(list)
    for used, users in deleted_before(instances).items():
        for user in users:
            used_by_user[user].append(used)
    return await in_turn(
        instances,
        used_by_user,
        lambda one: act(run, one, Action.RESUME, lambda resource: resource.resume()),
    )


async def check(run: Run) -> list[Failure]:
    async def check_one(instance: Instance) -> None:
        async def step(resource: ResourceType[Any]) -> None:
            found = await at_rest(resource)
            if found.state is State.GONE:
                run.books.found_gone(instance)
            if found.state is not State.READY:
                raise ResourceError(f"{instance.physical_id} is not healthy: {found.seen}.")
            await resource.check()
            instance.gone = instance.unhealthy = False

        await act(run, instance, Action.CHECK, step)

    return await in_turn(applied(run), {}, check_one)


async def act(run: Run, instance: Instance, action: Action, step: Step) -> None:
    """Take one action's step on an instance, unless this operation has done so already."""
    if instance.acted_in != run.generation:
        await attempt(run, instance, action, step)
        complete(run, instance, action)


async def attempt(run: Run, instance: Instance, action: Action, step: Step) -> None:
    books = run.books
    with books.failing(instance, action):
        if (instance.action, instance.status) != (action, Status.IN_PROGRESS):
            # The action's status is about to hide a failure, which the next update must not miss.
            instance.doubted |= instance.status is Status.FAILED
            books.mark(instance, action, Status.IN_PROGRESS)
        if run.catalog[instance.type].has_effect:
            await books.commit()
        await persist(
            run, instance, lambda: step(resource_for(run, instance)), through_conflicts=True
        )
    books.save(instance)


def complete(run: Run, instance: Instance, action: Action) -> None:
    instance.acted_in, instance.snapshotted = run.generation, False
    if not instance.unsettled:
        instance.writes_sent_at, instance.unanswered_at = {}, None
    if instance.unhealthy:
        run.books.mark(instance, Action.CHECK, Status.FAILED, STILL_UNHEALTHY)
    else:
        run.books.mark(instance, action, Status.COMPLETE)
