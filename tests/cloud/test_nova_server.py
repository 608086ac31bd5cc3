"""Servers: creating them, their attributes, and changes in place."""

import base64

import pytest

from tests.cloud.nova_helpers import (
    act,
    actions_of,
    attributes,
    boot_request,
    network,
    ports_of,
    read_server,
    sandbox_only,
    second_image,
    server,
    volume,
)
from tests.support.project import FLAVOR, OTHER_FLAVOR
from tests.support.templates import ref, resource, stack


def test_a_server_reads_back_as_written_and_then_stays_untouched(project):
    wanted = "name", "tags", "networks", "addresses", "first_address", "accessIPv4", "show"
    template = stack(
        attributes("vm", *wanted, "os_collect_config"),
        **network(),
        key=resource("Nova::KeyPair", name=project.name),
        group=resource("Nova::ServerGroup"),
        rules=resource("Neutron::SecurityGroup", name=f"{project.name}-rules"),
        vm=server(
            name="web é",
            networks=[{"uuid": ref("net"), "fixed_ip": "10.71.0.9"}],
            security_groups=[f"{project.name}-rules"],
            key_name=ref("key"),
            scheduler_hints={"group": ref("group")},
            availability_zone="nova",
            config_drive=True,
            diskConfig="AUTO",
            admin_pass="opensesame",
            metadata={"text": "a", "number": 1, "map": {"x": [1]}, "flag": True, "nothing": None},
            tags=["blue", "green", "blue"],
            user_data="#!/bin/sh\necho hello\n",
        ),
    )
    made = project.up(template)

    vm, (port,) = read_server(project, made.ids["vm"]), ports_of(project, made.ids["vm"])
    assert (vm["status"], vm["name"], vm["key_name"]) == ("ACTIVE", "web é", project.name)
    assert sorted(vm["tags"]) == sorted(made.outputs["tags"]) == ["blue", "green"]
    assert vm["metadata"] == {
        "text": "a",
        "number": "1",
        "map": '{"x": [1]}',
        "flag": "true",
        "nothing": "null",
    }
    assert (vm["config_drive"], vm["OS-DCF:diskConfig"]) == ("True", "AUTO")
    assert vm["server_groups"] == [made.ids["group"]]
    assert port["security_groups"] == [made.ids["rules"]]

    net = project.get("neutron", "networks", made.ids["net"])["network"]
    outputs = made.outputs
    assert outputs["networks"] == {net["name"]: ["10.71.0.9"], net["id"]: ["10.71.0.9"]}
    (address,) = outputs["addresses"][net["name"]]
    assert [subnet["cidr"] for subnet in address.pop("subnets")] == ["10.71.0.0/24"]
    assert address.pop("network")["id"] == net["id"]
    assert address == {
        "addr": "10.71.0.9",
        "version": 4,
        "port": port["id"],
        "OS-EXT-IPS:type": "fixed",
        "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
    }
    assert (outputs["name"], outputs["first_address"]) == ("web é", "10.71.0.9")
    assert (outputs["accessIPv4"], outputs["os_collect_config"]) == ("", {})
    assert outputs["show"]["id"] == vm["id"]

    assert project.up(template).writes == []


def test_labels_change_in_place_and_leave_what_others_set(project):
    first = server(name="one", metadata={"old": "1", "same": "1", "a.json": "1"}, tags=["a", "b"])
    vm_id = project.up(stack(vm=first)).ids["vm"]
    project.call("nova", "POST", "servers", vm_id, "metadata", body={"metadata": {"theirs": "1"}})
    project.call("nova", "PUT", "servers", vm_id, "tags", "theirs")

    second = server(metadata={"same": "1", "new": 2}, tags=["b", "c"], admin_pass="changed")
    changed = project.up(stack(attributes("vm", "console_urls"), vm=second))

    vm = read_server(project, vm_id)
    assert vm["name"].startswith(f"{project.name}-vm-")
    assert vm["metadata"] == {"same": "1", "new": "2", "theirs": "1"}
    assert sorted(vm["tags"]) == ["b", "c", "theirs"]
    assert [call.body for call in changed.writes if call.path.endswith("/action")] == [
        {"changePassword": {"adminPass": "changed"}}
    ]
    consoles = changed.outputs["console_urls"]
    assert consoles["novnc"].startswith("http")
    assert consoles["xvpvnc"].startswith("Cannot get console url: ")


@sandbox_only
def test_a_password_that_the_guest_refuses_can_be_taken_back(project):
    project.up(stack(vm=server(admin_pass="first password")))
    project.faults.answer("changePassword", 501, times=float("inf"))
    project.up(stack(vm=server(admin_pass="second password")), fails=True)
    assert project.up(stack(vm=server(admin_pass="first password"))).writes == []


def test_a_rebuild_that_failed_is_not_repeated_for_the_old_user_data(project):
    def template(text, **properties):
        return stack(vm=server(user_data=text, user_data_update_policy="REBUILD", **properties))

    vm_id = project.up(template("one")).ids["vm"]
    project.up(template("two", metadata={"lab_fail": "1"}), fails=True)
    act(project, vm_id, "reboot", {"type": "HARD"}, until="ACTIVE")

    assert project.up(template("one")).ids["vm"] == vm_id
    assert len(actions_of(project, vm_id, "rebuild")) == 1


@sandbox_only
def test_external_objects_are_read_and_never_written(project):
    key = resource("Nova::KeyPair", name="key")
    made = {"vm": server(networks=None), "data": volume(), "key": key}
    ids = project.up(stack(**made), name="theirs").ids
    external = {name: {"type": made[name]["type"], "external_id": ids[name]} for name in made}
    outputs = attributes("vm", "networks") | attributes("data", "size")
    outputs |= attributes("key", "public_key")

    referred = project.up(stack(outputs, **external))

    assert (len(referred.outputs["networks"]["private"]), referred.outputs["size"]) == (1, "1")
    assert referred.outputs["public_key"].startswith("ssh-rsa ")
    assert referred.writes + project.down().writes == []


