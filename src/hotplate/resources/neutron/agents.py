"""Scheduling a network or a router onto chosen agents, which only an administrator can do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus

from hotplate.sdk import CloudError, Service


@dataclass(frozen=True, slots=True)
class Scheduler:
    collection: str
    agents: str  # The path under which an object's agents are listed.
    hosted: str  # The path under which an agent's objects are listed.
    id_field: str

    async def schedule(
        self, neutron: Service, object_id: str, wanted: Sequence[str], earlier: Sequence[str] = ()
    ) -> None:
        """Leave the object on exactly the wanted agents. With none wanted, undo only the earlier
        choices: the rest are Neutron's own.
        """
        if not wanted and not earlier:
            return
        hosting = await self._hosting(neutron, object_id)
        # Removals come first, because a plain router can be on one agent only.
        for agent in hosting:
            if agent not in wanted and (wanted or agent in earlier):
                await neutron.delete("agents", agent, self.hosted, object_id)
        for agent in dict.fromkeys(wanted):
            if agent not in hosting:
                await neutron.post("agents", agent, self.hosted, body={self.id_field: object_id})

    async def others(
        self, neutron: Service, object_id: str, wanted: Sequence[str]
    ) -> list[str] | None:
        """Return its agents if they are not the wanted ones, and the caller may see them."""
        try:
            hosting = await self._hosting(neutron, object_id) if wanted else []
        except CloudError as error:
            if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                return None
            raise
        return None if set(hosting) == set(wanted) else hosting

    async def _hosting(self, neutron: Service, object_id: str) -> list[str]:
        found = await neutron.list(self.collection, object_id, self.agents, key="agents")
        return [agent["id"] for agent in found]


DHCP = Scheduler("networks", "dhcp-agents", "dhcp-networks", "network_id")
L3 = Scheduler("routers", "l3-agents", "l3-routers", "router_id")
