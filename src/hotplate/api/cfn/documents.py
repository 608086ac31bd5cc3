"""Stacks, resources and events as CloudFormation shows them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from hotplate.api.heat.formats import resource_reason, time_text
from hotplate.records import Event, status_of
from hotplate.service.listing import STACK_TYPE
from hotplate.service.views import ResourceView

Document = dict[str, Any]


def stack_names(project_id: str, name: str, stack_id: str) -> Document:
    arn = f"arn:openstack:heat::{project_id}:stacks/{name}/{stack_id}"
    return {"StackId": arn, "StackName": name}


def stack_summary(shown: Mapping[str, Any]) -> Document:
    """This and the next take Heat's document, and so mask what that does."""
    return _state(shown) | {"TemplateDescription": shown["template_description"]}


def stack(shown: Mapping[str, Any]) -> Document:
    parameters = shown["parameters"].items()
    return _state(shown) | _without_unset(
        Capabilities=[],
        Description=shown["description"],
        DisableRollback=shown["disable_rollback"],
        NotificationARNs=[],
        Outputs=list(map(_output, shown.get("outputs", ()))),
        Parameters=[{"ParameterKey": key, "ParameterValue": text} for key, text in parameters],
        TimeoutInMinutes=shown["timeout_mins"],
    )


def resource(shown: ResourceView, time_key: str = "LastUpdatedTimestamp") -> Document:
    return _without_unset(
        **{time_key: time_text(shown.updated_at or shown.created_at)},
        LogicalResourceId=shown.name,
        PhysicalResourceId=shown.physical_id or "",
        ResourceStatus=status_of(shown),
        ResourceStatusReason=resource_reason(shown.action, shown.reason),
        ResourceType=shown.type,
    )


def resource_detail(shown: ResourceView, metadata: Mapping[str, Any]) -> Document:
    return resource(shown) | {"Description": "", "Metadata": metadata}


def event(shown: Event, stack_name: str) -> Document:
    return {
        "EventId": shown.id,
        "LogicalResourceId": shown.path.rpartition("/")[2] or stack_name,
        "PhysicalResourceId": shown.physical_id or "",
        "ResourceStatus": status_of(shown),
        "ResourceStatusReason": resource_reason(shown.action, shown.reason),
        "ResourceType": shown.type or STACK_TYPE,
        "Timestamp": time_text(shown.time),
    }


def text(value: Any) -> str:
    """CloudFormation's values are all text."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _state(shown: Mapping[str, Any]) -> Document:
    return _without_unset(
        CreationTime=shown["creation_time"],
        DeletionTime=shown["deletion_time"],
        LastUpdatedTime=shown["updated_time"],
        StackStatus=shown["stack_status"],
        StackStatusReason=shown["stack_status_reason"],
    )


def _output(shown: Mapping[str, Any]) -> Document:
    return _without_unset(
        Description=shown["description"],
        OutputKey=shown["output_key"],
        OutputValue=text(shown["output_value"]),
        OutputError=shown.get("output_error"),
    )


def _without_unset(**fields: Any) -> Document:
    """AWS's clients cannot read an empty time or number."""
    return {name: value for name, value in fields.items() if value is not None}
