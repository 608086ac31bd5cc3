"""Checking and previewing a revision for a stack, before anything is stored."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.cloud.names import zones
from hotplate.engine.books import Books
from hotplate.engine.catalog import attributes_of
from hotplate.engine.causes import Baseline
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.engine.preflight import immutable_problems, parameter_problems, property_problems
from hotplate.engine.preview import Preview, preview
from hotplate.engine.providers import Provider
from hotplate.engine.resolver import Resolver, Site
from hotplate.engine.run import Run, Runtime
from hotplate.planning.decisions import Desired
from hotplate.planning.moves import Rearrangement
from hotplate.planning.steps import Step
from hotplate.problems import BadInput, HotplateError, Problem, Protected
from hotplate.records import (
    Action,
    Binding,
    Instance,
    Move,
    Operation,
    Root,
    Stack,
    Status,
    Summary,
)
from hotplate.service.access import Access
from hotplate.service.validation import as_shown, has_errors
from hotplate.store import history, queries, revisions
from hotplate.store.database import Transaction
from hotplate.template import Sources, compile_stack
from hotplate.values import UNKNOWN, with_nulls

Notify = Callable[[Problem | str], None]


@dataclass(frozen=True, slots=True)
class Target:
    """The stack that a revision is meant for, as one transaction saw it. It need not exist yet."""

    id: str
    name: str
    project_id: str
    root: Root | None = None
    stack: Stack | None = None
    instances: list[Instance] = field(default_factory=list)
    nested: list[Stack] = field(default_factory=list)
    read_at: float = 0
    last_change: Operation | None = None
    moves: list[Move] = field(default_factory=list)
    undone_unasked: list[Move] = field(default_factory=list)
    baseline: Baseline = field(default_factory=Baseline)

    @classmethod
    def read(cls, tx: Transaction, root_id: str, now: float) -> Target:
        root, stack = queries.root(tx, root_id), queries.stack(tx, root_id)
        return cls(
            root.id,
            root.name,
            root.project_id,
            root,
            stack,
            queries.instances(tx, root.id),
            queries.stacks_of(tx, root.id),
            now,
            history.last_change(tx, root.id),
            history.moves(tx, root.id),
            history.undone_unasked(tx, root.id),
            _baseline(tx, root, stack),
        )

    @property
    def is_changing(self) -> bool:
        return self.last_change is not None and self.last_change.status is Status.IN_PROGRESS

    @property
    def generation(self) -> int:
        return self.root.generation if self.root else 0


@dataclass(frozen=True, slots=True)
class Aim:
    """A revision, and how the stack is to be brought to it."""

    sources: Sources
    cloud_name: str | None = None
    action: Action | None = None  # None: a create or an update.
    adoption: Mapping[str, Any] | None = None
    observes: bool = False
    undoes_moves_from: int | None = None


@dataclass(frozen=True, slots=True)
class Foreseen:
    """A resource as it would be. Secrets are masked, and what is not known yet is None."""

    type: str
    properties: dict[str, Any]
    metadata: Any
    attributes: list[str]
    depends_on: list[str]


@dataclass(frozen=True, slots=True)
class Foresight:
    summary: Summary
    steps: list[Step]
    resources: dict[str, Foreseen]  # By path.
    opened: set[str]  # The paths of the nested stacks whose contents can be told.


@dataclass(frozen=True, slots=True)
class Proposal:
    target: Target
    aim: Aim
    outline: Outline
    preview: Preview
    cloud: Cloud | None
    binding: Binding | None
    moves: list[Move]  # Those that come first.

    @property
    def pseudo_parameters(self) -> dict[str, Any]:
        project_id = self.cloud.project_id if self.cloud else self.target.project_id
        return pseudo_parameters(self.target.name, self.target.id, project_id)

    def foresight(self) -> Foresight:
        summaries, redact = self.preview.summaries, self.preview.redact

        def foreseen(desired: Desired) -> Foreseen:
            declared = [name for name, one in attributes_of(desired.type).items() if not one.hidden]
            if desired.type is Provider and desired.path in summaries:
                declared = list(summaries[desired.path].outputs)
            return Foreseen(
                desired.written_type,
                redact.within(with_nulls(desired.masked_properties)),
                with_nulls(desired.metadata.masked),
                declared,
                summaries[desired.path.rpartition("/")[0]].resources[desired.name].depends_on,
            )

        resources = {path: foreseen(desired) for path, desired in self.preview.wanted.items()}
        return Foresight(summaries[""], self.preview.steps, resources, summaries.keys() - {""})


async def propose(
    runtime: Runtime, access: Access, notify: Notify, target: Target, aim: Aim
) -> Proposal:
    """Raise `BadInput` with all that is wrong, and pass warnings to `notify`."""
    if target.undone_unasked and aim.undoes_moves_from is None:
        # Whoever tries a failed update again must not lose what they moved for it.
        again = dataclasses.replace(aim, undoes_moves_from=target.undone_unasked[0].generation)
        spare = dataclasses.replace(target, instances=copy.deepcopy(target.instances))
        told: list[Problem | str] = []
        with contextlib.suppress(Protected):
            proposal = await _propose(runtime, access, told.append, spare, again)
            vacant = {m.new_path for m in proposal.moves} - {one.path for one in target.instances}
            if vacant & proposal.preview.wanted.keys():
                for message in told:
                    notify(message)
                return proposal
    return await _propose(runtime, access, notify, target, aim)


async def _propose(
    runtime: Runtime, access: Access, notify: Notify, target: Target, aim: Aim
) -> Proposal:
    sources, limits = aim.sources, runtime.catalog.limits
    if aim.action is Action.ROLLBACK:
        limits = limits.for_stored()

    def outlined(project_id: object) -> tuple[Outline, list[Problem]]:
        pseudo = pseudo_parameters(target.name, target.id, project_id)
        outline = Outline(compile_stack(sources, pseudo=pseudo, limits=limits), runtime.catalog)
        _ = outline.needs_cloud, outline.names_region  # They look at every resource.
        return outline, outline.problems()

    async def shown(problems: list[Problem]) -> list[Problem]:
        work = functools.partial(as_shown, problems, outline, runtime.catalog)
        return await runtime.compute(target.project_id, work) if problems else []

    uses_project, bound = sources.needs_project, target.root and target.root.binding
    likely = UNKNOWN if uses_project else bound.project_id if bound else target.project_id
    outline, problems = await runtime.compute(target.project_id, lambda: outlined(likely))
    try:
        asks_about_cloud = uses_project or outline.names_region
        wants_cloud = outline.needs_cloud or (asks_about_cloud and access.has_default)
        cloud, binding = await _cloud_for(access, target, aim.cloud_name, wants_cloud)
    except HotplateError:
        if has_errors(problems):
            raise BadInput(await shown(problems)) from None
        raise
    if cloud and sources.needs_zones:
        sources = dataclasses.replace(sources, availability_zones=await zones(cloud))
    project_id = cloud.project_id if cloud else target.project_id
    if project_id != likely or sources.needs_zones:
        outline, problems = await runtime.compute(target.project_id, lambda: outlined(project_id))

    rearranged, moves = _with_moves_undone(target, aim.undoes_moves_from)
    opening = functools.partial(reading_run, runtime, cloud, rearranged)
    run = await runtime.in_bulk(target.project_id, len(rearranged.instances), opening)
    run.on_invented, run.adoption = notify, aim.adoption
    run.is_rollback = aim.action is Action.ROLLBACK
    resolver = Resolver(run, outline, Site(target.id))
    earlier = target.stack.summary if target.stack else Summary()
    if not run.is_rollback:
        problems += await parameter_problems(resolver, earlier)
        problems += immutable_problems(outline, earlier)
    problems += await property_problems(resolver)
    problems = await shown(problems)
    if has_errors(problems):
        raise BadInput(problems)
    for warning in problems:
        notify(warning)
    try:
        foreseen = await preview(resolver, target.baseline, observes=aim.observes)
    except BadInput as refusal:
        refusal.problems = await shown(refusal.problems)
        raise
    return Proposal(target, aim, outline, foreseen, cloud, binding, moves)


def reading_run(runtime: Runtime, cloud: Cloud | None, target: Target) -> Run:
    """Return a run that stores nothing, as the stack's next operation would find things."""
    books = Books(target.instances, None, runtime.clock, target.nested)
    books.redact.learn_parameters(filter(None, [target.stack, *target.nested]))
    run = Run(runtime, cloud, books, target, target.generation + 1)
    run.protected = target.root.protected if target.root else frozenset()
    return run


