"""Events. Clients wait for an operation by polling them with a marker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import long_reply, reply
from hotplate.api.calls import Call, Reading
from hotplate.api.errors import ApiError
from hotplate.api.heat.formats import link, resource_reason, segment, time_text
from hotplate.api.heat.lookup import STACK, place_at, stack_url
from hotplate.api.heat.query import Query
from hotplate.records import Action, Event, Status, status_of
from hotplate.service.directory import Place
from hotplate.service.listing import STACK_TYPE, EventFilter, EventKey, Listing

router = APIRouter(tags=["events"])

_BEGINNING = Action.CREATE, Status.IN_PROGRESS
_SORT_KEYS: dict[str, EventKey] = {"event_time": "time", "resource_type": "type"}


@router.get(f"{STACK}/events")
async def list_events(call: Reading, request: Request, stack_name: str, stack_id: str) -> Response:
    place, query = await place_at(call, stack_name, stack_id, or_deleted=True), Query(request)
    return long_reply({"events": await _listed(call, place, query, query.all("resource_name"))})


@router.get(f"{STACK}/resources/{{resource_name}}/events")
async def list_resource_events(
    call: Reading, request: Request, stack_name: str, stack_id: str, resource_name: str
) -> Response:
    place = await place_at(call, stack_name, stack_id, or_deleted=True)
    events = await _listed(call, place, Query(request), (resource_name,))
    if not events:
        raise ApiError(404, "HTTPNotFound", f"No events found for resource {resource_name}")
    return reply({"events": events})


@router.get(f"{STACK}/resources/{{resource_name}}/events/{{event_id}}")
async def show_event(
    call: Reading, stack_name: str, stack_id: str, resource_name: str, event_id: str
) -> Response:
    place = await place_at(call, stack_name, stack_id, or_deleted=True)
    listing = Listing(call.stacks)
    event, properties = await listing.event(place, event_id) or (None, {})
    if event is None or event.part or _subject(event, place.name) != resource_name:
        raise ApiError(404, "HTTPNotFound", f"No event {event_id} found")
    document = _document(call, event, await listing.stack_names(place, 1))
    document |= {"resource_type": event.type or STACK_TYPE, "resource_properties": properties}
    return reply({"event": document})


async def _listed(
    call: Call, place: Place, query: Query, names: tuple[str, ...]
) -> list[dict[str, Any]]:
    wanted = EventFilter(
        names=names,
        depth=query.whole_number("nested_depth") or 0,
        types=query.all("resource_type"),
        states=query.states(("resource_action",), ("resource_status",)),
    )
    listing = Listing(call.stacks)
    events = await listing.events(place, wanted, query.paging(_SORT_KEYS))
    stack_names = await listing.stack_names(place, wanted.depth + 1) if events else {}
    documents = [_document(call, event, stack_names) for event in events]
    if wanted.depth:  # Without this link, heatclient would walk the tree by itself.
        root_link = link("root_stack", stack_url(call, place.root.name, place.root.id))
        for document in documents:
            document["links"].append(root_link)
    return documents


def _subject(event: Event, stack_name: str) -> str:
    return event.path.rpartition("/")[2] if event.path else stack_name


def _document(call: Call, event: Event, stack_names: Mapping[str, str]) -> dict[str, Any]:
    stack_name, physical_id = stack_names[event.stack_id], event.physical_id
    if event.path and physical_id and (event.action, event.status) == _BEGINNING:
        # By this name heatclient ties a nested stack's events to its resource, and prints paths.
        physical_id = stack_names.get(physical_id, physical_id)
    name, event_id = _subject(event, stack_name), event.id
    url = stack_url(call, stack_name, event.stack_id)
    resource_url = f"{url}/resources/{segment(name)}"
    return {
        "id": event_id,
        "links": [
            link("self", f"{resource_url}/events/{event_id}"),
            link("resource", resource_url),
            link("stack", url),
        ],
        "event_time": time_text(event.time),
        "resource_name": name,
        "logical_resource_id": name,
        "physical_resource_id": physical_id,
        "resource_status": status_of(event),
        "resource_status_reason": resource_reason(event.action, event.reason),
    }
