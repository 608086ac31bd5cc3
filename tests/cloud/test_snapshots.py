"""Stack snapshots of servers and volumes, and restoring them."""

import pytest

from hotplate.problems import BadInput
from tests.cloud.copy_helpers import (
    backups_of,
    copies_in,
    images_made,
    is_lab,
    pretend_backups_work,
    pretend_servers_have_disks,
    pretend_volumes_have_data,
    verbs,
)
from tests.cloud.nova_helpers import (
    act,
    attachment,
    flags_of,
    on_root,
    read_server,
    read_volume,
    server,
    volume,
)
from tests.support.project import IMAGE
from tests.support.templates import ref, stack

REBUILDS = {"user_data_update_policy": "REBUILD"}
DETACH, ATTACH = "DELETE os-volume_attachments", "POST os-volume_attachments"
NOVA_MADE = [{"image": IMAGE, "volume_size": 1, "delete_on_termination": True}]
ROOTS = {
    "a resource": lambda **more: stack(root=volume(image=IMAGE), vm=on_root(False, **more)),
    "Nova's": lambda **more: stack(
        vm=server(image=None, block_device_mapping_v2=NOVA_MADE, **more)
    ),
}


@pytest.fixture
def backups(project):
    """For a test that saves servers and volumes. It must leave no backup behind."""
    pretend_servers_have_disks(project)
    made = pretend_backups_work(project)

    def check():
        assert made() == []

    project.afterwards(check)
    return made


def attachments_of(project, server_id):
    listed = project.get("nova", "servers", server_id, "os-volume_attachments")
    fields = "device", "delete_on_termination"
    return {one["volumeId"]: [one[f] for f in fields] for one in listed["volumeAttachments"]}


def test_a_server_is_restored_in_place_and_outlives_its_snapshot(project):
    pretend_servers_have_disks(project)
    first = project.up(stack(vm=server(**REBUILDS)))
    original = read_server(project, first.ids["vm"])["image"]["id"]
    snapshot = project.snapshot()
    assert images_made(project) == [copies_in(snapshot)["vm"]]

    project.up(stack(vm=server(metadata={"later": "yes"}, **REBUILDS)))
    restored = project.restore(snapshot.id)
    assert verbs(restored)[1:] == ["os-stop", "rebuild", "os-start"]
    found = read_server(project, first.ids["vm"])
    assert (found["status"], found["metadata"]) == ("ACTIVE", {})
    assert found["image"]["id"] == copies_in(snapshot)["vm"]
    assert project.up(stack(vm=server(**REBUILDS))).writes == []

    project.delete_snapshot(snapshot.id)
    assert images_made(project) == []
    assert project.up(stack(vm=server(user_data="new", **REBUILDS))).ids == first.ids
    assert read_server(project, first.ids["vm"])["image"]["id"] == original


@pytest.mark.parametrize("root", ROOTS)
def test_a_root_volume_is_restored_in_place_and_nothing_holds_it(project, root):
    pretend_volumes_have_data(project)
    template = ROOTS[root]
    first = project.up(template(**REBUILDS))
    before, disks = project.inventory(), flags_of(project, first.ids["vm"])
    snapshot = project.snapshot()
    (image,) = images_made(project)
    assert project.inventory() - before == {("images", image)}
    assert list(copies_in(snapshot)) == ["vm"]

    restored = project.restore(snapshot.id)
    assert verbs(restored) == ["os-stop", "rebuild", "os-set_image_metadata", "os-start"]
    assert restored.writes[1].body["rebuild"] == {"imageRef": image}
    assert (restored.ids, flags_of(project, first.ids["vm"])) == (first.ids, disks)
    assert project.up(template(**REBUILDS)).writes == []
    assert verbs(project.up(template(user_data="new", **REBUILDS))) == ["rebuild"]

    project.up(stack())
    assert project.leftovers() == {("images", image)}


def test_an_upload_that_cinder_gives_up_fails_the_snapshot_and_leaves_nothing(project):
    if not is_lab(project):
        project.faults.answer("os-volume_upload_image", 202)
    project.up(ROOTS["Nova's"]())
    before = project.inventory()
    assert "Cinder gave up uploading" in project.snapshot(fails=True).reason
    assert project.inventory() == before


def test_no_guest_runs_until_all_its_disks_are_restored_and_attached_as_before(project, backups):
    mapped = [{"volume_id": ref("log"), "boot_index": -1, "delete_on_termination": True}]

    def template(**labels):
        return stack(
            vm=server(block_device_mapping_v2=mapped),
            log=volume(),
            data=volume(**labels),
            attached=attachment(mountpoint="/dev/sdf"),
        )

    first = project.up(template(name="then"))
    ids, attached = first.ids, attachments_of(project, first.ids["vm"])
    snapshot = project.snapshot()
    project.up(template(name="now"))
    theirs = {"metadata": {"theirs": "kept"}}
    project.call("cinder", "POST", "volumes", ids["data"], "metadata", body=theirs)

    restored = project.restore(snapshot.id)
    done = [verb for verb in verbs(restored) if verb not in ("PUT volumes", "rebuild")]
    assert done == ["os-stop", *[DETACH, "POST restore", ATTACH] * 2, "os-start"]
    assert {
        call.body["restore"]["volume_id"]: call.path.split("/")[-2]
        for call in restored.writes
        if call.path.endswith("/restore")
    } == {ids[name]: copies_in(snapshot)[name] for name in ("log", "data")}
    assert (restored.ids, attachments_of(project, ids["vm"])) == (ids, attached)
    data = read_volume(project, ids["data"])
    assert (data["name"], data["metadata"]) == ("then", {"theirs": "kept"})
    assert project.up(template(name="then")).writes == []
    project.down()


