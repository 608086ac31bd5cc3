"""Checks a template for someone who has yet to choose its parameters, and finds what it takes."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.engine.availability import lacks_in
from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline
from hotplate.problems import BadInput, Problem
from hotplate.service.access import Access
from hotplate.service.validation import as_shown, outline_of
from hotplate.template import Blueprint, Sources
from hotplate.template.cfn import parse_template
from hotplate.values import UNKNOWN


@dataclass(frozen=True, slots=True)
class Examined:
    outline: Outline
    file: str
    nested: Mapping[str, Examined]  # By resource.

    @property
    def blueprint(self) -> Blueprint:
        return self.outline.blueprint

    async def demand_services(self, access: Access) -> None:
        """Raise `BadInput` if the caller's cloud lacks a service that the template needs."""
        if self.outline.services and access.has_default and not self.outline.names_region:
            cloud, _ = await access.chosen(None)
            if lacks := [p for one in self.outline.tree for p in await lacks_in(cloud, one)]:
                raise BadInput(dict.fromkeys(lacks))

    def section(self, name: str) -> Any:
        """Return a section of the template as HOT would have it."""
        files = self.blueprint.sources.files
        root = parse_template(self.file, files[self.file]) if self.file else None
        node = root.get(name) if root else None
        return node.plain() if node else None


def examine(sources: Sources, catalog: Catalog) -> Examined:
    """Raises BadInput for what no choice of values would mend.

    A dashboard asks this before it shows its form, so a default that will not do is no error.
    """
    examined, problems = _examined(sources, catalog)
    errors = [problem for problem in problems if problem.severity == "error"]
    if errors and (names := examined.blueprint.parameters):
        open_values = {**sources.parameters, **dict.fromkeys(names, UNKNOWN)}
        _, anyway = _examined(dataclasses.replace(sources, parameters=open_values), catalog)
        lasting = {(problem.message, problem.position) for problem in anyway}
        errors = [error for error in errors if (error.message, error.position) in lasting]
    if errors:
        raise BadInput(as_shown(errors, examined.outline, catalog))
    return examined


def _examined(sources: Sources, catalog: Catalog) -> tuple[Examined, list[Problem]]:
    outline = outline_of(sources, catalog)
    # Below the top level, Heat's validation lets pass a property that a template does not take.
    children = filter(None, (outline.sample(name).outline for name in outline.types))
    at_top = {problem for one in (outline, *children) for problem in one.blueprint.problems}
    problems = [
        problem
        for problem in outline.problems()
        if problem.kind != "UnknownUserParameter" or problem in at_top
    ]
    return _described(outline, set(map(id, outline.tree))), problems


def _described(outline: Outline, within_limits: set[int]) -> Examined:
    samples = {name: outline.sample(name).outline for name in outline.types}
    nested = {
        name: _described(child, within_limits)
        for name, child in samples.items()
        if child and id(child) in within_limits
    }
    return Examined(outline, outline.blueprint.file, nested)
