"""Telling which methods a path has: to OPTIONS, and with a 405."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from http import HTTPStatus

from fastapi import Response
from fastapi.routing import RouteContext
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_IN_HEATS_ORDER = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


class AllowedMethods:
    """The answer comes from the route table alone, so it needs no token."""

    def __init__(self, app: ASGIApp, routes: Sequence[RouteContext]) -> None:
        self._app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_allow(message: Message) -> None:
            # The router names only the methods of the first route that has the path.
            if message.get("status") == HTTPStatus.METHOD_NOT_ALLOWED:
                MutableHeaders(scope=message)["Allow"] = self._allowed(scope["path"])
            await send(message)

        if scope["method"] == "OPTIONS" and (allowed := self._allowed(scope["path"])):
            await Response(None, HTTPStatus.NO_CONTENT, {"Allow": allowed})(scope, receive, send)
        else:
            await self._app(scope, receive, send_with_allow)

    def _allowed(self, path: str) -> str:
        methods = set(self._methods(path))
        return ",".join(method for method in _IN_HEATS_ORDER if method in methods)

    def _methods(self, path: str) -> Iterator[str]:
        """`/stacks/detail` also fits `/stacks/{name}`. The one with fewer blanks counts."""
        fitting = [route for route in self._routes if route.path_regex.fullmatch(path)]
        fewest = min((len(route.param_convertors) for route in fitting), default=0)
        for route in fitting:
            if len(route.param_convertors) == fewest:
                yield from route.methods or ()
