"""Volumes and their attachments."""

import json

import pytest

from tests.cloud.nova_helpers import (
    attachment,
    attributes,
    every_mishap,
    flags_of,
    on_root,
    read_volume,
    sandbox_only,
    server,
    through,
    volume,
)
from tests.support.project import IMAGE
from tests.support.templates import ref, resource, stack


def make_copy(project, plural, volume_id):
    """Make a snapshot or a backup. Return its id, and a function that deletes it."""
    singular = plural.removesuffix("s")
    body = {singular: {"volume_id": volume_id}}
    copy_id = project.call("cinder", "POST", plural, body=body)[singular]["id"]
    project.wait_until(
        lambda: project.get("cinder", plural, copy_id)[singular]["status"] == "available"
    )

    def remove():
        project.call("cinder", "DELETE", plural, copy_id)
        project.wait_until(lambda: project.get("cinder", plural, copy_id) is None)

    return copy_id, remove


def make_type(project, **extra_specs):
    admin, name = project.account("admin"), f"{project.name}-type"
    body = {"volume_type": {"name": name, "extra_specs": extra_specs}}
    type_id = project.call("cinder", "POST", "types", body=body, cloud=admin)["volume_type"]["id"]
    project.afterwards(lambda: project.call("cinder", "DELETE", "types", type_id, cloud=admin))
    return name


def backups(project):
    return project.get("cinder", "backups", "detail")["backups"]


def test_a_volume_reads_back_as_written_with_heats_forms_of_attributes(project):
    properties = {
        "name": "disk é",
        "description": "holds data",
        "metadata": {"a": "1", "b": 2},
        "availability_zone": "nova",
        "read_only": True,
    }
    template = stack({"all": {"get_attr": ["data"]}}, data=volume(**properties))
    made = project.up(template)

    stored = read_volume(project, made.ids["data"])
    assert stored["metadata"] == {"a": "1", "b": "2", "readonly": "True"}
    found = made.outputs["all"]
    assert json.loads(found.pop("metadata")) == found.pop("metadata_values") == stored["metadata"]
    assert found == {
        "attachments": "[]",
        "attachments_list": [],
        "availability_zone": "nova",
        "bootable": "false",
        "created_at": stored["created_at"],
        "display_description": "holds data",
        "display_name": "disk é",
        "encrypted": "False",
        "multiattach": "False",
        "size": "1",
        "snapshot_id": "None",
        "source_volid": "None",
        "status": "available",
        "volume_type": stored["volume_type"],
    }
    assert project.up(template).writes == []


def test_a_volume_changes_in_place_and_keeps_what_others_set(project):
    type_name = make_type(project)
    labels = {"old": "1", "a": "1", "a.json": "1"}
    first = volume(name="one", description="text", metadata=labels, read_only=True)
    volume_id = project.up(stack(data=first)).ids["data"]
    theirs = {"metadata": {"theirs": "1"}}
    project.call("cinder", "POST", "volumes", volume_id, "metadata", body=theirs)

    project.up(stack(data=volume(size=2, volume_type=type_name, metadata={"a": "1", "new": "2"})))

    stored = read_volume(project, volume_id)
    assert (stored["size"], stored["volume_type"]) == (2, type_name)
    assert stored["name"].startswith(f"{project.name}-data-")
    assert not stored["description"]
    assert stored["metadata"] == {"a": "1", "new": "2", "theirs": "1", "readonly": "False"}


def test_a_volume_is_made_from_an_image_a_volume_or_a_snapshot(project):
    source = {"source": volume(size=2, imageRef=IMAGE)}
    source_id = project.up(stack(**source)).ids["source"]
    snapshot_id, remove_snapshot = make_copy(project, "snapshots", source_id)

    ids = project.up(
        stack(
            **source,
            clone=volume(size=None, source_volid=ref("source")),
            copy=volume(size=None, snapshot_id=snapshot_id),
        )
    ).ids

    clone, copy = read_volume(project, ids["clone"]), read_volume(project, ids["copy"])
    assert (clone["source_volid"], copy["snapshot_id"]) == (source_id, snapshot_id)
    for stored in (read_volume(project, source_id), clone, copy):
        assert (stored["size"], stored["bootable"], stored["metadata"]) == (2, "true", {})

    failed = project.down(fails=True)
    assert f"it has snapshots, which would be lost with it: {snapshot_id}" in failed.reason
    assert read_volume(project, source_id)["status"] == "available"
    remove_snapshot()


