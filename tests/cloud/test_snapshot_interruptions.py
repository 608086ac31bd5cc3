"""Snapshots and restores when replies are lost, processes die, and the cloud says no."""

import pytest

from tests.cloud.copy_helpers import backups_of, images_made, verbs
from tests.cloud.nova_helpers import (
    actions_of,
    attachment,
    flags_of,
    on_root,
    read_server,
    read_volume,
    sandbox_only,
    server,
    through,
    volume,
)
from tests.cloud.thoroughness import crashing_at_commits, mishaps
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import ref, stack

pytestmark = sandbox_only

LOCAL = stack(vm=server(), data=volume(), attached=attachment())
ON_ROOT = stack(root=volume(image=IMAGE), vm=on_root(False), data=volume(), attached=attachment())
TAKING = [
    (LOCAL, ["createImage", r"POST \S+/backups "]),
    (ON_ROOT, ["source_volid", "os-volume_upload_image", r"DELETE \S+/volumes/"]),
]
RESTORING = [
    '"os-stop"',
    r"DELETE \S+/os-volume_attachments",
    "/restore ",
    r"POST \S+/os-volume_attachments",
    '"rebuild"',
    "os-set_image_metadata",
    '"os-start"',
]


def assert_whole(project, ids, *, rebuilds):
    found = read_server(project, ids["vm"])
    attached = [each["id"] for each in found["os-extended-volumes:volumes_attached"]]
    assert (found["status"], ids["data"] in attached) == ("ACTIVE", True)
    assert len(actions_of(project, ids["vm"], "rebuild")) == rebuilds


def assert_settled(project, template, ids):
    assert read_volume(project, ids["data"])["status"] == "in-use"
    again = project.up(template)
    assert (again.writes, again.ids) == ([], ids)


@mishaps
@pytest.mark.parametrize(("template", "writes"), TAKING, ids=["local", "on root"])
def test_each_copy_is_made_once(project, template, writes, mishap):
    project.up(template)
    before = project.inventory()
    for count, write in enumerate(writes, 1):
        through(project, mishap, write, project.snapshot)
        assert project.snapshots()[-1].status == "COMPLETE"
        assert [kind for kind, _ in project.inventory() - before] == ["images"] * count, write
        assert len(backups_of(project)) == count, write
    project.down()
    assert backups_of(project) == []


@mishaps
def test_a_restore_is_carried_through(project, mishap):
    ids = project.up(ON_ROOT).ids
    snapshot = project.snapshot()
    for count, write in enumerate(RESTORING, 1):
        through(project, mishap, write, lambda: project.restore(snapshot.id))
        project.sleep(60)
        assert_whole(project, ids, rebuilds=count)
    assert_settled(project, ON_ROOT, ids)


def test_a_snapshot_and_its_deletion_survive_a_crash_at_any_commit(project):
    project.up(stack(**ON_ROOT["resources"], local=server()))
    before = project.inventory()
    for count, _ in enumerate(crashing_at_commits(project, project.snapshot), 1):
        assert [kind for kind, _ in project.inventory() - before] == ["images"] * 2 * count
        assert len(backups_of(project)) == count

    def delete():
        project.delete_snapshot(project.snapshots()[-1].id)

    for _ in crashing_at_commits(project, delete):
        count -= 1
        assert (len(images_made(project)), len(backups_of(project))) == (2 * count, count)


def test_a_restore_survives_a_crash_at_any_commit(project):
    ids = project.up(ON_ROOT).ids
    snapshot = project.snapshot()
    runs = crashing_at_commits(project, lambda: project.restore(snapshot.id))
    for count, _ in enumerate(runs, 1):
        assert_whole(project, ids, rebuilds=count)
    assert_settled(project, ON_ROOT, ids)


def test_a_restore_that_cinder_refuses_leaves_the_volume_attached_and_can_be_repeated(project):
    ids = project.up(LOCAL).ids
    snapshot = project.snapshot()
    project.faults.answer("/restore ", 400)
    assert "an injected failure" in project.restore(snapshot.id, fails=True).reason
    assert read_volume(project, ids["data"])["status"] == "in-use"
    assert read_server(project, ids["vm"])["status"] == "SHUTOFF"
    project.restore(snapshot.id)
    assert_whole(project, ids, rebuilds=2)
    assert_settled(project, LOCAL, ids)


def test_a_rebuild_that_breaks_the_server_can_be_repeated(project):
    ids = project.up(LOCAL).ids
    snapshot, path = project.snapshot(), ("servers", ids["vm"], "metadata")
    project.call("nova", "POST", *path, body={"metadata": {"lab_fail": "1"}})
    assert "lab_fail" in project.restore(snapshot.id, fails=True).reason
    assert read_server(project, ids["vm"])["status"] == "ERROR"
    restored = project.restore(snapshot.id)
    assert read_server(project, restored.ids["vm"])["status"] == "ACTIVE"
    assert read_volume(project, ids["data"])["status"] == "in-use"


MAPPED = stack(
    vm=server(block_device_mapping_v2=[{"volume_id": ref("data"), "boot_index": -1}]), data=volume()
)


def cut_off_with_the_volume_detached(project, template):
    ids, snapshot = project.up(template).ids, project.snapshot()
    project.faults.crash_after("/restore ")
    with pytest.raises(Crashed):
        project.restore(snapshot.id)
    assert flags_of(project, ids["vm"]) == {}
    return ids, snapshot


@pytest.mark.parametrize(("template", "after_update"), [(LOCAL, "in-use"), (MAPPED, "available")])
def test_a_restore_that_an_update_overtook_is_finished_by_the_next(project, template, after_update):
    ids, snapshot = cut_off_with_the_volume_detached(project, template)
    assert project.up(template | {"description": "another"}).status == "UPDATE_COMPLETE"
    assert read_volume(project, ids["data"])["status"] == after_update
    assert read_server(project, ids["vm"])["status"] == "SHUTOFF"
    assert verbs(project.restore(snapshot.id))[-1] == "os-start"
    assert ids["data"] in flags_of(project, ids["vm"])


def test_a_stack_is_deleted_in_the_middle_of_a_restore(project):
    cut_off_with_the_volume_detached(project, LOCAL)
    project.down()
    assert (project.leftovers(), backups_of(project)) == (set(), [])
