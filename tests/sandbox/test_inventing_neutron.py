"""Policies, pools, scopes and segments that a template names are made up, and then usable."""

from tests.sandbox.test_inventing import invent


def test_what_is_invented_can_be_used(cloud, admin):
    kinds = ("qos_policy", "subnetpool", "address_scope", "segment")
    policy, pool, scope, segment = (invent(cloud, f"neutron.{x}", "theirs").content for x in kinds)
    assert invent(cloud, "neutron.qos_policy", "theirs").content == policy
    network = cloud.make("network", qos_policy_id=policy)
    asked = {"network_id": network["id"], "ip_version": 4, "subnetpool_id": pool}
    assert admin.make("subnet", **asked, segment_id=segment)["cidr"].endswith("/24")
    assert cloud.post(
        "subnetpool", name="a", prefixes=["10.0.0.0/8"], address_scope_id=scope
    ).content
