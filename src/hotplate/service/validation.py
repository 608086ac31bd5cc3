"""Checking a template with no store and no cloud, and wording what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterable

from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.problems import Problem
from hotplate.service.masked_texts import MaskedTexts
from hotplate.template import Sources, compile_stack
from hotplate.values import UNKNOWN


def validate(sources: Sources, catalog: Catalog) -> list[Problem]:
    """Return every error and warning. A parameter need not have a value."""
    outline = outline_of(sources, catalog)
    return as_shown(outline.problems(), outline, catalog)


def outline_of(sources: Sources, catalog: Catalog, *, is_stored: bool = False) -> Outline:
    """Return it for no stack in particular. A parameter need not have a value."""
    pseudo = pseudo_parameters(UNKNOWN, UNKNOWN, UNKNOWN)
    limits = catalog.limits.for_stored() if is_stored else catalog.limits
    blueprint = compile_stack(sources, pseudo=pseudo, require_values=False, limits=limits)
    return Outline(blueprint, catalog)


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
