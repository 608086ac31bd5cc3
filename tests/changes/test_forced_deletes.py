"""A forced delete ends the stack, and keeps what refused on the books."""

import pytest

from hotplate.problems import NotFound
from tests.changes.helpers import outside_port, port, remove, subnet
from tests.cloud.nova_helpers import server, volume
from tests.support.process import Crashed
from tests.support.templates import files, nested, net, probe, stack


def left(project):
    return {one["path"]: one["physical_resource_id"] for one in project.refused_to_go()}


def test_all_else_goes_the_name_is_free_and_a_retry_finishes(project):
    child = files(child=stack(disk=volume(), net=net(after=["disk"]), sub=subnet(), port=port()))
    made = project.up(stack(kid=nested("child.yaml")), files=child)
    stranger = outside_port(project, made.ids["kid/net"])
    assert project.down(fails=True).ids["kid/disk"]
    forced = project.down(force=True)
    assert "2 of its objects refused to go" in forced.reason
    assert left(project) == {path: made.ids[path] for path in ("kid/net", "kid/sub")}
    assert "in use" in project.refused_to_go()[0]["reason"]
    assert {kind for kind, _ in project.leftovers()} == {"networks", "subnets", "ports"}
    assert project.stack_names() == []

    namesake = project.up(stack(net=net()))
    assert project.down(name=made.view.root.id, force=True).status == "DELETE_COMPLETE"
    assert len(left(project)) == 2
    remove(project, "neutron", "ports", stranger)
    assert project.down(name=made.view.root.id, force=True).reason.endswith("successfully")
    assert (left(project), project.leftovers()) == ({}, {("networks", namesake.ids["net"])})


def test_a_locked_server_holds_nothing_else_back(project):
    made = project.up(stack(disk=volume(), vm=server(after=["disk"])))
    project.call("nova", "POST", "servers", made.ids["vm"], "action", body={"lock": None})
    project.down(force=True)
    assert left(project) == {"vm": made.ids["vm"]}
    project.call("nova", "POST", "servers", made.ids["vm"], "action", body={"unlock": None})
    project.down(force=True)
    assert left(project) == {}


def test_neither_a_hook_nor_a_long_wait_uses_up_its_time(project):
    assert project.sandbox
    hooks = {"resource_registry": {"resources": {"net": {"hooks": "pre-delete"}}}}
    slow = probe(action_wait_secs={"delete": 10_000}, after=["net"])
    project.up(stack(net=net(), slow=slow), environment=hooks)
    project.down(force=True)
    (stuck,) = project.refused_to_go()
    assert (stuck["path"], project.leftovers()) == ("slow", set())
    assert stuck["reason"].startswith("Gave up after 60 s, having waited")


def test_it_is_still_forced_after_a_crash(project):
    assert project.sandbox
    made = project.up(stack(disk=volume(), net=net(after=["disk"])))
    stranger = outside_port(project, made.ids["net"])
    project.faults.crash_after("DELETE .*/networks/")
    with pytest.raises(Crashed):
        project.down(force=True)
    assert project.resume().status == "DELETE_COMPLETE"
    assert list(left(project)) == ["net"]
    with pytest.raises(NotFound):
        project.history()
    remove(project, "neutron", "ports", stranger)
    project.down(force=True)
