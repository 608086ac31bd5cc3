"""Metadata as a guest reads it, at every stage of an operation."""

import json

import pytest

from hotplate.problems import HotplateError
from hotplate.service.actions import Actions
from hotplate.service.guests import Guests, Unrecognised
from hotplate.service.metadata import as_caller
from tests.support.guests import attributes, aws
from tests.support.project import sources_of
from tests.support.templates import attr, files, nested, net, probe, ref, resource, stack, value
from tests.support.together import api_update, later, up


def with_key(**resources):
    key = aws("IAM::AccessKey", UserName=ref("user"))
    return stack(user=aws("IAM::User"), key=key, **resources)


def config(after=(), **metadata):
    return value(1, after=after) | {"metadata": metadata}


async def login(process, name, path="key"):
    stacks = process.stacks
    root = await stacks.root(name)
    (key,) = (await stacks.view(root.id, only=path)).resources
    return key.physical_id, (await attributes(stacks, root, path))["SecretAccessKey"]


def reading(project, name="config", *, has_cloud=True, given=None):
    async def read(process):
        clouds = [as_caller(process.stacks)] if has_cloud else []
        guests = Guests(process.runtime, process.stacks.dispatch.wake, *clouds)
        guest = await guests.by_login(*(given or await login(process, project.name)))
        return await guest.metadata(name)

    return read


def test_what_is_yet_to_be_made_spoils_only_the_values_that_cannot_do_without_it(project):
    script = {"list_join": ["|", ["go", ref("late"), attr("late", "value")]]}
    common = {"slow": probe(wait_secs=60), "late": value("a,b", after=["slow"])}
    split = config(first={"str_split": [",", attr("late", "value"), 0]}, plain=1)
    template = with_key(**common, config=config(script=script), split=split)
    result, early, early_split = project.run_together(
        up(project, template), later(30, reading(project)), later(30, reading(project, "split"))
    )
    assert (early, early_split) == ({"script": "go|late|"}, {"first": None, "plain": 1})
    assert project.run(reading(project)) == {"script": f"go|{result.ids['late']}|a,b"}


def test_an_updates_metadata_shows_once_it_is_asked_for_and_a_rollback_takes_it_back(project):
    project.up(with_key(config=config(version=1)))
    changed = with_key(slow=probe(wait_secs=60, fail=True), config=config(["slow"], version=2))
    _, meanwhile = project.run_together(
        api_update(project, changed, rollback=True), later(30, reading(project))
    )
    assert (meanwhile, project.run(reading(project))) == ({"version": 2}, {"version": 1})


def test_polling_a_settled_stack_costs_no_cloud_call(project):
    project.up(with_key(net=net(name="blue"), config=config(name=attr("net", "name"))))
    already = len(project.calls)
    assert project.run(reading(project)) == {"name": "blue"}
    assert project.calls[already:] == []


def test_without_the_cloud_a_guest_gets_what_was_applied_or_an_error_but_never_nulls(project):
    name = attr("net", "name")
    project.up(with_key(net=net(name="blue"), config=config(name=name)))
    template = with_key(
        net=net(name="blue"),
        broken=probe(fail=True),
        config=config(["broken"], name=name, more=1),
        new=config(["broken"], name=name),
    )
    project.up(template, fails=True)
    assert project.run(reading(project)) == {"name": "blue", "more": 1}
    assert project.run(reading(project, has_cloud=False)) == {"name": "blue"}
    with pytest.raises(HotplateError, match="metadata of new cannot be computed"):
        project.run(reading(project, "new", has_cloud=False))


def test_metadata_follows_a_group_that_scales(project):
    member = {"type": "OS::Heat::RandomString"}
    policy = resource(
        "Heat::ScalingPolicy",
        auto_scaling_group_id=ref("group"),
        adjustment_type="exact_capacity",
        scaling_adjustment=3,
    )
    group = resource("Heat::AutoScalingGroup", min_size=1, max_size=3, resource=member)
    project.up(with_key(group=group, more=policy, config=config(all=attr("group", "refs"))))
    project.with_root(lambda stacks, root: Actions(stacks).signal(root, "more", None))
    project.resume()
    assert len(project.run(reading(project))["all"]) == 3


def test_a_key_ends_with_its_resource_even_if_that_is_retained_or_replaced(project):
    template = with_key(config=config(a=1))
    template["resources"]["key"]["deletion_policy"] = "Retain"
    project.up(template)
    old = project.run(lambda process: login(process, project.name))
    project.mark("key")
    project.up(template)
    assert project.run(reading(project)) == {"a": 1}
    with pytest.raises(Unrecognised):
        project.run(reading(project, given=old))


def test_the_key_of_a_nested_stack_that_is_being_replaced_does_not_read_its_successor(project):
    def inner(version, **more):
        return json.dumps(
            {"heat_template_version": "wallaby", **with_key(config=config(v=version), **more)}
        )

    template = stack(inner={"type": "inner.yaml"})
    project.up(template, files={"inner.yaml": inner("old")})
    given = project.run(lambda process: login(process, project.name, "inner/key"))
    project.mark("inner")
    project.up(
        template,
        files={"inner.yaml": inner("new", broken=probe(fail=True, wait_secs=5))},
        fails=True,
    )
    assert project.run(reading(project, given=given)) == {"v": "old"}


def test_an_update_of_a_nested_stack_shows_its_new_metadata_before_it_is_applied(project):
    def sources(**resources):
        inner = json.dumps({"heat_template_version": "wallaby", **with_key(**resources)})
        return sources_of(stack(inner={"type": "inner.yaml"}), files={"inner.yaml": inner})

    project.run(lambda process: project.up_in(process, sources()))
    given = project.run(lambda process: login(process, project.name, "inner/key"))
    added = sources(slow=probe(wait_secs=60), config=config(["slow"], key=ref("key")))
    _, read = project.run_together(
        lambda process: project.up_in(process, added), later(30, reading(project, given=given))
    )
    assert read == {"key": given[0]}


def test_a_key_cannot_borrow_the_user_of_another_stack(project):
    inner = stack({"user": ref("user")}, user=aws("IAM::User"))
    key = aws("IAM::AccessKey", UserName=attr("inner", "user"))
    template = stack(inner=nested("inner.yaml"), key=key)
    result = project.up(template, files=files(inner=inner), fails=True)
    assert result.reason.endswith("does not refer to an AWS::IAM::User of this stack.")
