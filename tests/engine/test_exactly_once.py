"""Whatever happens to a create or to the process, there is one object, and then none."""

import itertools

import pytest

from tests.support.process import Crashed
from tests.support.templates import EXAMPLE, net, probe, ref, resource, stack

CREATE_NETWORK = "POST .*/networks "


def kinds(project):
    return sorted(kind for kind, _ in project.leftovers())


def test_a_lost_reply_is_adopted_without_a_second_create(project):
    project.faults.lose_reply(CREATE_NETWORK)
    result = project.up(stack(n=net()))
    assert project.leftovers() == {("networks", result.ids["n"])}
    assert [call.method for call in result.writes].count("POST") == 1


def test_what_was_found_by_its_marker_is_not_lost_with_the_marker(project):
    project.faults.lose_reply(CREATE_NETWORK)
    project.faults.crash_after("PUT .*/networks/")  # This takes the marker off.
    with pytest.raises(Crashed):
        project.up(stack(n=net()))
    result = project.resume()
    assert project.leftovers() == {("networks", result.ids["n"])}


def test_a_create_that_lands_within_the_settle_time_is_waited_for(project):
    project.faults.land_late(CREATE_NETWORK, 25)
    result = project.up(stack(n=net()))
    assert project.leftovers() == {("networks", result.ids["n"])}
    assert [call.method for call in result.writes].count("POST") == 1


def test_a_lost_request_is_sent_again_only_after_the_settle_time_with_a_new_marker(project):
    project.faults.lose_request(CREATE_NETWORK)
    started = project.clock()
    result = project.up(stack(n=net()))
    markers = [c.body["network"]["description"] for c in result.writes if c.method == "POST"]
    assert len(set(markers)) == 2
    assert project.clock() - started >= 30


def test_a_duplicate_that_lands_before_the_operation_ends_is_swept(project):
    project.faults.land_late(CREATE_NETWORK, 45)
    result = project.up(stack(n=net(), slow=probe(wait_secs=60)))
    assert project.leftovers() == {("networks", result.ids["n"])}


def test_a_duplicate_that_lands_after_the_operation_is_swept_by_the_next(project):
    project.faults.land_late(CREATE_NETWORK, 500)
    project.up(stack(n=net()))
    project.sleep(600)
    result = project.up(stack(n=net()))
    assert not project.faults.in_flight
    assert project.leftovers() == {("networks", result.ids["n"])}


def test_a_late_duplicate_goes_before_what_it_holds(project):
    project.faults.land_late("POST .*/ports ", 500)
    project.up(stack(n=net(), port=resource("Neutron::Port", network=ref("n"))))
    project.sleep(600)
    project.down()
    assert not project.faults.in_flight
    assert not project.leftovers()


def test_an_attempt_that_lands_just_ahead_of_its_retry_is_adopted(project):
    subnet = resource("Neutron::Subnet", network=ref("n"), cidr="10.9.0.0/24")
    project.faults.land_late("POST .*/subnets ", 35)
    project.faults.answer("POST .*/subnets ", 429, times=6)
    project.up(stack(n=net(), subnet=subnet))
    assert kinds(project) == ["networks", "subnets"]


def test_delete_completes_only_when_an_unknown_create_has_settled(project):
    project.faults.land_late(CREATE_NETWORK, 20)
    project.faults.crash_before("GET .*networks.*description=")
    with pytest.raises(Crashed):
        project.up(stack(n=net()))
    project.down()
    assert not project.faults.in_flight
    assert not project.leftovers()


def test_an_object_with_the_same_name_is_never_adopted_even_if_filters_are_ignored(project):
    theirs = project.call("neutron", "POST", "networks", body={"network": {"name": "n"}})["network"]
    project.afterwards(lambda: project.call("neutron", "DELETE", "networks", theirs["id"]))
    project.faults.lose_request(CREATE_NETWORK)
    project.faults.rewrite("description=", lambda page: page.update(networks=[theirs]), times=100)
    assert project.up(stack(n=net(name="n"))).ids["n"] != theirs["id"]


def test_a_cloud_that_always_breaks_on_a_create_ends_in_a_failure_with_its_message(project):
    project.faults.answer(CREATE_NETWORK, 500, times=100)
    result = project.up(stack(n=net()), fails=True)
    assert "Neutron: an injected failure (HTTP 500, req-injected)" in result.reason
    assert result.statuses == {"n": "CREATE_FAILED"}


def test_a_refusal_is_final_and_delete_need_not_wait_for_it(project):
    project.faults.answer(CREATE_NETWORK, 409, {"NeutronError": {"message": "Quota exceeded"}})
    started = project.clock()
    assert (
        "Quota exceeded (HTTP 409, req-injected)" in project.up(stack(n=net()), fails=True).reason
    )
    project.down()
    assert project.clock() - started < 2


