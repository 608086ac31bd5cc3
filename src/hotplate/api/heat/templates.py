"""A stack's template, files and environment. As in Heat, a deleted stack still has them."""

from __future__ import annotations

import asyncio

from fastapi import APIRouter, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading
from hotplate.api.heat.lookup import place_at
from hotplate.service.definitions import Definition

router = APIRouter(prefix="/v1/{tenant_id}/stacks/{stack_name}/{stack_id}", tags=["templates"])


@router.get("/template")
async def show_stack_template(stack_name: str, stack_id: str, call: Reading) -> Response:
    return reply(await asyncio.to_thread((await _definition(call, stack_name, stack_id)).template))


@router.get("/files")
async def show_stack_files(stack_name: str, stack_id: str, call: Reading) -> Response:
    return reply(await asyncio.to_thread((await _definition(call, stack_name, stack_id)).files))


@router.get("/environment")
async def show_stack_environment(stack_name: str, stack_id: str, call: Reading) -> Response:
    """All its environments and parameters merged, with hidden values masked."""
    definition = await _definition(call, stack_name, stack_id)
    return reply(await asyncio.to_thread(definition.environment))


async def _definition(call: Call, stack_name: str, stack_id: str) -> Definition:
    return await call.stacks.definition(await place_at(call, stack_name, stack_id, or_deleted=True))
