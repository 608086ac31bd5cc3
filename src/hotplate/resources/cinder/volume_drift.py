"""Comparing a volume with what was applied. Its contents and their source are not compared."""

from __future__ import annotations

from collections.abc import AsyncIterator

from hotplate.resources.cinder import volume_state
from hotplate.resources.cinder.volume_properties import VolumeProperties
from hotplate.resources.common import metadata
from hotplate.sdk import Cloud, Drift


async def find(
    cloud: Cloud, props: VolumeProperties, volume: volume_state.Body
) -> AsyncIterator[Drift]:
    if props.name and volume["name"] != props.name:
        yield Drift("name", volume["name"])
    if props.description is not None and (volume["description"] or "") != props.description:
        yield Drift("description", volume["description"])
    if props.size and volume["size"] != props.size:
        yield Drift("size", volume["size"], "update" if volume["size"] < props.size else "none")
    if props.metadata:
        # Unlike the volume's own body, this leaves out the keys that Cinder adds.
        held = (await cloud.cinder.get("volumes", volume["id"], "metadata"))["metadata"]
        if (found := metadata.as_found(held, props.metadata)) != props.metadata:
            yield Drift("metadata", found)
    if props.read_only is not None and volume_state.is_read_only(volume) != props.read_only:
        is_detached = volume["status"] == "available"
        yield Drift("read_only", not props.read_only, "update" if is_detached else "none")
    shown = volume.get("volume_type_id"), volume["volume_type"]
    if props.volume_type and props.volume_type not in shown:
        # Before version 3.63 a volume shows only its type's name.
        wanted = await cloud.cinder.get_or_none("types", props.volume_type)
        if wanted is None or wanted["volume_type"]["name"] != volume["volume_type"]:
            yield Drift("volume_type", volume["volume_type"], "update" if wanted else "none")
