"""A stack that is not finished can say why."""

import pytest

from hotplate.service.diagnosis import diagnose
from tests.changes.helpers import outside_port, port, remove, subnet
from tests.cloud.nova_helpers import network, server
from tests.support.groups import killed_after
from tests.support.process import Crashed
from tests.support.templates import files, nested, net, probe, ref, resource, stack, value
from tests.support.together import later, up


def by_path(diagnosis):
    return {one["path"]: one for one in diagnosis["resources"]}


def asked_after(seconds, project, command):
    async def asking(process):
        return await diagnose(process.stacks, await process.stacks.root(project.name))

    assert project.sandbox
    return project.run_together(command, later(seconds, asking))[1]


def test_a_running_stack_tells_each_wait_and_how_long_it_has_lasted(project):
    handle = resource("Heat::WaitConditionHandle")
    wait = resource("Heat::WaitCondition", handle=ref("handle"), timeout=60)
    template = stack(
        handle=handle, wait=wait, next=value(1, after=["wait"]), last=value(1, after=["next"])
    )
    diagnosis = asked_after(30, project, up(project, template, fails=True))
    found = by_path(diagnosis)
    assert {path: one["waits_for"] for path, one in found.items()} == {
        "wait": "signals to handle",
        "next": "wait to be ready",
        "last": "next to be ready",
    }
    assert (found["wait"]["seconds"], "0 of 1" in found["wait"]["seen"]) == (30, True)
    assert "guest" in found["wait"]["advice"]
    assert diagnosis["advice"][0].startswith("It goes on until")


def test_a_wait_that_the_template_does_not_show_is_told_too(project):
    template = stack(net=net(), slow=probe(wait_secs=20), sub=subnet(after=["slow"]), port=port())
    assert (
        by_path(asked_after(10, project, up(project, template)))["port"]["waits_for"]
        == "sub to be ready"
    )


def test_a_handover_names_the_holder(project):
    def template(script):
        return stack(
            **network(), port=port(), vm=server(networks=[{"port": ref("port")}], user_data=script)
        )

    held = project.up(template("a")).ids["port"]
    project.faults.delay_reply("DELETE .*/os-interface/", 20)
    diagnosis = asked_after(10, project, up(project, template("b")))
    assert [one["waits_for"] for one in diagnosis["resources"]] == [
        f"vm to give up its port {held}"
    ]


def test_a_hook_comes_with_the_command_that_clears_it(project):
    hooks = {"resource_registry": {"resources": {"a b": {"hooks": "pre-create"}}}}
    paused = up(project, stack(**{"a b": value(1)}), hooks, timeout_s=20, fails=True)
    (found,) = asked_after(5, project, paused)["resources"]
    assert found["advice"].endswith(
        """hotplate signal test 'a b' --data '{"unset_hook": "pre-create"}'"""
    )


def test_after_a_time_out_it_still_tells_what_was_awaited(project):
    assert project.sandbox
    child = files(child=stack(slow=probe(action_wait_secs={"create": 100})))
    template = stack(kid=nested("child.yaml"), next=value(1, after=["kid"]))
    project.up(template, files=child, timeout_s=10, fails=True)
    found = by_path(project.why())
    assert list(found) == ["kid/slow", "next"]
    assert (found["kid/slow"]["seconds"], bool(found["kid/slow"]["waits_for"])) == (10, True)
    assert found["next"]["waits_for"] == "kid to be ready"


def test_an_interrupted_stack_is_to_be_resumed(project):
    assert project.sandbox
    with pytest.raises(Crashed):
        project.run(killed_after(2, up(project, stack(slow=probe(wait_secs=5)))))
    assert project.why()["advice"] == [
        "No process is running it. Carry on with: hotplate resume test"
    ]


def test_a_failed_delete_tells_what_is_held_back_and_how_to_go_on(project):
    made = project.up(stack(net=net(), sub=subnet()))
    stranger = outside_port(project, made.ids["net"])
    project.down(fails=True)
    diagnosis = project.why()
    remove(project, "neutron", "ports", stranger)
    found = by_path(diagnosis)
    assert (found["sub"]["resource_status"], found["net"]["waits_for"]) == (
        "DELETE_FAILED",
        "sub to be deleted",
    )
    assert "--force" in diagnosis["advice"][-1]


def test_a_finished_stack_has_nothing_to_tell(project):
    project.up(stack(a=net()))
    assert (project.why()["resources"], project.why()["advice"]) == ([], [])
