"""AWS::EC2::EIP and its association."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.resources.aws.layer import Layer
from hotplate.resources.aws.translation import Into
from hotplate.resources.common import adoption
from hotplate.resources.neutron import base, relations
from hotplate.resources.neutron.external import external_network
from hotplate.resources.neutron.floating_ip import FloatingIP
from hotplate.resources.neutron.floating_ip_association import FloatingIPAssociation
from hotplate.sdk import (
    Attribute,
    Context,
    Drift,
    Format,
    Invalid,
    OneOf,
    Properties,
    ResourceError,
    prop,
)


class EIPProperties(Properties):
    server: str | None = prop(
        "The instance that it leads to.", key="InstanceId", names="nova.server", update=True
    )
    domain: str | None = prop("Every address is fit for a VPC.", OneOf(["vpc"]), key="Domain")


class EIP(Layer[EIPProperties]):
    """A floating IP on the cloud's external network. A reference to it is the address."""

    name = "AWS::EC2::EIP"
    properties = EIPProperties
    attributes = {
        "AllocationId": Attribute("The id of the floating IP.", "string"),
        "floating_ip_address": Attribute("The address.", "string", hidden=True),
    }
    referenced_by = "floating_ip_address"
    native = FloatingIP
    becomes = {"InstanceId": Into("port_id")}

    @classmethod
    def replaced_by(cls, name: str, old: EIPProperties, new: EIPProperties) -> bool:
        return False

    async def look_up(self) -> Mapping[str, Any]:
        neutron, server, own = self.cloud.neutron, self.props.server, self.context.physical_id
        body = own and await base.read(neutron, "floatingips", adoption.require_uuid(own))
        network = body["floating_network_id"] if body else await external_network(self.cloud)
        port = await _port_of(self.context, server, body or None) if server else None
        return {"floating_network": network, "port_id": port}

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        drifts = await super().drift(body)
        if not (drifts and body["port_id"]):
            return drifts
        port = await base.read(self.cloud.neutron, "ports", body["port_id"]) or {}
        holder = port.get("device_id")
        found = holder if holder and holder != self.props.server else body["port_id"]
        return [dataclasses.replace(one, found=found) for one in drifts]

    async def attribute(self, name: str) -> Any:
        return self.id if name == "AllocationId" else await super().attribute(name)


class AssociationProperties(Properties):
    address: str | None = prop("The address.", Format("ip_addr"), key="EIP", update=True)
    allocation: str | None = prop(
        "The id of the floating IP, instead of EIP.", key="AllocationId", update=True
    )
    server: str | None = prop(
        "The instance that it leads to.", key="InstanceId", names="nova.server", update=True
    )
    port: str | None = prop(
        "The interface that it leads to, which outranks InstanceId.",
        key="NetworkInterfaceId",
        names="neutron.port",
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        if not (self.given("InstanceId") or self.given("NetworkInterfaceId")):
            yield Invalid("Give InstanceId or NetworkInterfaceId.")
        if bool(self.address) == bool(self.allocation):
            yield Invalid("Give one of EIP and AllocationId.")


class EIPAssociation(Layer[AssociationProperties]):
    """Points an EIP at an instance or an interface."""

    name = "AWS::EC2::EIPAssociation"
    properties = AssociationProperties
    native = FloatingIPAssociation
    becomes = {
        "AllocationId": Into("floatingip_id"),
        "EIP": Into("floatingip_id"),
        "InstanceId": Into("port_id"),
        "NetworkInterfaceId": Into("port_id"),
    }

    async def look_up(self) -> Mapping[str, Any]:
        props, neutron = self.props, self.cloud.neutron
        known_by = {"floating_ip_address": props.address} if props.address else {}
        found = await base.floating_ips(neutron, **known_by or {"id": str(props.allocation)})
        if len(found) != 1:
            count = "more than one" if found else "no"
            name = props.address or props.allocation
            raise ResourceError(f"The project has {count} floating IP {name}.")
        port = props.port or await _port_of(self.context, str(props.server), found[0])
        return {"floatingip_id": found[0]["id"], "port_id": port}


async def _port_of(context: Context, server: str, floating_ip: Mapping[str, Any] | None) -> str:
    """Return the port that it leads to already, or else the first that a router serves."""
    neutron = context.cloud.neutron
    ports = await base.matching(neutron, "ports", device_id=server)
    if not ports:
        raise ResourceError(f"The instance {server} has no network interface.")
    if floating_ip and any(port["id"] == floating_ip["port_id"] for port in ports):
        return str(floating_ip["port_id"])
    attached = await context.cloud.nova.get("servers", server, "os-interface")
    order = {one["port_id"]: place for place, one in enumerate(attached["interfaceAttachments"])}
    ports.sort(key=lambda port: order.get(port["id"], len(order)))
    for port in ports if len(ports) > 1 else ():
        beside = await base.matching(neutron, "ports", network_id=port["network_id"])
        if any(other["device_owner"] in relations.INTERFACE_OWNERS for other in beside):
            return str(port["id"])
    return str(ports[0]["id"])
