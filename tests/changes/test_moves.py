"""A resource that is moved keeps its objects, whichever way the stack goes afterwards."""

import pytest

from hotplate.problems import BadInput
from hotplate.service.history import request_rollback
from hotplate.service.moving import move
from tests.changes.helpers import actions, port, subnet
from tests.cloud.nova_helpers import volume
from tests.support.groups import group, policy, scaling_group
from tests.support.templates import (
    attr,
    files,
    nested,
    net,
    param,
    probe,
    ref,
    resource,
    stack,
    value,
)
from tests.support.together import acting, history, later, up

DISK = files(child=stack(disk=volume()), outer=stack(kid=nested("child.yaml")))
LAYOUTS = {
    "data": stack(data=volume()),
    "disk": stack(disk=volume()),
    "kid/disk": stack(kid=nested("child.yaml")),
    "a/kid/disk": stack(a=nested("outer.yaml")),
    "g/0": stack(g=group(1, volume())),
    "g/0/disk": stack(g=group(1, nested("child.yaml"))),
}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("data", "disk"),
        ("data", "kid/disk"),
        ("kid/disk", "data"),
        ("kid/disk", "a/kid/disk"),
        ("data", "g/0"),
        ("g/0", "data"),
        ("a/kid/disk", "g/0/disk"),
    ],
)
def test_a_volume_is_moved_with_no_write_and_moved_back_by_a_rollback(project, old, new):
    made = project.up(LAYOUTS[old], files=DISK).ids[old]
    project.move(old, new)
    shown = {one.path: one.physical_id for one in project.view().resources}
    assert (shown[new], old in shown) == (made, False)
    moved = project.up(LAYOUTS[new], files=DISK)
    assert (moved.ids[new], moved.writes) == (made, [])
    assert not project.plan(LAYOUTS[new], files=DISK)["has_changes"]
    for path in (old, new, old):
        back = project.rollback()
        assert (back.ids[path], back.writes) == (made, [])


def test_a_whole_nested_stack_is_moved(project):
    before = project.up(LAYOUTS["kid/disk"], files=DISK)
    project.move("kid", "a/kid")
    after = project.up(LAYOUTS["a/kid/disk"], files=DISK)
    assert [after.ids[f"a/{path}"] for path in before.ids] == list(before.ids.values())
    assert after.view.stacks[after.ids["a/kid"]].parent_id == after.ids["a"]
    assert after.writes == []


def test_an_automatic_rollback_moves_it_back_and_loses_nothing(project):
    made = project.up(stack(data=volume())).ids["data"]
    project.move("data", "kid/disk")
    failing = stack(
        kid=nested("child.yaml"), data=volume(size=2), bad=probe(fail=True, after=["data"])
    )
    result = project.update(failing, files=DISK, rollback=True, fails=True)
    assert (result.view.stack.action, result.view.stack.status) == ("ROLLBACK", "COMPLETE")
    assert result.ids == {"data": made}
    assert project.leftovers() == {("volumes", made)}


def test_restoring_a_snapshot_moves_it_back(project):
    made = project.up(stack(a=net())).ids["a"]
    snapshot = project.snapshot()
    project.move("a", "b")
    project.up(stack(b=net()))
    assert project.restore(snapshot.id).ids == {"a": made}


def test_a_rollback_takes_back_moves_that_no_template_has_followed(project):
    before = project.up(stack(a=net(), b=net())).ids
    for old, new in [("a", "spare"), ("b", "a"), ("spare", "b")]:
        project.move(old, new)
    assert actions(project.plan(stack(a=net(), b=net()))) == {}
    assert project.rollback().ids == before
    assert [one["status"] for one in project.history()["entries"]].count("MOVE_COMPLETE") == 6


@pytest.mark.parametrize(("old", "new"), [("kid/net", "net"), ("port", "kid/port")])
def test_the_order_of_deletion_outlasts_a_move(project, old, new):
    child = files(child=stack({"net": ref("net")}, net=net(), sub=subnet()))
    user = resource("Neutron::Port", network=attr("kid", "net"))
    project.up(stack(kid=nested("child.yaml"), port=user), files=child)
    project.move(old, new)
    deleted = [
        call.path.split("/")[-2] for call in project.down().writes if call.method == "DELETE"
    ]
    assert deleted == ["ports", "subnets", "networks"]


def test_what_guests_were_told_stays_the_same(project):
    def template(name):
        handle = {name: resource("Heat::WaitConditionHandle")}
        return stack({"told": attr(name, "curl_cli")}, **handle)

    child = files(child=template("inner"))
    told = project.up(template("handle")).outputs["told"]
    project.move("handle", "kid/inner")
    moved = project.up(stack({"told": attr("kid", "told")}, kid=nested("child.yaml")), files=child)
    assert moved.outputs["told"] == told


