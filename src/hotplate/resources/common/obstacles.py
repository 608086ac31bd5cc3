"""Servers as the holders of what a resource needs."""

from __future__ import annotations

from hotplate.resources.common import servers
from hotplate.sdk import Cloud, Holder


async def server(cloud: Cloud, server_id: str, holds: str) -> Holder:
    """Another project's server cannot be read, and goes without a name."""
    found = await servers.read(cloud, server_id) or {}
    return Holder("server", server_id, holds, found.get("name", ""))


async def lock(cloud: Cloud, server_id: str | None) -> list[Holder]:
    found = await servers.read(cloud, server_id) if server_id else None
    if not found or not found.get("locked"):
        return []
    reason = f" ({found['locked_reason']})" if found.get("locked_reason") else ""
    holds = f"the server{reason}, until `openstack server unlock {found['id']}`"
    return [Holder("lock", found["id"], holds)]