@pytest.mark.parametrize("status", [401, 429, 503])
@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_passing_errors_are_retried(project, method, status):
    project.faults.answer(f"{method} .*/networks/", status, times=6)
    project.up(stack(n=net()))
    assert project.down().status == "DELETE_COMPLETE"


def test_a_status_that_nobody_has_seen_fails_at_once(project):
    project.faults.rewrite("GET .*/networks/", lambda reply: reply["network"].update(status="ODD"))
    assert "unexpected status ODD" in project.up(stack(n=net()), fails=True).reason


def test_a_delete_that_is_refused_fails_soon_removes_the_rest_and_can_be_repeated(project):
    network = project.up(stack(held=net(), free=net())).ids["held"]
    port = project.call("neutron", "POST", "ports", body={"port": {"network_id": network}})["port"]
    started = project.clock()
    result = project.down(fails=True)
    assert project.clock() - started < 60
    assert result.statuses == {"held": "DELETE_FAILED"}
    assert "in use" in result.reason
    project.call("neutron", "DELETE", "ports", port["id"])
    project.down()


def test_up_after_an_interrupted_down_remakes_what_is_gone(project):
    template = stack(
        n=net(), subnet=resource("Neutron::Subnet", network=ref("n"), cidr="10.9.0.0/24")
    )
    before = project.up(template)
    project.faults.crash_after("DELETE .*/subnets/")
    with pytest.raises(Crashed):
        project.down()
    after = project.up(template)
    assert after.ids["n"] == before.ids["n"]
    assert kinds(project) == ["networks", "subnets"]


def crash_points(project, command):
    """Kill the command at each cloud write and every third commit. The simulator tries them all."""
    for kind, step in (("commit", 3), ("write", 1)):
        for number in itertools.count(step=step):
            yield None
            if kind == "commit":
                project.crash_at_commit = project.commits + 2 + number  # After the request's own.
            else:
                project.faults.crash_after("^(POST|PUT|DELETE) (?!/identity)", skip=number)
            try:
                command()
                survived = True
            except Crashed:
                survived = False
            project.crash_at_commit = None
            project.faults.clear()
            yield f"{kind} {number}"
            if survived:
                assert number > 0
                break


class TestACrashAtAnyPoint:
    """`crash_points` yields twice for each point: to set the scene, and to recover."""

    template = EXAMPLE.read_text()

    @pytest.fixture
    def whole(self, project):
        project.up(self.template)
        found = kinds(project)
        project.down()
        return found

    def test_of_create_is_resumed(self, project, whole):
        for point in filter(None, crash_points(project, lambda: project.up(self.template))):
            assert project.resume().status == "CREATE_COMPLETE", point
            assert kinds(project) == whole, point
            project.down()

    def test_of_create_is_deleted(self, project):
        for point in filter(None, crash_points(project, lambda: project.up(self.template))):
            project.down()
            assert not project.leftovers(), point

    def test_of_a_replacement_is_resumed_and_keeps_the_port_and_the_volume(self, project, whole):
        first = project.up(self.template)
        greetings = ({"greeting": str(n)} for n in itertools.count())
        points = crash_points(project, lambda: project.up(self.template, next(greetings)))
        for point in filter(None, points):
            ids = project.resume().ids
            assert kinds(project) == whole, point
            assert (
                project.get("neutron", "ports", first.ids["port"])["port"]["device_id"]
                == ids["server"]
            )
            volume = project.get("cinder", "volumes", first.ids["data"])["volume"]
            assert [one["server_id"] for one in volume["attachments"]] == [ids["server"]], point

    def test_of_delete_is_resumed(self, project):
        for point in crash_points(project, project.down):
            if point is None:
                project.up(self.template)
            else:
                assert project.resume().status == "DELETE_COMPLETE", point
                assert not project.leftovers(), point


def test_a_handover_finds_a_user_whose_create_was_never_answered(project):
    template = EXAMPLE.read_text()
    project.faults.crash_after("POST .*/floatingips")
    with pytest.raises(Crashed):
        project.up(template)
    project.up(template.replace("192.168.10.0/24", "192.168.10.0/23"))
    assert kinds(project).count("floatingips") == 1


@pytest.mark.parametrize("soft_delete", [False, True])
def test_up_after_a_down_that_was_killed_at_any_point_leaves_no_record_of_a_dead_volume(
    project, soft_delete
):
    project.sandbox.configure(soft_delete=soft_delete, speed=0.2)
    root = {"volume_id": ref("root"), "boot_index": 0, "delete_on_termination": True}
    template = stack(
        root=resource("Cinder::Volume", size=1, image="cirros"),
        vm=resource("Nova::Server", flavor="m1.tiny", block_device_mapping_v2=[root]),
    )
    project.up(template)
    for point in filter(None, crash_points(project, project.down)):
        ids = project.up(template).ids
        project.sleep(60)
        volume = project.get("cinder", "volumes", ids["root"])["volume"]
        assert [one["server_id"] for one in volume["attachments"]] == [ids["vm"]], point