def test_what_was_deleted_since_comes_back_with_its_data(project, backups):
    first = project.up(stack(vm=server(), data=volume(), attached=attachment()))
    snapshot = project.snapshot()
    project.up(stack())
    restored = project.restore(snapshot.id)
    assert restored.ids["data"] != first.ids["data"]
    assert {"POST restore", "rebuild"} <= set(verbs(restored))
    assert read_volume(project, restored.ids["data"])["status"] == "in-use"
    project.delete_snapshot(snapshot.id)
    assert (backups(), images_made(project)) == ([], [])


def test_a_stopped_server_stays_stopped_and_a_paused_one_is_refused(project):
    pretend_servers_have_disks(project)
    vm = project.up(stack(vm=server())).ids["vm"]
    snapshot = project.snapshot()
    act(project, vm, "pause", until="PAUSED")
    refused = project.restore(snapshot.id, fails=True)
    assert ("Unpause it" in refused.reason, refused.writes) == (True, [])
    act(project, vm, "unpause", until="ACTIVE")
    act(project, vm, "os-stop", until="SHUTOFF")
    assert verbs(project.restore(snapshot.id)) == ["rebuild"]
    assert read_server(project, vm)["status"] == "SHUTOFF"


def test_a_cloud_without_backups_says_so_and_keeps_one_empty_record_at_most(project):
    if not is_lab(project):
        project.sandbox.configure(backups=False)
    before = len(backups_of(project))
    template = stack(data=volume())
    project.up(template)
    for _ in range(2):
        snapshot = project.snapshot(fails=True)
        assert "runs no backup service" in snapshot.reason
    project.delete_snapshot(snapshot.id)
    assert project.up(template).writes == []
    project.down()
    assert len(backups_of(project)) <= before + 1


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("image gone", "is gone"),
        ("backup gone", "is gone"),
        ("ephemeral disk", "would erase its ephemeral disk"),
        ("locked", "while it is locked"),
        ("broken", "its broken server"),
        ("outsider", "is not the stack's"),
    ],
)
def test_a_restore_that_cannot_be_whole_is_refused_before_any_write(project, trouble, words):
    faults = project.faults
    ids = project.up(stack(vm=server(), data=volume())).ids
    snapshot = project.snapshot()
    copies = copies_in(snapshot)
    if trouble == "image gone":
        project.call("glance", "DELETE", "images", copies["vm"])
    elif trouble == "backup gone":
        project.call("cinder", "DELETE", "backups", copies["data"])
        project.sleep(5)
    elif trouble == "locked":
        project.call("nova", "POST", "servers", ids["vm"], "action", body={"lock": None})
    elif trouble == "broken":
        project.up(stack(vm=server(), data=volume(), attached=attachment()))
        snapshot = project.snapshot()
        rebuild = {"imageRef": copies["vm"], "metadata": {"lab_fail": "1"}}
        act(project, ids["vm"], "rebuild", rebuild, until="ERROR")
    elif trouble == "ephemeral disk":
        faults.rewrite(
            rf"GET \S+/servers/{ids['vm']}$",
            lambda reply: reply["server"]["flavor"].update(ephemeral=10),
            times=100,
        )
    else:
        borrowed = attachment() | {"properties": {"instance_uuid": ref("vm")}}
        borrowed["properties"]["volume_id"] = ids["data"]
        project.up(stack(vm=server(), attached=borrowed), name="outsider")
    result = project.restore(snapshot.id, fails=True)
    assert words in result.reason
    assert result.writes == []
    project.call("nova", "POST", "servers", ids["vm"], "action", body={"unlock": None})
    if trouble == "outsider":
        project.down(name="outsider")


def test_a_volume_that_has_grown_is_not_restored(project):
    assert project.sandbox
    project.up(stack(data=volume()))
    snapshot = project.snapshot()
    project.up(stack(data=volume(size=2)))
    with pytest.raises(BadInput, match="Shrinking volume"):
        project.restore(snapshot.id)


def test_a_cloud_too_old_to_rewrite_a_root_volume_says_so_early(project):
    project.sandbox.configure(compute_version="2.92")
    project.up(ROOTS["Nova's"]())
    snapshot = project.snapshot()
    result = project.restore(snapshot.id, fails=True)
    assert ("needs Nova's API 2.93" in result.reason, result.writes) == (True, [])
    events = project.with_root(lambda stacks, root: stacks.events(root.id))
    assert any("a restore will be refused" in event.reason for event in events)


def test_a_restored_server_is_not_rebuilt_when_a_failed_change_of_image_is_taken_back(project):
    faults = project.faults
    project.up(stack(vm=server()))
    other = copies_in(project.snapshot())["vm"]
    project.restore(project.snapshot().id)
    faults.answer('"rebuild"', 400)
    project.up(stack(vm=server(image=other)), fails=True)
    assert project.up(stack(vm=server())).writes == []


def test_an_image_that_a_server_rests_on_waits_for_the_stack_s_deletion(project):
    faults = project.faults
    project.up(stack(vm=server()))
    snapshot = project.snapshot()
    project.restore(snapshot.id)
    faults.answer(r"DELETE \S+/images/", 409)
    assert "It can go with the stack" in project.delete_snapshot(snapshot.id, fails=True).reason
    assert verbs(project.down()) == ["DELETE servers", "DELETE images"]
