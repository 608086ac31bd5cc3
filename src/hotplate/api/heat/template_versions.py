"""The versions of the template language, and the functions of each."""

from __future__ import annotations

from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Reading
from hotplate.api.errors import ApiError
from hotplate.api.heat.query import Query
from hotplate.template import cfn
from hotplate.template.functions.descriptions import DESCRIPTIONS
from hotplate.template.versions import DIALECTS

router = APIRouter(prefix="/v1/{tenant_id}/template_versions", tags=["templates"])


@router.get("")
async def list_template_versions(_: Reading) -> Response:
    listed = [
        {
            "version": f"{key}.{name}",
            "type": "cfn" if key in cfn.VERSION_KEYS else "hot",
            "aliases": [
                f"{key}.{alias}" for alias, one in versions.items() if one.name == name != alias
            ],
        }
        for key, versions in DIALECTS.items()
        for name, version in versions.items()
        if name == version.name
    ]
    return reply({"template_versions": listed})


@router.get("/{template_version}/functions")
async def list_template_functions(template_version: str, request: Request, _: Reading) -> Response:
    with_conditions = Query(request).flag("with_condition_func")
    key, _dot, name = template_version.partition(".")
    version = DIALECTS.get(key, {}).get(name)
    if version is None:
        message = f"Template with version {template_version} not found"
        raise ApiError(HTTPStatus.NOT_FOUND, "NotFound", message)
    functions = {**version.functions, **(version.condition_functions if with_conditions else {})}
    listed = [{"functions": name, "description": DESCRIPTIONS[name]} for name in functions]
    return reply({"template_functions": listed})
