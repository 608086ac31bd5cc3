"""Giving a server another flavor."""

from __future__ import annotations

from http import HTTPStatus

from hotplate.resources.nova.server_state import Body, ServerHandle, require_status
from hotplate.sdk import CloudError, Observation, ResourceError, State

_UNCONFIRMED = "VERIFY_RESIZE"


async def resize(server: ServerHandle, flavor_id: str) -> None:
    """Carry on from wherever an earlier resize, to this flavor or another, has got to."""
    current = await server.idle()
    if current["status"] == _UNCONFIRMED and await flavor_of(server) != flavor_id:
        # Never reverted: that brings back the local disks as they were before the resize.
        await _refuse_shrinking(server, current, flavor_id)
        await _confirm(server)
    if await flavor_of(server) != flavor_id:
        await _move(server, flavor_id)
    if (await server.idle())["status"] == _UNCONFIRMED:
        await _confirm(server)
    server.context.memo.pop("resizing_to", None)


async def confirm_if_ours(server: ServerHandle, current: Body) -> None:
    """Finish a resize that an update began and was cut off from. Anybody else's is theirs."""
    sent = server.context.memo.get("resizing_to")
    if current["status"] == _UNCONFIRMED and sent == await flavor_of(server):
        await _confirm(server)


async def is_possible(server: ServerHandle, current: Body, flavor_id: str) -> bool:
    found = await server.nova.get_or_none("flavors", flavor_id)
    return found is not None and not _shrinks(current, found["flavor"])


def _shrinks(current: Body, wanted: Body) -> bool:
    held = current["flavor"]
    root_shrinks = current["image"] and wanted["disk"] < held["disk"]
    return bool(root_shrinks or wanted.get("OS-FLV-EXT-DATA:ephemeral", 0) < held["ephemeral"])


async def _move(server: ServerHandle, flavor_id: str) -> None:
    what = f"the resize to flavor {flavor_id}"
    require_status(await server.idle(), ("ACTIVE", "SHUTOFF"), "resize it")

    async def begun() -> bool:
        status = (await server.read() or {}).get("status")
        return status in ("RESIZE", _UNCONFIRMED, "ERROR") or await flavor_of(server) == flavor_id

    server.context.memo["resizing_to"] = flavor_id  # `once` stores this with its intent.
    await server.context.once(
        what, done=begun, send=lambda: server.act("resize", {"flavorRef": flavor_id})
    )
    await server.idle(what)
    if await flavor_of(server) != flavor_id:
        # Nova shows its reason only to administrators.
        raise ResourceError(
            f"Nova gave up {what}, and the server keeps its old one. Usually no host has room "
            "for it, or its disk would have to shrink."
        )


async def _refuse_shrinking(server: ServerHandle, current: Body, flavor_id: str) -> None:
    """Refuse while the user can still choose to revert."""
    wanted, held = (await server.nova.get("flavors", flavor_id))["flavor"], current["flavor"]
    if _shrinks(current, wanted):
        raise ResourceError(
            f"The server has an unconfirmed resize to {held['original_name']}, and its disk cannot "
            f"shrink to that of {wanted['name']}. Choose a flavor with a disk at least as large. "
            f"Or undo the resize with revertResize (`openstack server resize revert {server.id}`), "
            "which loses all that was written to its local disks since."
        )


async def _confirm(server: ServerHandle) -> None:
    try:
        await server.act("confirmResize", None)
    except CloudError as error:
        # For some seconds a confirmed resize looks unconfirmed, and a repeat is refused.
        if error.status != HTTPStatus.BAD_REQUEST:
            raise

    async def confirmed() -> Observation:
        found = await server.observe()
        if found.state is State.READY and found.body["status"] == _UNCONFIRMED:
            return Observation.pending(found.seen)
        return found

    await server.context.until("the resize to be confirmed", confirmed)


async def flavor_of(server: ServerHandle) -> str:
    # From 2.47 on, a server shows its flavor's name and sizes, but not its id.
    found = await server.nova.get("servers", server.id, version="2.1")
    return str(found["server"]["flavor"]["id"])
