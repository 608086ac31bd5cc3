"""What an operation would do, from the same decisions as the run, with nothing written."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from hotplate.cloud.client import NoSuchRegion
from hotplate.cloud.names import NameNotUsable
from hotplate.engine import cautions, creation, drift, handover, nesting, releases, ripples
from hotplate.engine.causes import Baseline, Causes, Frame
from hotplate.engine.certainty import NewIds
from hotplate.engine.choice import choose
from hotplate.engine.contents import Contents
from hotplate.engine.context import resource_for
from hotplate.engine.failures import Failure, Vanished
from hotplate.engine.policies import protect, protect_replaced
from hotplate.engine.redaction import Redactor
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Progress, Run
from hotplate.planning.decisions import Decision, Desired, Verb, refusals
from hotplate.planning.steps import NOT_WANTED, Step, deletion_steps, step_for
from hotplate.problems import BadInput, Position, Problem
from hotplate.records import Instance, Summary
from hotplate.sdk import CloudError, Members, ResourceError
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import EvaluationError, ResourceDefinition
from hotplate.template.mistakes import no_such_region
from hotplate.values import is_known

_UNTOLD = "What it holds cannot be told before the run."


@dataclass(frozen=True, slots=True)
class Preview:
    steps: list[Step]  # A resource that stays as it is has none.
    wanted: dict[str, Desired]  # By path.
    kept: dict[str, Instance]  # By path.
    summaries: dict[str, Summary]  # By the path of each stack whose contents can be told.
    outputs: list[str]  # The root's that are added, removed or may change.
    notes: list[str]  # What else would be different afterwards.
    redact: Redactor  # A value may turn out to be secret only in a stack that is opened later.


async def preview(resolver: Resolver, baseline: Baseline, *, observes: bool = False) -> Preview:
    """Return what would change. Raise `BadInput` with all that would be refused."""
    run = resolver.run
    await drift.take_in(run, everything=observes)
    start, known = _Start(run), dict[str, ripples.Ripple]()
    while True:
        attempt = _Preview(resolver, baseline, start, known)
        # An instance vanishes only once, and has two ripples at most, so this ends.
        with contextlib.suppress(Vanished):
            found = await attempt.walk()
            fresh = {key: one for key, one in found.items() if one.goes_beyond(known.get(key))}
            if not fresh:
                return await run.in_bulk(attempt.size, attempt.result)
            known |= fresh
        start.restore()
        resolver = Resolver(run, resolver.outline, resolver.site)
        run.progress = Progress()


class _Start:
    """What a walk changes in the records to tell later resources, as it was before."""

    def __init__(self, run: Run) -> None:
        self._books = run.books
        self._values = {one: (one.properties, one.secret_properties) for one in run.books.all()}
        self.policies = {one.id: one.deletion_policy for one in run.books.all()}

    def restore(self) -> None:
        for instance in self._books.all():
            if instance in self._values:
                instance.properties, instance.secret_properties = self._values[instance]
            else:
                self._books.forget(instance)


class _Preview:
    def __init__(
        self, root: Resolver, baseline: Baseline, start: _Start, known: Mapping[str, ripples.Ripple]
    ) -> None:
        self._run, self._root = root.run, Frame(root, baseline.summaries)
        self._causes, self._policies_before = Causes(baseline), start.policies
        self._ripples = known
        self._releases: list[releases.Release] = []
        self._after: dict[str, list[str]] = {}
        self._last_change: dict[str, int] = {}
        self._accounted_for: set[str] = set()
        self._new_ids = NewIds()
        self._steps: list[Step] = []
        self._notes: list[str] = []
        self._decided: list[tuple[Desired, Decision]] = []
        self._wanted: dict[str, Desired] = {}
        self._summaries: dict[str, Summary] = {}
        self._problems: dict[tuple[Position | None, str], Problem] = {}

    @property
    def size(self) -> int:
        return len(self._decided)

    async def walk(self) -> dict[str, ripples.Ripple]:
        """Return what the steps disturb that the walk took to be at rest."""
        run = self._run
        await self._stack(self._root, list(self._root.resolver.outline.types))
        if self._problems:
            raise BadInput(self._problems.values())
        rest = [i for i in run.books.of_resources() if i.id not in self._accounted_for]
        self._steps += deletion_steps(rest, NOT_WANTED)
        self._releases = await releases.foresee(run, self._decided, self._after)
        return await run.in_bulk(
            self.size, lambda: ripples.foresee(run, self._decided, self._steps, self._releases)
        )

    def result(self) -> Preview:
        run, steps = self._run, cautions.with_releases(self._steps, self._releases)
        cautions.refuse_protected(run, steps, self._releases)
        spoken_for = {*run.progress.claims, *(one.physical_id or "" for one in run.books.all())}
        steps = cautions.with_data_warnings(run.catalog, steps, spoken_for)
        steps = cautions.with_protection_warnings(run, steps)
        kept = {one.path: d.kept for one, d in self._decided if d.kept and not one.part}
        outputs = self._changing_outputs()
        self._root.dissolve()
        return Preview(
            steps,
            self._wanted,
            kept,
            self._summaries,
            outputs,
            self._notes,
            run.books.redact,
        )

    def _changing_outputs(self) -> list[str]:
        root, wanted = self._root, self._summaries[""].outputs
        removed = [name for one in root.earlier for name in one.outputs if name not in wanted]
        changing = [n for n in wanted if not root.earlier or self._causes.changes_output(root, n)]
        return sorted({*removed, *changing})

    async def _stack(self, frame: Frame, names: list[str]) -> None:
        resolver = frame.resolver
        outline = resolver.outline
        for name in await self._run.in_bulk(len(names), lambda: self._open(frame, names)):
            definition = outline.blueprint.resources[name]
            await self._run.pace.turn()
            try:
                await self._foresee(frame, definition)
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

    def _open(self, frame: Frame, names: list[str]) -> list[str]:
        """Return the names in the order of their dependencies."""
        resolver, outline = frame.resolver, frame.resolver.outline
        summary = self._summaries[resolver.site.prefix.removesuffix("/")] = outline.summary(names)
        self._notes += self._causes.quiet_changes(frame, summary)
        protect(resolver)
        return list(filter(set(names).__contains__, outline.order()))

    async def _foresee(self, frame: Frame, definition: ResourceDefinition) -> None:
        run, resolver, name = self._run, frame.resolver, definition.name
        before = list(map(resolver.path, resolver.outline.after[name]))
        self._after[resolver.path(name)] = before
        last_change = max((self._last_change.get(other, 0) for other in before), default=0)
        self._last_change[resolver.path(name)] = last_change
        pins = resolver.compared_with(name)
        written, decided = await self._resolve(resolver, definition, pins, last_change)
        desired, decision = decided[-1]
        is_replaced = decision.verb is Verb.REPLACE and decision.certain
        if is_replaced and pins and (pins.names or pins.reads):
            # As in the run, a new object gets what the names and attributes mean today.
            written, decided = await self._resolve(resolver, definition, None, last_change)
            desired, decision = decided[-1]
        self._wanted[written.path] = written
        if refused := refusals(desired, decision):
            at = definition.position_of
            raise BadInput(Problem(r.message, at(("properties", *r.path))) for r in refused)
        changes = (self._changed_in(one) for _, one in decided)
        self._last_change[desired.path] = max(last_change, *changes)
        for part, part_decision in decided[:-1]:
            self._record(frame, written, part, part_decision)
        if desired.is_nest:
            await self._nest(frame, desired, decision)
            return
        self._record(frame, written, desired, decision)
        if not is_known(written.properties):  # Then neither are the helpers that it asks for.
            helpers = [one for one in run.books.within([written.path]) if one.part]
            self._at_risk(helpers, f"what {written.path} needs may change")
        await self._assume(resolver, desired, decision)

    async def _resolve(
        self,
        resolver: Resolver,
        definition: ResourceDefinition,
        pins: Instance | None,
        last_change: int,
    ) -> tuple[Desired, list[tuple[Desired, Decision]]]:
        """Return the resource as written, and the decisions on its helpers and then on itself."""
        written = await resolver.resolve(definition, pins, last_change)
        parts: dict[str, Instance] = {}
        decided = []
        async for desired, due in resolver.expansions(written, parts, pins):
            for wish in due or [desired]:
                handover.announce_claims(self._run, wish)
                decision = await self._choose(wish)
                if not wish.part:
                    decision = await self._new_ids.sharpened(resolver, definition, decision)
                elif decision.kept:
                    parts[wish.part] = decision.kept
                decided.append((wish, decision))
        return written, decided

    async def _choose(self, desired: Desired) -> Decision:
        decision = await choose(self._run, desired)
        ripple = self._ripples.get(decision.kept.id) if decision.kept else None
        if ripple and (ripple.verb is Verb.REPLACE or decision.verb is Verb.KEEP):
            return Decision(ripple.verb, decision.kept, ripple.cause, certain=False)
        return decision

    async def _nest(self, frame: Frame, desired: Desired, decision: Decision) -> None:
        run, parent, path = self._run, frame.resolver, desired.path
        instance = decision.kept or creation.draft(run, desired)
        if decision.kept:
            parent.in_place[desired.name] = instance
        if run.adoption and path in run.adoption:  # It tells which members a group has.
            await resource_for(run, instance).adopt(run.adoption[path]["data"])
        protect_replaced(run.books, decision)
        try:
            child, contents = await nesting.open_nest(parent, desired, instance)
        except NotKnownYet:
            self._wanted[path] = replace(desired, secret_properties=frozenset(desired.properties))
            self._record(frame, desired, self._wanted[path], decision, _UNTOLD)
            inner = [one for one in run.books.within([path]) if one.path != path]
            self._at_risk(inner, f"what {path} holds may change")
            return
        self._wanted[path] = nesting.with_masks(
            _masked_if_empty(desired, contents), contents, child.outline
        )
        has_step = self._record(frame, desired, self._wanted[path], decision)
        stored, first = run.books.stacks.get(child.site.stack_id), len(self._steps)
        definition = parent.outline.blueprint.resources[desired.name]
        below = Frame(child, [stored.summary] if stored else [], frame, definition, contents)
        frame.children[desired.name] = below
        names = nesting.listed_names(contents, child.outline)
        await self._stack(below, names)
        has_strays, inner_steps = any(nesting.strays(run, child, names)), self._steps[first:]
        if has_strays or any(not step.only_records for step in inner_steps):
            self._last_change[path] = run.generation
        if isinstance(contents, Members) and contents.spares:
            self._steps[first:] = cautions.with_spares(inner_steps, len(contents.spares))
        if not has_step and (has_strays or inner_steps):
            certain = has_strays or any(step.certain for step in inner_steps)
            cause, type_name = nesting.INNER_CHANGE, desired.written_type
            self._steps.insert(first, Step(path, type_name, Verb.UPDATE, cause, certain, instance))
            self._causes.note(self._steps[first])

    def _at_risk(self, instances: list[Instance], cause: str) -> None:
        undecided = [one for one in instances if one.id not in self._accounted_for]
        self._accounted_for.update(one.id for one in undecided)
        steps = deletion_steps(undecided, cause, certain=False)
        self._steps += [replace(step, verb=Verb.REPLACE) for step in steps]

    def _changed_in(self, decision: Decision) -> int:
        kept = decision.kept
        return kept.changed_in if kept and decision.verb is Verb.KEEP else self._run.generation

    async def _assume(self, resolver: Resolver, desired: Desired, decision: Decision) -> None:
        """Tell the resources that follow what can be known of this one."""
        name, instance = desired.name, decision.kept
        resolver.note_made(desired, instance)
        self._new_ids.note(desired, decision)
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

    def _record(
        self, frame: Frame, written: Desired, desired: Desired, decision: Decision, *warnings: str
    ) -> bool:
        """Return whether the decision makes a step."""
        run, instance = self._run, decision.instance
        self._decided.append((desired, decision))
        if instance:
            self._accounted_for.add(instance.id)
        key = instance.id if instance else ""
        step = step_for(
            desired, decision, self._policies_before.get(key, ""), run.drifted.get(key, {})
        )
        if step:
            cause = run.books.redact(self._causes.explain(frame, written, desired, decision, step))
            definition = frame.resolver.outline.blueprint.resources[written.name]
            told = dict.fromkeys(
                [*warnings, *cautions.of_decision(run, definition, desired, decision)]
            )
            self._steps.append(replace(step, cause=cause, warnings=list(told)))
        return step is not None


def _masked_if_empty(nest: Desired, contents: Contents) -> Desired:
    """Only a member could tell what its template hides."""
    if not isinstance(contents, Members) or contents.members:
        return nest
    definitions = {name for name, data in nest.properties.items() if isinstance(data, dict)}
    return replace(nest, secret_properties=nest.secret_properties | definitions)
