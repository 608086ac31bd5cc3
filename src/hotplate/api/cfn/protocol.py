"""AWS's query protocol: parameters in, and XML or JSON out."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl
from xml.etree import ElementTree

from fastapi import Request, Response
from fastapi.routing import APIRoute

from hotplate.api.bodies import reply
from hotplate.api.errors import ApiError, as_api_error
from hotplate.problems import HotplateError
from hotplate.service.guests import Unrecognised
from hotplate.service.signatures import SignedRequest

ARN = re.compile(r"arn:openstack:heat::.*:stacks/[^/]+/(?P<stack>[^/]+)(/resources/(?P<name>.+))?")

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_JSON_IN_XML = ("Metadata", "TemplateBody")
_OWN_CODES = (
    "IncompleteSignature",
    "InvalidAction",
    "InvalidParameterCombination",
    "MissingParameter",
)


class InAwsWords(APIRoute):
    """A route whose refusals are AWS's."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                return await handle(request)
            except (ApiError, HotplateError) as error:
                return _refusal(request, error)

        return answer


def signed_request(request: Request, body: bytes = b"") -> SignedRequest:
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    query, headers = dict(request.query_params), dict(request.headers)
    return SignedRequest(request.method, request.scope["path"], query, headers, form, body)


def require(asked: Mapping[str, str], *names: str) -> None:
    if missing := [name for name in names if not asked.get(name)]:
        raise ApiError(400, "MissingParameter", f"The request lacks {' and '.join(missing)}.")


def at_most_one(asked: Mapping[str, str], *names: str) -> None:
    if len(given := list(filter(asked.get, names))) > 1:
        message = f"Give only one of {' and '.join(given)}."
        raise ApiError(400, "InvalidParameterCombination", message)


def result(request: Request, action: str, content: Any) -> Response:
    return document(request, f"{action}Response", {f"{action}Result": content})


def document(request: Request, name: str, content: Any, status: int = 200) -> Response:
    if getattr(request.state, "parameters", request.query_params).get("ContentType") == "JSON":
        return reply({name: content}, status)
    # No namespace and no declaration: os-collect-config can read neither.
    text = ElementTree.tostring(_element(name, content), encoding="us-ascii")
    text = text.replace(b"\r", b"&#13;")  # A parser reads a bare one as a line feed.
    return Response(text, status, media_type="application/xml")


def _refusal(request: Request, error: Exception) -> Response:
    known = as_api_error(error) if not isinstance(error, Unrecognised) else None
    if known is None or known.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        status, code = 403, "AccessDenied"
    elif known.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        status, code = known.status, "ServiceUnavailable"
    elif known.type in _OWN_CODES:
        status, code = 400, known.type
    elif known.type == "StackExists":
        status, code = 400, "AlreadyExists"
    else:
        status, code = 400, "InvalidParameterValue"
    fault = {
        "Message": known.message if known else str(error),
        "Code": code,
        "Type": "Sender" if status < HTTPStatus.INTERNAL_SERVER_ERROR else "Server",
    }
    return document(request, "ErrorResponse", {"Error": fault}, status)


def _element(name: str, content: Any) -> ElementTree.Element:
    element = ElementTree.Element(name)
    if name in _JSON_IN_XML or isinstance(content, bool | int):
        element.text = json.dumps(content)
    elif isinstance(content, Mapping):
        element.extend([_element(key, value) for key, value in content.items()])
    elif isinstance(content, list):
        element.extend([_element("member", item) for item in content])
    else:
        element.text = _NOT_IN_XML.sub("\ufffd", content or "")
    return element
