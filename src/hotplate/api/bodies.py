"""JSON bodies, in and out. What is read here is safe to walk, to store and to send back."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import pydantic_core
from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from hotplate.api.errors import ApiError, bad_request
from hotplate.limits import LIMIT_KIND, MOST_DEPTH
from hotplate.template.data import is_text
from hotplate.values import as_json

_MOST_LEVELS = MOST_DEPTH + 10  # A template, inside whatever carries it.
_MOST_ITEMS = 1_000_000


async def read_object(
    request: Request, most_bytes: int, *, optional: bool = False
) -> dict[str, Any]:
    """Return the body's JSON object. With `optional`, no body stands for an empty one."""
    document = await read_json(request, most_bytes)
    if document is None and optional:
        return {}
    if not isinstance(document, dict):
        raise bad_request("The request's body must be a JSON object.")
    return document


async def read_json(request: Request, most_bytes: int, setting: str = "") -> Any:
    """Return the body's JSON, or None for no body. Guests send no Content-Type, so none is due."""
    content = await read_bytes(request, most_bytes, setting)
    return decode(content, "The request's body") if content.strip() else None


def decode(content: bytes | str, what: str) -> Any:
    encoded = content.encode(errors="replace") if isinstance(content, str) else content
    # Counted roughly, because parsing millions of small items is what must be avoided.
    if sum(map(encoded.count, (b",", b"[", b"{"))) > _MOST_ITEMS:
        message = f"{what} has more than {_MOST_ITEMS:,} commas and opening brackets."
        raise ApiError(400, LIMIT_KIND, message)
    try:
        document = json.loads(content)
    except ValueError as error:
        raise bad_request(f"{what} is not valid JSON: {error}.") from None
    except RecursionError:
        raise _too_deep(what) from None
    _check(document, what)
    return document


def reply(document: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    try:
        text = json.dumps(document, allow_nan=False)
    except ValueError:
        text = json.dumps(as_json(document))
    return Response(text.encode(), status, headers, "application/json")


def long_reply(document: Any) -> Response:
    """For long lists of plain text, which this encodes faster."""
    try:
        return Response(pydantic_core.to_json(document), media_type="application/json")
    except ValueError:  # Half of a surrogate pair, in some cloud's message.
        return reply(document)


async def read_bytes(request: Request, most_bytes: int, setting: str = "") -> bytes:
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > most_bytes:
                raise _too_large(request, most_bytes, setting)
    except ClientDisconnect:
        raise bad_request("The connection closed before the request's body ended.") from None
    return bytes(content)


def _check(document: Any, what: str) -> None:
    level = [document]
    for _ in range(_MOST_LEVELS):
        below: list[Any] = []
        for item in level:
            if isinstance(item, dict):
                below += [*item, *item.values()]
            elif isinstance(item, list):
                below += item
            elif isinstance(item, str) and not is_text(item):
                raise bad_request(f"{what} holds half of a surrogate pair, which is not text.")
        if not below:
            return
        level = below
    raise _too_deep(what)


def _too_large(request: Request, most_bytes: int, setting: str) -> ApiError:
    server = getattr(request.app.state, "server", None)  # Guests' routes have none.
    if server and most_bytes == server.settings.max_body_bytes:
        setting = "HOTPLATE_MAX_BODY_BYTES"
    message = f"The request's body is over this server's limit of {most_bytes} bytes"
    return ApiError(400, LIMIT_KIND, f"{message} ({setting})." if setting else f"{message}.")


def _too_deep(what: str) -> ApiError:
    return bad_request(f"{what} is nested more than {_MOST_LEVELS} levels deep.")
