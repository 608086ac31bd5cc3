"""A server's volumes: booting from them, handing them over, and never losing one."""

import json

import pytest

from tests.cloud.nova_helpers import (
    actions_of,
    attachment,
    boot_request,
    flags_of,
    network,
    on_root,
    ports_of,
    read_server,
    read_volume,
    sandbox_only,
    server,
    volume,
)
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import ref, resource, stack


def outside_volume(project, **fields):
    volume_id = project.call("cinder", "POST", "volumes", body={"volume": {"size": 1, **fields}})[
        "volume"
    ]["id"]
    project.wait_until(lambda: read_volume(project, volume_id)["status"] == "available")

    def remove():
        if read_volume(project, volume_id):
            project.call("cinder", "DELETE", "volumes", volume_id)
            project.wait_until(lambda: read_volume(project, volume_id) is None)

    project.afterwards(remove)
    return volume_id


def image_id_of(project):
    return project.get("glance", "images", query={"name": IMAGE})["images"][0]["id"]


@pytest.mark.parametrize("flag", [True, False])
def test_a_replacement_takes_over_root_volume_data_volume_and_port(project, flag):
    def template(**properties):
        return stack(
            **network(),
            port=resource("Neutron::Port", network=ref("net")),
            root=volume(image=IMAGE),
            data=volume(),
            attached=attachment(),
            vm=on_root(flag, networks=[{"port": ref("port")}], **properties),
        )

    old = project.up(template())
    flags = {old.ids["root"]: flag, old.ids["data"]: False}
    assert flags_of(project, old.ids["vm"]) == flags

    if flag:
        project.up(template(user_data="bad", metadata={"lab_fail": "1"}), fails=True)
    new = project.up(template(user_data="new"))

    assert read_server(project, old.ids["vm"]) is None
    assert flags_of(project, new.ids["vm"]) == flags
    assert [port["id"] for port in ports_of(project, new.ids["vm"])] == [old.ids["port"]]


def test_a_volume_outlives_a_server_that_is_removed_from_the_template(project):
    made = project.up(stack(root=volume(image=IMAGE), vm=on_root()))
    project.up(stack(root=volume(image=IMAGE)))
    project.wait_until(lambda: read_volume(project, made.ids["root"])["status"] == "available")


@sandbox_only
def test_an_outside_root_volume_survives_a_replacement_but_goes_with_the_last_server(project):
    root = outside_volume(project, imageRef=image_id_of(project))
    project.up(stack(vm=on_root(root=root)))
    replaced = project.up(stack(vm=on_root(root=root, user_data="new")))
    assert flags_of(project, replaced.ids["vm"]) == {root: True}

    project.down()
    project.wait_until(lambda: read_volume(project, root) is None)


@sandbox_only
def test_a_retained_volume_survives_its_server_whatever_the_flag(project):
    root = volume(image=IMAGE) | {"deletion_policy": "Retain"}
    root_id = project.up(stack(root=root, vm=on_root())).ids["root"]
    project.down()
    project.wait_until(lambda: read_volume(project, root_id)["status"] == "available")
    project.call("cinder", "DELETE", "volumes", root_id)
    project.wait_until(lambda: read_volume(project, root_id) is None)


def test_nova_makes_volumes_and_local_disks_beside_an_image(project):
    disks = [
        {"image_id": IMAGE, "volume_size": 2, "boot_index": -1, "delete_on_termination": True},
        {"volume_id": ref("data"), "boot_index": 1, "disk_bus": "scsi", "device_type": "disk"},
    ]
    made = project.up(stack(data=volume(), vm=server(block_device_mapping_v2=disks)))

    flags = flags_of(project, made.ids["vm"])
    assert flags.pop(made.ids["data"]) is False
    ((novas, flag),) = flags.items()
    assert (read_volume(project, novas)["size"], flag) == (2, True)
    assert read_server(project, made.ids["vm"])["image"]["id"] == image_id_of(project)
    project.down()
    project.wait_until(lambda: read_volume(project, novas) is None)


def test_swap_and_ephemeral_disks_are_local(project):
    admin = project.account("admin")
    sizes = {"ram": 512, "vcpus": 1, "disk": 1, "swap": 64, "OS-FLV-EXT-DATA:ephemeral": 2}
    body = {"flavor": {"name": f"{project.name}-roomy", **sizes}}
    flavor = project.call("nova", "POST", "flavors", body=body, cloud=admin)["flavor"]["id"]
    project.afterwards(lambda: project.call("nova", "DELETE", "flavors", flavor, cloud=admin))
    disks = [{"swap_size": 64}, {"ephemeral_size": 2, "ephemeral_format": "xfs"}]

    made = project.up(stack(vm=server(flavor=flavor, block_device_mapping_v2=disks)))

    _, swap, ephemeral = boot_request(made)["block_device_mapping_v2"]
    assert (swap["guest_format"], swap["volume_size"]) == ("swap", 64)
    assert (ephemeral["guest_format"], ephemeral["volume_size"]) == ("xfs", 2)
    assert flags_of(project, made.ids["vm"]) == {}


