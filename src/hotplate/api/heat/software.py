"""Software configs and software deployments."""

from __future__ import annotations

from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.errors import ApiError
from hotplate.api.heat.formats import time_text
from hotplate.api.heat.query import Query
from hotplate.api.heat.stack_requests import read_body
from hotplate.problems import Forbidden
from hotplate.service.software import Software
from hotplate.store.software import ConfigInUse, Deployment

router = APIRouter(prefix="/v1/{tenant_id}", tags=["software"])


@router.get("/software_configs")
async def list_software_configs(request: Request, call: Reading) -> Response:
    query = Query(request)
    everyones = query.flag("global_tenant")
    if everyones and not call.is_admin:
        raise Forbidden("You are not authorized to use software_configs:global_index.")
    marker, limit = query.last("marker"), query.whole_number("limit")
    configs = await _software(call).configs(marker, limit, of_all_projects=everyones)
    listed = [one.brief() | ({"project": one.project_id} if everyones else {}) for one in configs]
    return reply({"software_configs": listed})


@router.post("/software_configs")
async def create_software_config(request: Request, call: Writing) -> Response:
    config = await _software(call).create_config(await read_body(call, request))
    return reply({"software_config": config.document()})


@router.get("/software_configs/{config_id}")
async def show_software_config(config_id: str, call: Reading) -> Response:
    return reply({"software_config": (await _software(call).config(config_id)).document()})


@router.delete("/software_configs/{config_id}", status_code=HTTPStatus.NO_CONTENT)
async def delete_software_config(config_id: str, call: Writing) -> Response:
    try:
        await _software(call).delete_config(config_id)
    except ConfigInUse as error:
        raise ApiError(HTTPStatus.BAD_REQUEST, "InvalidRestrictedAction", str(error)) from None
    return Response(status_code=HTTPStatus.NO_CONTENT)


@router.get("/software_deployments")
async def list_software_deployments(request: Request, call: Reading) -> Response:
    deployments = await _software(call).deployments(Query(request).last("server_id"))
    return reply({"software_deployments": list(map(_deployment, deployments))})


@router.post("/software_deployments")
async def create_software_deployment(request: Request, call: Writing) -> Response:
    deployment = await _software(call).create_deployment(await read_body(call, request))
    return reply({"software_deployment": _deployment(deployment)})


@router.get("/software_deployments/metadata/{server_id}")
async def show_server_metadata(server_id: str, call: Reading) -> Response:
    """The configs that are deployed to a server."""
    configs = await _software(call).deployed_to(server_id)
    return reply({"metadata": [config.document() for config in configs]})


@router.get("/software_deployments/{deployment_id}")
async def show_software_deployment(deployment_id: str, call: Reading) -> Response:
    deployment = await _software(call).deployment(deployment_id)
    return reply({"software_deployment": _deployment(deployment)})


@router.put("/software_deployments/{deployment_id}")
async def update_software_deployment(
    deployment_id: str, request: Request, call: Writing
) -> Response:
    deployment = await _software(call).update_deployment(
        deployment_id, await read_body(call, request)
    )
    return reply({"software_deployment": _deployment(deployment)})


@router.delete("/software_deployments/{deployment_id}", status_code=HTTPStatus.NO_CONTENT)
async def delete_software_deployment(deployment_id: str, call: Writing) -> Response:
    await _software(call).delete_deployment(deployment_id)
    return Response(status_code=HTTPStatus.NO_CONTENT)


def _software(call: Call) -> Software:
    return Software(call.server.runtime, call.tenant)


def _deployment(deployment: Deployment) -> dict[str, Any]:
    document = {
        "id": deployment.id,
        "server_id": deployment.server_id,
        "config_id": deployment.config_id,
        **deployment.state,
        "creation_time": time_text(deployment.created_at),
    }
    if deployment.updated_at is not None:
        document["updated_time"] = time_text(deployment.updated_at)
    return document
