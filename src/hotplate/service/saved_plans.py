"""Saved plans, which bind a later request to what was reviewed."""

from __future__ import annotations

import base64
import dataclasses
from collections import Counter
from dataclasses import dataclass
from typing import Any

from hotplate.planning.steps import Step
from hotplate.problems import BadInput, WrongState
from hotplate.service.documents import SavedPlan
from hotplate.service.plans import Plan, plan_of
from hotplate.service.proposals import Aim, Proposal
from hotplate.service.stacks import Approve, Stacks
from hotplate.store.errors import StoreError
from hotplate.store.sealing import Sealer
from hotplate.template import Sources
from hotplate.values import with_nulls

_PURPOSE = "saved plan 1"


async def make(stacks: Stacks, name: str, aim: Aim) -> SavedPlan:
    """The sources hold secrets, and files for review are passed around. So they are sealed."""
    sealer, proposal = stacks.runtime.database.sealer, await stacks.plan(name, aim)
    plan = plan_of(proposal).document
    contents = {
        "purpose": _PURPOSE,
        "project_id": stacks.tenant.project_id,
        "shown": _digest(sealer, plan),
        "cloud_name": proposal.binding.cloud if proposal.binding else None,
        "decisions": _decisions(sealer, proposal),
        "sources": dataclasses.asdict(proposal.outline.blueprint.sources),
    }
    return {**plan, "sealed": base64.b64encode(sealer.seal(contents)).decode()}


@dataclass(frozen=True, slots=True)
class Opened:
    sources: Sources
    cloud_name: str | None
    decisions: str
    sealer: Sealer

    def unless_stale(self, approve: Approve) -> Approve:
        def checked(plan: Plan) -> None:
            if plan.proposal is None or _decisions(self.sealer, plan.proposal) != self.decisions:
                raise WrongState(
                    f"The plan is stale: stack {plan.document['stack_name']!r}, or its cloud, has "
                    "changed since the plan was made. Nothing was changed. Make a new plan."
                )
            approve(plan)

        return checked


def open_saved(stacks: Stacks, saved: SavedPlan, name: str) -> Opened:
    sealer = stacks.runtime.database.sealer
    try:
        contents = sealer.open(base64.b64decode(saved["sealed"], validate=True))
    except (StoreError, ValueError):
        contents = None
    if not isinstance(contents, dict) or contents.get("purpose") != _PURPOSE:
        raise BadInput("The plan is damaged, or was made with another Hotplate home or server.")
    if contents["project_id"] != stacks.tenant.project_id:
        raise BadInput("The plan was made in another project.")
    if contents["shown"] != _digest(sealer, {k: v for k, v in saved.items() if k != "sealed"}):
        raise BadInput("The plan has been edited since it was made. Make a new plan.")
    if name not in (saved["stack_name"], saved["stack_id"]):
        raise BadInput(f"The plan is for the stack {saved['stack_name']!r}, not {name!r}.")
    fields = contents["sources"]
    sources = Sources(**{**fields, "environments": tuple(fields["environments"])})
    return Opened(sources, contents["cloud_name"], contents["decisions"], sealer)


def _digest(sealer: Sealer, document: Any) -> str:
    """A tool that reformats JSON may reorder keys, and write 1.0 as 1."""

    def canonical(data: Any) -> Any:
        if isinstance(data, dict):
            return {key: canonical(data[key]) for key in sorted(data)}
        if isinstance(data, list | tuple):
            return list(map(canonical, data))
        return int(data) if isinstance(data, float) and data.is_integer() else data

    return sealer.digest(canonical(document))


def _decisions(sealer: Sealer, proposal: Proposal) -> str:
    """What must be as it was. The members of a new autoscaling group have no names yet."""
    target, binding, steps = proposal.target, proposal.binding, proposal.preview.steps
    changes = [
        [step.path, step.verb, step.certain, step.instance.id, _values(step)]
        for step in steps
        if step.instance
    ]
    created = Counter(step.type for step in steps if step.instance is None)
    looked_up = {
        f"{key}={found}"
        for desired in proposal.preview.wanted.values()
        for key, found in desired.names.items()
    }
    place = binding and [sorted(binding.identity_urls), binding.region, binding.project_id]
    last = target.last_change
    stack = [target.project_id, last and [target.id, last.generation], len(target.moves)]
    return _digest(sealer, [stack, place, changes, created, sorted(looked_up)])


def _values(step: Step) -> list[Any]:
    return [[one.name, one.old, with_nulls(one.new)] for one in step.properties]
