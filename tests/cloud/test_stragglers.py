"""What interrupted operations leave behind, and what the next one makes of it."""

import dataclasses

import pytest

from tests.cloud.neutron_helpers import floating_ip, port, routed, shown
from tests.cloud.nova_helpers import flags_of, on_root, ports_of, sandbox_only, server, volume
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import net, probe, ref, resource, stack
from tests.support.together import api_update, later, statuses, up

BOOT = r"POST \S+/servers "


def with_data(**properties):
    disk = {"volume_id": ref("data"), "boot_index": -1}
    return server(block_device_mapping_v2=[disk], **properties)


def overtaking(project, first, second):
    return project.run_together(up(project, first, fails=True), later(5, up(project, second)))[1]


@sandbox_only
def test_a_volume_in_use_is_updated_although_an_unused_twin_matches_better(project):
    def never_seen(document):
        document["volume"]["status"] = "HIBERNATING"

    first = stack(data=volume(description="one"))
    project.faults.rewrite(r"GET \S+/volumes/[-\w]{36}$", never_seen)
    twin = project.up(first, fails=True).ids["data"]
    project.faults.rewrite(rf"GET \S+/volumes/{twin}$", never_seen, times=99)
    second = stack(data=volume(description="two"), broken=probe(fail=True, after=["data"]))
    project.up(second, fails=True)
    project.faults.clear()
    (in_use,) = {one["id"] for one in project.get("cinder", "volumes")["volumes"]} - {twin}
    assert project.up(first).ids["data"] == in_use


@sandbox_only
def test_a_server_whose_deletion_is_called_off_gets_its_flag_back(project):
    def template(script):
        vm = on_root(user_data=script, user_data_format="RAW")
        return stack(root=volume(image=IMAGE), vm=vm)

    ids = project.up(template("one")).ids
    project.faults.crash_after(r"PUT \S+/os-volume_attachments/")
    with pytest.raises(Crashed):
        project.up(template("two"))
    assert flags_of(project, ids["vm"]) == {ids["root"]: False}
    assert project.up(template("one")).ids == ids
    assert flags_of(project, ids["vm"]) == {ids["root"]: True}


@sandbox_only
@pytest.mark.parametrize("vm", [on_root(root=ref("data")), with_data()])
def test_a_late_server_of_another_name_gives_way(project, vm):
    project.faults.land_late(BOOT, 45)
    project.faults.lose_request(BOOT)  # So that the first lands before this one's next try.
    data = volume(image=IMAGE)
    result = overtaking(project, stack(data=data, old=vm), stack(data=data, new=vm))
    assert [one["id"] for one in project.get("nova", "servers")["servers"]] == [result.ids["new"]]


@sandbox_only
def test_a_holder_whose_build_fails_while_it_is_awaited_is_deleted(project):
    project.faults.land_late(BOOT, 10)
    doomed = with_data(metadata={"lab_fail": "1", "lab_build_seconds": "20"})
    result = overtaking(
        project, stack(data=volume(), old=doomed), stack(data=volume(), new=with_data())
    )
    assert list(flags_of(project, result.ids["new"])) == [result.ids["data"]]


@sandbox_only
def test_an_update_is_rolled_back_if_the_create_completed_while_it_was_checked(project):
    made = {"a": probe(), "b": probe(wait_secs=10)}
    update = api_update(
        project, stack(**made, vm=server(metadata={"lab_fail": "1"})), rollback=True
    )
    project.faults.delay_reply(r"GET \S+/flavors", 20)
    project.run_together(up(project, stack(**made, n=net())), later(5, update))
    assert statuses(project)[-1] == "ROLLBACK_COMPLETE"


def test_a_server_that_came_back_onto_a_replaced_subnet_lets_it_go(project):
    def template(name, cidr, **more):
        subnet = resource("Neutron::Subnet", network=ref("net"), cidr=cidr)
        return stack(
            net=net(), vm=server(networks=[{"network": ref("net")}]), **{name: subnet}, **more
        )

    project.up(template("subnet", "10.80.0.0/24"))
    broken = probe(fail=True, after=["vm"])
    project.up(template("subnet", "10.80.1.0/24", broken=broken), fails=True)
    ids = project.up(template("renamed", "10.80.0.0/24")).ids
    (port,) = ports_of(project, ids["vm"])
    assert [one["subnet_id"] for one in port["fixed_ips"]] == [ids["renamed"]]


@sandbox_only
def test_a_floating_ip_lets_go_of_the_port_that_an_unfinished_update_gave_it(project):
    def template(to, **more):
        ports = {"port": port(), "other": port()}
        return stack(**routed() | ports | more, fip=floating_ip(port_id=ref(to)))

    project.up(template("port"))
    project.faults.crash_after(r"PUT \S+/floatingips/")
    with pytest.raises(Crashed):
        project.up(template("other"))
    moved = routed()
    (link,) = (name for name in moved if moved[name]["type"].endswith("RouterInterface"))
    ids = project.up(template("port", **{link: None, "renamed": moved[link]})).ids
    assert shown(project, "floatingips", ids["fip"])["port_id"] == ids["port"]


def test_a_port_goes_back_to_its_subnet_before_its_floating_ip_is_pointed(project):
    def template(cidr, **more):
        subnet = resource("Neutron::Subnet", network=ref("net"), cidr=cidr)
        fip = floating_ip(port_id=ref("port"))
        return stack(**routed() | {"subnet": subnet}, port=port(), fip=fip, **more)

    before = project.up(template("10.80.0.0/24")).ids
    project.up(template("10.80.1.0/24", broken=probe(fail=True, after=["fip"])), fails=True)
    ids = project.up(template("10.80.0.0/24")).ids
    assert (ids["subnet"], ids["fip"]) == (before["subnet"], before["fip"])
    assert shown(project, "floatingips", ids["fip"])["fixed_ip_address"].startswith("10.80.0.")


@sandbox_only
def test_a_server_that_is_going_has_no_flag_left_to_clear(project):
    def going(document):
        document["server"]["OS-EXT-STS:task_state"] = "deleting"

    project.up(stack(root=volume(image=IMAGE), vm=on_root()))
    project.faults.rewrite(r"GET \S+/servers/[-\w]{36}$", going)
    project.faults.answer(r"PUT \S+/os-volume_attachments/", 404)

    project.up(stack(root=volume(image=IMAGE)))

    assert project.get("nova", "servers")["servers"] == []


def test_a_server_whose_port_has_no_address_has_drifted(project):
    vm = project.up(stack(vm=server(networks=[{"network": "private"}]))).ids["vm"]
    [bare] = ports_of(project, vm)
    project.call("neutron", "PUT", "ports", bare["id"], body={"port": {"fixed_ips": []}})

    assert [one["name"] for one in project.drift()["vm"]["properties"]] == ["networks"]
    project.fix()
    assert [len(one["fixed_ips"]) for one in ports_of(project, vm)] == [1]


@sandbox_only
def test_no_deletion_begins_after_a_request_has_overtaken_its_operation(project):
    project.limits = dataclasses.replace(project.limits, request_poll_s=30)
    kept = stack(data=volume())
    ids = project.up(kept).ids

    again = overtaking(project, stack(slow=probe(wait_secs=10)), kept)

    assert again.ids == ids
