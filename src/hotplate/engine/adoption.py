"""Taking over objects that exist, from the data that abandoning a stack gave."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.engine.context import resource_for
from hotplate.engine.creation import new_instance
from hotplate.engine.retrying import persist
from hotplate.engine.run import Run
from hotplate.planning.decisions import Desired
from hotplate.records import Action, Instance, Phase, Status
from hotplate.sdk import ResourceError, State


async def take_over(
    run: Run, owner: Desired, desired: Desired, entry: Mapping[str, Any]
) -> Instance:
    """Return an instance for a resource's existing object, or for one of its helpers'."""
    books = run.books
    physical_id = await _part_id(run, owner, desired, entry) if desired.part else entry["id"]
    instance = new_instance(run, desired)
    instance.adopting = True
    books.set_physical_id(instance, physical_id or instance.default_name)
    books.mark(instance, Action.ADOPT, Status.IN_PROGRESS, applying=desired)

    async def step() -> None:
        resource = resource_for(run, instance)
        books.set_physical_id(instance, await resource.adopt({} if desired.part else entry["data"]))
        if resource.has_effect and resource.context.is_recorded(resource.id):
            raise ResourceError(f"The data to adopt gives {physical_id!r} to two resources.")
        if (await resource.observe()).state is State.GONE:
            raise ResourceError(f"There is no {desired.type.name} with the id {physical_id!r}.")

    with books.failing(instance):
        await persist(run, instance, step)
    instance.phase, instance.was_ready = Phase.MADE, True
    return instance


def forget_half_adopted(run: Run) -> None:
    """Their records are incomplete, and their objects not ours."""
    for instance in run.books.all():
        if instance.adopting and not instance.was_ready:
            run.books.forget(instance)


async def _part_id(run: Run, owner: Desired, part: Desired, entry: Mapping[str, Any]) -> str:
    known: Mapping[str, str] = entry["parts"]
    if not known and (cloud := run.cloud_in(owner.region)):
        known = await persist(
            run,
            None,
            lambda: owner.type.adopted_parts(cloud, owner.props, entry["id"], entry["data"]),
        )
    if part.part not in known:
        raise ResourceError(f"The data to adopt does not tell which {part.type.name} is its own.")
    return known[part.part]
