"""Abandoning a stack's objects, and adopting them."""

import contextlib

import pytest

from hotplate.problems import BadInput
from hotplate.records import Options
from hotplate.service.abandoning import export
from hotplate.service.directory import Place
from tests.support.process import Crashed
from tests.support.project import sources_of
from tests.support.templates import attr, net, probe, ref, resource, stack
from tests.support.together import acting, later

TEMPLATE = stack(
    {"password": attr("word", "value")},
    n=net(),
    sub=resource("Neutron::Subnet", network=ref("n"), cidr="10.1.0.0/24"),
    word=resource("Heat::RandomString"),
)


def exported(project):
    return project.with_root(lambda stacks, root: export(stacks, Place.of_root(root)))


def test_an_adopted_stack_is_the_abandoned_one_with_no_cloud_write(project):
    before = project.up(TEMPLATE)
    made, writes = project.leftovers(), len([call for call in project.calls if call.is_write])
    data = project.abandon()
    assert project.view().stack.deleted_at

    after = project.adopt(TEMPLATE, data)
    assert set(after.statuses.values()) == {"ADOPT_COMPLETE"}
    assert (after.ids, after.outputs) == (before.ids, before.outputs)
    assert project.up(TEMPLATE).steps == []
    assert project.leftovers() == made
    assert len([call for call in project.calls if call.is_write]) == writes


def test_an_adoption_survives_a_crash_at_every_commit(project):
    before = project.up(TEMPLATE)
    for commit in range(2, 100):
        data = project.abandon()
        project.crash_at_commit = project.commits + commit
        with contextlib.suppress(Crashed):
            project.adopt(TEMPLATE, data)
            break
        project.crash_at_commit = None
        after = project.resume()
        assert (after.ids, after.outputs, after.writes) == (before.ids, before.outputs, [])
    assert 5 < commit < 99


def test_deleting_a_stack_whose_adoption_failed_deletes_nothing(project):
    project.up(TEMPLATE)
    made, data = project.leftovers(), project.abandon()
    wrong = {**data, "sub": {**data["sub"], "resource_id": "no-such-subnet"}}
    assert "no-such-subnet" in project.adopt(TEMPLATE, wrong, fails=True).reason
    assert project.down().writes == []
    assert project.leftovers() == made
    project.adopt(TEMPLATE, data)


def test_an_adoption_that_is_cancelled_at_its_last_moment_owns_nothing(project):
    project.up(stack(n=net()))
    data = project.abandon()
    project.faults.delay_reply("GET .*/networks/", 0.1)

    async def adopt(process):
        ticket = await process.stacks.create(
            project.name, sources_of(stack(n=net())), Options(), data
        )
        return await process.stacks.see_through(ticket)

    cancel = acting(project, lambda actions, root: actions.cancel(root, rollback=False))
    assert project.run_together(adopt, later(0.05, cancel))[0].status == "FAILED"
    assert project.down().writes == []
    project.adopt(stack(n=net()), data)


def test_what_another_stack_manages_cannot_be_adopted(project):
    theirs = project.up(stack(n=net()), name="other").ids["n"]
    with pytest.raises(BadInput, match="belongs to the stack 'other'"):
        project.adopt(stack(n=net()), {"n": {"resource_id": theirs}})


def test_one_object_cannot_be_adopted_twice(project):
    project.up(stack(a=net()))
    data = project.abandon()
    twice = project.adopt(stack(a=net(), b=net(after=["a"])), {**data, "b": data["a"]}, fails=True)
    assert "two resources" in twice.reason
    project.up(stack(a=net()))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (None, "Resource ID was not provided"),
        ("text", "Resource ID was not provided"),
        ({"resource_id": 7}, "must be a string"),
        ({"resource_id": "x", "type": "OS::Nova::Server"}, "OS::Nova::Server there"),
        ({"resource_id": "x", "hotplate_parts": {"k": []}}, "map of strings"),
        ({"resource_id": "x", "resource_data": {"value": "******"}}, "masked"),
    ],
)
def test_bad_data_is_refused_before_there_is_a_stack(project, entry, cause):
    with pytest.raises(BadInput, match=cause):
        project.adopt(stack(n=net()), {"n": entry} if entry else {})
    assert project.stack_names() == []


def test_an_export_masks_what_abandoning_reveals(project):
    password = project.up(TEMPLATE).outputs["password"]
    assert password not in repr(exported(project))
    data = project.abandon()
    assert data["word"]["resource_data"] == {"value": password}
    project.adopt(TEMPLATE, data)


def test_objects_beyond_the_resources_own_are_listed(project):
    before = project.up(stack(a=probe()))
    changed = stack(a=probe(update_replace_value="2"), bad=probe(fail=True, after=["a"]))
    project.up(changed, fails=True)
    assert before.ids["a"] in [one["id"] for one in exported(project).leftovers]
