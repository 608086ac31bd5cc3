"""Making the document from the route table."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, get_args

from fastapi.routing import RouteContext, iter_route_contexts
from pydantic import TypeAdapter
from starlette.routing import BaseRoute

from hotplate.api import calls
from hotplate.api.openapi.shapes import SHAPES, Refusal, Shape

Schema = dict[str, Any]

_HEAT_REFERENCE = "https://docs.openstack.org/api-ref/orchestration/v1/"
_ROLES = {
    get_args(call)[1].dependency: role
    for call, role in (
        (calls.Reading, "reader"),
        (calls.Writing, "member"),
        (calls.Administering, "admin"),
    )
}
_TOKENS = {"token": "The server's shared secret.", "keystone": "A project-scoped Keystone token."}


def document_of(routes: Sequence[BaseRoute], auth: str) -> Schema:
    schemas: Schema = {}

    def schema_of(shape: Any) -> Schema:
        schema = TypeAdapter(shape).json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(schema.pop("$defs", {}))
        return schema

    paths: Schema = {}
    for route in iter_route_contexts(routes):
        if route.include_in_schema:
            for method in sorted(route.methods or ()):
                operation = _operation(route, auth, schema_of)
                paths.setdefault(str(route.path_format), {})[method.lower()] = operation
    refusal = {"description": "A refusal or a failure.", "content": _json(schema_of(Refusal))}
    components: Schema = {"schemas": schemas, "responses": {"Refusal": refusal}}
    if auth in _TOKENS:
        token = {"type": "apiKey", "in": "header", "name": "X-Auth-Token"}
        components["securitySchemes"] = {"token": {**token, "description": _TOKENS[auth]}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Hotplate",
            "version": version("hotplate"),
            "description": "Heat's API under /v1, and Hotplate's own under /hotplate/v1.",
        },
        "externalDocs": {"url": _HEAT_REFERENCE, "description": "The fields of Heat's replies."},
        "paths": paths,
        "components": components,
    }


def _operation(route: RouteContext, auth: str, schema_of: Callable[[Any], Schema]) -> Schema:
    name = str(route.name)
    shape, status = SHAPES.get(name, Shape()), HTTPStatus(route.status_code or HTTPStatus.OK)
    success: Schema = {"description": status.phrase}
    if shape.text:
        success["content"] = {"text/plain": {"schema": {"type": "string"}}}
    elif status is not HTTPStatus.NO_CONTENT:
        success["content"] = _json(schema_of(shape.reply))
    parameters = [
        {"name": key, "in": "path", "required": True, "schema": {"type": "string"}}
        for key in route.param_convertors
    ]
    parameters += [
        {"name": key, "in": "query", "schema": schema_of(kind)} for key, kind in shape.query.items()
    ]
    operation: Schema = {
        "operationId": name,
        "summary": name.replace("_", " ").capitalize(),
        "description": inspect.getdoc(route.endpoint) or "",
        "tags": list(route.tags),
        "parameters": parameters,
        "responses": {
            **{str(int(code)): success for code in (status, *shape.other_statuses)},
            "default": {"$ref": "#/components/responses/Refusal"},
        },
    }
    if shape.body is not None:
        operation["requestBody"] = {"content": _json(schema_of(shape.body))}
    for dependency in route.dependant.dependencies:
        if auth in _TOKENS and (role := _ROLES.get(dependency.call)):
            operation["security"] = [{"token": [role] if auth == "keystone" else []}]
    return operation


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
