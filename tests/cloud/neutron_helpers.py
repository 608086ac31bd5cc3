"""What the tests of Neutron's types share."""

import json

from tests.support.project import PUBLIC_NETWORK
from tests.support.templates import ref


def neutron(type_name, **properties):
    return {"type": f"OS::Neutron::{type_name}", "properties": properties}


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


def in_the_way(project, path):
    """Return the kinds of the objects that `why` names for a resource."""
    (found,) = (one for one in project.why()["resources"] if one["path"] == path)
    return sorted(holder["kind"] for holder in found["holders"])
