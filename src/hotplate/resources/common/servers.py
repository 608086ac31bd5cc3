"""Reading a server, for the types that act on one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.sdk import Cloud


async def read(cloud: Cloud, server_id: str) -> Mapping[str, Any] | None:
    found = await cloud.nova.get_or_none("servers", server_id)
    return found["server"] if found else None


def task_of(server: Mapping[str, Any]) -> str | None:
    return server.get("OS-EXT-STS:task_state") or None
