"""What an operation would do, from the same decisions as the run, with nothing written."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hotplate.cloud.client import NoSuchRegion
from hotplate.cloud.names import NameNotUsable
from hotplate.engine import creation, handover, nesting
from hotplate.engine.choice import choose
from hotplate.engine.context import resource_for
from hotplate.engine.failures import Failure, Vanished
from hotplate.engine.policies import protect, protect_replaced
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Progress, Run
from hotplate.plan.decisions import Decision, Desired, Verb, refusals
from hotplate.plan.order import retained_along
from hotplate.problems import BadInput, Position, Problem
from hotplate.records import Instance, Phase, Summary
from hotplate.sdk import CloudError, ResourceError
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import EvaluationError, ResourceDefinition
from hotplate.template.mistakes import no_such_region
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
    summaries: dict[str, Summary]  # By the path of each stack whose contents can be told.


def deletion_steps(
    instances: list[Instance], cause: str = "", *, certain: bool = True
) -> list[Step]:
    staying = {one.id for one in retained_along(instances)}
    return [
        Step(i.label, i.written_type, Verb.DELETE, cause, certain, i.id if i.is_at_stake else None)
        for i in instances
        if i.may_exist and i.phase is not Phase.ABANDONED and not (i.is_retained or i.id in staying)
    ]


async def preview(resolver: Resolver) -> Preview:
    """Return what would change. Raise `BadInput` with all that would be refused."""
    while True:
        try:
            return await _Preview(resolver.run).of(resolver)
        except Vanished:  # It is on the books as gone now, so this happens once for each.
            resolver = Resolver(resolver.run, resolver.outline, resolver.site)
            resolver.run.progress = Progress()


class _Preview:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._last_change: dict[str, int] = {}
        self._accounted_for: set[str] = set()
        self._steps: list[Step] = []
        self._wanted: dict[str, Desired] = {}
        self._summaries: dict[str, Summary] = {}
        self._problems: dict[tuple[Position | None, str], Problem] = {}

    async def of(self, root: Resolver) -> Preview:
        await self._stack(root, list(root.outline.types))
        if self._problems:
            raise BadInput(self._problems.values())
        rest = [i for i in self._run.books.of_resources() if i.id not in self._accounted_for]
        steps = self._steps + deletion_steps(rest, "it is no longer wanted")
        return Preview(steps, self._wanted, self._summaries)

    async def _stack(self, resolver: Resolver, names: list[str]) -> None:
        outline, wanted = resolver.outline, set(names)
        self._summaries[resolver.site.prefix.removesuffix("/")] = outline.summary(names)
        protect(resolver)
        for name in filter(wanted.__contains__, outline.order()):
            definition = outline.blueprint.resources[name]
            try:
                await self._foresee(resolver, definition)
            except (BadInput, EvaluationError) as error:
                for problem in error.problems:
                    located = problem if problem.source_line else outline.blueprint.locate(problem)
                    self._problems[problem.position, problem.message] = located
            except (Failure, ResourceError, NameNotUsable, NoSuchRegion) as error:
                if isinstance(error.__cause__, CloudError):
                    raise error.__cause__ from None  # The cloud's trouble, not the template's.
                whose = error.label if isinstance(error, Failure) else resolver.path(name)
                cause = error.reason if isinstance(error, Failure) else str(error)
                problem = Problem(self._run.books.redact(f"{whose}: {cause}"), definition.position)
                if isinstance(error, NoSuchRegion):
                    problem = no_such_region(problem, self._run.books.redact(error.region))
                # A group's members would all say the same.
                key = definition.position, cause
                self._problems.setdefault(key, outline.blueprint.locate(problem))

    async def _foresee(self, resolver: Resolver, definition: ResourceDefinition) -> None:
        name = definition.name
        before = map(resolver.path, resolver.outline.after[name])
        last_change = max((self._last_change.get(other, 0) for other in before), default=0)
        self._last_change[resolver.path(name)] = last_change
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
                self._last_change[desired.path] = max(last_change, self._changed_in(decision))
                if desired.is_nest:
                    await self._nest(resolver, desired, decision)
                else:
                    await self._assume(resolver, desired, decision)

    async def _nest(self, parent: Resolver, desired: Desired, decision: Decision) -> None:
        run, path, first = self._run, desired.path, len(self._steps)
        instance = decision.kept or creation.draft(run, desired)
        if decision.kept:
            parent.in_place[desired.name] = instance
        if run.adoption and path in run.adoption:  # It tells which members a group has.
            await resource_for(run, instance).adopt(run.adoption[path]["data"])
        try:
            child, contents = await nesting.open_nest(parent, desired, instance)
        except NotKnownYet:
            self._wanted[path] = replace(desired, secret_properties=frozenset(desired.properties))
            inner = [one for one in run.books.within([path]) if one.path != path]
            self._accounted_for.update(one.id for one in inner)
            self._steps += deletion_steps(inner, f"what {path} holds may change", certain=False)
            return
        self._wanted[path] = nesting.with_masks(desired, contents, child.outline)
        names = nesting.listed_names(contents, child.outline)
        await self._stack(child, names)
        has_strays = any(nesting.strays(run, child, names))
        if decision.verb is Verb.KEEP and (has_strays or len(self._steps) > first):
            certain = has_strays or any(step.certain for step in self._steps[first:])
            step = Step(path, desired.written_type, Verb.UPDATE, nesting.INNER_CHANGE, certain)
            self._steps.insert(first, step)
            self._last_change[path] = run.generation

    def _changed_in(self, decision: Decision) -> int:
        kept = decision.kept
        return kept.changed_in if kept and decision.verb is Verb.KEEP else self._run.generation

    async def _assume(self, resolver: Resolver, desired: Desired, decision: Decision) -> None:
        """Tell the resources that follow what can be known of this one."""
        name, instance = desired.name, decision.kept
        resolver.note_made(desired, instance)
        if instance is None and desired.external_id is not None:
            instance = await creation.refer(self._run, desired, desired.external_id)
        if instance is None:
            return
        resolver.in_place[name] = instance
        is_computable = not desired.type.has_effect and is_known(desired.properties)
        if decision.verb is Verb.UPDATE and is_computable:
            instance.properties = desired.properties
            instance.secret_properties = set(desired.secret_properties)
        elif decision.verb is Verb.UPDATE or not (instance.was_ready or instance.external):
            resolver.changing.add(name)

    async def _decide(self, desired: Desired) -> Decision:
        handover.announce_claims(self._run, desired)
        decision = await choose(self._run, desired)
        protect_replaced(self._run.books, decision)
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
