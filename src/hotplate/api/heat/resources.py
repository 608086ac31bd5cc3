"""A stack's resources: listing, showing, signalling and marking them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import long_reply, read_json, reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.errors import ApiError, bad_request
from hotplate.api.heat.formats import (
    link,
    parent_resource,
    resource_reason,
    segment,
    time_text,
)
from hotplate.api.heat.lookup import STACK, place_at, stack_url
from hotplate.api.heat.query import Query, truth
from hotplate.api.heat.stack_requests import read_body
from hotplate.problems import BadInput, NotSupported, WrongState
from hotplate.records import status_of
from hotplate.service.actions import Actions
from hotplate.service.directory import Place
from hotplate.service.inspection import Inspection
from hotplate.service.metadata import metadata_for_user
from hotplate.service.views import ResourceView, StackView

router = APIRouter(tags=["resources"])

_RESOURCE = f"{STACK}/resources/{{resource_name}}"
_FILTERS = {"name", "id", "physical_resource_id", "type", "action", "status"}
_READS_AT_ONCE = 16  # Each has its own time limit, which must not run out in a queue.
_MARK_KEYS = {"mark_unhealthy", "resource_status_reason"}
_MARK_REASON = "state changed by resource_mark_unhealthy api"


@router.get(f"{STACK}/resources")
async def list_resources(
    call: Reading, request: Request, stack_name: str, stack_id: str
) -> Response:
    place, query = await place_at(call, stack_name, stack_id, or_deleted=True), Query(request)
    depth = query.whole_number("nested_depth") or 0
    in_detail, is_wanted = query.flag("with_detail"), _filter(query)
    view = await call.stacks.part(place, depth)
    resources = list(filter(is_wanted, view.resources))
    documents = [_document(call, view, one) for one in resources]
    if in_detail:
        await _add_details(Inspection(call.stacks, place.root), resources, documents)
    return (reply if in_detail else long_reply)({"resources": documents})


@router.get(_RESOURCE)
async def show_resource(
    call: Reading, request: Request, stack_name: str, stack_id: str, resource_name: str
) -> Response:
    view, resource = await _resource_at(call, stack_name, stack_id, resource_name)
    details = await _details(
        Inspection(call.stacks, view.root), resource, Query(request).all("with_attr")
    )
    return reply({"resource": _document(call, view, resource) | details})


@router.get(f"{_RESOURCE}/metadata")
async def show_resource_metadata(
    call: Reading, stack_name: str, stack_id: str, resource_name: str
) -> Response:
    view, resource = await _resource_at(call, stack_name, stack_id, resource_name)
    return reply({"metadata": await metadata_for_user(call.stacks, view.root, resource.path)})


@router.post(f"{_RESOURCE}/signal")
async def signal_resource(
    call: Writing, request: Request, stack_name: str, stack_id: str, resource_name: str
) -> Response:
    """A body with `unset_hook` clears that hook."""
    place = await place_at(call, stack_name, stack_id)
    body = await read_json(request, call.server.settings.max_body_bytes)
    path = await _path_to_act_on(call, place, resource_name)
    try:
        await Actions(call.stacks).signal(place.root, path, body)
    except NotSupported as error:
        raise ApiError(400, "ResourceActionNotSupported", str(error)) from None
    except BadInput as error:
        if type(error) is BadInput and isinstance(body, dict) and "unset_hook" in body:
            raise ApiError(400, "InvalidBreakPointHook", str(error)) from None
        raise
    return reply(None)


@router.patch(_RESOURCE)
async def mark_resource(
    call: Writing, request: Request, stack_name: str, stack_id: str, resource_name: str
) -> Response:
    """The next update replaces an unhealthy resource. It may be named by its physical id."""
    view, resource = await _resource_at(call, stack_name, stack_id, resource_name, or_by_id=True)
    body = await read_body(call, request)
    if unknown := sorted(body.keys() - _MARK_KEYS):
        raise bad_request(f"Invalid keys in resource mark unhealthy {unknown}")
    if "mark_unhealthy" not in body:
        raise bad_request("Missing mandatory (mark_unhealthy) key from mark unhealthy request")
    unhealthy = truth("mark_unhealthy", body["mark_unhealthy"])
    reason = body.get("resource_status_reason") or _MARK_REASON
    if not isinstance(reason, str):
        raise bad_request('"resource_status_reason" must be a string.')
    path = await _path_to_act_on(call, Place.of(view.root, view.stack), resource.name)
    await Actions(call.stacks).mark(view.root, path, unhealthy=unhealthy, reason=reason)
    return reply(None)


async def _resource_at(
    call: Call, stack_name: str, stack_id: str, name: str, *, or_by_id: bool = False
) -> tuple[StackView, ResourceView]:
    place = await place_at(call, stack_name, stack_id)
    view = await call.stacks.part(place, only=name)
    found = view.resources
    if or_by_id and not found:
        view = await call.stacks.part(place)
        found = [resource for resource in view.resources if resource.physical_id == name]
    if len(found) > 1:
        names = ", ".join(resource.name for resource in found)
        raise bad_request(f"Several resources have the id {name}, so name one of them: {names}.")
    if not found:
        message = f"The Resource ({name}) could not be found in Stack {stack_name}."
        raise ApiError(404, "ResourceNotFound", message)
    return view, found[0]


async def _path_to_act_on(call: Call, place: Place, name: str) -> str:
    """Actions go by path, which a nested stack shares with the one that replaces it."""
    path = place.path_of(name)
    if place.is_nested:
        meant = (await call.stacks.view(place.root.id, only=path)).resources
        if any(resource.stack_id != place.id for resource in meant):
            raise WrongState(f"Another nested stack has taken the place of {place.name!r}.")
    return path


def _filter(query: Query) -> Callable[[ResourceView], bool]:
    if unknown := sorted(set(query.names) - _FILTERS - {"nested_depth", "with_detail"}):
        raise bad_request(f"Invalid filter parameters {unknown}")
    names, ids, types = query.all("name"), query.all("id"), query.all("type")
    physical_ids, states = query.all("physical_resource_id"), query.states(("action",), ("status",))

    def is_wanted(resource: ResourceView) -> bool:
        return (
            all(resource.name in given for given in (names, ids) if given)
            and (not physical_ids or resource.physical_id in physical_ids)
            and (not types or any(part in resource.type for part in types))
            and states.admit(resource.action, resource.status)
        )

    return is_wanted


def _document(call: Call, view: StackView, resource: ResourceView) -> dict[str, Any]:
    stack = view.stacks[resource.stack_id]
    url = stack_url(call, stack.name, stack.id)
    links = [link("self", f"{url}/resources/{segment(resource.name)}"), link("stack", url)]
    if resource.nested_name and resource.physical_id:
        links.append(link("nested", stack_url(call, resource.nested_name, resource.physical_id)))
    created_at = resource.created_at or stack.changed_at or stack.created_at
    return {
        "resource_name": resource.name,
        "logical_resource_id": resource.name,
        "physical_resource_id": resource.physical_id or "",
        "resource_type": resource.type,
        "resource_status": status_of(resource),
        "resource_status_reason": resource_reason(resource.action, resource.reason),
        "creation_time": time_text(created_at),
        "updated_time": time_text(resource.updated_at or created_at),
        "required_by": list(resource.required_by),
        "links": links,
        **parent_resource(stack.path),
    }


async def _add_details(
    inspection: Inspection, resources: list[ResourceView], documents: list[dict[str, Any]]
) -> None:
    turns = asyncio.Semaphore(_READS_AT_ONCE)

    async def add(resource: ResourceView, document: dict[str, Any]) -> None:
        async with turns:
            document |= await _details(inspection, resource)

    await asyncio.gather(*map(add, resources, documents))


async def _details(
    inspection: Inspection, resource: ResourceView, also: tuple[str, ...] = ()
) -> dict[str, Any]:
    attributes = await inspection.attributes(resource, also)
    return {"description": "", "attributes": dict.fromkeys(also) | attributes}
