"""Provider networks, QoS, sharing, pools and quotas."""

import pytest

from hotplate.engine.run import Limits
from tests.cloud.neutron_helpers import assert_holds, in_the_way, make, neutron, port, shown
from tests.support.templates import ref, stack


@pytest.fixture(autouse=True)
def impatient(project):
    project.limits = Limits(conflict_s=0)  # So that a wrong order is not mended by a retry.


def project_of(project, cloud=None):
    return project.get("neutron", "security-groups", cloud=cloud)["security_groups"][0][
        "project_id"
    ]


def test_a_provider_network_hands_its_vlan_over_but_never_changes_its_wires(project):
    def template(name, physical_network="physnet1"):
        vlan = {"network_type": "vlan", "physical_network": physical_network}
        return stack(
            **{name: neutron("ProviderNet", **vlan, segmentation_id=3210)},
            subnet=neutron("Subnet", network=ref(name), cidr="10.80.0.0/24"),
        )

    admin = project.account("admin")
    first = project.up(template("net"), cloud=admin).ids
    assert "cannot change physical_network" in project.refusal(template("net", "other"))
    ids = project.up(template("renamed")).ids
    assert shown(project, "networks", first["net"], admin) is None
    expected = {"provider:segmentation_id": 3210, "shared": True, "subnets": [ids["subnet"]]}
    assert_holds(shown(project, "networks", ids["renamed"], admin), **expected)


def test_a_network_waits_for_its_policys_rules_and_a_rule_hands_its_place_over(project):
    def template(name, **more):
        return stack(
            policy=neutron("QoSPolicy"),
            net=neutron("Net", qos_policy=ref("policy")),
            **{name: neutron("QoSBandwidthLimitRule", policy=ref("policy"), max_kbps=10, **more)},
        )

    admin = project.account("admin")
    made = project.up(template("rule"), cloud=admin)
    steps = [(one.path, one.status) for one in made.events]
    assert steps.index(("rule", "COMPLETE")) < steps.index(("net", "IN_PROGRESS"))
    ids = project.up(template("renamed")).ids
    rules = project.get("neutron", "qos", "policies", ids["policy"], cloud=admin)["policy"]["rules"]
    assert [rule["id"] for rule in rules] == [ids["renamed"]]
    assert (
        "must be its policy's" in project.up(template("renamed", tenant_id="x"), fails=True).reason
    )


def test_a_minimum_is_added_while_the_limit_above_it_rises(project):
    def template(kbps, **more):
        limit = neutron("QoSBandwidthLimitRule", policy=ref("policy"), max_kbps=kbps)
        return stack(policy=neutron("QoSPolicy"), limit=limit, **more)

    project.up(template(10), cloud=project.account("admin"))
    project.faults.answer(r"PUT \S+/bandwidth_limit_rules/", 503)  # So that it comes second.
    minimum = neutron("QoSMinimumBandwidthRule", policy=ref("policy"), min_kbps=50)
    made = project.up(template(100, minimum=minimum))
    assert len([call for call in made.writes if call.method == "POST"]) > 1
    assert made.statuses["minimum"] == "CREATE_COMPLETE"


def test_a_grant_comes_before_what_needs_it_and_is_no_drift(project):
    grant = {"object_type": "network", "object_id": ref("net")}
    template = stack(
        net=neutron("Net", value_specs={"router:external": False}),
        subnet=neutron("Subnet", network=ref("net"), cidr="10.80.0.0/24"),
        router=neutron("Router", external_gateway_info={"network": ref("net")}),
        **{
            action: neutron("RBACPolicy", **grant, action=action, target_tenant=project_of(project))
            for action in ("access_as_external", "access_as_shared")
        },
    )
    ids = project.up(template).ids
    assert_holds(shown(project, "networks", ids["net"]), shared=True, **{"router:external": True})
    assert project.drift() == {}


def test_a_pool_gives_up_only_what_is_free_and_hands_its_range_over(project):
    def template(name, *prefixes):
        pool = {"address_scope": ref("scope"), "prefixes": prefixes, "min_prefixlen": 24}
        return stack(
            scope=neutron("AddressScope"),
            **{name: neutron("SubnetPool", **pool)},
            net=neutron("Net"),
            subnet=neutron("Subnet", network=ref("net"), subnetpool=ref(name)),
            port=port(),
        )

    project.watch("neutron", "subnetpools", "subnetpools")
    first = project.up(template("pool", "10.82.0.0/24")).ids
    project.up(template("pool", "10.83.0.0/24"), fails=True)
    assert in_the_way(project, "pool") == ["subnet"]
    ids = project.up(template("renamed", "10.82.0.0/24")).ids
    assert shown(project, "subnetpools", first["pool"]) is None
    assert_holds(shown(project, "subnets", ids["subnet"]), subnetpool_id=ids["renamed"])
    assert ids["port"] == first["port"]


def test_a_quota_puts_back_what_was_there_and_touches_nothing_else(project):
    def limits(**changes):
        body = {"quota": changes}
        found = project.call("neutron", "PUT", "quotas", target, body=body, cloud=admin)["quota"]
        return found["network"], found["port"], found["router"]

    admin, other = project.account("admin"), project.account("other")
    target = project_of(project, other)
    project.afterwards(lambda: project.call("neutron", "DELETE", "quotas", target, cloud=admin))
    _, ports, _ = limits(network=0)
    project.up(stack(quota=neutron("Quota", project=target, network=50, port=60)), cloud=admin)
    make(project, "networks", key="network", cloud=other)  # More than it may have afterwards.
    assert limits(router=7) == (50, 60, 7)
    project.down()
    assert limits() == (0, ports, 7)
