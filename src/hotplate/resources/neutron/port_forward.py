"""Forwarding one port of a floating IP."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from hotplate.resources.common.known import are_known
from hotplate.resources.neutron import base, obstacles, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.sdk import Claim, Format, Holder, Link, OneOf, Properties, Range, ResourceError, prop


class PortForwardProperties(Properties):
    floating_ip: str = prop("The id of the floating IP, which must lead to no port as a whole.")
    protocol: str = prop(
        "The protocol.", OneOf(["tcp", "udp", "icmp", "icmp6", "sctp", "dccp"]), update=True
    )
    external_port: int = prop("The port number on the floating IP.", Range(1, 65535), update=True)
    # These two replace it, because Neutron deletes it when that port loses that address.
    internal_port: str = prop("The Neutron port that it leads to.", names="neutron.port")
    internal_ip_address: str = prop("Which of that port's addresses.", Format("ip_addr"))
    internal_port_number: int | None = prop(
        "The port number there. The default is `external_port`.", Range(1, 65535), update=True
    )

    def number(self) -> int:
        return self.internal_port_number or self.external_port


class FloatingIPPortForward(NeutronObject[PortForwardProperties]):
    """Forwards one port number of a floating IP to an address behind the router."""

    name = "OS::Neutron::FloatingIPPortForward"
    extension = "floating-ip-port-forwarding"
    properties = PortForwardProperties
    collection = "port_forwardings"
    not_fields = frozenset({"floating_ip"})
    renamed: ClassVar[Mapping[str, str]] = {
        "internal_port": "internal_port_id",
        "internal_port_number": "internal_port",
    }

    @classmethod
    def needs(cls, props: PortForwardProperties) -> Iterable[Link]:
        return [relations.ROUTING]

    @classmethod
    def claims(cls, props: PortForwardProperties) -> Iterable[Claim]:
        if are_known(props, "floating_ip"):
            # Several forwards can share the address, but none with an association.
            yield Claim(relations.USE_OF_FLOATING_IP, props.floating_ip, shareable=True)
            outside = f"{props.protocol} {props.external_port} of {props.floating_ip}"
            yield Claim("neutron.port_number", outside)
        inside = f"{props.number()} of {props.internal_ip_address} on {props.internal_port}"
        yield Claim("neutron.port_number", f"{props.protocol} {inside}")

    def path(self) -> Sequence[str]:
        if not self.props.floating_ip:
            raise ResourceError(
                "A port forward cannot have an external_id, which does not tell its floating IP."
            )
        return ["floatingips", self.props.floating_ip, self.collection]

    def fields(self, props: PortForwardProperties) -> Fields:
        protocol = "ipv6-icmp" if props.protocol == "icmp6" else props.protocol
        return super().fields(props) | {"protocol": protocol, "internal_port": props.number()}

    def expected(self, body: Mapping[str, Any]) -> Fields:
        fields = self.fields(self.props)
        written = {"protocol": fields["protocol"], "internal_port_number": fields["internal_port"]}
        return super().expected(body) | written

    async def find(self) -> str | None:
        return await super().find() if await self._floating_ip() else None

    async def finish(self) -> None:
        await self._note_the_way()
        await super().finish()

    async def take_on(self, body: Fields) -> None:
        await self._note_the_way()

    def needs_for_deletion(self) -> Iterable[str]:
        """It cannot let go of these, so it goes first when one of them must."""
        return [self.props.floating_ip, *self.context.memo.get("interfaces", ())]

    async def holders(self, *, deleting: bool) -> list[Holder]:
        props = self.props
        address = await self._floating_ip() if props.floating_ip and not deleting else None
        if address is None:
            return []
        if address["port_id"]:
            return [Holder("port", address["port_id"], "the whole floating IP")]
        place = {key: self.fields(props)[key] for key in ("protocol", "external_port")}
        holds = f"{props.protocol} {props.external_port} of the floating IP"
        return [
            Holder("port forward", one["id"], holds)
            for one in await self.matching(place)
            if one["id"] != self.context.physical_id
        ] + [
            obstacles.floating_ip(one, f"the port {props.internal_port}")
            for one in await base.floating_ips(self.neutron, port_id=props.internal_port)
        ]

    async def _floating_ip(self) -> Fields | None:
        return await base.read(self.neutron, "floatingips", self.props.floating_ip)

    async def _note_the_way(self) -> None:
        """Note each id under which a stack may know the router's interfaces that it runs over."""
        address, props = await self._floating_ip(), self.props
        if not (address and (router := address["router_id"])):
            return
        subnet = await relations.subnet_of(
            self.neutron, props.internal_port, props.internal_ip_address
        )
        ids = [relations.gateway_id(router, address["floating_network_id"])]
        for port in await relations.interface_ports(self.neutron, router):
            if any(ip["subnet_id"] == subnet for ip in port["fixed_ips"]):
                ids += relations.ids_of_interface(port)
        self.context.memo["interfaces"] = ids
