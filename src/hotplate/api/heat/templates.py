"""A stack's template, files and environment. As in Heat, a deleted stack still has them."""

from __future__ import annotations

import asyncio

from fastapi import APIRouter, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading
from hotplate.api.heat.lookup import stack_at
from hotplate.service.readback import environment_of, files_of, template_of
from hotplate.template import Sources

router = APIRouter(prefix="/v1/{tenant_id}/stacks/{stack_name}/{stack_id}", tags=["templates"])


@router.get("/template")
async def show_stack_template(stack_name: str, stack_id: str, call: Reading) -> Response:
    return reply(await asyncio.to_thread(template_of, await _sources(call, stack_name, stack_id)))


@router.get("/files")
async def show_stack_files(stack_name: str, stack_id: str, call: Reading) -> Response:
    return reply(await asyncio.to_thread(files_of, await _sources(call, stack_name, stack_id)))


@router.get("/environment")
async def show_stack_environment(stack_name: str, stack_id: str, call: Reading) -> Response:
    """All its environments and parameters merged, with hidden values masked."""
    sources = await _sources(call, stack_name, stack_id)
    return reply(await asyncio.to_thread(environment_of, sources))


async def _sources(call: Call, stack_name: str, stack_id: str) -> Sources:
    return await call.stacks.sources(await stack_at(call, stack_name, stack_id, or_deleted=True))
