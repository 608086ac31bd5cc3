"""The command line's work on stacks. `{stack}` is a name or an id."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.errors import bad_request
from hotplate.api.own import messages
from hotplate.problems import Problem
from hotplate.service.actions import Actions
from hotplate.service.documents import (
    API_PREFIX,
    Answer,
    Loss,
    SignalRequest,
    Terms,
    UpRequest,
    problem_document,
)
from hotplate.service.reports import Reports, asking
from hotplate.service.stacks import DEFAULT_TIMEOUT_S, Approve, Stacks, Ticket

router = APIRouter(prefix=f"{API_PREFIX}/stacks", tags=["hotplate"], route_class=messages.OwnRoute)

_LARGEST_NUMBER = 2**63 - 1


@router.get("")
async def report_stacks(call: Reading) -> Response:
    return reply(await Reports(call.stacks).stacks())


@router.get("/{stack}")
async def report_stack(call: Reading, stack: str, or_deleted: bool = False) -> Response:
    return reply(await Reports(call.stacks).stack(stack, or_deleted=or_deleted))


@router.get("/{stack}/events")
async def report_events(
    call: Reading, stack: str, after: Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)] = 0
) -> Response:
    """The events numbered above `after`, oldest first."""
    return reply(await Reports(call.stacks).events(stack, after))


@router.get("/{stack}/operations/{number}")
async def report_operation(call: Reading, stack: str, number: int) -> Response:
    """How one request stands, whatever has been asked of the stack since."""
    return reply(await Reports(call.stacks).operation(stack, number))


@router.post("/{stack}/up", status_code=HTTPStatus.ACCEPTED)
async def bring_up(call: Writing, stack: str, request: Request) -> Response:
    """Create or update. It is a 409 with the same body if a loss has not been approved."""
    body = await messages.read(request, UpRequest)
    sources, timeout_s = messages.sources_from(body["sources"]), _timeout_s(body)
    return await _answer(
        call,
        body,
        lambda stacks, approve: stacks.request_up(stack, sources, approve, timeout_s=timeout_s),
    )


@router.post("/{stack}/down", status_code=HTTPStatus.ACCEPTED)
async def take_down(call: Writing, stack: str, request: Request) -> Response:
    """Delete. It is a 409 with the same body if a loss has not been approved."""
    terms = await messages.read(request, Terms)
    timeout_s = _timeout_s(terms)
    return await _answer(
        call,
        terms,
        lambda stacks, approve: stacks.request_down(stack, approve, timeout_s=timeout_s),
    )


@router.post("/{stack}/resume", status_code=HTTPStatus.ACCEPTED)
async def carry_on(call: Writing, stack: str) -> Response:
    """Return the latest operation, which the server takes up if nobody is running it."""

    async def request(stacks: Stacks, _: Approve) -> Ticket:
        ticket = await stacks.unfinished(stack)
        call.server.dispatch.wake(ticket.operation.root_id)
        return ticket

    return await _answer(call, {}, request)


@router.post("/{stack}/signal", status_code=HTTPStatus.NO_CONTENT)
async def send_signal(call: Writing, stack: str, request: Request) -> Response:
    body = await messages.read(request, SignalRequest)
    await Actions(call.stacks).signal(await call.stacks.root(stack), body["path"], body.get("data"))
    return Response(None, HTTPStatus.NO_CONTENT)


class _Unapproved(Exception):
    pass


async def _answer(
    call: Call, terms: Terms, request: Callable[[Stacks, Approve], Awaitable[Ticket]]
) -> Response:
    answer = Answer(accepted=None, losses=[], warnings=[], notes=[])
    approved = terms.get("approved", [])

    def notify(message: Problem | str) -> None:
        if isinstance(message, str):
            answer["notes"].append(message)
        else:
            answer["warnings"].append(problem_document(message))

    def consent(losses: list[Loss]) -> bool:
        # These are today's losses, which may be more than the caller was shown.
        answer["losses"] = losses
        if approved != "all" and not {loss["id"] for loss in losses} <= set(approved):
            raise _Unapproved
        return approved == "all"

    server = call.server
    stacks = Stacks(server.runtime, server.dispatch, call.stacks.access, notify, call.tenant)
    try:
        ticket = await request(stacks, asking(consent))
    except _Unapproved:
        return reply(answer, HTTPStatus.CONFLICT)
    answer["accepted"] = await Reports(stacks).accepted(ticket)
    return reply(answer, HTTPStatus.ACCEPTED)


def _timeout_s(terms: Terms) -> float:
    seconds = terms.get("timeout_seconds", DEFAULT_TIMEOUT_S)
    if not 0 < seconds < math.inf:
        raise bad_request("timeout_seconds must be a number above 0.")
    return seconds
