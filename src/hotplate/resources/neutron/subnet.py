"""Subnets."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.neutron import base, obstacles, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    Format,
    Holder,
    Invalid,
    Link,
    OneOf,
    Properties,
    Range,
    prop,
)

_IPV6_MODES = OneOf(["dhcpv6-stateful", "dhcpv6-stateless", "slaac"])


class AllocationPool(Properties):
    start: str = prop("The first address.", Format("ip_addr"))
    end: str = prop("The last address.", Format("ip_addr"))


class HostRoute(Properties):
    destination: str = prop("The addresses that the route leads to.", Format("net_cidr"))
    nexthop: str = prop("The address to send their traffic to.", Format("ip_addr"))


class SubnetProperties(Properties):
    network: str = prop("The network.", names="neutron.network", old_spellings=["network_id"])
    name: str | None = base.name_prop()
    cidr: str | None = prop("The range of addresses.", Format("net_cidr"))
    subnetpool: str | None = prop(
        "The pool to take a range from, instead of `cidr`.", names="neutron.subnetpool"
    )
    prefixlen: int | None = prop("The prefix length of the range from the pool.", Range(min=0))
    ip_version: int = prop("The IP version.", OneOf([4, 6]), default=4)
    gateway_ip: str | None = prop(
        "The gateway. The default is the range's first address, and null or an empty string "
        "means none.",
        if_null="",
        update=True,
    )
    allocation_pools: list[AllocationPool] | None = prop(
        "The addresses that Neutron may hand out. The default is all but the gateway.", update=True
    )
    enable_dhcp: bool = prop("Whether DHCP is served.", default=True, update=True)
    dns_nameservers: list[str] = prop("The name servers, in order.", default=[], update=True)
    host_routes: list[HostRoute] | None = prop("The routes that DHCP announces.", update=True)
    ipv6_address_mode: str | None = prop("How IPv6 addresses are assigned.", _IPV6_MODES)
    ipv6_ra_mode: str | None = prop("What Neutron's routers advertise for IPv6.", _IPV6_MODES)
    segment: str | None = prop(
        "The network's segment that it is on. Once set, it cannot change.",
        names="neutron.segment",
        update=True,
    )
    tags: list[str] | None = base.tags_prop()
    tenant_id: str | None = base.tenant_prop()
    value_specs: dict[str, Any] = base.value_specs_prop()

    def check(self) -> Iterator[Invalid]:
        if not self.given("cidr") and not self.given("subnetpool"):
            yield Invalid("Give cidr or subnetpool.")
        modes = [name for name in ("ipv6_address_mode", "ipv6_ra_mode") if self.given(name)]
        if modes and self.ip_version == 4:
            yield Invalid(f"{modes[0]} needs ip_version 6.", (modes[0],))
        if len(modes) == 2 and self.ipv6_address_mode != self.ipv6_ra_mode:
            yield Invalid("ipv6_address_mode and ipv6_ra_mode must be equal.", ("ipv6_ra_mode",))
        yield from base.exclusive(self, "cidr", "subnetpool")
        yield from base.exclusive(self, "cidr", "prefixlen")
        yield from base.check_value_specs(self, self.value_specs)
        if self.gateway_ip and not Format("ip_addr").allows(self.gateway_ip):
            yield Invalid("gateway_ip must be an IP address, or empty.", ("gateway_ip",))


class Subnet(NeutronObject[SubnetProperties]):
    """A range of IP addresses on a network."""

    name = "OS::Neutron::Subnet"
    kind = "neutron.subnet"
    properties = SubnetProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "allocation_pools": Attribute("The ranges that Neutron hands out.", "list"),
        "cidr": Attribute("The range of addresses.", "string"),
        "dns_nameservers": Attribute("The name servers.", "list"),
        "enable_dhcp": Attribute("Whether DHCP is served.", "boolean"),
        "gateway_ip": Attribute("The gateway, if there is one.", "string"),
        "host_routes": Attribute("The routes that DHCP announces.", "list"),
        "ip_version": Attribute("The IP version.", "integer"),
        "name": base.NAME,
        "network_id": Attribute("The id of the network.", "string"),
        "tenant_id": base.TENANT_ID,
    }
    collection = "subnets"
    renamed: ClassVar[Mapping[str, str]] = {
        "network": "network_id",
        "segment": "segment_id",
        "subnetpool": "subnetpool_id",
    }
    link_kinds = frozenset({"subnets", "subnet"})

    @classmethod
    def offers(cls, props: SubnetProperties) -> Iterable[Link]:
        yield relations.ANY_SUBNET
        yield relations.subnets_of(props.network)

    @classmethod
    def claims(cls, props: SubnetProperties) -> Iterable[Claim]:
        if props.cidr:
            cidr = ipaddress.ip_network(props.cidr, strict=False)
            span = int(cidr[0]), int(cidr[-1])
            yield Claim("neutron.cidr", f"{props.network} IPv{cidr.version}", span=span)

    @classmethod
    def check_change(cls, old: SubnetProperties, new: SubnetProperties) -> Iterator[Invalid]:
        if old.segment and new.segment != old.segment:
            yield Invalid("Neutron cannot take a subnet off its segment.", ("segment",))

    def fields(self, props: SubnetProperties) -> Fields:
        fields = super().fields(props) | {"ip_version": props.ip_version}
        if props.gateway_ip == "":
            fields["gateway_ip"] = None
        if not props.allocation_pools:
            fields.pop("allocation_pools", None)  # In templates, an empty list means the default.
        return fields

    async def finish(self) -> None:
        self._note_what_unset_means()
        await super().finish()

    def expected(self, body: Mapping[str, Any]) -> Fields:
        expected = super().expected(body)
        if not self.props.allocation_pools:
            expected.pop("allocation_pools", None)
        return expected

    async def holders(self, *, deleting: bool) -> list[Holder]:
        context, props = self.context, self.props
        if context.physical_id is None:
            if deleting or not (props.network and props.cidr):
                return []
            subnets = await base.matching(self.neutron, self.collection, network_id=props.network)
            return obstacles.overlapping(subnets, props.cidr, "the network")
        subnet = await base.read(self.neutron, self.collection, self.id)
        if subnet is None:
            return []
        if deleting:
            ports = await obstacles.ports_on(context, subnet["network_id"])
            on_it = [p for p in ports if any(ip["subnet_id"] == self.id for ip in p["fixed_ips"])]
            return await obstacles.users(context, on_it, "an address on the subnet")
        if props.gateway_ip is None or not base.differing({"gateway_ip": props.gateway_ip}, subnet):
            return []
        gateways = [subnet["gateway_ip"], props.gateway_ip]
        return await obstacles.of_addresses(context, subnet["network_id"], gateways)

    async def take_on(self, body: Fields) -> None:
        await super().take_on(body)
        self._note_what_unset_means()

    def _note_what_unset_means(self) -> None:
        """Heat empties these two when they are removed. But in a subnet that was made without one,
        removing it brings the default back, so that a rollback cannot cut its ports off.
        """
        emptied: Fields = {"gateway_ip": None, "allocation_pools": []}
        made_with = self.fields(self.props)
        self.context.memo["unset"] = {key: emptied[key] for key in emptied if key in made_with}

    async def defaults(self, change: Change[SubnetProperties], current: Fields) -> Fields:
        cidr = ipaddress.ip_network(current["cidr"])
        first = str(cidr[1] if cidr.version == 4 and cidr.num_addresses > 1 else cidr[0])
        unset: Fields = {"gateway_ip": first} | self.context.memo.get("unset", {})
        gateway = (unset | self.fields(self.props))["gateway_ip"]
        pools = {"allocation_pools": _all_but(gateway, current["cidr"])}
        return await super().defaults(change, current) | pools | unset

    async def changed_fields(self, change: Change[SubnetProperties], current: Fields) -> Fields:
        fields = await super().changed_fields(change, current)
        # Pools that Neutron worked out would otherwise hold the new gateway, which it refuses.
        if "gateway_ip" in fields and not self.props.allocation_pools:
            fields["allocation_pools"] = (await self.defaults(change, current))["allocation_pools"]
        return fields


def _all_but(gateway_ip: str | None, cidr: str) -> list[Fields]:
    """Return the allocation pools that Neutron gives a new subnet."""
    network = ipaddress.ip_network(cidr)
    first, last = int(network[0]), int(network[-1])
    if network.num_addresses > 2:
        first, last = first + 1, last - (network.version == 4)
    gateway = int(ipaddress.ip_address(gateway_ip)) if gateway_ip else -1
    ranges = [(first, last)]
    if first <= gateway <= last:
        ranges = [(first, gateway - 1), (gateway + 1, last)]
    address = type(network[0])
    return [
        {"start": str(address(start)), "end": str(address(end))}
        for start, end in ranges
        if start <= end
    ]
