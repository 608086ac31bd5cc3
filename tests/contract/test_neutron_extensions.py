"""Trunks, routes, port forwards, segments, QoS rules, sharing, scopes and quotas."""

import pytest

from tests.contract.cloud import unique


def needs(cloud, extension):
    if cloud.neutron.get(f"/extensions/{extension}").status != 200:
        pytest.skip(f"needs the extension {extension}")


def add(cloud, path, key, **fields):
    """Return the new object's path, and the object."""
    made = cloud.neutron.post(path, {key: fields}).content
    cloud.afterwards(cloud.neutron.delete, f"{path}/{made['id']}")
    return f"{path}/{made['id']}", made


def test_a_trunk_holds_its_ports(cloud):
    def tagged(port, tag):
        return [{"port_id": port["id"], "segmentation_type": "vlan", "segmentation_id": tag}]

    def change(verb, port, tag):
        return cloud.neutron.put(f"{path}/{verb}_subports", {"sub_ports": tagged(port, tag)})

    needs(cloud, "trunk")
    subnet = cloud.subnet()
    parent, sub, free = (cloud.port(subnet) for _ in range(3))
    path, trunk = add(cloud, "/trunks", "trunk", port_id=parent["id"], sub_ports=tagged(sub, 10))
    assert (trunk["status"], trunk["sub_ports"]) == ("DOWN", tagged(sub, 10))
    assert cloud.neutron.delete(f"/ports/{parent['id']}").refused(409, "PortInUseAsTrunkParent")
    assert cloud.neutron.delete(f"/ports/{sub['id']}").refused(409, "PortInUseAsSubPort")
    assert cloud.post("trunk", port_id=parent["id"]).refused(409, "ParentPortInUse")
    assert cloud.post("trunk", port_id=sub["id"]).refused(409, "TrunkPortInUse")
    assert change("add", sub, 10).refused(409, "TrunkPortInUse")
    assert change("add", free, 10).refused(409, "DuplicateSubPort")
    assert change("remove", free, 11).refused(404, "SubPortNotFound")
    assert change("add", cloud.port(subnet, device_id="taken"), 11).refused(409, "PortInUse")

    cloud.change("trunk", trunk, admin_state_up=False)
    refusals = change("add", free, 11), change("remove", sub, 10), cloud.neutron.delete(path)
    cloud.change("trunk", trunk, admin_state_up=True)
    assert all(one.refused(409, "TrunkDisabled") for one in refusals)


def test_routes_need_an_interface_and_hold_it(cloud):
    def change(verb, nexthop="10.61.0.9"):
        body = {"router": {"routes": [{"destination": "192.0.2.0/24", "nexthop": nexthop}]}}
        return cloud.neutron.put(f"{path}/{verb}_extraroutes", body)

    needs(cloud, "extraroute-atomic")
    subnet, router = cloud.subnet(), cloud.make("router")
    path = f"/routers/{router['id']}"
    assert change("add").refused(400, "not connected")
    cloud.interface("add", router, subnet_id=subnet["id"])
    assert change("add", "10.61.0.1").refused(400, "used by router")
    stale = {"If-Match": f"revision_number={cloud.read('router', router)['revision_number']}"}
    assert [len(change("add").content["routes"]) for _ in range(2)] == [1, 1]
    assert cloud.neutron.put(path, {"router": {"routes": []}}, headers=stale).status == 412
    assert cloud.interface("remove", router, subnet_id=subnet["id"]).refused(409, "InUseByRoute")
    assert [change("remove").content["routes"] for _ in range(2)] == [[], []]


def test_a_forward_holds_its_address_and_its_interface_but_not_its_port(cloud):
    def post(**changes):
        return cloud.neutron.post(path, {"port_forwarding": fields | changes})

    needs(cloud, "floating-ip-port-forwarding")
    subnet, address = cloud.subnet(), cloud.make("floatingip", floating_network_id=cloud.public)
    port, path = cloud.port(subnet), f"/floatingips/{address['id']}/port_forwardings"
    inside = {"internal_port_id": port["id"], "internal_port": 22, "protocol": "tcp"}
    fields = inside | {
        "internal_ip_address": port["fixed_ips"][0]["ip_address"],
        "external_port": 2,
    }
    assert post().refused(400, "not reachable")
    router = cloud.router(subnet)
    own, _ = add(cloud, path, "port_forwarding", **fields)
    assert post(internal_port=23).refused(400, "collision with the external_port")
    assert post(external_port=3).refused(400, "collision with the internal_port")
    assert post(protocol="icmp6").status == 400
    assert cloud.change("floatingip", address, port_id=port["id"]).refused(409, "ByPortForwarding")
    assert cloud.neutron.delete(f"/floatingips/{address['id']}").refused(409, "ByPortForwarding")
    assert cloud.interface("remove", router, subnet_id=subnet["id"]).refused(409, "ByFloatingIP")
    assert cloud.change("port", port, fixed_ips=[]).status == 200
    assert cloud.neutron.get(own).status == 200  # Only another address drives it out.
    other = "10.61.0.21" if fields["internal_ip_address"] == "10.61.0.20" else "10.61.0.20"
    assert cloud.change("port", port, fixed_ips=[{"ip_address": other}]).status == 200
    assert cloud.neutron.get(own).refused(404, "PortForwardingNotFound")
    assert cloud.read("floatingip", address)["router_id"] is None


