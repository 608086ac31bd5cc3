"""Servers and volumes are changed by hand, reported and repaired, and lose no data to that."""

import pytest

from hotplate.problems import Protected
from tests.changes.drift_helpers import drifts, put, repair
from tests.changes.helpers import changes, outside_port, port
from tests.cloud.neutron_helpers import floating_ip, routed, shown
from tests.cloud.nova_helpers import (
    act,
    actions_of,
    attachment,
    flags_of,
    network,
    on_root,
    ports_of,
    read_server,
    read_volume,
    second_image,
    server,
    volume,
)
from tests.support.project import FLAVOR, IMAGE, OTHER_FLAVOR
from tests.support.templates import ref, resource, stack


def flavor_id(project, name):
    return next(f["id"] for f in project.get("nova", "flavors")["flavors"] if f["name"] == name)


def resize(project, server_id, name):
    arguments = {"flavorRef": flavor_id(project, name)}
    act(project, server_id, "resize", arguments, until="VERIFY_RESIZE")
    act(project, server_id, "confirmResize", until="ACTIVE")


def detach_port(project, server_id, port_id):
    project.call("nova", "DELETE", "servers", server_id, "os-interface", port_id)
    project.wait_until(lambda: port_id not in [p["id"] for p in ports_of(project, server_id)])


def detach_volume(project, server_id, volume_id):
    project.call("nova", "DELETE", "servers", server_id, "os-volume_attachments", volume_id)
    project.wait_until(lambda: volume_id not in flags_of(project, server_id))
    project.wait_until(lambda: read_volume(project, volume_id)["status"] == "available")


def flag(project, server_id, volume_id, value):
    body = {"volumeAttachment": {"volumeId": volume_id, "delete_on_termination": value}}
    project.call("nova", "PUT", "servers", server_id, "os-volume_attachments", volume_id, body=body)


def volume_action(project, volume_id, action, cloud=None, **arguments):
    body = {action: arguments}
    project.call("cinder", "POST", "volumes", volume_id, "action", body=body, cloud=cloud)


def test_labels_are_repaired_and_those_of_others_stay(project):
    labels = {"name": "blue", "metadata": {"role": "web", "ports": [80], "n": 1}}
    vm = project.up(stack(vm=server(**labels, tags=["a", "b"]))).ids["vm"]
    project.call("nova", "POST", "servers", vm, "metadata", body={"metadata": {"theirs": "x"}})
    project.call("nova", "PUT", "servers", vm, "tags", "theirs")
    assert project.drift() == {}

    project.call("nova", "PUT", "servers", vm, body={"server": {"name": "red"}})
    repair(project, vm="name")
    project.call("nova", "POST", "servers", vm, "metadata", body={"metadata": {"role": "db"}})
    project.call("nova", "DELETE", "servers", vm, "metadata", "n")
    assert project.drift()["vm"]["properties"][0]["found"] == {"role": "db", "ports": [80]}
    repair(project, vm="metadata")
    project.call("nova", "DELETE", "servers", vm, "tags", "a")
    repair(project, vm="tags")
    now = read_server(project, vm)
    assert (now["name"], sorted(now["tags"])) == ("blue", ["a", "b", "theirs"])
    assert now["metadata"] == {"role": "web", "ports": "[80]", "n": "1", "theirs": "x"}


def test_a_resize_is_undone_where_the_policy_and_the_disk_allow(project):
    disks = [{"image": IMAGE, "volume_size": 1, "delete_on_termination": True}]
    on_volume = {"image": None, "block_device_mapping_v2": disks}
    template = stack(
        vm=server(**on_volume),
        never=server(**on_volume, flavor_update_policy="REPLACE"),
        local=server(),
    )
    ids = project.up(template).ids
    for server_id in ids.values():
        resize(project, server_id, OTHER_FLAVOR)
    (root,) = flags_of(project, ids["vm"])
    flag(project, ids["vm"], root, False)
    beyond = {"never": {"flavor": "none"}, "local": {"flavor": "none"}}
    due = {"flavor": "update", "block_device_mapping_v2": "update"}
    assert drifts(project) == beyond | {"vm": due}
    (found,) = project.drift()["local"]["properties"]
    assert (found["recorded"], found["found"]) == (FLAVOR, OTHER_FLAVOR)

    fixed = project.fix()
    assert {path: one["warnings"] for path, one in changes(fixed.plan).items()} == {
        "vm": ["Downtime: a resize restarts it."]
    }
    assert read_server(project, ids["vm"])["flavor"]["original_name"] == FLAVOR
    assert (flags_of(project, ids["vm"]), drifts(project)) == ({root: True}, beyond)


