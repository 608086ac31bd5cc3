"""History, and going back at any time."""

import json

import pytest

from hotplate.problems import BadInput
from hotplate.service.history import request_rollback
from tests.changes.helpers import actions
from tests.support.templates import net, param, probe, stack, value
from tests.support.together import later, up


def numbered(number):
    return stack({"n": number}, a=value(number))


def test_each_change_is_listed_with_its_revision_and_what_differs(project):
    template = stack(parameters={"p": {"type": "string", "hidden": True}}, a=value(param("p")))
    project.up(template, {"p": "canary-1"})
    project.act("CHECK")
    project.up(template, {"p": "canary-2"})
    project.up(stack(bad=probe(fail=True)), fails=True)
    project.rollback()
    found = project.history()
    assert [(one["revision"], one["status"], one["changed"]) for one in found["entries"]] == [
        (1, "CREATE_COMPLETE", []),
        (2, "UPDATE_COMPLETE", ["parameter p"]),
        (3, "UPDATE_FAILED", ["file template.yaml", "parameter p"]),
        (2, "ROLLBACK_COMPLETE", ["file template.yaml", "parameter p"]),
    ]
    assert (found["revision"], found["good_revision"]) == (2, 2)
    assert "canary" not in json.dumps(found)


def test_a_rollback_goes_one_good_revision_back_or_to_the_one_that_is_named(project):
    project.up(numbered(1))
    project.up(stack(bad=probe(fail=True)), fails=True)
    project.up(numbered(3))
    back = project.rollback()
    assert (back.outputs, back.reason) == ({"n": 1}, "Stack ROLLBACK completed successfully")
    assert project.rollback(to=3).outputs == {"n": 3}
    with pytest.raises(BadInput, match=r"no revision 4\. Its last is 3"):
        project.rollback(to=4)


def test_after_a_failure_the_old_instance_is_taken_back_and_its_successor_goes(project):
    before = project.up(stack(a=net(), last=probe(after=["a"])))
    failing = stack(a=net(availability_zone_hints=[]), last=probe(fail=True, after=["a"]))
    assert project.up(failing, fails=True).ids["a"] != before.ids["a"]
    back = project.rollback()
    assert back.ids == before.ids
    assert [(s.path, s.verb) for s in back.steps if s.path == "a"] == [
        ("a", "update"),
        ("a", "delete"),
    ]
    assert project.leftovers() == {("networks", before.ids["a"])}


def test_it_overtakes_an_update_that_hangs(project):
    project.up(numbered(1))

    async def roll_back(process):
        stacks = process.stacks
        root = await stacks.root(project.name)
        ticket = await request_rollback(stacks, root, None, lambda plan: None, timeout_s=60)
        return await stacks.see_through(ticket)

    hanging = up(
        project, stack(a=value(2), slow=probe(action_wait_secs={"create": 500})), fails=True
    )
    assert project.run_together(hanging, later(5, roll_back))[1].status == "COMPLETE"
    assert actions(project.plan(numbered(1))) == {}


def test_a_rollback_that_fails_is_finished_by_the_same_command(project):
    project.up(stack({"n": 1}, a=net()))
    project.up(stack({"n": 2}, b=value(1)))
    project.faults.answer("POST .*/networks ", 403)
    project.rollback(fails=True)
    assert project.rollback().outputs == {"n": 1}


@pytest.mark.parametrize("fails", [False, True])
def test_with_nothing_to_go_back_to_it_is_refused(project, fails):
    project.up(stack(a=probe(fail=fails)), fails=fails)
    with pytest.raises(BadInput, match="no earlier revision"):
        project.rollback()
