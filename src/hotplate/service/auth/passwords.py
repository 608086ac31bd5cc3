"""Logging a user in to Keystone with their password, which is neither kept nor logged."""

from __future__ import annotations

import asyncio
import json
import logging
from dataclasses import dataclass, field
from http import HTTPStatus

from hotplate.cloud.errors import CloudError
from hotplate.cloud.transport import NoResponse, Request
from hotplate.service.auth.callers import Unauthenticated, Unavailable
from hotplate.service.auth.site import Site

_log = logging.getLogger(__name__)

_PATIENCE_S = 20
_REFUSED = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


@dataclass(frozen=True, slots=True, kw_only=True)
class Login:
    user: str
    password: str = field(repr=False)
    project: str
    user_domain: str
    project_domain: str


async def token_for(site: Site, login: Login, challenge: str) -> str:
    user = {"name": login.user, "domain": {"name": login.user_domain}, "password": login.password}
    auth = {
        "identity": {"methods": ["password"], "password": {"user": user}},
        "scope": {"project": {"name": login.project, "domain": {"name": login.project_domain}}},
    }
    url, body = f"{site.keystone_url}/v3/auth/tokens", json.dumps({"auth": auth}).encode()
    try:
        async with asyncio.timeout(_PATIENCE_S):
            request = Request("POST", url, {"Content-Type": "application/json"}, body)
            response = await site.send_unsigned(request)
    except (NoResponse, TimeoutError) as error:
        raise _unavailable(str(error) or f"no answer in {_PATIENCE_S} s") from None
    if response.status in _REFUSED:
        raise Unauthenticated(
            "Keystone refused the login. Check the user, the password, the project and their "
            "domains. With a second factor or single sign-on, sign in with a token.",
            challenge,
        )
    if response.status != HTTPStatus.CREATED:
        raise _unavailable(str(CloudError.from_response("Keystone", "POST", response)))
    return response.headers["x-subject-token"]


def _unavailable(cause: str) -> Unavailable:
    _log.error("Cannot log users in: %s", cause)
    return Unavailable("The server cannot reach Keystone just now. Its log says why.")
