"""Carrying out a signal to a scaling policy: one group gains or loses members, and no more.

The decision is stored in the group's memo with the signal's number, together with the new roster.
So however often the operation is interrupted or overtaken, the signal counts once.
"""

from __future__ import annotations

from typing import Any

from hotplate.engine import actions, nesting
from hotplate.engine.context import resource_for
from hotplate.engine.convergence import Convergence
from hotplate.engine.outputs import read_outputs
from hotplate.engine.removal import finish_sweeping, sweep
from hotplate.engine.run import Progress, Run
from hotplate.engine.standing import standing
from hotplate.planning.scaling import group_of, new_size
from hotplate.records import Action, Instance, Output, Root, Status
from hotplate.sdk import Adjustment, PolicyType, ScalableType
from hotplate.store import history, queries, scalings
from hotplate.store.scalings import Scaling
from hotplate.values import is_known

_MOST_PASSES = 3


async def scale(run: Run, root: Root, failures: list[str]) -> dict[str, Output] | None:
    """Carry out the oldest signal, and return the root's outputs if they may have changed."""
    signal = await run.runtime.database.read(lambda tx: scalings.oldest(tx, root.id))
    policy = (
        next((one for one in run.books.at(signal.path) if one.current), None) if signal else None
    )
    resource = resource_for(run, policy) if policy else None
    if not (signal and policy and isinstance(resource, PolicyType)):
        return None  # An update has removed the policy since.

    def report(outcome: str) -> None:
        reason = run.books.redact(f"{signal.trigger}. {outcome}")
        run.books.emit(scalings.signal_event(policy, Status.COMPLETE, reason, run.clock()))

    adjustment = resource.adjustment(resource.props)
    group = group_of(adjustment, run.books.standing_for(adjustment.group))
    if group is None or not issubclass(run.catalog[group.type], ScalableType):
        failures.append("The policy's group no longer exists.")
        return None
    resizing = _Resizing(run, group, adjustment, signal)
    excuse = "the stack is suspended" if root.suspended else None
    if await run.runtime.database.read(lambda tx: history.has_unapplied_moves(tx, root.id)):
        excuse = "resources have been moved, and the stack has not been updated since"
    if excuse := excuse or resizing.decide():
        report(f"Ignored, because {excuse}.")
        return None
    if failure := await resizing.carry_out():
        failures.append(f"Scaling {resizing}: {failure}")
    else:
        report(f"Scaled {resizing}.")
    return await _outputs(run, root)


class _Resizing:
    def __init__(self, run: Run, group: Instance, adjustment: Adjustment, signal: Scaling) -> None:
        resource = resource_for(run, group)
        assert isinstance(resource, ScalableType)
        self._run, self._group, self._resource = run, group, resource
        self._adjustment, self._signal = adjustment, signal
        self._decision: dict[str, Any] = group.memo.get("scaling", {})

    def __str__(self) -> str:
        return f"{self._group.path} from {self._decision['from']} to {self._decision['to']}"

    def decide(self) -> str | None:
        """Change the roster, or return why not."""
        group, resource, signal = self._group, self._resource, self._signal
        if self._decision.get("signal") == signal.number:
            return None
        # One that had to wait is judged by when it came, as is the load that it told of.
        if resource.is_cooling(group.memo, signal.received_at):
            return f"it came within the cooldown of {group.path}"
        size = self._size()
        wanted = new_size(self._adjustment, resource.bounds(resource.props), size)
        if wanted == size:
            return f"{group.path} stays at {size}"
        existing = nesting.existing(self._run, group)
        guarded = [
            n for n in resource.roster(group.memo) if n in existing and existing[n].is_protected
        ]
        if wanted < size and len(guarded) > wanted:
            return f"{len(guarded)} of the members of {group.path} are protected"
        resource.resize(wanted, existing)
        self._decision = group.memo["scaling"] = {
            "signal": signal.number,
            "from": size,
            "to": wanted,
        }
        self._run.books.mark(group, Action.UPDATE, Status.IN_PROGRESS, f"Scaling {self}")
        return None

    async def carry_out(self) -> str | None:
        """Return the first failure. Members that did not come up are cleared away."""
        run, group, decision = self._run, self._group, self._decision
        if "failure" not in decision and (failure := await self._fit()):
            decision["failure"] = failure
            self._resource.resize(self._size(), nesting.existing(run, group))
            run.books.save(group)
        if "failure" not in decision:
            self._resource.start_cooldown(self._adjustment.cooldown_s)
            run.books.save(group)
            if group.status is Status.IN_PROGRESS:
                actions.complete(run, group, Action.UPDATE)
            return None
        if decision["to"] > decision["from"]:
            await self._fit()
        run.books.mark(group, Action.UPDATE, Status.FAILED, decision["failure"])
        return str(decision["failure"])

    async def _fit(self) -> str | None:
        run, group, failures = self._run, self._group, list[str]()
        # Not the root's revision: an update that failed may never have reached the group.
        run.revision_id = run.books.stacks[group.physical_id or ""].revision_id
        run.scaled = group.path
        assert run.revision_id
        for _ in range(_MOST_PASSES):
            run.progress, tree = Progress(), await standing(run, run.revision_id)
            parent = await tree.at(group.path.rpartition("/")[0])
            if parent is None or parent.in_place.get(group.name) is not group:
                return "An unfinished update is replacing the group. Update the stack first."
            nesting.count_standing(run, group, self._newcomers())
            await Convergence(run, failures).resize(tree, group.path, self._newcomers())
            if failures or not run.progress.disturbed:
                break
        else:
            failures.append("Its members keep displacing one another.")
        failures += map(str, [*await finish_sweeping(run), *await sweep(run, last=False)])
        return next(iter(failures), None)

    def _size(self) -> int:
        """A member that was in use counts even if it has failed: growing must not delete it."""
        return len(self._resource.roster(self._group.memo)) - len(self._not_yet_ready())

    def _newcomers(self) -> set[str]:
        """One that came up before an interruption may have a failed try still to clear away."""
        run, roster = self._run, self._resource.roster(self._group.memo)
        members = run.books.in_stack(self._group.physical_id or "")
        begun = {one.name for one in members if one.generation == run.generation}
        return self._not_yet_ready() | begun.intersection(roster)

    def _not_yet_ready(self) -> set[str]:
        existing = nesting.existing(self._run, self._group)
        roster = self._resource.roster(self._group.memo)
        return {name for name in roster if not (name in existing and existing[name].was_ready)}


async def _outputs(run: Run, root: Root) -> dict[str, Output]:
    """After a failed update some cannot be told, and those stay as they were."""
    stack = await run.runtime.database.read(lambda tx: queries.stack(tx, root.id))
    fresh = await read_outputs(run, await standing(run, root.revision_id))
    return stack.outputs | {name: one for name, one in fresh.items() if is_known(one.value.data)}
