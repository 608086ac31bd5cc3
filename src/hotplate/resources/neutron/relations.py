"""The links and claims through which Neutron's types, and those that use them, meet."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence

from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.neutron import base
from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.spellings import canonical_ip, canonical_mac
from hotplate.sdk import Claim, Context, Link, Service

ROUTING = Link("routing")
ANY_SUBNET = Link("subnet", None)
INTERFACE = "neutron.router_interface"
INTERFACE_OWNERS = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)
USE_OF_FLOATING_IP = "neutron.use_of_floating_ip"


def subnets_of(network: str) -> Link:
    return Link("subnets", network)


def interfaces_of(router: str) -> Link:
    return Link("interfaces", router)


def rules_of(qos_policy: str) -> Link:
    """A port's assured rates are fixed when it is bound, so the rules must be there before."""
    return Link("qos_rules", qos_policy)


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


def gateway_id(router: str, network: str) -> str:
    """A gateway counts as an interface too. `interface_parts` finds no value in its id."""
    return f"{router}:{network}"


def ids_of_interface(port: Fields) -> list[str]:
    """Return each id that the interface which has this port may go by."""
    ways = [("port_id", port["id"]), *(("subnet_id", ip["subnet_id"]) for ip in port["fixed_ips"])]
    return [interface_id(port["device_id"], *way) for way in ways]


async def interface_ports(neutron: Service, router: str) -> list[Fields]:
    ports = await base.matching(neutron, "ports", device_id=router)
    return [port for port in ports if port["device_owner"] in INTERFACE_OWNERS]


async def subnet_of(neutron: Service, port_id: str, ip_address: str) -> str | None:
    port = await base.read(neutron, "ports", port_id)
    held = port["fixed_ips"] if port else []
    return next((ip["subnet_id"] for ip in held if ip["ip_address"] == ip_address), None)


async def leads_through(neutron: Service, floating_ip: Fields, interface: str) -> bool:
    """Whether the floating IP reaches a port through the router interface of this id."""
    router, _, value = interface_parts(interface)
    if floating_ip["router_id"] != router:
        return False
    if not value:
        return interface == gateway_id(router, floating_ip["floating_network_id"])
    forwards = floating_ip.get("port_forwardings", ())
    targets = [(one.get("internal_port_id"), one["internal_ip_address"]) for one in forwards]
    targets.append((floating_ip["port_id"], floating_ip["fixed_ip_address"]))
    reached = {await subnet_of(neutron, port, ip) for port, ip in targets if port}
    return not reached.isdisjoint(await _subnets_of_interface(neutron, interface))


async def routes_through(
    neutron: Service, routes: Sequence[Fields], router: str, interface: str
) -> list[Fields]:
    """Return those of a router's routes whose next hops lie behind this interface."""
    its_router, _, value = interface_parts(interface)
    if its_router != router or not routes:
        return []
    if value:
        return await _with_hops_on(neutron, routes, await _subnets_of_interface(neutron, interface))
    # Members may not see the subnets of a gateway, so it gets the routes that are left over.
    ports = await interface_ports(neutron, router)
    inner = [ip["subnet_id"] for port in ports for ip in port["fixed_ips"]]
    inward = await _with_hops_on(neutron, routes, inner)
    return [route for route in routes if route not in inward]


async def _subnets_of_interface(neutron: Service, interface: str) -> list[str]:
    _, field, value = interface_parts(interface)
    if field != "port_id":
        return [value]
    port = await base.read(neutron, "ports", value)
    return [ip["subnet_id"] for ip in port["fixed_ips"]] if port else []


async def _with_hops_on(
    neutron: Service, routes: Sequence[Fields], subnet_ids: Sequence[str]
) -> list[Fields]:
    subnets = [await base.read(neutron, "subnets", one) for one in subnet_ids]
    cidrs = [ipaddress.ip_network(subnet["cidr"]) for subnet in subnets if subnet]
    return [r for r in routes if any(ipaddress.ip_address(r["nexthop"]) in cidr for cidr in cidrs)]
