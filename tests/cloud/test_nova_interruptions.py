"""Lost replies and crashes around every write that Nova's and Cinder's types make."""

import contextlib

import pytest

from tests.cloud.nova_helpers import (
    MISHAPS,
    act,
    actions_of,
    attachment,
    every_mishap,
    flags_of,
    network,
    on_root,
    ports_of,
    read_server,
    read_volume,
    sandbox_only,
    second_image,
    server,
    through,
    volume,
)
from tests.support.process import Crashed
from tests.support.project import FLAVOR, IMAGE, OTHER_FLAVOR
from tests.support.templates import ref, resource, stack


def count(project, kind):
    return sum(key == kind for key, _ in project.leftovers())


EVERYTHING = stack(
    **network(),
    key=resource("Nova::KeyPair", name="key"),
    group=resource("Nova::ServerGroup", name="group"),
    root=volume(image=IMAGE, metadata={"a": "1"}),
    data=volume(size=2, read_only=True),
    attached=attachment(),
    vm=on_root(networks=[{"network": ref("net")}], key_name=ref("key"), tags=["a"]),
)


@sandbox_only
@every_mishap
@pytest.mark.parametrize(
    "pattern",
    [
        r"POST \S+/servers ",
        r"POST \S+/os-keypairs ",
        r"POST \S+/os-server-groups ",
        r"POST \S+/volumes .*imageRef",
        r"POST \S+/os-volume_attachments ",
        r"PUT \S+/os-volume_attachments/",
        r"DELETE \S+/tags/hotplate-",
        r"DELETE \S+/metadata/hotplate_marker",
        "os-update_readonly_flag",
    ],
)
@pytest.mark.sampled
def test_everything_is_created_exactly_once(project, mishap, pattern):
    ids = through(project, mishap, pattern, lambda: project.up(EVERYTHING)).ids
    project.sleep(60)

    assert project.up(EVERYTHING).writes == []
    kinds = "servers", "keypairs", "server_groups", "volumes", "ports"
    assert [count(project, kind) for kind in kinds] == [1, 1, 1, 2, 1]
    assert read_server(project, ids["vm"])["tags"] == ["a"]
    assert flags_of(project, ids["vm"]) == {ids["root"]: True, ids["data"]: False}
    assert read_volume(project, ids["root"])["metadata"] == {"a": "1"}
    assert read_volume(project, ids["data"])["metadata"]["readonly"] == "True"


@sandbox_only
@every_mishap
@pytest.mark.parametrize(
    "pattern",
    [
        r"DELETE \S+/os-volume_attachments/",
        r"DELETE \S+/servers/[-\w]+$",
        r"DELETE \S+/volumes/",
        r"DELETE \S+/os-keypairs/",
        r"DELETE \S+/os-server-groups/",
    ],
)
@pytest.mark.sampled
def test_everything_is_deleted(project, mishap, pattern):
    project.up(EVERYTHING)
    through(project, mishap, pattern, project.down)
    assert not project.leftovers()


@sandbox_only
@every_mishap
@pytest.mark.parametrize(
    "pattern",
    [
        '"resize"',
        '"confirmResize"',
        '"rebuild"',
        r"POST \S+/os-interface .*net_id",
        r"POST \S+/os-interface .*port_id",
        r"DELETE \S+/os-interface/",
        r"PUT \S+/ports/.*security_groups",
    ],
)
@pytest.mark.sampled
def test_each_change_to_a_server_happens_once(project, mishap, pattern):
    def template(**properties):
        vm = server(user_data_update_policy="REBUILD", security_groups=[ref("rules")], **properties)
        nets = network() | network("second", "10.72.0.0/24")
        return stack(**nets, rules=resource("Neutron::SecurityGroup"), vm=vm)

    made = project.up(template(networks=[{"network": ref("net")}]))
    entries = [{"network": ref("second")}, {"subnet": ref("second_subnet")}]
    changed = template(flavor=OTHER_FLAVOR, user_data="new", networks=entries)

    assert through(project, mishap, pattern, lambda: project.up(changed)).ids == made.ids

    project.sleep(60)
    assert project.up(changed).writes == []
    vm = read_server(project, made.ids["vm"])
    assert (vm["status"], vm["flavor"]["original_name"]) == ("ACTIVE", OTHER_FLAVOR)
    assert [len(actions_of(project, vm["id"], kind)) for kind in ("resize", "rebuild")] == [1, 1]
    ports = [(port["network_id"], port["security_groups"]) for port in ports_of(project, vm["id"])]
    assert ports == [(made.ids["second"], [made.ids["rules"]])] * 2


