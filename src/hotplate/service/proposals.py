"""Checking and previewing a revision for a stack, before anything is stored."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.cloud.names import zones
from hotplate.engine.books import Books
from hotplate.engine.catalog import attributes_of
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.engine.preflight import immutable_problems, parameter_problems, property_problems
from hotplate.engine.preview import Preview, Step, preview
from hotplate.engine.providers import Provider
from hotplate.engine.resolver import Resolver, Site
from hotplate.engine.run import Run, Runtime
from hotplate.plan.decisions import Desired
from hotplate.problems import BadInput, HotplateError, Problem
from hotplate.records import Binding, Instance, Root, Stack, Summary
from hotplate.service.access import Access
from hotplate.service.validation import has_errors, in_order
from hotplate.store import queries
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

    @classmethod
    def read(cls, tx: Transaction, root_id: str) -> Target:
        root, stack = queries.root(tx, root_id), queries.stack(tx, root_id)
        instances, nested = queries.instances(tx, root.id), queries.stacks_of(tx, root.id)
        return cls(root.id, root.name, root.project_id, root, stack, instances, nested)

    @property
    def generation(self) -> int:
        return self.root.generation if self.root else 0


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
    outline: Outline
    preview: Preview
    cloud: Cloud | None
    binding: Binding | None

    def foresight(self) -> Foresight:
        summaries = self.preview.summaries

        def foreseen(desired: Desired) -> Foreseen:
            declared = [name for name, one in attributes_of(desired.type).items() if not one.hidden]
            if desired.type is Provider and desired.path in summaries:
                declared = list(summaries[desired.path].outputs)
            return Foreseen(
                desired.written_type,
                with_nulls(desired.masked_properties),
                with_nulls(desired.metadata.masked),
                declared,
                summaries[desired.path.rpartition("/")[0]].resources[desired.name].depends_on,
            )

        resources = {path: foreseen(desired) for path, desired in self.preview.wanted.items()}
        return Foresight(summaries[""], self.preview.steps, resources, summaries.keys() - {""})


async def propose(
    runtime: Runtime,
    access: Access,
    notify: Notify,
    target: Target,
    sources: Sources,
    cloud_name: str | None,
    adoption: Mapping[str, Any] | None = None,
) -> Proposal:
    """Raise `BadInput` with all that is wrong, and pass warnings to `notify`."""

    def outlined(project_id: object) -> tuple[Outline, list[Problem]]:
        pseudo = pseudo_parameters(target.name, target.id, project_id)
        outline = Outline(compile_stack(sources, pseudo=pseudo), runtime.catalog)
        return outline, outline.problems()

    outline, problems = await runtime.compute(target.project_id, lambda: outlined(UNKNOWN))
    uses_project = sources.needs_project
    try:
        asks_about_cloud = uses_project or outline.names_region
        wants_cloud = outline.needs_cloud or (asks_about_cloud and access.has_default)
        cloud, binding = await _cloud_for(access, target, cloud_name, wants_cloud)
    except HotplateError:
        if has_errors(problems):
            raise BadInput(in_order(problems)) from None
        raise
    if cloud and sources.needs_zones:
        sources = dataclasses.replace(sources, availability_zones=await zones(cloud))
    if uses_project or sources.needs_zones:
        project_id = cloud.project_id if cloud else target.project_id
        outline, problems = await runtime.compute(target.project_id, lambda: outlined(project_id))

    books = Books(target.instances, None, runtime.clock, target.nested)
    run = Run(runtime, cloud, books, target, target.generation + 1)
    run.on_invented, run.adoption = notify, adoption
    resolver = Resolver(run, outline, Site(target.id))
    earlier = target.stack.summary if target.stack else Summary()
    problems += await parameter_problems(resolver, earlier)
    problems += await property_problems(resolver)
    problems += immutable_problems(outline, earlier)
    if has_errors(problems):
        raise BadInput(in_order(problems))
    for warning in in_order(problems):
        notify(warning)
    return Proposal(target, outline, await preview(resolver), cloud, binding)


async def _cloud_for(
    access: Access, target: Target, cloud_name: str | None, wants_cloud: bool
) -> tuple[Cloud, Binding] | tuple[None, None]:
    if target.root and target.root.binding:
        return await access.of(target.root, cloud_name)
    if cloud_name or wants_cloud:
        return await access.chosen(cloud_name)
    return None, None
