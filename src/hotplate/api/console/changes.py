"""What the console asks of stacks. These routes are internal.

Each change is first shown as a plan. It is then sent to one of Hotplate's own handlers, with the
approvals of that plan, so that it can do no more than the user has read.
"""

from __future__ import annotations

import contextlib
import functools
from http import HTTPStatus
from typing import Literal, NotRequired

from fastapi import APIRouter, Depends, Request, Response
from typing_extensions import TypedDict

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Writing
from hotplate.api.console.sessions import API
from hotplate.api.errors import ApiError
from hotplate.api.own import changes as own
from hotplate.api.own import messages
from hotplate.problems import NameTaken, NotFound
from hotplate.records import Root
from hotplate.service import drafts, drifting, saved_plans
from hotplate.service.actions import Actions
from hotplate.service.documents import PlanDocument, Remarks
from hotplate.service.history import request_rollback
from hotplate.service.plans import Plan
from hotplate.service.proposals import Aim
from hotplate.service.stacks import DEFAULT_TIMEOUT_S
from hotplate.template import Sources

router = APIRouter(prefix=API, route_class=messages.OwnRoute)


async def _demand_latest(call: Writing, stack: str, operation: int | None = None) -> None:
    """A dialog may have been open for long. Approvals bound only what is destroyed."""
    if operation is not None and (await call.stacks.root(stack)).generation != operation:
        message = "The stack has begun another operation meanwhile. Nothing was done."
        raise ApiError(HTTPStatus.CONFLICT, "HTTPConflict", message)


_AS_SEEN = [Depends(_demand_latest)]

router.add_api_route("/stacks/{stack}/up", own.bring_up, methods=["POST"])
router.add_api_route("/stacks/{stack}/down", own.take_down, methods=["POST"])
router.add_api_route(
    "/stacks/{stack}/rollback", own.roll_back, methods=["POST"], dependencies=_AS_SEEN
)
router.add_api_route("/stacks/{stack}/fix", own.fix_drift, methods=["POST"], dependencies=_AS_SEEN)
router.add_api_route("/stacks/{stack}/resume", own.carry_on, methods=["POST"])


class _NewStack(TypedDict):
    name: str
    draft: drafts.Draft


class _Intention(TypedDict):
    action: Literal["down", "rollback", "fix"]
    revision: NotRequired[int]


class _Cancellation(TypedDict):
    rollback: NotRequired[bool]


class _Planned(Exception):
    def __init__(self, plan: PlanDocument) -> None:
        self.plan = plan


@router.post("/form")
async def make_form(call: Writing, request: Request) -> Response:
    return await _form(call, await messages.read(request, drafts.Draft), None)


@router.post("/stacks/{stack}/form")
async def make_update_form(call: Writing, stack: str, request: Request) -> Response:
    present = await _present(call, await _live(call, stack))
    return await _form(call, await messages.read(request, drafts.Draft), present)


@router.post("/draft")
async def plan_new_stack(call: Writing, request: Request) -> Response:
    body = await messages.read(request, _NewStack)
    with contextlib.suppress(NotFound):  # Or "create" would be an update of another stack.
        await call.stacks.place(body["name"])
        raise NameTaken(body["name"])
    return await _plan(call, body["name"], body["draft"], None)


@router.post("/stacks/{stack}/draft")
async def plan_update(call: Writing, stack: str, request: Request) -> Response:
    root, draft = await _live(call, stack), await messages.read(request, drafts.Draft)
    return await _plan(call, root.id, draft, await _present(call, root))


@router.post("/stacks/{stack}/intention")
async def plan_intention(call: Writing, stack: str, request: Request) -> Response:
    """What a delete, a rollback or a repair would do. Nothing is stored."""
    root, body = await _live(call, stack), await messages.read(request, _Intention)
    stacks, timeout_s = call.stacks, DEFAULT_TIMEOUT_S

    def stop(plan: Plan) -> None:
        raise _Planned(plan.document)

    try:
        if body["action"] == "down":
            await stacks.request_down(root.id, stop)
        elif body["action"] == "rollback":
            await request_rollback(stacks, root, body.get("revision"), stop, timeout_s=timeout_s)
        else:
            await drifting.request_fix(stacks, root, stop, timeout_s=timeout_s)
    except _Planned as planned:
        return reply({"plan": planned.plan, "operation": root.generation})
    raise NotFound("stack", stack)  # It was deleted meanwhile, so there was nothing to approve.


@router.post("/stacks/{stack}/cancel", dependencies=_AS_SEEN)
async def cancel(call: Writing, stack: str, request: Request) -> Response:
    root, body = await _live(call, stack), await messages.read(request, _Cancellation)
    await Actions(call.stacks).cancel(root, rollback=body.get("rollback", False))
    return Response(None, HTTPStatus.NO_CONTENT)


async def _live(call: Call, stack: str) -> Root:
    root = await call.stacks.root(stack)
    if root.is_deleted:
        raise NotFound("stack", root.name)
    return root


async def _present(call: Call, root: Root) -> Sources:
    call.stacks.demand_own(root)
    return await call.stacks.sources(root)


async def _form(call: Call, draft: drafts.Draft, present: Sources | None) -> Response:
    runtime = call.server.runtime
    work = functools.partial(drafts.form_for, draft, present, runtime.catalog)
    return reply(await runtime.compute(call.tenant.project_id, work))


async def _plan(call: Call, name: str, draft: drafts.Draft, present: Sources | None) -> Response:
    work = functools.partial(drafts.sources_for, draft, present)
    sources = await call.server.runtime.compute(call.tenant.project_id, work)
    remarks = Remarks(warnings=[], notes=[])
    plan = await saved_plans.make(own.remarking(call, remarks), name, Aim(sources))
    return reply({**remarks, "plan": plan})
