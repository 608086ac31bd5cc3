"""The routes of Heat's CloudFormation API that guests call. Each request is signed."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl
from xml.etree import ElementTree

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from hotplate.api.bodies import read_bytes, reply
from hotplate.api.errors import ApiError, as_api_error
from hotplate.api.guest.calls import MOST_FORM_BYTES, guests_of, take_signal
from hotplate.api.heat.formats import resource_reason, time_text
from hotplate.problems import Forbidden, HotplateError
from hotplate.service.guests import Guest, Unrecognised
from hotplate.service.signatures import SignedRequest

ROOTS = ("/v1", "/v1/")

_ARN = re.compile(r"arn:openstack:heat::.*:stacks/[^/]+/(?P<stack>[^/]+)(/resources/(?P<name>.+))?")
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _InAwsWords(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                return await handle(request)
            except (ApiError, HotplateError) as error:
                return _refusal(request, error)

        return answer


router = APIRouter(route_class=_InAwsWords)


@router.post("/v1/signal/{arn:path}")
async def signal(request: Request, arn: str) -> Response:
    await _signal(request, arn)
    return reply(None)


@router.put("/v1/waitcondition/{arn:path}")
async def report(request: Request, arn: str) -> Response:
    guest = await _signal(request, arn)
    return _document(request, "resource", guest.credential.resource)


@router.api_route("/v1", methods=["GET", "POST"])
@router.api_route("/v1/", methods=["GET", "POST"])
async def describe_stack_resource(request: Request) -> Response:
    signed = _signed(request, await read_bytes(request, MOST_FORM_BYTES))
    asked = request.state.parameters = signed.parameters
    guest = await _signer(request, signed)
    if asked.get("Action") != "DescribeStackResource":
        raise ApiError(400, "InvalidAction", "The only Action here is DescribeStackResource.")
    if missing := [key for key in ("StackName", "LogicalResourceId") if not asked.get(key)]:
        raise ApiError(400, "MissingParameter", f"The request lacks {' and '.join(missing)}.")
    if asked["StackName"] != guest.credential.stack_name:
        arn = _ARN.fullmatch(asked["StackName"])
        guest.demand_stack(arn["stack"] if arn else asked["StackName"])
    detail = await _detail(guest, asked["LogicalResourceId"])
    result = {"DescribeStackResourceResult": {"StackResourceDetail": detail}}
    return _document(request, "DescribeStackResourceResponse", result)


async def _signal(request: Request, arn: str) -> Guest:
    guest, named = await _signer(request, _signed(request)), _ARN.fullmatch(arn)
    if not (named and named["name"]):
        raise Forbidden("The URL does not name a resource.")
    guest.demand_own(named["stack"], named["name"])
    await take_signal(request, guest)
    return guest


def _signed(request: Request, body: bytes = b"") -> SignedRequest:
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    query, headers = dict(request.query_params), dict(request.headers)
    return SignedRequest(request.method, request.scope["path"], query, headers, form, body)


async def _signer(request: Request, signed: SignedRequest) -> Guest:
    if not signed.key:
        raise ApiError(400, "IncompleteSignature", "The request is not signed.")
    return await guests_of(request).by_signature(signed)


async def _detail(guest: Guest, name: str) -> dict[str, Any]:
    (shown, metadata), credential = await guest.describe(name), guest.credential
    return {
        "Description": "",
        "LastUpdatedTimestamp": time_text(shown.updated_at),
        "LogicalResourceId": name,
        "Metadata": metadata,
        "PhysicalResourceId": shown.physical_id or "",
        "ResourceStatus": f"{shown.action}_{shown.status}",
        "ResourceStatusReason": resource_reason(shown.action, shown.reason),
        "ResourceType": shown.type,
        "StackId": f"arn:openstack:heat::{credential.project_id}:stacks/{credential.stack}",
        "StackName": credential.stack_name,
    }


def _refusal(request: Request, error: Exception) -> Response:
    known = as_api_error(error) if not isinstance(error, Unrecognised) else None
    if known is None or known.status == HTTPStatus.FORBIDDEN:
        status, code = 403, "AccessDenied"
    elif known.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        status, code = known.status, "ServiceUnavailable"
    elif known.type in ("InvalidAction", "MissingParameter", "IncompleteSignature"):
        status, code = 400, known.type
    else:
        status, code = 400, "InvalidParameterValue"
    fault = {
        "Message": known.message if known else str(error),
        "Code": code,
        "Type": "Sender" if status < HTTPStatus.INTERNAL_SERVER_ERROR else "Server",
    }
    return _document(request, "ErrorResponse", {"Error": fault}, status)


def _document(request: Request, name: str, content: Any, status: int = 200) -> Response:
    if getattr(request.state, "parameters", request.query_params).get("ContentType") == "JSON":
        return reply({name: content}, status)
    # No namespace and no declaration: os-collect-config can read neither.
    text = ElementTree.tostring(_element(name, content), encoding="us-ascii")
    return Response(text, status, media_type="application/xml")


def _element(name: str, content: Any) -> ElementTree.Element:
    element = ElementTree.Element(name)
    if name == "Metadata":
        element.text = json.dumps(content)
    elif isinstance(content, Mapping):
        element.extend([_element(key, value) for key, value in content.items()])
    else:
        element.text = _NOT_IN_XML.sub("\ufffd", content or "")
    return element
