"""Validation, whose answer is what a dashboard builds its form from."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Writing
from hotplate.api.errors import ApiError
from hotplate.api.heat.parameter_fields import PARAMETER_TYPES, constraint_fields
from hotplate.api.heat.query import Query, whole_number
from hotplate.api.heat.stack_requests import read_body, sources_in
from hotplate.api.wording import in_heats_words
from hotplate.engine.availability import UNAVAILABLE
from hotplate.engine.catalog import Catalog
from hotplate.problems import BadInput
from hotplate.service.examination import Examined, examine
from hotplate.service.readback import environment_of
from hotplate.template import Parameter, Sources
from hotplate.template.parameters import Given
from hotplate.values import is_known

router = APIRouter(prefix="/v1/{tenant_id}", tags=["templates"])


@router.post("/validate")
async def validate_template(request: Request, call: Writing) -> Response:
    """Check a template, and describe its parameters."""
    query = Query(request)
    show_nested = query.flag("show_nested")
    ignored = [whole_number("ignore_errors", code.strip()) for code in query.tags("ignore_errors")]
    body = await read_body(call, request)
    try:
        sources = await sources_in(call, body)
        runtime = call.server.runtime
        validate = functools.partial(_validated, sources, runtime.catalog, show_nested)
        examined, document = await runtime.compute(call.tenant.project_id, validate)
        if UNAVAILABLE not in ignored:
            await examined.demand_services(call.stacks.access)
        return reply(document)
    except BadInput as error:
        raise ApiError(HTTPStatus.BAD_REQUEST, *in_heats_words(error, "HTTPBadRequest")) from None


def _validated(
    sources: Sources, catalog: Catalog, show_nested: bool
) -> tuple[Examined, dict[str, Any]]:
    examined = examine(sources, catalog)
    # Nothing is masked: the caller has just sent it all, and a form needs the defaults.
    environment = environment_of(sources, masked=False)
    del environment["encrypted_param_names"]
    for resource in examined.blueprint.resources.values():
        if resource.provider and resource.type == resource.resolved_type:
            environment["resource_registry"][resource.type] = resource.type
    return examined, _interface(examined, show_nested) | {"Environment": environment}


def _interface(examined: Examined, show_nested: bool) -> dict[str, Any]:
    blueprint, declarations = examined.blueprint, examined.section("parameters")
    document = {
        "Description": examined.section("description") or "No description",
        "Parameters": {
            name: _parameter(parameter, declarations[name], examined)
            for name, parameter in blueprint.parameters.items()
        },
    }
    if groups := examined.section("parameter_groups"):
        document["ParameterGroups"] = groups
    if show_nested and examined.nested:
        document["NestedParameters"] = {
            name: {"Type": blueprint.resources[name].type, **_interface(child, show_nested)}
            for name, child in examined.nested.items()
        }
    return document


def _parameter(parameter: Parameter, declared: dict[str, Any], stack: Examined) -> dict[str, Any]:
    document: dict[str, Any] = {
        "Type": PARAMETER_TYPES[parameter.type],
        "Label": parameter.label,
        "Description": parameter.description,
        "NoEcho": "true" if parameter.hidden else "false",
    }
    environment = stack.blueprint.environment
    for key, data in (
        ("Default", declared.get("default")),
        ("Default", _given(environment.parameter_defaults, parameter.name)),
        ("Value", _given(environment.parameters, parameter.name)),
        ("Tags", declared.get("tags") or None),
    ):
        if data is not None and is_known(data):
            document[key] = data
    constraints = declared.get("constraints") or []
    for constraint in constraints:
        document.update(constraint_fields(constraint))
    if advice := [str(one["description"]) for one in constraints if one.get("description")]:
        document["ConstraintDescription"] = " ".join(advice)
    return document


def _given(values: Mapping[str, Given], name: str) -> Any:
    return values[name].value.data if name in values else None
