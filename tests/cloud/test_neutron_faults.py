"""Lost answers, crashes and odd states, which only the sandbox can stage."""

import itertools

import pytest

from tests.cloud.neutron_helpers import (
    EVERYTHING,
    assert_everything_is_up,
    assert_holds,
    network,
    neutron,
    port,
    shown,
)
from tests.support.process import Crashed
from tests.support.templates import ref, stack

CREATES = [
    "POST .*/networks ",
    "POST .*/subnets ",
    "POST .*/ports ",
    "POST .*/routers ",
    "POST .*/security-groups ",
    'POST .*/security-group-rules {"security_group_rule"',
    'POST .*/security-group-rules {"security_group_rules"',
    "POST .*/floatingips ",
    "PUT .*/add_router_interface",
    'PUT .*/floatingips/.*"port_id"',
]
WRITE = "^(POST|PUT|DELETE) /network/"
OBJECTS = 10  # Six that are resources, the router's interface, and three rules.

CHANGED = EVERYTHING | {
    "subnet": network("10.80.0.0/23")["subnet"],
    "group": neutron("SecurityGroup"),
    "rule": neutron("SecurityGroupRule", security_group=ref("group"), description="reworded"),
    "port": port("10.80.1.10", security_groups=[ref("group")], tags=["web"]),
}
READDRESSED = EVERYTHING | {
    "port": port("10.80.0.11", security_groups=[ref("group")], tags=["web"])
}


@pytest.mark.parametrize("create", CREATES)
@pytest.mark.parametrize("fault", ["lose_reply", "lose_request", "land_late"])
@pytest.mark.sampled
def test_an_unanswered_create_makes_one_object(project, create, fault):
    getattr(project.faults, fault)(create, *([20] if fault == "land_late" else []))
    assert_everything_is_up(project, project.up(stack(**EVERYTHING)).ids)
    assert len(project.leftovers()) == OBJECTS


def is_killed(project, command, *, after_writes):
    project.faults.crash_after(WRITE, skip=after_writes)
    try:
        command()
    except Crashed:
        return True
    finally:
        project.faults.clear()
    return False


@pytest.mark.parametrize(
    ("start", "killed", "end"),
    [
        (None, EVERYTHING, EVERYTHING),
        (None, EVERYTHING, None),
        (EVERYTHING, CHANGED, CHANGED),
        (EVERYTHING, CHANGED, EVERYTHING),
        (EVERYTHING, CHANGED, None),
        (EVERYTHING, READDRESSED, READDRESSED),
        (EVERYTHING, READDRESSED, EVERYTHING),
        (EVERYTHING, None, None),
        (EVERYTHING, None, EVERYTHING),
    ],
    ids=[
        "create, again",
        "create, delete",
        "handovers, again",
        "handovers, back",
        "handovers, delete",
        "new address, again",
        "new address, back",
        "delete, again",
        "delete, back",
    ],
)
@pytest.mark.sampled
def test_a_command_is_killed_after_each_write_in_turn(project, start, killed, end):
    def reach(resources):
        return project.up(stack(**resources)) if resources else project.down()

    for writes in itertools.count():
        if start:
            reach(start)
        if not is_killed(project, lambda: reach(killed), after_writes=writes):
            break
        result = reach(end)
        if end:
            bodies = assert_everything_is_up(project, result.ids)
            (address,) = end["port"]["properties"]["fixed_ips"]
            assert bodies["fip"]["fixed_ip_address"] == address["ip_address"]
            assert len(project.leftovers()) == OBJECTS
            project.down()
        assert project.leftovers() == set()
    assert writes >= 3


def test_an_update_that_was_killed_is_undone_by_the_old_template(project):
    ids = project.up(stack(net=neutron("Net"))).ids
    project.faults.crash_after("PUT .*/networks/")
    with pytest.raises(Crashed):
        project.up(
            stack(net=neutron("Net", value_specs={"description": "x"}, admin_state_up=False))
        )
    project.up(stack(net=neutron("Net")))
    assert_holds(shown(project, "networks", ids["net"]), description="", admin_state_up=True)


def test_a_filter_that_is_ignored_adopts_nothing(project):
    others = project.get("neutron", "networks")
    project.faults.lose_request("POST .*/networks ")
    project.faults.rewrite(r"GET .*/networks\?description", lambda page: page.update(others))
    made = project.up(stack(net=neutron("Net"))).ids["net"]
    assert project.leftovers() == {("networks", made)}


@pytest.mark.parametrize(("status", "reason"), [("ERROR", "status ERROR"), ("ODD", "unexpected")])
def test_a_bad_or_unknown_status_is_a_failure(project, status, reason):
    project.faults.rewrite("GET .*/networks/", lambda body: body["network"].update(status=status))
    assert reason in project.up(stack(net=neutron("Net")), fails=True).reason


def test_a_404_from_a_proxy_does_not_read_as_deleted(project):
    made = project.up(stack(net=neutron("Net"))).ids["net"]
    project.faults.answer("/networks", 404, times=99)
    assert "404" in project.down(fails=True).reason
    project.faults.clear()
    assert shown(project, "networks", made)


def test_a_port_on_a_soft_deleted_server_is_deleted(project):
    project.sandbox.configure(soft_delete=True)
    made = project.up(stack(**network(), port=port())).ids["port"]
    request = {
        "name": "theirs",
        "flavorRef": project.get("nova", "flavors")["flavors"][0]["id"],
        "imageRef": project.get("glance", "images")["images"][0]["id"],
        "networks": [{"port": made}],
    }
    server = project.call("nova", "POST", "servers", body={"server": request})["server"]["id"]
    project.sleep(60)
    project.call("nova", "DELETE", "servers", server)
    project.down()
    assert shown(project, "ports", made) is None
    assert project.get("nova", "servers", server)["server"]["status"] == "SOFT_DELETED"
