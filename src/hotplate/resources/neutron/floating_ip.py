"""Floating IPs, and their association with a port."""

from __future__ import annotations

import ipaddress
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.common.known import are_known
from hotplate.resources.neutron import base, obstacles, relations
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
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    Service,
    State,
    prop,
)

_COLLECTION = "floatingips"
_TARGET = "neutron.floating_ip_on_port"
_WHAT_AN_ASSOCIATION_NEEDS = ("neutron.port", "neutron.router", "neutron.router_interface")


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
    collection = _COLLECTION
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
            yield _target(props.port_id, props.fixed_ip_address)

    @classmethod
    def claims_within(cls, props: FloatingIPProperties, physical_id: str) -> Iterable[Claim]:
        if props.given("port_id"):
            yield Claim(relations.USE_OF_FLOATING_IP, physical_id)

    @classmethod
    def detaches(cls, props: FloatingIPProperties, claim: Claim) -> str | None:
        return "port_id" if _is_freed_by_disassociating(claim) else None

    async def release(self, claim: Claim) -> None:
        if self.props.port_id:
            await _disassociate(self.neutron, self.id, [self.props.port_id], claim)

    async def update(self, change: Change[FloatingIPProperties]) -> None:
        # Only drift unsettles value_specs: a new value replaces it.
        specs = self.props.value_specs if "value_specs" in change else {}
        if specs and (due := base.differing(specs, await self.current())):
            await self.put(due)
        if "port_id" not in change and "fixed_ip_address" not in change:
            return
        if self.props.port_id:
            await _associate(self.neutron, self.id, self.props.port_id, self.props.fixed_ip_address)
        else:
            ports = [props.port_id for props in change.earlier if props.port_id]
            await _disassociate(self.neutron, self.id, ports)

    async def put(self, fields: Fields) -> Fields:
        """Neutron chooses the port's address anew in every write, and refuses if it has several."""
        now = await self.current()
        staying = _pointing_at(now["port_id"], now["fixed_ip_address"]) if now["port_id"] else {}
        return await super().put(staying | fields)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        """Without `port_id`, where it leads is left to associations."""
        props = self.props
        elsewhere = _target_drift(body, props.port_id, props.fixed_ip_address)
        return await super().drift(body) + elsewhere

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting:
            return []
        context, props = self.context, self.props
        network, own = props.floating_network, context.physical_id
        taken = await obstacles.of_addresses(context, network, [props.floating_ip_address])
        return taken + await _rivals(
            self.neutron, own, network, props.port_id, props.fixed_ip_address
        )


class AssociationProperties(Properties):
    floatingip_id: str = prop("The id of the floating IP.", update=True)
    port_id: str = prop("The port that it leads to.", names="neutron.port", update=True)
    fixed_ip_address: str | None = prop(
        "Which of the port's addresses it leads to.", Format("ip_addr"), update=True
    )


class FloatingIPAssociation(ResourceType[AssociationProperties]):
    """Points a floating IP that exists already at a port."""

    name = "OS::Neutron::FloatingIPAssociation"
    service = "neutron"
    kind = "neutron.floating_ip_association"
    properties = AssociationProperties
    marked = False

    @classmethod
    def needs(cls, props: AssociationProperties) -> Iterable[Link]:
        return [relations.ROUTING]

    @classmethod
    def claims(cls, props: AssociationProperties) -> Iterable[Claim]:
        if are_known(props, "floatingip_id"):
            yield Claim(relations.USE_OF_FLOATING_IP, props.floatingip_id)
        yield _target(props.port_id, props.fixed_ip_address)

    @classmethod
    def detaches(cls, props: AssociationProperties, claim: Claim) -> str | None:
        freed = _is_freed_by_disassociating(claim) or claim.kind == FloatingIP.kind
        return "port_id" if freed else None

    async def prepare(self) -> None:
        self.context.memo["existed"] = await self._is_in_place()
        await self._tell_if_taken()

    async def create(self) -> str:
        props = self.props
        fields = _pointing_at(props.port_id, props.fixed_ip_address)
        await base.write(self.cloud.neutron, _COLLECTION, props.floatingip_id, fields)
        return relations.association_id(props.floatingip_id, props.port_id)

    async def find(self) -> str | None:
        found = relations.association_id(self.props.floatingip_id, self.props.port_id)
        if self.context.memo.get("existed") or self.context.is_recorded(found):
            return None
        return found if await self._is_in_place() else None

    async def observe(self) -> Observation:
        for floating_ip, port in reversed(self._pairs()):
            body = await base.read(self.cloud.neutron, _COLLECTION, floating_ip)
            if body and body["port_id"] == port:
                return Observation.ready(body)
        # One that was released is not lost: an update is due to point it again.
        return Observation.ready() if self.context.memo.get("released") else Observation.gone()

    async def update(self, change: Change[AssociationProperties]) -> None:
        props, memo = self.props, self.context.memo
        wanted = [props.floatingip_id, props.port_id]
        earlier = [pair for pair in self._pairs() if pair != wanted]
        await self._tell_if_taken([port for _, port in earlier])
        memo["pairs"] = [*earlier, wanted]
        await self.context.save()
        # A port's address takes one floating IP, so another one has to leave first.
        for floating_ip, port in earlier:
            if floating_ip != props.floatingip_id:
                await _disassociate(self.cloud.neutron, floating_ip, [port])
        await _associate(
            self.cloud.neutron, props.floatingip_id, props.port_id, props.fixed_ip_address
        )
        memo.update(pairs=[wanted], released=False)

    async def release(self, claim: Claim) -> None:
        self.context.memo["released"] = True
        await self.context.save()
        still_joined = [
            [floating_ip, port]
            for floating_ip, port in self._pairs()
            if not await _disassociate(self.cloud.neutron, floating_ip, [port], claim)
        ]
        # What it hands over is forgotten, or deleting it would undo its successor's work. What it
        # only gets out of the way is not: a port that is being readdressed may put that back.
        if claim.kind not in _WHAT_AN_ASSOCIATION_NEEDS:
            self.context.memo["pairs"] = still_joined

    async def delete(self) -> None:
        for floating_ip, port in self._pairs():
            await _disassociate(self.cloud.neutron, floating_ip, [port])

    async def observe_deletion(self) -> Observation:
        found = await self.observe()
        if found.state is State.READY and found.body:
            return Observation.pending("the floating IP still leads to the port")
        return Observation.ready()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat's id for it is the number of a row in its own database, so the properties count."""
        floating_ip, port = adoption.require_uuid(self.props.floatingip_id), self.props.port_id
        if not await self._is_in_place():
            raise ResourceError(f"The floating IP {floating_ip} does not lead to port {port}.")
        return relations.association_id(floating_ip, port)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        """One that leads to another port, or to none, is gone."""
        return _target_drift(body, self.props.port_id, self.props.fixed_ip_address) if body else []

    async def holders(self, *, deleting: bool) -> list[Holder]:
        props, neutron = self.props, self.cloud.neutron
        if deleting or not props.floatingip_id:
            return []
        own = await base.read(neutron, _COLLECTION, props.floatingip_id)
        if own is None:
            return []
        network = own["floating_network_id"]
        return await _rivals(neutron, own["id"], network, props.port_id, props.fixed_ip_address)

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    def _pairs(self) -> list[list[str]]:
        """Return each floating IP and port that it may have joined. The id names the first."""
        floating_ip, _, port = self.id.partition(":")
        return list(self.context.memo.get("pairs", [[floating_ip, port]]))

    async def _tell_if_taken(self, own_ports: Sequence[str] = ()) -> None:
        """Moving an address from one stack to another is what this type is often used for."""
        body = await base.read(self.cloud.neutron, _COLLECTION, self.props.floatingip_id)
        if body and body["port_id"] not in (None, self.props.port_id, *own_ports):
            address, port = body["floating_ip_address"], body["port_id"]
            self.context.note(f"Taking {address} away from port {port}. It will not be given back.")

    async def _is_in_place(self) -> bool:
        body = await base.read(self.cloud.neutron, _COLLECTION, self.props.floatingip_id)
        wanted = _pointing_at(self.props.port_id, self.props.fixed_ip_address)
        return body is not None and wanted.items() <= body.items()