@sandbox_only
def test_a_crash_at_any_commit_neither_repeats_nor_skips_a_rebuild(project):
    def template(text):
        return stack(vm=server(user_data=text, user_data_update_policy="REBUILD"))

    vm_id = project.up(template("0")).ids["vm"]
    for commit in range(1, 50):
        project.crash_at_commit = project.commits + commit
        try:
            project.up(template(str(commit)))
            break
        except Crashed:
            project.up(template(str(commit)))
        assert len(actions_of(project, vm_id, "rebuild")) == commit
    project.crash_at_commit = None
    assert 3 < commit < 49


@sandbox_only
def test_a_crash_at_any_commit_of_a_replacement_loses_no_volume(project):
    def template(text):
        vm = on_root(networks=[{"subnet": ref("net_subnet")}], user_data=text)
        disks = {"root": volume(image=IMAGE), "data": volume(), "attached": attachment()}
        return stack(**network(), **disks, vm=vm)

    ids = project.up(template("0")).ids
    for commit in range(1, 100):
        project.crash_at_commit = project.commits + commit
        try:
            project.up(template(str(commit)))
            break
        except Crashed:
            vm_id = project.up(template(str(commit))).ids["vm"]
        assert flags_of(project, vm_id) == {ids["root"]: True, ids["data"]: False}
        assert (count(project, "servers"), count(project, "ports")) == (1, 1)
    project.crash_at_commit = None
    assert 10 < commit < 99


def test_an_unconfirmed_resize_to_another_flavor_is_confirmed_first(project):
    vm_id = project.up(stack(vm=server())).ids["vm"]
    flavors = project.get("nova", "flavors")["flavors"]
    other = next(flavor["id"] for flavor in flavors if flavor["name"] == OTHER_FLAVOR)
    act(project, vm_id, "resize", {"flavorRef": other}, until="VERIFY_RESIZE")

    project.up(stack(vm=server(flavor="m1.medium")))

    vm = read_server(project, vm_id)
    assert (vm["status"], vm["flavor"]["original_name"]) == ("ACTIVE", "m1.medium")
    assert actions_of(project, vm_id, "revertResize") == []  # It would lose all writes since.


@sandbox_only
@pytest.mark.parametrize(("mishap", "rebuilds"), [("crash before", 0), ("crash after", 2)])
@pytest.mark.parametrize("name", ["image", "user_data"])
def test_taking_a_change_back_rebuilds_only_if_it_had_happened(project, name, mishap, rebuilds):
    original = stack(vm=server(user_data_update_policy="REBUILD"))
    vm_id = project.up(original).ids["vm"]
    value = second_image(project) if name == "image" else "new"
    MISHAPS[mishap](project.faults, '"rebuild"')
    with pytest.raises(Crashed):
        project.up(stack(vm=server(user_data_update_policy="REBUILD", **{name: value})))

    project.up(original)
    assert len(actions_of(project, vm_id, "rebuild")) == rebuilds


@sandbox_only
@pytest.mark.parametrize("pattern", ['"resize"', '"confirmResize"'])
def test_taking_a_resize_back_leaves_nothing_unconfirmed(project, pattern):
    def template(flavor):
        return stack(root=volume(image=IMAGE), vm=on_root(flavor=flavor))  # No disk has to shrink.

    vm_id = project.up(template(FLAVOR)).ids["vm"]
    (project.faults.crash_after if "con" not in pattern else project.faults.crash_before)(pattern)
    with pytest.raises(Crashed):
        project.up(template(OTHER_FLAVOR))

    project.up(template(FLAVOR))
    vm = read_server(project, vm_id)
    assert (vm["status"], vm["flavor"]["original_name"]) == ("ACTIVE", FLAVOR)


@sandbox_only
def test_networks_that_change_while_the_server_builds_are_applied(project):
    def template(name):
        nets = network() | network("second", "10.72.0.0/24")
        return stack(**nets, vm=server(networks=[{"network": ref(name)}]))

    project.faults.crash_after(r"POST \S+/servers ")
    with contextlib.suppress(Crashed):
        project.up(template("net"))
    ids = project.up(template("second")).ids
    assert [port["network_id"] for port in ports_of(project, ids["vm"])] == [ids["second"]]


@sandbox_only
def test_a_filter_that_is_ignored_adopts_nothing_foreign(project):
    theirs = project.up(stack(vm=server(), data=volume()), name="theirs").ids
    listed = {"servers": read_server(project, theirs["vm"])}
    listed["volumes"] = read_volume(project, theirs["data"])
    for key, body in listed.items():
        project.faults.lose_request(rf"POST \S+/{key} ")
        project.faults.rewrite(
            rf"GET \S+/{key}/detail",
            lambda reply, key=key, body=body: reply[key].append(body),
            times=float("inf"),
        )
    ours = project.up(stack(vm=server(), data=volume())).ids
    assert not set(ours.values()) & set(theirs.values())
