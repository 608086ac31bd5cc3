"""Who holds an address, a port or a place on a network, for `hotplate why`."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Iterable

from hotplate.resources.common import obstacles
from hotplate.resources.neutron import base, relations
from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.spellings import canonical_ip, canonical_mac
from hotplate.sdk import Context, Holder

_GO_WITH_THEIR_NETWORK = ("network:dhcp", "network:distributed", "network:floatingip_agent_gateway")


async def device_of(context: Context, port: Fields, holds: str) -> Holder | None:
    owner, device = port["device_owner"], port["device_id"]
    if not device:
        return None
    if owner.startswith("compute:"):
        return await obstacles.server(context.cloud, device, holds)
    if owner == "network:floatingip":
        return Holder("floating IP", device, holds)
    if owner in (*relations.INTERFACE_OWNERS, "network:router_gateway"):
        router = await base.read(context.cloud.neutron, "routers", device) or {}
        return Holder("router", device, holds, router.get("name", ""))
    return Holder("device", device, holds, owner)


async def behind(context: Context, port: Fields, holds: str) -> Holder:
    """Name what a user would act on: the stack's resource, or else whatever has the port."""
    if recorded := _recorded_interface(context, port):
        return Holder("router interface", recorded, holds)
    through = f"{holds}, through port {port['id']}"
    device = None if context.peer(port["id"]) else await device_of(context, port, through)
    return device or Holder("port", port["id"], holds, port["name"])


async def users(context: Context, ports: Iterable[Fields], holds: str) -> list[Holder]:
    staying = (port for port in ports if port["device_owner"] not in _GO_WITH_THEIR_NETWORK)
    return [await behind(context, port, holds) for port in staying]


async def ports_on(context: Context, network: str) -> list[Fields]:
    return await base.matching(context.cloud.neutron, "ports", network_id=network)


async def of_addresses(
    context: Context, network: str | None, ips: Iterable[str | None], mac: str | None = None
) -> list[Holder]:
    """The resource's own object, and the ports that it has, are not in its way."""
    wanted = {canonical_ip(ip): ip for ip in ips if ip}
    if not network or not (wanted or mac):
        return []
    own, found = context.physical_id, []
    for port in await ports_on(context, network):
        if own in (port["id"], port["device_id"]) or port["device_owner"] == "network:floatingip":
            continue
        held = [wanted[ip["ip_address"]] for ip in port["fixed_ips"] if ip["ip_address"] in wanted]
        found += [await behind(context, port, f"the address {ip}") for ip in held]
        if mac and port["mac_address"] == canonical_mac(mac):
            found.append(await behind(context, port, f"the MAC address {mac}"))
    # Members are not shown the ports of their floating IPs.
    return found + [
        floating_ip(one, f"the address {wanted[one['floating_ip_address']]}")
        for one in (await base.floating_ips(context.cloud.neutron, floating_network_id=network))
        if one["floating_ip_address"] in wanted and one["id"] != own
    ]


async def of_port(context: Context, port_id: str, but: str | None) -> list[Holder]:
    """Return the device that has the port, unless that is `but`."""
    port = await base.read(context.cloud.neutron, "ports", port_id)
    if port is None or port["device_id"] == but:
        return []
    device = await device_of(context, port, f"the port {port_id}")
    return [device] if device else []


async def trunks_with(context: Context, port_ids: Collection[str]) -> list[Holder]:
    """Return the trunks, but for the resource's own, that have one of these ports."""
    return [
        Holder("trunk", trunk["id"], f"the port {one['port_id']}", trunk["name"])
        for trunk in await base.if_offered(context.cloud.neutron, "trunks")
        for one in (trunk, *trunk["sub_ports"])
        if one["port_id"] in port_ids and trunk["id"] != context.physical_id
    ]


async def of_interface(context: Context, interface_id: str) -> list[Holder]:
    """Return what keeps a router's interface, or its gateway, from being removed."""
    neutron, router_id = context.cloud.neutron, relations.interface_parts(interface_id)[0]
    router = await base.read(neutron, "routers", router_id) or {}
    routes = router.get("routes", [])
    return [
        floating_ip(one, "the route through the interface")
        for one in await base.floating_ips(neutron, router_id=router_id)
        if await relations.leads_through(neutron, one, interface_id)
    ] + [
        Holder("route", f"to {one['destination']}", f"the way to its next hop {one['nexthop']}")
        for one in await relations.routes_through(neutron, routes, router_id, interface_id)
    ]


async def pools_in(context: Context, scope: str, prefixes: Iterable[str]) -> list[Holder]:
    """Return the other pools of an address scope that overlap these prefixes."""
    wanted = [ipaddress.ip_network(one, strict=False) for one in prefixes]
    return [
        Holder("subnet pool", pool["id"], f"the range {prefix} in the scope", pool["name"])
        for pool in await base.matching(
            context.cloud.neutron, "subnetpools", address_scope_id=scope
        )
        for prefix in pool["prefixes"]
        if pool["id"] != context.physical_id
        if any(ipaddress.ip_network(prefix).overlaps(one) for one in wanted)
    ]


def interface(context: Context, port: Fields) -> Holder:
    """Return a router's port as what keeps that router from being deleted."""
    holds = f"an interface on subnet {', '.join(ip['subnet_id'] for ip in port['fixed_ips'])}"
    if recorded := _recorded_interface(context, port):
        return Holder("router interface", recorded, holds)
    return Holder("port", port["id"], holds, port["name"])


def floating_ip(body: Fields, holds: str) -> Holder:
    return Holder("floating IP", body["id"], holds, body["floating_ip_address"])


def overlapping(subnets: Iterable[Fields], cidr: str, where: str) -> list[Holder]:
    wanted = ipaddress.ip_network(cidr, strict=False)
    return [
        Holder("subnet", one["id"], f"the range {one['cidr']} on {where}", one["name"])
        for one in subnets
        if wanted.overlaps(ipaddress.ip_network(one["cidr"]))
    ]


def _recorded_interface(context: Context, port: Fields) -> str | None:
    if port["device_owner"] not in relations.INTERFACE_OWNERS:
        return None
    return next(filter(context.peer, relations.ids_of_interface(port)), None)
