"""Suspending, resuming and checking a stack's servers."""

import pytest

from tests.cloud.copy_helpers import verbs
from tests.cloud.nova_helpers import (
    act,
    actions_of,
    attachment,
    network,
    read_server,
    sandbox_only,
    server,
    through,
    volume,
)
from tests.cloud.thoroughness import mishaps
from tests.support.project import OTHER_FLAVOR
from tests.support.templates import ref, resource, stack


def status(project, result, name="vm"):
    return read_server(project, result.ids[name])["status"]


def test_a_stack_is_suspended_checked_resumed_and_deleted_while_suspended(project):
    vm = server(networks=[{"subnet": ref("net_subnet")}])
    template = stack(**network(), vm=vm, data=volume(), attached=attachment())
    first = project.up(template)
    assert project.act("CHECK").writes == []

    assert verbs(project.act("SUSPEND")) == ["suspend"]
    assert status(project, first) == "SUSPENDED"
    checked = project.act("CHECK", fails=True)
    assert "'status': expected 'ACTIVE', got 'SUSPENDED'" in checked.reason

    assert verbs(project.act("RESUME")) == ["resume"]
    assert status(project, first) == "ACTIVE"
    again = project.up(template)
    assert (again.writes, again.ids) == ([], first.ids)

    started = project.clock()
    project.act("SUSPEND")
    assert project.clock() - started < 25, "it waited for the first suspension to settle"
    project.down()


@pytest.mark.parametrize(
    ("action", "resting"),
    [("os-stop", "SHUTOFF"), ("pause", "PAUSED"), ("shelve", "SHELVED_OFFLOADED")],
)
def test_a_server_that_is_not_running_is_left_as_it_is(project, action, resting):
    first = project.up(stack(vm=server()))
    act(project, first.ids["vm"], action, until=resting)
    for result in (project.act("SUSPEND"), project.act("RESUME")):
        assert result.writes == []
        assert any(f"stays {resting}" in event.reason for event in result.events)


def test_a_server_with_an_unconfirmed_resize_cannot_be_suspended(project):
    first = project.up(stack(vm=server()))
    flavors = project.get("nova", "flavors")["flavors"]
    flavor = next(each["id"] for each in flavors if each["name"] == OTHER_FLAVOR)
    act(project, first.ids["vm"], "resize", {"flavorRef": flavor}, until="VERIFY_RESIZE")
    result = project.act("SUSPEND", fails=True)
    assert "Confirm its resize" in result.reason
    assert result.writes == []


def test_a_server_that_is_gone_fails_each_action_and_is_made_again(project):
    template = stack(vm=server())
    first = project.up(template)
    project.call("nova", "POST", "servers", first.ids["vm"], "action", body={"forceDelete": None})
    project.wait_until(lambda: read_server(project, first.ids["vm"]) is None)
    for action in ("SUSPEND", "RESUME", "CHECK"):
        assert "does not exist" in project.act(action, fails=True).reason
    assert project.up(template).ids != first.ids


def test_a_server_that_somebody_suspended_is_relabelled_but_not_resized(project):
    first = project.up(stack(vm=server()))
    act(project, first.ids["vm"], "suspend", until="SUSPENDED")
    labels = {"name": "asleep", "metadata": {"a": "b"}, "tags": ["t"]}
    project.up(stack(vm=server(**labels)))
    assert labels.items() <= read_server(project, first.ids["vm"]).items()
    for change in ({"flavor": OTHER_FLAVOR}, {"user_data": "x"}):
        changed = server(user_data_update_policy="REBUILD", **labels, **change)
        result = project.up(stack(vm=changed), fails=True)
        assert "Resume it first" in result.reason
        assert result.writes == []
    assert project.up(stack(vm=server(**labels))).writes == []
    assert project.act("SUSPEND").writes == []


@sandbox_only
@mishaps
@pytest.mark.parametrize(("action", "outcome"), [("suspend", "SUSPENDED"), ("resume", "ACTIVE")])
def test_an_interrupted_action_is_taken_once(project, mishap, action, outcome):
    first = project.up(stack(vm=server()))
    if action == "resume":
        project.act("SUSPEND")
    through(project, mishap, f'"{action}"', lambda: project.act(action.upper()))
    project.sleep(60)
    assert status(project, first) == outcome
    assert len(actions_of(project, first.ids["vm"], action)) == 1


def test_a_suspension_that_nova_gives_up_is_a_failure(project):
    project.faults.answer('"suspend"', 202)
    project.up(stack(vm=server()))
    assert "Nova gave up the request to suspend" in project.act("SUSPEND", fails=True).reason
    assert verbs(project.act("SUSPEND")) == ["suspend"]


@sandbox_only
def test_a_delay_delays_suspending_and_resuming_as_asked(project):
    project.up(stack(d=resource("Heat::Delay", min_wait=30, actions=["SUSPEND"])))
    times = [project.clock()]
    for action in ("SUSPEND", "RESUME"):
        project.act(action)
        times.append(project.clock())
    assert (times[1] - times[0], times[2] - times[1]) == pytest.approx((30, 0), abs=0.5)
