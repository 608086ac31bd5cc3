"""Moving a stack's objects: from Hotplate's own abandon data, and from Heat's."""

import json
import os
import time
import uuid
from pathlib import Path

import pytest

from tests.cloud.copy_helpers import copies_in, pretend_volumes_have_data, verbs
from tests.cloud.nova_helpers import (
    attachment,
    ports_of,
    read_server,
    read_volume,
    second_image,
    server,
    volume,
)
from tests.cloud.thoroughness import crashing_at_commits
from tests.support.project import FLAVOR, IMAGE, PUBLIC_NETWORK
from tests.support.templates import attr, ref, resource, stack

EVERYTHING = Path(__file__).with_name("everything.yaml").read_text()
PARAMETERS = {"image": IMAGE, "flavor": FLAVOR, "public_network": PUBLIC_NETWORK}
CONFIGS = ("script", "settings", "user_data")
MISSING = "00000000-1111-4222-8333-444444444444"
POOLS = [{"start": "10.71.0.2", "end": "10.71.0.99"}]  # So that no port takes a fixed_ip by chance.
NETWORK = {
    "net": resource("Neutron::Net"),
    "net_subnet": resource(
        "Neutron::Subnet", network=ref("net"), cidr="10.71.0.0/24", allocation_pools=POOLS
    ),
}


def as_heat_gives_it(project, data):
    """Change what differs in Heat's abandon data, as `test_a_stack_moves_from_heat` meets it."""
    moved = json.loads(json.dumps(data))
    helpers = moved["vm"]["hotplate_parts"].values()
    ports = ports_of(project, moved["vm"]["resource_id"])
    ports.sort(key=lambda port: port["description"] != "second")
    moved["vm"]["resource_data"] = {
        "internal_ports": json.dumps([{"id": p["id"]} for p in ports if p["id"] in helpers]),
        "external_ports": json.dumps([{"id": p["id"]} for p in ports if p["id"] not in helpers]),
    }
    moved["association"]["resource_id"] = "7"
    moved["delay"]["resource_id"] = None
    moved["key"]["resource_data"] = {}
    for name in CONFIGS:
        moved[name]["resource_id"] = str(uuid.uuid4())
    for entry in moved.values():
        del entry["hotplate_parts"]
    return moved


def live_on(project, data, outputs):
    """Adopt the stack of every simple type, and see that it behaves as one that Hotplate made."""
    before = project.inventory()
    adopted = project.adopt(EVERYTHING, data, PARAMETERS)
    ids = adopted.ids
    assert (adopted.writes, adopted.outputs) == ([], outputs)
    renamed = {name for name in ids if ids[name] != data[name]["resource_id"]}
    assert renamed <= {*CONFIGS, "association", "delay"}

    same = project.up(EVERYTHING, PARAMETERS)
    assert (same.writes, same.ids, project.inventory()) == ([], ids, before)
    project.act("CHECK")

    changes = PARAMETERS | {"ssh_port": 2222, "size": 2, "role": "db"}
    assert project.up(EVERYTHING, changes).ids == ids
    firewall = project.get("neutron", "security-groups", ids["firewall"])["security_group"]
    rules = [(r["direction"], r["port_range_min"] or 0) for r in firewall["security_group_rules"]]
    assert sorted(rules) == [("egress", 0), ("egress", 0), ("ingress", 0), ("ingress", 2222)]
    assert read_volume(project, ids["data"])["size"] == 2
    assert read_server(project, ids["vm"])["metadata"] == {"role": "db"}

    def helpers(server_id):
        return {port["id"] for port in ports_of(project, server_id) if port["name"]}

    handed_over = helpers(ids["vm"])
    replaced = project.up(EVERYTHING, changes | {"commands": "#!/bin/sh\ntrue"})
    assert replaced.ids["vm"] != ids["vm"]
    assert (len(handed_over), helpers(replaced.ids["vm"])) == (3, handed_over)
    address = project.get("neutron", "floatingips", ids["server_address"])["floatingip"]
    assert address["port_id"] in handed_over
    project.down()


@pytest.mark.parametrize("source", ["Hotplate", "like Heat"])
def test_a_stack_of_every_simple_type_is_abandoned_and_adopted(project, source):
    first = project.up(EVERYTHING, PARAMETERS)
    data = project.abandon()
    live_on(
        project, data if source == "Hotplate" else as_heat_gives_it(project, data), first.outputs
    )


