"""Rolling back after a failure, and cancelling."""

import contextlib

import pytest

from hotplate.problems import WrongState
from tests.cloud.nova_helpers import on_root, read_volume, server, volume
from tests.support.process import Crashed
from tests.support.project import FLAVOR, IMAGE, OTHER_FLAVOR
from tests.support.templates import attr, net, probe, stack
from tests.support.together import acting, api_update, history, later, statuses, up


def cancel(project, *, rollback):
    return acting(project, lambda actions, root: actions.cancel(root, rollback=rollback))


def test_a_failed_create_is_rolled_back_to_nothing_and_keeps_its_cause(project):
    result = project.create(
        stack(n=net(), a=probe(fail=True, after=["n"])), rollback=True, fails=True
    )
    assert statuses(project) == [
        "CREATE_IN_PROGRESS",
        "CREATE_FAILED",
        "ROLLBACK_IN_PROGRESS",
        "ROLLBACK_COMPLETE",
    ]
    assert "Test resource failed" in result.view.stack.reason
    assert result.view.resources == []
    assert not project.leftovers()
    assert project.update(stack(n=net())).status == "UPDATE_COMPLETE"


def test_a_failed_update_goes_back_to_the_originals(project):
    def template(**more):
        parameters = {"word": {"type": "string"}}
        return stack({"out": attr("a", "output")}, parameters, **more)

    word = {"get_param": "word"}
    before = project.create(template(n=net(name="old"), a=probe(value=word)), {"word": "one"})
    changed = template(
        n=net(name="new"),
        extra=net(),
        a=probe(value=word, update_replace=True),
        bad=probe(fail=True, after=["n", "a", "extra"]),
    )
    after = project.update(changed, {"word": "two"}, rollback=True, fails=True)
    assert after.ids == before.ids
    assert after.outputs == {"out": "one"}
    assert after.view.stack.summary == before.view.stack.summary
    assert after.view.root.revision_id == before.view.root.revision_id
    assert project.get("neutron", "networks", after.ids["n"])["network"]["name"] == "old"
    assert project.leftovers() == {("networks", before.ids["n"])}


def test_a_time_out_is_rolled_back(project):
    project.create(stack(a=probe()))
    project.update(stack(a=probe(wait_secs=-1)), rollback=True, timeout_mins=1, fails=True)
    assert statuses(project)[-1] == "ROLLBACK_COMPLETE"


def test_a_stack_that_was_never_good_is_not_emptied_by_a_rollback(project):
    first = project.create(stack(n=net(), bad=probe(fail=True, after=["n"])), fails=True)
    project.update(stack(n=net(), bad=probe(fail=True, value="2")), rollback=True, fails=True)
    assert statuses(project)[-1] == "UPDATE_FAILED"
    assert project.leftovers() == {("networks", first.ids["n"])}


def test_a_rollback_does_not_replace_what_its_update_was_forbidden_to(project):
    template = stack(n=net())
    guard = {"resource_registry": {"resources": {"n": {"restricted_actions": "replace"}}}}
    before = project.create(template)
    project.mark("n")
    after = project.update(template, environment=guard, rollback=True, fails=True)
    assert (after.ids, after.statuses) == (before.ids, {"n": "CHECK_FAILED"})
    assert project.update(template).ids != before.ids


def test_a_failure_to_delete_the_old_does_not_cost_the_new(project):
    project.create(stack(old=net()))
    project.faults.answer("DELETE .*/networks/", 403)
    result = project.update(stack(new=net()), rollback=True, fails=True)
    assert "not rolled back, because all that is new is in place" in result.reason
    assert ("networks", result.ids["new"]) in project.leftovers()


def test_a_rollback_waits_for_a_write_that_was_not_answered(project):
    project.create(stack(vm=server(flavor=FLAVOR)))
    project.faults.land_late('"resize"', 20)
    project.run_together(
        api_update(project, stack(vm=server(flavor=OTHER_FLAVOR))),
        later(5, cancel(project, rollback=True)),
    )
    status, reason = history(project)[-1]
    assert status == "ROLLBACK_FAILED"
    assert "unconfirmed resize" in reason


