"""Freeing what is exclusive, so that the instance that wants it now can have it."""

from __future__ import annotations

from typing import Any

from hotplate.engine import controls
from hotplate.engine.context import persist, resource_for
from hotplate.engine.creation import locate
from hotplate.engine.graph import Graph, Node
from hotplate.engine.removal import remove
from hotplate.engine.run import Claimant, Run
from hotplate.plan.decisions import Desired, Verb
from hotplate.records import Action, Instance, Phase, Status
from hotplate.sdk import Claim, ResourceError, State
from hotplate.sdk.properties import Path
from hotplate.values import leaves


def announce_claims(run: Run, desired: Desired, instance: Instance | None = None) -> None:
    for claim in desired.claims(instance):
        rivals = run.progress.claimants(claim, desired.region) - {desired.path}
        if rivals and not claim.shareable:
            raise _contested(claim, min(rivals))
        claimant = Claimant(desired.path, desired.region, claim)
        run.progress.claims.setdefault(claim.key, []).append(claimant)


def refuse_retained_predecessors(run: Run, desired: Desired, chosen: Instance | None) -> None:
    """Refuse, before any write, a replacement that could only go ahead by deleting the old one."""
    for claim in desired.claims(chosen):
        for holder, held in _holders(run, desired, claim):
            is_predecessor = holder is not chosen and holder.label == desired.label
            is_firm = is_predecessor and not claim.shareable and holder.is_retained
            if is_firm and not holder.gone and _detaching_property(run, holder, held) is None:
                raise _retained(holder, f"its replacement needs its {held}")


async def free_claims(
    run: Run, graph: Graph, node: Node, desired: Desired, chosen: Instance | None
) -> None:
    """Have every other instance give up the claims that it no longer wants and this one does."""
    announce_claims(run, desired, chosen)
    for claim in desired.claims(chosen):
        if chosen and claim in chosen.claims:
            continue
        for holder, held in _holders(run, desired, claim):
            if holder is chosen or (claim.shareable and holder.is_retained):
                continue
            if await _must_yield(run, graph, node, holder, held, claim):
                why = f"{desired.label} needs its {held}"
                is_replaced = any(holder.path == one.path for one in node.lineage)
                is_leaving = is_replaced or holder.path not in run.progress.undecided
                is_leaving = is_leaving and holder.id not in run.progress.in_place
                # A broken object may refuse to let go, and is on its way out anyway.
                if (is_leaving and await _is_broken(run, holder)) or not (
                    await _detach(run, holder, held, why)
                ):
                    keeps_id = held.key == holder.physical_id
                    await _delete_early(run, graph, holder, why, keeps_id=keeps_id)


async def clear_away_if_broken(run: Run, replaced: Instance) -> None:
    """Delete a broken instance as soon as its successor is ready, if nothing goes with it.

    Its users are about to move to the successor, and it may be unable to let go of them.
    """
    resource_type = run.catalog[replaced.type]
    if replaced not in run.books or not resource_type.service or resource_type.holds_data:
        return
    users = _users(run, replaced)
    if users and not _users_tied_to(run, replaced) and await _is_broken(run, replaced):
        for user in users:
            run.books.doubt(user)
        await remove(run, replaced, "it has been replaced")


async def unlink_users(run: Run, going: Instance) -> None:
    """Detach what stays from an unwanted object that the cloud, not the template, tied it to."""
    with run.books.failing(going, Action.DELETE):
        going_type = run.catalog[going.type]
        if going.is_retained or not (going_type.kind and going.physical_id):
            return
        offered = list(going_type.offers(going_type.properties.restore(going.properties)))
        for user in run.books.all() if offered else ():
            if user.id in run.progress.in_place and not user.external:
                user_type = run.catalog[user.type]
                needs = user_type.needs(user_type.properties.restore(user.properties))
                if any(need.matches(offer) for need in needs for offer in offered):
                    claim = Claim(going_type.kind, going.physical_id)
                    await _detach(run, user, claim, f"{going.label} is going")


def held_from_outside(run: Run, nest: Instance) -> set[str]:
    """Return the physical ids that its users hold on to, as they come after all that is in it."""
    held: set[str] = set()
    for user in _users(run, nest):
        held.update(_farewells(run, user))
        if run.catalog[user.type].service:
            held.update(leaf for leaf in leaves(user.properties) if isinstance(leaf, str))
    return held


def _holders(run: Run, desired: Desired, claim: Claim) -> list[tuple[Instance, Claim]]:
    return [held for held in run.books.holding(claim) if held[0].region == desired.region]


