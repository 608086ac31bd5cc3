"""The server that a deployment is for, and whether its guest can still run anything."""

from __future__ import annotations

from hotplate.resources.common import servers
from hotplate.sdk import Context, ResourceError

SERVER_TYPES = ("OS::Nova::Server", "OS::Heat::DeployedServer")

_DELETED = ("DELETED", "SOFT_DELETED")
_NOT_RUNNING = ("SHUTOFF", "SUSPENDED", "PAUSED", "SHELVED", "SHELVED_OFFLOADED", "RESCUE", "ERROR")


class Target:
    def __init__(self, context: Context, server_id: str) -> None:
        self._context, self.id = context, server_id

    async def take_note(self) -> None:
        """Later, only a server that Nova once showed here counts as deleted when it shows none.

        Any other is outside Nova or in another region, or this stack has no cloud.
        """
        memo = self._context.memo
        if "is_in_nova" not in memo:
            try:
                cloud = self._context.cloud
            except ResourceError:
                return
            memo["is_in_nova"] = await servers.read(cloud, self.id) is not None

    async def is_gone(self) -> bool:
        """A guest's credential goes with its stack's record of the server."""
        context = self._context
        if await self._status() in _DELETED:
            return True
        return not (
            context.manages(self.id)
            or await context.deployments.is_in_a_stack(self.id, SERVER_TYPES)
        )

    async def obstacle(self) -> str | None:
        """Return why its guest cannot run anything just now, if it cannot."""
        if (status := await self._status()) in _NOT_RUNNING:
            return f"server {self.id} is {status}"
        return None

    async def _status(self) -> str | None:
        if not self._context.memo.get("is_in_nova"):
            return None
        server = await servers.read(self._context.cloud, self.id)
        return server["status"] if server else "DELETED"