def _with_moves_undone(target: Target, from_generation: int | None) -> tuple[Target, list[Move]]:
    if from_generation is None or target.root is None or target.stack is None:
        return target, []
    tree = Rearrangement(target.stack, target.nested, target.instances, target.root.protected)
    due = [move for move in target.moves if move.generation >= from_generation]
    moves = tree.undo(due, target.generation, target.read_at)
    rearranged = dataclasses.replace(
        target,
        root=dataclasses.replace(target.root, protected=tree.protected),
        instances=tree.instances,
        nested=[stack for stack in tree.stacks.values() if stack.parent_id],
    )
    return rearranged, moves


def _baseline(tx: Transaction, root: Root, stack: Stack) -> Baseline:
    summaries, had = [stack.summary], revisions.digests(tx, root.revision_id)
    if not root.converged and root.good_revision_id:
        summaries += filter(None, [queries.good_summary(tx, root.id)])
        had &= revisions.digests(tx, root.good_revision_id)
    digest = functools.cache(tx.sealer.digest)
    return Baseline(summaries, lambda text: digest(text) in had)


async def _cloud_for(
    access: Access, target: Target, cloud_name: str | None, wants_cloud: bool
) -> tuple[Cloud, Binding] | tuple[None, None]:
    if target.root and target.root.binding:
        return await access.of(target.root, cloud_name)
    if cloud_name or wants_cloud:
        return await access.chosen(cloud_name)
    return None, None
