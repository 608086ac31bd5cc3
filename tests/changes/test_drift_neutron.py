"""Each property of Neutron's types is changed by hand, reported and repaired."""

import pytest

from tests.changes.drift_helpers import add_rule, drifts, put, repair, rules_by_port, tcp
from tests.cloud.neutron_helpers import (
    addresses,
    assert_holds,
    floating_ip,
    make,
    network,
    neutron,
    port,
    routed,
    shown,
)
from tests.support.project import PUBLIC_NETWORK
from tests.support.templates import ref, stack

ROUTE = {"destination": "10.9.0.0/16", "nexthop": "10.80.0.3"}
POOL = {"start": "10.80.0.10", "end": "10.80.0.99"}
SERVERS = ["10.1.1.1", "10.2.2.2"]
SPECS = {"description": "ours"}
SUBNET = {
    "name": "blue",
    "gateway_ip": "10.80.0.2",
    "allocation_pools": [POOL],
    "dns_nameservers": SERVERS,
    "host_routes": [ROUTE],
    "value_specs": SPECS,
}
PLAIN = stack(
    net=neutron("Net", name="blue", port_security_enabled=True, value_specs={"mtu": "1300"}),
    subnet=neutron("Subnet", network=ref("net"), cidr="10.80.0.0/24", **SUBNET),
    router=neutron("Router", name="blue", value_specs=SPECS),
    group=neutron("SecurityGroup", name="blue", description="ours"),
    spare=neutron("SecurityGroup", stateful=True),
    port=port(
        "10.80.0.20",
        name="blue",
        security_groups=[ref("group")],
        allowed_address_pairs=[{"ip_address": "10.80.0.200"}],
        device_id="printer",
        device_owner="office",
    ),
    fip=floating_ip(value_specs=SPECS),
)
COLLECTIONS = {"net": "networks", "group": "security-groups", "spare": "security-groups"}
COLLECTIONS |= {"subnet": "subnets", "router": "routers", "port": "ports", "fip": "floatingips"}
CHANGES = [
    ("net", "name", "red"),
    ("net", "admin_state_up", False),
    ("net", "port_security_enabled", False),
    ("net", "mtu", 1290),
    ("subnet", "name", ""),
    ("subnet", "gateway_ip", None),
    ("subnet", "gateway_ip", "10.80.0.4"),
    ("subnet", "allocation_pools", [{"start": "10.80.0.10", "end": "10.80.0.30"}]),
    ("subnet", "enable_dhcp", False),
    ("subnet", "dns_nameservers", SERVERS[::-1]),
    ("subnet", "host_routes", []),
    ("subnet", "description", "theirs"),
    ("router", "name", "red"),
    ("router", "admin_state_up", False),
    ("group", "name", "red"),
    ("group", "description", "theirs"),
    ("spare", "stateful", False),
    ("port", "name", "red"),
    ("port", "admin_state_up", False),
    ("port", "security_groups", []),
    ("port", "allowed_address_pairs", [{"ip_address": "0.0.0.0/0"}]),
    ("port", "fixed_ips", [{"ip_address": "10.80.0.21"}]),
    ("port", "fixed_ips", [{"ip_address": "10.80.0.20"}, {"ip_address": "10.80.0.22"}]),
    ("port", "device_id", "scanner"),
    ("port", "device_owner", "home"),
    ("port", "binding:vnic_type", "direct"),
    ("fip", "description", "theirs"),
]


def test_each_field_is_reported_and_repaired_alone(project):
    ids = project.up(PLAIN).ids
    assert project.drift() == {}
    for path, field, value in CHANGES:
        collection = COLLECTIONS[path]
        before = shown(project, collection, ids[path])[field]
        put(project, collection, ids[path], **{field: value})
        is_spec = field in PLAIN["resources"][path]["properties"].get("value_specs", ())
        (write,) = repair(project, **{path: "value_specs" if is_spec else field}).writes
        assert [list(fields) for fields in write.body.values()] == [[field]]
        assert shown(project, collection, ids[path])[field] == before


def test_tags_are_compared_whole_if_the_template_has_any(project):
    ids = project.up(stack(a=neutron("Net", tags=["x", "b", "x"]), b=neutron("Net"))).ids
    for path in "ab":
        project.call("neutron", "PUT", "networks", ids[path], "tags", body={"tags": ["x", "z"]})
    repair(project, a="tags")
    assert [sorted(shown(project, "networks", ids[p])["tags"]) for p in "ab"] == [
        ["b", "x"],
        ["x", "z"],
    ]


