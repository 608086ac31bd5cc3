"""What to call: the server's OpenAPI document, and the routes that it leaves out."""

import itertools
from typing import Any

from fastapi.routing import iter_route_contexts
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from hotplate.api.cfn.actions import ACTIONS
from hotplate.api.console import changes, signing_in
from hotplate.api.console.app import create_console_app
from hotplate.api.guest import create_guest_app
from hotplate.api.openapi.shapes import SHAPES
from hotplate.service.drafts import Draft

FORM = "application/x-www-form-urlencoded"

_CONSOLE_BODIES = {
    "sign_in": signing_in._Credentials,
    "make_form": Draft,
    "make_update_form": Draft,
    "plan_new_stack": changes._NewStack,
    "plan_update": Draft,
    "plan_intention": changes._Intention,
    "cancel": changes._Cancellation,
}
_CFN_FIELDS = ("StackName", "LogicalResourceId", "PhysicalResourceId", "TemplateBody")
_CFN_FIELDS += ("TemplateURL", "TimeoutInMinutes", "DisableRollback", "OnFailure", "ContentType")
_CfnForm = TypedDict("_CfnForm", dict.fromkeys(_CFN_FIELDS, str), total=False)


def documents(api):
    """Return OpenAPI documents by audience, since users and guests have some paths in common."""
    own, server = api.root.get("/openapi.json").json(), api.server
    console = _document(_of_app(create_console_app(server), _console_body))
    guests = _document(_of_app(create_guest_app(server.guests), lambda name: Any))
    actions = _document(
        (f"/v1/#{action}", "POST", action, [], _CfnForm, FORM) for action in ACTIONS
    )
    return {"user": own, "console": console, "guest": guests, "cfn": actions}


def _console_body(name):
    return _CONSOLE_BODIES.get(name) or (SHAPES[name].body if name in SHAPES else None) or Any


def _of_app(app, body_of):
    for route in iter_route_contexts(app.routes):
        parameters = [_parameter(name, "path", str) for name in route.param_convertors]
        queried = itertools.chain(
            route.dependant.query_params, *(d.query_params for d in route.dependant.dependencies)
        )
        parameters += [_parameter(one.name, "query", one.field_info.annotation) for one in queried]
        for method in sorted(route.methods):
            body = body_of(route.name) if method in ("POST", "PUT", "PATCH") else None
            yield route.path_format, method, route.name, parameters, body, "application/json"


def _parameter(name, place, kind):
    schema = TypeAdapter(kind).json_schema()
    return {"name": name, "in": place, "required": place == "path", "schema": schema}


def _document(operations):
    paths, schemas = {}, {}
    for path, method, name, parameters, body, media_type in operations:
        operation = {"x-name": name, "parameters": parameters, "responses": {}}
        if body is not None:
            schema = TypeAdapter(body).json_schema(ref_template="#/components/schemas/{model}")
            schemas |= schema.pop("$defs", {})
            operation["requestBody"] = {"content": {media_type: {"schema": schema}}}
        paths.setdefault(path, {})[method.lower()] = operation
    info = {"title": "", "version": ""}
    return {"openapi": "3.1.0", "info": info, "paths": paths, "components": {"schemas": schemas}}