def test_a_group_is_not_scaled_until_a_template_has_followed_the_move(project):
    template = stack(g=scaling_group(net()), grow=policy(1), stray=net())
    project.up(template)
    project.move("stray", "g/guest")
    project.run(acting(project, lambda actions, root: actions.signal(root, "grow", None)))
    assert project.resume().writes == []
    assert "have been moved" in history(project, "grow")[-1][1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("nett", "x", "made nothing for 'nett'. Did you mean 'net'"),
        ("net", "port", "has 'port' already"),
        ("net", "port/x", "'port' is not a nested stack"),
        ("kid", "kid/deeper", "into itself"),
        ("net", "net", "onto or into itself"),
        ("net", "a//b", "is not a path"),
        ("net", "", "is not a path"),
    ],
)
def test_a_move_that_makes_no_sense_is_refused(project, old, new, cause):
    child = files(child=stack(parameters={"p": {"type": "number"}}, a=value(param("p"))))
    template = stack(net=net(), port=port(), kid=nested("child.yaml", p=1))
    project.up(template, files=child)
    with pytest.raises(BadInput, match=cause):
        project.move(old, new)
    assert not project.plan(template, files=child)["has_changes"]


def test_nothing_is_moved_under_a_running_operation(project):
    async def moving(process):
        with pytest.raises(BadInput, match="in progress"):
            await move(process.stacks, await process.stacks.root(project.name), "a", "b")

    template = stack(a=value(1), slow=probe(wait_secs=5))
    assert "a" in project.run_together(up(project, template), later(1, moving))[0].ids


@pytest.mark.parametrize("how", ["rollback", "automatic", "restore"])
def test_going_back_prefers_the_original_to_what_has_taken_its_name(project, how):
    original = project.up(stack(data=net(name="db"))).ids["data"]
    snapshot = project.snapshot()
    project.move("data", "archive")
    both = {"archive": net(name="old"), "data": net(name="db")}
    if how == "automatic":
        back = project.update(
            stack(**both, bad=probe(fail=True, after=both)), rollback=True, fails=True
        )
    else:
        project.up(stack(**both))
        back = project.rollback() if how == "rollback" else project.restore(snapshot.id)
    assert (back.ids, project.leftovers()) == ({"data": original}, {("networks", original)})


def test_an_update_that_is_tried_again_after_its_rollback_has_its_moves_again(project):
    made = project.up(stack(data=volume())).ids["data"]
    project.move("data", "disk")
    for _ in range(2):
        project.update(stack(disk=volume(), bad=probe(fail=True)), rollback=True, fails=True)
        assert project.update(stack(data=volume())).ids == {"data": made}
    retried = project.up(stack(disk=volume()))
    assert retried.plan["notes"][0].startswith("First data is moved to disk")
    assert retried.ids == {"disk": made}


@pytest.mark.parametrize("scales", [False, True])
def test_a_member_that_was_moved_out_rejoins_its_group_in_a_rollback(project, scales):
    before = scaling_group(volume(), desired_capacity=2) if scales else group(2, volume())
    after = (
        scaling_group(volume(), desired_capacity=1)
        if scales
        else group(1, volume(), removal_policies=[{"resource_list": ["0"]}])
    )
    ids = project.up(stack(g=before)).ids
    project.move(next(path for path in ids if "/" in path), "solo")
    failing = stack(solo=volume(), g=after, bad=probe(fail=True, after=["g", "solo"]))
    assert project.update(failing, rollback=True, fails=True).ids == ids


def test_a_rollback_saves_what_an_update_with_the_old_template_is_about_to_delete(project):
    assert project.sandbox
    template = stack(
        data=volume(), slow=probe(action_wait_secs={"create": 9}, update_replace_value=ref("data"))
    )
    made = project.up(template).ids["data"]
    project.move("data", "disk")

    async def roll_back(process):
        root = await process.stacks.root(project.name)
        return await request_rollback(process.stacks, root, None, lambda plan: None, timeout_s=60)

    project.run_together(up(project, template, fails=True), later(6, roll_back))
    assert project.resume().ids["data"] == made


def test_a_stand_in_can_be_made_twice_at_one_path(project):
    made = project.up(LAYOUTS["data"]).ids["data"]
    for old, new in [
        ("data", "kid/disk"),
        ("kid/disk", "data"),
        ("kid", "x"),
        ("data", "kid/disk"),
    ]:
        project.move(old, new)
    assert project.up(LAYOUTS["kid/disk"], files=DISK).ids["kid/disk"] == made
