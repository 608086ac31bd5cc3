"""A stack's snapshots, and going back to one."""

from __future__ import annotations

import asyncio
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.errors import bad_request
from hotplate.api.heat.exports import describe
from hotplate.api.heat.formats import accepted, time_text
from hotplate.api.heat.lookup import STACK, place_at, root_at
from hotplate.api.heat.stack_requests import read_body
from hotplate.records import Action, Root, Snapshot
from hotplate.service.actions import Actions
from hotplate.service.definitions import Definition
from hotplate.service.directory import Place
from hotplate.service.listing import Listing

router = APIRouter(tags=["snapshots"])

_SNAPSHOT = f"{STACK}/snapshots/{{snapshot_id}}"
_LONGEST_NAME = 255


@router.post(f"{STACK}/snapshots")
async def create_snapshot(
    call: Writing, request: Request, stack_name: str, stack_id: str
) -> Response:
    root = await root_at(call, stack_name, stack_id)
    name = (await read_body(call, request, optional=True)).get("name")
    if name is not None and (not isinstance(name, str) or len(name) > _LONGEST_NAME):
        raise bad_request(f'"name" must be a string of at most {_LONGEST_NAME} characters.')
    return reply(await _document(call, root, await Actions(call.stacks).snapshot(root, name)))


@router.get(f"{STACK}/snapshots")
async def list_snapshots(call: Reading, stack_name: str, stack_id: str) -> Response:
    place = await place_at(call, stack_name, stack_id)
    snapshots = [] if place.is_nested else await Actions(call.stacks).snapshots(place.root)
    return reply({"snapshots": [await _document(call, place.root, one) for one in snapshots]})


@router.get(_SNAPSHOT)
async def show_snapshot(
    call: Reading, stack_name: str, stack_id: str, snapshot_id: str
) -> Response:
    root = await root_at(call, stack_name, stack_id)
    snapshot = await Actions(call.stacks).snapshot_named(root, snapshot_id)
    return reply({"snapshot": await _document(call, root, snapshot)})


@router.delete(_SNAPSHOT, status_code=HTTPStatus.NO_CONTENT)
async def delete_snapshot(
    call: Writing, stack_name: str, stack_id: str, snapshot_id: str
) -> Response:
    root = await root_at(call, stack_name, stack_id)
    await Actions(call.stacks).delete_snapshot(root, snapshot_id)
    return Response(status_code=HTTPStatus.NO_CONTENT)


@router.post(f"{_SNAPSHOT}/restore", status_code=HTTPStatus.ACCEPTED)
async def restore_snapshot(
    call: Writing, stack_name: str, stack_id: str, snapshot_id: str
) -> Response:
    await call.stacks.restore(await root_at(call, stack_name, stack_id), snapshot_id)
    return accepted()


async def _document(call: Call, root: Root, snapshot: Snapshot) -> dict[str, Any]:
    definition = Definition(await Listing(call.stacks).sources_of(snapshot))
    data = await asyncio.to_thread(describe, call, Place.of_root(root), definition, masked=True)
    resources = _resources(snapshot)
    return {
        "id": snapshot.id,
        "name": snapshot.name,
        "action": snapshot.action,
        "status": snapshot.status,
        "status_reason": snapshot.reason or None,
        "creation_time": time_text(snapshot.created_at),
        "data": data
        | {"action": Action.SNAPSHOT, "status": snapshot.status, "resources": resources},
    }


def _resources(snapshot: Snapshot) -> dict[str, Any]:
    """An entry that stands for a nested stack has `resources` of its own."""
    top: dict[str, Any] = {}
    for path, saved in snapshot.resources.items():
        entry = top
        for name in path.split("/"):
            entry = entry.setdefault("resources", {}).setdefault(name, {"name": name})
        entry |= {
            "type": saved["type"],
            "action": saved["action"],
            "status": saved["status"],
            "metadata": {},
            "resource_id": saved["physical_id"],
            "resource_data": {"copy_id": saved["copy_id"]} if saved["copy_id"] else {},
        }
    return dict(top.get("resources", {}))
