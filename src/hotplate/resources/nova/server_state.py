"""One server in Nova: reading it, what its status means, and waiting for it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from hotplate.resources.common import servers, versions
from hotplate.resources.common.servers import task_of
from hotplate.sdk import Context, Observation, ResourceError, State

Body = Mapping[str, Any]

FIRST_TO_CHANGE_FLAG = "2.85"  # The microversion that can change delete_on_termination.

_STATES = {
    # What its users or the operator did to a server is no reason to replace it.
    "ACTIVE": State.READY,
    "PAUSED": State.READY,
    "RESCUE": State.READY,
    "SHELVED": State.READY,
    "SHELVED_OFFLOADED": State.READY,
    "SHUTOFF": State.READY,
    "SUSPENDED": State.READY,
    "VERIFY_RESIZE": State.READY,  # It runs, and stays so until somebody confirms.
    "BUILD": State.PENDING,
    "HARD_REBOOT": State.PENDING,
    "MIGRATING": State.PENDING,
    "PASSWORD": State.PENDING,
    "REBOOT": State.PENDING,
    "REBUILD": State.PENDING,
    "RESIZE": State.PENDING,
    "REVERT_RESIZE": State.PENDING,
    "UNKNOWN": State.PENDING,  # Nova cannot reach its cell or its host just now.
    "DELETED": State.GONE,
    "SOFT_DELETED": State.GONE,
    "ERROR": State.FAILED,
}
_REMEDIES = {
    "PAUSED": "Unpause it",
    "RESCUE": "Unrescue it",
    "SHELVED": "Unshelve it",
    "SHELVED_OFFLOADED": "Unshelve it",
    "SUSPENDED": "Resume it",
    "VERIFY_RESIZE": "Confirm its resize",
}


def volumes_of(server: Body) -> list[Body]:
    """Return each attached volume's `id` and `delete_on_termination`."""
    return list(server.get("os-extended-volumes:volumes_attached", ()))


def describe(server: Body) -> str:
    task, fault = task_of(server), (server.get("fault") or {}).get("message")
    return (
        f"status {server['status']}"
        + (f", {task}" if task else "")
        + (f": {fault}" if fault else "")
    )


def require_status(server: Body, allowed: Collection[str], purpose: str) -> None:
    if server["status"] not in allowed:
        raise ResourceError(
            f"Nova cannot {purpose} while server {server['id']} is {server['status']}. "
            f"{_REMEDIES.get(server['status'], 'Repair it')} first, or delete it."
        )


def classify(server: Body | None) -> Observation:
    if server is None:
        return Observation.gone()
    found = Observation.classify(server["status"], _STATES, server)
    if server["status"] not in _STATES:
        return found
    busy = found.state is State.READY and task_of(server)
    return Observation(State.PENDING if busy else found.state, describe(server), server)


class ServerHandle:
    def __init__(self, context: Context, server_id: str) -> None:
        self.context, self.id = context, server_id
        self.cloud, self.nova = context.cloud, context.cloud.nova

    async def read(self) -> Body | None:
        return await servers.read(self.cloud, self.id)

    async def observe(self) -> Observation:
        return classify(await self.read())

    async def idle(self, what: str = "the server to be idle") -> Body:
        """Wait until it is ready, and return it. It is an error if it is broken or gone."""
        return (await self.context.until(what, self.observe)).body

    async def settled(self) -> Body | None:
        """Wait until nothing is under way, however that ends."""

        async def look() -> Observation:
            found = await self.observe()
            return found if found.state is State.PENDING else Observation.ready(found.body)

        return (await self.context.until("the server to be idle", look)).body or None

    async def act(self, action: str, arguments: Body | None, version: str | None = None) -> Any:
        body = {action: arguments}
        return await self.nova.post("servers", self.id, "action", body=body, version=version)

    async def ports(self) -> list[Body]:
        """Return its ports from Neutron, oldest first. Nova's own list of addresses lags."""
        query = {"device_id": self.id}
        ports = await self.cloud.neutron.list("ports", key="ports", query=query)
        attached = [port for port in ports if port["device_id"] == self.id]
        return sorted(attached, key=lambda port: (port.get("created_at", ""), port["id"]))

    async def set_delete_on_termination(self, volume_id: str, value: bool) -> None:
        feature = f"Changing delete_on_termination of volume {volume_id}"
        await versions.require(self.cloud, "nova", FIRST_TO_CHANGE_FLAG, feature)
        body = {"volumeAttachment": {"volumeId": volume_id, "delete_on_termination": value}}
        await self.nova.put("servers", self.id, "os-volume_attachments", volume_id, body=body)
