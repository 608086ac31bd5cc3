"""Volumes and attachments when the cloud refuses, is busy, or disagrees with itself."""

import pytest

from tests.cloud.nova_helpers import (
    act,
    attachment,
    every_mishap,
    flags_of,
    on_root,
    read_server,
    read_volume,
    sandbox_only,
    server,
    through,
    volume,
)
from tests.cloud.test_cinder import backups, make_copy, make_type
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import stack

ATTACH, DETACH = r"POST \S+/os-volume_attachments ", r"DELETE \S+/os-volume_attachments/"
SAVED = {"deletion_policy": "Snapshot"}
ALWAYS = float("inf")


def shared(project, count):
    """Return servers and a multiattach volume, and an attachment for each server."""
    data = volume(volume_type=make_type(project, multiattach="<is> True"))
    servers = {f"vm{n}": server() for n in range(count)}
    return servers | {"data": data}, {f"to_{name}": attachment(name) for name in servers}


def holders(project, volume_id):
    return {each["server_id"] for each in read_volume(project, volume_id)["attachments"]}


def remove_saved_images(project):
    images = project.get("glance", "images")["images"]
    saved = [image["id"] for image in images if image["name"].startswith(f"{project.name}-vm-")]
    for image_id in saved:
        project.call("glance", "DELETE", "images", image_id)
    return saved


def make_cinder_forget_attachments(project, status):
    project.faults.rewrite(
        r"GET \S+/volumes/[-\w]{36}$",
        lambda reply: reply.get("volume", {}).update(status=status, attachments=[]),
        times=ALWAYS,
    )


@sandbox_only
def test_going_back_after_a_refused_restore_leaves_the_data_alone(project):
    sources = {"small": volume(), "large": volume(size=5)}
    ids = project.up(stack(**sources)).ids
    fitting, too_large = (make_copy(project, "backups", ids[name])[0] for name in sources)
    original = stack(**sources, data=volume(backup_id=fitting))
    project.up(original)

    refused = project.up(stack(**sources, data=volume(backup_id=too_large)), fails=True)

    assert [call.path.rsplit("/")[-1] for call in refused.writes] == ["restore"]
    assert project.up(original).writes == []


@sandbox_only
@pytest.mark.parametrize("used_again", [False, True])
def test_each_attempt_to_delete_a_server_takes_its_own_image(project, used_again):
    template = stack(vm=server() | SAVED)
    project.up(template)
    project.faults.answer(r"DELETE \S+/servers/", 403)
    project.down(fails=True)
    if used_again:
        project.up(template)
    project.down()
    assert len(remove_saved_images(project)) == 2


@sandbox_only
def test_each_attempt_to_delete_a_volume_takes_its_own_backup(project):
    project.up(stack(data=volume() | SAVED))
    project.faults.answer(r"DELETE \S+/volumes/", 403)
    project.down(fails=True)
    project.down()
    assert len(backups(project)) == 2


@sandbox_only
def test_an_image_from_a_deletion_that_was_interrupted_earlier_is_not_relied_on(project):
    project.up(stack(vm=server() | SAVED))
    project.faults.crash_after("createImage")
    with pytest.raises(Crashed):
        project.down()
    project.sleep(600)
    project.resume()
    assert len(remove_saved_images(project)) == 2


@pytest.mark.parametrize("flag", [False, True])
def test_a_root_volume_stays_when_its_server_is_saved_as_a_snapshot_of_it(project, flag):
    ids = project.up(stack(root=volume(image=IMAGE), vm=on_root(flag) | SAVED)).ids

    gone = project.down()

    (snapshot,) = project.get("cinder", "snapshots", query={"volume_id": ids["root"]})["snapshots"]
    status = read_volume(project, ids["root"])["status"]
    (image_id,) = remove_saved_images(project)
    for plural, left in (("snapshots", snapshot["id"]), ("volumes", ids["root"])):
        project.call("cinder", "DELETE", plural, left)
        project.wait_until(lambda path=(plural, left): not project.get("cinder", *path))
    assert (status, snapshot["status"]) == ("available", "available")
    (note,) = [event.reason for event in gone.events if "left in the cloud" in event.reason]
    assert (ids["root"] in note, image_id in note) == (True, True)


def test_servers_attach_and_detach_a_shared_volume_all_at_once(project):
    rest, attachments = shared(project, 3)
    project.up(stack(**rest))
    ids = project.up(stack(**rest, **attachments)).ids
    assert holders(project, ids["data"]) == {ids["vm0"], ids["vm1"], ids["vm2"]}
    project.up(stack(**rest))
    assert holders(project, ids["data"]) == set()


