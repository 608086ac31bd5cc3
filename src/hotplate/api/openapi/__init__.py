"""The OpenAPI document.

Routes read their bodies and queries by hand, after authenticating and as leniently as Heat. So
FastAPI cannot see them, and `shapes` describes them.
"""

from __future__ import annotations

from fastapi import APIRouter, Request, Response

from hotplate.api.addresses import root_url
from hotplate.api.bodies import reply

router = APIRouter(tags=["monitoring"])


@router.get("/openapi.json")
async def show_openapi_document(request: Request) -> Response:
    """This document."""
    from hotplate.api.openapi.document import document_of  # Most servers are never asked.

    state = request.app.state
    if not hasattr(state, "openapi"):
        state.openapi = document_of(request.app.routes, state.server.settings.auth)
    return reply({**state.openapi, "servers": [{"url": root_url(request)}]})
