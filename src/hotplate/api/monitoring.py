"""What load balancers and Prometheus ask for. They have no token."""

from __future__ import annotations

from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import exposition

from hotplate.api.bodies import reply

router = APIRouter(tags=["monitoring"])


@router.get("/healthcheck")
async def check_health(request: Request) -> Response:
    """200 if the store can be read and locked, or 503 with why not. It misses a full disk."""
    trouble = await request.app.state.server.trouble()
    status = HTTPStatus.SERVICE_UNAVAILABLE if trouble else HTTPStatus.OK
    if "application/json" in request.headers.get("accept", ""):
        return reply({"detailed": False, "reasons": [trouble] if trouble else []}, status)
    return PlainTextResponse(trouble or "", status)


@router.head("/healthcheck", status_code=HTTPStatus.NO_CONTENT)
async def check_health_quietly(request: Request) -> Response:
    trouble = await request.app.state.server.trouble()
    return Response(None, HTTPStatus.SERVICE_UNAVAILABLE if trouble else HTTPStatus.NO_CONTENT)


@router.get("/metrics")
async def show_metrics(request: Request) -> Response:
    """Requests, their latency and operations, in Prometheus's text format."""
    await request.app.state.metrics.refresh()
    encode, content_type = exposition.choose_encoder(request.headers.get("accept", ""))
    return Response(encode(request.app.state.metrics.registry), media_type=content_type)
