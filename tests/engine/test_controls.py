"""Hooks and restricted actions."""

import pytest

from hotplate.problems import BadInput
from tests.cloud.nova_helpers import server
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import net, probe, ref, resource, stack
from tests.support.together import acting, history, later, looking, statuses, up


def hooked(hooks, pattern="a"):
    return {"resource_registry": {"resources": {pattern: {"hooks": hooks}}}}


def restricted(verb, name="a"):
    return {"resource_registry": {"resources": {name: {"restricted_actions": verb}}}}


def clear(project, hook, path="a"):
    return acting(project, lambda actions, root: actions.signal(root, path, {"unset_hook": hook}))


def test_create_hooks_hold_the_resource_and_then_its_dependants(project):
    template = stack(a=probe(), b=probe(after=["a"]))
    _, before, _, after, _ = project.run_together(
        up(project, template, hooked(["pre-create", "post-create"], "a*")),
        later(5, looking(project)),
        later(10, clear(project, "pre-create")),
        later(15, looking(project)),
        later(20, clear(project, "post-create")),
    )
    assert [one.action for one in before.resources] == ["INIT", "INIT"]
    assert before.resources[0].wait.what == "the hook pre-create to be cleared"
    assert [one.action for one in after.resources] == ["CREATE", "INIT"]
    assert history(project, "a") == [
        ("INIT_COMPLETE", "CREATE paused until Hook pre-create is cleared"),
        ("INIT_COMPLETE", "Hook pre-create is cleared"),
        ("CREATE_IN_PROGRESS", ""),
        ("CREATE_COMPLETE", ""),
        ("CREATE_COMPLETE", "CREATE paused until Hook post-create is cleared"),
        ("CREATE_COMPLETE", "Hook post-create is cleared"),
    ]


@pytest.mark.parametrize(
    ("changed", "reached"),
    [
        (probe(), ["pre-update"]),
        (probe(value="new"), ["pre-update", "post-update"]),
        (probe(update_replace_value="new"), ["pre-update"]),
    ],
)
def test_which_hooks_an_update_reaches(project, changed, reached):
    project.up(stack(a=probe()))
    every = hooked(["pre-create", "post-create", "pre-update", "post-update", "pre-delete"])
    clearings = [later(5 + 5 * n, clear(project, hook)) for n, hook in enumerate(reached)]
    project.run_together(up(project, stack(a=changed), every), *clearings)
    paused = [reason.split()[4] for _, reason in history(project, "a") if "paused" in reason]
    assert paused == reached
    project.up(stack(a=changed))


def test_delete_hooks_come_from_the_record(project):
    project.up(stack(a=net()), environment=hooked(["pre-delete", "post-delete"]))
    result, _, _ = project.run_together(
        project.down_in,
        later(5, clear(project, "pre-delete")),
        later(10, clear(project, "post-delete")),
    )
    assert [(event.status, event.reason) for event in result.events if event.path] == [
        ("COMPLETE", "DELETE paused until Hook pre-delete is cleared"),
        ("COMPLETE", "Hook pre-delete is cleared"),
        ("IN_PROGRESS", ""),
        ("COMPLETE", ""),
        ("COMPLETE", "DELETE paused until Hook post-delete is cleared"),
        ("COMPLETE", "Hook post-delete is cleared"),
    ]


def test_a_restart_neither_skips_a_hook_nor_sets_a_cleared_one_again(project):
    project.faults.crash_after("POST .*/networks ")
    with pytest.raises(Crashed):
        project.run_together(
            up(project, stack(a=net()), hooked(["pre-create", "post-create"]), timeout_s=60),
            later(5, clear(project, "pre-create")),
        )
    assert "waiting for the hook post-create" in project.resume(fails=True).reason
    assert sum("paused" in reason for _, reason in history(project, "a")) == 2


def test_what_waited_at_its_post_delete_hook_is_made_anew(project):
    before = project.up(stack(a=probe()), environment=hooked("post-delete"))
    project.up(stack(), timeout_s=10, fails=True)
    assert project.up(stack(a=probe())).ids != before.ids


def test_a_pre_delete_hook_holds_a_volume_that_would_go_with_its_server(project):
    disk = {"volume_id": ref("a"), "boot_index": 0, "delete_on_termination": True}
    volume = resource("Cinder::Volume", size=1, image=IMAGE)
    vm = server(image=None, block_device_mapping_v2=[disk])
    made = project.up(stack(a=volume, vm=vm), environment=hooked("pre-delete"))
    project.down(timeout_s=100, fails=True)
    assert project.leftovers() == {("volumes", made.ids["a"])}
    project.up(stack(a=volume))


def test_an_overtaken_job_leaves_no_hook_to_its_successor(project):
    def template(wait_secs):
        return stack(first=probe(wait_secs=1.1), a=probe(after=["first"], wait_secs=wait_secs))

    *_, view = project.run_together(
        up(project, template(0), hooked("pre-create"), fails=True),
        later(1.05, up(project, template(50))),
        later(20, looking(project)),
    )
    assert [one.wait.what for one in view.resources if one.wait] == ["a delay of 50 s"]


def test_a_failure_elsewhere_ends_the_pause(project):
    started = project.clock()
    template = stack(a=probe(), bad=probe(fail=True, wait_secs=5))
    result = project.up(template, environment=hooked("pre-create"), fails=True)
    assert "bad" in result.reason
    assert project.clock() - started < 10
    assert not any(one.wait for one in result.view.resources)


def test_no_hook_holds_a_rollback_up(project):
    template = stack(a=probe(), bad=probe(fail=True, after=["a"]))
    project.create(template, environment=hooked("pre-delete"), rollback=True, fails=True)
    assert statuses(project)[-1] == "ROLLBACK_COMPLETE"


@pytest.mark.parametrize("hook", ["pre-create", "sometime", ["pre-create"]])
def test_only_a_hook_that_is_set_can_be_cleared(project, hook):
    project.up(stack(a=probe()))
    with pytest.raises(BadInput, match=r"hook is not defined|Invalid hook type"):
        project.run(clear(project, hook))


@pytest.mark.parametrize(
    ("verb", "refused", "allowed"),
    [
        ("update", probe(value="new"), probe(update_replace_value="new")),
        ("replace", probe(update_replace_value="new"), probe(value="new")),
    ],
)
def test_a_restricted_action_fails_the_update_and_leaves_the_resource(
    project, verb, refused, allowed
):
    before = project.up(stack(a=probe()))
    failed = project.up(stack(a=refused), environment=restricted(verb), fails=True)
    assert f"{verb} is restricted for resource." in failed.reason
    assert (failed.ids, failed.statuses) == (before.ids, {"a": "CREATE_COMPLETE"})
    project.up(stack(a=allowed), environment=restricted(verb))


def test_a_handover_does_not_delete_what_must_not_be_replaced(project):
    def template(name):
        subnet = resource("Neutron::Subnet", network=ref("n"), cidr="10.9.0.0/24")
        return stack(n=net(), **{name: subnet}, a=resource("Neutron::Router"), link=link(name))

    def link(name):
        return resource("Neutron::RouterInterface", router=ref("a"), subnet=ref(name))

    project.up(template("old"))
    failed = project.up(template("new"), environment=restricted("replace", "link"), fails=True)
    assert "replace is restricted" in failed.reason
    assert failed.writes == []
