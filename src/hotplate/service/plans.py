"""Plans as documents and as approvals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hotplate.engine.catalog import Catalog
from hotplate.engine.cautions import with_data_warnings
from hotplate.engine.redaction import Redactor
from hotplate.planning.decisions import Verb
from hotplate.planning.renames import likely_renames
from hotplate.planning.steps import Difference, Step, deletion_steps
from hotplate.records import Approval, Instance, Root, Status
from hotplate.service.documents import Change, PlanDocument, PropertyChange
from hotplate.service.proposals import Proposal
from hotplate.values import UNKNOWN, without_unknowns

_MOST_NOTES = 10


@dataclass(frozen=True, slots=True)
class Plan:
    steps: Sequence[Step]
    document: PlanDocument
    proposal: Proposal | None = None  # None for a delete.


def plan_of(proposal: Proposal) -> Plan:
    target, preview = proposal.target, proposal.preview
    changing = {step.path for step in preview.steps if step.verb is not Verb.DELETE}
    kept = [
        Step(path, desired.written_type, Verb.KEEP, instance=preview.kept.get(path))
        for path, desired in preview.wanted.items()
        if path not in changing
    ]
    is_settled = target.root is not None and target.root.converged
    document: PlanDocument = {
        "stack_name": target.name,
        "stack_id": target.id if target.root else None,
        "has_changes": bool(preview.steps or preview.outputs or preview.notes) or not is_settled,
        "changes": [_change(step, preview.redact) for step in (*preview.steps, *kept)],
        "outputs": preview.outputs,
        "moves": [
            {"old_path": old, "new_path": new}
            for old, new in likely_renames(preview.steps, preview.wanted)
        ],
        "notes": list(_notes(proposal)),
    }
    return Plan(preview.steps, document, proposal)


def deletion_plan(catalog: Catalog, root: Root, instances: Sequence[Instance]) -> Plan:
    redact = Redactor(instances)
    own = {one.physical_id or "" for one in instances}
    steps = with_data_warnings(catalog, deletion_steps(instances), own)
    document: PlanDocument = {
        "stack_name": root.name,
        "stack_id": root.id,
        "has_changes": True,
        "changes": [_change(step, redact) for step in steps],
        "outputs": [],
        "moves": [],
        "notes": [],
    }
    return Plan(steps, document)


def approval_of(proposal: Proposal) -> Approval:
    """The plan's own time is no bound: an instance is begun before the store shows it."""
    instances = proposal.target.instances
    named = frozenset(step.ends.id for step in proposal.preview.steps if step.ends)
    unfinished = frozenset(one.id for one in instances if not one.was_ready)
    newest = max((one.created_at for one in instances if one.was_ready), default=0)
    return Approval(named | unfinished, newest)


def _property_change(one: Difference, redact: Redactor) -> PropertyChange:
    return {
        "name": one.name,
        "old": redact.within(one.old),
        "new": without_unknowns(redact.within(one.new), str(UNKNOWN)),
        "known": one.known,
        "replaces": one.replaces,
    }


def _change(step: Step, redact: Redactor) -> Change:
    instance = step.instance
    return {
        "path": step.path,
        "resource_type": step.type,
        "action": step.verb.value,
        "certain": step.certain,
        "cause": redact(step.cause),
        "properties": [_property_change(one, redact) for one in step.properties],
        "settings": [_property_change(one, redact) for one in step.settings],
        "warnings": list(map(redact, step.warnings)),
        "physical_resource_id": redact.within(instance and instance.physical_id),
        "approval_id": instance.id if instance and step.needs_approval else None,
    }


def _notes(proposal: Proposal) -> Iterator[str]:
    target, preview = proposal.target, proposal.preview
    if not preview.steps:  # Beside real changes they are noise.
        yield from preview.notes[:_MOST_NOTES]
    for move in proposal.moves:
        yield f"First {move.old_path} is moved to {move.new_path}, where this revision has it."
    if target.is_changing:
        yield (
            "An operation is in progress, and this one overtakes it. Whatever that one still makes "
            "is replaced or deleted too, unless the template wants it."
        )
    elif target.last_change and target.last_change.status is Status.FAILED:
        yield "The stack's last change was not finished."