@pytest.mark.skipif("HEAT_LAB_API" not in os.environ, reason="needs the lab's Heat")
def test_a_stack_moves_from_heat(project):
    if not project.real:
        pytest.skip("needs the lab")
    import openstack

    with openstack.connect(cloud=project.cloud_name) as connection:
        heat = connection.orchestration
        request = {"stack_name": project.name, "template": EVERYTHING, "parameters": PARAMETERS}
        made = heat.post("/stacks", json=request, raise_exc=True).json()["stack"]
        path = f"/stacks/{project.name}/{made['id']}"
        while "PROGRESS" in (shown := heat.get(path).json()["stack"])["stack_status"]:
            time.sleep(2)
        assert shown["stack_status"] == "CREATE_COMPLETE", shown["stack_status_reason"]
        data = heat.delete(f"{path}/abandon", raise_exc=True).json()["resources"]
    live_on(project, data, {one["output_key"]: one["output_value"] for one in shown["outputs"]})


@pytest.mark.parametrize("listed", [(0, 1), (1, 0)])
def test_heat_s_ports_are_matched_with_their_entries_in_whatever_order(project, listed):
    extras = {"admin_state_up": True}
    loose = {"network": ref("net"), "port_extra_properties": extras}
    strict = {"subnet": ref("net_subnet"), "fixed_ip": "10.71.0.200"}
    first = project.up(stack(**NETWORK, vm=server(networks=[loose, strict])))
    data = project.abandon()
    ports = [port["id"] for port in json.loads(data["vm"]["resource_data"]["internal_ports"])]
    assert sorted(ports) == sorted(data["vm"].pop("hotplate_parts").values())
    data["vm"]["resource_data"] = {"internal_ports": json.dumps([{"id": ports[n]} for n in listed])}
    project.adopt(stack(**NETWORK, vm=server(networks=[loose, strict])), data)
    project.up(stack(**NETWORK, vm=server(networks=[strict])))
    (port,) = ports_of(project, first.ids["vm"])
    assert (port["id"] in ports, port["fixed_ips"][0]["ip_address"]) == (True, "10.71.0.200")


def test_an_adoption_survives_a_crash_at_any_commit(project):
    assert project.sandbox
    config = resource("Heat::SoftwareConfig", config="#!/bin/sh")
    vm = server(networks=[{"subnet": ref("net_subnet")}], user_data=ref("config"))
    template = stack(**NETWORK, config=config, vm=vm)
    first = project.up(template)
    data = project.abandon()
    data["config"]["resource_id"] = MISSING
    for _ in crashing_at_commits(project, lambda: project.adopt(template, data)):
        again = project.up(template)
        assert (again.writes, again.ids["vm"]) == ([], first.ids["vm"])
        project.abandon()
    project.adopt(template, data)


def test_a_generated_private_key_moves_and_is_not_dropped_in_silence(project):
    key = resource("Nova::KeyPair", name=project.name, save_private_key=True)
    template = stack(key=key, outputs={"private": attr("key", "private_key")})
    first = project.up(template)
    data = project.abandon()
    without = {"key": data["key"] | {"resource_data": {}}}
    assert "needs private_key" in project.adopt(template, without, fails=True).reason
    project.down()
    assert project.adopt(template, data).outputs == first.outputs


def test_an_adopted_server_whose_image_differs_keeps_its_disk_until_it_is_to_be_rebuilt(project):
    def template(**more):
        return stack(vm=server(user_data_update_policy="REBUILD", **more))

    older = second_image(project)
    first = project.up(template(image=older))
    project.adopt(template(), project.abandon())
    assert project.up(template()).writes == []
    assert verbs(project.up(template(user_data="new"))) == ["rebuild"]
    assert read_server(project, first.ids["vm"])["image"]["id"] != older


def test_an_adopted_server_gives_up_the_interface_that_nova_made_and_no_other(project):
    both = [{"network": ref("net")}, {"network": ref("net"), "fixed_ip": "10.71.0.200"}]
    first = project.up(stack(**NETWORK, vm=server(networks=both)))
    project.adopt(stack(**NETWORK, vm=server(networks=both)), project.abandon())
    project.up(stack(**NETWORK, vm=server(networks=both[1:])))
    (port,) = ports_of(project, first.ids["vm"])
    assert port["fixed_ips"][0]["ip_address"] == "10.71.0.200"


