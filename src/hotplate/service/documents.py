"""The JSON documents that the command line prints, and exchanges with a server."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # Before Python 3.12, pydantic reads only this one.

from hotplate.problems import Position, Problem

API_PREFIX = "/hotplate/v1"


class About(TypedDict):
    version: str
    auth: str


class ProblemDocument(TypedDict):
    severity: Literal["error", "warning"]
    message: str
    place: str | None
    file: str | None
    line: int | None
    column: int | None
    source_line: str | None
    suggestion: str | None


class Verdict(TypedDict):
    valid: bool
    problems: list[ProblemDocument]


class TypeSummary(TypedDict):
    resource_type: str
    description: str


class TypeList(TypedDict):
    resource_types: list[TypeSummary]


class StackSummary(TypedDict):
    id: str
    stack_name: str
    stack_status: str
    stack_status_reason: str
    interrupted: bool
    owner: str | None
    cloud: str | None
    region: str | None
    project_id: str | None
    creation_time: str
    updated_time: str


class StackList(TypedDict):
    stacks: list[StackSummary]


Waiting = TypedDict("Waiting", {"for": str, "since": str, "seconds": int, "seen": str})


class ResourceDocument(TypedDict):
    path: str
    resource_type: str
    resource_status: str
    resource_status_reason: str
    physical_resource_id: str | None
    metadata: Any
    waiting: Waiting | None
    behind: list[str]
    nested_stack_id: str | None


class StackDocument(StackSummary):
    location: str | None
    description: str
    parameters: dict[str, Any]
    outputs: dict[str, Any]
    output_errors: dict[str, str]
    resources: list[ResourceDocument]


class EventDocument(TypedDict):
    number: int
    event_time: str
    path: str
    resource_type: str | None
    resource_status: str
    resource_status_reason: str
    physical_resource_id: str | None


class EventList(TypedDict):
    stack_name: str
    events: list[EventDocument]


class OperationDocument(TypedDict):
    stack_id: str
    stack_name: str
    number: int
    status: str
    reason: str


class Accepted(TypedDict):
    """A request that is durable. The events numbered above `after_event` are news to its sender."""

    operation: OperationDocument
    after_event: int


class Loss(TypedDict):
    """An object, or its data, that a request would destroy."""

    id: str
    path: str
    resource_type: str
    verb: str
    certain: bool
    cause: str


class Answer(TypedDict):
    """Either the request was accepted, or nothing was changed, because of the losses."""

    accepted: Accepted | None
    losses: list[Loss]
    warnings: list[ProblemDocument]
    notes: list[str]


class SourcesDocument(TypedDict):
    """`template` and `environments` are keys of `files`."""

    template: str
    files: dict[str, str]
    environments: NotRequired[list[str]]
    parameters: NotRequired[dict[str, Any]]
    unreadable: NotRequired[dict[str, str]]


class Terms(TypedDict):
    """`approved` has the ids of the losses that are agreed to, or is "all"."""

    approved: NotRequired[list[str] | Literal["all"]]
    timeout_seconds: NotRequired[float]


class UpRequest(Terms):
    sources: SourcesDocument


class SignalRequest(TypedDict):
    path: str
    data: NotRequired[Any]


Consent = Callable[[list[Loss]], bool]
"""Refuses the losses by raising. It returns True to allow any that the run may find, too."""


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def is_in_progress(status: str) -> bool:
    return status.endswith("_IN_PROGRESS")


def problem_document(problem: Problem) -> ProblemDocument:
    at = problem.position
    return {
        "severity": problem.severity,
        "message": problem.message,
        "place": str(at) if at else None,
        "file": at.file if at else None,
        "line": at.line if at else None,
        "column": at.column if at else None,
        "source_line": problem.source_line,
        "suggestion": problem.suggestion,
    }


@dataclass(frozen=True, slots=True)
class _ToldPosition(Position):
    place: str

    def __str__(self) -> str:
        return self.place


def problem_from(document: ProblemDocument) -> Problem:
    at = None
    if place := document["place"]:
        file, line, column = document["file"], document["line"], document["column"]
        at = _ToldPosition(file or "", line or 1, column or 1, place)
    return Problem(
        document["message"],
        at,
        document["suggestion"],
        document["severity"],
        document["source_line"],
    )
