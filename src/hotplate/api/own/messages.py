"""Reading requests strictly, and refusing them with each problem and its place."""

from __future__ import annotations

import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError

from hotplate.api.bodies import read_object, reply
from hotplate.api.errors import as_api_error, bad_request, error_document
from hotplate.problems import BadInput
from hotplate.service.conformance import conforming
from hotplate.service.documents import SourcesDocument, problem_document
from hotplate.template import Sources

T = TypeVar("T")

_MOST_FAULTS_NAMED = 10


class OwnRoute(APIRoute):
    """Adds `problems` to the error body that all routes share."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return functools.partial(_with_problems, super().get_route_handler())


async def _with_problems(
    handle: Callable[[Request], Awaitable[Response]], request: Request
) -> Response:
    try:
        return await handle(request)
    except BadInput as refusal:
        error, problems = as_api_error(refusal), list(map(problem_document, refusal.problems))
        return reply({**error_document(error), "problems": problems}, error.status)


async def read(request: Request, shape: type[T]) -> T:
    most_bytes = request.app.state.server.settings.max_body_bytes
    document = await read_object(request, most_bytes, optional=True)
    try:
        return conforming(document, shape, exactly=True)
    except ValidationError as error:
        # Not pydantic's own text, which quotes the values.
        faults = [f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors()]
        raise bad_request(" ".join(faults[:_MOST_FAULTS_NAMED])) from None


def sources_from(document: SourcesDocument) -> Sources:
    template, environments = document["template"], tuple(document.get("environments", ()))
    for key in (template, *environments):
        if key not in document["files"]:
            raise bad_request(f"files has no {key!r}.")
    return Sources(
        template,
        document["files"],
        environments,
        document.get("parameters", {}),
        unreadable=document.get("unreadable", {}),
    )
