"""A stack as Heat shows it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from hotplate.api.calls import Call
from hotplate.api.heat.formats import link, time_text
from hotplate.api.heat.lookup import stack_url
from hotplate.records import Options, Output, Root, Stack, Summary, status_of
from hotplate.service.directory import Place
from hotplate.service.listing import Entry
from hotplate.template import cfn
from hotplate.values import MASK, Value, is_known, with_nulls


def project_of(call: Call, root: Root) -> str:
    """A stack that belongs to no project shows as being in the one that was asked for."""
    return root.project_id or call.project_id


def brief(call: Call, place: Place, stack: Stack | Entry) -> dict[str, Any]:
    return {
        "id": place.id,
        "links": [link("self", stack_url(call, place.name, place.id))],
        "stack_name": place.name,
        "description": "",
        "stack_status": status_of(stack),
        "stack_status_reason": stack.reason,
        "creation_time": time_text(stack.created_at),
        "updated_time": time_text(stack.changed_at),
        "deletion_time": time_text(stack.deleted_at),
        "stack_owner": place.root.user_name or None,
        "parent": place.parent_id,
        "stack_user_project_id": None,
        "tags": list(place.options.tags) or None,
    }


def detailed(call: Call, place: Place, stack: Stack) -> dict[str, Any]:
    pseudo = pseudo_parameters(place.name, place.id, project_of(call, place.root))
    return brief(call, place, stack) | definition(stack.summary, place.options, pseudo)


def definition(summary: Summary, options: Options, pseudo: dict[str, str]) -> dict[str, Any]:
    """The part of the document that a request settles, and so a preview has too."""
    description = summary.description or "No description"
    parameters = {
        name: _parameter_text(value, summary.parameter_types.get(name))
        for name, value in summary.parameters.items()
    }
    return {
        "description": description,
        "template_description": description,
        "parameters": parameters | (cfn.pseudo_parameters(pseudo) if summary.is_cfn else pseudo),
        "capabilities": [],
        "notification_topics": [],
        "disable_rollback": not options.rollback,
        "timeout_mins": options.timeout_mins,
        "tags": list(options.tags),
    }


def pseudo_parameters(name: str, stack_id: str, project_id: str) -> dict[str, str]:
    return {"OS::stack_name": name, "OS::stack_id": stack_id, "OS::project_id": project_id}


def output_heading(summary: Summary, key: str) -> dict[str, Any]:
    return {"output_key": key, "description": summary.outputs[key] or "No description given"}


def output(summary: Summary, read: Mapping[str, Output], key: str) -> dict[str, Any]:
    """Declaring an output is asking to see it, so a secret one is not masked."""
    found = read.get(key, Output(Value(None)))
    error = {"output_error": found.headline or found.error} if found.error else {}
    return output_heading(summary, key) | {"output_value": with_nulls(found.value.data)} | error


def outputs(summary: Summary, read: Mapping[str, Output]) -> list[dict[str, Any]]:
    return [output(summary, read, key) for key in summary.outputs]


def _parameter_text(value: Value, kind: str | None) -> str:
    """Return text that gives the same value if it is sent back, as Terraform and Horizon do."""
    if value.secret:
        return MASK
    if value.data is None or not is_known(value.data):
        return ""
    if kind == "json":
        return json.dumps(value.data)
    return ",".join(map(str, value.data)) if isinstance(value.data, list) else str(value.data)
