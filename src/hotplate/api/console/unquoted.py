"""Routes whose problems give their place, but not their line.

A quote is masked only for hidden parameters, and the console masks more, such as `admin_pass`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response

from hotplate.api.bodies import reply
from hotplate.api.own.messages import OwnRoute


class UnquotedRoute(OwnRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def without_quotes(request: Request) -> Response:
            response = await handle(request)
            body = bytes(response.body)
            if b'"source_line"' not in body:
                return response
            document = json.loads(body)
            for problem in (*document.get("problems", ()), *document.get("warnings", ())):
                problem["source_line"] = None
            return reply(document, response.status_code)

        return without_quotes
