"""What an operation would do, from the same decisions as the run, with nothing written."""

from __future__ import annotations

from dataclasses import dataclass

from hotplate.cloud.names import NameNotUsable
from hotplate.engine import creation, handover
from hotplate.engine.choice import choose
from hotplate.engine.failures import Failure, Vanished
from hotplate.engine.policies import protect
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Progress
from hotplate.plan.decisions import Decision, Desired, Verb, refusals
from hotplate.problems import BadInput, Problem
from hotplate.records import Instance, Phase
from hotplate.sdk import CloudError, ResourceError
from hotplate.template import EvaluationError, ResourceDefinition
from hotplate.values import is_known


@dataclass(frozen=True, slots=True)
class Step:
    path: str
    type: str
    verb: Verb
    cause: str = ""
    certain: bool = True
    destroys: str | None = None  # The id of an instance in use that would be deleted or erased.


@dataclass(frozen=True, slots=True)
class Preview:
    steps: list[Step]
    wanted: dict[str, Desired]  # By path.


def deletion_steps(instances: list[Instance], cause: str = "") -> list[Step]:
    return [
        Step(i.label, i.written_type, Verb.DELETE, cause, destroys=i.id if i.is_at_stake else None)
        for i in instances
        if i.may_exist and i.phase is not Phase.ABANDONED and not i.is_retained
    ]


async def preview(resolver: Resolver) -> Preview:
    """Return what would change. Raise `BadInput` with all that would be refused."""
    protect(resolver)
    while True:
        try:
            return await _Preview(resolver).steps()
        except Vanished:  # It is on the books as gone now, so this happens once for each.
            resolver.in_place.clear()
            resolver.changing.clear()
            resolver.run.progress = Progress()


class _Preview:
    def __init__(self, resolver: Resolver) -> None:
        self._run, self._resolver = resolver.run, resolver
        self._last_change: dict[str, int] = {}
        self._accounted_for: set[str] = set()
        self._steps: list[Step] = []
        self._wanted: dict[str, Desired] = {}

    async def steps(self) -> Preview:
        outline, problems = self._resolver.outline, []
        for name in outline.order():
            definition = outline.blueprint.resources[name]
            try:
                await self._foresee(definition)
            except (BadInput, EvaluationError) as error:
                problems += error.problems
            except (Failure, ResourceError, NameNotUsable) as error:
                if isinstance(error.__cause__, CloudError):
                    raise error.__cause__ from None  # The cloud's trouble, not the template's.
                message = str(error) if isinstance(error, Failure) else f"{name}: {error}"
                problems.append(Problem(self._run.books.redact(message), definition.position))
        if problems:
            raise BadInput(map(outline.blueprint.locate, problems))
        rest = [i for i in self._run.books.of_resources() if i.id not in self._accounted_for]
        return Preview(self._steps + deletion_steps(rest, "it is no longer wanted"), self._wanted)

    async def _foresee(self, definition: ResourceDefinition) -> None:
        resolver, name = self._resolver, definition.name
        before = resolver.outline.after[name]
        last_change = max((self._last_change.get(other, 0) for other in before), default=0)
        written = await resolver.resolve(definition, resolver.compared_with(name), last_change)

        self._wanted[written.path] = written
        parts: dict[str, Instance] = {}
        async for desired, due in resolver.expansions(written, parts):
            for part in due:
                decision = await self._decide(part)
                if decision.kept:
                    parts[part.part] = decision.kept
                last_change = max(last_change, self._changed_in(decision))
            if not due:
                decision = await self._decide(desired)
                if refused := refusals(desired, decision):
                    at = definition.position_of
                    raise BadInput(Problem(r.message, at(("properties", *r.path))) for r in refused)
                self._last_change[name] = max(last_change, self._changed_in(decision))
                await self._assume(name, desired, decision)

    def _changed_in(self, decision: Decision) -> int:
        kept = decision.kept
        return kept.changed_in if kept and decision.verb is Verb.KEEP else self._run.generation

    async def _assume(self, name: str, desired: Desired, decision: Decision) -> None:
        """Tell the resources that follow what can be known of this one."""
        instance = decision.kept
        if instance is None and desired.external_id is not None:
            instance = await creation.refer(self._run, desired, desired.external_id)
        if instance is None:
            return
        self._resolver.in_place[name] = instance
        is_computable = not desired.type.has_effect and is_known(desired.properties)
        if decision.verb is Verb.UPDATE and is_computable:
            instance.properties = desired.properties
            instance.secret_properties = set(desired.secret_properties)
        elif decision.verb is Verb.UPDATE or not (instance.was_ready or instance.external):
            self._resolver.changing.add(name)

    async def _decide(self, desired: Desired) -> Decision:
        handover.announce_claims(self._run, desired)
        decision = await choose(self._run, desired)
        handover.refuse_retained_predecessors(self._run, desired, decision.kept)
        if decision.instance:
            self._accounted_for.add(decision.instance.id)
        if decision.verb is not Verb.KEEP:
            lost = decision.destroys
            self._steps.append(
                Step(
                    desired.label,
                    desired.written_type,
                    decision.verb,
                    decision.cause,
                    decision.certain,
                    lost.id if lost else None,
                )
            )
        return decision
