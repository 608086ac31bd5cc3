"""Freeing what is exclusive, so that the instance that wants it now can have it."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from hotplate.engine import controls, holders
from hotplate.engine.context import resource_for
from hotplate.engine.creation import locate
from hotplate.engine.fates import Fate, foretell
from hotplate.engine.graph import Graph, Node
from hotplate.engine.removal import remove
from hotplate.engine.retrying import persist
from hotplate.engine.run import Claimant, Run
from hotplate.planning.decisions import Desired, Verb
from hotplate.records import Action, Instance, Phase, Status
from hotplate.sdk import Claim
from hotplate.values import leaves


def announce_claims(run: Run, desired: Desired, instance: Instance | None = None) -> None:
    for claim in desired.claims(instance):
        rivals = run.progress.claimants(claim, desired.region) - {desired.path}
        if rivals and not claim.shareable:
            raise holders.contested(claim, min(rivals))
        claimant = Claimant(desired.path, desired.region, claim)
        run.progress.claims.setdefault(claim.key, []).append(claimant)


async def free_claims(
    run: Run, graph: Graph, node: Node, desired: Desired, chosen: Instance | None
) -> None:
    """Have every other instance give up the claims that it no longer wants and this one does."""
    announce_claims(run, desired, chosen)
    for claim in holders.wanted_claims(run, desired, chosen):
        for holder, held in holders.of(run, desired, claim):
            if holder is chosen or (claim.shareable and holder.is_retained):
                continue
            if await _must_yield(run, graph, node, holder, held, claim):
                why = f"{desired.label} needs its {held}"
                run.awaited[node.path] = f"{holder.label} to give up its {held}"
                try:
                    if await _is_past_letting_go(run, graph, node, holder, held) or not (
                        await _detach(run, holder, held, why)
                    ):
                        await _delete_early(run, graph, desired, holder, held)
                finally:
                    del run.awaited[node.path]


async def remove_late_rivals(run: Run, taker: Desired) -> bool:
    """Delete what abandoned attempts have made since, if it holds what the taker needs."""
    has_removed = False
    for one in run.books.all():
        if one.phase is Phase.ABANDONED and one.region == taker.region and one.type in run.catalog:
            its_type = run.catalog[one.type]
            held = its_type.claims(its_type.properties.restore(one.properties))
            may_be_wanted = one.path != taker.path and one.path in run.progress.undecided
            needed = [claim for claim in taker.claims() if not (claim.shareable and may_be_wanted)]
            if any(claim.collides_with(other) for other in held for claim in needed):
                await remove(run, one, f"it came late, and is in the way of {taker.label}")
                has_removed |= one not in run.books
    return has_removed


def superseded_links(
    run: Run, desired: Desired, user: Instance, linked: Sequence[Node]
) -> list[Instance]:
    """Return what a user must leave for something new, as a port does a subnet it never named.

    Were it left until the old is deleted, its dependants would be built on what it has now.
    """
    # One that is taken back into use after a failed update is as new to the user.
    offering = [node.instance for node in linked if node.instance]

    def is_new(offer: Instance) -> bool:
        rivals = (one for one in run.books.at(offer.path) if one is not offer)
        has_left_it = any(one.id in user.uses for one in rivals)
        return offer.generation == run.generation or offer.id not in user.uses or has_left_it

    if not any(map(is_new, offering)):
        return []
    found, progress = [], run.progress
    for used in filter(None, map(run.books.with_id, sorted(user.uses))):
        is_wanted = used.id in progress.in_place or used.path in progress.undecided
        claim = None if is_wanted or used.is_retained else holders.as_claim(run, used)
        if claim and holders.detaching_property(run, user, claim):
            its_type = run.catalog[used.type]
            offers = list(its_type.offers(its_type.properties.restore(used.properties)))
            found += [used] * any(n.matches(offer) for n in desired.needs() for offer in offers)
    return found


async def leave(run: Run, user: Instance, going: Sequence[Instance]) -> None:
    for one in going:
        if claim := holders.as_claim(run, one):
            await _detach(run, user, claim, f"{one.label} is going")


async def clear_away_if_broken(run: Run, replaced: Instance) -> None:
    """Delete a broken instance as soon as its successor is ready, if nothing goes with it.

    Its users are about to move to the successor, and it may be unable to let go of them.
    """
    resource_type = run.catalog[replaced.type]
    if replaced not in run.books or not resource_type.service or resource_type.holds_data:
        return
    users = holders.users(run, replaced)
    is_tied = any(replaced.physical_id in holders.ties(run, user) for user in users)
    if users and not is_tied and await holders.is_broken(run, replaced):
        for user in users:
            run.books.doubt(user)
        await remove(run, replaced, "it has been replaced")


async def unlink_users(run: Run, going: Instance) -> None:
    """Detach what stays from an unwanted object that the cloud, not the template, tied it to."""
    with run.books.failing(going, Action.DELETE):
        for user in _linked_to(run, going):
            if user.id in run.progress.in_place:
                await leave(run, user, [going])


def _linked_to(run: Run, going: Instance) -> list[Instance]:
    """Return what the cloud may have tied to it, whichever edges were recorded."""
    going_type = run.catalog[going.type]
    if going.is_retained or not (going_type.kind and going.physical_id):
        return []
    offered = list(going_type.offers(going_type.properties.restore(going.properties)))

    def is_linked(user: Instance) -> bool:
        user_type = run.catalog[user.type]
        needs = user_type.needs(user_type.properties.restore(user.properties))
        return any(need.matches(offer) for need in needs for offer in offered)

    known = (one for one in run.books.all() if one.type in run.catalog and not one.external)
    return list(filter(is_linked, known)) if offered else []


def held_from_outside(run: Run, nest: Instance) -> set[str]:
    """Return the physical ids that its users hold on to, as they come after all that is in it."""
    held: set[str] = set()
    for user in holders.users(run, nest):
        held.update(holders.farewells(run, user))
        if run.catalog[user.type].service:
            held.update(leaf for leaf in leaves(user.properties) if isinstance(leaf, str))
    return held


async def _must_yield(
    run: Run, graph: Graph, node: Node, holder: Instance, held: Claim, claim: Claim
) -> bool:
    """Wait until it is clear whether the holder's own resource still wants the claim."""
    owner = await graph.owner_of(holder.path, node)
    # A nested stack holds no claim, so whatever does at its path is being replaced by it.
    if owner is not None and owner not in node.lineage:
        fate = await _await_fate(run, graph, node, owner, holder, held, claim)
        if fate is Fate.WANTS_IT and not claim.shareable:
            raise holders.contested(claim, owner.path)
        if fate is Fate.WANTS_IT:
            return False
        is_stuck = fate is Fate.MAY_STAY and not holders.detaching_property(run, holder, held)
        if is_stuck and holder in run.books and held in holder.claims:
            if claim.shareable:
                return False  # The cloud decides.
            raise holders.circular(holder, held)
    is_settled = holder.id in run.progress.in_place or holder in node.parts.values()
    if is_settled and not holders.only_lingers(run, holder, held):
        return False
    return holder in run.books and held in holder.claims


