"""Suspend, resume and check: actions on what is applied, from the records alone."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from hotplate.engine import drift
from hotplate.engine.context import resource_for
from hotplate.engine.failures import STILL_UNHEALTHY, Failure
from hotplate.engine.retrying import at_rest, persist
from hotplate.engine.run import Run
from hotplate.engine.turns import in_turn
from hotplate.planning.order import deleted_before
from hotplate.planning.steps import Difference
from hotplate.records import Action, Instance, Status
from hotplate.sdk import ResourceError, ResourceType, State

Step = Callable[[ResourceType[Any]], Awaitable[None]]


def applied(run: Run) -> list[Instance]:
    """Return the instances that the stack's resources and their helpers stand for."""
    return [one for one in run.books.of_resources() if one.is_applied]


def managed(run: Run) -> list[Instance]:
    return [instance for instance in applied(run) if not (instance.external or instance.adopting)]


async def suspend(run: Run) -> list[Failure]:
    instances = managed(run)
    order = deleted_before(instances, run.books.nests())
    return await through_tree(
        run,
        Action.SUSPEND,
        instances,
        order,
        lambda one: act(run, one, Action.SUSPEND, lambda resource: resource.suspend()),
    )


async def resume(run: Run) -> list[Failure]:
    instances = managed(run)
    forward = deleted_before(instances, run.books.nests())
    backward: dict[str, list[str]] = {turn: [] for turn in forward}
    for later, turns in forward.items():
        for turn in turns:
            backward[turn].append(later)
    return await through_tree(
        run,
        Action.RESUME,
        instances,
        backward,
        lambda one: act(run, one, Action.RESUME, lambda resource: resource.resume()),
    )


async def through_tree(
    run: Run,
    action: Action,
    instances: list[Instance],
    order: Mapping[str, Sequence[str]],
    step: Callable[[Instance], Awaitable[None]],
) -> list[Failure]:
    """Take a step on each object. A nested stack is done when all that is in it is."""
    books = run.books
    nests = [one for one in instances if one.is_nest and one.acted_in != run.generation]
    nests.sort(key=lambda nest: nest.path.count("/"))
    for nest in nests:
        if (nest.action, nest.status) != (action, Status.IN_PROGRESS):
            books.mark(nest, action, Status.IN_PROGRESS)
    objects = [one for one in instances if not one.is_nest]
    failures = await in_turn(run.pace, objects, order, step)
    behind = [one for one in objects if one.acted_in != run.generation]
    unfinished = {nest.id for one in behind for nest in books.nests_above(one)}
    for nest in reversed(nests):
        if nest.id not in unfinished:
            nest.unhealthy &= action is not Action.CHECK
            complete(run, nest, action)
    return failures


async def check(run: Run) -> list[Failure]:
    async def check_one(instance: Instance) -> None:
        async def step(resource: ResourceType[Any]) -> None:
            found = await at_rest(resource)
            if found.state is State.GONE:
                run.books.found_gone(instance)
            if found.state is not State.READY:
                raise ResourceError(f"{instance.physical_id} is not healthy: {found.seen}.")
            finding = await drift.compare(instance, resource, found, run)
            instance.drifted = bool(finding.drifts)
            await resource.check()
            if differences := drift.differences(run, finding):
                raise ResourceError("; ".join(map(_told, differences)))
            instance.gone = instance.unhealthy = False

        await act(run, instance, Action.CHECK, step)

    return await through_tree(run, Action.CHECK, applied(run), {}, check_one)


def _told(difference: Difference) -> str:
    old, new = difference.old, difference.new
    if isinstance(old, list) and isinstance(new, list):  # What they share would crowd the rest out.
        only = [one for one in old if one not in new], [one for one in new if one not in old]
        if any(only):
            return f"'{difference.name}': missing {only[0]!r:.200}, extra {only[1]!r:.200}"
    return f"'{difference.name}': expected {old!r:.200}, got {new!r:.200}"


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
