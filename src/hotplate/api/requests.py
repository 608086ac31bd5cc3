"""Giving each request an id, a line in the log, and its place in the metrics."""

from __future__ import annotations

import asyncio
import logging
import re
import time
import uuid
from http import HTTPStatus
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotplate.api import logs
from hotplate.api.errors import ApiError, error_response
from hotplate.api.metrics import Metrics

_log = logging.getLogger(__name__)

_HEADER = "X-OpenStack-Request-Id"
_REQUEST_ID = re.compile(r"req-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_POLLED = ("/healthcheck", "/metrics", "/ui/api/stacks", "/ui/api/stacks/{stack}")
_LONGEST_LOGGED_PATH = 1000
_CUT_SHORT = ApiError(
    HTTPStatus.SERVICE_UNAVAILABLE,
    "HTTPServiceUnavailable",
    "The server is stopping, and cut the request short. It may have taken effect.",
)


class Observed:
    """Goes around all else, so that it also sees the reply to an unexpected exception."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.monotonic(), 0
        ids = {"request_id": f"req-{uuid.uuid4()}"}
        # As OpenStack's services do, keep the id by which the caller knows its whole task.
        if _REQUEST_ID.fullmatch(callers := Headers(scope=scope).get(_HEADER, "")):
            ids["global_request_id"] = callers

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = int(message["status"])
                MutableHeaders(scope=message)[_HEADER] = ids["request_id"]
            await send(message)

        with logs.of_request(**ids):
            try:
                await self._app(scope, receive, send_with_id)
            except asyncio.CancelledError:  # Only a server that is stopping does this.
                if not status:
                    await error_response(_CUT_SHORT)(scope, receive, send_with_id)
            except Exception:
                _log.exception("The request met a bug in Hotplate.")
            finally:
                self._record(scope, status, time.monotonic() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path_format", None)
        self._metrics.count_request(scope["method"], route, status, seconds)
        # No query, header or body: each may hold a secret.
        fields: dict[str, Any] = {
            "method": scope["method"],
            "path": scope["path"][:_LONGEST_LOGGED_PATH],
            "status": status,
            "duration_ms": round(seconds * 1000, 1),
            "client": scope["client"] and scope["client"][0],
        }
        if tenant := scope.get("state", {}).get("tenant"):
            known = {"project_id": tenant.project_id, "user_id": tenant.user_id}
            fields |= {name: value for name, value in known.items() if value}
        is_routine = route in _POLLED and status < HTTPStatus.BAD_REQUEST
        _log.log(logging.DEBUG if is_routine else logging.INFO, "Answered a request.", extra=fields)
