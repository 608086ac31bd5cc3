"""The resource types, their schemas, and a template for each."""

from __future__ import annotations

import asyncio

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.errors import ApiError, bad_request
from hotplate.api.heat.query import Query
from hotplate.api.heat.type_documents import cfn_template, hot_template, type_document
from hotplate.api.wording import in_heats_words
from hotplate.engine.availability import lack_of_service
from hotplate.engine.catalog import AnyType
from hotplate.problems import BadInput, NotFound, Problem
from hotplate.service.type_reference import description_of, type_named
from hotplate.template.patterns import Pattern

router = APIRouter(prefix="/v1/{tenant_id}/resource_types", tags=["resource types"])

_STATUSES = ("UNKNOWN", "SUPPORTED", "DEPRECATED", "UNSUPPORTED", "HIDDEN")
_GENERATORS = {"cfn": cfn_template, "hot": hot_template}


@router.get("")
async def list_resource_types(request: Request, call: Reading) -> Response:
    query, catalog = Query(request), call.server.runtime.catalog
    with_description = query.flag("with_description")
    status = query.last("support_status")
    if status and status not in _STATUSES:
        message = f"Invalid support status and should be one of {_STATUSES}"
        raise ApiError(400, "Invalid", f"Data supplied was not valid: {message}")
    # None has the number of a release of Heat for its version.
    names = [] if query.last("version") else catalog.names()
    names = [name for name in names if status in (None, "", catalog[name].support)]
    if pattern := query.last("name"):
        names = await asyncio.to_thread(_matching, pattern, names)
    names = [name for name in names if not await _lack(call, catalog[name])]
    if not with_description:
        return reply({"resource_types": names})
    listed = [{"resource_type": n, "description": description_of(catalog[n])} for n in names]
    return reply({"resource_types": listed})


@router.get("/{type_name}")
async def show_resource_type(type_name: str, request: Request, call: Reading) -> Response:
    with_description = Query(request).flag("with_description")
    resource_type = _type(call, type_name)
    if lack := await _lack(call, resource_type):
        raise ApiError(400, *in_heats_words(BadInput([lack]), "HTTPBadRequest"))
    document = {"resource_type": type_name, **type_document(resource_type)}
    if with_description:
        document["description"] = description_of(resource_type)
    return reply(document)


@router.get("/{type_name}/template")
async def generate_template(type_name: str, request: Request, call: Writing) -> Response:
    """A template that wraps the type, with a parameter for each property."""
    dialect = Query(request).last("template_type") or "cfn"
    if dialect.lower() not in _GENERATORS:
        raise bad_request(
            f'Template type is not supported: Invalid template type "{dialect}", '
            f"valid types are: {', '.join(_GENERATORS)}."
        )
    return reply(_GENERATORS[dialect.lower()](_type(call, type_name)))


def _type(call: Call, name: str) -> AnyType:
    try:
        return type_named(call.server.runtime.catalog, name)
    except NotFound:
        message = f"The Resource Type ({name}) could not be found."
        raise ApiError(404, "EntityNotFound", message) from None


async def _lack(call: Call, resource_type: AnyType) -> Problem | None:
    access = call.stacks.access
    if not (resource_type.service and access.has_default):
        return None
    return await lack_of_service((await access.chosen(None))[0], resource_type)


def _matching(text: str, names: list[str]) -> list[str]:
    try:
        pattern = Pattern(text)
        return [name for name in names if pattern.match(name)]
    except (ValueError, TimeoutError) as error:
        raise bad_request(f'"name" {error}.') from None