def test_only_an_approved_fix_rebuilds_a_server(project):
    image = second_image(project)
    key = resource("Nova::KeyPair", name=project.name)
    template = stack(key=key, vm=server(key_name=ref("key")))
    vm = project.up(template).ids["vm"]
    original = read_server(project, vm)["image"]["id"]
    act(project, vm, "rebuild", {"imageRef": image, "key_name": None}, until="ACTIVE")
    assert drifts(project) == {"vm": {"image": "update", "key_name": "none"}}

    project.act("CHECK", fails=True)
    assert project.update(template).writes == []
    project.protect("vm")
    with pytest.raises(Protected, match="vm would be erased"):
        project.fix()
    project.protect("vm", on=False)
    assert len(actions_of(project, vm, "rebuild")) == 1

    change = changes(project.fix().plan)["vm"]
    assert change["approval_id"]
    assert "Data loss: its data is erased." in change["warnings"]
    assert read_server(project, vm)["image"]["id"] == original
    assert drifts(project) == {"vm": {"key_name": "none"}}


def test_interfaces_come_back_with_their_groups_and_those_of_others_stay(project):
    own = [{"network": ref("net"), "fixed_ip": "10.71.0.250"}]
    template = stack(
        **network(),
        group=resource("Neutron::SecurityGroup"),
        port=port(fixed_ips=[{"ip_address": "10.71.0.251"}]),
        vm=server(networks=own, security_groups=[ref("group")]),
        plugged=server(networks=[{"port": ref("port")}]),
    )
    ids = project.up(template).ids

    def novas():
        (found,) = (one for one in ports_of(project, ids["vm"]) if one["name"] != "stranger")
        assert found["fixed_ips"][0]["ip_address"] == "10.71.0.250"
        assert (found["security_groups"], found["port_security_enabled"]) == ([ids["group"]], True)
        return found["id"]

    stranger = outside_port(project, ids["net"], fixed_ips=[{"ip_address": "10.71.0.252"}])
    body = {"interfaceAttachment": {"port_id": stranger}}
    project.call("nova", "POST", "servers", ids["vm"], "os-interface", body=body)
    assert project.drift() == {}
    for secured in (True, False):
        put(project, "ports", novas(), security_groups=[], port_security_enabled=secured)
        repair(project, vm="security_groups")
    detach_port(project, ids["vm"], novas())
    detach_port(project, ids["plugged"], ids["port"])
    repair(project, vm="networks", plugged="networks")
    assert novas()
    assert shown(project, "ports", ids["port"])["device_id"] == ids["plugged"]
    assert shown(project, "ports", stranger)["device_id"] == ids["vm"]
    detach_port(project, ids["vm"], stranger)
    project.call("neutron", "DELETE", "ports", stranger)


def test_volumes_are_attached_again_and_their_flags_put_back(project):
    disks = [
        {"volume_id": ref("root")},
        {"volume_id": ref("scratch"), "boot_index": -1, "delete_on_termination": True},
    ]
    template = stack(
        root=volume(image=IMAGE),
        scratch=volume(),
        data=volume(),
        vm=server(image=None, block_device_mapping_v2=disks),
        attached=attachment(),
    )
    ids = project.up(template).ids
    vm, before = ids["vm"], flags_of(project, ids["vm"])
    flag(project, vm, ids["root"], True)
    flag(project, vm, ids["scratch"], False)
    repair(project, vm="block_device_mapping_v2")
    assert flags_of(project, vm) == before

    detach_volume(project, vm, ids["scratch"])
    detach_volume(project, vm, ids["data"])
    assert drifts(project) == {"vm": {"block_device_mapping_v2": "update"}, "attached": "gone"}
    assert project.fix().ids == ids
    assert (flags_of(project, vm), project.drift()) == (before, {})


