"""The one request that creates a server."""

from __future__ import annotations

import base64
from typing import Any

from hotplate.resources.common import metadata, versions
from hotplate.resources.nova import interfaces, user_data
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import FIRST_TO_CHANGE_FLAG
from hotplate.sdk import Cloud, Context, ResourceError

_MOST_TAGS = 50
_LAST_WITH_PERSONALITY = "2.56"


async def check_cloud(cloud: Cloud, props: ServerProperties) -> None:
    """Refuse what this cloud cannot do."""
    await versions.require(cloud, "nova", "2.52", "Creating a server")
    if len(set(props.tags or ())) > _MOST_TAGS:
        raise ResourceError(f"A server takes at most {_MOST_TAGS} tags.")
    for disk in props.disks():
        if disk.volume_type:
            await versions.require(cloud, "nova", "2.67", "A block device with a volume_type")
            if props.personality:
                raise ResourceError(
                    "No version of Nova's API takes both personality and a block device's "
                    "volume_type. Write the files with user_data."
                )
        if disk.volume_id and disk.delete_on_termination:
            feature = "Setting delete_on_termination safely on an existing volume"
            await versions.require(cloud, "nova", FIRST_TO_CHANGE_FLAG, feature)


async def version_for(cloud: Cloud, props: ServerProperties) -> str | None:
    """Return the older microversion that a boot or a rebuild needs, if it needs one."""
    too_new = props.personality and await cloud.nova.supports(_LAST_WITH_PERSONALITY)
    return _LAST_WITH_PERSONALITY if too_new else None


def personality(props: ServerProperties) -> list[dict[str, str]]:
    return [
        {"path": str(path), "contents": base64.b64encode(content.encode()).decode()}
        for path, content in props.personality.items()
    ]


async def request(context: Context, props: ServerProperties) -> dict[str, Any]:
    optional = {
        "block_device_mapping_v2": _block_devices(props),
        "OS-DCF:diskConfig": props.disk_config,
        "security_groups": [{"name": group} for group in dict.fromkeys(props.security_groups)],
        "availability_zone": props.availability_zone,
        "key_name": props.key_name,
        "adminPass": props.admin_pass,
        "metadata": metadata.as_text(props.metadata),
        "config_drive": props.config_drive,
        "personality": personality(props),
        "user_data": await user_data.encoded(context, props),
    }
    server = {
        "name": props.name or context.default_name,
        "flavorRef": props.flavor,
        "imageRef": "" if props.root_disk() else props.image,
        "networks": interfaces.boot_request(context, props),
        # A tag that the marker crowds out is added when the marker is taken off.
        "tags": [context.marker, *dict.fromkeys(props.tags or ())][:_MOST_TAGS],
        **{key: value for key, value in optional.items() if value},
    }
    hints = {"os:scheduler_hints": props.scheduler_hints} if props.scheduler_hints else {}
    return {"server": server, **hints}


def _block_devices(props: ServerProperties) -> list[dict[str, Any]]:
    devices = [disk.request() for disk in props.disks()]
    if not devices or props.root_disk():
        return devices
    # Once there is a mapping, Nova wants the image's own disk in it too.
    root = {
        "source_type": "image",
        "destination_type": "local",
        "uuid": props.image,
        "boot_index": 0,
        "delete_on_termination": True,
    }
    return [root, *devices]
