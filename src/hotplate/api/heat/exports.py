"""A whole stack as one document: to look at, or to hand to another engine."""

from __future__ import annotations

import asyncio
from typing import Any

from fastapi import APIRouter, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Writing
from hotplate.api.heat.formats import metadata_map
from hotplate.api.heat.lookup import STACK, stack_at
from hotplate.api.heat.stack_documents import project_of
from hotplate.problems import NotSupported
from hotplate.records import Root
from hotplate.service import abandoning
from hotplate.service.readback import environment_of, files_of, template_of
from hotplate.template import Sources

router = APIRouter(tags=["stacks"])


@router.get(f"{STACK}/export")
async def export_stack(call: Writing, stack_name: str, stack_id: str) -> Response:
    """What abandoning the stack would return, with its secrets masked."""
    export = await abandoning.export(call.stacks, await stack_at(call, stack_name, stack_id))
    return reply(await _document(call, export, masked=True))


@router.delete(f"{STACK}/abandon")
async def abandon_stack(call: Writing, stack_name: str, stack_id: str) -> Response:
    """Forget the stack, leave its objects, and return all that adopting them needs."""
    root = await stack_at(call, stack_name, stack_id)
    if not call.server.settings.enable_abandon:
        raise NotSupported("Stack Abandon is not supported. The operator has not enabled it.")
    return reply(await _document(call, await abandoning.abandon(call.stacks, root), masked=False))


async def describe(call: Call, root: Root, sources: Sources, *, masked: bool) -> dict[str, Any]:
    def read_back() -> dict[str, Any]:
        return {
            "template": template_of(sources, masked=masked),
            "environment": environment_of(sources, masked=masked),
            "files": files_of(sources, masked=masked),
        }

    return {
        "name": root.name,
        "id": root.id,
        "project_id": project_of(call, root),
        "stack_user_project_id": None,
        "tags": list(root.options.tags),
        **await asyncio.to_thread(read_back),
    }


async def _document(call: Call, export: abandoning.Export, *, masked: bool) -> dict[str, Any]:
    resources = {
        path: {
            "name": path,
            "type": resource.type,
            "action": resource.action,
            "status": resource.status,
            "metadata": metadata_map(resource.metadata),
            "resource_id": resource.physical_id,
            "resource_data": resource.data,
            **({"hotplate_parts": resource.parts} if resource.parts else {}),
        }
        for path, resource in export.resources.items()
    }
    return {
        **await describe(call, export.view.root, export.sources, masked=masked),
        "action": export.view.stack.action,
        "status": export.view.stack.status,
        "resources": resources,
        **({"hotplate_leftovers": export.leftovers} if export.leftovers else {}),
    }
