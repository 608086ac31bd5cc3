"""Drift in whole stacks: none where there is none, checks, plans, crashes and secrets."""

import dataclasses
import json
from pathlib import Path

import pytest

from hotplate.engine.run import Limits
from hotplate.problems import Protected
from hotplate.service import drifting
from tests.changes.drift_helpers import add_rule, drifts, put, repair, rules_by_port, tcp
from tests.changes.helpers import actions, changes, outside_port, port, remove, subnet
from tests.cloud.copy_helpers import pretend_backups_work, pretend_servers_have_disks
from tests.cloud.neutron_helpers import floating_ip, routed, shown
from tests.cloud.nova_helpers import (
    act,
    attachment,
    flags_of,
    ports_of,
    read_server,
    server,
    volume,
)
from tests.support.process import Crashed
from tests.support.project import FLAVOR, IMAGE, PUBLIC_NETWORK
from tests.support.templates import files, nested, net, param, ref, resource, stack

EVERYTHING = (Path(__file__).parents[1] / "cloud" / "everything.yaml").read_text()
PARAMETERS = {"image": IMAGE, "flavor": FLAVOR, "public_network": PUBLIC_NETWORK}
SERVED = stack(
    **routed(),
    port=port(),
    fip=floating_ip(port_id=ref("port")),
    vm=server(networks=[{"port": ref("port")}]),
    data=volume(),
    attached=attachment(),
)


def group(*ports):
    return resource("Neutron::SecurityGroup", rules=[tcp(number) for number in ports])


def test_a_stack_of_every_type_has_no_drift_all_its_life(project):
    project.up(EVERYTHING, PARAMETERS)
    commits, calls = project.commits, len(project.calls)
    assert project.drift() == {}
    assert (project.commits, [c for c in project.calls[calls:] if c.is_write]) == (commits, [])
    assert project.act("CHECK").writes == project.fix().writes == []

    changed = PARAMETERS | {"ssh_port": 2222, "size": 2, "role": "db"}
    firewall = project.up(EVERYTHING, changed).ids["firewall"]
    assert project.drift() == {}
    project.act("SUSPEND")
    assert project.drift() == {}
    project.act("RESUME")
    data = project.abandon()
    add_rule(project, firewall, 8080)
    project.adopt(EVERYTHING, data, changed)
    assert project.drift() == {}


def test_a_restored_stack_has_no_drift(project):
    pretend_servers_have_disks(project)
    pretend_backups_work(project)
    disks = [{"volume_id": ref("data"), "boot_index": -1, "delete_on_termination": True}]
    data = volume(name="blue", description="ours", metadata={"a": "b"})
    project.up(stack(data=data, vm=server(block_device_mapping_v2=disks, metadata={"a": "b"})))
    project.restore(project.snapshot().id)
    assert project.drift() == {}


def test_the_plan_says_what_was_changed_in_the_cloud_and_a_report_writes_nothing(project):
    child = files(child=stack(net=net(name="blue")))
    made = project.up(stack(kid=nested("child.yaml")), files=child).ids["kid/net"]
    put(project, "networks", made, name="red")
    commits, calls = project.commits, len(project.calls)
    assert project.drift()["kid/net"]["properties"] == [
        {"name": "name", "recorded": "blue", "found": "red", "repair": "update"}
    ]
    assert (project.commits, [c for c in project.calls[calls:] if c.is_write]) == (commits, [])
    change = changes(project.fix().plan)["kid/net"]
    assert change["cause"] == "name was changed in the cloud"
    assert [(one["old"], one["new"]) for one in change["properties"]] == [("red", "blue")]
    assert shown(project, "networks", made)["name"] == "blue"


def test_a_check_fails_and_the_next_update_repairs_but_leaves_what_was_added(project):
    template = stack(net=net(name="blue"), group=group(22))
    ids = project.up(template).ids
    put(project, "networks", ids["net"], name="red")
    assert project.update(template).writes == []
    assert "'name': expected 'blue', got 'red'" in project.act("CHECK", fails=True).reason
    project.update(template)
    assert shown(project, "networks", ids["net"])["name"] == "blue"
    project.act("CHECK")

    remove(
        project, "neutron", "security-group-rules", rules_by_port(project, ids["group"])[22]["id"]
    )
    add_rule(project, ids["group"], 3389)
    assert project.act("CHECK", fails=True).statuses["group"] == "CHECK_FAILED"
    project.update(template)
    assert sorted(rules_by_port(project, ids["group"])) == [22, 3389]
    assert "3389" in project.act("CHECK", fails=True).reason
    repair(project, group="rules")
    assert sorted(rules_by_port(project, ids["group"])) == [22]


@pytest.mark.parametrize("when", ["crash_before", "crash_after"])
@pytest.mark.parametrize("write", ["PUT .*/networks/", "POST .*-rules", "DELETE .*-rules/"])
def test_a_fix_that_is_killed_is_finished_by_resume(project, when, write):
    crash = getattr(project.faults, when)
    ids = project.up(stack(net=net(name="blue"), sub=subnet(name="blue"), group=group(22))).ids
    put(project, "networks", ids["net"], name="red")
    put(project, "subnets", ids["sub"], name="red")
    remove(
        project, "neutron", "security-group-rules", rules_by_port(project, ids["group"])[22]["id"]
    )
    add_rule(project, ids["group"], 3389)
    crash(write)
    with pytest.raises(Crashed):
        project.fix()
    project.resume()
    assert shown(project, "networks", ids["net"])["name"] == "blue"
    assert shown(project, "subnets", ids["sub"])["name"] == "blue"
    assert (sorted(rules_by_port(project, ids["group"])), project.drift()) == ([22], {})


