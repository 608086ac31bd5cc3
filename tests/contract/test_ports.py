"""Ports and security groups."""

import pytest

from tests.contract.cloud import MISSING

HELD = {"fixed_ips": [{"ip_address": "10.61.0.9"}], "mac_address": "fa:16:3e:00:61:01"}
PAIRS = [{"ip_address": "10.61.0.0/28"}]


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"fixed_ips": HELD["fixed_ips"]}, 409, "IpAddressAlreadyAllocated"),
        ({"mac_address": HELD["mac_address"]}, 409, "MacAddressInUse"),
        ({"mac_address": "nonsense"}, 400, "not a valid MAC address"),
        ({"fixed_ips": [{"ip_address": "10.99.0.9"}]}, 400, "InvalidIpForNetwork"),
        ({"fixed_ips": [{"subnet_id": MISSING}]}, 404, "SubnetNotFound"),
        ({"fixed_ips": [{}]}, 400, "requires subnet_id or ip_address"),
        ({"security_groups": [MISSING]}, 404, "SecurityGroupNotFound"),
        ({"security_groups": ["default"]}, 400, "not a valid UUID"),
        ({"port_security_enabled": False, "allowed_address_pairs": PAIRS}, 409, "AddressPair"),
        ({"binding:vnic_type": "warp"}, 400, "binding:vnic_type"),
        ({"binding:host_id": "compute1"}, 403, "PolicyNotAuthorized"),
    ],
)
def test_a_bad_port_is_refused(cloud, fields, status, words):
    network_id = cloud.port(cloud.subnet(), **HELD)["network_id"]
    assert cloud.post("port", network_id=network_id, **fields).refused(status, words)


def test_a_member_gets_no_port_on_an_external_network(cloud):
    assert cloud.post("port", network_id=cloud.public).refused(403, "create_port")


def test_an_address_must_be_on_the_subnet_that_is_named(cloud):
    subnet, other = cloud.subnet(), cloud.subnet("10.62.0.0/24")
    port = cloud.port(subnet)
    wrong = [{"subnet_id": subnet["id"], "ip_address": "10.62.0.9"}]
    assert cloud.change("port", port, fixed_ips=wrong).refused(400, "InvalidIpForSubnet")
    foreign = [{"subnet_id": other["id"]}]
    assert cloud.change("port", port, fixed_ips=foreign).refused(400, "invalid subnet")
    assert cloud.read("port", port)["fixed_ips"] == port["fixed_ips"]


def test_a_port_keeps_its_address_when_only_the_subnet_is_named(cloud):
    subnet = cloud.subnet()
    port = cloud.port(subnet)
    changed = cloud.change("port", port, fixed_ips=[{"subnet_id": subnet["id"]}])
    assert changed.content["fixed_ips"] == port["fixed_ips"]


def test_a_member_cannot_change_a_mac_address(cloud):
    port = cloud.port(cloud.subnet())
    assert cloud.change("port", port, mac_address=HELD["mac_address"]).status == 403


def test_port_security_goes_with_security_groups(cloud):
    subnet = cloud.subnet()
    port = cloud.port(subnet, allowed_address_pairs=PAIRS)
    assert port["allowed_address_pairs"] == [PAIRS[0] | {"mac_address": port["mac_address"]}]
    (default,) = port["security_groups"]
    assert cloud.read("security_group", {"id": default})["name"] == "default"
    assert cloud.port(subnet, security_groups=[])["security_groups"] == []
    off = {"port_security_enabled": False, "allowed_address_pairs": []}
    assert cloud.port(subnet, **off)["security_groups"] == []
    both = cloud.post("port", network_id=subnet["network_id"], security_groups=[default], **off)
    assert both.refused(400, "PortSecurityAndIPRequired")
    assert cloud.change("port", port, **off).refused(409, "PortSecurityPortHasSecurityGroup")
    assert cloud.change("port", port, security_groups=[], **off).status == 200


def test_a_group_in_use_stays(cloud):
    group = cloud.make("security_group")
    port = cloud.port(cloud.subnet(), security_groups=[group["id"]])
    path = f"/security-groups/{group['id']}"
    assert cloud.neutron.ids("/ports", {"security_groups": group["id"]}) == [port["id"]]
    assert cloud.neutron.delete(path).refused(409, "SecurityGroupInUse")
    assert cloud.change("security_group", group, stateful=False).refused(409, "SecurityGroupInUse")
    cloud.change("port", port, security_groups=[])
    assert cloud.neutron.delete(path).status == 204