def test_the_older_mapping_boots_from_vda_and_a_rebuild_keeps_that_volume(project):
    def template(user_data):
        disks = [
            {"device_name": "vdb", "volume_id": ref("data")},
            {"device_name": "vda", "volume_id": ref("root")},
        ]
        policy = {"user_data": user_data, "user_data_update_policy": "REBUILD"}
        vm = server(block_device_mapping=disks, **policy)
        return stack(root=volume(image=IMAGE), data=volume(), vm=vm)

    made = project.up(template("one"))
    assert read_server(project, made.ids["vm"])["image"] == ""

    assert project.up(template("two")).ids == made.ids
    assert [each["message"] for each in actions_of(project, made.ids["vm"], "rebuild")] == [None]
    assert set(flags_of(project, made.ids["vm"])) == {made.ids["root"], made.ids["data"]}


@pytest.mark.parametrize("changed", [False, True])
def test_a_broken_server_with_a_volume_is_replaced_and_deleted(project, changed):
    def template(**properties):
        vm = server(user_data_update_policy="REBUILD", **properties)
        return stack(data=volume(), attached=attachment(), vm=vm)

    old = project.up(template())
    failed = project.up(template(user_data="a", metadata={"lab_fail": "1"}), fails=True)
    assert read_server(project, old.ids["vm"])["fault"]["message"] in failed.reason

    new = project.up(template(user_data="a", config_drive=changed or None))
    assert read_server(project, old.ids["vm"]) is None
    assert list(flags_of(project, new.ids["vm"])) == [old.ids["data"]]

    broken = template(user_data="b", config_drive=changed or None, metadata={"lab_fail": "1"})
    project.up(broken, fails=True)
    project.down()
    assert (read_server(project, new.ids["vm"]), read_volume(project, old.ids["data"])) == (
        None,
        None,
    )


def test_a_broken_server_gives_its_port_and_root_volume_to_its_replacement(project):
    def template(**properties):
        port = resource("Neutron::Port", network=ref("net"))
        vm = on_root(
            networks=[{"port": ref("port")}], user_data_update_policy="REBUILD", **properties
        )
        disks = {"root": volume(image=IMAGE), "data": volume(), "attached": attachment()}
        return stack(**network(), **disks, port=port, vm=vm)

    old = project.up(template()).ids
    project.up(template(user_data="a", metadata={"lab_fail": "1"}), fails=True)

    new = project.up(template(user_data="a")).ids
    assert read_server(project, old["vm"]) is None
    assert flags_of(project, new["vm"]) == {old["root"]: True, old["data"]: False}
    assert [port["id"] for port in ports_of(project, new["vm"])] == [old["port"]]


def saved_images(project):
    images = project.get("glance", "images")["images"]
    return [image for image in images if image["name"].startswith(f"{project.name}-vm-")]


@sandbox_only
def test_the_snapshot_policy_saves_an_image(project):
    project.up(stack(vm=server() | {"deletion_policy": "Snapshot"}))
    project.faults.crash_after("createImage")
    with pytest.raises(Crashed):
        project.down()
    project.resume()

    (image,) = saved_images(project)
    assert image["status"] == "active"
    project.call("glance", "DELETE", "images", image["id"])


def test_the_snapshot_policy_waits_for_the_snapshot_of_a_root_volume(project):
    root = outside_volume(project, imageRef=image_id_of(project))
    project.up(stack(vm=on_root(False, root) | {"deletion_policy": "Snapshot"}))
    project.down()

    (image,) = saved_images(project)
    (device,) = json.loads(image["block_device_mapping"])
    snapshot = project.get("cinder", "snapshots", device["snapshot_id"])["snapshot"]
    project.call("glance", "DELETE", "images", image["id"])
    project.call("cinder", "DELETE", "snapshots", snapshot["id"])
    project.wait_until(lambda: not project.get("cinder", "snapshots", snapshot["id"]))
    assert (snapshot["volume_id"], snapshot["status"]) == (root, "available")


@sandbox_only
def test_a_server_is_not_deleted_when_its_image_fails(project):
    vm_id = project.up(stack(vm=server() | {"deletion_policy": "Snapshot"})).ids["vm"]
    project.faults.rewrite(
        r"GET \S+/images\?name=",
        lambda reply: [image.update(status="killed") for image in reply["images"]],
        times=float("inf"),
    )
    assert "nothing was deleted" in project.down(fails=True).reason
    assert read_server(project, vm_id)["status"] == "ACTIVE"

    project.faults.clear()
    project.down()
    images = saved_images(project)
    assert len(images) == 2
    for image in images:
        project.call("glance", "DELETE", "images", image["id"])
