"""The problems whose wording in Heat its clients know."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hotplate.problems import Problem


@dataclass(frozen=True, slots=True, kw_only=True)
class Mistake(Problem):
    headline: str  # What Heat says. Only the API shows it, above our own message.
    is_whole: bool = False  # Clients compare all of the message, so ours cannot be part of it.


def with_headline(problem: Problem, headline: str) -> Mistake:
    return Mistake(problem.message, problem.position, problem.suggestion, headline=headline)


def in_region(problem: Problem, region: str) -> Problem:
    """Return it as a problem of the template that an OS::Heat::Stack takes to that region."""
    if not isinstance(problem, Mistake):
        return problem
    headline = (
        f'Failed validating stack template using Heat endpoint at region "{region}" '
        f'due to "ERROR: {problem.headline}"'
    )
    return replace(problem, headline=headline, is_whole=True)


def in_output(problem: Problem, resource: str, output: str) -> Problem:
    """Return it as a problem of what reads that output of a nested stack."""
    if not isinstance(problem, Mistake):
        return problem
    return replace(problem, headline=f"Error in {resource} output {output}: {problem.headline}")


def no_such_region(problem: Problem, region: str) -> Mistake:
    return with_headline(
        problem,
        f'Cannot establish connection to Heat endpoint at region "{region}" due to '
        f'"public endpoint for orchestration service in {region} region not found"',
    )
