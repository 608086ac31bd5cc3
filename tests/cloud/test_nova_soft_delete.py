"""Deleting servers where Nova only soft-deletes them."""

import pytest

from tests.cloud.nova_helpers import (
    act,
    attachment,
    every_mishap,
    flags_of,
    network,
    on_root,
    ports_of,
    read_server,
    read_volume,
    sandbox_only,
    server,
    through,
    volume,
)
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import ref, resource, stack

_soft_deletes = {}


def status_of(project, server_id):
    vm = read_server(project, server_id)
    return vm and (vm["OS-EXT-STS:task_state"] or vm["status"])


def purge(project, server_id):
    project.call("nova", "POST", "servers", server_id, "action", body={"forceDelete": None})
    project.wait_until(lambda: read_server(project, server_id) is None)


@pytest.fixture(autouse=True)
def soft_deleting_cloud(project):
    if not project.real:
        project.sandbox.configure(soft_delete=True)
        return
    if project.cloud_name not in _soft_deletes:
        vm_id = project.up(stack(vm=server()), name=f"{project.name}-probe").ids["vm"]
        project.call("nova", "DELETE", "servers", vm_id)
        project.wait_until(lambda: status_of(project, vm_id) in (None, "SOFT_DELETED"))
        _soft_deletes[project.cloud_name] = read_server(project, vm_id) is not None
        if _soft_deletes[project.cloud_name]:
            purge(project, vm_id)
    if not _soft_deletes[project.cloud_name]:
        pytest.skip("the cloud does not soft-delete")


@pytest.fixture
def outside(project):
    """A network that the stack under test does not own."""
    return project.up(stack(**network()), name=f"{project.name}-outside").ids["net"]


def test_soft_delete_leaves_a_server_restorable_that_holds_nothing_of_the_stack(project, outside):
    vm = server(networks=[{"network": outside}])
    made = project.up(stack(vm=vm, data=volume(), attached=attachment()))
    (port,) = ports_of(project, made.ids["vm"])

    gone = project.down()

    assert status_of(project, made.ids["vm"]) == "SOFT_DELETED"
    assert any("can be restored" in event.reason for event in gone.events)
    assert read_volume(project, made.ids["data"]) is None
    act(project, made.ids["vm"], "restore", until="ACTIVE")
    assert [each["id"] for each in ports_of(project, made.ids["vm"])] == [port["id"]]
    purge(project, made.ids["vm"])


@pytest.mark.parametrize("held", ["port", "volume", "network", "security group"])
def test_soft_delete_is_forced_when_the_server_holds_what_the_stack_must_free(
    project, outside, held
):
    on_outside = [{"network": outside}]
    template = {
        "port": stack(
            it=resource("Neutron::Port", network=outside), vm=server(networks=[{"port": ref("it")}])
        ),
        "volume": stack(it=volume(image=IMAGE), vm=on_root(False, ref("it"))),
        "network": stack(**network("it"), vm=server(networks=[{"network": ref("it")}])),
        "security group": stack(
            it=resource("Neutron::SecurityGroup"),
            vm=server(networks=on_outside, security_groups=[ref("it")]),
        ),
    }[held]
    ids = project.up(template).ids

    gone = project.down()

    assert read_server(project, ids["vm"]) is None
    assert any(f"{held} {ids['it']}" in event.reason for event in gone.events)


@pytest.mark.parametrize("lent", ["port", "volume"])
def test_soft_delete_is_forced_when_the_server_holds_what_was_lent_to_it(project, outside, lent):
    theirs = stack(port=resource("Neutron::Port", network=outside), volume=volume(image=IMAGE))
    lent_id = project.up(theirs, name=f"{project.name}-lender").ids[lent]
    vm = server(networks=[{"port": lent_id}]) if lent == "port" else on_root(False, lent_id)
    vm_id = project.up(stack(vm=vm)).ids["vm"]

    project.down()

    assert read_server(project, vm_id) is None
    if lent == "port":
        assert project.get("neutron", "ports", lent_id)["port"]["device_id"] == ""
    else:
        project.wait_until(lambda: read_volume(project, lent_id)["status"] == "available")
    project.down(name=f"{project.name}-lender")


HOLDING = {
    **network(),
    "port": resource("Neutron::Port", network=ref("net")),
    "root": volume(image=IMAGE),
    "data": volume(),
    "attached": attachment(),
}


def test_soft_delete_does_not_hold_up_a_replacement_or_cost_a_volume(project):
    def template(user_data):
        return stack(**HOLDING, vm=on_root(networks=[{"port": ref("port")}], user_data=user_data))

    old, new = project.up(template("one")), project.up(template("two"))

    assert read_server(project, old.ids["vm"]) is None
    assert flags_of(project, new.ids["vm"]) == {old.ids["root"]: True, old.ids["data"]: False}


def test_soft_delete_by_somebody_else_is_finished_without_a_second_delete(project):
    vm_id = project.up(stack(**HOLDING, vm=on_root(networks=[{"port": ref("port")}]))).ids["vm"]
    project.call("nova", "DELETE", "servers", vm_id)

    gone = project.down()

    assert read_server(project, vm_id) is None
    assert not [call for call in gone.writes if call.path.endswith(f"/servers/{vm_id}")]


def test_soft_delete_does_not_hide_a_server_whose_create_was_never_answered(project):
    project.faults.crash_after(r"POST \S+/servers ")
    with pytest.raises(Crashed):
        project.up(stack(**network(), vm=server(networks=[{"network": ref("net")}])))
    project.sleep(10)
    (vm,) = project.get("nova", "servers")["servers"]
    project.call("nova", "DELETE", "servers", vm["id"])
    project.sleep(10)

    project.down()

    assert read_server(project, vm["id"]) is None


@sandbox_only
@every_mishap
@pytest.mark.parametrize("pattern", [r"DELETE \S+/servers/[-\w]+$", "forceDelete"])
def test_soft_delete_never_wedges_the_server(project, mishap, pattern):
    template = stack(**HOLDING, vm=on_root(networks=[{"port": ref("port")}]))
    vm_id = project.up(template).ids["vm"]
    through(project, mishap, pattern, project.down)
    assert read_server(project, vm_id) is None
    assert not project.leftovers()
