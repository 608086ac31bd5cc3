"""What a sandbox holds, for telling what a stack has made or left."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.sandbox import Sandbox

Inventory = Mapping[tuple[str, str], Mapping[str, Any]]
"""The sandbox's records, by kind and id."""


def inventory_of(sandbox: Sandbox) -> Inventory:
    """It leaves out what the cloud keeps of its own accord.

    That is a project's default security group, and a soft-deleted server with the ports and
    volumes that will go with it.
    """
    objects = sandbox.objects()
    own: set[str] = set()
    for (kind, object_id), record in objects.items():
        if kind == "server" and record["vm_state"] == "soft-delete":
            own.add(object_id)
            own.update(port["id"] for port in record["ports"] if port["own"])
            own.update(
                disk["volume_id"]
                for disk in record["disks"]
                if disk["delete_on_termination"] and "recipe" in disk
            )
        elif kind == "security_group" and record.get("_default_of"):
            own.add(object_id)
    return {
        (kind, object_id): record
        for (kind, object_id), record in objects.items()
        if object_id not in own
        and not (kind == "security_group_rule" and record["security_group_id"] in own)
    }
