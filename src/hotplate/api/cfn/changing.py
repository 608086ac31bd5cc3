"""The actions that take a template, or change a stack."""

from __future__ import annotations

import functools
import re
from typing import Any

from hotplate.api.calls import Call
from hotplate.api.cfn import documents
from hotplate.api.cfn.documents import Document
from hotplate.api.cfn.lookup import Asked, names_of, place_in
from hotplate.api.cfn.protocol import at_most_one, require
from hotplate.api.errors import ApiError, bad_request
from hotplate.api.heat.query import truth, whole_number
from hotplate.api.heat.stack_requests import options_in, sources_in, updated
from hotplate.records import Options
from hotplate.service.actions import Actions
from hotplate.service.directory import as_root
from hotplate.service.examination import Examined, examine

PARAMETER = re.compile(r"(Parameters\.member\.[0-9]+\.)Parameter(Key|Value)")

_DISABLES_ROLLBACK = {"DO_NOTHING": True, "ROLLBACK": False}


async def create_stack(call: Call, asked: Asked) -> Document:
    require(asked, "StackName")
    body = _as_heats(asked)
    options = options_in(body, Options())
    ticket = await call.stacks.create(asked["StackName"], await sources_in(call, body), options)
    place = await call.stacks.place(ticket.operation.root_id)
    return {"StackId": names_of(call, place)["StackId"]}


async def update_stack(call: Call, asked: Asked) -> Document:
    place = await place_in(call, asked)
    # This API has no tags, so it must not take off those that another has set.
    body = _as_heats(asked) | {"tags": list(place.options.tags)}
    await call.stacks.update(as_root(place), functools.partial(updated, call, body, is_patch=False))
    return {"StackId": names_of(call, place)["StackId"]}


async def delete_stack(call: Call, asked: Asked) -> Document:
    root = as_root(await place_in(call, asked))
    await call.stacks.request_down(root.id, timeout_s=root.options.timeout_s)
    return {}


async def cancel_update_stack(call: Call, asked: Asked) -> Document:
    await Actions(call.stacks).cancel(as_root(await place_in(call, asked)), rollback=True)
    return {}


async def validate_template(call: Call, asked: Asked) -> Document:
    examined = await _examined(call, asked)
    declared, parameters = examined.section("parameters"), []
    for name, parameter in examined.blueprint.parameters.items():
        default = declared[name].get("default")
        parameters.append(
            {"ParameterKey": name, "Description": parameter.description, "NoEcho": parameter.hidden}
            | ({} if default is None else {"DefaultValue": documents.text(default)})
        )
    return {"Description": examined.blueprint.description, "Parameters": parameters}


async def estimate_template_cost(call: Call, asked: Asked) -> Document:
    """OpenStack has no price list to link to, so the answer to a sound template has no Url."""
    await _examined(call, asked)
    return {}


async def _examined(call: Call, asked: Asked) -> Examined:
    sources, runtime = await sources_in(call, _as_heats(asked)), call.server.runtime
    work = functools.partial(examine, sources, runtime.catalog)
    examined = await runtime.compute(call.tenant.project_id, work)
    await examined.demand_services(call.stacks.access)
    return examined


def _as_heats(asked: Asked) -> dict[str, Any]:
    """Return the body of the same request to Heat's own API."""
    at_most_one(asked, "TemplateBody", "TemplateURL", "TemplateUrl")
    url = asked.get("TemplateURL") or asked.get("TemplateUrl")
    if not (url or asked.get("TemplateBody")):
        raise ApiError(400, "MissingParameter", "The request lacks TemplateBody or TemplateURL.")
    minutes = asked.get("TimeoutInMinutes")
    return {
        "template": asked.get("TemplateBody") or None,
        "template_url": url,
        "parameters": _parameters(asked),
        "timeout_mins": whole_number("TimeoutInMinutes", minutes) if minutes else None,
        "disable_rollback": _disables_rollback(asked),
    }


def _parameters(asked: Asked) -> dict[str, str]:
    found = {}
    for member in dict.fromkeys(match[1] for match in map(PARAMETER.fullmatch, asked) if match):
        key, value = f"{member}ParameterKey", f"{member}ParameterValue"
        require(asked, key)
        if value not in asked:
            require(asked, value)
        if asked[key] in found:
            raise bad_request(f"The parameter {asked[key]!r} is given twice.")
        found[asked[key]] = asked[value]
    return found


def _disables_rollback(asked: Asked) -> bool | None:
    at_most_one(asked, "DisableRollback", "OnFailure")
    if given := asked.get("DisableRollback"):
        return truth("DisableRollback", given)
    if (on_failure := asked.get("OnFailure")) and on_failure not in _DISABLES_ROLLBACK:
        raise bad_request("OnFailure must be DO_NOTHING or ROLLBACK.")
    return _DISABLES_ROLLBACK.get(on_failure or "")
