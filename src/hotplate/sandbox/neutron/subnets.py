"""Subnets: their ranges, gateways and allocation pools."""

from __future__ import annotations

from ipaddress import ip_address, ip_network
from itertools import pairwise
from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron import ipam
from hotplate.sandbox.neutron.collection import (
    NAME,
    REQUIRED,
    Collection,
    Field,
    bad_request,
    forbidden,
    invalid,
    listed,
    revise,
)
from hotplate.sandbox.neutron.networks import NETWORKS_API, is_service_port
from hotplate.sandbox.neutron.subnet_pools import allocate_cidr, default_pool_id
from hotplate.sandbox.neutron.tables import NETWORKS, PORTS, SEGMENTS, SUBNET_POOLS, SUBNETS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault

ROUTES = listed(
    checks.record({"destination": checks.cidr, "nexthop": checks.address}, "destination", "nexthop")
)
_POOL = checks.record({"start": checks.address, "end": checks.address}, "start", "end")
_V6_MODE = Field(checks.one_of("dhcpv6-stateful", "dhcpv6-stateless", "slaac"), None, put=False)


class Subnets(Collection):
    table = SUBNETS
    path = "subnets"
    missing = ("SubnetNotFound", "Subnet {} could not be found.")
    fields: ClassVar = {
        "name": NAME,
        "network_id": Field(checks.uuid, REQUIRED, put=False),
        "ip_version": Field(
            lambda value: checks.one_of(4, 6)(checks.integer()(value)), REQUIRED, put=False
        ),
        "cidr": Field(checks.optional(checks.cidr), put=False),
        "subnetpool_id": Field(checks.optional(checks.uuid), None, put=False),
        "use_default_subnetpool": Field(checks.boolean, put=False),
        "prefixlen": Field(checks.integer(0, 128), put=False),
        "gateway_ip": Field(checks.optional(checks.address)),
        "allocation_pools": Field(checks.list_of(_POOL)),
        "dns_nameservers": Field(listed(checks.address), []),
        "host_routes": Field(ROUTES, []),
        "enable_dhcp": Field(checks.boolean, True),
        "ipv6_ra_mode": _V6_MODE,
        "ipv6_address_mode": _V6_MODE,
        "segment_id": Field(checks.optional(checks.uuid), None, admin=True, hidden=True),
        "service_types": Field(listed(checks.text()), [], admin=True),
    }
    computed = ("router:external", "shared")

    def audience(self, call: Call, doc: Doc) -> list[str]:
        network = call.store.require(NETWORKS, doc["network_id"])
        return sorted({doc["project_id"], *network["_audience"]})

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        network = NETWORKS_API.require(call, doc["network_id"])
        if not call.owns(network):
            raise forbidden("create_subnet")
        _choose_cidr(call, doc)
        cidr = ip_network(doc["cidr"])
        _check_cidr(doc)
        _check_v6_modes(doc)
        for other in call.store.find(SUBNETS, "network_id", network["id"]):
            if cidr.overlaps(ip_network(other["cidr"])):
                raise invalid(
                    f"Requested subnet with cidr: {cidr} for network: {network['id']} "
                    "overlaps with another subnet"
                )
            if other["ip_version"] == cidr.version and _source(call, other) != _source(call, doc):
                raise Fault(
                    400,
                    "Subnets hosted on the same network must be allocated from the same subnet "
                    "pool.",
                    "NetworkSubnetPoolAffinityError",
                )
        first = cidr[1] if cidr.version == 4 and cidr.num_addresses > 1 else cidr[0]
        doc.setdefault("gateway_ip", str(first))
        _check_options(call, doc)
        doc["allocation_pools"] = doc.get("allocation_pools") or _whole_range(doc)
        _check_pools(doc)
        doc.update({"router:external": network["router:external"], "revision_number": 0})
        revise(call.world, NETWORKS, network)
        if ipam.is_automatic(doc):
            for port in call.store.find(PORTS, "network_id", network["id"]):
                if not port["device_owner"].startswith("network:"):
                    ipam.set_addresses(port, [*port["fixed_ips"], ipam.automatic(doc, port)])
                    revise(call.world, PORTS, port)

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        _check_cidr(doc)
        _check_v6_modes(doc)
        _check_options(call, doc)
        _check_pools(doc)
        if doc["gateway_ip"] != old["gateway_ip"]:
            port = ipam.holder(call.world, doc["id"], old["gateway_ip"])
            if port and port["device_owner"].startswith("network:router"):
                raise Fault(
                    409,
                    f"Current gateway ip {old['gateway_ip']} already in use by port {port['id']}. "
                    "Unable to update.",
                    "GatewayIpInUse",
                )

    def on_delete(self, call: Call, doc: Doc) -> None:
        for port in call.store.scan(PORTS, ("_subnets", [doc["id"]])):
            routed = port["device_owner"].startswith("network:router")
            if not is_service_port(port) and (routed or not ipam.is_automatic(doc)):
                raise Fault(
                    409,
                    f"Unable to complete operation on subnet {doc['id']}: One or more ports have "
                    "an IP allocation from this subnet.",
                    "SubnetInUse",
                )
            ipam.set_addresses(port, [x for x in port["fixed_ips"] if x["subnet_id"] != doc["id"]])
            revise(call.world, PORTS, port)
        revise(call.world, NETWORKS, call.store.require(NETWORKS, doc["network_id"]))


SUBNETS_API = Subnets()


def _source(call: Call, subnet: Doc) -> str | None:
    """The pools of one address scope count as one."""
    pool = call.store.get(SUBNET_POOLS, subnet["subnetpool_id"])
    return str(pool["address_scope_id"] or pool["id"]) if pool else None


