"""What holds a volume."""

from __future__ import annotations

from hotplate.resources.cinder import volume_deletion, volume_state
from hotplate.resources.common import obstacles
from hotplate.sdk import Cloud, Holder


async def servers(cloud: Cloud, volume: volume_state.Body, but: str | None = None) -> list[Holder]:
    return [
        await obstacles.server(cloud, server_id, f"the volume {volume['id']}")
        for server_id in dict.fromkeys(volume_state.servers_of(volume))
        if server_id != but
    ]


async def of_attaching(cloud: Cloud, volume_id: str, server_id: str | None) -> list[Holder]:
    volume = await volume_state.read(cloud, volume_id)
    if volume is None or volume.get("multiattach"):
        return []
    return await servers(cloud, volume, but=server_id)


async def snapshots(cloud: Cloud, volume_id: str) -> list[Holder]:
    return [
        Holder("snapshot", one["id"], f"the volume {volume_id}", one.get("name") or "")
        for one in await volume_deletion.snapshots_of(cloud, volume_id)
    ]
