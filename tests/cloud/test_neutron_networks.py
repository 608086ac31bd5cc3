"""Networks and subnets."""

import pytest

from tests.cloud.neutron_helpers import addresses, assert_holds, make, network, neutron, port, shown
from tests.support.templates import ref, stack


def test_a_networks_properties_are_set_changed_and_removed(project):
    def up(**properties):
        result = project.up(stack(net=neutron("Net", **properties)))
        return result, shown(project, "networks", result.ids["net"])

    policy = make(
        project,
        "qos",
        "policies",
        key="policy",
        cloud=project.account("admin"),
        name=project.name,
        shared=True,
    )
    written = {"name": "a & b/ü", "admin_state_up": False, "port_security_enabled": False}
    specs = {"description": "mine", "mtu": 1300}
    first, net = up(**written, tags=["x"], qos_policy=project.name, value_specs=specs)
    assert_holds(net, **written, **specs, tags=["x"], qos_policy_id=policy)

    specs["description"] = "ours"
    changed, net = up(**written, tags=["x"], qos_policy=project.name, value_specs=specs)
    assert [call.body for call in changed.writes] == [{"network": {"description": "ours"}}]

    last, net = up()
    assert last.ids == first.ids
    assert_holds(net, admin_state_up=True, port_security_enabled=True, description="", tags=[])
    assert net["qos_policy_id"] is None
    assert net["mtu"] > 1300
    assert net["name"].startswith(f"{project.name}-net-")


def test_only_what_the_user_set_is_sent(project):
    writes = project.up(stack(**network(), port=port())).writes
    posted = {
        key: sorted(body) for c in writes if c.method == "POST" for key, body in c.body.items()
    }
    assert posted == {
        "network": ["description", "name"],
        "subnet": ["cidr", "description", "ip_version", "name", "network_id"],
        "port": ["description", "name", "network_id"],
    }


def test_an_administrator_sets_the_owner_and_the_segment_and_shares(project):
    admin = project.account("admin")
    owner = shown(
        project, "security-groups", make(project, "security-groups", key="security_group")
    )

    def template(shared=False, **subnet):
        tenant = {"tenant_id": owner["project_id"]}
        return stack(
            net=neutron("Net", shared=shared, **tenant),
            subnet=neutron("Subnet", network=ref("net"), cidr="10.80.0.0/24", **tenant, **subnet),
        ) | {"outputs": {"segments": {"value": {"get_attr": ["net", "segments"]}}}}

    made = project.up(template(), cloud=admin)
    (segment,) = made.outputs["segments"]
    ids = project.up(template(shared=True, segment=segment["id"]), cloud=admin).ids
    assert ids == made.ids
    assert_holds(
        shown(project, "networks", ids["net"]), shared=True, project_id=owner["project_id"]
    )
    subnet = shown(project, "subnets", ids["subnet"], admin)
    assert_holds(subnet, segment_id=segment["id"], project_id=owner["project_id"])
    assert "off its segment" in project.refusal(template(shared=True), cloud=admin)


def test_dns_domain_zones_and_dhcp_agents(project):
    project.sandbox  # noqa: B018 (needs agents and DNS)
    admin = project.account("admin")
    agents = project.get("neutron", "agents", query={"agent_type": "DHCP agent"}, cloud=admin)
    one, two = (agent["id"] for agent in agents["agents"])

    def up(**properties):
        template = stack(net=neutron("Net", availability_zone_hints=["nova"], **properties))
        net = project.up(template, cloud=admin).ids["net"]
        hosts = project.get("neutron", "networks", net, "dhcp-agents", cloud=admin)["agents"]
        return shown(project, "networks", net, admin), [agent["id"] for agent in hosts]

    net, hosts = up(dns_domain="example.org.", dhcp_agent_ids=[one])
    assert_holds(net, dns_domain="example.org.", availability_zone_hints=["nova"])
    assert hosts == [one]
    assert up(dhcp_agent_ids=[two])[1] == [two]
    net, hosts = up()
    assert (net["dns_domain"], hosts) == ("", [])


