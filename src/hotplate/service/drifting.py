"""Reporting how the cloud differs from a stack's records, and asking for that to be repaired."""

from __future__ import annotations

from hotplate.engine import drift
from hotplate.engine.run import Run
from hotplate.problems import WrongState
from hotplate.records import Root
from hotplate.sdk import State
from hotplate.service.documents import Drifted, DriftReport
from hotplate.service.proposals import Aim, Target, reading_run
from hotplate.service.stacks import Approve, Stacks, Ticket
from hotplate.store import history, revisions
from hotplate.store.database import Transaction


async def report(stacks: Stacks, root: Root, cloud_name: str | None = None) -> DriftReport:
    """Nothing is written, to the cloud or to the store."""
    target = await stacks.target(root)
    cloud, _ = await stacks.access.of(root, cloud_name)
    run = reading_run(stacks.runtime, cloud, target)
    findings = await drift.survey(run, drift.comparable(run))
    return {
        "stack_name": root.name,
        "compared": len(findings),
        "drifted": [_drifted(run, one) for one in findings if not one.is_as_recorded],
    }


async def request_fix(
    stacks: Stacks, root: Root, approve: Approve, *, cloud_name: str | None = None, timeout_s: float
) -> Ticket:
    async def aim_for(target: Target) -> Aim:
        latest = target.root or root

        def read(tx: Transaction) -> Aim:
            is_good = latest.revision_id == latest.good_revision_id
            is_going = history.last_change(tx, root.id).revision_id is None
            if not is_good or is_going or history.has_unapplied_moves(tx, root.id):
                raise WrongState(
                    f"The last change to stack {root.name!r} is not finished, so it is not clear "
                    "what to repair it to. Run `hotplate up` or `hotplate rollback` first."
                )
            return Aim(revisions.get(tx, latest.revision_id), cloud_name, observes=True)

        return await stacks.runtime.database.read(read)

    return await stacks.request_planned(root.id, aim_for, approve, timeout_s=timeout_s)


def _drifted(run: Run, finding: drift.Finding) -> Drifted:
    instance, repairs = finding.instance, {one.name: one.repair for one in finding.drifts}
    return {
        "path": instance.label,
        "resource_type": instance.written_type,
        "physical_resource_id": instance.physical_id,
        "state": _STATES[finding.state],
        "seen": run.books.redact(finding.seen),
        "properties": [
            {"name": one.name, "recorded": one.old, "found": one.new, "repair": repairs[one.name]}
            for one in drift.differences(run, finding)
        ],
    }


_STATES = {
    State.READY: "changed",
    State.GONE: "gone",
    State.FAILED: "failed",
    State.PENDING: "busy",
}
