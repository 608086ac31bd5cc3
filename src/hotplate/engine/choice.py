"""Choosing among a resource's instances, for previews and runs alike.

The decision itself is pure. But an instance that is in doubt is observed before it is relied on.
"""

from __future__ import annotations

from dataclasses import replace

from hotplate.engine.context import resource_for
from hotplate.engine.creation import locate
from hotplate.engine.retrying import at_rest, persist
from hotplate.engine.run import Run
from hotplate.planning.decisions import Decision, Desired, Verb, decide
from hotplate.records import Instance, Phase, Status
from hotplate.sdk import Observation, ResourceError, State
from hotplate.sdk.properties import NotKnownYet


async def choose(run: Run, desired: Desired) -> Decision:
    for nest in run.books.at(desired.path) if desired.is_nest else ():
        if nest.stands_in:
            nest.type, nest.properties = desired.type.name, desired.properties
            nest.secret_properties = set(desired.secret_properties)
    while True:
        decision = from_records(run, desired, run.books.at(desired.path, desired.part))
        instance = decision.instance
        if instance and decision.verb is Verb.UPDATE and instance.physical_id:
            try:
                if cause := await resource_for(run, instance).refuses_update(desired.props):
                    run.unfit[instance.id] = cause
                    continue
            except NotKnownYet:
                return replace(decision, verb=Verb.REPLACE, certain=False)
        if instance is None or decision.verb is Verb.REPLACE or not _is_in_doubt(run, instance):
            return decision
        if run.is_preview and instance.physical_id is None:
            return Decision(Verb.CREATE, cause="an earlier create was not answered", certain=False)
        with run.books.failing(instance):
            if await locate(run, instance) and _is_fit(
                run, instance, await _observe(run, instance)
            ):
                return decision


def from_records(run: Run, desired: Desired, instances: list[Instance]) -> Decision:
    return decide(desired, instances, run.generation, run.unfit, renews=not run.is_rollback)


def _is_in_doubt(run: Run, instance: Instance) -> bool:
    if instance.was_ready and instance.changed_in == run.generation and not instance.doubted:
        return False  # This very operation is changing it, and must not judge it half-way.
    trusted = instance.is_applied and not instance.doubted
    return not trusted or instance.status is Status.FAILED


async def _observe(run: Run, instance: Instance) -> Observation:
    """Observe it; and if it has been in use, wait for whatever it is in the middle of."""
    resource = resource_for(run, instance)
    waits = instance.was_ready and not run.is_preview
    return await persist(run, instance, lambda: at_rest(resource) if waits else resource.observe())


def _is_fit(run: Run, instance: Instance, found: Observation) -> bool:
    if found.state is State.GONE:
        run.books.found_gone(instance)
    elif found.state is State.PENDING and instance.phase is Phase.DELETING:
        run.unfit[instance.id] = "its deletion has begun"
    elif found.state is State.FAILED and not instance.external:
        if instance.was_ready and run.catalog[instance.type].holds_data:
            raise ResourceError(
                f"{instance.physical_id} has failed ({found.seen}). It holds data, so it is not "
                "replaced. Repair it, or remove it from the template."
            )
        run.unfit[instance.id] = run.books.redact(f"it has failed ({found.seen})")
    else:
        return True
    return False
