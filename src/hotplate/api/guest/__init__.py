"""The routes that guests call, as an application of their own.

A guest's request never reaches a user's route, and so its credential opens nothing there.
"""

from __future__ import annotations

from fastapi import FastAPI, Request, Response
from starlette.datastructures import Headers, QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from hotplate.api import errors
from hotplate.api.guest import cfn, heat, identity
from hotplate.engine.credentials import TOKEN_PREFIX
from hotplate.service.guests import Guests, Unrecognised

_PREFIXES = ("/v1/signal/arn:", "/v1/waitcondition/arn:", "/identity/")


def create_guest_app(guests: Guests) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.guests = guests
    errors.install(app)
    app.add_exception_handler(Unrecognised, _unauthorized)
    for module in (cfn, identity, heat):
        app.include_router(module.router)
    return app


class GuestsApart:
    def __init__(self, users: ASGIApp, guests: ASGIApp, actions: ASGIApp) -> None:
        """`actions` is CloudFormation's one URL, where only the credential tells who calls."""
        self._users, self._guests, self._actions = users, guests, actions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        others = self._guests if _is_a_guests(scope) else self._users
        await (self._actions if _is_an_action(scope) else others)(scope, receive, send)


def _is_an_action(scope: Scope) -> bool:
    return scope["path"] in cfn.ROOTS and (
        scope["method"] == "POST" or "Action" in QueryParams(scope["query_string"])
    )


def _is_a_guests(scope: Scope) -> bool:
    if scope["path"] in cfn.ROOTS:
        return False
    has_token = Headers(scope=scope).get("x-auth-token", "").startswith(TOKEN_PREFIX)
    return has_token or f"{scope['path']}/".startswith(_PREFIXES)


async def _unauthorized(_: Request, error: Exception) -> Response:
    challenge = {"WWW-Authenticate": "Hotplate"}
    return errors.error_response(
        errors.ApiError(401, "HTTPUnauthorized", str(error), headers=challenge)
    )
