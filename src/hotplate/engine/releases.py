"""The handovers that a run would make, foreseen from a preview's decisions."""

from __future__ import annotations

import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hotplate.engine import holders
from hotplate.engine.pace import unhurried
from hotplate.engine.run import Run
from hotplate.planning.decisions import Decision, Desired, Verb
from hotplate.planning.order import leads_to
from hotplate.problems import BadInput, Problem
from hotplate.records import Instance, Phase
from hotplate.sdk import Claim, ResourceError
from hotplate.values import is_known, leaves


@dataclass(frozen=True, slots=True)
class Release:
    holder: Instance  # Gives something up before its taker has it.
    claim: Claim  # What the taker needs.
    taker: str  # The label of the resource that needs it.
    deletes: bool  # The holder is deleted ahead of its successor, not merely detached.


async def foresee(
    run: Run,
    decided: Sequence[tuple[Desired, Decision]],
    after: Mapping[str, Collection[str]] | None = None,
) -> list[Release]:
    """Return what would be detached or deleted early. Raise `BadInput` with all that is refused.

    `decided` has every resource and helper of the tree, in dependency order. `after` has the paths
    that each path depends on; without it, only the cycles that releases alone make are found.
    """
    foresight = await run.in_bulk(len(decided), lambda: _Foresight(run, decided))
    async for desired, decision in unhurried(decided):
        await foresight.free_claims(desired, decision)
    foresight.refuse_cycles(after or {})
    await foresight.check_deletions()
    if foresight.refusals:
        raise BadInput(Problem(run.books.redact(text)) for text in foresight.refusals)
    return foresight.releases


class _Foresight:
    """Follows `handover.free_claims`, with decisions in place of waiting for other resources."""

    def __init__(self, run: Run, decided: Sequence[tuple[Desired, Decision]]) -> None:
        self._run, self._users = run, _Users(run)
        self.releases: list[Release] = []
        self.refusals: dict[str, None] = {}
        self._wishes: dict[str, list[tuple[Desired, Decision]]] = defaultdict(list)
        self._members: dict[str, set[str]] = defaultdict(set)  # Paths, by their stack's.
        for desired, decision in decided:
            self._wishes[desired.path].append((desired, decision))
            self._members[desired.path.rpartition("/")[0]].add(desired.path)
        self._kept = {decision.kept.id for _, decision in decided if decision.kept}
        self._in_unknown_nests = {
            one.id
            for desired, _ in decided
            if desired.is_nest and desired.path not in self._members
            if not is_known(desired.properties)
            for one in run.books.within(run.books.paths_in(desired.path))
        }
        self._maybe_kept = self._in_unknown_nests | {
            decision.instance.id
            for _, decision in decided
            if decision.instance and decision.verb is Verb.REPLACE and not decision.certain
        }
        self._deleted: set[str] = set()
        self._checked_early: list[tuple[Instance, Desired]] = []
        self._waits_for: dict[str, set[str]] = defaultdict(set)  # Paths, by the taker's.
        self._awaited_updates: list[tuple[Desired, Instance, Claim]] = []

    async def free_claims(self, desired: Desired, decision: Decision) -> None:
        for claim in holders.wanted_claims(self._run, desired, decision.kept):
            for holder, held in holders.of(self._run, desired, claim):
                if holder is decision.kept or not self._is_in_the_way(holder, desired, claim):
                    continue
                if holder.path != desired.path and self._is_wanted_at(holder.path, claim):
                    if not claim.shareable:
                        self._refuse(desired, holders.contested(claim, holder.path))
                else:
                    is_sure = decision.certain or holder is not decision.instance
                    await self._take(desired, claim, holder, held, is_sure=is_sure)

    def _is_in_the_way(self, holder: Instance, taker: Desired, claim: Claim) -> bool:
        if holder.id in self._deleted or (claim.shareable and holder.is_retained):
            return False
        if holder.path == taker.path:
            return not (holder.part and holder.id in self._kept)
        return not (claim.shareable and holder.id in self._in_unknown_nests)

    def _is_wanted_at(self, path: str, claim: Claim) -> bool:
        return any(
            claim.collides_with(wanted)
            for wish, decision in self._wishes.get(path, ())
            for wanted in wish.claims(decision.kept)
        )

    async def _take(
        self, taker: Desired, claim: Claim, holder: Instance, held: Claim, *, is_sure: bool
    ) -> None:
        has_own_turn = holder.path != taker.path and holder.path in self._wishes
        if holders.detaching_property(self._run, holder, held):
            deletes = holder.id not in self._kept and await holders.is_broken(self._run, holder)
        else:
            deletes = not (has_own_turn and holder.id in self._kept)
            if has_own_turn:
                self._waits_for[taker.path].add(holder.path)
            if not deletes:
                self._awaited_updates.append((taker, holder, held))
        if deletes:
            self._delete_early(taker, claim, holder, held, is_sure=is_sure)
        else:
            self.releases.append(Release(holder, claim, taker.label, deletes=False))

    def _delete_early(
        self, taker: Desired, claim: Claim, holder: Instance, held: Claim, *, is_sure: bool
    ) -> None:
        """A replacement that hangs on an unknown value may not happen, so the run refuses that."""
        run, keeps_id = self._run, holders.passes_on_its_id(holder, held)
        doomed = (
            [holder] if keeps_id else holders.with_doomed_users(run, holder, self._users.naming)
        )
        doomed += [other for one in doomed for other in holders.taken_along(run, one)]
        doomed = [one for one in dict.fromkeys(doomed) if one.id not in self._deleted]
        self._deleted.update(one.id for one in doomed)
        for instance in doomed:
            if is_sure and instance.is_retained and not instance.gone:
                needing = "its replacement" if instance.label == taker.label else taker.label
                whose = "its" if instance is holder else f"{holder.label}'s"
                self._refuse(taker, holders.retained(instance, f"{needing} needs {whose} {held}"))
            elif is_sure:
                self._checked_early.append((instance, taker))
            if not keeps_id:
                self.releases += [
                    Release(user, claim, taker.label, deletes=False)
                    for user in self._users.letting_go_of(instance)
                    if user.id not in self._deleted
                ]
            self.releases.append(Release(instance, claim, taker.label, deletes=True))

    def refuse_cycles(self, after: Mapping[str, Collection[str]]) -> None:
        """A holder that stays, and cannot detach, lets go only by its own resource's update."""

        def awaited_by(path: str) -> Iterator[str]:
            yield from self._waits_for.get(path, ())
            yield from self._members.get(path, ())
            while path:
                yield from after.get(path, ())
                path = path.rpartition("/")[0]

        for taker, holder, held in self._awaited_updates:
            if leads_to(holder.path, taker.path, awaited_by):
                self._refuse(taker, holders.circular(holder, held))

    async def check_deletions(self) -> None:
        run, staying = self._run, self._kept | self._maybe_kept
        with _at_moment(run, staying, undecided={taker.path for _, taker in self._checked_early}):
            for instance, taker in self._checked_early:
                await self._check_deletion(instance, taker)
        with _at_moment(run, staying, undecided=set()):
            for instance in run.books.of_resources():
                is_spoken_for = instance.id in staying or instance.id in self._deleted
                if not (is_spoken_for or instance.is_retained):
                    await self._check_deletion(instance, None)

    async def _check_deletion(self, instance: Instance, taker: Desired | None) -> None:
        try:
            await holders.check_deletion(self._run, instance, taker)
        except ResourceError as error:
            self._refuse(taker, error)

    def _refuse(self, taker: Desired | None, error: ResourceError) -> None:
        self.refusals[f"{taker.label}: {error}" if taker else str(error)] = None


