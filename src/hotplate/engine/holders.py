"""What it takes to make an instance give a claim up. Previews and runs ask the same questions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from hotplate.engine.context import resource_for
from hotplate.engine.retrying import at_rest, persist
from hotplate.engine.run import Run
from hotplate.planning.decisions import Desired
from hotplate.records import Instance, Phase
from hotplate.sdk import Claim, ResourceError, State
from hotplate.sdk.properties import NotKnownYet, Path


def of(run: Run, desired: Desired, claim: Claim) -> list[tuple[Instance, Claim]]:
    return [held for held in run.books.holding(claim) if held[0].region == desired.region]


def wanted_claims(run: Run, desired: Desired, chosen: Instance | None) -> list[Claim]:
    """Return the claims that it lacks, with those first that cost a holder its life.

    Deleting a holder frees its other claims too, and if that is refused it has lost nothing.
    """

    def is_detached(claim: Claim) -> bool:
        return all(detaching_property(run, *held) for held in of(run, desired, claim))

    lacking = [one for one in desired.claims(chosen) if not (chosen and one in chosen.claims)]
    return sorted(lacking, key=is_detached)


def detaching_property(run: Run, instance: Instance, claim: Claim) -> str | None:
    if instance.physical_id is None or instance.phase is Phase.DELETING:
        return None
    resource_type = run.catalog[instance.type]
    for plain in (instance.properties, *instance.attempted):
        if name := resource_type.detaches(resource_type.properties.restore(plain), claim):
            return name
    return None


def only_lingers(run: Run, holder: Instance, held: Claim) -> bool:
    """Whether it has a claim that its properties no longer ask for."""
    its_type = run.catalog[holder.type]
    props = its_type.properties.restore(holder.properties)
    return its_type.goes_on_holding(props, held) and held not in its_type.claims(props)


async def is_broken(run: Run, instance: Instance) -> bool:
    if instance.physical_id is None or instance.is_retained:
        return False
    resource = resource_for(run, instance)
    waits = not (instance.was_ready or run.is_preview)  # Its build may yet fail.
    found = await persist(run, instance, lambda: at_rest(resource) if waits else resource.observe())
    return found.state in (State.FAILED, State.GONE)


def passes_on_its_id(holder: Instance, held: Claim) -> bool:
    """If the taker gets the same id, as a key pair does, the holder's users need not change."""
    return held.key == holder.physical_id


def as_claim(run: Run, instance: Instance) -> Claim | None:
    """Return what its users are asked to let go of when it is deleted."""
    kind = run.catalog[instance.type].kind
    return Claim(kind, instance.physical_id) if kind and instance.physical_id else None


def with_nests(run: Run, used: Instance) -> set[str]:
    """Return the ids that its users may have recorded: a nested stack's stands for all in it."""
    return {used.id, *(nest.id for nest in run.books.nests_above(used))}


def is_user(instance: Instance) -> bool:
    return not (instance.external or instance.is_nest)


def users(run: Run, used: Instance) -> list[Instance]:
    ids = with_nests(run, used)
    return [one for one in run.books.all() if is_user(one) and not ids.isdisjoint(one.uses)]


def with_doomed_users(
    run: Run, holder: Instance, users_of: Callable[[Instance], Iterable[Instance]]
) -> list[Instance]:
    """Return the holder and the users that must be replaced with it anyway, users first."""
    doomed: list[Instance] = []
    seen: set[str] = set()

    def visit(instance: Instance) -> None:
        seen.add(instance.id)
        # Whoever names a borrowed id is tied to the object that owns it, which stays.
        for user in () if run.catalog[instance.type].borrows_id else users_of(instance):
            needed = {*ties(run, user), *farewells(run, user)}
            if user.id not in seen and instance.physical_id in needed:
                visit(user)
        doomed.append(instance)

    visit(holder)
    return doomed


def taken_along(run: Run, going: Instance) -> list[Instance]:
    """Return the instances whose objects the cloud deletes with this one."""
    resource = resource_for(run, going)
    return [
        one for id_ in resource.takes_along(resource.props) for one in run.books.standing_for(id_)
    ]


def ties(run: Run, user: Instance) -> set[str]:
    """Return the ids that it names in properties that cannot change in place."""
    shape = run.catalog[user.type].properties
    tied = set()

    def note(kind: str, physical_id: str, path: Path) -> Any:
        if not shape.schemas()[str(path[0])].update:
            tied.add(physical_id)

    shape.map_names(user.properties, note)
    return tied


def farewells(run: Run, user: Instance) -> list[str]:
    return [] if user.is_retained else list(resource_for(run, user).needs_for_deletion())


async def check_deletion(run: Run, instance: Instance, taker: Desired | None = None) -> None:
    """Raise `ResourceError` if it must not be deleted, for this taker's sake or in its own turn."""
    if instance.physical_id is None or instance.gone or instance.type not in run.catalog:
        return
    successor = taker.props if taker and taker.type.name == instance.type else None
    resource = resource_for(run, instance)
    try:
        await persist(run, instance, lambda: resource.check_deletion(successor))
    except NotKnownYet:
        return  # The run asks again, with all the successor's values.
    except ResourceError as error:
        raise ResourceError(f"{instance.label} cannot be deleted safely. {error}") from None


def retained(instance: Instance, why: str) -> ResourceError:
    return ResourceError(f"{instance.label} would have to be deleted, but is retained: {why}.")


def circular(holder: Instance, held: Claim) -> ResourceError:
    return ResourceError(
        f"It needs the {held} of {holder.label}, which in turn waits for it. "
        "Make the change in two steps."
    )


def contested(claim: Claim, rival: str) -> ResourceError:
    return ResourceError(f"It wants the {claim}, but so does {rival}.")
