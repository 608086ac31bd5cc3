"""The one URL of all the actions, which users and guests share."""

from __future__ import annotations

import contextlib
import dataclasses
from urllib.parse import urlsplit

from fastapi import APIRouter, FastAPI, Request, Response

from hotplate.api import errors, guards
from hotplate.api.bodies import read_bytes
from hotplate.api.calls import admitted
from hotplate.api.cfn.actions import ACTIONS, Action
from hotplate.api.cfn.protocol import InAwsWords, result, signed_request
from hotplate.api.errors import ApiError
from hotplate.api.guest.cfn import answer_guest
from hotplate.engine.credentials import TOKEN_PREFIX
from hotplate.problems import Forbidden
from hotplate.service.auth.callers import Knock, Right
from hotplate.service.guests import Unrecognised
from hotplate.service.server import Server
from hotplate.service.settings import Settings
from hotplate.service.signatures import SignedRequest

_MOST_BYTES = 1024 * 1024  # A signature covers the body, so that is read from anybody.

router = APIRouter(route_class=InAwsWords)


def create_cfn_app(server: Server) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.server = server
    errors.install(app)
    app.include_router(router)
    return app


@router.api_route("/v1", methods=["GET", "POST"])
@router.api_route("/v1/", methods=["GET", "POST"])
async def act(request: Request) -> Response:
    server: Server = request.app.state.server
    body = await read_bytes(request, min(_MOST_BYTES, server.settings.max_body_bytes))
    signed = signed_request(request, body)
    asked = request.state.parameters = signed.parameters
    if signed.key:
        with contextlib.suppress(Unrecognised):
            return await answer_guest(request, await server.guests.by_signature(signed), asked)
        if server.settings.auth != "keystone":
            raise Unrecognised
    action = ACTIONS.get(asked.get("Action", ""))
    if action is None:
        raise ApiError(400, "InvalidAction", f"The Action must be one of {', '.join(ACTIONS)}.")
    async with admitted(request, await _knock(request, signed, action)) as call:
        action.check(asked)
        return result(request, asked["Action"], await action.answer(call, asked))


async def _knock(request: Request, signed: SignedRequest, action: Action) -> Knock:
    settings: Settings = request.app.state.server.settings
    token = request.headers.get("x-auth-token")
    knock = Knock(None, None, action.method, signed.path, action.needs)
    if signed.key:
        return dataclasses.replace(knock, signed=_as_sent(signed, settings))
    if token and token.startswith(TOKEN_PREFIX):
        raise Forbidden("A guest's token does not work here.")
    if settings.auth != "none" and not token:
        message = "The request is not signed, and has no X-Auth-Token."
        raise ApiError(400, "IncompleteSignature", message)
    await guards.refuse_foreign(request)
    # A web page can have a browser send a GET without saying where it comes from.
    if settings.auth == "none" and action.needs > Right.READ and request.method != "POST":
        raise Forbidden("With --auth none this Action needs a POST.")
    return dataclasses.replace(knock, token=token)


def _as_sent(signed: SignedRequest, settings: Settings) -> SignedRequest:
    """A proxy changes both host and path."""
    if not settings.public_url:
        return signed
    public = urlsplit(settings.public_url.rstrip("/"))
    headers = {**signed.headers, "host": public.netloc}
    return dataclasses.replace(signed, path=public.path + signed.path, headers=headers)
