"""Load balancers."""

from __future__ import annotations

import ipaddress
from collections.abc import Container, Iterable, Mapping
from typing import ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.neutron import base as neutron
from hotplate.resources.neutron import obstacles
from hotplate.resources.octavia import base, turns
from hotplate.resources.octavia.base import OctaviaObject
from hotplate.resources.octavia.turns import Fields, Frozen, Missing, Place
from hotplate.sdk import Attribute, Claim, Format, Holder, Properties, prop


class LoadBalancerProperties(Properties):
    name: str | None = base.name_prop()
    description: str = base.description_prop()
    admin_state_up: bool = base.admin_state_prop()
    vip_subnet: str = prop("The subnet on which it listens.", names="neutron.subnet")
    vip_address: str | None = prop("Its address on that subnet.", Format("ip_addr"))
    provider: str | None = prop("The provider that runs it, such as `amphora` or `ovn`.")
    flavor: str | None = prop("The Octavia flavor.", names="octavia.flavor")
    availability_zone: str | None = prop(
        "The Octavia availability zone.", names="octavia.availabilityzone"
    )
    tenant_id: str | None = prop(
        "The project that owns it. Only an administrator can name another.",
        names="keystone.project",
    )


class LoadBalancer(OctaviaObject[LoadBalancerProperties]):
    """An address on a subnet, whose listeners spread connections over the members of pools."""

    name = "OS::Octavia::LoadBalancer"
    kind = "octavia.loadbalancer"
    properties = LoadBalancerProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "flavor_id": Attribute("The id of the flavor.", "string"),
        "pools": Attribute("Its pools, each as a map with an `id`.", "list"),
        "vip_address": Attribute("Its address.", "string"),
        "vip_port_id": Attribute("The port with that address, for a floating IP.", "string"),
        "vip_subnet_id": Attribute("The id of the subnet of that address.", "string"),
    }
    moving_attributes = ("pools",)
    collection, envelope, listed_as = "lbaas/loadbalancers", "loadbalancer", "loadbalancers"
    renamed: ClassVar[Mapping[str, str]] = {
        "vip_subnet": "vip_subnet_id",
        "flavor": "flavor_id",
        "tenant_id": "project_id",
    }

    @classmethod
    def claims(cls, props: LoadBalancerProperties) -> Iterable[Claim]:
        if props.vip_address:
            address = ipaddress.ip_address(props.vip_address)
            yield Claim("octavia.address", f"{address} on subnet {props.vip_subnet}")

    @classmethod
    def lost_with(cls, props: LoadBalancerProperties, spoken_for: Container[str]) -> str | None:
        return None if props.vip_address else "its address"

    async def places(self) -> list[Place]:
        return [Place("loadbalancer", self.id)]

    async def delete(self) -> None:
        """Listeners and pools that others added keep it, unless they have no other way to go."""
        try:
            async with turns.turn(self.context, await self.places()):
                await super().delete()
        except Missing:
            return
        except Frozen:
            await self._delete_with_parts()

    async def _delete_with_parts(self) -> None:
        if body := await self.read():
            parts = base.ids(body["listeners"]) + base.ids(body["pools"])
            self.tell_of_strangers("listeners and pools", parts)
            with turns.repeated_if_busy():
                await self.api.delete(*self.path(), self.id, query={"cascade": "true"})

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "subnet", body["vip_subnet_id"], self.props.vip_subnet)

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting:
            body = await self.read() if self.context.physical_id else None
            return [
                Holder(kind, one, "a place in the load balancer")
                for kind in ("listener", "pool")
                for one in (base.ids(body[f"{kind}s"]) if body else ())
            ]
        if self.context.physical_id or not self.props.vip_address:
            return []
        subnet = await neutron.read(self.cloud.neutron, "subnets", self.props.vip_subnet) or {}
        wanted = [self.props.vip_address]
        return await obstacles.of_addresses(self.context, subnet.get("network_id"), wanted)
