"""The actions that read stacks."""

from __future__ import annotations

import asyncio
import dataclasses

from hotplate.api.calls import Call
from hotplate.api.cfn import documents
from hotplate.api.cfn.documents import Document
from hotplate.api.cfn.lookup import Asked, names_of, place_in
from hotplate.api.cfn.protocol import at_most_one, require
from hotplate.api.errors import ApiError
from hotplate.api.heat import stack_documents
from hotplate.problems import NotFound
from hotplate.records import Stack, status_of
from hotplate.service.directory import Place
from hotplate.service.inspection import Inspection
from hotplate.service.listing import EventFilter, Listing, Paging, StackFilter
from hotplate.service.metadata import metadata_for_user
from hotplate.service.views import ResourceView


async def list_stacks(call: Call, asked: Asked) -> Document:
    wanted = {status for key, status in asked.items() if key.startswith("StackStatusFilter.")}
    summaries = [
        documents.stack_summary(stack_documents.detailed(call, place, stack))
        | names_of(call, place)
        for place, stack in await _all(call, or_deleted="DELETE_COMPLETE" in wanted)
        if not wanted or status_of(stack) in wanted
    ]
    return {"StackSummaries": summaries}


async def describe_stacks(call: Call, asked: Asked) -> Document:
    if "StackName" not in asked:
        return {"Stacks": [await _described(call, *listed) for listed in await _all(call)]}
    place = await place_in(call, asked, or_deleted=True)
    return {"Stacks": [await _described(call, place, await Listing(call.stacks).stack(place))]}


async def describe_stack_events(call: Call, asked: Asked) -> Document:
    place = await place_in(call, asked, or_deleted=True)
    events = await Listing(call.stacks).events(place, EventFilter(), Paging(descending=True))
    names = names_of(call, place)
    return {"StackEvents": [documents.event(event, place.name) | names for event in events]}


async def list_stack_resources(call: Call, asked: Asked) -> Document:
    resources = await _resources(call, await place_in(call, asked, or_deleted=True))
    return {"StackResourceSummaries": list(map(documents.resource, resources))}


async def describe_stack_resources(call: Call, asked: Asked) -> Document:
    at_most_one(asked, "StackName", "PhysicalResourceId")
    if physical_id := asked.get("PhysicalResourceId"):
        place = await _holder_of(call, physical_id)
    else:
        place = await place_in(call, asked, or_deleted=True)
    resources = await _resources(call, place, asked.get("LogicalResourceId") or None)
    names = names_of(call, place) | {"Description": ""}
    return {"StackResources": [documents.resource(one, "Timestamp") | names for one in resources]}


async def describe_stack_resource(call: Call, asked: Asked) -> Document:
    require(asked, "StackName", "LogicalResourceId")
    place = await place_in(call, asked)
    resources = await _resources(call, place, asked["LogicalResourceId"])
    if not resources:
        raise NotFound("resource", asked["LogicalResourceId"])
    metadata = await metadata_for_user(call.stacks, place.root, resources[0].path)
    detail = documents.resource_detail(resources[0], metadata)
    return {"StackResourceDetail": detail | names_of(call, place)}


async def get_template(call: Call, asked: Asked) -> Document:
    definition = await call.stacks.definition(await place_in(call, asked, or_deleted=True))
    return {"TemplateBody": await asyncio.to_thread(definition.template)}


async def _all(call: Call, *, or_deleted: bool = False) -> list[tuple[Place, Stack]]:
    listing = Listing(call.stacks, all_projects=call.tenant.is_admin)
    hidden = frozenset(call.server.settings.hidden_stack_tags)
    wanted = StackFilter(without_any_tag=hidden, or_deleted=or_deleted)
    entries = await listing.entries(wanted, Paging(descending=True))
    whole = await listing.whole(entries)
    return [(entry.place, whole[entry.place.id]) for entry in entries]


async def _described(call: Call, place: Place, stack: Stack) -> Document:
    shown = stack_documents.detailed(call, place, stack)
    if stack.deleted_at is None:
        outputs = await Inspection(call.stacks, place.root).outputs(stack)
        shown["outputs"] = stack_documents.outputs(stack.summary, outputs)
    return documents.stack(shown) | names_of(call, place)


async def _resources(call: Call, place: Place, only: str | None = None) -> list[ResourceView]:
    view = await call.stacks.part(place, only=only)
    since = view.stack.changed_at or view.stack.created_at
    return [dataclasses.replace(one, created_at=one.created_at or since) for one in view.resources]


async def _holder_of(call: Call, physical_id: str) -> Place:
    """Physical ids are stored encrypted, so each of the caller's stacks has to be read."""
    for entry in await Listing(call.stacks).entries(StackFilter(), Paging()):
        view = await call.stacks.view(entry.place.root.id)
        for resource in view.resources:
            if resource.physical_id == physical_id:
                return Place.of(view.root, view.stacks[resource.stack_id])
    raise ApiError(404, "NotFound", f"No stack has a resource with the id {physical_id!r}.")
