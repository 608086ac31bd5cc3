"""Checks a template for someone who has yet to choose its parameters, and finds what it takes."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.problems import BadInput, Problem
from hotplate.service.validation import in_order
from hotplate.template import (
    Blueprint,
    EvaluationError,
    Facade,
    ResourceDefinition,
    Sources,
    compile_child,
    compile_stack,
)
from hotplate.template.reader import parse
from hotplate.values import UNKNOWN, Value

_MOST_LEVELS = 10
_MOST_NESTED_STACKS = 1000
_PSEUDO = pseudo_parameters(UNKNOWN, UNKNOWN, UNKNOWN)
_FACADE = Facade(Value(UNKNOWN), Value(UNKNOWN), UNKNOWN)


@dataclass(frozen=True, slots=True)
class Examined:
    blueprint: Blueprint
    file: str
    nested: Mapping[str, Examined]  # By resource.

    def section(self, name: str) -> Any:
        """Return a section of the template as it is written."""
        root = parse(self.file, self.blueprint.sources.files[self.file]).root
        node = root.get(name) if root else None
        return node.plain() if node else None


def examine(sources: Sources, catalog: Catalog) -> Examined:
    """Raises BadInput for what no choice of values would mend.

    A dashboard asks this before it shows its form, so a default that will not do is no error.
    """
    examined, problems = _Examination(catalog).of(sources)
    errors = [problem for problem in problems if problem.severity == "error"]
    if errors and (names := examined.blueprint.parameters):
        open_values = {**sources.parameters, **dict.fromkeys(names, UNKNOWN)}
        _, anyway = _Examination(catalog).of(dataclasses.replace(sources, parameters=open_values))
        lasting = {(problem.message, problem.position) for problem in anyway}
        errors = [error for error in errors if (error.message, error.position) in lasting]
    if errors:
        raise BadInput(in_order(errors))
    return examined


class _Examination:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._problems: list[Problem] = []
        self._numbers: Iterator[int] = itertools.count(1)

    def of(self, sources: Sources) -> tuple[Examined, list[Problem]]:
        blueprint = compile_stack(sources, pseudo=_PSEUDO, require_values=False)
        return self._stack(blueprint, sources.template, 0), self._problems

    def _stack(self, blueprint: Blueprint, file: str, level: int) -> Examined:
        outline = Outline(blueprint, self._catalog)
        providers = [one for one in blueprint.resources.values() if one.provider]
        # There the outline says only that it cannot run them.
        excused = {one.type_position for one in providers}
        self._problems += [one for one in outline.problems() if one.position not in excused]
        nested = {one.name: self._nested(outline, one, level + 1) for one in providers}
        return Examined(blueprint, file, {name: one for name, one in nested.items() if one})

    def _nested(
        self, outline: Outline, definition: ResourceDefinition, level: int
    ) -> Examined | None:
        assert definition.provider
        if level > _MOST_LEVELS or next(self._numbers) > _MOST_NESTED_STACKS:
            message = (
                f"Templates may nest {_MOST_LEVELS} levels deep, and make {_MOST_NESTED_STACKS} "
                "stacks in all. Does one include itself?"
            )
            self._problems.append(Problem(message, definition.type_position))
            return None
        try:
            parameters = definition.properties(outline)
        except EvaluationError as error:
            self._problems += error.problems
            return None
        child = compile_child(
            outline.blueprint,
            definition.name,
            definition.provider,
            parameters=parameters,
            facade=_FACADE,
            pseudo=_PSEUDO,
            require_values=False,
        )
        # Heat's validation lets pass a property that the child does not take.
        child.problems = [one for one in child.problems if one.kind != "UnknownUserParameter"]
        return self._stack(child, definition.provider, level)
