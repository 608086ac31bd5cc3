"""Servers and key pairs after refusals, in unusual states, and beside other people's work."""

import pytest

from tests.cloud.nova_helpers import (
    act,
    actions_of,
    every_mishap,
    flags_of,
    network,
    ports_of,
    read_server,
    read_volume,
    sandbox_only,
    server,
    through,
    volume,
)
from tests.support.process import Crashed
from tests.support.project import IMAGE, OTHER_FLAVOR
from tests.support.templates import ref, resource, stack

FAILING = {"metadata": {"lab_fail": "1"}}


def on_net(count):
    return stack(**network(), vm=server(networks=[{"network": ref("net")}] * count))


def with_data(**properties):
    disks = [{"volume_id": ref("data"), "boot_index": -1, "delete_on_termination": True}]
    return stack(data=volume(), vm=server(block_device_mapping_v2=disks, **properties))


def noted(result, text):
    return any(text in event.reason for event in result.events)


def fail_without_effect(project, how, pattern, template):
    if how == "refused":
        project.faults.answer(pattern, 403)
        project.up(template, fails=True)
    else:
        project.faults.crash_before(pattern)
        with pytest.raises(Crashed):
            project.up(template)


@sandbox_only
def test_going_back_from_an_unconfirmed_resize_does_not_discard_the_disk(project):
    vm_id = project.up(stack(vm=server())).ids["vm"]
    project.faults.crash_before("confirmResize")
    with pytest.raises(Crashed):
        project.up(stack(vm=server(flavor=OTHER_FLAVOR)))

    failed = project.up(stack(vm=server()), fails=True)
    assert "revertResize" in failed.reason
    assert failed.writes == []

    act(project, vm_id, "revertResize", until="ACTIVE")
    assert project.up(stack(vm=server())).ids["vm"] == vm_id


@sandbox_only
@pytest.mark.parametrize("how", ["refused", "never sent"])
def test_a_failed_attachment_does_not_adopt_a_port_that_somebody_attaches_later(project, how):
    ids = project.up(on_net(1)).ids
    fail_without_effect(project, how, r"POST \S+/os-interface", on_net(2))
    if how == "never sent":
        project.up(on_net(1))
    body = {"interfaceAttachment": {"net_id": ids["net"]}}
    reply = project.call("nova", "POST", "servers", ids["vm"], "os-interface", body=body)

    project.up(stack(**network(), vm=server()))

    theirs = reply["interfaceAttachment"]["port_id"]
    assert [port["id"] for port in ports_of(project, ids["vm"])] == [theirs]


@sandbox_only
@pytest.mark.parametrize("how", ["refused", "never sent"])
def test_a_failed_rebuild_does_not_take_somebody_elses_for_its_own(project, how):
    def template(user_data):
        return stack(vm=server(user_data=user_data, user_data_update_policy="REBUILD"))

    vm_id = project.up(template("one")).ids["vm"]
    fail_without_effect(project, how, '"rebuild"', template("two"))
    if how == "never sent":
        project.up(template("one"))
    image = read_server(project, vm_id)["image"]["id"]
    act(project, vm_id, "rebuild", {"imageRef": image}, until="ACTIVE")

    project.up(template("two"))
    assert len(actions_of(project, vm_id, "rebuild")) == 2


@sandbox_only
def test_a_detachment_that_nova_gives_up_fails_long_before_the_deadline(project):
    vm_id = project.up(on_net(2)).ids["vm"]
    project.faults.answer(r"DELETE \S+/os-interface", 202)
    started = project.clock()
    assert "has not detached it" in project.up(on_net(1), fails=True).reason
    assert project.clock() - started < 120

    project.up(on_net(1))
    assert len(ports_of(project, vm_id)) == 1


@sandbox_only
def test_a_deletion_that_is_stuck_is_sent_again(project):
    vm_id = project.up(stack(vm=server())).ids["vm"]
    project.faults.rewrite(
        rf"GET \S+/servers/{vm_id}$",
        lambda reply: reply.get("server", {}).update({"OS-EXT-STS:task_state": "deleting"}),
        times=float("inf"),
    )
    assert len(project.down().writes) == 1
    assert read_server(project, vm_id) is None


def made_by_nova(flag, **properties):
    disks = [{"image": IMAGE, "volume_size": 1, "delete_on_termination": flag}]
    return stack(vm=server(image=None, block_device_mapping_v2=disks, **properties))


