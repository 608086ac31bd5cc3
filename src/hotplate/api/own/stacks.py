"""What the command line reads of stacks. `{stack}` is a name or an id."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Reading
from hotplate.api.own import messages
from hotplate.service import drifting
from hotplate.service.diagnosis import diagnose
from hotplate.service.documents import API_PREFIX
from hotplate.service.graphs import stack_graph
from hotplate.service.history import history_of
from hotplate.service.leftovers import leftovers
from hotplate.service.reports import Reports

router = APIRouter(prefix=API_PREFIX, tags=["hotplate"], route_class=messages.OwnRoute)

_LARGEST_NUMBER = 2**63 - 1


@router.get("/stacks")
async def report_stacks(call: Reading) -> Response:
    return reply(await Reports(call.stacks).stacks())


@router.get("/stacks/{stack}")
async def report_stack(call: Reading, stack: str, or_deleted: bool = False) -> Response:
    return reply(await Reports(call.stacks).stack(stack, or_deleted=or_deleted))


@router.get("/stacks/{stack}/events")
async def report_events(
    call: Reading, stack: str, after: Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)] = 0
) -> Response:
    """The events numbered above `after`, oldest first."""
    return reply(await Reports(call.stacks).events(stack, after))


@router.get("/stacks/{stack}/operations/{number}")
async def report_operation(call: Reading, stack: str, number: int) -> Response:
    """How one request stands, whatever has been asked of the stack since."""
    return reply(await Reports(call.stacks).operation(stack, number))


@router.get("/stacks/{stack}/history")
async def report_history(call: Reading, stack: str) -> Response:
    return reply(await history_of(call.stacks, await call.stacks.root(stack, or_deleted=True)))


@router.get("/stacks/{stack}/graph")
async def report_graph(call: Reading, stack: str) -> Response:
    """Each resource, with those that it comes after."""
    return reply(await stack_graph(call.stacks, await call.stacks.root(stack)))


@router.get("/stacks/{stack}/why")
async def report_diagnosis(call: Reading, stack: str) -> Response:
    """What each unfinished resource waits for, who is in its way, and what to try."""
    return reply(await diagnose(call.stacks, await call.stacks.root(stack, or_deleted=True)))


@router.get("/stacks/{stack}/drift")
async def report_drift(call: Reading, stack: str) -> Response:
    """How the cloud differs from the records, right now."""
    return reply(await drifting.report(call.stacks, await call.stacks.root(stack)))


@router.get("/leftovers")
async def report_leftovers(call: Reading) -> Response:
    """What forced deletes have left. Another forced delete of a `stack_id` tries again."""
    return reply(await leftovers(call.stacks))
