"""Putting the console's routes together, behind its guards."""

from __future__ import annotations

from fastapi import FastAPI, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotplate.api import errors, guards
from hotplate.api.console import changes, pages, sessions, signing_in, stacks
from hotplate.problems import Forbidden
from hotplate.service.server import Server

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # With the next, no script can turn text into markup.
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_console_app(server: Server) -> FastAPI:
    app = _Console(openapi_url=None, redirect_slashes=False)
    app.state.server = server
    errors.install(app)
    for module in (signing_in, stacks, changes, pages):
        app.include_router(module.router)
    return app


class _Console(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        return _Guarded(super().build_middleware_stack())


class _Guarded:
    """It turns a session into its token, so that routes admit callers just as the API's do."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._app
        if scope["path"].startswith(f"{sessions.API}/"):
            request = Request(scope)
            if refusal := _refusal(request):
                answer = errors.error_response(errors.as_api_error(Forbidden(refusal)))
            else:
                session, headers = sessions.of_request(request), MutableHeaders(scope=scope)
                headers["x-auth-token"] = session.token if session else ""
        await answer(scope, receive, send_with_policy)


def _refusal(request: Request) -> str | None:
    settings = request.app.state.server.settings
    advice = "Behind a proxy, the server's --public-url must be the address in your browser."
    if (settings.auth == "none" or settings.is_loopback) and not guards.is_for_our_host(request):
        return f"The console does not answer to the host {request.headers.get('host')!r}. {advice}"
    if not guards.is_from_our_origin(request):
        return f"The console refuses requests from other web origins. {advice}"
    if sessions.PROOF_HEADER not in request.headers:  # No form or link can send it.
        return "The routes under /ui/api are internal to the console. Use /hotplate/v1."
    return None