@contextlib.contextmanager
def _at_moment(run: Run, in_place: set[str], *, undecided: set[str]) -> Iterator[None]:
    """Have types see the stack's intentions as they would at that moment of the run."""
    progress = run.progress
    run.progress = dataclasses.replace(progress, in_place=in_place, undecided=undecided)
    try:
        yield
    finally:
        run.progress = progress


class _Users:
    """An index, because a search of the whole tree for each member of a group would be slow."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._by_used: dict[str, list[Instance]] = defaultdict(list)
        self._by_named: dict[str, list[Instance]] = defaultdict(list)
        self._is_built = False
        self._asked: set[tuple[str, str]] = set()

    def naming(self, used: Instance) -> list[Instance]:
        """Return those of its users that have its physical id."""
        self._build()
        ids = holders.with_nests(self._run, used)
        named_by = self._by_named.get(used.physical_id or "", ())
        return [user for user in named_by if not ids.isdisjoint(user.uses)]

    def letting_go_of(self, going: Instance) -> list[Instance]:
        """Those that use a whole nested stack are returned only once for each kind of object."""
        claim = holders.as_claim(self._run, going)
        if claim is None:
            return []
        found = {user.id: user for user in self.naming(going)}
        for used in sorted(holders.with_nests(self._run, going)):
            if (used, claim.kind) not in self._asked:
                self._asked.add((used, claim.kind))
                found |= {user.id: user for user in self._by_used.get(used, ())}
        return [one for one in found.values() if holders.detaching_property(self._run, one, claim)]

    def _build(self) -> None:
        if self._is_built:
            return
        self._is_built, run = True, self._run
        for user in filter(holders.is_user, run.books.all()):
            if user.phase is Phase.ABANDONED or user.type not in run.catalog:
                continue
            for used in user.uses:
                self._by_used[used].append(user)
            texts = (leaf for leaf in leaves(user.properties) if isinstance(leaf, str))
            for physical_id in {*texts, *holders.farewells(run, user)}:
                self._by_named[physical_id].append(user)
