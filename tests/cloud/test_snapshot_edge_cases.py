"""Snapshots and restores of servers and volumes that are not as plain as their templates."""

import json

import pytest

from tests.cloud.copy_helpers import (
    backups_of,
    copies_in,
    pretend_servers_have_disks,
    pretend_volumes_have_data,
    verbs,
)
from tests.cloud.nova_helpers import (
    act,
    attachment,
    flags_of,
    read_server,
    read_volume,
    second_image,
    server,
    volume,
)
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import ref, stack

NOVA_MADE = {"image": IMAGE, "volume_size": 1, "delete_on_termination": True}
MAPPED = {"volume_id": ref("data"), "boot_index": -1}


@pytest.fixture
def image_of_volumes(project):
    """Nova's image of a server on a root volume. What boots from it gets a root volume too."""
    name = f"{project.name}-source"
    source = stack(vm=server(image=None, block_device_mapping_v2=[NOVA_MADE]))
    vm = project.up(source, name=name).ids["vm"]
    (root,) = flags_of(project, vm)
    action = {"createImage": {"name": name}}
    image = project.call("nova", "POST", "servers", vm, "action", body=action)["image_id"]
    (device,) = json.loads(project.get("glance", "images", image)["block_device_mapping"])
    path = "snapshots", device["snapshot_id"]
    project.wait_until(lambda: project.get("cinder", *path)["snapshot"]["status"] == "available")

    def remove():
        project.call("glance", "DELETE", "images", image)
        project.call("cinder", "DELETE", "volumes", root, query={"cascade": "true"})
        project.wait_until(lambda: read_volume(project, root) is None)

    project.afterwards(remove)
    return image


def test_a_root_volume_that_the_image_brought_is_saved_and_restored(project, image_of_volumes):
    pretend_volumes_have_data(project)
    project.up(stack(vm=server(image=image_of_volumes)))
    before = project.inventory()
    snapshot = project.snapshot()
    ((kind, image),) = project.inventory() - before
    assert kind == "images"
    restored = project.restore(snapshot.id)
    assert verbs(restored) == ["os-stop", "rebuild", "os-set_image_metadata", "os-start"]
    assert restored.writes[1].body["rebuild"] == {"imageRef": image}


def test_a_root_volume_that_the_image_brought_is_not_erased_by_an_update(project, image_of_volumes):
    def template(image=image_of_volumes, **more):
        return stack(vm=server(image=image, user_data_update_policy="REBUILD", **more))

    (root,) = flags_of(project, project.up(template()).ids["vm"])
    origin = read_volume(project, root)["volume_image_metadata"]["image_id"]
    refused = project.up(template(second_image(project)), fails=True)
    assert ("image_update_policy REPLACE" in refused.reason, refused.writes) == (True, [])
    (rebuild,) = project.up(template(user_data="new")).writes
    assert rebuild.body["rebuild"]["imageRef"] == origin


def test_a_data_volume_that_is_first_on_another_bus_is_not_taken_for_the_root(project):
    def on_two_buses(reply):
        root, data = reply["volumeAttachments"]
        root["device"], data["device"] = "/dev/vda", "/dev/sda"

    faults = project.faults
    vm = server(image=None, block_device_mapping_v2=[NOVA_MADE, MAPPED | {"disk_bus": "scsi"}])
    ids = project.up(stack(vm=vm, data=volume())).ids
    faults.rewrite(r"GET \S+/os-volume_attachments$", on_two_buses, times=100)
    project.snapshot()
    (clone,) = [call.body["volume"] for call in project.calls if "source_volid" in str(call)]
    assert {clone["source_volid"]} == flags_of(project, ids["vm"]).keys() - {ids["data"]}


def test_a_server_on_a_local_disk_is_not_adopted_as_one_on_its_only_volume(project):
    local = stack(vm=server(), data=volume(), attached=attachment())
    project.up(local)
    data = project.abandon()
    on_volume = stack(vm=server(image=None, block_device_mapping_v2=[NOVA_MADE]))
    result = project.adopt(on_volume, {"vm": data["vm"]}, fails=None)
    project.abandon() if result.status == "ADOPT_COMPLETE" else project.down()
    project.adopt(local, data)
    assert "which volume server" in result.reason