def test_a_server_that_heat_gave_both_an_image_and_a_root_volume_is_on_that_volume(project):
    def template(**more):
        mapping = [{"device_name": "vda", "volume_id": ref("root")}]
        vm = server(block_device_mapping=mapping, user_data_update_policy="REBUILD", **more)
        return stack(root=volume(image=IMAGE), vm=vm)

    pretend_volumes_have_data(project)
    root = project.up(stack(root=volume(image=IMAGE))).ids["root"]
    flavors = project.get("nova", "flavors")["flavors"]
    request = {
        "name": project.name,
        "flavorRef": next(each["id"] for each in flavors if each["name"] == FLAVOR),
        "imageRef": read_volume(project, root)["volume_image_metadata"]["image_id"],
        "networks": "none",
        "block_device_mapping": [{"device_name": "vda", "volume_id": root}],
    }
    vm = project.call("nova", "POST", "servers", body={"server": request})["server"]["id"]
    project.wait_until(lambda: read_server(project, vm)["status"] == "ACTIVE")
    assert read_server(project, vm)["image"]["id"] == request["imageRef"]

    project.adopt(template(), project.abandon() | {"vm": {"resource_id": vm}})
    snapshot = project.snapshot()
    assert list(copies_in(snapshot)) == ["vm"]
    assert "snapshots" not in dict(project.leftovers())
    assert "rebuild" in verbs(project.restore(snapshot.id))
    assert verbs(project.up(template(user_data="new"))) == ["rebuild"]


def test_bad_data_fails_clearly_touches_nothing_and_leaves_a_stack_that_can_go(project):
    template = stack(
        **NETWORK,
        other_net=resource("Neutron::Net"),
        password=resource("Heat::RandomString"),
        key=resource("Nova::KeyPair", name=project.name),
        group=resource("Nova::ServerGroup"),
        firewall=resource("Neutron::SecurityGroup"),
        rule=resource("Neutron::SecurityGroupRule", security_group=ref("firewall")),
        router=resource("Neutron::Router"),
        interface=resource(
            "Neutron::RouterInterface", router=ref("router"), subnet=ref("net_subnet")
        ),
        vm=server(networks=[{"subnet": ref("net_subnet")}]),
        data=volume(),
        attached=attachment(),
    )
    ids = project.up(template).ids
    good, before = project.abandon(), project.inventory()

    def listed(collection, **query):
        return project.get("neutron", collection, query=query)[collection.replace("-", "_")][0]

    public, default = (
        listed("networks", name=PUBLIC_NETWORK),
        listed("security-groups", name="default"),
    )
    egress = listed("security-group-rules", security_group_id=ids["firewall"], direction="egress")
    no_parts = {"hotplate_parts": {}}
    cases = [
        ("vm", {"resource_id": "detail"} | no_parts, "must be a UUID"),
        ("vm", {"resource_id": "detail"}, "must be a UUID"),
        ("vm", {"resource_id": MISSING}, "has no server"),
        ("vm", {"resource_data": {}} | no_parts, "internal_ports"),
        ("vm", {"resource_data": {"internal_ports": "[1]"}} | no_parts, "must be JSON text"),
        ("vm", {"resource_data": {"internal_ports": 5}} | no_parts, "as text"),
        ("data", {"resource_id": "../../volumes"}, "must be a UUID"),
        ("data", {"resource_id": ids["vm"]}, "There is no OS::Cinder::Volume"),
        ("attached", {"resource_id": MISSING}, "its volume is"),
        ("group", {"resource_id": "?x=1"}, "must be a UUID"),
        ("other_net", {"resource_id": public["id"]}, "belongs to another project"),
        ("other_net", {"resource_id": MISSING}, "There is no OS::Neutron::Net"),
        ("net", {"resource_id": ids["other_net"]}, "to two resources"),
        ("firewall", {"resource_id": default["id"]}, "default group"),
        ("rule", {"resource_id": egress["id"]}, "its traffic is"),
        ("interface", {"resource_id": f"{ids['router']}:x=y"}, "its id is"),
        ("key", {"resource_id": "another"}, "its name is"),
        ("key", {"resource_data": {"owner": ["x"]}}, "needs owner"),
        ("password", {"resource_data": {}}, "needs value"),
        ("password", {"resource_data": {"value": {"a": 1}}}, "needs value"),
    ]
    for name, change, words in cases:
        result = project.adopt(template, good | {name: good[name] | change}, fails=True)
        assert words in result.reason, (name, change)
        assert result.writes + project.down().writes == []
    assert project.inventory() == before
    assert project.adopt(template, good).ids == ids
