"""The routes of Heat's own API that a guest's token opens."""

from __future__ import annotations

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.guest.calls import guests_of, take_signal
from hotplate.problems import Forbidden
from hotplate.service.guests import Guest

router = APIRouter()

_RESOURCE = "/v1/{tenant_id}/stacks/{stack_name}/{stack_id}/resources/{resource_name}"


async def _bearer(request: Request) -> Guest:
    return await guests_of(request).by_token(request.headers.get("x-auth-token", ""))


Bearer = Annotated[Guest, Depends(_bearer)]


@router.post(f"{_RESOURCE}/signal")
async def signal_resource(
    guest: Bearer, request: Request, stack_id: str, resource_name: str
) -> Response:
    guest.demand_own(stack_id, resource_name)
    await take_signal(request, guest)
    return reply(None)


@router.get(f"{_RESOURCE}/metadata")
async def show_resource_metadata(guest: Bearer, stack_id: str, resource_name: str) -> Response:
    guest.demand_stack(stack_id)
    return reply({"metadata": await guest.metadata(resource_name)})


@router.get("/v1/{tenant_id}/stacks/{stack}")
async def find_stack(guest: Bearer, stack: str) -> Response:
    """Heat's client asks this first, unless it is given both the name and the id."""
    credential = guest.credential
    if stack != credential.stack_name:
        guest.demand_stack(stack)
    url = f"{credential.heat_url}/stacks/{credential.stack}"
    return reply(None, HTTPStatus.FOUND, {"Location": url})


@router.api_route("/{path:path}", methods=["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"])
async def refuse(guest: Bearer) -> Response:
    raise Forbidden("A guest's credential is only for its own signals and metadata.")
