"""Finding the volume that a server boots from. Members can tell it only by its device.

That the server shows an image proves nothing: Heat sends one beside a root volume, and the image
of a server on a root volume gives a new root volume to whatever boots from it.
"""

from __future__ import annotations

from hotplate.resources.cinder import volume_state
from hotplate.resources.common import servers
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import Body, ServerHandle, volumes_of
from hotplate.sdk import ResourceError


async def find(server: ServerHandle, props: ServerProperties) -> str | None:
    """Return its id, or None for a server on a local disk."""
    disk = props.root_disk()
    if disk and disk.volume_id:
        return disk.volume_id
    current = await server.read()
    if current is None or (disk is None and not volumes_of(current)):
        return None
    # Each bus has a first device, so a data volume can be one too.
    given = [each.volume_id for each in props.disks()]
    first = [one for one in await servers.first_volumes(server.cloud, current) if one not in given]
    if disk is None or len(first) > 1:
        volumes = [await volume_state.read(server.cloud, volume_id) for volume_id in first]
        first = [volume["id"] for volume in volumes if volume and _has_root_source(volume, props)]
    if len(first) > 1 or (disk and not first):
        raise ResourceError(f"Nova does not show which volume server {server.id} boots from.")
    return next(iter(first), None)


def _has_root_source(volume: Body, props: ServerProperties) -> bool:
    if volume["bootable"] != "true":
        return False
    snapshot_id = volume.get("snapshot_id")
    if root := props.root_disk():
        return snapshot_id == (root.snapshot_id or None)
    return bool(snapshot_id) and snapshot_id not in [disk.snapshot_id for disk in props.disks()]