def test_a_failed_build_leaves_no_volume_of_novas_behind(project):
    project.up(made_by_nova(False, **FAILING), fails=True)
    assert "volumes" in dict(project.leftovers())
    project.down()
    assert not project.leftovers()


@pytest.mark.parametrize("flag", [True, False])
def test_novas_volume_is_gone_when_down_returns_only_if_it_is_flagged(project, flag):
    (volume_id,) = flags_of(project, project.up(made_by_nova(flag)).ids["vm"])
    project.down()
    assert (read_volume(project, volume_id) is None) == flag
    if not flag:
        project.call("cinder", "DELETE", "volumes", volume_id)
        project.wait_until(lambda: read_volume(project, volume_id) is None)


@sandbox_only
def test_a_failed_build_spares_a_volume_that_it_was_given(project):
    data = project.up(stack(data=volume()), name="other").ids["data"]
    disks = [{"volume_id": data, "boot_index": -1}]
    project.up(stack(vm=server(block_device_mapping_v2=disks, **FAILING)), fails=True)
    project.down()
    assert read_volume(project, data)["status"] == "available"


def test_a_server_outlives_a_failed_replacement_and_gets_its_data_volume_back(project):
    old = project.up(with_data()).ids
    project.up(with_data(user_data="new", **FAILING), fails=True)
    assert read_server(project, old["vm"])["status"] == "ACTIVE"

    assert project.up(with_data()).ids == old
    assert flags_of(project, old["vm"]) == {old["data"]: True}
    assert read_volume(project, old["data"])["status"] == "in-use"

    new = project.up(with_data(user_data="new")).ids
    assert read_server(project, old["vm"]) is None
    assert flags_of(project, new["vm"]) == {old["data"]: True}


@sandbox_only
@every_mishap
@pytest.mark.parametrize("method", ["DELETE", "POST"])
def test_a_data_volume_is_let_go_and_taken_back_through_mishaps(project, mishap, method):
    old, pattern = project.up(with_data()).ids, rf"{method} \S+/os-volume_attachments"
    if method == "POST":
        project.up(with_data(user_data="new", **FAILING), fails=True)
    template = with_data(user_data="new") if method == "DELETE" else with_data()
    vm_id = through(project, mishap, pattern, lambda: project.up(template)).ids["vm"]
    assert (vm_id == old["vm"]) == (method == "POST")
    assert flags_of(project, vm_id) == {old["data"]: True}


@pytest.mark.parametrize(
    ("action", "status", "remedy"),
    [("suspend", "SUSPENDED", "resume"), ("shelve", "SHELVED_OFFLOADED", "unshelve")],
)
def test_a_server_that_cannot_let_go_of_its_port_says_what_to_do(project, action, status, remedy):
    def template(**properties):
        vm = server(networks=[{"port": ref("port")}], **properties)
        return stack(**network(), port=resource("Neutron::Port", network=ref("net")), vm=vm)

    old = project.up(template()).ids
    act(project, old["vm"], action, until=status)
    failed = project.up(template(user_data="new"), fails=True)
    assert f"{remedy.title()} it first" in failed.reason
    assert failed.writes == []

    act(project, old["vm"], remedy, until="ACTIVE")
    new = project.up(template(user_data="new")).ids
    assert [port["id"] for port in ports_of(project, new["vm"])] == [old["port"]]


@sandbox_only
def test_an_event_names_the_address_that_a_server_loses(project):
    (port,) = ports_of(project, project.up(on_net(1)).ids["vm"])
    changed = project.up(stack(**network(), vm=server()))
    assert noted(changed, f"Detaching port {port['id']} ({port['fixed_ips'][0]['ip_address']})")


@sandbox_only
def test_another_users_key_pair_does_not_hold_up_the_stacks_deletion(project):
    async def user_id(cloud):
        return cloud.user_id

    key = resource("Nova::KeyPair", name="theirs", user=project._directly(user_id, None))
    project.up(stack(key=key), cloud=project.account("admin"))
    project.faults.answer(r"GET \S+/os-keypairs/", 403, times=float("inf"))

    assert noted(project.down(), "key pair 'theirs'. It stays in the cloud.")
    project.call("nova", "DELETE", "os-keypairs", "theirs")