def test_shrinking_is_refused(project):
    project.up(stack(data=volume(size=2)))
    assert "Shrinking volume is not supported" in project.refusal(stack(data=volume(size=1)))


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"size": None}, "needs a size"),
        ({"size": None, "image": IMAGE}, "needs a size"),
        ({"image": IMAGE, "source_volid": "other"}, "only one of image and source_volid"),
    ],
)
def test_a_volume_needs_a_size_and_at_most_one_source(project, properties, message):
    assert message in project.refusal(stack(data=volume(**properties)))


def test_an_attached_volume_grows_and_moves_between_servers(project):
    def template(to, **properties):
        outputs = attributes("data", "attachments_list")
        servers = {"vm": server(), "other": server()}
        attached = attachment(to, mountpoint="/dev/vdb")
        return stack(outputs, **servers, data=volume(**properties), attached=attached)

    made = project.up(template("vm"))
    ids = made.ids
    assert ids["attached"] == ids["data"]
    assert [each["server_id"] for each in made.outputs["attachments_list"]] == [ids["vm"]]
    assert project.up(template("vm")).writes == []

    (extend,) = project.up(template("vm", size=2)).writes
    assert "os-extend" in extend.body
    stored = read_volume(project, ids["data"])
    assert (stored["size"], stored["status"]) == (2, "in-use")

    failed = project.up(template("vm", size=3, read_only=True), fails=True)
    assert ("Detach it first" in failed.reason, failed.writes) == (True, [])

    project.up(template("other", size=2))
    assert (flags_of(project, ids["vm"]), list(flags_of(project, ids["other"]))) == (
        {},
        [ids["data"]],
    )


def test_what_another_stack_attached_is_neither_adopted_nor_deleted(project):
    volume_id = project.up(stack(data=volume())).ids["data"]
    theirs = resource("Cinder::VolumeAttachment", instance_uuid=ref("vm"), volume_id=volume_id)
    other = f"{project.name}-other"
    vm_id = project.up(stack(vm=server(), attached=theirs), name=other).ids["vm"]

    same = resource("Cinder::VolumeAttachment", instance_uuid=vm_id, volume_id=ref("data"))
    assert "already" in project.up(stack(data=volume(), attached=same), fails=True).reason
    failed = project.down(fails=True)

    assert f"attached to server {vm_id}, which this stack is not deleting" in failed.reason
    assert list(flags_of(project, vm_id)) == [volume_id]
    project.down(name=other)


def test_two_servers_share_a_multiattach_volume_and_one_lets_go(project):
    data = volume(volume_type=make_type(project, multiattach="<is> True"), multiattach=True)
    rest = {"vm": server(), "other": server(), "data": data, "first": attachment()}
    ids = project.up(stack(**rest, second=attachment("other"))).ids

    def holders():
        return {each["server_id"] for each in read_volume(project, ids["data"])["attachments"]}

    assert holders() == {ids["vm"], ids["other"]}
    project.up(stack(**rest))
    assert holders() == {ids["vm"]}


def test_multiattach_without_such_a_type_fails(project):
    failed = project.up(stack(data=volume(multiattach=True)), fails=True)
    assert "multiattach needs a volume_type" in failed.reason


@sandbox_only
def test_the_preview_warns_of_a_restore(project):
    volume_id = project.up(stack(data=volume())).ids["data"]
    backup_id, _ = make_copy(project, "backups", volume_id)
    assert "its data is erased" in str(project.up(stack(data=volume(backup_id=backup_id))).steps)
    forgotten = project.up(stack(data=volume()))
    assert ("erased" in str(forgotten.steps), forgotten.writes) == (False, [])


