"""What the service says of itself: its API versions, its build and its engines."""

from __future__ import annotations

from datetime import UTC, datetime
from http import HTTPStatus
from importlib.metadata import version

from fastapi import APIRouter, Request, Response

from hotplate.api.addresses import root_url
from hotplate.api.bodies import reply
from hotplate.api.calls import Administering, Reading
from hotplate.store.engines import REPORT_EVERY_S, Engine

router = APIRouter(tags=["service"])


@router.get("/", status_code=HTTPStatus.MULTIPLE_CHOICES)
@router.get("/versions", status_code=HTTPStatus.MULTIPLE_CHOICES, include_in_schema=False)
async def list_versions(request: Request) -> Response:
    links = [{"rel": "self", "href": f"{root_url(request)}/v1/"}]
    versions = [{"id": "v1.0", "status": "CURRENT", "links": links}]
    return reply({"versions": versions}, HTTPStatus.MULTIPLE_CHOICES)


@router.get("/v1/{tenant_id}/build_info")
async def show_build_info(call: Reading) -> Response:
    build = {"revision": f"hotplate-{version('hotplate')}"}
    return reply({"api": build, "engine": build})


@router.get("/v1/{tenant_id}/services")
async def list_services(call: Administering) -> Response:
    """The processes that run stacks. One that died stays listed, as down, for an hour."""
    found, now = await call.server.engines(), call.server.runtime.clock()
    return reply({"services": [_service(engine, now) for engine in found]})


def _service(engine: Engine, now: float) -> dict[str, object]:
    return {
        "id": engine.id,
        "engine_id": engine.id,
        "binary": "heat-engine",  # What monitors look for.
        "topic": "engine",
        "host": engine.host,
        "hostname": engine.host,
        "status": "up" if engine.is_up(now) else "down",
        "report_interval": REPORT_EVERY_S,
        "created_at": _moment(engine.started_at),
        "updated_at": _moment(engine.seen_at),
        "deleted_at": None,
    }


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.000000")
