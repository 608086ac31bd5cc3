"""`why` asks the cloud who is in the way of a resource that has failed."""

import json

import pytest

from hotplate.engine.run import Limits
from tests.changes.drift_helpers import add_rule, put, tcp
from tests.changes.helpers import outside_port, port, remove, subnet
from tests.cloud.neutron_helpers import floating_ip, make, network, neutron, routed, shown
from tests.cloud.nova_helpers import attachment, ports_of, read_volume, server, volume
from tests.support.project import PUBLIC_NETWORK
from tests.support.templates import net, param, ref, resource, stack

MAC = "fa:16:3e:00:0c:01"


@pytest.fixture(autouse=True)
def impatient(project):
    project.limits = Limits(conflict_s=0)


def theirs(project, **resources):
    """Another stack stands in for a stranger. Its name makes it the last to be deleted."""
    return project.up(stack(**resources), name=f"z-{project.name}").ids


def holders(project):
    """Return by path each holder's kind, and its path or else its id."""
    found = project.why()
    assert not [line for line in found["advice"] if "could not be asked" in line]
    return {
        one["path"]: sorted((each["kind"], each["path"] or each["id"]) for each in one["holders"])
        for one in found["resources"]
        if one["resource_status"].endswith("FAILED")
    }


def in_the_way_of(project, definition):
    project.up(stack(it=definition), fails=True)
    found = holders(project)
    project.down()
    return found["it"]


def test_what_has_an_address_a_range_or_a_name_is_named(project):
    ids = theirs(
        project,
        **routed(),
        port=port(fixed_ips=[{"ip_address": "10.80.0.10"}], mac_address=MAC),
        fip=floating_ip(port_id=ref("port")),
        spare=floating_ip(),
        second=neutron("Router"),
        twin=net(),
        twin_subnet=subnet("10.80.0.0/25", of="twin"),
        group=neutron("SecurityGroup"),
        key=resource("Nova::KeyPair", name=project.name),
    )
    rule, on_net = add_rule(project, ids["group"], 22), {"network": ids["net"]}
    taken = [("port", ids["port"])]
    joined = {"floatingip_id": ids["spare"], "port_id": ids["port"]}
    cases = [
        (neutron("Port", **on_net, fixed_ips=[{"ip_address": "10.80.0.10"}]), taken),
        (neutron("Port", **on_net, mac_address=MAC.upper()), taken),
        (server(networks=[on_net | {"fixed_ip": "10.80.0.10"}]), taken),
        (neutron("Subnet", **on_net, cidr="10.80.0.128/25"), [("subnet", ids["subnet"])]),
        (
            neutron("RouterInterface", router=ids["second"], subnet=ids["subnet"]),
            [("router", ids["router"])],
        ),
        (
            neutron("RouterInterface", router=ids["router"], subnet=ids["twin_subnet"]),
            [("subnet", ids["subnet"])],
        ),
        (floating_ip(port_id=ids["port"]), [("floating IP", ids["fip"])]),
        (neutron("FloatingIPAssociation", **joined), [("floating IP", ids["fip"])]),
        (neutron("SecurityGroupRule", security_group=ids["group"], **tcp(22)), [("rule", rule)]),
        (resource("Nova::KeyPair", name=project.name), [("key pair", project.name)]),
    ]
    for definition, expected in cases:
        assert in_the_way_of(project, definition) == expected, definition

    address = shown(project, "floatingips", ids["spare"])["floating_ip_address"]
    gateway = {"network": PUBLIC_NETWORK, "external_fixed_ips": [{"ip_address": address}]}
    for definition in (
        floating_ip(floating_ip_address=address),
        neutron("Router", external_gateway_info=gateway),
    ):
        assert in_the_way_of(project, definition) == [("floating IP", ids["spare"])]


def test_the_server_that_has_a_port_or_a_volume_is_named(project):
    ids = theirs(
        project,
        **network(),
        port=port(),
        router=neutron("Router"),
        vm=server(name="stranger", networks=[{"port": ref("port")}]),
        other=server(),
        data=volume(),
        attached=attachment(),
    )
    disks = [{"volume_id": ids["data"], "boot_index": -1}]
    for definition in (
        server(networks=[{"port": ids["port"]}]),
        server(block_device_mapping_v2=disks),
        neutron("RouterInterface", router=ids["router"], port=ids["port"]),
        resource("Cinder::VolumeAttachment", instance_uuid=ids["other"], volume_id=ids["data"]),
        resource("Cinder::VolumeAttachment", instance_uuid=ids["vm"], volume_id=ids["data"]),
    ):
        assert in_the_way_of(project, definition) == [("server", ids["vm"])], definition


def test_a_failed_update_names_what_holds_the_old_and_the_new(project):
    def template(address="10.80.0.10", gateway=PUBLIC_NETWORK, **subnet):
        way_out = {"external_gateway_info": {"network": gateway}} if gateway else {}
        changed = network(**subnet) | {"router": neutron("Router", **way_out)}
        return stack(**routed() | changed, port=port(fixed_ips=[{"ip_address": address}]))

    ids = project.up(template()).ids
    stranger = outside_port(project, ids["net"], fixed_ips=[{"ip_address": "10.80.0.11"}])
    public = shown(project, "routers", ids["router"])["external_gateway_info"]["network_id"]
    target = {"floating_network_id": public, "port_id": ids["port"]}
    fip = make(project, "floatingips", key="floatingip", **target)
    for changed, expected in [
        (template("10.80.0.11"), {"port": [("floating IP", fip), ("port", stranger)]}),
        (template(gateway=None), {"router": [("floating IP", fip)]}),
        (template(gateway_ip="10.80.0.254"), {"subnet": [("router interface", "interface")]}),
    ]:
        project.up(changed, fails=True)
        assert holders(project) == expected
        project.up(template())
    remove(project, "neutron", "floatingips", fip)
    remove(project, "neutron", "ports", stranger)