@sandbox_only
def test_another_servers_detach_is_not_taken_for_ones_own(project):
    rest, attachments = shared(project, 2)
    ids = project.up(stack(**rest, **attachments)).ids
    project.faults.delay_reply(r"GET \S+/volumes/", 0.05, skip=1)
    project.up(stack(**rest))
    assert holders(project, ids["data"]) == set()


@sandbox_only
@every_mishap
def test_a_second_attachment_of_a_shared_volume_survives_any_mishap(project, mishap):
    rest, attachments = shared(project, 2)
    project.up(stack(**rest, to_vm0=attachments["to_vm0"]))
    both = stack(**rest, **attachments)
    ids = through(project, mishap, ATTACH, lambda: project.up(both)).ids
    assert holders(project, ids["data"]) == {ids["vm0"], ids["vm1"]}
    assert project.up(both).writes == []


@sandbox_only
@pytest.mark.parametrize("status", [400, 409])
def test_an_attach_that_is_refused_for_a_moment_is_tried_again(project, status):
    rest, attachments = shared(project, 1)
    project.faults.answer(ATTACH, status, times=2)
    ids = project.up(stack(**rest, **attachments)).ids
    assert holders(project, ids["data"]) == {ids["vm0"]}


@sandbox_only
def test_an_attach_waits_for_a_busy_server(project):
    project.up(stack(vm=server(), data=volume()))
    busy_until = project.clock() + 200

    def make_busy(reply):
        if project.clock() < busy_until:
            reply["server"]["OS-EXT-STS:task_state"] = "image_uploading"

    project.faults.rewrite(r"GET \S+/servers/[-\w]{36}$", make_busy, times=ALWAYS)
    project.up(stack(vm=server(), data=volume(), attached=attachment()))
    assert project.clock() > busy_until
    project.faults.clear()


@sandbox_only
@pytest.mark.parametrize(("pattern", "status"), [(ATTACH, 409), (DETACH, 400)])
def test_a_lasting_refusal_is_reported_in_novas_words(project, pattern, status):
    rest = {"vm": server(), "data": volume()}
    before, after = stack(**rest), stack(**rest, attached=attachment())
    if pattern == DETACH:
        before, after = after, before
    project.up(before)
    project.faults.answer(pattern, status, times=ALWAYS)
    started = project.clock()
    assert "an injected failure" in project.up(after, fails=True).reason
    assert project.clock() - started < 120


@sandbox_only
@pytest.mark.parametrize("status", ["available", "reserved"])
def test_an_attachment_that_only_nova_lists_goes_with_its_server(project, status):
    ids = project.up(stack(vm=server(), data=volume(), attached=attachment())).ids
    make_cinder_forget_attachments(project, status)
    project.up(stack(data=volume()))
    assert read_server(project, ids["vm"]) is None


@sandbox_only
def test_an_attachment_that_only_nova_lists_is_detached_from_a_server_that_stays(project):
    ids = project.up(stack(vm=server(), data=volume(), attached=attachment())).ids
    make_cinder_forget_attachments(project, "available")
    project.up(stack(vm=server(), data=volume()))
    assert flags_of(project, ids["vm"]) == {}


@sandbox_only
def test_an_attach_that_only_nova_ever_lists_is_a_failure(project):
    project.up(stack(vm=server(), data=volume()))
    make_cinder_forget_attachments(project, "available")
    failed = project.up(stack(vm=server(), data=volume(), attached=attachment()), fails=True)
    assert "only Nova lists the attachment, and the volume has status available" in failed.reason


@sandbox_only
def test_a_volume_that_must_go_before_its_suspended_server_says_what_to_do(project):
    data = volume() | {"depends_on": "vm"}
    vm_id = project.up(stack(vm=server(), data=data, attached=attachment())).ids["vm"]
    act(project, vm_id, "suspend", until="SUSPENDED")

    failed = project.down(fails=True)

    assert f"server {vm_id} still has it, with status SUSPENDED. Delete that" in failed.reason
    project.call("nova", "DELETE", "servers", vm_id)
    project.down()


@sandbox_only
def test_a_volume_does_not_hide_why_its_server_was_not_deleted(project):
    vm_id = project.up(stack(vm=server(), data=volume(), attached=attachment())).ids["vm"]
    act(project, vm_id, "suspend", until="SUSPENDED")
    act(project, vm_id, "lock", until="SUSPENDED")
    started = project.clock()

    failed = project.down(fails=True)

    act(project, vm_id, "unlock", until="SUSPENDED")
    assert "locked" in failed.reason
    assert project.clock() - started < 120


@sandbox_only
def test_a_copy_from_an_interrupted_delete_is_not_reused_after_an_up(project):
    template = stack(vm=server() | SAVED)
    project.up(template)
    project.faults.crash_after("createImage")
    with pytest.raises(Crashed):
        project.down()
    project.sleep(10)
    project.up(template)
    project.down()
    assert len(remove_saved_images(project)) == 2
