"""Telling when a server has let go of a volume."""

from __future__ import annotations

from hotplate.resources.cinder import volume_state
from hotplate.resources.cinder.volume_state import Body
from hotplate.resources.common.patience import Patience
from hotplate.sdk import Cloud, Context, Observation

ATTACHMENTS = "os-volume_attachments"


async def is_listed_by_nova(cloud: Cloud, server_id: str, volume_id: str) -> bool:
    return await cloud.nova.get_or_none("servers", server_id, ATTACHMENTS, volume_id) is not None


async def held_volume(cloud: Cloud, server_id: str, volume_id: str) -> Body | None:
    """Cinder lets go a moment before Nova does, and the next attachment needs both to have."""
    volume = await volume_state.read(cloud, volume_id)
    if volume is None or server_id in volume_state.servers_of(volume):
        return volume
    return volume if await is_listed_by_nova(cloud, server_id, volume_id) else None


async def until_detached(context: Context, server_id: str, volume_id: str) -> None:
    patience = Patience(context)

    async def detached() -> Observation:
        volume = await held_volume(context.cloud, server_id, volume_id)
        if volume is None:
            return Observation.ready()
        seen = f"still attached, with status {volume['status']}"
        if volume["status"] == "detaching":
            return patience.busy(seen)
        return patience.idle(seen, f"Nova gave up detaching it ({seen}). Is the guest using it?")

    await context.until(f"volume {volume_id} to be detached", detached)
