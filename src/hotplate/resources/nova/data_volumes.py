"""Existing volumes that a server was booted with beside its root: letting go, and taking back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.resources.cinder import detachment, volume_state
from hotplate.resources.cinder.detachment import ATTACHMENTS
from hotplate.resources.common.patience import Patience
from hotplate.resources.nova import root_volume
from hotplate.resources.nova.block_devices import BlockDevice
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import ServerHandle, require_status, volumes_of
from hotplate.sdk import Observation, ResourceError, State

_CAN_DETACH = ("ACTIVE", "PAUSED", "SHUTOFF", "VERIFY_RESIZE", "SHELVED", "SHELVED_OFFLOADED")


def of(props: ServerProperties) -> dict[str, BlockDevice]:
    return {disk.volume_id: disk for disk in props.disks() if disk.volume_id and not disk.is_root}


async def detach(server: ServerHandle, volume_id: str) -> None:
    async def send() -> None:
        require_status(await server.idle(), _CAN_DETACH, f"detach volume {volume_id}")
        await server.nova.delete("servers", server.id, ATTACHMENTS, volume_id)

    async def begun() -> bool:
        volume = await volume_state.read(server.cloud, volume_id)
        if volume is None or not await _is_listed(server, volume_id):
            return True
        # With several attachments, the status may be that of another's detachment.
        return volume["status"] == "detaching" and len(volume_state.servers_of(volume)) == 1

    await server.context.once(f"the detachment of volume {volume_id}", done=begun, send=send)
    await detachment.until_detached(server.context, server.id, volume_id)


async def take_back(server: ServerHandle, props: ServerProperties) -> None:
    for volume_id, disk in of(props).items():
        if (disk.disk_bus or disk.device_type) and not await _is_listed(server, volume_id):
            server.context.note(
                f"Volume {volume_id} comes back as a disk on the default bus: Nova takes "
                "disk_bus and device_type only at boot."
            )
        device = disk.device_name and f"/dev/{disk.device_name.removeprefix('/dev/')}"
        await attach(server, volume_id, {"device": device} if device else {})
    await _set_flags(server, props)


async def _set_flags(server: ServerHandle, props: ServerProperties) -> None:
    wanted = {}
    for disk in props.disks():
        volume_id = await identify(server, props, disk)
        wanted[volume_id] = bool(disk.delete_on_termination)
    for volume in volumes_of(await server.idle()):
        flag = bool(volume.get("delete_on_termination"))
        if wanted.get(volume["id"], flag) != flag:
            await server.set_delete_on_termination(volume["id"], not flag)


async def identify(server: ServerHandle, props: ServerProperties, disk: BlockDevice) -> str | None:
    """Of the volumes that Nova made, at most the root can be told from those of others."""
    try:
        return await root_volume.find(server, props) if disk.is_root else disk.volume_id
    except ResourceError:
        return None


async def flag_for_deletion(server: ServerHandle, props: ServerProperties) -> None:
    """Existing volumes are attached without this flag, so that a failed build would spare them."""
    flagged = [disk.volume_id for disk in props.disks() if disk.delete_on_termination]
    for volume in volumes_of(await server.idle()) if any(flagged) else ():
        if volume["id"] in flagged and not volume.get("delete_on_termination"):
            await server.set_delete_on_termination(volume["id"], True)


async def attach(server: ServerHandle, volume_id: str, options: Mapping[str, Any]) -> None:
    """Attach it, unless it is attached already. The options are fields of Nova's request."""
    context, body = server.context, {"volumeAttachment": {"volumeId": volume_id, **options}}
    # Nova lists a volume until its detachment is over.
    await volume_state.idle(context, volume_id, f"volume {volume_id} to be idle")
    await context.once(
        f"the attachment of volume {volume_id}",
        done=lambda: _is_listed(server, volume_id),
        send=lambda: server.nova.post("servers", server.id, ATTACHMENTS, body=body),
    )
    shelved = (await server.idle())["status"] == "SHELVED_OFFLOADED"  # It only reserves volumes.
    patience = Patience(context)

    async def attached() -> Observation:
        found = await volume_state.observe(server.cloud, volume_id)
        if found.state is not State.READY:
            return found
        if shelved or server.id in volume_state.servers_of(found.body):
            return Observation.ready()
        return patience.idle(found.seen, f"Nova gave up attaching it ({found.seen}).")

    await context.until(f"volume {volume_id} to be attached", attached)


async def _is_listed(server: ServerHandle, volume_id: str) -> bool:
    return await detachment.is_listed_by_nova(server.cloud, server.id, volume_id)
