"""Giving addresses to ports."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from hotplate.sandbox.neutron.collection import invalid
from hotplate.sandbox.neutron.tables import NETWORKS, PORTS, SUBNETS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Fault
from hotplate.sandbox.world import World

_RANDOM_TRIES = 30


def is_automatic(subnet: Doc) -> bool:
    """Say whether hosts on the subnet derive their addresses from their MAC addresses."""
    modes = {subnet["ipv6_address_mode"], subnet["ipv6_ra_mode"]}
    return bool(modes & {"slaac", "dhcpv6-stateless"})


def automatic(subnet: Doc, port: Doc) -> Doc:
    mac = bytes.fromhex(port["mac_address"].replace(":", ""))
    host = int.from_bytes(bytes([mac[0] ^ 2, *mac[1:3], 0xFF, 0xFE, *mac[3:]]))
    return _entry(subnet, spell(subnet, int(ip_network(subnet["cidr"])[0]) + host))


def spell(subnet: Doc, number: int) -> str:
    return str(IPv4Address(number) if subnet["ip_version"] == 4 else IPv6Address(number))


def usable_span(subnet: Doc) -> tuple[int, int]:
    cidr = ip_network(subnet["cidr"])
    first, last = int(cidr[0]), int(cidr[-1])
    if cidr.num_addresses <= 2:
        return first, last
    return first + 1, last - (cidr.version == 4)


def fits(subnet: Doc, address: str) -> bool:
    first, last = usable_span(subnet)
    parsed = ip_address(address)
    return parsed.version == subnet["ip_version"] and first <= int(parsed) <= last


def _takes(subnet: Doc, address: str) -> bool:
    """An invented range is a guess, and the template knows better."""
    is_alike = ip_address(address).version == subnet["ip_version"]
    return fits(subnet, address) or bool(subnet.get("_guessed") and is_alike)


def pool_spans(subnet: Doc) -> list[tuple[int, int]]:
    pools = subnet["allocation_pools"]
    return [(int(ip_address(pool["start"])), int(ip_address(pool["end"]))) for pool in pools]


def holder(world: World, subnet_id: str, address: str) -> Doc | None:
    return world.store.first(PORTS, "_addresses", f"{subnet_id}/{address}")


def set_addresses(port: Doc, fixed_ips: list[Doc]) -> None:
    port["fixed_ips"] = fixed_ips
    port["_addresses"] = [f"{ip['subnet_id']}/{ip['ip_address']}" for ip in fixed_ips]
    port["_subnets"] = [ip["subnet_id"] for ip in fixed_ips]


def assign(world: World, port: Doc, wanted: list[Doc] | None, held: list[Doc]) -> None:
    """Give a port the addresses it asks for, or with None one of each IP version."""
    subnets = world.store.find(SUBNETS, "network_id", port["network_id"])
    chosen: list[Doc] = []
    if wanted is None:
        for version in (4, 6):
            if pools := [x for x in subnets if x["ip_version"] == version and not is_automatic(x)]:
                chosen.append(_any_free(world, port, pools, chosen))
        chosen += [automatic(subnet, port) for subnet in subnets if is_automatic(subnet)]
        set_addresses(port, chosen)
        return
    # Exact addresses go first, so that a free choice cannot take one of them.
    for request in sorted(wanted, key=lambda request: "ip_address" not in request):
        subnet = _subnet_for(world, port, subnets, request)
        kept = [ip for ip in held if ip["subnet_id"] == subnet["id"] and ip not in chosen]
        if "ip_address" in request:
            chosen.append(_exact(world, port, subnet, request["ip_address"], chosen, held))
        elif kept:
            chosen.append(kept[0])
        elif is_automatic(subnet):
            chosen.append(automatic(subnet, port))
        else:
            chosen.append(_any_free(world, port, [subnet], chosen))
    set_addresses(port, sorted(chosen, key=lambda ip: (":" in ip["ip_address"], ip["ip_address"])))


def _entry(subnet: Doc, address: str) -> Doc:
    return {"subnet_id": subnet["id"], "ip_address": address}


def _subnet_for(world: World, port: Doc, subnets: list[Doc], request: Doc) -> Doc:
    if subnet_id := request.get("subnet_id"):
        subnet = world.store.get(SUBNETS, subnet_id)
        if subnet is None:
            raise Fault(404, f"Subnet {subnet_id} could not be found.", "SubnetNotFound")
        if subnet.get("_invented") and not world.store.first(PORTS, "_subnets", subnet_id):
            _move_invented(world, subnet, port["network_id"])
        if subnet["network_id"] != port["network_id"]:
            raise invalid(
                f"Failed to create port on network {port['network_id']}, because fixed_ips "
                f"included invalid subnet {subnet_id}"
            )
        return subnet
    if "ip_address" not in request:
        raise invalid("IP allocation requires subnet_id or ip_address")
    for subnet in sorted(subnets, key=lambda subnet: not fits(subnet, request["ip_address"])):
        if _takes(subnet, request["ip_address"]):
            return subnet
    raise Fault(
        400,
        f"IP address {request['ip_address']} is not a valid IP for any of the subnets on the "
        "specified network.",
        "InvalidIpForNetwork",
    )


def _move_invented(world: World, subnet: Doc, network_id: str) -> None:
    if world.store.require(NETWORKS, network_id).get("_invented"):
        subnet["network_id"] = network_id
        world.store.put(SUBNETS, subnet)


def _exact(
    world: World, port: Doc, subnet: Doc, address: str, chosen: list[Doc], held: list[Doc]
) -> Doc:
    entry = _entry(subnet, address)
    routed = port["device_owner"].startswith("network:router")
    if not _takes(subnet, address) and not (routed and address == subnet["gateway_ip"]):
        message = f"IP address {address} is not a valid IP for the specified subnet."
        raise Fault(400, message, "InvalidIpForSubnet")
    if is_automatic(subnet) and not routed and entry not in (*held, automatic(subnet, port)):
        raise Fault(
            400,
            f"IPv6 address {address} cannot be directly assigned to a port on subnet "
            f"{subnet['id']} as the subnet is configured for automatic addresses",
            "AllocationOnAutoAddressSubnet",
        )
    if entry in chosen or (entry not in held and holder(world, subnet["id"], address)):
        message = f"IP address {address} already allocated in subnet {subnet['id']}"
        raise Fault(409, message, "IpAddressAlreadyAllocated")
    return entry


def _any_free(world: World, port: Doc, subnets: list[Doc], chosen: list[Doc]) -> Doc:
    for subnet in subnets:
        for number in _candidates(world, pool_spans(subnet)):
            entry = _entry(subnet, spell(subnet, number))
            key = f"{subnet['id']}/{entry['ip_address']}"
            if entry not in chosen and not world.store.has(PORTS, "_addresses", key):
                return entry
    message = f"No more IP addresses available on network {port['network_id']}."
    raise Fault(409, message, "IpAddressGenerationFailure")


def _candidates(world: World, spans: list[tuple[int, int]]) -> Iterator[int]:
    # Neutron picks at random too. Only a nearly full subnet needs the walk through it all.
    for _ in range(_RANDOM_TRIES if spans else 0):
        yield world.rng.randint(*world.rng.choice(spans))
    for first, last in spans:
        yield from range(first, last + 1)
