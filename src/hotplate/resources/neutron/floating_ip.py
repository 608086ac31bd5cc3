"""Floating IPs."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.common.known import are_known
from hotplate.resources.neutron import base, forwarding, obstacles, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    Drift,
    Format,
    Holder,
    Invalid,
    Link,
    Properties,
    prop,
)


class FloatingIPProperties(Properties):
    floating_network: str = prop(
        "The external network to take the address from.",
        names="neutron.network",
        old_spellings=["floating_network_id"],
    )
    floating_subnet: str | None = prop(
        "The subnet of that network to take the address from.", names="neutron.subnet"
    )
    floating_ip_address: str | None = prop(
        "The address to take. Most clouds let only administrators choose.", Format("ip_addr")
    )
    port_id: str | None = prop(
        "The port that the address leads to.", names="neutron.port", update=True
    )
    fixed_ip_address: str | None = prop(
        "Which of the port's addresses it leads to.", Format("ip_addr"), update=True
    )
    dns_name: str | None = prop(
        "The name to publish in DNS. It cannot change later.", Format("rel_dns_name"), update=True
    )
    dns_domain: str | None = prop(
        "The zone to publish it in. It cannot change later.", Format("dns_domain"), update=True
    )
    value_specs: dict[str, Any] = base.value_specs_prop(update=False)

    def check(self) -> Iterator[Invalid]:
        if not self.given("port_id") and self.given("fixed_ip_address") and self.fixed_ip_address:
            yield Invalid("fixed_ip_address needs port_id.", ("fixed_ip_address",))
        yield from base.check_value_specs(self, self.value_specs)


class FloatingIP(NeutronObject[FloatingIPProperties]):
    """An address on an external network, which a router forwards to a port."""

    name = "OS::Neutron::FloatingIP"
    kind = "neutron.floating_ip"
    properties = FloatingIPProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "floating_ip_address": Attribute("The address.", "string"),
        "floating_network_id": Attribute("The id of the external network.", "string"),
        "fixed_ip_address": Attribute("The port's address that it leads to.", "string"),
        "port_id": Attribute("The id of the port that it leads to.", "string"),
        "router_id": Attribute("The id of the router that forwards it.", "string"),
        "tenant_id": base.TENANT_ID,
    }
    collection = forwarding.COLLECTION
    uncompared = frozenset({"port_id", "fixed_ip_address", "dns_name", "dns_domain"})
    moving_attributes = ("fixed_ip_address", "port_id", "router_id")
    holds_data = True  # The world knows the address, and a new one would differ.
    renamed: ClassVar[Mapping[str, str]] = {
        "floating_network": "floating_network_id",
        "floating_subnet": "subnet_id",
    }

    @classmethod
    def check_change(
        cls, old: FloatingIPProperties, new: FloatingIPProperties
    ) -> Iterator[Invalid]:
        for name in ("dns_name", "dns_domain"):
            if getattr(old, name) != getattr(new, name):
                message = f"Neutron cannot change {name}. Rename the resource to get a new address."
                yield Invalid(message, (name,))

    @classmethod
    def needs(cls, props: FloatingIPProperties) -> Iterable[Link]:
        if props.given("port_id"):
            yield relations.ROUTING
        yield relations.subnets_of(props.floating_network)

    @classmethod
    def lost_with(cls, props: FloatingIPProperties, spoken_for: Container[str]) -> str | None:
        return "its address"

    @classmethod
    def claims(cls, props: FloatingIPProperties) -> Iterable[Claim]:
        is_known = are_known(props, "floating_network", "floating_ip_address")
        if is_known and props.floating_ip_address:
            yield relations.address(props.floating_network, props.floating_ip_address)
        if props.port_id:
            yield forwarding.target(props.port_id, props.fixed_ip_address)

    @classmethod
    def claims_within(cls, props: FloatingIPProperties, physical_id: str) -> Iterable[Claim]:
        if props.given("port_id"):
            yield Claim(relations.USE_OF_FLOATING_IP, physical_id)

    @classmethod
    def detaches(cls, props: FloatingIPProperties, claim: Claim) -> str | None:
        return "port_id" if forwarding.is_freed_by_disassociating(claim) else None

    async def release(self, claim: Claim) -> None:
        if self.props.port_id:
            await forwarding.disassociate(self.neutron, self.id, [self.props.port_id], claim)

    async def update(self, change: Change[FloatingIPProperties]) -> None:
        # Only drift unsettles value_specs: a new value replaces it.
        specs = self.props.value_specs if "value_specs" in change else {}
        if specs and (due := base.differing(specs, await self.current())):
            await self.put(due)
        if "port_id" not in change and "fixed_ip_address" not in change:
            return
        if self.props.port_id:
            await forwarding.associate(
                self.neutron, self.id, self.props.port_id, self.props.fixed_ip_address
            )
        else:
            ports = [props.port_id for props in change.earlier if props.port_id]
            await forwarding.disassociate(self.neutron, self.id, ports)

    async def put(self, fields: Fields) -> Fields:
        """Neutron chooses the port's address anew in every write, and refuses if it has several."""
        now = await self.current()
        staying = (
            forwarding.pointing_at(now["port_id"], now["fixed_ip_address"])
            if now["port_id"]
            else {}
        )
        return await super().put(staying | fields)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        """Without `port_id`, where it leads is left to associations."""
        props = self.props
        elsewhere = forwarding.target_drift(body, props.port_id, props.fixed_ip_address)
        return await super().drift(body) + elsewhere

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting:
            return []
        context, props = self.context, self.props
        network, own = props.floating_network, context.physical_id
        taken = await obstacles.of_addresses(context, network, [props.floating_ip_address])
        return taken + await forwarding.rivals(
            self.neutron, own, network, props.port_id, props.fixed_ip_address
        )
