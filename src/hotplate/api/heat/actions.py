"""Suspending, resuming, checking and cancelling."""

from __future__ import annotations

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Writing
from hotplate.api.errors import bad_request
from hotplate.api.heat.lookup import STACK, root_at
from hotplate.api.heat.stack_requests import read_body
from hotplate.records import Action
from hotplate.service.actions import Actions

router = APIRouter(tags=["actions"])


@router.post(f"{STACK}/actions")
async def act_on_stack(call: Writing, request: Request, stack_name: str, stack_id: str) -> Response:
    """The body has one key: suspend, resume, check, cancel_update or cancel_without_rollback."""
    root, actions = await root_at(call, stack_name, stack_id), Actions(call.stacks)
    match list(await read_body(call, request, optional=True)):
        case ["suspend" | "resume" | "check" as name]:
            await actions.act(root, Action(name.upper()))
        case ["cancel_update"]:
            await actions.cancel(root, rollback=True)
        case ["cancel_without_rollback"]:
            await actions.cancel(root, rollback=False)
        case []:
            raise bad_request("No action specified")
        case [name]:
            raise bad_request(f"Invalid action {name} specified")
        case _:
            raise bad_request("Multiple actions specified")
    return reply(None)
