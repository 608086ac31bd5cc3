"""Deleting a server, on clouds that delete at once and on those that only soft-delete.

Nothing tells the two apart beforehand. So a plain DELETE comes first, and `forceDelete` follows
only once the server rests in SOFT_DELETED: any sooner, it leaves the server stuck for good.
"""

from __future__ import annotations

from http import HTTPStatus

from hotplate.resources.common.patience import Patience
from hotplate.resources.common.servers import task_of
from hotplate.resources.nova import leftover_volumes
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import (
    FIRST_TO_CHANGE_FLAG,
    Body,
    ServerHandle,
    describe,
    volumes_of,
)
from hotplate.sdk import CloudError, Observation, ResourceError

_DELETING_TASKS = ("deleting", "soft-deleting")


async def check(server: ServerHandle) -> None:
    if await server.nova.supports(FIRST_TO_CHANGE_FLAG):
        return
    current = await server.read()
    if current and (wanted := _wanted_but_flagged(server, current)):
        raise ResourceError(
            f"Nova would delete volume {', '.join(wanted)} with it, which is still wanted. "
            f"Clearing delete_on_termination needs version {FIRST_TO_CHANGE_FLAG} of Nova's API, "
            "and this cloud's is older."
        )


async def delete(server: ServerHandle, props: ServerProperties) -> None:
    current = await server.read()
    if current and current["status"] != "DELETED":
        await _spare_wanted_volumes(server, current)
        await leftover_volumes.take_stock(server, props, current)
    if current is None or await _delete(server, props, current):
        await leftover_volumes.see_off(server.context)


async def _delete(server: ServerHandle, props: ServerProperties, current: Body) -> bool:
    """Return whether it is gone for good."""
    if task_of(current) in _DELETING_TASKS:
        # Nova ignores a repeat, unless the host has died meanwhile: then only a repeat ends it.
        await server.nova.delete("servers", server.id)

    async def begun() -> bool:
        now = await server.read()
        return now is None or _is_going(now) or now["status"] == "SOFT_DELETED"

    await server.context.once(
        "the deletion", done=begun, send=lambda: server.nova.delete("servers", server.id)
    )
    resting = await _until_gone(server, or_soft_deleted=True)
    if resting is None:
        return True
    if held := await _to_free(server, props, resting):
        server.context.note(
            "Nova only soft-deleted the server, which still holds what the stack must free or "
            f"reuse: {', '.join(held)}. It is being deleted for good."
        )
        await _force(server)
    else:
        server.context.note("Nova soft-deleted the server. It can be restored for a while.")
    return bool(held)


async def observe(server: ServerHandle, props: ServerProperties) -> Observation:
    current = await server.read()
    if current is None or (_is_resting(current) and not await _to_free(server, props, current)):
        return Observation.ready()
    return Observation.pending(describe(current))


async def _spare_wanted_volumes(server: ServerHandle, current: Body) -> None:
    for volume_id in _wanted_but_flagged(server, current):
        try:
            await server.set_delete_on_termination(volume_id, False)
        except CloudError as error:
            if error.status == HTTPStatus.NOT_FOUND and _is_going(current):
                server.context.note(f"Nova was already deleting it, perhaps with {volume_id}.")
                continue
            raise
        server.context.note(f"Volume {volume_id} is still wanted, so it will stay.")


def _wanted_but_flagged(server: ServerHandle, current: Body) -> list[str]:
    flagged = (one["id"] for one in volumes_of(current) if one.get("delete_on_termination"))
    return list(filter(server.context.stack_keeps, flagged))


async def _force(server: ServerHandle) -> None:
    async def begun() -> bool:
        now = await server.read()
        return now is None or _is_going(now)

    async def send() -> None:
        try:
            await server.act("forceDelete", None)
        except CloudError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise

    await server.context.once("the forced deletion", done=begun, send=send)
    await _until_gone(server, or_soft_deleted=False)


async def _until_gone(server: ServerHandle, *, or_soft_deleted: bool) -> Body | None:
    patience = Patience(server.context)

    async def look() -> Observation:
        now = await server.read()
        if now is None or (or_soft_deleted and _is_resting(now)):
            return Observation.ready(now)
        if _is_going(now) or task_of(now) or now["status"] == "BUILD":
            return patience.busy(describe(now))
        # A server that was deleted while it was being built is idle for a moment, too.
        return patience.idle(describe(now), f"Nova gave up deleting it: {describe(now)}")

    return (await server.context.until("the server to be deleted", look)).body or None


async def _to_free(server: ServerHandle, props: ServerProperties, current: Body) -> list[str]:
    """Return what it holds that the stack needs, or that was only lent to it."""
    lent = {entry.port for entry in props.networks or ()}
    lent |= {disk.volume_id for disk in props.disks()}
    lent -= {volume["id"] for volume in volumes_of(current) if volume.get("delete_on_termination")}
    held = [("volume", volume["id"]) for volume in volumes_of(current)]
    for port in await server.ports():
        held += [("port", port["id"]), ("network", port["network_id"])]
        held += [("subnet", ip["subnet_id"]) for ip in port["fixed_ips"]]
        held += [("security group", group) for group in port.get("security_groups", ())]
    needs = server.context.stack_needs
    return [f"{noun} {key}" for noun, key in dict.fromkeys(held) if key in lent or needs(key)]


def _is_going(server: Body) -> bool:
    return server["status"] == "DELETED" or task_of(server) in _DELETING_TASKS


def _is_resting(server: Body) -> bool:
    return server["status"] == "SOFT_DELETED" and not task_of(server)