def test_a_server_is_resized_and_rebuilt_in_place_also_when_stopped(project):
    image_id = second_image(project)
    vm_id = project.up(stack(vm=server())).ids["vm"]
    original_image_id = read_server(project, vm_id)["image"]["id"]

    project.up(stack(vm=server(flavor=OTHER_FLAVOR, image=image_id)))
    vm = read_server(project, vm_id)
    assert (vm["status"], vm["flavor"]["original_name"]) == ("ACTIVE", OTHER_FLAVOR)
    assert vm["image"]["id"] == image_id

    act(project, vm_id, "os-stop", until="SHUTOFF")
    project.up(stack(vm=server(flavor="m1.medium")))
    vm = read_server(project, vm_id)
    assert (vm["status"], vm["flavor"]["original_name"]) == ("SHUTOFF", "m1.medium")
    assert vm["image"]["id"] == original_image_id
    assert len(actions_of(project, vm_id, "rebuild")) == 2


def test_a_resize_that_no_host_can_take_fails_and_keeps_the_server(project):
    admin = project.account("admin")
    huge = {"name": f"{project.name}-huge", "ram": 99_999_999, "vcpus": 1, "disk": 100}
    made = project.call("nova", "POST", "flavors", body={"flavor": huge}, cloud=admin)["flavor"]
    project.afterwards(lambda: project.call("nova", "DELETE", "flavors", made["id"], cloud=admin))
    vm_id = project.up(stack(vm=server())).ids["vm"]

    failed = project.up(stack(vm=server(flavor=huge["name"])), fails=True)

    assert "Nova gave up the resize" in failed.reason
    back = project.up(stack(vm=server()))
    assert (back.ids["vm"], back.writes) == (vm_id, [])
    assert read_server(project, vm_id)["flavor"]["original_name"] == FLAVOR


@sandbox_only
@pytest.mark.parametrize(
    ("change", "erases"),
    [
        ({"user_data": "new", "user_data_update_policy": "REBUILD"}, True),
        ({"user_data": "new", "user_data_update_policy": "IGNORE"}, False),
        ({"image": "second"}, True),
        ({"flavor": OTHER_FLAVOR}, False),
    ],
)
def test_the_preview_warns_of_a_rebuild(project, change, erases):
    second_image(project)
    project.up(stack(vm=server()))
    assert ("its data is erased" in str(project.up(stack(vm=server(**change))).steps)) == erases


def test_user_data_follows_its_update_policy(project):
    def with_data(text, policy):
        return stack(vm=server(user_data=text, user_data_update_policy=policy))

    vm_id = project.up(with_data("one", "IGNORE")).ids["vm"]
    assert project.up(with_data("two", "IGNORE")).writes == []
    assert project.up(with_data("two", "REBUILD")).writes == []

    (rebuild,) = project.up(with_data("three", "REBUILD")).writes
    assert b"three" in base64.b64decode(rebuild.body["rebuild"]["user_data"])
    (rebuild,) = project.up(with_data("", "REBUILD")).writes
    assert rebuild.body["rebuild"]["user_data"] is None
    assert len(actions_of(project, vm_id, "rebuild")) == 2

    assert project.up(with_data("four", "REPLACE")).ids["vm"] != vm_id


@sandbox_only
@pytest.mark.parametrize("name", ["flavor", "image"])
def test_the_replace_policy_makes_a_new_server(project, name):
    value = OTHER_FLAVOR if name == "flavor" else second_image(project)
    old_id = project.up(stack(vm=server())).ids["vm"]
    new = project.up(stack(vm=server(**{name: value, f"{name}_update_policy": "REPLACE"})))
    assert read_server(project, new.ids["vm"])["status"] == "ACTIVE"
    assert read_server(project, old_id) is None


def test_a_failed_build_reports_novas_fault_and_is_replaced_later(project):
    failed = project.up(stack(vm=server(metadata={"lab_fail": "1"})), fails=True)
    assert read_server(project, failed.ids["vm"])["fault"]["message"] in failed.reason

    mended = project.up(stack(vm=server()))
    assert read_server(project, mended.ids["vm"])["status"] == "ACTIVE"
    assert read_server(project, failed.ids["vm"]) is None


@sandbox_only
def test_a_status_that_is_not_known_is_a_failure(project):
    project.faults.rewrite(
        r"GET \S+/servers/[-\w]{36}$", lambda reply: reply["server"].update(status="MELTED")
    )
    assert "unexpected status MELTED" in project.up(stack(vm=server()), fails=True).reason


@sandbox_only
def test_all_fifty_tags_fit_although_the_marker_takes_a_place(project):
    tags = [f"tag{n:02}" for n in range(50)]
    made = project.up(stack(vm=server(tags=tags)))
    assert sorted(read_server(project, made.ids["vm"])["tags"]) == tags


def test_personality_is_sent_at_a_version_that_takes_it(project):
    image_id = second_image(project)
    files = {"personality": {"/etc/motd": "hello"}, "tags": ["a"]}
    made = project.up(stack(vm=server(**files)))
    sent = [{"path": "/etc/motd", "contents": base64.b64encode(b"hello").decode()}]
    assert boot_request(made)["personality"] == sent

    (rebuild,) = project.up(stack(vm=server(**files, image=image_id))).writes
    assert rebuild.body["rebuild"]["personality"] == sent
    assert read_server(project, made.ids["vm"])["tags"] == ["a"]