def test_a_server_without_an_ephemeral_disk_is_restored_without_preserving_one(project):
    pretend_servers_have_disks(project)
    project.up(stack(vm=server(image_update_policy="REBUILD_PRESERVE_EPHEMERAL")))
    snapshot = project.snapshot()
    rebuild = project.restore(snapshot.id).writes[1]
    assert rebuild.body["rebuild"] == {"imageRef": copies_in(snapshot)["vm"]}


def test_a_repeated_restore_attaches_again_what_was_attached_by_hand(project):
    faults = project.faults
    ids = project.up(stack(vm=server(), data=volume())).ids
    body = {"volumeAttachment": {"volumeId": ids["data"]}}
    project.call("nova", "POST", "servers", ids["vm"], "os-volume_attachments", body=body)
    project.sleep(5)
    snapshot = project.snapshot()
    faults.answer(r"POST \S+/os-volume_attachments", 400)
    project.restore(snapshot.id, fails=True)
    project.restore(snapshot.id)
    attached = flags_of(project, ids["vm"])
    assert (read_server(project, ids["vm"])["status"], [*attached]) == ("ACTIVE", [ids["data"]])


def test_a_check_finds_the_volume_that_an_overtaken_restore_left_detached(project):
    faults, template = (
        project.faults,
        stack(vm=server(block_device_mapping_v2=[MAPPED]), data=volume()),
    )
    ids, snapshot = project.up(template).ids, project.snapshot()
    faults.crash_after("/restore ")
    with pytest.raises(Crashed):
        project.restore(snapshot.id)
    project.up(template | {"description": "another"})
    act(project, ids["vm"], "os-start", until="ACTIVE")
    assert f"detached from server {ids['vm']}" in project.act("CHECK", fails=True).reason
    project.restore(snapshot.id)
    assert ids["data"] in flags_of(project, ids["vm"])
    project.act("CHECK")


def test_several_volumes_are_saved_once_the_backup_service_is_back(project):
    project.sandbox.configure(backups=False)
    project.up(stack(a=volume(), b=volume(), c=volume()))
    project.snapshot(fails=True)
    project.sandbox.configure(backups=True)
    project.faults.delay_reply(r"GET \S+/backups/detail", 1, times=3)
    assert sorted(copies_in(project.snapshot())) == ["a", "b", "c"]
    assert [backup["status"] for backup in backups_of(project)] == ["available"] * 3


def test_a_snapshot_is_not_forgotten_while_its_backup_cannot_be_deleted(project):
    assert project.sandbox
    project.up(stack(data=volume()))
    snapshot = project.snapshot()
    project.sandbox.configure(backups=False)
    project.delete_snapshot(snapshot.id, fails=True)
    [kept] = project.snapshots()
    assert "backup service is down" in kept.reason
    project.sandbox.configure(backups=True)
    project.delete_snapshot(snapshot.id)
    assert (project.snapshots(), backups_of(project)) == ([], [])


def test_a_retained_server_that_the_restore_lets_go_of_keeps_its_volume_as_it_is(project):
    assert project.sandbox
    project.up(stack(data=volume()))
    snapshot = project.snapshot()
    retained = server(block_device_mapping_v2=[MAPPED]) | {"deletion_policy": "Retain"}
    vm = project.up(stack(data=volume(), vm=retained)).ids["vm"]
    act(project, vm, "os-stop", until="SHUTOFF")
    result = project.restore(snapshot.id, fails=None)
    project.call("nova", "DELETE", "servers", vm)
    assert ("is not the stack's" in result.reason, result.writes) == (True, [])


@pytest.mark.parametrize("specs", [{}, {"resources:VCPU": "0"}], ids=["virtual", "bare metal"])
def test_only_bare_metal_is_asked_to_preserve_its_ephemeral_disk(project, specs):
    faults = project.faults
    vm = project.up(stack(vm=server(image_update_policy="REBUILD_PRESERVE_EPHEMERAL"))).ids["vm"]
    snapshot = project.snapshot()
    faults.rewrite(
        rf"GET \S+/servers/{vm}$",
        lambda reply: reply["server"]["flavor"].update(ephemeral=10, extra_specs=specs),
        times=100,
    )
    result = project.restore(snapshot.id, fails=not specs)
    faults.clear()
    if specs:
        assert result.writes[1].body["rebuild"]["preserve_ephemeral"] is True
    else:
        assert ("would erase its ephemeral disk" in result.reason, result.writes) == (True, [])
