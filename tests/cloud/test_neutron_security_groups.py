"""Security groups and their rules."""

from tests.cloud.neutron_helpers import assert_holds, make, neutron, shown
from tests.support.templates import ref, stack

EGRESS = {("egress", "IPv4", None, None), ("egress", "IPv6", None, None)}


def tcp(port, **fields):
    return {"protocol": "tcp", "port_range_min": port, "port_range_max": port, **fields}


def allows(*ports):
    return {("ingress", "IPv4", "tcp", port) for port in ports}


def rules_of(project, group):
    """Return the group's rules by direction, IP version, protocol and first port."""
    return {
        (rule["direction"], rule["ethertype"], rule["protocol"], rule["port_range_min"]): rule
        for rule in shown(project, "security-groups", group)["security_group_rules"]
    }


def up(project, *rules, **others):
    result = project.up(stack(group=neutron("SecurityGroup", rules=list(rules)), **others))
    return result, rules_of(project, result.ids["group"])


def rule(port, **fields):
    return neutron("SecurityGroupRule", security_group=ref("group"), **tcp(port, **fields))


def test_properties_are_set_and_removed(project):
    written = {"name": project.name, "description": "the web tier", "stateful": False}
    group = project.up(stack(group=neutron("SecurityGroup", **written))).ids["group"]
    assert_holds(shown(project, "security-groups", group), **written)
    project.up(stack(group=neutron("SecurityGroup")))
    assert_holds(shown(project, "security-groups", group), description="", stateful=True)


def test_each_kind_of_remote_end(project):
    result, rules = up(
        project,
        tcp(1, remote_ip_prefix="10.0.0.0/8", description="inside"),
        tcp(2, remote_mode="remote_group_id", remote_ip_prefix="10.0.0.0/8"),
        tcp(3, remote_mode="remote_group_id", remote_group_id=ref("other")),
        tcp(4, remote_group_id=ref("other")),
        other=neutron("SecurityGroup"),
        five=rule(5, remote_group=ref("other"), description="mine"),
        six=rule(6, ethertype="IPv6", direction="egress", remote_ip_prefix="fd80::/64"),
    )
    group, other = result.ids["group"], result.ids["other"]
    assert {
        key[3]: (body["remote_ip_prefix"], body["remote_group_id"], body["description"])
        for key, body in rules.items()
        if key[3]
    } == {
        1: ("10.0.0.0/8", None, "inside"),
        2: (None, group, ""),
        3: (None, other, ""),
        4: (None, None, ""),  # As Heat does, though it is hardly what was meant.
        5: (None, other, "mine"),
        6: ("fd80::/64", None, ""),
    }
    assert ("egress", "IPv6", "tcp", 6) in rules
    assert any("rules[3] is not limited" in event.reason for event in result.events)


def test_an_update_touches_only_the_rules_that_differ(project):
    first, before = up(project, tcp(22), tcp(80), tcp(81), own=rule(443))
    group = first.ids["group"]
    for port in (8080, 8081):
        fields = tcp(port, security_group_id=group, direction="ingress")
        make(project, "security-group-rules", key="security_group_rule", **fields)

    _, after = up(project, tcp(22), tcp(25), tcp(81, description="new"), tcp(8081), own=rule(443))
    assert set(after) == EGRESS | allows(22, 25, 81, 443, 8080, 8081)
    assert all(after[key]["id"] == before[key]["id"] for key in EGRESS | allows(22, 443))
    assert after["ingress", "IPv4", "tcp", 81]["description"] == "new"

    # 8081 was there before the template asked for it, so it is not the template's to remove.
    assert set(up(project, own=rule(443))[1]) == EGRESS | allows(443, 8080, 8081)


def test_an_egress_rule_displaces_the_default_ones_until_it_is_removed(project):
    limited = {("egress", "IPv4", "tcp", 53)}
    assert set(up(project, tcp(53, direction="egress"))[1]) == limited
    assert set(up(project, tcp(22))[1]) == EGRESS | allows(22)
    assert set(up(project, {"direction": "egress"})[1]) == {("egress", "IPv4", None, None)}
    _, rules = up(project)
    assert set(rules) == EGRESS

    removed = rules["egress", "IPv6", None, None]["id"]
    project.call("neutron", "DELETE", "security-group-rules", removed)
    assert set(up(project, tcp(22))[1]) == {("egress", "IPv4", None, None)} | allows(22)


def test_other_spellings_of_a_rule_are_the_same_rule(project):
    up(project, {"protocol": "tcp"}, {"protocol": "icmp", "ethertype": "IPv6"})
    respelled, rules = up(
        project,
        {"protocol": 6, "port_range_min": 1, "port_range_max": 65535},
        {"protocol": "tcp", "remote_ip_prefix": "0.0.0.0/0"},
        {"protocol": "icmpv6", "ethertype": "IPv6", "remote_ip_prefix": "0::/0"},
    )
    assert respelled.writes == []
    assert len(rules) == 4


def test_a_rule_is_handed_over_between_its_forms(project):
    def description(*inline, **resources):
        return up(project, *inline, **resources)[1]["ingress", "IPv4", "tcp", 22]["description"]

    assert description(tcp(22, description="inline")) == "inline"
    assert description(ssh=rule(22, description="resource")) == "resource"
    assert description(ssh=rule(22, description="replaced")) == "replaced"
    assert description(renamed=rule(22, description="renamed")) == "renamed"
    assert description(tcp(22, description="inline")) == "inline"


def test_somebody_elses_rule_is_not_adopted(project):
    group = make(project, "security-groups", key="security_group", name=project.name)
    fields = tcp(22, security_group_id=group, direction="ingress")
    theirs = make(project, "security-group-rules", key="security_group_rule", **fields)
    if not project.real:
        project.faults.lose_request("POST .*/security-group-rules")

    template = stack(ssh=neutron("SecurityGroupRule", security_group=project.name, **tcp(22)))
    assert theirs in project.up(template, fails=True).reason
    project.down()
    assert shown(project, "security-group-rules", theirs)