async def _await_fate(
    run: Run, graph: Graph, node: Node, owner: Node, holder: Instance, held: Claim, claim: Claim
) -> Fate | None:
    """Return None once the holder's resource has had as much of its turn as is needed."""
    is_resolved = await graph.wait_unless_circular(node, owner, owner.resolved)
    standing = owner.desired.claims() if owner.desired else ()  # Scaling announces none of these.
    is_wanted = any(map(claim.collides_with, standing))
    if is_wanted or owner.path in run.progress.claimants(claim, holder.region):
        return Fate.WANTS_IT
    can_detach = holders.detaching_property(run, holder, held) is not None
    if can_detach and is_resolved and owner.path == holder.path:
        return None
    # One that cannot let go is first updated or replaced by its own resource, where that can be.
    if not can_detach and await graph.wait_unless_circular(node, owner, owner.done):
        return None
    fate = await foretell(run, owner, holder, claim)
    if fate is Fate.MAY_STAY and not can_detach:
        for dependency in owner.dependencies:
            await graph.wait_unless_circular(node, dependency, dependency.done)
        return await foretell(run, owner, holder, claim)
    return fate


async def _is_past_letting_go(
    run: Run, graph: Graph, node: Node, holder: Instance, held: Claim
) -> bool:
    """A broken object may refuse to let go. That is no matter if it is on its way out anyway."""
    if holder.physical_id is None:
        async with run.locks[holder.id]:
            with run.books.failing(holder):
                if holder in run.books:
                    await locate(run, holder)
    if holder not in run.books or not holders.detaching_property(run, holder, held):
        return False
    if not await holders.is_broken(run, holder) or holder.id in run.progress.in_place:
        return False
    is_replaced = any(holder.path == one.path for one in node.lineage)
    if is_replaced or holder.path not in run.progress.undecided:
        return True
    # Its resource will look at one that has failed, and replace it.
    has_failed = not holder.was_ready or holder.status is Status.FAILED
    if has_failed and not run.catalog[holder.type].holds_data:
        return True
    owner = await graph.owner_of(holder.path, node)
    return owner is None or await foretell(run, owner, holder, held) is Fate.GOES


