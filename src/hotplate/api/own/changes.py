"""What the command line asks of stacks. `{stack}` is a name or an id."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Writing
from hotplate.api.errors import bad_request
from hotplate.api.own import messages
from hotplate.problems import Problem
from hotplate.service import drifting, moving, protecting, saved_plans
from hotplate.service.actions import Actions
from hotplate.service.documents import (
    API_PREFIX,
    Answer,
    DownRequest,
    MoveRequest,
    PlanRequest,
    ProtectRequest,
    Remarks,
    RollbackRequest,
    SignalRequest,
    Terms,
    UpRequest,
    approval_ids,
    problem_document,
)
from hotplate.service.history import request_rollback
from hotplate.service.plans import Plan
from hotplate.service.proposals import Aim
from hotplate.service.reports import Reports
from hotplate.service.stacks import DEFAULT_TIMEOUT_S, Approve, Stacks, Ticket

router = APIRouter(prefix=f"{API_PREFIX}/stacks", tags=["hotplate"], route_class=messages.OwnRoute)


@router.post("/{stack}/plan")
async def make_plan(call: Writing, stack: str, request: Request) -> Response:
    """What `up` would do. Nothing is stored."""
    sources = messages.sources_from((await messages.read(request, PlanRequest))["sources"])
    remarks = Remarks(warnings=[], notes=[])
    plan = await saved_plans.make(remarking(call, remarks), stack, Aim(sources))
    return reply({**remarks, "plan": plan})


@router.post("/{stack}/up", status_code=HTTPStatus.ACCEPTED)
async def bring_up(call: Writing, stack: str, request: Request) -> Response:
    """Create or update. It is a 409 with the same body if the plan has not been approved."""
    body = await messages.read(request, UpRequest)
    if ("sources" in body) == ("plan" in body):
        raise bad_request("Give either sources or a plan.")
    timeout_s, rollback = _timeout_s(body), body.get("rollback", False)

    async def ask(stacks: Stacks, approve: Approve) -> Ticket:
        if "plan" in body:
            opened = saved_plans.open_saved(stacks, body["plan"], stack)
            sources, approve = opened.sources, opened.unless_stale(approve)
        else:
            sources = messages.sources_from(body["sources"])
        return await stacks.request_up(
            stack, sources, approve, timeout_s=timeout_s, rollback=rollback
        )

    return await _answer(call, Terms(approved="all") if "plan" in body else body, ask)


@router.post("/{stack}/down", status_code=HTTPStatus.ACCEPTED)
async def take_down(call: Writing, stack: str, request: Request) -> Response:
    """Delete. It is a 409 with the same body if the plan has not been approved."""
    body = await messages.read(request, DownRequest)
    timeout_s, force = _timeout_s(body), body.get("force", False)

    async def ask(stacks: Stacks, approve: Approve) -> Ticket:
        return await stacks.request_down(stack, approve, timeout_s=timeout_s, force=force)

    return await _answer(call, body, ask)


@router.post("/{stack}/rollback", status_code=HTTPStatus.ACCEPTED)
async def roll_back(call: Writing, stack: str, request: Request) -> Response:
    """Go back to a revision. It is a 409 with the same body if the plan has not been approved."""
    body, root = await messages.read(request, RollbackRequest), await call.stacks.root(stack)
    timeout_s, revision = _timeout_s(body), body.get("revision")

    async def ask(stacks: Stacks, approve: Approve) -> Ticket:
        return await request_rollback(stacks, root, revision, approve, timeout_s=timeout_s)

    return await _answer(call, body, ask)


@router.post("/{stack}/fix", status_code=HTTPStatus.ACCEPTED)
async def fix_drift(call: Writing, stack: str, request: Request) -> Response:
    """Repair drift. It is a 409 with the same body if the plan has not been approved."""
    terms, root = await messages.read(request, Terms), await call.stacks.root(stack)
    timeout_s = _timeout_s(terms)

    async def ask(stacks: Stacks, approve: Approve) -> Ticket:
        return await drifting.request_fix(stacks, root, approve, timeout_s=timeout_s)

    return await _answer(call, terms, ask)


@router.post("/{stack}/resume", status_code=HTTPStatus.ACCEPTED)
async def carry_on(call: Writing, stack: str) -> Response:
    """Return the latest operation, which the server takes up if nobody is running it."""

    async def ask(stacks: Stacks, _: Approve) -> Ticket:
        ticket = await stacks.unfinished(stack)
        call.server.dispatch.wake(ticket.operation.root_id)
        return ticket

    return await _answer(call, {}, ask)


@router.post("/{stack}/signal", status_code=HTTPStatus.NO_CONTENT)
async def send_signal(call: Writing, stack: str, request: Request) -> Response:
    body = await messages.read(request, SignalRequest)
    await Actions(call.stacks).signal(await call.stacks.root(stack), body["path"], body.get("data"))
    return Response(None, HTTPStatus.NO_CONTENT)


@router.post("/{stack}/move", status_code=HTTPStatus.NO_CONTENT)
async def move_resource(call: Writing, stack: str, request: Request) -> Response:
    body, root = await messages.read(request, MoveRequest), await call.stacks.root(stack)
    await moving.move(call.stacks, root, body["old_path"], body["new_path"])
    return Response(None, HTTPStatus.NO_CONTENT)


@router.post("/{stack}/protect", status_code=HTTPStatus.NO_CONTENT)
async def protect(call: Writing, stack: str, request: Request) -> Response:
    body, root = await messages.read(request, ProtectRequest), await call.stacks.root(stack)
    await protecting.protect(call.stacks, root, body.get("path", ""))
    return Response(None, HTTPStatus.NO_CONTENT)


@router.post("/{stack}/unprotect", status_code=HTTPStatus.NO_CONTENT)
async def unprotect(call: Writing, stack: str, request: Request) -> Response:
    body, root = await messages.read(request, ProtectRequest), await call.stacks.root(stack)
    await protecting.unprotect(call.stacks, root, body.get("path", ""))
    return Response(None, HTTPStatus.NO_CONTENT)


class _Unapproved(Exception):
    pass


async def _answer(
    call: Call, terms: Terms, ask: Callable[[Stacks, Approve], Awaitable[Ticket]]
) -> Response:
    answer = Answer(accepted=None, plan=None, warnings=[], notes=[])
    approved, stacks = terms.get("approved", []), remarking(call, answer)

    def approve(plan: Plan) -> None:
        answer["plan"] = plan.document  # Today's, which may be more than the caller was shown.
        if approved != "all" and not approval_ids(plan.document) <= set(approved):
            raise _Unapproved

    try:
        ticket = await ask(stacks, approve)
    except _Unapproved:
        return reply(answer, HTTPStatus.CONFLICT)
    answer["accepted"] = await Reports(stacks).accepted(ticket)
    return reply(answer, HTTPStatus.ACCEPTED)


def remarking(call: Call, remarks: Remarks) -> Stacks:
    def notify(message: Problem | str) -> None:
        if isinstance(message, str):
            remarks["notes"].append(message)
        else:
            remarks["warnings"].append(problem_document(message))

    server = call.server
    return Stacks(server.runtime, server.dispatch, call.stacks.access, notify, call.tenant)


def _timeout_s(terms: Terms) -> float:
    seconds = terms.get("timeout_seconds", DEFAULT_TIMEOUT_S)
    if not 0 < seconds < math.inf:
        raise bad_request("timeout_seconds must be a number above 0.")
    return seconds