def assert_served(project, ids):
    assert [one["id"] for one in ports_of(project, ids["vm"])] == [ids["port"]]
    assert shown(project, "floatingips", ids["fip"])["port_id"] == ids["port"]
    assert (list(flags_of(project, ids["vm"])), project.drift()) == ([ids["data"]], {})


def test_what_is_gone_is_made_again_and_its_dependants_follow(project):
    old = project.up(SERVED).ids
    remove(project, "nova", "servers", old["vm"])
    remove(project, "neutron", "ports", old["port"])
    assert drifts(project) == dict.fromkeys(["vm", "port", "attached"], "gone") | {
        "fip": {"port_id": "update"}
    }
    new = project.fix().ids
    assert {path for path in new if new[path] != old[path]} == {"vm", "port"}
    assert_served(project, new)


def test_a_server_in_error_is_replaced_only_with_approval(project):
    old = project.up(SERVED).ids
    if project.real:
        body, admin = {"os-resetState": {"state": "error"}}, project.account("admin")
        project.call("nova", "POST", "servers", old["vm"], "action", body=body, cloud=admin)
    else:
        project.faults.rewrite(
            f"GET .*/servers/{old['vm']}$",
            lambda reply: reply.get("server", {}).update(status="ERROR"),
            times=1000,
        )
    assert drifts(project) == {"vm": "failed"}
    project.protect("vm")
    with pytest.raises(Protected):
        project.fix()
    project.protect("vm", on=False)
    fixed = project.fix()
    assert (actions(fixed.plan)["vm"], bool(changes(fixed.plan)["vm"]["approval_id"])) == (
        "replace",
        True,
    )
    assert (read_server(project, old["vm"]), fixed.ids["data"]) == (None, old["data"])
    assert_served(project, fixed.ids)


def test_objects_that_cannot_change_are_made_again_when_they_are_gone(project):
    template = stack(
        key=resource("Nova::KeyPair", name=project.name),
        apart=resource("Nova::ServerGroup"),
        group=group(),
        rule=resource("Neutron::SecurityGroupRule", security_group=ref("group"), **tcp(22)),
    )
    old = project.up(template).ids
    remove(project, "nova", "os-keypairs", old["key"])
    remove(project, "nova", "os-server-groups", old["apart"])
    remove(project, "neutron", "security-group-rules", old["rule"])
    add_rule(project, old["group"], 22, description="put back by hand")
    gone = dict.fromkeys(["key", "apart", "rule"], "gone")
    assert drifts(project) == gone | {"group": {"rules": "update"}}
    new = project.fix().ids
    assert rules_by_port(project, new["group"])[22]["id"] == new["rule"] != old["rule"]
    assert project.get("nova", "os-keypairs", new["key"])
    assert project.get("nova", "os-server-groups", new["apart"])
    assert project.drift() == {}


def test_a_stopped_server_has_not_drifted(project):
    act(project, project.up(stack(vm=server())).ids["vm"], "os-stop", until="SHUTOFF")
    assert project.drift() == {}


def test_secrets_show_neither_as_recorded_nor_as_found(project):
    secret = {"type": "string", "hidden": True, "default": "canary-one"}
    hiding = net(name="blue", value_specs={"description": param("secret")})
    made = project.up(stack(parameters={"secret": secret}, net=hiding)).ids["net"]
    put(project, "networks", made, name="was canary-one", description="canary-two")
    report, check, fixed = project.drift(), project.act("CHECK", fails=True), project.fix()
    assert [one["found"] for one in report["net"]["properties"]] == ["was ******", "******"]
    events = [(one.reason, one.properties) for one in (*check.events, *fixed.events)]
    assert "canary" not in json.dumps([report, check.reason, fixed.plan, events])
    assert shown(project, "networks", made)["description"] == "canary-one"


def test_a_key_pair_that_the_caller_may_not_read_does_not_hide_other_drift(project):
    faults = project.faults
    ids = project.up(stack(key=resource("Nova::KeyPair", name="k"), net=net(name="blue"))).ids
    put(project, "networks", ids["net"], name="red")

    async def as_colleague(stacks, root):
        cloud, _ = await stacks.access.of(root, None)
        cloud._login.token = dataclasses.replace(cloud._login.token, user_id="colleague")
        return await drifting.report(stacks, root)

    faults.answer("GET .*/os-keypairs/k.user_id=", 403)
    found = {one["path"]: one for one in project.with_root(as_colleague)["drifted"]}
    assert (found["net"]["state"], found["key"]["state"]) == ("changed", "busy")
    assert "Only user" in found["key"]["seen"]


def test_what_a_failed_fix_left_is_still_reported_and_can_be_fixed_again(project):
    project.limits = Limits(conflict_s=0)
    wanted = [{"ip_address": "10.72.0.10"}]
    template = stack(
        net=net(), sub=subnet(), port=port(fixed_ips=wanted), late=net(name="blue", after=["port"])
    )
    ids = project.up(template).ids
    put(project, "ports", ids["port"], fixed_ips=[{"ip_address": "10.72.0.11"}])
    put(project, "networks", ids["late"], name="red")
    stranger = outside_port(project, ids["net"], fixed_ips=wanted)
    project.fix(fails=True)
    (failed,) = (one for one in project.why()["resources"] if one["path"] == "port")
    remove(project, "neutron", "ports", stranger)
    assert [one["id"] for one in failed["holders"]] == [stranger]
    repair(project, port="fixed_ips", late="name")
    assert shown(project, "ports", ids["port"])["fixed_ips"][0]["ip_address"] == "10.72.0.10"
