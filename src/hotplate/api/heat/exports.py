"""A whole stack as one document: to look at, or to hand to another engine."""

from __future__ import annotations

import asyncio
from typing import Any

from fastapi import APIRouter, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Writing
from hotplate.api.heat.formats import metadata_map
from hotplate.api.heat.lookup import STACK, place_at, root_at
from hotplate.api.heat.stack_documents import project_of
from hotplate.problems import NotSupported
from hotplate.service import abandoning
from hotplate.service.definitions import Definition
from hotplate.service.directory import Place

router = APIRouter(tags=["stacks"])


@router.get(f"{STACK}/export")
async def export_stack(call: Writing, stack_name: str, stack_id: str) -> Response:
    """What abandoning the stack would return, with its secrets masked."""
    export = await abandoning.export(call.stacks, await place_at(call, stack_name, stack_id))
    return reply(await _document(call, export, masked=True))


@router.delete(f"{STACK}/abandon")
async def abandon_stack(call: Writing, stack_name: str, stack_id: str) -> Response:
    """Forget the stack, leave its objects, and return all that adopting them needs."""
    root = await root_at(call, stack_name, stack_id)
    if not call.server.settings.enable_abandon:
        raise NotSupported("Stack Abandon is not supported. The operator has not enabled it.")
    return reply(await _document(call, await abandoning.abandon(call.stacks, root), masked=False))


def describe(call: Call, place: Place, definition: Definition, *, masked: bool) -> dict[str, Any]:
    """This parses, so it belongs on a thread."""
    return _heading(call, place, definition, masked) | {"files": definition.files(masked=masked)}


def _heading(call: Call, place: Place, definition: Definition, masked: bool) -> dict[str, Any]:
    return {
        "name": place.name,
        "id": place.id,
        "project_id": project_of(call, place.root),
        "stack_user_project_id": None,
        "tags": list(place.options.tags),
        "template": definition.template(masked=masked),
        "environment": definition.environment(masked=masked),
    }


async def _document(call: Call, export: abandoning.Export, *, masked: bool) -> dict[str, Any]:
    def contents(stack: abandoning.Export) -> dict[str, Any]:
        resources = {name: entry(name, one) for name, one in stack.resources.items()}
        return {"action": stack.stack.action, "status": stack.stack.status, "resources": resources}

    def entry(name: str, resource: abandoning.Exported) -> dict[str, Any]:
        if nested := resource.nested:
            # As in Heat, its stack stands in for it. But the files are given only once, at the top.
            heading = _heading(call, nested.place, nested.definition, masked)
            return heading | contents(nested) | {"files": {}, "resource_data": resource.data}
        return {
            "name": name,
            "type": resource.type,
            "action": resource.action,
            "status": resource.status,
            "metadata": metadata_map(resource.metadata),
            "resource_id": resource.physical_id,
            "resource_data": resource.data,
            **({"hotplate_parts": resource.parts} if resource.parts else {}),
        }

    def whole() -> dict[str, Any]:
        leftovers = {"hotplate_leftovers": export.leftovers} if export.leftovers else {}
        heading = describe(call, export.place, export.definition, masked=masked)
        return heading | contents(export) | leftovers

    return await asyncio.to_thread(whole)