def test_a_failed_delete_names_what_is_left_on_networks_groups_and_routers(project):
    template = stack(
        **routed(),
        bare=net(),
        group=neutron("SecurityGroup"),
        lone=neutron("Router"),
        other=net(),
        other_subnet=subnet(of="other"),
    )
    ids = project.up(template).ids
    on_bare = outside_port(project, ids["bare"], security_groups=[ids["group"]])
    behind = outside_port(project, ids["net"])
    public = shown(project, "routers", ids["router"])["external_gateway_info"]["network_id"]
    fip = make(project, "floatingips", key="floatingip", floating_network_id=public, port_id=behind)
    joining = {"subnet_id": ids["other_subnet"]}
    on_lone = ("neutron", "PUT", "routers", ids["lone"])
    interface = project.call(*on_lone, "add_router_interface", body=joining)["port_id"]
    project.down(fails=True)
    found = holders(project)
    put(project, "floatingips", fip, port_id=None)
    project.call(*on_lone, "remove_router_interface", body=joining)
    for stranger in (on_bare, behind):
        remove(project, "neutron", "ports", stranger)
    assert found == {
        "bare": [("port", on_bare)],
        "group": [("port", on_bare)],
        "interface": [("floating IP", fip)],
        "lone": [("port", interface)],
        "other_subnet": [("router", "lone")],
    }


def test_a_failed_delete_names_snapshots_servers_and_locks(project):
    ids = project.up(stack(**network(), vm=server(), saved=volume(), lent=volume())).ids
    stranger = theirs(
        project,
        vm=server(name="stranger", networks=[{"network": ids["net"]}]),
        attached=resource(
            "Cinder::VolumeAttachment", instance_uuid=ref("vm"), volume_id=ids["lent"]
        ),
    )["vm"]
    body = {"snapshot": {"volume_id": ids["saved"]}}
    snapshot = project.call("cinder", "POST", "snapshots", body=body)["snapshot"]["id"]
    project.wait_until(
        lambda: project.get("cinder", "snapshots", snapshot)["snapshot"]["status"] == "available"
    )
    on_server = ("nova", "POST", "servers", ids["vm"], "action")
    project.call(*on_server, body={"lock": {"locked_reason": "audit"}})
    project.down(fails=True)
    found, told = holders(project), {one["path"]: one for one in project.why()["resources"]}
    (through,) = ports_of(project, stranger)
    project.call(*on_server, body={"unlock": None})
    remove(project, "cinder", "snapshots", snapshot)
    project.down(name=f"z-{project.name}")
    project.wait_until(lambda: read_volume(project, ids["lent"])["status"] == "available")
    assert found == {
        "vm": [("lock", "vm")],
        "saved": [("snapshot", snapshot)],
        "lent": [("server", stranger)],
        "subnet": [("server", stranger)],
    }
    assert "audit" in told["vm"]["holders"][0]["holds"]
    (holder,) = told["subnet"]["holders"]
    assert (holder["name"], through["id"] in holder["holds"]) == ("stranger", True)
    assert f"does not manage server {stranger}" in told["subnet"]["advice"]


def test_a_volume_that_must_be_detached_names_its_server(project):
    project.up(stack(vm=server(), data=volume(), attached=attachment()))
    project.up(stack(vm=server(), data=volume(read_only=True), attached=attachment()), fails=True)
    assert holders(project) == {"data": [("server", "vm")]}


def test_a_secret_address_is_not_told(project):
    ids = theirs(project, **network(), port=port(fixed_ips=[{"ip_address": "10.80.0.123"}]))
    secret = {"type": "string", "hidden": True, "default": "10.80.0.123"}
    it = neutron("Port", network=ids["net"], fixed_ips=[{"ip_address": param("secret")}])
    project.up(stack(parameters={"secret": secret}, it=it), fails=True)
    assert holders(project) == {"it": [("port", ids["port"])]}
    assert "10.80.0.123" not in json.dumps(project.why())


@pytest.mark.parametrize(
    ("kind", "properties"),
    [
        ("Nova::Server", ["flavor", "image"]),
        ("Nova::KeyPair", ["name"]),
        ("Cinder::Volume", ["size"]),
        ("Cinder::VolumeAttachment", ["instance_uuid", "volume_id"]),
        ("Neutron::Subnet", ["network", "cidr"]),
        ("Neutron::Port", ["network"]),
        ("Neutron::Router", ["name"]),
        ("Neutron::RouterInterface", ["router", "subnet"]),
        ("Neutron::SecurityGroupRule", ["security_group"]),
        ("Neutron::FloatingIP", ["floating_network"]),
        ("Neutron::FloatingIPAssociation", ["floatingip_id", "port_id"]),
    ],
)
def test_a_resource_whose_properties_could_not_be_resolved_has_no_holders(
    project, kind, properties
):
    assert project.sandbox
    late = resource("Heat::TestResource", value="x")
    wrong = {"str_split": [",", {"get_attr": ["late", "output"]}, 5]}
    project.up(stack(late=late, it=resource(kind, **dict.fromkeys(properties, wrong))), fails=True)
    assert holders(project) == {"it": []}
