"""The JSON documents that the command line prints, and exchanges with a server."""

from __future__ import annotations

from dataclasses import dataclass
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
    protected: list[str]  # Paths. The empty one is the whole stack.
    resources: list[ResourceDocument]


class GraphNode(TypedDict):
    """Edges lead to resources of the same stack. Those that no template writes are `implied`."""

    path: str
    resource_type: str
    resource_status: str | None  # None in a template's graph.
    is_nest: bool
    after: list[str]
    implied: list[str]


class Graph(TypedDict):
    """A nested stack's resources follow the one that stands for it."""

    name: str
    nodes: list[GraphNode]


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


class PropertyChange(TypedDict):
    """Secrets are masked. Unless it is `known`, some part of `new` is "(not known yet)"."""

    name: str
    old: Any
    new: Any
    known: bool
    replaces: bool


class Change(TypedDict):
    """`approval_id` is set if it replaces, deletes or erases something that is in use."""

    path: str
    resource_type: str
    action: str
    certain: bool
    cause: str
    properties: list[PropertyChange]
    settings: list[PropertyChange]
    warnings: list[str]
    physical_resource_id: str | None
    approval_id: str | None


class MoveRequest(TypedDict):
    old_path: str
    new_path: str


class PlanDocument(TypedDict):
    """`outputs` are the names of those that may change, and `moves` are suggestions."""

    stack_name: str
    stack_id: str | None
    has_changes: bool
    changes: list[Change]
    outputs: list[str]
    moves: list[MoveRequest]
    notes: list[str]


class SavedPlan(PlanDocument):
    """Only the store that made it can read `sealed`, which has the template and parameters."""

    sealed: str


class Remarks(TypedDict):
    warnings: list[ProblemDocument]
    notes: list[str]


class PlanAnswer(Remarks):
    plan: SavedPlan


class Answer(Remarks):
    """Either the request was accepted, or nothing was changed, because its plan needs approval."""

    accepted: Accepted | None
    plan: PlanDocument | None


class HistoryEntry(TypedDict):
    revision: int | None
    time: str
    status: str
    reason: str
    changed: list[str]


class History(TypedDict):
    stack_name: str
    revision: int
    good_revision: int | None
    entries: list[HistoryEntry]


class DriftedProperty(TypedDict):
    name: str
    recorded: Any
    found: Any
    repair: str


class Drifted(TypedDict):
    path: str
    resource_type: str
    physical_resource_id: str | None
    state: str
    seen: str
    properties: list[DriftedProperty]


class DriftReport(TypedDict):
    stack_name: str
    compared: int
    drifted: list[Drifted]


class HolderDocument(TypedDict):
    """`path` is null for an object that is not the stack's."""

    kind: str
    id: str
    name: str
    holds: str
    path: str | None


class Unfinished(TypedDict):
    path: str
    resource_type: str
    resource_status: str
    physical_resource_id: str | None
    waits_for: str | None
    since: str
    seconds: int
    seen: str
    holders: list[HolderDocument]
    advice: str


class Diagnosis(TypedDict):
    stack_name: str
    stack_status: str
    stack_status_reason: str
    interrupted: bool
    resources: list[Unfinished]
    advice: list[str]


class Leftover(TypedDict):
    stack_id: str
    stack_name: str
    path: str
    resource_type: str
    physical_resource_id: str | None
    reason: str


class LeftoverList(TypedDict):
    leftovers: list[Leftover]


class SourcesDocument(TypedDict):
    """`template` and `environments` are keys of `files`."""

    template: str
    files: dict[str, str]
    environments: NotRequired[list[str]]
    parameters: NotRequired[dict[str, Any]]
    unreadable: NotRequired[dict[str, str]]


class Terms(TypedDict):
    """`approved` has the `approval_id`s that are agreed to, or is "all" for the plan as it is."""

    approved: NotRequired[list[str] | Literal["all"]]
    timeout_seconds: NotRequired[float]


class PlanRequest(TypedDict):
    sources: SourcesDocument


class UpRequest(Terms):
    """It has either `sources` or a `plan`, which is its own approval."""

    sources: NotRequired[SourcesDocument]
    plan: NotRequired[SavedPlan]
    rollback: NotRequired[bool]


class DownRequest(Terms):
    force: NotRequired[bool]


class RollbackRequest(Terms):
    revision: NotRequired[int | None]


class ProtectRequest(TypedDict):
    """Without a path it is about the whole stack."""

    path: NotRequired[str]


class SignalRequest(TypedDict):
    path: str
    data: NotRequired[Any]


def approval_ids(plan: PlanDocument) -> set[str]:
    return {one["approval_id"] for one in plan["changes"] if one["approval_id"]}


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
