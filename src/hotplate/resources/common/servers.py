"""Servers, for the types that act on one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from hotplate.resources.common.patience import LONGEST_LAG_S, Patience
from hotplate.sdk import Claim, Cloud, Context, Observation

CAN_DETACH_PORTS = ("ACTIVE", "PAUSED", "SHUTOFF")

_FIRST_DEVICE = re.compile(r"(/dev/)?[a-z]*da")


async def read(cloud: Cloud, server_id: str) -> Mapping[str, Any] | None:
    found = await cloud.nova.get_or_none("servers", server_id)
    return found.get("server") if found else None  # The id "detail" gives a list.


def task_of(server: Mapping[str, Any]) -> str | None:
    return server.get("OS-EXT-STS:task_state") or None


def root_claim(volume_id: str, *, read_only: bool = False) -> Claim:
    """Two guests would ruin a root disk that both write to, even where Cinder lets them.

    It is also how a volume learns that one of the stack's servers boots from it.
    """
    return Claim("nova.root_disk", volume_id, shareable=read_only)


async def first_volumes(cloud: Cloud, server: Mapping[str, Any]) -> list[str]:
    """Return the volumes that, going by their devices, the server may boot from."""
    found = await cloud.nova.get("servers", server["id"], "os-volume_attachments")
    attached = found["volumeAttachments"]
    first = [each for each in attached if _FIRST_DEVICE.fullmatch(each.get("device") or "")]
    # Only a server that shows no image is sure to boot from one of them.
    return [each["volumeId"] for each in (first if first or server["image"] else attached)]


async def detach_port(context: Context, server_id: str, port_id: str) -> None:
    """Nova accepts at once, shows no task meanwhile, and gives up without a sign."""
    patience = Patience(context)

    async def detached() -> Observation:
        if not await _has_port(context.cloud, server_id, port_id):
            return Observation.ready()
        failure = "Nova accepted the call, but has not detached it. Does the guest let go?"
        return patience.idle("it is still attached", failure)

    await context.cloud.nova.delete("servers", server_id, "os-interface", port_id)
    await context.until(f"port {port_id} to be detached from server {server_id}", detached)


async def outwait_detachment(context: Context, server_id: str, port_id: str, since: float) -> None:
    """Wait until one that may be under way has happened, or can no longer be expected."""

    async def over() -> Observation:
        is_late = context.now() > since + LONGEST_LAG_S
        if is_late or not await _has_port(context.cloud, server_id, port_id):
            return Observation.ready()
        return Observation.pending("it is still attached")

    await context.until(f"an earlier request to detach port {port_id}", over)


async def _has_port(cloud: Cloud, server_id: str, port_id: str) -> bool:
    found = await cloud.neutron.get_or_none("ports", port_id)
    return found is not None and found["port"]["device_id"] == server_id
