"""Reading a template from disk, and checking it with no store and no cloud."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.problems import Problem
from hotplate.service.masked_texts import MaskedTexts
from hotplate.template import Sources, compile_stack, gather
from hotplate.values import UNKNOWN


def read_sources(
    template: str, environments: Sequence[str], parameters: Mapping[str, Any]
) -> Sources:
    return gather(template, environments, parameters, lambda key: Path(key).read_bytes())


def validate(sources: Sources, catalog: Catalog) -> list[Problem]:
    """Return every error and warning. A parameter need not have a value."""
    outline = outline_of(sources, catalog)
    return as_shown(outline.problems(), outline, catalog)


def outline_of(sources: Sources, catalog: Catalog) -> Outline:
    """Return it for no stack in particular. A parameter need not have a value."""
    pseudo = pseudo_parameters(UNKNOWN, UNKNOWN, UNKNOWN)
    return Outline(compile_stack(sources, pseudo=pseudo, require_values=False), catalog)


def as_shown(problems: Iterable[Problem], outline: Outline, catalog: Catalog) -> list[Problem]:
    """Return them in the order of their files, and without secrets. It belongs on a thread.

    The language knows only hidden parameters. What else is secret takes the types to tell.
    """
    ordered, sources = sorted(dict.fromkeys(problems), key=_place), outline.blueprint.sources
    named = {problem.position.file for problem in ordered if problem.position}
    if named <= sources.files.keys() and not any(problem.source_line for problem in ordered):
        return ordered
    texts = MaskedTexts([sources], catalog)
    values = (p.value for one in outline.tree for p in one.blueprint.parameters.values())
    texts.learn(value.data for value in values if value.secret)
    return [texts.problem(sources, problem) for problem in ordered]


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)


def _place(problem: Problem) -> tuple[str, int, int]:
    at = problem.position
    return (at.file, at.line, at.column) if at else ("", 0, 0)