def test_a_flag_that_an_old_nova_cannot_change_is_only_reported(project):
    assert project.sandbox
    ids = project.up(stack(root=volume(image=IMAGE), vm=on_root(False))).ids
    flag(project, ids["vm"], ids["root"], True)
    project.sandbox.configure(compute_version="2.84")
    assert drifts(project) == {"vm": {"block_device_mapping_v2": "none"}}
    project.sandbox.configure(compute_version="2.96")


def test_a_volume_is_repaired_but_never_shrunk(project):
    labels = {"name": "blue", "description": "ours", "metadata": {"role": "db"}}
    data = project.up(stack(data=volume(**labels, read_only=False))).ids["data"]
    for name, value in {"name": "red", "description": "", "metadata": {"theirs": "x"}}.items():
        project.call("cinder", "PUT", "volumes", data, body={"volume": {name: value}})
        repair(project, data=name)
    volume_action(project, data, "os-update_readonly_flag", readonly=True)
    repair(project, data="read_only")
    now = read_volume(project, data)
    assert (now["name"], now["description"]) == ("blue", "ours")
    assert now["metadata"] == {"role": "db", "theirs": "x", "readonly": "False"}

    volume_action(project, data, "os-extend", new_size=2)
    project.wait_until(lambda: read_volume(project, data)["status"] == "available")
    assert project.fix().writes == []
    assert drifts(project) == {"data": {"size": "none"}}
    assert project.up(stack(data=volume(**labels, read_only=False, size=2))).writes == []
    assert project.drift() == {}


def test_a_volume_gets_its_type_back(project):
    admin, body = project.account("admin"), {"volume_type": {"name": project.name}}
    other = project.call("cinder", "POST", "types", body=body, cloud=admin)["volume_type"]["id"]
    project.afterwards(lambda: project.call("cinder", "DELETE", "types", other, cloud=admin))
    data = project.up(stack(data=volume(volume_type="__DEFAULT__"))).ids["data"]
    volume_action(project, data, "os-retype", new_type=other)
    project.wait_until(lambda: read_volume(project, data)["volume_type"] == project.name)
    project.wait_until(lambda: read_volume(project, data)["status"] == "available")
    repair(project, data="volume_type")
    assert read_volume(project, data)["volume_type"] == "__DEFAULT__"


def test_the_helpers_of_a_server_are_repaired_too(project):
    entry = {"subnet": ref("subnet"), "floating_ip": ref("fip")}
    template = stack(
        **routed(),
        fip=floating_ip(),
        group=resource("Neutron::SecurityGroup"),
        vm=server(networks=[entry], security_groups=[ref("group")]),
    )
    ids = project.up(template).ids
    (helper,) = (one["id"] for one in ports_of(project, ids["vm"]))
    put(project, "floatingips", ids["fip"], port_id=None)
    put(project, "ports", helper, security_groups=[])
    detach_port(project, ids["vm"], helper)
    assert drifts(project) == {
        "vm": {"networks": "update"},
        f"vm#port {ids['subnet']}": {"security_groups": "update"},
        f"vm#floating_ip {ids['fip']}": "gone",
    }
    assert project.fix().ids == ids
    (now,) = ports_of(project, ids["vm"])
    assert (now["id"], now["security_groups"]) == (helper, [ids["group"]])
    assert (shown(project, "floatingips", ids["fip"])["port_id"], project.drift()) == (helper, {})


def test_what_could_only_be_repaired_by_force_is_only_reported(project):
    image = second_image(project)
    ids = project.up(
        stack(vm=server(image_update_policy="REPLACE"), data=volume(read_only=False))
    ).ids
    act(project, ids["vm"], "rebuild", {"imageRef": image}, until="ACTIVE")
    volume_action(project, ids["data"], "os-update_readonly_flag", readonly=True)
    body = {"volumeAttachment": {"volumeId": ids["data"]}}
    project.call("nova", "POST", "servers", ids["vm"], "os-volume_attachments", body=body)
    project.wait_until(lambda: read_volume(project, ids["data"])["status"] == "in-use")
    found, writes = drifts(project), project.fix().writes
    detach_volume(project, ids["vm"], ids["data"])
    assert (found, writes) == ({"vm": {"image": "none"}, "data": {"read_only": "none"}}, [])
