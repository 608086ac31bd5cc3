"""What a run would disturb although its template has not changed.

The run finds these as it goes, and makes another pass. So does the preview, to name what follows.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hotplate.engine import holders
from hotplate.engine.releases import Release
from hotplate.engine.run import Run
from hotplate.planning.decisions import Decision, Desired, Verb
from hotplate.planning.steps import Step
from hotplate.records import Instance
from hotplate.sdk import Link


@dataclass(frozen=True, slots=True)
class Ripple:
    verb: Verb
    cause: str

    def goes_beyond(self, earlier: Ripple | None) -> bool:
        return earlier is None or (earlier.verb, self.verb) == (Verb.UPDATE, Verb.REPLACE)


def foresee(
    run: Run,
    decided: Sequence[tuple[Desired, Decision]],
    steps: Sequence[Step],
    releases: Sequence[Release],
) -> dict[str, Ripple]:
    """Return, by id, what happens to the instances that were decided to need less."""
    kept = {decision.kept: decision.verb for _, decision in decided if decision.kept}
    untouched = [one for one, verb in kept.items() if verb is Verb.KEEP and not one.external]
    found = {user.id: Ripple(Verb.UPDATE, why) for user, why in _unlinked(run, untouched, steps)}
    for release in releases:
        holder, why = release.holder, f"{release.taker} needs the {release.claim}"
        if release.deletes and holder in kept:
            found[holder.id] = Ripple(Verb.REPLACE, why)
        elif kept.get(holder) is Verb.KEEP:
            found.setdefault(holder.id, Ripple(Verb.UPDATE, why))
    return found


def _unlinked(
    run: Run, users: Sequence[Instance], steps: Sequence[Step]
) -> Iterator[tuple[Instance, str]]:
    """Follows `handover.unlink_users`: a port must leave a subnet that it never named."""
    offered: dict[str, list[tuple[Link, Step, Instance]]] = defaultdict(list)
    for step in steps:
        going = step.instance if step.verb is not Verb.UPDATE else None
        if going and not going.is_retained and going.type in run.catalog:
            its_type = run.catalog[going.type]
            for offer in its_type.offers(its_type.properties.restore(going.properties)):
                offered[offer.kind].append((offer, step, going))
    for user in users if offered else ():
        its_type = run.catalog[user.type]
        for need in its_type.needs(its_type.properties.restore(user.properties)):
            for offer, step, going in offered.get(need.kind, ()):
                claim = holders.as_claim(run, going) if need.matches(offer) else None
                if claim and holders.detaching_property(run, user, claim):
                    done = "replaced" if step.verb is Verb.REPLACE else "deleted"
                    why = f"{'is' if step.certain else 'may be'} {done} because {step.cause}"
                    yield user, f"it must let go of {step.path}, which {why}"
