"""Signing in and out. These routes are internal."""

from __future__ import annotations

import re
from http import HTTPStatus
from typing import Any, NotRequired

from fastapi import APIRouter, Request, Response
from typing_extensions import TypedDict

from hotplate.api.bodies import reply
from hotplate.api.calls import http_errors
from hotplate.api.console import sessions
from hotplate.api.console.sessions import Session
from hotplate.api.errors import ApiError, bad_request
from hotplate.api.own import messages
from hotplate.problems import Forbidden
from hotplate.service.auth.callers import Knock, Right, Unauthenticated
from hotplate.service.auth.passwords import Login
from hotplate.service.auth.tenancy import Tenancy
from hotplate.service.server import Server

router = APIRouter(prefix=sessions.API)

_FIT_TOKEN = re.compile(r"[!-~]+")


class _Password(TypedDict):
    user: str
    password: str
    project: str
    user_domain: str
    project_domain: str


class _Credentials(TypedDict):
    token: NotRequired[str]
    login: NotRequired[_Password]


@router.get("/session")
async def show_session(request: Request) -> Response:
    """It needs no session, because it tells how to get one."""
    server: Server = request.app.state.server
    async with http_errors():
        try:
            user = await _user(request, sessions.of_request(request))
        except (Unauthenticated, Forbidden):
            user = None
    return reply({"auth": server.settings.auth, "user": user})


@router.post("/session")
async def sign_in(request: Request) -> Response:
    server: Server = request.app.state.server
    body, authenticator = await messages.read(request, _Credentials), server.authenticator
    async with http_errors():
        if "login" not in body:
            session = Session.begin(server, body.get("token", "").strip())
        elif isinstance(authenticator, Tenancy):
            token = await authenticator.log_in(Login(**body["login"]))
            session = Session.begin(server, token, body["login"]["project"])
        else:
            raise bad_request("This server takes no password.")
        try:
            user = await _user(request, session) if _FIT_TOKEN.fullmatch(session.token) else None
        except Unauthenticated:
            user = None
    if user is None:
        raise ApiError(HTTPStatus.UNAUTHORIZED, "HTTPUnauthorized", "That token is not valid.")
    response = reply({"auth": server.settings.auth, "user": user, "proof": session.proof})
    sessions.put_in(response, request, session)
    return response


@router.delete("/session")
async def sign_out(request: Request) -> Response:
    """The token is not revoked, because an operation may be running on it."""
    response = Response(None, HTTPStatus.NO_CONTENT)
    sessions.put_in(response, request, None)
    return response


async def _user(request: Request, session: Session | None) -> dict[str, Any]:
    token = session.token if session else None
    knock = Knock(token, None, "GET", request.scope["path"], Right.READ)
    async with request.app.state.server.authenticator.admit(knock) as caller:
        tenant = request.state.tenant = caller.tenant
        return {
            "name": tenant.user_name,
            "project": (session.project_name if session else "") or tenant.project_id,
            "can_write": caller.right >= Right.WRITE,
        }
