"""Reading a template from disk, and checking it with no store and no cloud."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.problems import Problem
from hotplate.template import Sources, compile_stack, gather
from hotplate.values import UNKNOWN


def read_sources(
    template: str, environments: Sequence[str], parameters: Mapping[str, Any]
) -> Sources:
    return gather(template, environments, parameters, lambda key: Path(key).read_bytes())


def validate(sources: Sources, catalog: Catalog) -> list[Problem]:
    """Return every error and warning. A parameter need not have a value."""
    pseudo = pseudo_parameters(UNKNOWN, UNKNOWN, UNKNOWN)
    blueprint = compile_stack(sources, pseudo=pseudo, require_values=False)
    return in_order(Outline(blueprint, catalog).problems())


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    def place(problem: Problem) -> tuple[str, int, int]:
        at = problem.position
        return (at.file, at.line, at.column) if at else ("", 0, 0)

    return sorted(dict.fromkeys(problems), key=place)


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)
