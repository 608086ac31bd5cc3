"""Subnets, subnet pools, and the addresses of ports."""

from ipaddress import ip_address, ip_network

import pytest

from tests.contract.cloud import MISSING, unique


def pool(start, end):
    return {"start": start, "end": end}


@pytest.mark.parametrize(
    ("cidr", "fields", "gateway", "pools"),
    [
        ("10.61.0.9/24", {}, "10.61.0.1", [pool("10.61.0.2", "10.61.0.254")]),
        ("10.61.0.0/24", {"gateway_ip": None}, None, [pool("10.61.0.1", "10.61.0.254")]),
        (
            "10.61.0.0/24",
            {"gateway_ip": "10.61.0.9"},
            "10.61.0.9",
            [pool("10.61.0.1", "10.61.0.8"), pool("10.61.0.10", "10.61.0.254")],
        ),
        (
            "10.61.0.0/24",
            {"gateway_ip": "10.9.9.9"},
            "10.9.9.9",
            [pool("10.61.0.1", "10.61.0.254")],
        ),
        ("fd00:61::/64", {}, "fd00:61::", [pool("fd00:61::1", "fd00:61::ffff:ffff:ffff:ffff")]),
    ],
)
def test_the_gateway_and_pools_follow_from_the_cidr(cloud, cidr, fields, gateway, pools):
    subnet = cloud.subnet(cidr, **fields)
    assert subnet["cidr"] == str(ip_network(cidr, strict=False))
    assert subnet["gateway_ip"] == gateway
    assert sorted(subnet["allocation_pools"], key=lambda x: ip_address(x["start"])) == pools


V6 = {"cidr": "fd00:62::/64", "ip_version": 6}


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"cidr": "10.61.0.0/24"}, 400, "overlaps"),
        ({"cidr": "10.62.0.0/33"}, 400, "10.62.0.0/33"),
        ({"cidr": "10.62.0.0/31"}, 400, "incompatible with DHCP"),
        ({"cidr": "224.1.0.0/24"}, 400, "Multicast"),
        ({"cidr": "0.0.0.0/0"}, 400, "InvalidInput"),
        ({"ip_version": 6}, 400, "does not match the ip_version"),
        ({"prefixlen": 24}, 400, "must not be supplied together"),
        ({"gateway_ip": "10.62.0.255"}, 400, "Gateway is not valid"),
        ({"gateway_ip": ""}, 400, "gateway_ip"),
        ({"allocation_pools": [pool("10.62.0.1", "10.62.0.9")]}, 409, "GatewayConflict"),
        ({"allocation_pools": [pool("10.62.0.9", "10.62.1.9")]}, 400, "OutOfBounds"),
        ({"allocation_pools": [pool("10.62.0.9", "10.62.0.5")]}, 400, "InvalidAllocationPool"),
        (
            {"allocation_pools": [pool("10.62.0.5", "10.62.0.9"), pool("10.62.0.9", "10.62.0.20")]},
            409,
            "OverlappingAllocationPools",
        ),
        ({"dns_nameservers": ["dns.example"]}, 400, "dns_nameservers"),
        ({"dns_nameservers": [f"10.0.0.{n}" for n in range(1, 7)]}, 400, "exceeds the limit"),
        ({"ipv6_address_mode": "slaac"}, 400, "not valid when ip_version is 4"),
        (V6 | {"ipv6_address_mode": "slaac", "cidr": "fd00:62::/80"}, 400, "/64"),
        (V6 | {"ipv6_address_mode": "slaac", "enable_dhcp": False}, 400, "enable_dhcp"),
        (V6 | {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "dhcpv6-stateful"}, 400, "same"),
        ({"subnetpool_id": MISSING}, 404, "SubnetPoolNotFound"),
    ],
)
def test_a_bad_subnet_is_refused(cloud, fields, status, words):
    base = {"network_id": cloud.subnet()["network_id"], "cidr": "10.62.0.0/24", "ip_version": 4}
    assert cloud.post("subnet", **base | fields).refused(status, words)


def test_a_subnet_changes_in_place(cloud):
    subnet = cloud.subnet()
    changes = {
        "gateway_ip": "10.61.0.254",
        "allocation_pools": [pool("10.61.0.10", "10.61.0.20")],
        "dns_nameservers": ["10.0.0.9", "10.0.0.1"],
        "host_routes": [{"destination": "10.70.0.0/16", "nexthop": "10.61.0.3"}],
    }
    assert cloud.change("subnet", subnet, gateway_ip="10.61.0.9").refused(409, "GatewayConflict")
    assert cloud.change("subnet", subnet, cidr="10.62.0.0/24").refused(400, "read-only")
    assert cloud.change("subnet", subnet, **changes).status == 200
    assert changes.items() <= cloud.read("subnet", subnet).items()


