"""Saving a server's root disk for a stack snapshot, and rebuilding the server from that."""

from __future__ import annotations

from typing import Any

from hotplate.resources.cinder import volume_state
from hotplate.resources.nova import images, root_volume
from hotplate.resources.nova.rebuild import CAN_BE_REBUILT, Rebuild
from hotplate.resources.nova.server_copies import RootVolumeImage, ServerImage
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import Body, ServerHandle, require_status, volumes_of
from hotplate.sdk import ResourceError, ResourceType, State

_ORIGIN = ("image_id", "image_name")


async def copy(
    server: ServerHandle, props: ServerProperties
) -> tuple[type[ResourceType[Any]], dict[str, str]]:
    context, current = server.context, await server.idle()
    root = await root_volume.find(server, props)
    if obstacle := await _obstacle(server, props, current, root):
        context.note(f"The server is saved, but a restore will be refused: {obstacle}.")
    attached = [volume["id"] for volume in volumes_of(current)]
    if others := [each for each in attached if each != root and not context.manages(each)]:
        context.note(
            "These volumes are not resources of the stack, so they are neither saved nor "
            f"restored: {', '.join(others)}."
        )
    return (RootVolumeImage, {"source": root}) if root else (ServerImage, {"source": server.id})


async def check_restore(server: ServerHandle, props: ServerProperties, copy_id: str) -> None:
    current = await _existing(server)
    require_status(current, CAN_BE_REBUILT, "restore it")
    if current.get("locked"):
        raise ResourceError("The server cannot be restored while it is locked.")
    root = await root_volume.find(server, props)
    if obstacle := await _obstacle(server, props, current, root):
        raise ResourceError(f"The server cannot be restored: {obstacle}.")
    await _image(server, copy_id, by_name=bool(root))


async def restore(server: ServerHandle, props: ServerProperties, copy_id: str) -> None:
    context, rebuild = server.context, Rebuild(server, props)
    restored = [context.operation, copy_id]
    async with context.exclusively(server.id):
        await rebuild.settle()
        root = await root_volume.find(server, props)
        if context.memo.get("restored") != restored:
            image_id = await _image(server, copy_id, by_name=bool(root))
            if root:
                await _note_origin(server, root, image_id)
            await rebuild.put_back(image_id, {"restored": restored})
        if root:
            await _put_origin_back(server, root)


async def _existing(server: ServerHandle) -> Body:
    current = await server.settled()
    if current is None:
        raise ResourceError(f"Server {server.id} no longer exists.")
    return current


async def _obstacle(
    server: ServerHandle, props: ServerProperties, current: Body, root: str | None
) -> str | None:
    # Only bare metal can. A virtual machine accepts the request, and ends in ERROR.
    is_bare_metal = current["flavor"].get("extra_specs", {}).get("resources:VCPU") == "0"
    preserves = is_bare_metal and props.image_update_policy == "REBUILD_PRESERVE_EPHEMERAL"
    if current["flavor"].get("ephemeral") and not preserves:
        return "a rebuild would erase its ephemeral disk, which no image holds"
    if root is None:
        return None
    if not (await server.nova.supports("2.93") and await server.cloud.cinder.supports("3.68")):
        return "writing an image to a root volume needs Nova's API 2.93 and Cinder's 3.68"
    if (await volume_state.read(server.cloud, root) or {}).get("encrypted"):
        return "its root volume is encrypted"
    return None


async def _image(server: ServerHandle, copy_id: str, *, by_name: bool) -> str:
    cloud = server.cloud
    found = await images.named(cloud, copy_id) if by_name else [await images.read(cloud, copy_id)]
    for image in found:
        if image and images.classify(image).state is State.READY:
            return str(image["id"])
    raise ResourceError(f"The snapshot's image {copy_id} is gone or not active.")


async def _note_origin(server: ServerHandle, root: str, copy_image_id: str) -> None:
    """Nova rebuilds for new user data only with the image that the root volume says it is of."""
    facts = (await volume_state.idle(server.context, root)).get("volume_image_metadata", {})
    if facts.get("image_id") != copy_image_id:
        origin = {key: facts[key] for key in _ORIGIN if key in facts}
        server.context.memo.setdefault("root_origin", origin)


async def _put_origin_back(server: ServerHandle, root: str) -> None:
    if origin := server.context.memo.get("root_origin"):
        action = {"os-set_image_metadata": {"metadata": origin}}
        await server.cloud.cinder.post("volumes", root, "action", body=action)
    server.context.memo.pop("root_origin", None)
