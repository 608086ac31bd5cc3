"""What the console reads of stacks. These routes are internal."""

from __future__ import annotations

from http import HTTPStatus

from fastapi import APIRouter, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Reading
from hotplate.api.console.sessions import API
from hotplate.api.own import messages
from hotplate.api.own import stacks as own
from hotplate.service import overviews, resource_details
from hotplate.service.revision_diffs import revision_diff
from hotplate.service.timelines import timeline

router = APIRouter(prefix=f"{API}/stacks", route_class=messages.OwnRoute)

router.add_api_route("/{stack}/history", own.report_history)
router.add_api_route("/{stack}/why", own.report_diagnosis)
router.add_api_route("/{stack}/drift", own.report_drift)


@router.get("")
async def list_stacks(call: Reading) -> Response:
    return reply(await overviews.stack_list(call.stacks))


@router.get("/{stack}")
async def show_stack(call: Reading, stack: str, seen: str = "") -> Response:
    """A nested stack's id gives its whole tree. It is a 204 if nothing has changed since `seen`."""
    found = await overviews.overview(call.stacks, await call.stacks.place(stack), seen)
    return reply(found) if found else Response(None, HTTPStatus.NO_CONTENT)


@router.get("/{stack}/resource")
async def show_resource(call: Reading, stack: str, path: str) -> Response:
    return reply(await resource_details.details(call.stacks, await call.stacks.root(stack), path))


@router.get("/{stack}/attributes")
async def show_attributes(call: Reading, stack: str, path: str) -> Response:
    root = await call.stacks.root(stack)
    return reply(await resource_details.attributes(call.stacks, root, path))


@router.get("/{stack}/timeline")
async def show_timeline(call: Reading, stack: str, operation: int | None = None) -> Response:
    return reply(await timeline(call.stacks, await call.stacks.root(stack), operation))


@router.get("/{stack}/diff")
async def show_diff(call: Reading, stack: str, old: int, new: int) -> Response:
    return reply(await revision_diff(call.stacks, await call.stacks.root(stack), old, new))
