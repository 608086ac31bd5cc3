"""A whole Neutron topology from start to end, and the helpers of the other Neutron tests."""

import json
import os

import pytest

from tests.support.project import PUBLIC_NETWORK


def neutron(type_name, **properties):
    return {"type": f"OS::Neutron::{type_name}", "properties": properties}


def ref(name):
    return {"get_resource": name}


def stack(**resources):
    return {"resources": {name: resource for name, resource in resources.items() if resource}}


def network(cidr="10.80.0.0/24", **subnet):
    return {
        "net": neutron("Net"),
        "subnet": neutron("Subnet", network=ref("net"), cidr=cidr, **subnet),
    }


def routed(cidr="10.80.0.0/24"):
    return network(cidr) | {
        "router": neutron("Router", external_gateway_info={"network": PUBLIC_NETWORK}),
        "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
    }


def port(*addresses, **properties):
    if addresses:
        properties["fixed_ips"] = [{"ip_address": address} for address in addresses]
    return neutron("Port", network=ref("net"), **properties)


def floating_ip(**properties):
    return neutron("FloatingIP", floating_network=PUBLIC_NETWORK, **properties)


def shown(project, collection, object_id, cloud=None):
    reply = project.get("neutron", collection, object_id, cloud=cloud)
    return reply and next(iter(reply.values()))


def assert_holds(body, /, **expected):
    assert {key: body.get(key) for key in expected} == expected


def addresses(project, port_id):
    return sorted(ip["ip_address"] for ip in shown(project, "ports", port_id)["fixed_ips"])


def make(project, *path, key, cloud=None, **fields):
    """Make an object behind Hotplate's back, which is removed when the test ends."""
    made = project.call("neutron", "POST", *path, body={key: fields}, cloud=cloud)[key]

    def remove():
        if project.get("neutron", *path, made["id"], cloud=cloud):
            project.call("neutron", "DELETE", *path, made["id"], cloud=cloud)

    project.afterwards(remove)
    return made["id"]


def admin_of(project):
    """Return the name of an administrator's cloud, or skip the test."""
    if not project.real:
        return "sandbox-admin"
    import openstack.config  # Slow to import.

    name = os.environ.get("HOTPLATE_TEST_ADMIN_CLOUD", f"{project.cloud_name}-admin")
    if name not in openstack.config.OpenStackConfig().get_cloud_names():
        pytest.skip(f"needs an administrator's cloud named {name}, or HOTPLATE_TEST_ADMIN_CLOUD")
    return name


EVERYTHING = routed() | {
    "group": neutron("SecurityGroup", rules=[{"protocol": "icmp"}, {"direction": "egress"}]),
    "rule": neutron("SecurityGroupRule", security_group=ref("group"), description="any tcp"),
    "port": port("10.80.0.10", security_groups=[ref("group")], tags=["web"]),
    "fip": floating_ip(),
    "association": neutron("FloatingIPAssociation", floatingip_id=ref("fip"), port_id=ref("port")),
}
COLLECTIONS = {
    "net": "networks",
    "subnet": "subnets",
    "router": "routers",
    "group": "security-groups",
    "rule": "security-group-rules",
    "port": "ports",
    "fip": "floatingips",
}


def assert_everything_is_up(project, ids):
    bodies = {name: shown(project, path, ids[name]) for name, path in COLLECTIONS.items()}
    assert "hotplate-" not in json.dumps(bodies)
    assert_holds(bodies["fip"], port_id=ids["port"], router_id=ids["router"])
    assert_holds(bodies["port"], tags=["web"], security_groups=[ids["group"]])
    assert len(bodies["group"]["security_group_rules"]) == 3
    return bodies


def test_a_topology_goes_up_stays_and_goes_down(project):
    outputs = {name: {"value": {"get_attr": [name]}} for name in COLLECTIONS}
    outputs |= {f"{name}.show": {"value": {"get_attr": [name, "show"]}} for name in EVERYTHING}
    template = stack(**EVERYTHING) | {"outputs": outputs}
    made = project.up(template)
    ids, got = made.ids, made.outputs
    bodies = assert_everything_is_up(project, ids)

    owner = bodies["net"]["project_id"]
    fixed_ips = [{"subnet_id": ids["subnet"], "ip_address": "10.80.0.10"}]
    assert ids["interface"] == f"{ids['router']}:subnet_id={ids['subnet']}"
    assert {name: got[f"{name}.show"]["id"] for name in COLLECTIONS} == {
        name: ids[name] for name in COLLECTIONS
    }
    assert got["interface.show"] is got["association.show"] is None
    assert bodies["net"]["name"].startswith(f"{project.name}-net-")
    assert_holds(got["net"], name=bodies["net"]["name"], mtu=bodies["net"]["mtu"], tenant_id=owner)
    assert_holds(got["net"], status="ACTIVE", admin_state_up=True, segments=[], l2_adjacency=True)
    assert got["net"]["subnets"] == [ids["subnet"]]
    assert got["subnet"] == {
        "allocation_pools": [{"start": "10.80.0.2", "end": "10.80.0.254"}],
        "cidr": "10.80.0.0/24",
        "dns_nameservers": [],
        "enable_dhcp": True,
        "gateway_ip": "10.80.0.1",
        "host_routes": [],
        "ip_version": 4,
        "name": bodies["subnet"]["name"],
        "network_id": ids["net"],
        "tenant_id": owner,
    }
    assert_holds(got["port"], fixed_ips=fixed_ips, mac_address=bodies["port"]["mac_address"])
    assert_holds(got["port"], network_id=ids["net"], device_id="", status="DOWN", tenant_id=owner)
    assert got["port"]["network"]["id"] == ids["net"]
    assert [subnet["cidr"] for subnet in got["port"]["subnets"]] == ["10.80.0.0/24"]
    assert got["router"]["external_gateway_info"] == bodies["router"]["external_gateway_info"]
    assert got["fip"]["floating_ip_address"] == bodies["fip"]["floating_ip_address"]

    assert project.up(template).writes == []

    project.down()
    assert [name for name, path in COLLECTIONS.items() if shown(project, path, ids[name])] == []


def test_old_spellings_mean_the_same(project):
    def template(suffix):
        def spelled(**properties):
            return {name + suffix: value for name, value in properties.items()}

        return stack(
            net=neutron("Net"),
            subnet=neutron("Subnet", cidr="10.80.0.0/24", **spelled(network=ref("net"))),
            port=neutron(
                "Port", fixed_ips=[spelled(subnet=ref("subnet"))], **spelled(network=ref("net"))
            ),
            router=neutron("Router"),
            interface=neutron("RouterInterface", **spelled(router=ref("router"), port=ref("port"))),
            fip=neutron("FloatingIP", **spelled(floating_network=PUBLIC_NETWORK)),
        )

    ids = project.up(template("_id")).ids
    assert shown(project, "ports", ids["port"])["device_id"] == ids["router"]
    assert project.up(template("")).writes == []
