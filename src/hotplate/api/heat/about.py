"""What the service says of itself: its API versions, its build and its engines."""

from __future__ import annotations

import socket
from datetime import UTC, datetime
from http import HTTPStatus
from importlib.metadata import version

from fastapi import APIRouter, Request, Response

from hotplate.api.addresses import root_url
from hotplate.api.bodies import reply
from hotplate.api.calls import Administering, Reading

router = APIRouter(tags=["service"])

_REPORT_INTERVAL_S = 60  # Monitors compare `updated_at` with it, so it must be above 0.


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
    """The one engine is this process, so it is up whenever there is an answer."""
    server, host = call.server, socket.gethostname()
    engine = {
        "id": str(server.id),
        "engine_id": str(server.id),
        "binary": "heat-engine",  # What monitors look for.
        "topic": "engine",
        "host": host,
        "hostname": host,
        "status": "up",
        "report_interval": _REPORT_INTERVAL_S,
        "created_at": _moment(server.started_at),
        "updated_at": _moment(server.runtime.clock()),
        "deleted_at": None,
    }
    return reply({"services": [engine]})


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.000000")