@sandbox_only
def test_a_detach_that_nova_gives_up_is_a_failure(project):
    project.up(stack(vm=server(), data=volume(), attached=attachment()))
    project.faults.answer(r"DELETE \S+/os-volume_attachments/", 202)
    failed = project.up(stack(vm=server(), data=volume()), fails=True)
    assert "Nova gave up detaching it" in failed.reason


@sandbox_only
def test_an_attach_that_nova_gives_up_is_a_failure(project):
    project.faults.answer(r"POST \S+/os-volume_attachments ", 200)
    failed = project.up(stack(vm=server(), data=volume(), attached=attachment()), fails=True)
    assert "the volume is not attached" in failed.reason


@sandbox_only
def test_extending_in_use_is_refused_on_a_cloud_that_is_too_old(project):
    project.sandbox.configure(volume_version="3.41")
    project.up(stack(vm=server(), data=volume(), attached=attachment()))
    failed = project.up(stack(vm=server(), data=volume(size=2), attached=attachment()), fails=True)
    assert ("needs version 3.42 of Cinder's API" in failed.reason, failed.writes) == (True, [])


@sandbox_only
def test_a_volume_in_an_error_state_is_reported_and_never_replaced(project):
    volume_id = project.up(stack(data=volume())).ids["data"]
    project.faults.rewrite(
        r"GET \S+/volumes/[-\w]{36}$",
        lambda reply: reply["volume"].update(status="error_extending"),
        times=float("inf"),
    )
    assert "error_extending" in project.up(stack(data=volume(size=2)), fails=True).reason
    assert "so it is not replaced" in project.refusal(stack(data=volume(size=2)))
    assert project.leftovers() == {("volumes", volume_id)}


@sandbox_only
@every_mishap
@pytest.mark.parametrize("action", ["os-extend", "os-retype"])
def test_a_change_to_a_volume_survives_any_mishap(project, mishap, action):
    volume_id = project.up(stack(data=volume())).ids["data"]
    changed = stack(data=volume(size=2, volume_type="fast"))
    through(project, mishap, action, lambda: project.up(changed))
    stored = read_volume(project, volume_id)
    assert (stored["size"], stored["volume_type"], stored["status"]) == (2, "fast", "available")


@sandbox_only
@every_mishap
def test_the_snapshot_policy_makes_one_backup_before_the_server_can_take_the_volume(
    project, mishap
):
    root = volume(image=IMAGE) | {"deletion_policy": "Snapshot"}
    root_id = project.up(stack(root=root, vm=on_root(True))).ids["root"]
    through(project, mishap, r"POST \S+/backups ", project.down)
    assert [(b["volume_id"], b["status"]) for b in backups(project)] == [(root_id, "available")]
    assert read_volume(project, root_id) is None


@sandbox_only
def test_a_volume_is_not_deleted_when_its_backup_fails(project):
    made = project.up(stack(data=volume() | {"deletion_policy": "Snapshot"}))
    project.faults.rewrite(
        r"GET \S+/backups/detail",
        lambda reply: [b.update(status="error", fail_reason="full") for b in reply["backups"]],
        times=2,
    )
    assert "nothing was deleted: full" in project.down(fails=True).reason
    assert read_volume(project, made.ids["data"]) is not None


@sandbox_only
@every_mishap
def test_a_backup_is_restored_into_a_new_volume_and_over_an_old_one(project, mishap):
    source = {"source": volume(size=2, image=IMAGE, name="source", metadata={"from": "source"})}
    made = project.up(stack(**source, old=volume(size=2, name="old")))
    backup_id, _ = make_copy(project, "backups", made.ids["source"])
    template = stack(
        **source,
        old=volume(size=2, name="old", backup_id=backup_id),
        new=volume(size=None, name="new", backup_id=backup_id, metadata={"from": "template"}),
    )

    ids = through(project, mishap, r"POST \S+/restore", lambda: project.up(template)).ids

    old, new = read_volume(project, made.ids["old"]), read_volume(project, ids["new"])
    assert (old["name"], old["bootable"]) == ("old", "true")
    assert (new["name"], new["bootable"], new["size"]) == ("new", "true", 2)
    assert new["metadata"]["from"] == "template"
    assert "hotplate_marker" not in new["metadata"]
    assert project.up(template).writes == []
