"""Comparing a server with what was applied. A repair never replaces one: it has disks."""

from __future__ import annotations

from collections.abc import AsyncIterator

from hotplate.resources.cinder import volume_state
from hotplate.resources.common import metadata
from hotplate.resources.nova import data_volumes, resize
from hotplate.resources.nova.interfaces import Interfaces
from hotplate.resources.nova.rebuild import Rebuild
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import (
    FIRST_TO_CHANGE_FLAG,
    Body,
    ServerHandle,
    volumes_of,
)
from hotplate.sdk import Drift


async def find(server: ServerHandle, props: ServerProperties, body: Body) -> AsyncIterator[Drift]:
    if props.name and body["name"] != props.name:
        yield Drift("name", body["name"])
    if (found := metadata.as_found(body["metadata"], props.metadata)) != props.metadata:
        yield Drift("metadata", found)
    if props.tags and (tags := [t for t in props.tags if t in body.get("tags", ())]) != props.tags:
        yield Drift("tags", tags)
    if props.key_name and body.get("key_name") != props.key_name:
        yield Drift("key_name", body.get("key_name"), "none")  # A rebuild can change it.
    if (flavor := await resize.flavor_of(server)) != props.flavor:
        resizes = props.flavor_update_policy == "RESIZE"
        can_return = resizes and await resize.is_possible(server, body, props.flavor)
        shown = body["flavor"].get("original_name")
        yield Drift("flavor", shown or flavor, "update" if can_return else "none")
    rebuild = Rebuild(server, props)
    if image := rebuild.other_image(body):
        can_return = props.image_update_policy != "REPLACE" and await rebuild.can_take_image()
        yield Drift("image", image, "update" if can_return else "none")
    for drift in await Interfaces(server, props).drift():
        yield drift
    if disks := await _disks(server, props, body):
        yield disks


async def _disks(server: ServerHandle, props: ServerProperties, body: Body) -> Drift | None:
    name = props.disks_property
    entries = props.plain().get(name, [])
    flags = {one["id"]: one.get("delete_on_termination") for one in volumes_of(body)}
    found, can_repair = [], True
    for entry, disk in zip(entries, props.disks(), strict=True):
        volume_id = await data_volumes.identify(server, props, disk)
        if volume_id and volume_id not in flags:
            exists = await volume_state.read(server.cloud, volume_id) is not None
            can_repair &= exists and not disk.is_root
        elif volume_id and flags[volume_id] is (not disk.delete_on_termination):
            found.append(entry | {"delete_on_termination": flags[volume_id]})
            can_repair &= await server.nova.supports(FIRST_TO_CHANGE_FLAG)
        else:
            found.append(entry)
    return None if found == entries else Drift(name, found, "update" if can_repair else "none")
