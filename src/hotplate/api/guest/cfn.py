"""The routes of Heat's CloudFormation API that guests call. Each request is signed."""

from __future__ import annotations

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import read_bytes, reply
from hotplate.api.cfn import documents
from hotplate.api.cfn.protocol import ARN, InAwsWords, document, require, result, signed_request
from hotplate.api.errors import ApiError
from hotplate.api.guest.calls import MOST_FORM_BYTES, guests_of, take_signal
from hotplate.problems import Forbidden
from hotplate.service.guests import Guest
from hotplate.service.signatures import SignedRequest

ROOTS = ("/v1", "/v1/")


router = APIRouter(route_class=InAwsWords)


@router.post("/v1/signal/{arn:path}")
async def signal(request: Request, arn: str) -> Response:
    await _signal(request, arn)
    return reply(None)


@router.put("/v1/waitcondition/{arn:path}")
async def report(request: Request, arn: str) -> Response:
    guest = await _signal(request, arn)
    return document(request, "resource", guest.credential.resource)


@router.api_route("/v1", methods=["GET", "POST"])
@router.api_route("/v1/", methods=["GET", "POST"])
async def describe_stack_resource(request: Request) -> Response:
    signed = signed_request(request, await read_bytes(request, MOST_FORM_BYTES))
    request.state.parameters = signed.parameters
    return await answer_guest(request, await _signer(request, signed), signed.parameters)


async def answer_guest(request: Request, guest: Guest, asked: Mapping[str, str]) -> Response:
    if asked.get("Action") != "DescribeStackResource":
        raise ApiError(400, "InvalidAction", "A guest's only Action is DescribeStackResource.")
    require(asked, "StackName", "LogicalResourceId")
    credential = guest.credential
    if asked["StackName"] != credential.stack_name:
        arn = ARN.fullmatch(asked["StackName"])
        guest.demand_stack(arn["stack"] if arn else asked["StackName"])
    shown, metadata = await guest.describe(asked["LogicalResourceId"])
    stack = documents.stack_names(credential.project_id, credential.stack_name, credential.stack_id)
    detail = documents.resource_detail(shown, metadata) | stack
    return result(request, "DescribeStackResource", {"StackResourceDetail": detail})


async def _signal(request: Request, arn: str) -> Guest:
    guest, named = await _signer(request, signed_request(request)), ARN.fullmatch(arn)
    if not (named and named["name"]):
        raise Forbidden("The URL does not name a resource.")
    guest.demand_own(named["stack"], named["name"])
    await take_signal(request, guest)
    return guest


async def _signer(request: Request, signed: SignedRequest) -> Guest:
    if not signed.key:
        raise ApiError(400, "IncompleteSignature", "The request is not signed.")
    return await guests_of(request).by_signature(signed)
