"""The image that `deletion_policy: Snapshot` saves a server as."""

from __future__ import annotations

import json

from hotplate.resources.common import last_copy
from hotplate.resources.common.patience import Patience
from hotplate.resources.nova import images
from hotplate.resources.nova.server_state import Body, ServerHandle
from hotplate.sdk import Cloud, Observation, State

_SNAPSHOT_STATES = {"available": State.READY, "creating": State.PENDING, "error": State.FAILED}


async def save(server: ServerHandle) -> None:
    current = await server.settled()
    if current is None or current["status"] in ("DELETED", "SOFT_DELETED"):
        server.context.note("No image was made, because the server is gone.")
        return
    if not current.get("OS-SRV-USG:launched_at"):
        server.context.note("No image was made, because the server never ran.")
        return
    patience = Patience(server.context)

    async def look(label: str) -> Observation:
        image = next(iter(await images.named(server.cloud, label)), None)
        found = await images.observe_upload(server, image, patience)
        if found.state is State.READY:
            return await _volume_snapshots(server.cloud, found.body)
        return found

    await last_copy.take(
        server.context,
        "image",
        start=lambda label: server.act("createImage", {"name": label}),
        look=look,
    )


async def _volume_snapshots(cloud: Cloud, image: Body) -> Observation:
    """The image of a server on a root volume is active at once. Its data is in these snapshots.

    Each is marked, so that its volume is left in the cloud when the stack comes to delete it.
    """
    for device in json.loads(image.get("block_device_mapping") or "[]"):
        if snapshot_id := device.get("snapshot_id"):
            reply = await cloud.cinder.get_or_none("snapshots", snapshot_id)
            status = reply["snapshot"]["status"] if reply else "deleted"
            found = Observation.classify(status, _SNAPSHOT_STATES, image)
            if found.state is not State.READY:
                return Observation(found.state, f"snapshot {snapshot_id} has {found.seen}", image)
            if reply and last_copy.IMAGE_KEY not in reply["snapshot"]["metadata"]:
                mark = {"metadata": {last_copy.IMAGE_KEY: image["id"]}}
                await cloud.cinder.post("snapshots", snapshot_id, "metadata", body=mark)
    return Observation.ready(image)