def add_rule(cloud, group, **fields):
    base = {"security_group_id": group["id"], "direction": "ingress"}
    return cloud.post("security_group_rule", **base | fields)


def ports(low, high, protocol="tcp"):
    return {"protocol": protocol, "port_range_min": low, "port_range_max": high}


def test_a_new_group_lets_everything_out(cloud):
    rules = cloud.make("security_group")["security_group_rules"]
    assert sorted((rule["direction"], rule["ethertype"]) for rule in rules) == [
        ("egress", "IPv4"),
        ("egress", "IPv6"),
    ]


@pytest.mark.parametrize(
    "twin",
    [{"description": "other"}, {"protocol": "6"}, {"remote_ip_prefix": "0.0.0.0/0"}],
    ids=str,
)
def test_a_duplicate_rule_is_refused_with_the_id_of_the_first(cloud, twin):
    group = cloud.make("security_group")
    first = add_rule(cloud, group, **ports(22, 22)).content
    second = add_rule(cloud, group, **ports(22, 22) | twin)
    assert second.refused(409, "SecurityGroupRuleExists")
    assert first["id"] in second.error["message"]


@pytest.mark.parametrize(
    ("fields", "stored"),
    [
        (ports("22", "23", "TCP"), ports(22, 23)),
        (ports(1, 65535), ports(None, None)),
        (ports(8, None, "icmp"), ports(8, None, "icmp")),
        ({"protocol": "any"}, {"protocol": None}),
        ({"protocol": 17}, {"protocol": "17"}),
        ({"protocol": "icmp", "ethertype": "ipv6"}, {"protocol": "ipv6-icmp", "ethertype": "IPv6"}),
        ({"remote_ip_prefix": "10.1.1.1"}, {"remote_ip_prefix": "10.1.1.1/32"}),
        (
            {"remote_ip_prefix": "10.1.1.1/8"},
            {"remote_ip_prefix": "10.1.1.1/8", "normalized_cidr": "10.0.0.0/8"},
        ),
    ],
)
def test_a_rule_is_stored_in_neutrons_spelling(cloud, fields, stored):
    rule = add_rule(cloud, cloud.make("security_group"), **fields).content
    assert {name: rule[name] for name in stored} == stored


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"protocol": "smoke"}, 400, "SecurityGroupRuleInvalidProtocol"),
        (ports(22, 22, None), 400, "SecurityGroupProtocolRequiredWithPorts"),
        (ports(23, 22), 400, "SecurityGroupInvalidPortRange"),
        (ports(22, None), 400, "SecurityGroupInvalidPortRange"),
        (ports(0, 22), 400, "SecurityGroupInvalidPortValue"),
        (ports(22, 22, "gre"), 400, "SecurityGroupInvalidProtocolForPort"),
        (ports(256, None, "icmp"), 400, "SecurityGroupInvalidIcmpValue"),
        (ports(None, 1, "icmp"), 400, "SecurityGroupMissingIcmpType"),
        ({"protocol": "ipv6-icmp"}, 400, "SecurityGroupEthertypeConflictWithProtocol"),
        ({"remote_ip_prefix": "::/0"}, 400, "SecurityGroupRuleParameterConflict"),
        ({"remote_group_id": MISSING}, 404, "SecurityGroupNotFound"),
        ({"remote_group_id": MISSING, "remote_ip_prefix": "10.0.0.0/8"}, 400, "Only one of"),
        ({"tags": ["a"]}, 400, "tags"),
    ],
)
def test_a_bad_rule_is_refused(cloud, fields, status, words):
    assert add_rule(cloud, cloud.make("security_group"), **fields).refused(status, words)


def test_deleting_a_group_deletes_the_rules_that_name_it(cloud):
    group, remote = cloud.make("security_group"), cloud.make("security_group")
    rule = add_rule(cloud, group, remote_group_id=remote["id"]).content
    assert cloud.neutron.delete(f"/security-groups/{remote['id']}").status == 204
    assert cloud.neutron.get(f"/security-group-rules/{rule['id']}").status == 404
