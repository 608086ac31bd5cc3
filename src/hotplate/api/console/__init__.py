"""The web console, as an application of its own under /ui. Its JSON routes are internal."""

from __future__ import annotations

from starlette.types import ASGIApp, Receive, Scope, Send

from hotplate.service.server import Server


class ConsoleApart:
    """The console is built when it is first asked for, so that it costs other servers nothing."""

    def __init__(self, others: ASGIApp, server: Server) -> None:
        self._others, self._server = others, server
        self._console: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not f"{scope['path']}/".startswith("/ui/"):
            return await self._others(scope, receive, send)
        if self._console is None:
            from hotplate.api.console.app import create_console_app

            self._console = create_console_app(self._server)
        return await self._console(scope, receive, send)