def test_subnets_are_cut_from_a_pool(cloud):
    lengths = {"min_prefixlen": 24, "default_prefixlen": 25, "max_prefixlen": 28}
    source = cloud.make("subnetpool", name=unique(), prefixes=["10.63.0.0/24"], **lengths)
    base = {"network_id": cloud.make("network")["id"], "ip_version": 4}
    assert cloud.post("subnet", **base).refused(400, "subnetpool must be specified")
    base["subnetpool_id"] = source["id"]
    assert cloud.make("subnet", **base, prefixlen=26)["cidr"] == "10.63.0.0/26"
    assert cloud.make("subnet", **base)["cidr"] == "10.63.0.128/25"
    assert cloud.post("subnet", **base).refused(500, "SubnetAllocationError")
    assert cloud.post("subnet", **base, prefixlen=29).refused(400, "MaxPrefix")
    assert cloud.post("subnet", **base, prefixlen=23).refused(400, "MinPrefix")
    assert cloud.neutron.delete(f"/subnetpools/{source['id']}").refused(400, "allocations")


def test_addresses_come_from_the_pool_until_it_is_empty(cloud):
    subnet = cloud.subnet(allocation_pools=[pool("10.61.0.5", "10.61.0.6")])
    ports = [cloud.port(subnet), cloud.port(subnet)]
    assert {port["fixed_ips"][0]["ip_address"] for port in ports} == {"10.61.0.5", "10.61.0.6"}
    refusal = cloud.post("port", network_id=subnet["network_id"])
    assert refusal.refused(409, "IpAddressGenerationFailure")
    outside = cloud.port(subnet, fixed_ips=[{"ip_address": "10.61.0.99"}])
    assert outside["fixed_ips"] == [{"subnet_id": subnet["id"], "ip_address": "10.61.0.99"}]
    by_address = {"network_id": subnet["network_id"], "fixed_ips": "ip_address=10.61.0.99"}
    assert cloud.neutron.ids("/ports", by_address) == [outside["id"]]


def test_a_slaac_subnet_gives_every_port_an_address_and_takes_it_back(cloud):
    first = cloud.subnet()
    port = cloud.port(first, mac_address="fa:16:3e:5c:03:d4")
    modes = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    second = cloud.subnet("fd00:61::/64", network_id=first["network_id"], **modes)
    derived = {"subnet_id": second["id"], "ip_address": "fd00:61::f816:3eff:fe5c:3d4"}
    assert derived in cloud.read("port", port)["fixed_ips"]
    assert len(cloud.port(first)["fixed_ips"]) == 2
    chosen = {"network_id": first["network_id"], "fixed_ips": [{"ip_address": "fd00:61::9"}]}
    assert cloud.post("port", **chosen).refused(400, "automatic addresses")
    assert cloud.neutron.delete(f"/subnets/{second['id']}").status == 204
    assert cloud.read("port", port)["fixed_ips"] == port["fixed_ips"]


def test_an_unattached_port_holds_its_subnet_and_network(cloud):
    subnet = cloud.subnet()
    port, network_path = cloud.port(subnet), f"/networks/{subnet['network_id']}"
    assert cloud.neutron.delete(f"/subnets/{subnet['id']}").refused(409, "SubnetInUse")
    assert cloud.neutron.delete(network_path).refused(409, "NetworkInUse")
    cloud.neutron.delete(f"/ports/{port['id']}")
    assert cloud.neutron.delete(network_path).status == 204
    assert cloud.neutron.get(f"/subnets/{subnet['id']}").status == 404


def test_a_pool_holds_its_subnets_to_its_prefixes(cloud):
    def add_pool(*prefixes, **fields):
        return cloud.post("subnetpool", name=unique(), prefixes=prefixes, **fields)

    assert add_pool("10.63.0.0/24", "fd00:63::/48").refused(400, "PrefixVersionMismatch")
    assert add_pool("10.63.0.0/24", min_prefixlen=26, max_prefixlen=25).refused(400, "Bounds")
    source = add_pool("10.63.0.0/24", min_prefixlen=24).content
    assert cloud.change("subnetpool", source, prefixes=["10.64.0.0/24"]).refused(
        400, "PrefixUpdate"
    )
    base = {"network_id": cloud.make("network")["id"], "ip_version": 4}
    assert cloud.post("subnet", **base, use_default_subnetpool=True).refused(400, "No default")
    base["subnetpool_id"] = source["id"]
    assert cloud.post("subnet", **base | {"ip_version": 6}).refused(400, "Cannot allocate IPv6")
    assert cloud.post("subnet", **base, cidr="10.64.0.0/24").refused(500, "SubnetAllocationError")
    pools = [pool("10.63.0.5", "10.63.0.9")]
    assert cloud.post("subnet", **base, allocation_pools=pools).refused(400, "allowed only")