def test_a_vlan_is_one_networks_and_only_its_number_can_change(admin):
    def on(kind, physical=None, number=None):
        fields = {"network_type": kind, "physical_network": physical, "segmentation_id": number}
        return {f"provider:{key}": value for key, value in fields.items() if value}

    reply = admin.post("network", **on("vlan", "physnet1", 3220))
    if reply.refused(400, "unknown for VLAN"):
        pytest.skip("needs VLANs on physnet1")
    network = reply.content
    assert admin.post("network", **on("vlan", "physnet1", 3220)).refused(409, "VlanIdInUse")
    assert admin.post("network", **on("vlan", None, 3221)).refused(400, "requires physical")
    assert admin.post("network", **on("flat")).refused(400, "physical_network required")
    assert admin.change("network", network, **on("vxlan")).refused(400, "not support updating")
    assert admin.change("network", network, **on(None, None, 3221)).status == 200
    tunnel = admin.make("network", **on("vxlan"))
    assert admin.change("network", tunnel, **on(None, None, 70001)).refused(400, "Only VLAN")
    segment = {"network_type": "vlan", "physical_network": "physnet1", "segmentation_id": 3221}
    assert admin.post("segment", network_id=tunnel["id"], **segment).refused(409, "VlanIdInUse")


def test_a_policy_takes_one_rule_of_a_kind_and_takes_its_rules_along(admin):
    def post(kind, **fields):
        return admin.neutron.post(f"{path}/{kind}_rules", {f"{kind}_rule": fields})

    needs(admin, "qos-pps-minimum")
    path, _ = add(admin, "/qos/policies", "policy", name=unique())
    rule = post("bandwidth_limit", max_kbps=100).content
    assert rule == {"id": rule["id"], "max_kbps": 100, "max_burst_kbps": 0, "direction": "egress"}
    assert post("bandwidth_limit", max_kbps=200).refused(409, "QoSRulesConflict")
    assert post("minimum_bandwidth", min_kbps=200).refused(409, "QoSRuleParameterConflict")
    assert post("minimum_packet_rate", min_kpps=1, direction="any").status == 201
    assert post("minimum_packet_rate", min_kpps=1).refused(409, "QoSRuleParameterConflict")
    assert post("dscp_marking", dscp_mark=8, description="marker").refused(400, "Unrecognized")
    assert admin.neutron.delete(path).status == 204
    gone = admin.neutron.get(f"{path}/bandwidth_limit_rules/{rule['id']}")
    assert gone.refused(404, "QosPolicyNotFound")


def test_a_grant_shows_a_network_and_lasts_while_it_is_used(cloud, other):
    network = cloud.make("network")
    grant = {"object_type": "network", "object_id": network["id"], "action": "access_as_shared"}
    grant["target_tenant"] = other.wire.project_id
    assert other.neutron.get(f"/networks/{network['id']}").status == 404
    path, _ = add(cloud, "/rbac-policies", "rbac_policy", **grant)
    assert [one.read("network", network)["shared"] for one in (cloud, other)] == [False, True]
    for changes, status in (({}, 409), ({"target_tenant": "*"}, 403), ({"description": "x"}, 400)):
        assert (
            cloud.neutron.post("/rbac-policies", {"rbac_policy": grant | changes}).status == status
        )
    port = other.make("port", network_id=network["id"])
    assert cloud.neutron.delete(path).refused(409, "RbacPolicyInUse")
    other.neutron.delete(f"/ports/{port['id']}")
    cloud.neutron.delete(f"/networks/{network['id']}")
    assert cloud.neutron.get(path).refused(404, "RbacPolicyNotFound")


def test_pools_in_a_scope_are_merged_kept_apart_and_can_shrink(cloud):
    def remove(*prefixes):
        return cloud.neutron.put(f"{path}/remove_prefixes", {"prefixes": prefixes})

    needs(cloud, "subnetpool-prefix-ops")
    scope_path, scope = add(cloud, "/address-scopes", "address_scope", name=unique(), ip_version=4)
    fields = {"name": unique(), "address_scope_id": scope["id"], "default_quota": 256}
    prefixes = ["10.63.0.0/24", "10.63.1.0/24"]
    path, pool = add(cloud, "/subnetpools", "subnetpool", **fields, prefixes=prefixes)
    assert pool["prefixes"] == ["10.63.0.0/23"]
    assert cloud.post("subnetpool", **fields, prefixes=prefixes[1:]).refused(409, "PrefixConflict")
    assert cloud.neutron.delete(scope_path).refused(409, "AddressScopeInUse")

    assert remove(*prefixes).json == {"prefixes": []}
    assert cloud.change("subnetpool", pool, prefixes=prefixes).status == 200

    _, network = add(cloud, "/networks", "network")
    asked = {"network_id": network["id"], "ip_version": 4}
    cloud.make("subnet", **asked, subnetpool_id=pool["id"], prefixlen=24)
    assert cloud.post("subnet", **asked, subnetpool_id=pool["id"], prefixlen=25).refused(
        409, "Quota"
    )
    assert cloud.post("subnet", **asked, cidr="10.64.0.0/24").refused(400, "PoolAffinity")
    assert remove(prefixes[0]).refused(400, "PrefixUpdate")
    assert remove(prefixes[1]).json == {"prefixes": prefixes[:1]}


def test_a_limit_binds_until_all_are_reset(admin, other):
    def limit(**fields):
        return admin.neutron.put(path, {"quota": fields})

    needs(admin, "quotas")
    path = f"/quotas/{other.wire.project_id}"
    admin.afterwards(admin.neutron.delete, path)
    other.make("network")
    assert other.neutron.put(path, {"quota": {"network": 9}}).status == 403
    assert limit(network=0).refused(400, "already used")
    assert limit(network=0, force=True).content["network"] == 0
    assert other.post("network").refused(409, "OverQuota")
    assert [admin.neutron.delete(path).status for _ in range(2)] == [204, 404]
    assert admin.neutron.get(path).content == admin.neutron.get(f"{path}/default").content
