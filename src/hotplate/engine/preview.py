"""What an operation would do, from the same decisions as the run, with nothing written."""

from __future__ import annotations

from dataclasses import dataclass

from hotplate.cloud.names import NameNotUsable
from hotplate.engine.application import is_in_doubt, unfitness
from hotplate.engine.context import resource_for
from hotplate.engine.handover import announce_claims
from hotplate.engine.outline import names_in
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Run
from hotplate.plan.decisions import Decision, Desired, Verb, decide, refusals
from hotplate.problems import BadInput, Position, Problem
from hotplate.records import Instance, Phase, Summary
from hotplate.sdk import CloudError, ResourceError
from hotplate.template import EvaluationError, ResourceDefinition
from hotplate.values import is_known, same


@dataclass(frozen=True, slots=True)
class Step:
    path: str
    type: str
    verb: Verb
    cause: str = ""
    certain: bool = True
    destroys: bool = False  # Something that has been in use would be deleted.


def deletion_steps(instances: list[Instance], cause: str = "") -> list[Step]:
    return [
        Step(i.label, i.written_type, Verb.DELETE, cause, destroys=_would_be_lost(i))
        for i in instances
        if i.may_exist and i.phase is not Phase.ABANDONED and not i.is_retained
    ]


def _would_be_lost(instance: Instance) -> bool:
    # One whose deletion has begun was given up when that was approved.
    return instance.was_ready and not instance.is_retained and not instance.is_being_deleted


async def cloud_problems(run: Run, resolver: Resolver, earlier: Summary) -> list[Problem]:
    """Check that the cloud has the services that a template needs, and all that it names."""
    outline, cloud = resolver.outline, run.cloud
    blueprint = outline.blueprint
    problems: list[Problem] = []

    async def check(kind: str, name: str, position: Position, pins: Instance | None) -> None:
        try:
            if (kind, name) not in outline.named:
                await run.names.look_up(kind, name, pins.names if pins else None)
        except (NameNotUsable, CloudError) as error:
            if isinstance(error, CloudError) and error.transient:
                raise
            message = run.books.redact(str(error))
            suggestion = getattr(error, "suggestion", None) if message == str(error) else None
            problems.append(Problem(message, position, suggestion))

    for name, kind, item in outline.constrained_parameters():
        parameter = blueprint.parameters[name]
        before = earlier.parameters.get(name)
        if before is None or not same(before.data, parameter.value.data):
            await check(kind, str(item), parameter.position, None)
    for name, resource_type in outline.types.items():
        definition = blueprint.resources[name]
        if resource_type.service and cloud and not cloud.offers(resource_type.service):
            message = f"{resource_type.name} needs {resource_type.service}, which this cloud lacks."
            problems.append(Problem(message, definition.type_position))
            continue
        for kind, text, path in names_in(resource_type, outline.static_properties(name)):
            position = definition.position_of(("properties", *path))
            await check(kind, text, position, resolver.compared_with(name))
    return [blueprint.locate(problem) for problem in problems]


class Preview:
    def __init__(self, run: Run, resolver: Resolver) -> None:
        self._run, self._resolver = run, resolver
        self._last_change: dict[str, int] = {}
        self._accounted_for: set[str] = set()
        self._unfit: dict[str, str] = {}
        self._steps: list[Step] = []

    async def steps(self) -> list[Step]:
        """Return what would change. Raise `BadInput` with all that would be refused."""
        blueprint, problems = self._resolver.outline.blueprint, []
        for definition in blueprint.resources.values():
            for instance in self._run.books.standing_for(definition.external_id or ""):
                # A managed object that the template now only refers to is let go, not deleted.
                instance.deletion_policy = "Retain"
        for definition in self._in_order():
            try:
                await self._foresee(definition)
            except (BadInput, EvaluationError) as error:
                problems += error.problems
            except (ResourceError, NameNotUsable) as error:
                message = self._run.books.redact(f"{definition.name}: {error}")
                problems.append(Problem(message, definition.position))
        if problems:
            raise BadInput(map(blueprint.locate, problems))
        rest = [i for i in self._run.books.all() if i.id not in self._accounted_for]
        return self._steps + deletion_steps(rest, "the template does not have it")

    def _in_order(self) -> list[ResourceDefinition]:
        """Dependencies first, and makers of named objects as early as those allow."""
        resources = self._resolver.outline.blueprint.resources
        early = set(self._resolver.outline.named.values())
        for name in reversed(list(resources)):
            if name in early:
                early |= resources[name].depends_on
        return sorted(resources.values(), key=lambda definition: definition.name not in early)

    async def _foresee(self, definition: ResourceDefinition) -> None:
        resolver, name = self._resolver, definition.name
        before = [*definition.depends_on, *resolver.named_by(name)]
        last_change = max((self._last_change.get(other, 0) for other in before), default=0)
        written = await resolver.resolve(definition, resolver.compared_with(name), last_change)

        parts: dict[str, Instance] = {}
        foreseen: set[str] = set()
        while True:
            desired, due = await resolver.expand(written, parts)
            if not (due := [part for part in due if part.part not in foreseen]):
                break
            for part in due:
                foreseen.add(part.part)
                decision = await self._decide(part)
                if decision.instance and decision.verb is not Verb.REPLACE:
                    parts[part.part] = decision.instance
                last_change = max(last_change, self._changed_in(decision))

        decision = await self._decide(desired)
        if refused := refusals(desired, decision):
            place = definition.position_of
            raise BadInput(Problem(r.message, place(("properties", *r.path))) for r in refused)
        self._last_change[name] = max(last_change, self._changed_in(decision))
        self._assume(name, desired, decision)

    def _changed_in(self, decision: Decision) -> int:
        kept = decision.instance if decision.verb is Verb.KEEP else None
        return kept.changed_in if kept else self._run.generation

    def _assume(self, name: str, desired: Desired, decision: Decision) -> None:
        """Tell the resources that follow what can be known of this one."""
        instance = decision.instance
        if instance is None or instance.physical_id is None or decision.verb is Verb.REPLACE:
            return
        self._resolver.in_place[name] = instance
        is_computable = not desired.type.has_effect and is_known(desired.properties)
        if decision.verb is Verb.UPDATE and is_computable:
            instance.properties = desired.properties
            instance.secret_properties = set(desired.secret_properties)
        elif decision.verb is Verb.UPDATE or instance.phase is Phase.CREATING:
            self._resolver.changing.add(name)

    async def _decide(self, desired: Desired) -> Decision:
        run = self._run
        announce_claims(run, desired)
        instances = run.books.at(desired.path, desired.part)
        while True:
            decision = decide(desired, instances, run.generation, self._unfit)
            instance = decision.instance
            if instance is None or instance.physical_id is None or decision.verb is Verb.REPLACE:
                break
            if not is_in_doubt(run, instance):
                break
            if not (why := unfitness(run, instance, await resource_for(run, instance).observe())):
                break
            self._unfit[instance.id] = run.books.redact(why)
        if instance:
            self._accounted_for.add(instance.id)
        if decision.verb is not Verb.KEEP:
            lost = (
                decision.verb is Verb.REPLACE and instance is not None and _would_be_lost(instance)
            )
            self._steps.append(
                Step(
                    desired.label,
                    desired.written_type,
                    decision.verb,
                    decision.cause,
                    decision.certain,
                    destroys=lost,
                )
            )
        return decision
