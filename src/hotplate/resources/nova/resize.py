"""Giving a server another flavor."""

from __future__ import annotations

from http import HTTPStatus

from hotplate.resources.nova.server_state import ServerHandle
from hotplate.sdk import CloudError, Observation, ResourceError, State

_UNCONFIRMED = "VERIFY_RESIZE"


async def resize(server: ServerHandle, flavor_id: str) -> None:
    """Carry on from wherever an earlier resize, to this flavor or another, has got to."""
    status = (await server.idle())["status"]
    if status == _UNCONFIRMED and await _flavor_id(server) != flavor_id:
        # Confirming and resizing back would fail if the disk has grown.
        await _revert(server)
    if await _flavor_id(server) != flavor_id:
        await _move(server, flavor_id)
    if (await server.idle())["status"] == _UNCONFIRMED:
        await _confirm(server)


async def _move(server: ServerHandle, flavor_id: str) -> None:
    what = f"the resize to flavor {flavor_id}"

    async def begun() -> bool:
        status = (await server.read() or {}).get("status")
        return status in ("RESIZE", _UNCONFIRMED, "ERROR") or await _flavor_id(server) == flavor_id

    await server.context.once(
        what, done=begun, send=lambda: server.act("resize", {"flavorRef": flavor_id})
    )
    await server.idle(what)
    if await _flavor_id(server) != flavor_id:
        # Nova shows its reason only to administrators.
        raise ResourceError(
            f"Nova gave up {what}, and the server keeps its old one. Usually no host has room "
            "for it, or its disk would have to shrink."
        )


async def _revert(server: ServerHandle) -> None:
    async def begun() -> bool:
        return (await server.read() or {}).get("status") != _UNCONFIRMED

    what = "the unconfirmed resize to be undone"
    await server.context.once(what, done=begun, send=lambda: server.act("revertResize", None))
    await server.idle(what)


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


async def _flavor_id(server: ServerHandle) -> str:
    # From 2.47 on, a server shows its flavor's name and sizes, but not its id.
    found = await server.nova.get("servers", server.id, version="2.1")
    return str(found["server"]["flavor"]["id"])