async def _detach(run: Run, instance: Instance, claim: Claim, why: str) -> bool:
    books, held = run.books, claim in instance.claims
    if not held and instance.physical_id and not holders.detaching_property(run, instance, claim):
        return False  # Without its lock, which it may hold while it waits for the taker.
    async with run.locks[instance.id]:
        if instance not in books or (held and claim not in instance.claims):
            return True  # It let go while we waited for the lock.
        with books.failing(instance):
            await locate(run, instance)
        name = holders.detaching_property(run, instance, claim)
        if name is None:
            return False
        with books.failing(instance):
            instance.unsettled.add(name)  # So that it takes the claim back, should it be kept.
            books.mark(instance, Action.UPDATE, Status.IN_PROGRESS, f"letting go: {why}")
            await books.commit()
            # An update that did not finish may have left it holding by other properties.
            for plain in (instance.properties, *instance.attempted):
                release = functools.partial(resource_for(run, instance, plain).release, claim)
                await persist(run, instance, release, through_conflicts=True)
        books.set_claims(instance, instance.claims - {claim})
        run.progress.disturbed |= instance.id in run.progress.in_place
        books.mark(instance, Action.UPDATE, Status.COMPLETE)
    return True


async def _delete_early(
    run: Run, graph: Graph, taker: Desired, holder: Instance, held: Claim
) -> None:
    """Delete a holder before the taker exists. Nothing goes unless all that must go can."""
    why, keeps_id = f"{taker.label} needs its {held}", holders.passes_on_its_id(holder, held)
    doomed = [holder]
    if not keeps_id:
        doomed = holders.with_doomed_users(run, holder, lambda used: holders.users(run, used))
    for instance in doomed:
        if instance.is_retained and not instance.gone:
            raise holders.retained(instance, why)
        controls.demand_permission(run, graph.nodes.get(instance.path), instance, Verb.REPLACE)
        run.demand_approval(instance if instance.is_at_stake else None, why)
        await holders.check_deletion(run, instance, taker)
    for instance in doomed:
        if instance.path in graph.nodes:
            instance.delete_hooks = []  # Its resource stays.
        whole = None if keeps_id else holders.as_claim(run, instance)
        users = holders.users(run, instance)
        # An interrupted operation may have left one on it that has since recorded its successor.
        strays = [one for one in _linked_to(run, instance) if one.was_ready and one not in users]
        for user in (*users, *(one for one in strays if one.changed_in < run.generation)):
            run.books.doubt(user)
            if user.phase is Phase.ABANDONED:
                await remove(run, user)
            elif whole:
                await _detach(run, user, whole, why)
        await remove(run, instance, why)