def test_what_is_spelled_otherwise_or_left_to_the_cloud_is_no_drift(project):
    routes = [{"destination": f"FD00:{n}:0::/64", "nexthop": "FD00:80:0::03"} for n in (9, 1, 5)]
    six = {"network": ref("net"), "ip_version": 6}
    template = stack(
        **network(allocation_pools=[], gateway_ip=None),
        six=neutron(
            "Subnet",
            **six,
            cidr="fd00:80::/64",
            gateway_ip="FD00:80:0:0::01",
            host_routes=routes,
            dns_nameservers=["FD00:0:0::53"],
        ),
        port=port(
            "FD00:80:0:0::0A",
            "10.80.0.10",
            mac_address="FA-16-3E-00-0A-0B",
            allowed_address_pairs=[
                {"ip_address": "10.80.1.0/24", "mac_address": "FA:16:3E:00:0A:0C"},
                {"ip_address": "FD00:80:0::0B"},
            ],
            value_specs={"extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": "1200"}]},
        ),
        bare=port(),
    )
    ids = project.up(template).ids
    modes = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac", "ip_version": 6}
    make(project, "subnets", key="subnet", network_id=ids["net"], cidr="fd00:81::/64", **modes)
    put(project, "ports", ids["bare"], name="mine", security_groups=[], device_id="printer")
    put(project, "networks", ids["net"], description="mine", port_security_enabled=False)
    assert project.drift() == {}


def test_port_security_is_repaired_with_what_depends_on_it(project):
    template = stack(
        **network(),
        group=neutron("SecurityGroup"),
        guarded=port(security_groups=[ref("group")]),
        open=port(port_security_enabled=False),
        bare=port(no_fixed_ips=True),
    )
    ids = project.up(template).ids
    put(project, "ports", ids["guarded"], port_security_enabled=False, security_groups=[])
    more = {"security_groups": [ids["group"]], "allowed_address_pairs": [{"ip_address": "1.2.3.4"}]}
    put(project, "ports", ids["open"], port_security_enabled=True, **more)
    put(project, "ports", ids["bare"], fixed_ips=[{"subnet_id": ids["subnet"]}])
    repair(
        project,
        guarded="port_security_enabled security_groups",
        open="port_security_enabled allowed_address_pairs",
        bare="no_fixed_ips",
    )
    guarded, opened = (shown(project, "ports", ids[path]) for path in ("guarded", "open"))
    assert_holds(guarded, port_security_enabled=True, security_groups=[ids["group"]])
    assert_holds(opened, port_security_enabled=False, security_groups=[], allowed_address_pairs=[])
    assert addresses(project, ids["bare"]) == []


def test_a_port_with_another_mac_is_replaced_once_that_is_approved(project):
    mac = "fa:16:3e:00:0b:01"
    old = project.up(stack(**network(), port=port(mac_address=mac))).ids["port"]
    put(project, "ports", old, project.account("admin"), mac_address="fa:16:3e:00:0b:02")
    assert drifts(project) == {"port": {"mac_address": "replace"}}
    fixed = project.fix()
    (change,) = (one for one in fixed.plan["changes"] if one["approval_id"])
    assert (change["action"], change["cause"]) == (
        "replace",
        "mac_address was changed in the cloud",
    )
    assert shown(project, "ports", fixed.ids["port"])["mac_address"] == mac
    assert (shown(project, "ports", old), project.drift()) == (None, {})


def test_a_cleared_gateway_and_its_floating_ips_come_back(project):
    template = stack(
        **routed(),
        port=port("10.80.0.10", "10.80.0.11"),
        direct=floating_ip(port_id=ref("port"), fixed_ip_address="10.80.0.10"),
        other=port("10.80.0.12", "10.80.0.13"),
        free=floating_ip(),
        joined=neutron(
            "FloatingIPAssociation",
            floatingip_id=ref("free"),
            port_id=ref("other"),
            fixed_ip_address="10.80.0.12",
        ),
    )
    ids = project.up(template).ids

    def targets():
        found = (shown(project, "floatingips", ids[path]) for path in ("direct", "free"))
        return [one["fixed_ip_address"] for one in found]

    put(project, "floatingips", ids["direct"], port_id=ids["port"], fixed_ip_address="10.80.0.11")
    put(project, "floatingips", ids["free"], port_id=ids["other"], fixed_ip_address="10.80.0.13")
    repair(project, direct="fixed_ip_address", joined="fixed_ip_address")
    assert targets() == ["10.80.0.10", "10.80.0.12"]

    for path in ("direct", "free"):
        put(project, "floatingips", ids[path], port_id=None)
    put(project, "routers", ids["router"], external_gateway_info={})
    body = {"subnet_id": ids["subnet"]}
    project.call("neutron", "PUT", "routers", ids["router"], "remove_router_interface", body=body)
    assert drifts(project) == {
        "router": {"external_gateway_info": "update"},
        "interface": "gone",
        "direct": {"port_id": "update"},
        "joined": "gone",
    }
    (gateway,) = project.drift()["router"]["properties"]
    assert (gateway["recorded"], gateway["found"]) == ({"network": PUBLIC_NETWORK}, None)
    assert project.fix().ids == ids
    assert (targets(), project.drift()) == (["10.80.0.10", "10.80.0.12"], {})


