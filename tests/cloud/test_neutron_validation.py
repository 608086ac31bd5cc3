"""Combinations of properties that are refused before anything is made."""

import pytest

from tests.cloud.neutron_helpers import neutron
from tests.support.templates import stack

CIDR = {"network": "x", "cidr": "10.80.0.0/24"}
TAGGED = {"segmentation_type": "vlan", "segmentation_id": 10}
GRANT = {"object_type": "qos_policy", "object_id": "x", "target_tenant": "x"}
SIX = {"network": "x", "cidr": "fd80::/64", "ip_version": 6}


@pytest.mark.parametrize(
    ("type_name", "properties", "message"),
    [
        ("Net", {"value_specs": {"shared": True}}, "shared is not allowed in value_specs"),
        ("Net", {"value_specs": {"name": "x"}}, "name is not allowed in value_specs"),
        ("Subnet", {"network": "x"}, "cidr or subnetpool"),
        ("Subnet", CIDR | {"subnetpool": "x"}, "only one of cidr and subnetpool"),
        ("Subnet", CIDR | {"prefixlen": 24}, "only one of cidr and prefixlen"),
        ("Subnet", CIDR | {"gateway_ip": "x"}, "gateway_ip must be an IP address"),
        ("Subnet", CIDR | {"ipv6_ra_mode": "slaac"}, "needs ip_version 6"),
        (
            "Subnet",
            SIX | {"ipv6_ra_mode": "slaac", "ipv6_address_mode": "dhcpv6-stateful"},
            "must be equal",
        ),
        (
            "Port",
            {"network": "x", "no_fixed_ips": True, "fixed_ips": [{"subnet": "x"}]},
            "only one of no_fixed_ips and fixed_ips",
        ),
        ("Router", {"l3_agent_id": "a", "l3_agent_ids": ["b"]}, "only one of l3_agent_ids"),
        ("Router", {"l3_agent_ids": ["a", "b"]}, "several L3 agents"),
        ("Router", {"l3_agent_ids": ["a"], "distributed": True}, "only one of distributed"),
        ("Router", {"ha": True, "distributed": True}, "only one of distributed and ha"),
        ("RouterInterface", {"router": "x"}, "subnet or port"),
        ("RouterInterface", {"router": "x", "subnet": "x", "port": "x"}, "only one of subnet"),
        ("Trunk", {"port": "x", "sub_ports": [TAGGED | {"port": "x"}]}, "this port twice"),
        (
            "Trunk",
            {"port": "x", "sub_ports": [TAGGED | {"port": "y"}, TAGGED | {"port": "z"}]},
            "this segmentation_id twice",
        ),
        ("ProviderNet", {"network_type": "flat"}, "needs physical_network"),
        ("ProviderNet", {"network_type": "vlan", "segmentation_id": "x"}, "a whole number"),
        ("ProviderNet", {"network_type": "vlan", "segmentation_id": 5000}, "from 1 to 4094"),
        (
            "Segment",
            {"network": "x", "network_type": "gre", "physical_network": "p"},
            "Only a flat",
        ),
        ("SubnetPool", {"prefixes": ["10.0.0.0"]}, "must be a CIDR"),
        ("SubnetPool", {"prefixes": ["10.0.0.0/8", "fd00::/8"]}, "one IP version"),
        ("SubnetPool", {"prefixes": ["10.0.0.0/8"], "max_prefixlen": 7}, "must hold"),
        ("RBACPolicy", GRANT | {"action": "access_as_external"}, "only for a network"),
        ("SecurityGroup", {"name": "default"}, "keeps this name"),
        ("SecurityGroup", {"rules": [{"protocol": "any"}]}, "a number from 0 to 255"),
        (
            "SecurityGroupRule",
            {"security_group": "x", "port_range_min": 5, "port_range_max": 2},
            "must not exceed",
        ),
        (
            "SecurityGroupRule",
            {"security_group": "x", "remote_group": "x", "remote_ip_prefix": "10.0.0.0/8"},
            "only one of remote_ip_prefix and remote_group",
        ),
        ("FloatingIP", {"floating_network": "x", "fixed_ip_address": "10.0.0.4"}, "needs port_id"),
    ],
)
def test_it_is_refused(project, type_name, properties, message):
    project.sandbox  # noqa: B018 (a real cloud would add nothing)
    assert message in project.refusal(stack(it=neutron(type_name, **properties)))