def test_a_subnets_properties_are_set_changed_and_removed(project):
    def up(**properties):
        ids = project.up(stack(**network(**properties))).ids
        return shown(project, "subnets", ids["subnet"])

    def pools(*ranges):
        return [{"start": f"10.80.0.{start}", "end": f"10.80.0.{end}"} for start, end in ranges]

    written = {
        "name": "inner",
        "gateway_ip": "10.80.0.9",
        "allocation_pools": pools((20, 99)),
        "enable_dhcp": False,
        "dns_nameservers": ["192.0.2.2", "192.0.2.1"],
        "host_routes": [{"destination": "10.1.0.0/24", "nexthop": "10.80.0.3"}],
        "tags": ["x"],
    }
    first = up(**written, value_specs={"description": "mine"})
    assert_holds(first, **written, description="mine")

    subnet = up(gateway_ip="10.80.0.254")
    assert_holds(subnet, gateway_ip="10.80.0.254", allocation_pools=[], tags=[])
    assert_holds(subnet, enable_dhcp=True, dns_nameservers=[], host_routes=[], description="")
    assert_holds(up(), id=first["id"], gateway_ip=None, allocation_pools=[])

    project.down()
    plain = up()
    assert_holds(up(**written), **written)
    assert_holds(up(gateway_ip="10.80.0.254"), allocation_pools=pools((1, 253)))
    assert_holds(up(gateway_ip=None), gateway_ip=None, allocation_pools=pools((1, 254)))
    assert_holds(up(), id=plain["id"], gateway_ip="10.80.0.1", allocation_pools=pools((2, 254)))


def test_kinds_of_subnet(project):
    pool = make(
        project, "subnetpools", key="subnetpool", name=project.name, prefixes=["10.81.0.0/16"]
    )
    modes = {"ip_version": 6, "ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    kinds = {
        "null": {"cidr": "10.80.1.0/24", "gateway_ip": None},
        "empty": {"cidr": "10.80.2.0/24", "gateway_ip": "", "allocation_pools": []},
        "six": {"cidr": "fd80::/64", **modes},
    }
    ids = project.up(
        stack(
            net=neutron("Net"),
            other=neutron("Net"),
            pooled=neutron("Subnet", network=ref("other"), subnetpool=project.name, prefixlen=27),
            **{name: neutron("Subnet", network=ref("net"), **kinds[name]) for name in kinds},
        )
    ).ids
    assert shown(project, "subnets", ids["null"])["gateway_ip"] is None
    whole = [{"start": "10.80.2.1", "end": "10.80.2.254"}]
    assert_holds(shown(project, "subnets", ids["empty"]), gateway_ip=None, allocation_pools=whole)
    assert_holds(shown(project, "subnets", ids["six"]), **modes)
    assert_holds(shown(project, "subnets", ids["pooled"]), subnetpool_id=pool, cidr="10.81.0.0/27")


@pytest.mark.parametrize("cidr", ["10.80.0.0/23", "10.82.0.0/24"], ids=["overlapping", "apart"])
def test_ports_move_to_a_subnets_replacement(project, cidr):
    ports = {"any": port(), "named": port(fixed_ips=[{"subnet": ref("subnet")}])}
    before = project.up(stack(**network(), **ports)).ids
    after = project.up(stack(**network(cidr), **ports)).ids
    assert shown(project, "subnets", before["subnet"]) is None
    for name in ports:
        on = [ip["subnet_id"] for ip in shown(project, "ports", before[name])["fixed_ips"]]
        assert on == [after["subnet"]]


def test_a_renamed_subnet_hands_over_its_cidr_and_the_port_keeps_its_address(project):
    old = network()
    ids = project.up(stack(**old, port=port("10.80.0.7"))).ids
    after = project.up(stack(net=old["net"], renamed=old["subnet"], port=port("10.80.0.7"))).ids
    assert shown(project, "ports", ids["port"])["fixed_ips"] == [
        {"subnet_id": after["renamed"], "ip_address": "10.80.0.7"}
    ]


def test_removing_a_subnet_leaves_the_ports_of_others_alone(project):
    six = neutron("Subnet", network=ref("net"), cidr="fd80::/64", ip_version=6)
    spare = neutron("Subnet", network=ref("net"), cidr="10.80.1.0/24")
    ids = project.up(stack(**network(), port=port())).ids
    held = addresses(project, ids["port"])
    project.up(stack(**network(), port=port(), six=six, spare=spare))
    removal = project.up(stack(**network(), port=port(), six=six))
    assert [call.method for call in removal.writes] == ["DELETE"]
    assert addresses(project, ids["port"]) == held
