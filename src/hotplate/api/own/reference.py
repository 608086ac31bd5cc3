"""What the server is, and what it makes of types and templates."""

from __future__ import annotations

from importlib.metadata import version

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Reading, Writing
from hotplate.api.own import messages
from hotplate.service.documents import API_PREFIX, About, SourcesDocument
from hotplate.service.reference import CatalogReference, verdict

router = APIRouter(prefix=API_PREFIX, tags=["hotplate"], route_class=messages.OwnRoute)


@router.get("")
async def describe_server(request: Request) -> Response:
    """It needs no token, because it tells which kind to send."""
    return reply(About(version=version("hotplate"), auth=request.app.state.server.settings.auth))


@router.post("/validate")
async def check_template(call: Writing, request: Request) -> Response:
    """Every mistake that shows without a cloud. An invalid template is a 200 too."""
    sources = messages.sources_from(await messages.read(request, SourcesDocument))
    runtime, project_id = call.server.runtime, call.tenant.project_id
    return reply(await runtime.compute(project_id, lambda: verdict(sources, runtime.catalog)))


@router.get("/types")
async def report_types(call: Reading) -> Response:
    return reply(await CatalogReference(call.server.runtime.catalog).types())


@router.get("/types/{type_name:path}")
async def report_type(call: Reading, type_name: str) -> Response:
    return reply(await CatalogReference(call.server.runtime.catalog).type_named(type_name))
