"""The links and claims through which Neutron's types, and those that use them, meet."""

from __future__ import annotations

from collections.abc import Sequence

from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.neutron import base
from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.spellings import canonical_ip, canonical_mac
from hotplate.sdk import Claim, Context, Link, Service

ROUTING = Link("routing")
ANY_SUBNET = Link("subnet", None)
INTERFACE_OWNERS = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)
USE_OF_FLOATING_IP = "neutron.use_of_floating_ip"


def subnets_of(network: str) -> Link:
    return Link("subnets", network)


def address(network: str, ip_address: str) -> Claim:
    """An address on a network, whether a port, a router's gateway or a floating IP holds it."""
    return Claim("neutron.address", f"{network} {canonical_ip(ip_address)}")


def without(fixed_ips: Sequence[Fields], claim: Claim) -> list[Fields]:
    """Return the addresses that are left when a claimed address, or a whole subnet, is given up."""
    leaving = claim.key.rpartition(" ")[2]
    return [ip for ip in fixed_ips if leaving not in (ip["subnet_id"], ip["ip_address"])]


def mac(network: str, mac_address: str) -> Claim:
    return Claim("neutron.mac", f"{network} {canonical_mac(mac_address)}")


def association_id(floating_ip: str, port: str) -> str:
    return f"{floating_ip}:{port}"


def makers_of_association(context: Context, floating_ip: str) -> list[str]:
    """Return the ids of what would make this floating IP's association the stack's."""
    return [floating_ip, *context.holders_of(Claim(USE_OF_FLOATING_IP, floating_ip))]


def association_is_leaving(context: Context, floating_ip: Fields) -> bool:
    """Whether the stack is about to delete this floating IP, or its association, or its port."""
    ids = [floating_ip["port_id"], *makers_of_association(context, floating_ip["id"])]
    return any(is_leaving(context, each) for each in ids)


def interface_id(router: str, field: str, value: str) -> str:
    """Return the id of a router's interface, where the field is `subnet_id` or `port_id`."""
    return f"{router}:{field}={value}"


def interface_parts(physical_id: str) -> tuple[str, str, str]:
    router, _, attachment = physical_id.partition(":")
    field, _, value = attachment.partition("=")
    return router, field, value


async def leads_through(neutron: Service, floating_ip: Fields, interface: str) -> bool:
    """Whether the floating IP reaches its port through the router interface of this id."""
    router, field, value = interface_parts(interface)
    if floating_ip["router_id"] != router:
        return False
    subnets = [value]
    if field == "port_id":
        port = await base.read(neutron, "ports", value)
        subnets = [ip["subnet_id"] for ip in port["fixed_ips"]] if port else []
    target = await base.read(neutron, "ports", floating_ip["port_id"])
    return target is not None and any(
        ip["subnet_id"] in subnets and ip["ip_address"] == floating_ip["fixed_ip_address"]
        for ip in target["fixed_ips"]
    )
