"""The checks. Each makes a stack of its own, and fails if deleting that leaves anything behind."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from hotplate.engine.catalog import AnyType, Catalog, attributes_of
from hotplate.records import Instance, Options
from hotplate.resources import BUILT_IN
from hotplate.sdk import CloudError, Observation, ResourceType, State
from hotplate.service import drifting
from hotplate.service.abandoning import abandon
from hotplate.testing.case import Case
from hotplate.testing.rig import Rig, demand


def create(case: Case) -> None:
    """It becomes ready, reads back as written, and is left alone by an update with no change."""
    rig = Rig(case, _type_of(case))

    async def story() -> None:
        made = await rig.up({})
        await _demand_settled(rig, made, {})
        resource = await rig.resource()
        for name, attribute in attributes_of(type(resource)).items():
            if not (made.is_nest or attribute.needs_path):
                shown = json.dumps(await resource.attribute(name))
                demand(made.marker not in shown, f"The attribute {name} still shows the marker.")

    rig.run(story)


def lost_replies(case: Case) -> None:
    """With the first reply to every write lost, each object is still made exactly once."""
    sent = Counter[str]()
    lost_requests: list[str] = []

    class Unanswered(_type_of(case)):  # type: ignore[misc]
        async def create(self) -> str:
            if not self.has_effect:
                return str(await super().create())
            if rig.waits_are_free and not lost_requests:
                lost_requests.append(self.context.marker)
            else:
                sent[self.context.name] += 1
                await super().create()
            raise CloudError("no answer", transient=True, may_have_happened=True)

    rig = Rig(case, Unanswered)

    async def story() -> None:
        rig.loses_replies = True
        made = await rig.up({})
        demand(max(sent.values(), default=0) <= 1, "`find` missed what `create` had made.")
        if case.changed:
            await _update_in_place(rig, made, case.changed)

    rig.run(story)


def update(case: Case) -> None:
    """A change is applied in place or by replacement, as declared, and can be taken back."""
    schemas = _type_of(case).properties.schemas()
    updatable = [n for n, schema in schemas.items() if schema.update and n not in case.replacing]
    demand(case.changed or not updatable, f"The case changes none of {', '.join(updatable)}.")
    if not (case.changed or case.replacing):
        return
    rig = Rig(case, _type_of(case))

    async def story() -> None:
        made = await rig.up({})
        if case.changed:
            await _update_in_place(rig, made, case.changed)
            stale = await rig.resource(made.properties)
            if case.shows_drift and _can_drift(stale):
                drifts = await stale.drift((await stale.observe()).body)
                demand(drifts, "`drift` does not tell the new properties from the old.")
            await _update_in_place(rig, made, {})
        if case.replacing:
            successor = await rig.up(case.replacing)
            demand(successor.id != made.id, f"{', '.join(case.replacing)} did not replace it.")
            await _demand_settled(rig, successor, case.replacing)

    rig.run(story)


def delete_twice(case: Case) -> None:
    """Deleting what is gone already is no error."""
    repeated: set[str] = set()

    class Repeating(_type_of(case)):  # type: ignore[misc]
        async def observe_deletion(self) -> Observation:
            found: Observation = await super().observe_deletion()
            if found.state is State.READY and self.context.marker not in repeated:
                repeated.add(self.context.marker)
                await self.delete()
                return await self.observe_deletion()
            return found

    rig = Rig(case, Repeating)

    async def story() -> None:
        await rig.up({})
        await rig.down()
        demand(repeated, "It was never deleted.")

    rig.run(story)


def adopt(case: Case) -> None:
    """What one stack abandons, another adopts with no write, and can then delete."""
    rig = Rig(case, _type_of(case))

    async def story() -> None:
        await rig.up({})
        data = (await abandon(rig.stacks, await rig.stacks.root(rig.name))).to_adopt()
        rig.writes.clear()
        await rig.see_through(await rig.stacks.create(rig.name, case.sources({}), Options(), data))
        demand(not rig.writes, f"Adopting it wrote to the cloud: {rig.writes}")

    rig.run(story)


CHECKS: tuple[Callable[[Case], None], ...] = (create, lost_replies, update, delete_twice, adopt)


def _type_of(case: Case) -> AnyType:
    return Catalog()[case.type] if isinstance(case.type, str) else case.type


async def _update_in_place(rig: Rig, made: Instance, changes: Mapping[str, Any]) -> None:
    updated = await rig.up(changes)
    demand(updated.id == made.id, f"A change to {', '.join(rig.case.changed)} replaced it.")
    await _demand_settled(rig, updated, changes)


async def _demand_settled(rig: Rig, instance: Instance, changes: Mapping[str, Any]) -> None:
    report = await drifting.report(rig.stacks, await rig.stacks.root(rig.name))
    demand(not report["drifted"], f"It does not read back as written: {report['drifted']}")
    resource = await rig.resource()
    if _can_drift(resource) and not resource.service:  # The report leaves such types out.
        drifts = await resource.drift((await resource.observe()).body)
        demand(not drifts, f"It does not read back as written: {drifts}")
    if not resource.always_replaced(resource.props):
        rig.writes.clear()
        again = await rig.up(changes)
        demand(again.id == instance.id, "An update with no change replaced it.")
        demand(not rig.writes, f"An update with no change wrote to the cloud: {rig.writes}")


def _can_drift(resource: ResourceType[Any]) -> bool:
    return bool(resource.service) or (resource.has_effect and resource.name not in BUILT_IN)