def _choose_cidr(call: Call, doc: Doc) -> None:
    prefixlen = doc.pop("prefixlen", None)
    if not doc.get("cidr"):
        doc.pop("cidr", None)
    elif prefixlen is not None:
        raise bad_request("subnets", "cidr and prefixlen must not be supplied together")
    if doc.pop("use_default_subnetpool", False):
        doc["subnetpool_id"] = default_pool_id(call, doc["ip_version"])
    if doc["subnetpool_id"]:
        if "cidr" not in doc and doc.get("allocation_pools"):
            raise bad_request("subnets", "allocation_pools allowed only for specific subnets")
        doc["cidr"] = allocate_cidr(call, doc, prefixlen)
    elif "cidr" not in doc:
        raise bad_request("subnets", "a subnetpool must be specified in the absence of a cidr")


def _check_version(doc: Doc, name: str, value: str) -> None:
    if ip_network(value).version != doc["ip_version"]:
        raise invalid(f"{name} '{value}' does not match the ip_version '{doc['ip_version']}'")


def _check_cidr(doc: Doc) -> None:
    cidr = ip_network(doc["cidr"])
    _check_version(doc, "cidr", doc["cidr"])
    if cidr.prefixlen == 0:
        raise invalid("0 is not allowed as CIDR prefix length")
    if doc["enable_dhcp"] and cidr.max_prefixlen - cidr.prefixlen < 2:
        raise invalid("Subnet has a prefix length that is incompatible with DHCP service enabled")
    if doc["enable_dhcp"] and (cidr.is_multicast or cidr.is_loopback):
        kind = "Multicast" if cidr.is_multicast else "Loopback"
        raise invalid(f"{kind} IP subnet is not supported if enable_dhcp is True")


def _check_v6_modes(doc: Doc) -> None:
    modes = {doc["ipv6_ra_mode"], doc["ipv6_address_mode"]} - {None}
    if not modes:
        return
    if doc["ip_version"] == 4:
        name = "ipv6_ra_mode" if doc["ipv6_ra_mode"] else "ipv6_address_mode"
        raise invalid(f"{name} is not valid when ip_version is 4")
    if not doc["enable_dhcp"]:
        raise invalid(
            "ipv6_ra_mode or ipv6_address_mode cannot be set when enable_dhcp is set to False"
        )
    if len(modes) > 1:
        raise invalid("ipv6_ra_mode and ipv6_address_mode must be the same if both are set")
    if ipam.is_automatic(doc) and ip_network(doc["cidr"]).prefixlen != 64:
        raise invalid(
            f"Invalid CIDR {doc['cidr']} for IPv6 address mode. OpenStack uses the EUI-64 "
            "address format, which requires the prefix to be /64"
        )


def _check_options(call: Call, doc: Doc) -> None:
    cidr = ip_network(doc["cidr"])
    if gateway := doc["gateway_ip"]:
        _check_version(doc, "gateway_ip", gateway)
        if ip_address(gateway) in cidr and cidr.version == 4 and not ipam.fits(doc, gateway):
            raise invalid("Gateway is not valid on subnet")
    if len(doc["dns_nameservers"]) > 5:
        raise Fault(
            400,
            f"Unable to complete operation for {doc['id']}. "
            "The number of DNS nameservers exceeds the limit 5.",
            "DNSNameServersExhausted",
        )
    for route in doc["host_routes"]:
        _check_version(doc, "destination", route["destination"])
        _check_version(doc, "nexthop", route["nexthop"])
    if doc["segment_id"]:
        segment = call.store.get(SEGMENTS, doc["segment_id"])
        if segment is None:
            raise Fault(404, f"Segment {doc['segment_id']} could not be found.", "SegmentNotFound")
        if segment["network_id"] not in (None, doc["network_id"]):
            raise Fault(400, "The segment is not on the subnet's network.", "NetworkIdsDontMatch")


def _whole_range(doc: Doc) -> list[Doc]:
    first, last = ipam.usable_span(doc)
    gateway = int(ip_address(doc["gateway_ip"])) if doc["gateway_ip"] else -1
    inside = first <= gateway <= last
    spans = [(first, gateway - 1), (gateway + 1, last)] if inside else [(first, last)]
    return [
        {"start": ipam.spell(doc, start), "end": ipam.spell(doc, end)}
        for start, end in spans
        if start <= end
    ]


def _check_pools(doc: Doc) -> None:
    def show(span: tuple[int, int]) -> str:
        return "-".join(ipam.spell(doc, number) for number in span)

    for pool in doc["allocation_pools"]:
        ends, name = (pool["start"], pool["end"]), f"{pool['start']}-{pool['end']}"
        if not all(ipam.fits(doc, end) for end in ends):
            message = f"The allocation pool {name} spans beyond the subnet cidr {doc['cidr']}."
            raise Fault(400, message, "OutOfBoundsAllocationPool")
        if int(ip_address(ends[0])) > int(ip_address(ends[1])):
            raise Fault(400, f"The allocation pool {name} is not valid.", "InvalidAllocationPool")
    spans = sorted(ipam.pool_spans(doc))
    for one, other in pairwise(spans):
        if other[0] <= one[1]:
            raise Fault(
                409,
                f"Found overlapping allocation pools: {show(one)} {show(other)} "
                f"for subnet {doc['cidr']}.",
                "OverlappingAllocationPools",
            )
    for span in spans:
        if doc["gateway_ip"] and span[0] <= int(ip_address(doc["gateway_ip"])) <= span[1]:
            raise Fault(
                409,
                f"Gateway ip {doc['gateway_ip']} conflicts with allocation pool {show(span)}.",
                "GatewayConflictWithAllocationPools",
            )