def test_what_only_an_administrator_sets_is_repaired_too(project):
    admin = project.account("admin")
    gateway = {"network": ref("net"), "enable_snat": False}
    gateway["external_fixed_ips"] = [{"ip_address": "10.80.0.7"}]
    template = stack(
        **network() | {"net": neutron("Net", value_specs={"router:external": "true"})},
        router=neutron("Router", external_gateway_info=gateway),
        inner=neutron("Net", qos_policy=qos_policy(project, admin)),
    )
    project.cloud_name, member = admin, project.cloud_name
    try:
        ids = project.up(template).ids
        before = shown(project, "routers", ids["router"])["external_gateway_info"]
        for change in (
            {"enable_snat": True},
            {"external_fixed_ips": [{"ip_address": "10.80.0.8"}]},
        ):
            moved = {"network_id": ids["net"], "enable_snat": False} | change
            put(project, "routers", ids["router"], external_gateway_info=moved)
            repair(project, router="external_gateway_info")
            assert shown(project, "routers", ids["router"])["external_gateway_info"] == before
        put(project, "networks", ids["inner"], shared=True, qos_policy_id=None)
        repair(project, inner="shared qos_policy")
        inner = shown(project, "networks", ids["inner"])
        assert (inner["shared"], bool(inner["qos_policy_id"])) == (False, True)
    finally:
        project.down()
        project.cloud_name = member


def qos_policy(project, admin):
    return make(project, "qos", "policies", key="policy", cloud=admin, name=project.name)


@pytest.mark.parametrize(
    ("kind", "name", "agent_type", "hosted"),
    [
        ("Net", "dhcp_agent_ids", "DHCP agent", "dhcp-networks"),
        ("Router", "l3_agent_ids", "L3 agent", "l3-routers"),
    ],
)
def test_an_object_goes_back_to_its_agent(project, kind, name, agent_type, hosted):
    assert project.sandbox
    project.cloud_name, member = project.account("admin"), project.cloud_name
    agent = project.get("neutron", "agents", query={"agent_type": agent_type})["agents"][0]["id"]
    made = project.up(stack(it=neutron(kind, **{name: [agent]}))).ids["it"]
    project.call("neutron", "DELETE", "agents", agent, hosted, made)
    (write,) = repair(project, it=name).writes
    assert write.path.endswith(f"/agents/{agent}/{hosted}")
    project.down()
    project.cloud_name = member


def test_rules_that_were_removed_come_back_and_those_that_were_added_go(project):
    template = stack(
        group=neutron("SecurityGroup", rules=[tcp(22), tcp(80, description="web"), tcp(443)]),
        own=neutron("SecurityGroupRule", security_group=ref("group"), **tcp(25)),
    )
    group = project.up(template).ids["group"]
    theirs = stack(rule=neutron("SecurityGroupRule", security_group=group, **tcp(53)))
    project.up(theirs, name=f"a-{project.name}")
    assert project.drift() == {}

    before = rules_by_port(project, group)
    for number in (22, 80):
        project.call("neutron", "DELETE", "security-group-rules", before[number]["id"])
    add_rule(project, group, 80, description="by hand")
    added = add_rule(project, group, 3389, remote_group_id=group)
    (rules,) = project.drift()["group"]["properties"]
    assert [(one["port_range_min"], one.get("id")) for one in rules["found"]] == [
        (80, None),
        (443, None),
        (3389, added),
    ]
    repair(project, group="rules")
    after = rules_by_port(project, group)
    assert (sorted(after), after[80]["description"]) == ([22, 25, 53, 80, 443], "web")
    assert all(after[number]["id"] == before[number]["id"] for number in (25, 53, 443))


def test_a_default_egress_rule_may_be_removed_but_not_put_into_a_group_that_limits_egress(project):
    limited = neutron("SecurityGroup", rules=[tcp(443, direction="egress")])
    ids = project.up(stack(usual=neutron("SecurityGroup"), limited=limited)).ids

    def rules(path):
        return shown(project, "security-groups", ids[path])["security_group_rules"]

    project.call("neutron", "DELETE", "security-group-rules", rules("usual")[0]["id"])
    assert project.drift() == {}
    add_rule(project, ids["usual"], 25, direction="egress")
    add_rule(project, ids["limited"], None, direction="egress", protocol=None)
    repair(project, usual="rules", limited="rules")
    assert [[rule["port_range_min"] for rule in rules(path)] for path in ("usual", "limited")] == [
        [None],
        [443],
    ]


def test_a_router_that_was_converted_is_only_reported(project):
    faults = project.faults
    project.cloud_name, member = project.account("admin"), project.cloud_name
    project.up(stack(router=neutron("Router", ha=False)))
    assert project.drift() == {}
    faults.rewrite("GET .*/routers/", lambda reply: reply["router"].update(ha=True))
    assert drifts(project) == {"router": {"ha": "none"}}
    project.down()
    project.cloud_name = member