def _target(port: str, fixed_ip_address: str | None) -> Claim:
    # Shareable, because an address takes one floating IP from each external network.
    number = int(ipaddress.ip_address(fixed_ip_address)) if fixed_ip_address else None
    return Claim(_TARGET, port, shareable=True, span=None if number is None else (number, number))


def _is_freed_by_disassociating(claim: Claim) -> bool:
    return claim.kind in (relations.USE_OF_FLOATING_IP, _TARGET, *_WHAT_AN_ASSOCIATION_NEEDS)


def _pointing_at(port: str, fixed_ip_address: str | None) -> Fields:
    return {"port_id": port} | ({"fixed_ip_address": fixed_ip_address} if fixed_ip_address else {})


def _target_drift(
    floating_ip: Mapping[str, Any], port: str | None, fixed_ip_address: str | None
) -> list[Drift]:
    wanted = _pointing_at(port, fixed_ip_address) if port else {}
    return [Drift(name, floating_ip[name]) for name in base.differing(wanted, floating_ip)][:1]


async def _rivals(
    neutron: Service, own: str | None, network: str, port: str | None, fixed_ip_address: str | None
) -> list[Holder]:
    """An address of a port takes one floating IP from each external network."""
    return [
        obstacles.floating_ip(one, f"the address {one['fixed_ip_address']} of port {port}")
        for one in (await base.floating_ips(neutron, port_id=port) if port else ())
        if one["id"] != own and one["floating_network_id"] == network
        if not fixed_ip_address or one["fixed_ip_address"] == fixed_ip_address
    ]


async def _associate(
    neutron: Service, floating_ip: str, port: str, fixed_ip_address: str | None
) -> None:
    body = await base.read(neutron, _COLLECTION, floating_ip)
    if body is None:
        raise ResourceError(f"The floating IP {floating_ip} does not exist.")
    wanted = _pointing_at(port, fixed_ip_address)
    if not wanted.items() <= body.items():
        await base.write(neutron, _COLLECTION, floating_ip, wanted)


async def _disassociate(
    neutron: Service, floating_ip: str, ports: list[str], to_free: Claim | None = None
) -> bool:
    """Take the floating IP off these ports, and return False if the claim does not call for it.

    If it has been pointed elsewhere, it stays there.
    """
    body = await base.read(neutron, _COLLECTION, floating_ip)
    if body is None or body["port_id"] not in ports:
        return True
    if to_free and not await _holds(neutron, body, to_free):
        return False
    await base.write(neutron, _COLLECTION, floating_ip, {"port_id": None})
    return True


async def _holds(neutron: Service, floating_ip: Fields, claim: Claim) -> bool:
    """Whether the association is in the claim's way. Links join it to every router in a stack."""
    if claim.kind == "neutron.router":
        return bool(floating_ip["router_id"] == claim.key)
    if claim.kind != "neutron.router_interface":
        return True
    return await relations.leads_through(neutron, floating_ip, claim.key)
