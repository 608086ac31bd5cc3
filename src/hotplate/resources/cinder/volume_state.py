"""Reading a volume, and what its status means."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from hotplate.sdk import Cloud, CloudError, Context, Observation, State

Body = Mapping[str, Any]

MARKER_KEY = "hotplate_marker"

STATES = {
    "available": State.READY,
    "in-use": State.READY,
    "reserved": State.READY,  # It rests here for as long as its server is shelved.
    "attaching": State.PENDING,
    "awaiting-transfer": State.PENDING,
    "backing-up": State.PENDING,
    "creating": State.PENDING,
    "deleting": State.PENDING,
    "detaching": State.PENDING,
    "downloading": State.PENDING,
    "extending": State.PENDING,
    "maintenance": State.PENDING,
    "managing": State.PENDING,
    "restoring-backup": State.PENDING,
    "retyping": State.PENDING,
    "reverting": State.PENDING,
    "unmanaging": State.PENDING,
    "uploading": State.PENDING,
    "error": State.FAILED,
    "error_backing-up": State.FAILED,
    "error_deleting": State.FAILED,
    "error_extending": State.FAILED,
    "error_managing": State.FAILED,
    "error_restoring": State.FAILED,
}


async def read(cloud: Cloud, volume_id: str) -> Body | None:
    found = await cloud.cinder.get_or_none("volumes", volume_id)
    return found["volume"] if found else None


async def observe(cloud: Cloud, volume_id: str) -> Observation:
    volume = await read(cloud, volume_id)
    if volume is None:
        return Observation.gone()
    found = Observation.classify(volume["status"], STATES, volume)
    if found.state is State.FAILED:
        return Observation.failed(found.seen + await complaint(cloud, volume_id), volume)
    return found


async def idle(context: Context, volume_id: str, what: str = "the volume to be idle") -> Body:
    """Wait until it is ready, and return it. It is an error if it is broken or gone."""
    return (await context.until(what, lambda: observe(context.cloud, volume_id))).body


async def find_marked(cloud: Cloud, marker: str) -> str | None:
    query = {"metadata": json.dumps({MARKER_KEY: marker})}
    volumes = await cloud.cinder.list("volumes", "detail", key="volumes", query=query)
    return next((v["id"] for v in volumes if v["metadata"].get(MARKER_KEY) == marker), None)


def servers_of(volume: Body) -> list[str]:
    """Return the ids of the servers that it is attached to."""
    return [each["server_id"] for each in volume["attachments"] if each.get("server_id")]


def is_read_only(volume: Body) -> bool:
    return str(volume["metadata"].get("readonly")).lower() == "true"


async def complaint(cloud: Cloud, volume_id: str) -> str:
    """Return Cinder's latest message about the volume, ready to append, or nothing."""
    if not await cloud.cinder.supports("3.5"):
        return ""
    try:
        messages = await cloud.cinder.list(
            "messages", key="messages", query={"resource_uuid": volume_id}
        )
    except CloudError:
        return ""  # The failure must be reported, with or without its explanation.
    about_it = [message for message in messages if message.get("resource_uuid") == volume_id]
    latest = max(about_it, key=lambda message: message["created_at"], default=None)
    return f" ({latest['user_message']})" if latest else ""