async def _must_yield(
    run: Run, graph: Graph, node: Node, holder: Instance, held: Claim, claim: Claim
) -> bool:
    """Wait until it is clear whether the holder's own resource still wants the claim."""
    owner = await graph.owner_of(holder.path, node)
    # A nested stack holds no claim, so whatever does at its path is being replaced by it.
    if owner is not None and owner not in node.lineage:
        await graph.wait_unless_circular(node, owner, owner.resolved)
        wish = owner.sketch()
        if owner.path in run.progress.claimants(claim, holder.region) or (
            wish and any(map(claim.collides_with, wish.claims()))
        ):
            if claim.shareable:
                return False
            raise _contested(claim, owner.path)
        # One that cannot let go has to be updated or replaced by its own resource first.
        if _detaching_property(run, holder, held) is None and not (
            await graph.wait_unless_circular(node, owner, owner.done)
        ):
            raise ResourceError(
                f"It needs the {held} of {holder.label}, which in turn waits for it. "
                "Make the change in two steps."
            )
    if holder.id in run.progress.in_place or holder in node.parts.values():
        return False
    return holder in run.books and held in holder.claims


async def _is_broken(run: Run, instance: Instance) -> bool:
    if instance.physical_id is None or instance.is_retained:
        return False
    found = await persist(run, instance, resource_for(run, instance).observe)
    return found.state in (State.FAILED, State.GONE)


def _detaching_property(run: Run, instance: Instance, claim: Claim) -> str | None:
    if instance.physical_id is None or instance.phase is Phase.DELETING:
        return None
    resource_type = run.catalog[instance.type]
    for plain in (instance.properties, *instance.attempted):
        if name := resource_type.detaches(resource_type.properties.restore(plain), claim):
            return name
    return None


async def _detach(run: Run, instance: Instance, claim: Claim, why: str) -> bool:
    books, held = run.books, claim in instance.claims
    async with run.locks[instance.id]:
        if instance not in books or (held and claim not in instance.claims):
            return True  # It let go while we waited for the lock.
        with books.failing(instance):
            await locate(run, instance)
        name = _detaching_property(run, instance, claim)
        if name is None:
            return False
        with books.failing(instance):
            instance.unsettled.add(name)  # So that it takes the claim back, should it be kept.
            books.mark(instance, Action.UPDATE, Status.IN_PROGRESS, f"letting go: {why}")
            await books.commit()
            resource = resource_for(run, instance)
            await persist(run, instance, lambda: resource.release(claim), through_conflicts=True)
        books.set_claims(instance, instance.claims - {claim})
        run.progress.disturbed |= instance.id in run.progress.in_place
        books.mark(instance, Action.UPDATE, Status.COMPLETE)
    return True


async def _delete_early(
    run: Run, graph: Graph, holder: Instance, why: str, *, keeps_id: bool
) -> None:
    """Delete a holder before its successor exists.

    If the successor gets the same id, as a key pair does, the holder's users need not change.
    """
    doomed = [holder] if keeps_id else _with_doomed_users(run, holder)
    for instance in doomed:
        if instance.is_retained and not instance.gone:
            raise _retained(instance, why)
        controls.demand_permission(run, graph.nodes.get(instance.path), instance, Verb.REPLACE)
        run.demand_approval(instance if instance.is_at_stake else None, why)
    for instance in doomed:
        if instance.path in graph.nodes:
            instance.delete_hooks = []  # Its resource stays.
        kind = run.catalog[instance.type].kind
        for user in _users(run, instance):
            run.books.doubt(user)
            if user.phase is Phase.ABANDONED:
                await remove(run, user)
            elif kind and instance.physical_id and not keeps_id:
                await _detach(run, user, Claim(kind, instance.physical_id), why)
        await remove(run, instance, why)


def _with_doomed_users(run: Run, holder: Instance) -> list[Instance]:
    """Return the holder and the users that must be replaced with it anyway, users first."""
    doomed: list[Instance] = []
    seen: set[str] = set()

    def visit(instance: Instance) -> None:
        seen.add(instance.id)
        for user in _users(run, instance):
            is_doomed = _is_tied_to(run, user, instance)
            if user.id not in seen and (is_doomed or instance.physical_id in _farewells(run, user)):
                visit(user)
        doomed.append(instance)

    visit(holder)
    return doomed


def _farewells(run: Run, user: Instance) -> list[str]:
    return [] if user.is_retained else list(resource_for(run, user).needs_for_deletion())


def _users(run: Run, used: Instance) -> list[Instance]:
    """Whatever uses a nested stack may use anything in it."""
    ids = {used.id, *(nest.id for nest in run.books.nests_above(used))}
    users = (user for user in run.books.all() if not ids.isdisjoint(user.uses))
    return [user for user in users if not (user.external or user.is_nest)]


def _users_tied_to(run: Run, used: Instance) -> list[Instance]:
    return [user for user in _users(run, used) if _is_tied_to(run, user, used)]


def _is_tied_to(run: Run, user: Instance, used: Instance) -> bool:
    """Whether the user names the object in a property that cannot change in place."""
    shape = run.catalog[user.type].properties
    tied = []

    def note(kind: str, physical_id: str, path: Path) -> Any:
        if physical_id == used.physical_id and not shape.schemas()[str(path[0])].update:
            tied.append(path)

    shape.map_names(user.properties, note)
    return bool(tied)


def _retained(instance: Instance, why: str) -> ResourceError:
    return ResourceError(f"{instance.label} would have to be deleted, but is retained: {why}.")


def _contested(claim: Claim, rival: str) -> ResourceError:
    return ResourceError(f"It wants the {claim}, but so does {rival}.")
