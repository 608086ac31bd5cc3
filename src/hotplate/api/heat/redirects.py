"""A stack's name, id or ARN leads to its full URL. Clients read the redirect itself."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading
from hotplate.api.errors import no_such_stack
from hotplate.api.heat.lookup import place_at, stack_url
from hotplate.service.directory import Place

router = APIRouter(tags=["lookup"])

_STACKS = "/v1/{tenant_id}/stacks"
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_PARTS = {
    "resources": ("GET", "POST"),
    "events": ("GET", "POST"),
    "template": ("GET", "POST"),
    "actions": ("GET", "POST"),
    "environment": ("GET",),
    "files": ("GET",),
}
_ARN = re.compile(rf"openstack:heat::[^:]*:stacks/([^/]+)/([^/]+)(/(?:{'|'.join(_PARTS)}))?")

Endpoint = Callable[..., Awaitable[Response]]


async def _find_by_arn(call: Reading, request: Request, arn: str) -> Response:
    found = _ARN.fullmatch(arn)
    if not found:
        raise no_such_stack(f"arn:{arn}")
    name, stack_id, below = found.groups("")
    return _redirect(call, request, await place_at(call, name, stack_id, or_deleted=True), below)


def _finding(below: str) -> Endpoint:
    async def find(call: Reading, request: Request, stack_name: str) -> Response:
        return _redirect(call, request, await call.stacks.place(stack_name), below)

    return find


def _redirect(call: Call, request: Request, place: Place, below: str) -> Response:
    query = request.scope["query_string"].decode("latin-1")
    url = stack_url(call, place.name, place.id) + below + (f"?{query}" if query else "")
    document = {"code": "302 Found", "title": "Found", "message": f"The stack is at {url}"}
    return reply(document, HTTPStatus.FOUND, {"Location": url})


def _add(path: str, name: str, endpoint: Endpoint, methods: tuple[str, ...]) -> None:
    for method in methods:
        router.add_api_route(
            f"{_STACKS}/{path}",
            endpoint,
            methods=[method],
            name=f"{name}_to_{method.lower()}",
            status_code=HTTPStatus.FOUND,
        )


_add("arn:{arn:path}", "find_stack_by_arn", _find_by_arn, _METHODS)
_add("{stack_name}", "find_stack", _finding(""), _METHODS)
for _part, _methods in _PARTS.items():
    _add(f"{{stack_name}}/{_part}", f"find_stack_{_part}", _finding(f"/{_part}"), _methods)