def test_a_rollback_survives_a_crash_at_every_commit(project):
    before = project.create(stack(n=net(name="old")))
    changed = stack(n=net(name="new"), extra=net(), bad=probe(fail=True, after=["n", "extra"]))
    for commit in range(1, 100):
        project.crash_at_commit = project.commits + commit
        with contextlib.suppress(Crashed):
            project.update(changed, rollback=True, fails=True)
            break
        project.crash_at_commit = None
        project.resume(fails=None)
        assert project.view().stack.status == "COMPLETE"
        assert project.get("neutron", "networks", before.ids["n"])["network"]["name"] == "old"
        assert project.leftovers() == {("networks", before.ids["n"])}
    assert 10 < commit < 99


def test_cancel_rolls_back_at_once_with_no_failure_on_the_way(project):
    before = project.create(stack(a=probe()))
    started = project.clock()
    project.run_together(
        api_update(project, stack(a=probe(wait_secs=-1), n=net())),
        later(10, cancel(project, rollback=True)),
    )
    assert project.clock() - started < 12
    assert statuses(project)[2:] == [
        "UPDATE_IN_PROGRESS",
        "ROLLBACK_IN_PROGRESS",
        "ROLLBACK_COMPLETE",
    ]
    assert [one.physical_id for one in project.view().resources] == [before.ids["a"]]
    assert not project.leftovers()


def test_cancel_without_rollback_overrules_the_stacks_own_setting(project):
    project.create(stack(a=probe()))
    project.run_together(
        api_update(project, stack(a=probe(wait_secs=-1), n=net()), rollback=True),
        later(10, cancel(project, rollback=False)),
    )
    assert history(project)[-1] == ("UPDATE_FAILED", "Stack UPDATE cancelled")
    assert statuses(project, "a")[-1] == "UPDATE_FAILED"
    assert len(project.leftovers()) == 1


def test_a_cancel_that_no_process_heard_holds_on_resume(project):
    project.up(stack())
    project.faults.crash_after("POST .*/networks ")
    with pytest.raises(Crashed):
        project.up(stack(n=net(), a=probe(after=["n"])))
    project.run(cancel(project, rollback=True))
    project.resume(fails=True)
    assert statuses(project)[-1] == "ROLLBACK_COMPLETE"
    assert statuses(project, "a") == []
    assert not project.leftovers()


def test_a_rollback_makes_again_a_volume_that_went_with_its_server(project):
    before = project.create(stack(root=volume(image=IMAGE), vm=on_root()))
    project.faults.crash_after("DELETE .*/servers/")
    with pytest.raises(Crashed):
        project.up(stack())
    project.sleep(60)
    project.run(cancel(project, rollback=True))
    after = project.resume(fails=True)
    assert statuses(project)[-1] == "ROLLBACK_COMPLETE"
    assert after.ids["root"] != before.ids["root"]
    assert read_volume(project, after.ids["root"])["status"] == "in-use"


def test_the_same_request_again_does_not_join_a_cancelled_operation(project):
    template = stack(n=net())
    project.faults.crash_after("POST .*/networks ")
    with pytest.raises(Crashed):
        project.up(template)
    project.run(cancel(project, rollback=False))
    assert project.run(up(project, template)).status == "UPDATE_COMPLETE"


def test_only_what_runs_can_be_cancelled_and_only_an_update_with_rollback(project):
    with pytest.raises(WrongState, match="CREATE_IN_PROGRESS"):
        project.run_together(
            up(project, stack(a=probe(wait_secs=5))), later(1, cancel(project, rollback=True))
        )
    with pytest.raises(WrongState, match="CREATE_COMPLETE"):
        project.run(cancel(project, rollback=False))
