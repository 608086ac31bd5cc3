"""One stack: creating, showing, updating and deleting it, and its outputs."""

from __future__ import annotations

import functools
from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.errors import ApiError
from hotplate.api.heat import stack_documents
from hotplate.api.heat.adoption import adoption_in
from hotplate.api.heat.formats import accepted, link
from hotplate.api.heat.lookup import STACK, place_at, root_at, stack_url
from hotplate.api.heat.query import Query
from hotplate.api.heat.stack_requests import (
    name_in,
    observes,
    options_in,
    read_body,
    sources_in,
    updated,
)
from hotplate.records import Options, Root
from hotplate.service.inspection import Inspection
from hotplate.service.listing import Listing

router = APIRouter(tags=["stacks"])


@router.post("/v1/{tenant_id}/stacks", status_code=HTTPStatus.CREATED)
async def create_stack(call: Writing, request: Request) -> Response:
    """With `adopt_stack_data`, the stack takes over the objects of an abandoned one."""
    body = await read_body(call, request)
    name, options = name_in(body), options_in(body, Options())
    if body.get("adopt_stack_data") is None:
        sources, adopted = await sources_in(call, body), None
    else:
        sources, adopted = await adoption_in(call, body)
    ticket = await call.stacks.create(name, sources, options, adopted)
    stack_id = ticket.operation.root_id
    url = stack_url(call, name, stack_id)
    document = {"stack": {"id": stack_id, "links": [link("self", url)]}}
    return reply(document, HTTPStatus.CREATED, {"Location": url})


@router.get(STACK)
async def show_stack(call: Reading, request: Request, stack_name: str, stack_id: str) -> Response:
    place = await place_at(call, stack_name, stack_id, or_deleted=True)
    stack = await Listing(call.stacks).stack(place)
    document = stack_documents.detailed(call, place, stack)
    if Query(request).flag("resolve_outputs", True) and stack.deleted_at is None:
        outputs = await Inspection(call.stacks, place.root).outputs(stack)
        document["outputs"] = stack_documents.outputs(stack.summary, outputs)
    return reply({"stack": document})


@router.put(STACK, status_code=HTTPStatus.ACCEPTED)
async def update_stack(call: Writing, request: Request, stack_name: str, stack_id: str) -> Response:
    return await _update(call, request, await root_at(call, stack_name, stack_id), is_patch=False)


@router.patch(STACK, status_code=HTTPStatus.ACCEPTED)
async def patch_stack(call: Writing, request: Request, stack_name: str, stack_id: str) -> Response:
    """Update a stack, keeping whatever the body leaves out."""
    return await _update(call, request, await root_at(call, stack_name, stack_id), is_patch=True)


@router.delete(STACK, status_code=HTTPStatus.NO_CONTENT)
async def delete_stack(call: Writing, stack_name: str, stack_id: str) -> Response:
    root = await root_at(call, stack_name, stack_id)
    await call.stacks.request_down(root.id, timeout_s=root.options.timeout_s)
    return Response(status_code=HTTPStatus.NO_CONTENT)


@router.get(f"{STACK}/outputs")
async def list_outputs(call: Reading, stack_name: str, stack_id: str) -> Response:
    stack = await Listing(call.stacks).stack(await place_at(call, stack_name, stack_id))
    summary = stack.summary
    return reply({"outputs": [stack_documents.output_heading(summary, k) for k in summary.outputs]})


@router.get(f"{STACK}/outputs/{{output_key:path}}")
async def show_output(call: Reading, stack_name: str, stack_id: str, output_key: str) -> Response:
    place = await place_at(call, stack_name, stack_id)
    stack = await Listing(call.stacks).stack(place)
    if output_key not in stack.summary.outputs:
        raise ApiError(404, "NotFound", f"Specified output key {output_key} not found.")
    outputs = await Inspection(call.stacks, place.root).outputs(stack)
    return reply({"output": stack_documents.output(stack.summary, outputs, output_key)})


async def _update(call: Call, request: Request, root: Root, *, is_patch: bool) -> Response:
    body = await read_body(call, request)
    change = functools.partial(updated, call, body, is_patch=is_patch)
    await call.stacks.update(root, change, observes=observes(body))
    return accepted()
