"""What is protected is neither deleted nor replaced, whoever asks."""

import pytest

from hotplate.problems import BadInput, Protected
from hotplate.service.protecting import protect
from tests.changes.helpers import changes, subnet
from tests.cloud.nova_helpers import on_root, read_volume, second_image, server, volume
from tests.support.groups import group, policy, scaling_group
from tests.support.project import IMAGE
from tests.support.templates import attr, files, nested, net, probe, resource, stack, value
from tests.support.together import acting, history, later, up


def replaced_by(data, **more):
    return probe(update_replace_value=data, **more)


@pytest.mark.parametrize("guard", ["", "g", "g/1"])
def test_it_guards_all_that_is_in_it_against_every_kind_of_request(project, guard):
    before = project.up(stack(g=group(2, replaced_by("1"))))
    project.protect(guard)
    for template in (
        stack(g=group(2, replaced_by("2"))),
        stack(g=group(1, replaced_by("1"))),
        stack(),
    ):
        assert f"To allow it: hotplate unprotect {project.name} {guard}".strip() in project.refusal(
            template
        )
        with pytest.raises(Protected):
            project.update(template)
    for request in (project.down, lambda: project.down(force=True), project.abandon):
        with pytest.raises(Protected, match="cannot be deleted"):
            request()
    grown = project.up(stack(g=group(3, replaced_by("1", value="in place"))))
    assert grown.ids.items() > before.ids.items()
    project.protect(guard, on=False)
    assert project.up(stack()).ids == {}


def test_other_resources_are_free(project):
    project.up(stack(db=value(1), db2=replaced_by("1"), gone=value(1)))
    project.protect("db")
    assert set(project.up(stack(db=value(2), db2=replaced_by("2"))).ids) == {"db", "db2"}


def test_a_rebuild_counts_because_it_erases(project):
    project.up(stack(vm=server()))
    project.protect("vm")
    assert "vm would be erased" in project.refusal(stack(vm=server(image=second_image(project))))


def test_a_holder_that_is_protected_is_refused_before_any_write(project):
    project.up(stack(net=net(), old=subnet()))
    project.protect("old")
    assert "old would be deleted" in project.refusal(stack(net=net(), new=subnet()))


def test_what_only_the_run_can_tell_stops_the_run(project):
    def template(text):
        return stack(source=net(name=text), db=replaced_by(attr("source", "name")))

    before = project.up(template("1"))
    project.protect("db")
    assert "It is protected" in changes(project.plan(template("2")))["db"]["warnings"][0]
    stopped = project.update(template("2"), fails=True)
    assert ("'db' is protected" in stopped.reason, stopped.ids) == (True, before.ids)


def test_a_running_operation_heeds_it(project):
    before = project.up(stack(db=value(1)))

    async def protecting(process):
        await protect(process.stacks, await process.stacks.root(project.name), "db")

    removing = up(project, stack(slow=probe(wait_secs=10)), fails=True)
    stopped, _ = project.run_together(removing, later(2, protecting))
    assert ("protected" in stopped.reason, stopped.ids["db"]) == (True, before.ids["db"])


def test_a_protected_stack_still_rolls_back_scales_and_renews_its_handles(project):
    resources = {
        "g": scaling_group(value(1), desired_capacity=2),
        "shrink": policy(-1),
        "handle": resource("Heat::UpdateWaitConditionHandle"),
    }
    project.up(stack(**resources))
    project.protect()
    project.up(stack(**resources))
    failing = stack(**resources, new=net(), bad=probe(fail=True, after=["new"]))
    assert "new" not in project.update(failing, rollback=True, fails=True).ids
    project.run(acting(project, lambda actions, root: actions.signal(root, "shrink", None)))
    assert len([path for path in project.resume().ids if path.startswith("g/")]) == 1


def test_it_moves_with_its_resource(project):
    project.up(stack(a=value(1), g=group(1, value(1))))
    for path in ("a", "g"):
        project.protect(path)
    project.move("a", "b")
    project.move("g/0", "c")
    assert project.view().root.protected == {"b", "c", "g"}


def test_a_path_that_is_wrong_is_named(project):
    project.up(stack(a=value(1)))
    for on in (True, False):
        with pytest.raises(BadInput, match="no resource 'b'"):
            project.protect("b", on=on)
    project.protect()
    with pytest.raises(BadInput, match="as a part of the stack"):
        project.protect("a", on=False)


ON_ROOT = files(child=stack(root=volume(image=IMAGE), vm=on_root(True)))


def shrink(project):
    project.run(acting(project, lambda actions, root: actions.signal(root, "shrink", None)))
    return project.resume()


def test_a_volume_does_not_go_with_its_server_and_nor_does_anything_else(project):
    def template(count):
        return stack(size=net(name=count), g=group(attr("size", "name"), nested("child.yaml")))

    before = project.up(template("2"), files=ON_ROOT)
    project.protect("g/1/root")
    assert project.up(template("1"), files=ON_ROOT, fails=True).ids == before.ids
    assert read_volume(project, before.ids["g/1/root"])["status"] == "in-use"


def test_scaling_in_passes_over_a_member_with_something_protected_in_it(project):
    template = stack(
        g=scaling_group(nested("child.yaml"), 0, desired_capacity=2), shrink=policy(-1)
    )
    oldest = next(path for path in project.up(template, files=ON_ROOT).ids if "/root" in path)
    project.protect(oldest)
    for _ in range(2):
        assert [path for path in shrink(project).ids if "/root" in path] == [oldest]
    assert "are protected" in history(project, "shrink")[-1][1]
    assert not project.plan(template, files=ON_ROOT)["has_changes"]


def test_the_spares_of_a_rolling_update_are_not_protected(project):
    assert project.sandbox

    def template(text):
        rolling = {"min_in_service": 2, "max_batch_size": 1}
        return stack(g=scaling_group(probe(value=text, wait_secs=3), 2, rolling_updates=rolling))

    before = project.up(template("1"))
    project.protect()
    late = project.up(template("2"), timeout_s=5, fails=True)
    assert "spare members (1)" in str(late.plan["changes"])
    assert project.up(template("2")).ids == before.ids


def test_it_ends_when_a_retained_resource_leaves(project):
    project.up(stack(a=value(1, policy="Retain")))
    project.protect("a")
    assert project.up(stack()).view.root.protected == set()
