"""What each route takes and gives, by its function's name. These describe, and check nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, Literal, NotRequired, Required

from typing_extensions import TypedDict

from hotplate.service import documents

Object = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Shape:
    query: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None
    reply: Any = Any
    text: bool = False  # The reply is not JSON.
    other_statuses: tuple[int, ...] = ()  # They have the same reply.


class Fault(TypedDict):
    type: str
    message: str
    traceback: None


class Refusal(TypedDict):
    """Only Hotplate's own routes give `problems`."""

    code: int
    title: str
    explanation: str
    error: Fault
    problems: NotRequired[list[documents.ProblemDocument]]


class Submission(TypedDict, total=False):
    """`environment_files` are keys of `files`."""

    template: Object | str
    template_url: str
    files: dict[str, str]
    environment: Object | str
    environment_files: list[str]
    parameters: Object


class StackUpdate(Submission, total=False):
    timeout_mins: int
    disable_rollback: bool
    tags: list[str] | str
    converge: bool


class StackPatch(StackUpdate, total=False):
    clear_parameters: list[str]


class StackCreation(StackUpdate, total=False):
    stack_name: Required[str]
    adopt_stack_data: Object | str


class Mark(TypedDict):
    mark_unhealthy: bool
    resource_status_reason: NotRequired[str]


class SnapshotCreation(TypedDict, total=False):
    name: str


class ConfigCreation(TypedDict, total=False):
    name: str
    group: str
    config: Any
    inputs: list[Object]
    outputs: list[Object]
    options: Object


class DeploymentUpdate(TypedDict, total=False):
    config_id: str
    action: str
    status: str
    status_reason: str
    input_values: Object
    output_values: Object


class DeploymentCreation(TypedDict, total=False):
    config_id: Required[str]
    server_id: Required[str]
    action: str
    status: str
    status_reason: str
    input_values: Object
    stack_user_project_id: str


def _filters(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, list[str])


def _paging(sort_key: Any) -> dict[str, Any]:
    order = {"sort_keys": list[sort_key], "sort_dir": Literal["asc", "desc"]}
    return {"limit": int, "marker": str, **order}


_STACK_LIST = Shape(
    {
        **_filters("id", "name", "action", "status", "tenant", "username", "owner_id"),
        **dict.fromkeys(("tags", "tags_any", "not_tags", "not_tags_any"), str),
        **dict.fromkeys(("show_deleted", "show_hidden", "show_nested"), bool),
        **dict.fromkeys(("global_tenant", "with_count"), bool),
        **_paging(Literal["stack_name", "stack_status", "creation_time", "updated_time"]),
    }
)
_EVENT_QUERY = {
    **_filters("resource_action", "resource_status", "resource_type"),
    **_paging(Literal["event_time", "resource_type"]),
    "nested_depth": int,
}
_RESOURCE_FILTERS = _filters("name", "id", "physical_resource_id", "type", "action", "status")
_StackAction = Literal["suspend", "resume", "check", "cancel_update", "cancel_without_rollback"]
_UNAPPROVED = (HTTPStatus.CONFLICT,)


def _planned(body: Any) -> Shape:
    return Shape(body=body, reply=documents.Answer, other_statuses=_UNAPPROVED)


SHAPES = {
    "list_stacks": _STACK_LIST,
    "list_stacks_in_detail": _STACK_LIST,
    "create_stack": Shape(body=StackCreation),
    "show_stack": Shape({"resolve_outputs": bool}),
    "update_stack": Shape(body=StackUpdate),
    "patch_stack": Shape(body=StackPatch),
    "preview_create": Shape(body=StackCreation),
    "preview_update": Shape({"show_nested": bool}, body=StackUpdate),
    "preview_patch": Shape({"show_nested": bool}, body=StackPatch),
    "act_on_stack": Shape(body=dict[_StackAction, None]),
    "list_events": Shape({**_EVENT_QUERY, **_filters("resource_name")}),
    "list_resource_events": Shape(_EVENT_QUERY),
    "list_resources": Shape({**_RESOURCE_FILTERS, "nested_depth": int, "with_detail": bool}),
    "show_resource": Shape(_filters("with_attr")),
    "signal_resource": Shape(body=Any),
    "mark_resource": Shape(body=Mark),
    "create_snapshot": Shape(body=SnapshotCreation),
    "validate_template": Shape({"show_nested": bool, "ignore_errors": str}, body=Submission),
    "list_resource_types": Shape({"name": str, "support_status": str, "with_description": bool}),
    "show_resource_type": Shape({"with_description": bool}),
    "generate_template": Shape({"template_type": Literal["cfn", "hot"]}),
    "list_template_functions": Shape({"with_condition_func": bool}),
    "list_software_configs": Shape({"limit": int, "marker": str, "global_tenant": bool}),
    "create_software_config": Shape(body=ConfigCreation),
    "list_software_deployments": Shape({"server_id": str}),
    "create_software_deployment": Shape(body=DeploymentCreation),
    "update_software_deployment": Shape(body=DeploymentUpdate),
    "describe_server": Shape(reply=documents.About),
    "check_template": Shape(body=documents.SourcesDocument, reply=documents.Verdict),
    "report_types": Shape(reply=documents.TypeList),
    "report_type": Shape(reply=Object),
    "report_stacks": Shape(reply=documents.StackList),
    "report_stack": Shape({"or_deleted": bool}, reply=documents.StackDocument),
    "report_events": Shape({"after": int}, reply=documents.EventList),
    "report_operation": Shape(reply=documents.OperationDocument),
    "bring_up": _planned(documents.UpRequest),
    "take_down": _planned(documents.DownRequest),
    "roll_back": _planned(documents.RollbackRequest),
    "fix_drift": _planned(documents.Terms),
    "make_plan": Shape(body=documents.PlanRequest, reply=documents.PlanAnswer),
    "move_resource": Shape(body=documents.MoveRequest),
    "protect": Shape(body=documents.ProtectRequest),
    "unprotect": Shape(body=documents.ProtectRequest),
    "report_history": Shape(reply=documents.History),
    "report_diagnosis": Shape(reply=documents.Diagnosis),
    "report_graph": Shape(reply=documents.Graph),
    "report_drift": Shape(reply=documents.DriftReport),
    "report_leftovers": Shape(reply=documents.LeftoverList),
    "carry_on": Shape(reply=documents.Answer),
    "send_signal": Shape(body=documents.SignalRequest),
    "check_health": Shape(text=True, other_statuses=(HTTPStatus.SERVICE_UNAVAILABLE,)),
    "show_metrics": Shape(text=True),
}
