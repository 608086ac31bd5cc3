"""Comparing the cloud with the records, and having the one loop repair what differs."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hotplate.engine.context import resource_for
from hotplate.engine.plugins.calls import PluginError
from hotplate.engine.retrying import at_rest, persist
from hotplate.engine.run import Run
from hotplate.engine.turns import side_by_side
from hotplate.planning.steps import Difference, drift_differences
from hotplate.records import Instance, Tenant
from hotplate.sdk import Drift, Observation, ResourceError, ResourceType, State
from hotplate.store import queries
from hotplate.store.database import Transaction
from hotplate.values import same


@dataclass(frozen=True, slots=True)
class Finding:
    instance: Instance
    state: State
    seen: str = ""
    drifts: Sequence[Drift] = ()

    @property
    def is_as_recorded(self) -> bool:
        return self.state is State.READY and not self.drifts


def comparable(run: Run) -> list[Instance]:
    """Return the instances that stand for an object in the cloud, and were finished."""
    made = [one for one in run.books.of_resources() if one.is_applied]
    return [one for one in made if one.type in run.catalog and run.catalog[one.type].service]


async def survey(run: Run, instances: Sequence[Instance]) -> list[Finding]:
    async def look_once(instance: Instance) -> Finding:
        resource = resource_for(run, instance)
        try:
            found = await (resource.observe() if run.is_preview else at_rest(resource))
            return await compare(instance, resource, found, run)
        except (ResourceError, PluginError) as error:
            # Such as another user's key pair. The rest still counts.
            return Finding(instance, State.PENDING, str(error))

    looks = [persist(run, one, functools.partial(look_once, one)) for one in instances]
    return await side_by_side(looks)


async def compare(
    instance: Instance, resource: ResourceType[Any], found: Observation, run: Run
) -> Finding:
    """What an unfinished update has unsettled is that update's to finish, and no drift."""
    if found.state is not State.READY or instance.external:
        return Finding(instance, found.state, found.seen)
    unfinished = set() if instance.drifted else instance.unsettled
    drifts = [one for one in await resource.drift(found.body) if one.name not in unfinished]
    added = {each["id"] for one in drifts for each in one.added}
    strangers = await _unmanaged(run, added)
    kept = (_with_only(one, strangers, resource) for one in drifts)
    return Finding(instance, found.state, drifts=list(filter(None, kept)))


async def _unmanaged(run: Run, ids: set[str]) -> set[str]:
    """Return the objects that none of the project's stacks has a record of."""
    left = {one for one in ids if not run.books.standing_for(one)}

    def in_other_stacks(tx: Transaction) -> set[str | None]:
        roots = queries.live_names(tx, Tenant.of_project(run.root.project_id))
        return {one.physical_id for root in roots for one in queries.instances(tx, root)}

    return left - await run.runtime.database.read(in_other_stacks) if left else left


def _with_only(drift: Drift, ids: set[str], resource: ResourceType[Any]) -> Drift | None:
    """Keep these of the objects that were added, and return None if nothing else differs."""
    added = [one for one in drift.added if one["id"] in ids]
    if drift.added and not added and same(drift.found, resource.props.plain().get(drift.name)):
        return None
    return replace(drift, added=added)


def _in_cloud(drift: Drift) -> Any:
    return [*drift.found, *drift.added] if drift.added else drift.found


def differences(run: Run, finding: Finding) -> list[Difference]:
    """Return the drifts as they may be shown: what was applied, and then what was found."""
    instance = finding.instance
    found = {one.name: run.books.redact.within(_in_cloud(one)) for one in finding.drifts}
    return list(drift_differences(run.catalog[instance.type].properties, instance, found))


async def take_in(run: Run, *, everything: bool) -> None:
    """Note what differs, in all objects or in those that a check has flagged, for the decisions."""
    # A resumed operation has looked already at whatever it has begun to change.
    fresh = [one for one in comparable(run) if one.changed_in < run.generation]
    for finding in await survey(run, [one for one in fresh if everything or one.drifted]):
        instance, books = finding.instance, run.books
        if finding.state is State.GONE:
            books.found_gone(instance)
        elif finding.state is State.FAILED:
            books.doubt(instance)
        elif finding.drifts:
            _unsettle(run, instance, finding.drifts if everything else _harmless(run, finding))


def _harmless(run: Run, finding: Finding) -> list[Drift]:
    """An update that asked for no repair may have no plan, so it destroys nothing for one."""
    resource = resource_for(run, finding.instance)
    kept = (
        _with_only(one, set(), resource)
        for one in finding.drifts
        if one.repair == "update" and not resource.erased_by(one.name, resource.props)
    )
    return list(filter(None, kept))


def _unsettle(run: Run, instance: Instance, drifts: Sequence[Drift]) -> None:
    found = {one.name: _in_cloud(one) for one in drifts if one.repair != "none"}
    run.drifted[instance.id] = run.books.redact.within(found)
    if beyond := sorted(one.name for one in drifts if one.repair == "replace"):
        run.unfit[instance.id] = f"{', '.join(beyond)} was changed in the cloud"
    elif found:
        # As after an update that did not finish, the type then also undoes what was added.
        actual = instance.properties | found
        if not any(same(attempt, actual) for attempt in instance.attempted):
            instance.attempted.insert(0, actual)  # The last is what `why` takes to be wanted.
        instance.drifted = True  # So that it is still reported, should the repair fail.
        instance.unsettled |= found.keys()
        run.books.save(instance)
