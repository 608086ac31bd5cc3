"""What a plan warns of, and refuses, once all its steps are known."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from hotplate.engine.catalog import Catalog
from hotplate.engine.releases import Release
from hotplate.engine.run import Run
from hotplate.planning import protection
from hotplate.planning.decisions import Decision, Desired, Verb
from hotplate.planning.steps import Step
from hotplate.problems import Protected
from hotplate.records import Instance
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import ResourceDefinition

_DONE = {Verb.UPDATE: "erased", Verb.REPLACE: "replaced", Verb.DELETE: "deleted"}
_MOST_NAMED = 10


def of_decision(
    run: Run, definition: ResourceDefinition, desired: Desired, decision: Decision
) -> Iterator[str]:
    if decision.instance is None or not decision.instance.was_ready or desired.part:
        return
    if decision.verb in definition.restricted_actions and not run.is_rollback:
        yield f"It is restricted: the operation stops if it has to {decision.verb} it."
    for name in sorted(decision.properties) if decision.verb is Verb.UPDATE else ():
        with contextlib.suppress(NotKnownYet):
            if downtime := desired.type.interrupted_by(name, desired.props):
                yield f"Downtime: {downtime}."


def with_spares(members_steps: Sequence[Step], count: int) -> list[Step]:
    """The first change to something in use sets a rolling update's spares off."""
    steps = list(members_steps)
    for place, step in enumerate(steps):
        if (
            step.instance
            and step.instance.was_ready
            and not (step.instance.is_nest or step.only_records)
        ):
            warning = f"Its group first makes spare members ({count}), and deletes them at the end."
            steps[place] = replace(step, warnings=[*step.warnings, warning])
            break
    return steps


def with_releases(steps: Sequence[Step], releases: Sequence[Release]) -> list[Step]:
    """Say who gives up what, ahead of the one that takes it."""
    warnings: dict[Instance | None, dict[str, None]] = defaultdict(dict)
    for release in releases:
        if release.holder.was_ready and not release.holder.gone:
            warnings[release.holder][_downtime(release)] = None
    return [replace(one, warnings=[*one.warnings, *warnings[one.instance]]) for one in steps]


def with_data_warnings(
    catalog: Catalog, steps: Sequence[Step], spoken_for: Container[str]
) -> list[Step]:
    """`spoken_for` has the ids of the objects that are still wanted, or have steps of their own."""
    return [
        replace(step, warnings=[*_losses(catalog, step, spoken_for), *step.warnings])
        for step in steps
    ]


def refuse_protected(run: Run, steps: Sequence[Step], releases: Sequence[Release]) -> None:
    """What only may happen is left to the run, unless a handover would be under way by then."""
    early = {release.holder for release in releases if release.deletes}
    by_guard: dict[str, list[str]] = defaultdict(list)
    for step in steps if run.protected else ():
        guard = run.guard_of(step.instance) if step.instance and step.needs_approval else None
        if guard is not None and (step.certain or step.instance in early):
            by_guard[guard].append(f"{step.path} would be {_DONE[step.verb]} ({step.cause})")
    refusals = [
        protection.refusal(what, guard, run.root.name)
        for guard, whats in by_guard.items()
        for what in whats[:_MOST_NAMED]
    ]
    if refusals:
        raise Protected("\n".join(refusals))


def with_protection_warnings(run: Run, steps: Sequence[Step]) -> list[Step]:
    def warned(step: Step) -> Step:
        if not (step.instance and step.needs_approval) or run.guard_of(step.instance) is None:
            return step
        warning = f"It is protected: the operation stops if it has to be {_DONE[step.verb]}."
        return replace(step, warnings=[*step.warnings, warning])

    return list(map(warned, steps))


def _downtime(release: Release) -> str:
    taker = "its successor" if release.taker == release.holder.label else release.taker
    if release.deletes:
        return f"Downtime: it is deleted before {taker} is ready, to free the {release.claim}."
    return f"Downtime: it gives up the {release.claim} before {taker} is ready."


def _losses(catalog: Catalog, step: Step, spoken_for: Container[str]) -> Iterator[str]:
    instance = step.instance
    if not (instance and step.destroys and instance.type in catalog):
        return
    its_type = catalog[instance.type]
    if step.verb is Verb.UPDATE:
        yield "Data loss: its data is erased."
    elif instance.deletion_policy == "Snapshot":
        yield f"{instance.physical_id} is deleted, once its data has been saved."
    elif lost := its_type.lost_with(its_type.properties.restore(instance.properties), spoken_for):
        subject = instance.physical_id if its_type.service else "it"
        yield f"Data loss: {subject} is deleted, with {lost}."
