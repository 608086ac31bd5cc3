"""A browser's session: the user's token, sealed with the store's key and kept in a cookie.

Nothing is stored, so every process on the store knows every session. The cookie counts only with
its proof, which the page keeps and sends in a header. That rules out forged requests, and also
makes the cookie worthless to another port of the same host, to which browsers send it too.
"""

from __future__ import annotations

import base64
import dataclasses
import hmac
import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from fastapi import Request, Response

from hotplate.problems import BadInput
from hotplate.service.server import Server
from hotplate.store.errors import StoreError

API = "/ui/api"
PROOF_HEADER = "x-hotplate-console"

_PURPOSE = "console session 1"
_LIFE_S = 12 * 3600
_LONGEST_COOKIE = 4000


@dataclass(frozen=True, slots=True)
class Session:
    token: str = field(repr=False)
    proof: str = field(repr=False)
    project_name: str
    expires_at: float

    @classmethod
    def begin(cls, server: Server, token: str, project_name: str = "") -> Session:
        return cls(token, secrets.token_urlsafe(), project_name, server.runtime.clock() + _LIFE_S)

    def sealed(self, server: Server) -> str:
        contents = {"purpose": _PURPOSE, "session": dataclasses.asdict(self)}
        return base64.urlsafe_b64encode(server.runtime.database.sealer.seal(contents)).decode()


def of_request(request: Request) -> Session | None:
    server: Server = request.app.state.server
    cookie = request.cookies.get(cookie_name(server))
    if not cookie:
        return None
    try:
        contents = server.runtime.database.sealer.open(base64.urlsafe_b64decode(cookie))
    except (StoreError, ValueError):
        return None
    if not isinstance(contents, dict) or contents.get("purpose") != _PURPOSE:
        return None
    session, proof = Session(**contents["session"]), request.headers.get(PROOF_HEADER, "")
    is_proven = hmac.compare_digest(session.proof.encode(), proof.encode())
    return session if is_proven and server.runtime.clock() < session.expires_at else None


def put_in(response: Response, request: Request, session: Session | None) -> None:
    """With no path, the cookie goes to /ui/api alone, under whatever prefix the browser sees."""
    server: Server = request.app.state.server
    value = session.sealed(server) if session else ""
    if len(value) > _LONGEST_COOKIE:
        raise BadInput("The token is too long for a browser's cookie.")
    origin = request.headers.get("origin") or server.settings.public_url or ""
    response.set_cookie(
        cookie_name(server),
        value,
        max_age=_LIFE_S if session else 0,
        path=None,
        secure=origin.startswith("https:"),
        httponly=True,
        samesite="strict",
    )


def cookie_name(server: Server) -> str:
    """The ports of one host share their cookies, and each may have a console."""
    settings = server.settings
    port = urlsplit(settings.public_url).port if settings.public_url else settings.port
    return f"hotplate-{port}" if port else "hotplate"
