"""Provider networks and segments: what ties a network to the operator's wires."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from hotplate.resources.neutron import base, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.resources.neutron.net import Net, Network
from hotplate.sdk import (
    Attribute,
    Claim,
    Drift,
    Format,
    Holder,
    Invalid,
    Link,
    OneOf,
    Properties,
    Range,
    Service,
    prop,
)

_NETWORK_TYPES = OneOf(["local", "vlan", "vxlan", "gre", "geneve", "flat"])
_FIXED = ("network_type", "physical_network", "availability_zone_hints")
_ADVICE = "Only an administrator can make one, and the cloud must have its type and its wires."


class ProviderNetProperties(Properties):
    network_type: str = prop(
        "How its traffic is carried. It cannot change later.", _NETWORK_TYPES, update=True
    )
    physical_network: str | None = prop(
        "The operator's name for the wires of a flat or VLAN network. It cannot change later.",
        update=True,
    )
    segmentation_id: str | None = prop(
        "The VLAN or tunnel id. Without one, Neutron chooses. Only a VLAN's can change.",
        update=True,
    )
    name: str | None = base.name_prop()
    admin_state_up: bool = prop("Whether the network is switched on.", default=True, update=True)
    shared: bool = prop("Whether every project may use it.", default=True, update=True)
    router_external: bool = prop(
        "Whether routers' gateways and floating IPs can be on it.", default=False, update=True
    )
    port_security_enabled: bool | None = prop("The default for its new ports.", update=True)
    dns_domain: str | None = prop("The DNS zone of its ports.", Format("dns_domain"), update=True)
    availability_zone_hints: list[str] | None = prop(
        "The zones to run its DHCP service in. They cannot change later.", update=True
    )
    tags: list[str] | None = base.tags_prop()
    tenant_id: str | None = base.tenant_prop()

    def number(self) -> int | None:
        return int(self.segmentation_id) if self.segmentation_id else None

    def check(self) -> Iterator[Invalid]:
        if self.segmentation_id and not self.segmentation_id.isdecimal():
            yield Invalid("segmentation_id must be a whole number.", ("segmentation_id",))
        else:
            yield from _check_place(self.network_type, self.physical_network, self.number())


class ProviderNet(Network[ProviderNetProperties]):
    """A network on a physical network, VLAN or tunnel that an administrator chooses. Unless told
    otherwise, it is shared with every project.
    """

    name = "OS::Neutron::ProviderNet"
    extension = "provider"
    properties = ProviderNetProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        name: Net.attributes[name] for name in ("segments", "status", "subnets")
    }
    renamed: ClassVar[Mapping[str, str]] = {
        "network_type": "provider:network_type",
        "physical_network": "provider:physical_network",
        "segmentation_id": "provider:segmentation_id",
        "router_external": "router:external",
    }
    uncompared = frozenset(_FIXED)
    advice = _ADVICE

    @classmethod
    def check_change(
        cls, old: ProviderNetProperties, new: ProviderNetProperties
    ) -> Iterator[Invalid]:
        changed = [n for n in _FIXED if (getattr(old, n) or None) != (getattr(new, n) or None)]
        if new.network_type != "vlan" and new.number() not in (None, old.number()):
            changed.append("segmentation_id")
        for name in changed:
            message = f"Neutron cannot change {name}. Rename the resource to get a new network."
            yield Invalid(message, (name,))

    @classmethod
    def claims(cls, props: ProviderNetProperties) -> Iterable[Claim]:
        return _place(props.network_type, props.physical_network, props.number())

    def fields(self, props: ProviderNetProperties) -> Fields:
        fields = super().fields(props) | {"shared": props.shared}
        fields["provider:segmentation_id"] = props.number()
        return {k: v for k, v in fields.items() if v or not k.startswith("provider:")}

    def expected(self, body: Mapping[str, Any]) -> Fields:
        return {name: value for name, value in super().expected(body).items() if value != ""}

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return [
            replace(one, found=str(one.found or "")) if one.name == "segmentation_id" else one
            for one in await super().drift(body)
        ]

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting:
            return await super().holders(deleting=True)
        found = await _networks_on(self.neutron, self.claims(self.props))
        return [one for one in found if one.id != self.context.physical_id]


class SegmentProperties(Properties):
    network: str = prop("The network that it is part of.", names="neutron.network")
    network_type: str = prop("How its traffic is carried.", _NETWORK_TYPES)
    physical_network: str | None = prop("The operator's name for a flat or VLAN segment's wires.")
    segmentation_id: int | None = prop(
        "The VLAN or tunnel id. Without one, Neutron chooses.", Range(min=1)
    )
    name: str | None = base.name_prop()
    description: str | None = base.description_prop()

    def check(self) -> Iterator[Invalid]:
        return _check_place(self.network_type, self.physical_network, self.segmentation_id)


class Segment(NeutronObject[SegmentProperties]):
    """One layer 2 part of a routed provider network. For administrators."""

    name = "OS::Neutron::Segment"
    extension = "segment"
    kind = "neutron.segment"
    properties = SegmentProperties
    collection = "segments"
    renamed: ClassVar[Mapping[str, str]] = {"network": "network_id"}
    link_kinds = frozenset({"subnets"})
    advice = _ADVICE

    @classmethod
    def offers(cls, props: SegmentProperties) -> Iterable[Link]:
        yield relations.subnets_of(props.network)  # A port may be bound to it.

    @classmethod
    def claims(cls, props: SegmentProperties) -> Iterable[Claim]:
        return _place(props.network_type, props.physical_network, props.segmentation_id)

    def fields(self, props: SegmentProperties) -> Fields:
        fields = super().fields(props)
        return {key: value for key, value in fields.items() if value or key != "physical_network"}

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if self.context.physical_id is None:
            return [] if deleting else await _networks_on(self.neutron, self.claims(self.props))
        subnets = await base.matching(self.neutron, "subnets", segment_id=self.id)
        return [Holder("subnet", s["id"], "the segment", s["name"]) for s in subnets if deleting]


def _check_place(network_type: str, physical: str | None, number: int | None) -> Iterator[Invalid]:
    if network_type in ("flat", "local") and number is not None:
        yield Invalid("A flat or local network has no segmentation_id.", ("segmentation_id",))
    if network_type == "vlan" and number is not None and not 1 <= number <= 4094:
        yield Invalid("A VLAN's segmentation_id must be from 1 to 4094.", ("segmentation_id",))
    if network_type not in ("flat", "vlan") and physical:
        message = "Only a flat or VLAN network has a physical_network."
        yield Invalid(message, ("physical_network",))
    if not physical and (network_type == "flat" or (network_type == "vlan" and number)):
        yield Invalid("A flat network, or a VLAN with a segmentation_id, needs physical_network.")


def _place(network_type: str, physical: str | None, number: int | None) -> list[Claim]:
    if network_type != "flat" and not number:
        return []  # Neutron chooses a free one.
    parts = [network_type, number, physical and f"on {physical}"]
    return [Claim("neutron.wire", " ".join(str(part) for part in parts if part))]


async def _networks_on(neutron: Service, places: Iterable[Claim]) -> list[Holder]:
    keys = [f"provider:{key}" for key in ("network_type", "physical_network", "segmentation_id")]
    return [
        Holder("network", network["id"], f"the {place}", network["name"])
        for place in places
        for network in await base.matching(neutron, "networks")
        for segment in network.get("segments") or [network]
        if place in _place(*map(segment.get, keys))
    ]
