"""The floating IPs that Nova once had, as old templates name them. Neutron does the work."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from typing import Any, ClassVar

from hotplate.resources.common import adoption, servers
from hotplate.resources.common.known import are_known
from hotplate.resources.neutron import base, fixed_ips, floating_ip_association, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.resources.neutron.external import external_network
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    Drift,
    Holder,
    Link,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    prop,
)

_TARGET = "neutron.floating_ip_on_server"
_FREED_BY_DISASSOCIATING = (
    _TARGET,
    relations.USE_OF_FLOATING_IP,
    relations.INTERFACE,
    "neutron.floating_ip",
    "neutron.router",
    "nova.server",
)


class FloatingIPProperties(Properties):
    pool: str | None = prop(
        "The external network. The default is the cloud's default one, or its only one.",
        names="neutron.network",
    )


class FloatingIP(NeutronObject[FloatingIPProperties]):
    """An address on an external network. New templates use `OS::Neutron::FloatingIP`."""

    name = "OS::Nova::FloatingIP"
    support = "HIDDEN"
    kind = "neutron.floating_ip"
    properties = FloatingIPProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "ip": Attribute("The address.", "string"),
        "pool": Attribute("The id of the external network.", "string"),
    }
    collection = "floatingips"
    holds_data = True  # The world knows the address, and a new one would differ.
    renamed: ClassVar[Mapping[str, str]] = {
        "pool": "floating_network_id",
        "ip": "floating_ip_address",
    }

    @classmethod
    def needs(cls, props: FloatingIPProperties) -> Iterable[Link]:
        return [relations.subnets_of(props.pool)] if props.pool else []

    @classmethod
    def lost_with(cls, props: FloatingIPProperties, spoken_for: Container[str]) -> str | None:
        return "its address"

    async def prepare(self) -> None:
        pool = self.props.pool or await external_network(self.cloud, "Name one as pool.")
        self.context.memo["pool"] = pool

    async def post(self, fields: Fields) -> str:
        return await super().post(fields | {"floating_network_id": self.context.memo["pool"]})

    async def attribute(self, name: str) -> Any:
        return await super().attribute(self.renamed.get(name, name))


class AssociationProperties(Properties):
    floating_ip: str = prop("The id of the floating IP.", update=True)
    server_id: str = prop(
        "The server, to whose first IPv4 address it leads.", names="nova.server", update=True
    )


class FloatingIPAssociation(ResourceType[AssociationProperties]):
    """Points a floating IP at a server. New templates use `OS::Neutron::FloatingIPAssociation`."""

    name = "OS::Nova::FloatingIPAssociation"
    service = "neutron"
    support = "HIDDEN"
    kind = "neutron.floating_ip_association"
    properties = AssociationProperties
    marked = False

    @classmethod
    def needs(cls, props: AssociationProperties) -> Iterable[Link]:
        return [relations.ROUTING]

    @classmethod
    def claims(cls, props: AssociationProperties) -> Iterable[Claim]:
        if are_known(props, "floating_ip"):
            yield Claim(relations.USE_OF_FLOATING_IP, props.floating_ip)
        yield Claim(_TARGET, f"with id {props.server_id}", shareable=True)

    @classmethod
    def detaches(cls, props: AssociationProperties, claim: Claim) -> str | None:
        return "server_id" if claim.kind in _FREED_BY_DISASSOCIATING else None

    @property
    def _with_port(self) -> floating_ip_association.FloatingIPAssociation:
        """The same association in Neutron's terms. It shares this one's id and memo."""
        plain = {"floatingip_id": self.props.floating_ip, **self.context.memo.get("target", {})}
        props = floating_ip_association.AssociationProperties.restore(plain)
        return floating_ip_association.FloatingIPAssociation(self.context, props)

    async def prepare(self) -> None:
        await self._choose_target()
        await self._with_port.prepare()

    async def create(self) -> str:
        return await base.despite_conflicts(self.context, self._with_port.create)

    async def find(self) -> str | None:
        return await self._with_port.find()

    async def observe(self) -> Observation:
        return await self._with_port.observe()

    async def update(self, change: Change[AssociationProperties]) -> None:
        await self._choose_target()
        await self._with_port.update(Change(frozenset({"port_id"}), []))

    async def release(self, claim: Claim) -> None:
        await self._with_port.release(claim)

    async def delete(self) -> None:
        await self._with_port.delete()

    async def observe_deletion(self) -> Observation:
        return await self._with_port.observe_deletion()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(self.props.floating_ip)
        await self._choose_target()
        return await self._with_port.adopt(data)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        """One that leads to another port, or to none, is gone. But the port may have moved."""
        port = await base.read(self.cloud.neutron, "ports", body["port_id"]) if body else None
        has_moved = port and port["device_id"] != self.props.server_id
        return [Drift("server_id", port["device_id"])] if port and has_moved else []

    async def holders(self, *, deleting: bool) -> list[Holder]:
        return await self._with_port.holders(deleting=deleting)

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    async def _choose_target(self) -> None:
        """Choose the address that it leads to already, or else the server's first."""
        neutron, server_id = self.cloud.neutron, self.props.server_id
        server = await servers.read(self.cloud, server_id) or {}
        order = [one["addr"] for some in server.get("addresses", {}).values() for one in some]
        now = await base.read(neutron, "floatingips", self.props.floating_ip) or {}
        targets = [
            {"port_id": port["id"], "fixed_ip_address": address}
            for port in await base.matching(neutron, "ports", device_id=server_id)
            for address in fixed_ips.ipv4_addresses(port["fixed_ips"])
        ]
        if not targets:
            raise ResourceError(f"The server {server_id} has no IPv4 address.")

        def rank(target: Fields) -> tuple[bool, int]:
            address = target["fixed_ip_address"]
            return not target.items() <= now.items(), [*order, address].index(address)

        self.context.memo["target"] = min(targets, key=rank)
