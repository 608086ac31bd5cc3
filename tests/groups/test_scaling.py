"""OS::Heat::AutoScalingGroup and OS::Heat::ScalingPolicy."""

import contextlib

import pytest

from hotplate.problems import Busy, WrongState
from hotplate.records import Action, Status
from hotplate.service.actions import Actions
from tests.cloud.nova_helpers import server, volume
from tests.cloud.thoroughness import crashing_at_commits
from tests.support.groups import (
    group,
    killed_after,
    policy,
    rounds,
    scaling_group,
)
from tests.support.process import Crashed
from tests.support.templates import attr, files, nested, probe, ref, resource, stack, value
from tests.support.together import acting, api_update, history, later, statuses, up

NOTHING = resource("Heat::None")
SLOW = probe(wait_secs=10)
OUTPUTS = {"size": attr("g", "current_size"), "members": attr("g", "refs_map")}


def scaled(made, **more):
    return stack(g=made, outputs=OUTPUTS, **{"more": policy(1), "less": policy(-1), **more})


def signalling(project, path, body=None):
    """Signal, and leave the rest to whoever runs the stack."""
    return acting(project, lambda actions, root: actions.signal(root, path, body))


def scaling(project, path, body=None):
    async def command(process):
        await signalling(project, path, body)(process)
        await process.stacks.see_through(await process.stacks.unfinished(project.name))

    return command


def outputs(project):
    return {name: output.value.data for name, output in project.view().stack.outputs.items()}


def scale(project, path, body=None):
    """Return the size afterwards."""
    project.run(scaling(project, path, body))
    return outputs(project)["size"]


def test_every_form_of_attribute(project):
    forms = {
        "size": attr("g", "current_size"),
        "refs": attr("g", "refs"),
        "second": attr("g", "resource.1"),
        "all": attr("g"),
        "show": attr("g", "show"),
        "refs_map": attr("g", "refs_map"),
        "outputs": attr("g", "outputs", "value", "k"),
        "outputs_list": attr("g", "outputs_list", "value", "k"),
    }
    result = project.up(stack(g=scaling_group(value({"k": "v"}), 2), outputs=forms))
    found = result.outputs
    assert (found["size"], found["outputs_list"]) == (2, ["v", "v"])
    assert found["outputs"] == dict.fromkeys(found["refs_map"], "v")
    assert found["refs"] == list(found["refs_map"].values())
    assert found["second"] == found["refs"][1]
    assert (found["show"], result.output_errors) == (None, {})
    assert found["all"].keys() == {"current_size", "refs", "refs_map"}


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ({"g": scaling_group(NOTHING, 3, 2)}, "min_size must not be greater than max_size"),
        ({"g": scaling_group(NOTHING, desired_capacity=6)}, "between min_size and max_size"),
        ({"g": scaling_group(probe(nonsense=1), 0)}, "Unknown property 'nonsense'"),
        ({"p": policy(1, of="x", min_adjustment_step=2)}, "needs the adjustment_type percent"),
    ],
)
def test_bad_sizes_are_refused_before_anything_is_made(project, resources, message):
    assert message in project.refusal(stack(**resources))


def test_adjustments_are_rounded_as_heat_rounds_them(project):
    percent = "percent_change_in_capacity"
    steps = [
        (policy(10, percent), 4),
        (policy(70, percent), 6),
        (policy(-10, percent), 5),
        (policy(-55, percent), 3),
        (policy(-1, percent, min_adjustment_step=3), 0),
        (policy(10, percent), 0),
        (policy(4, "exact_capacity"), 4),
        (policy(100), 7),
        (policy(-100), 0),
    ]
    policies = {f"p{n}": made for n, (made, _) in enumerate(steps)}
    project.up(scaled(scaling_group(NOTHING, 0, 7, desired_capacity=3), **policies))
    assert [scale(project, name) for name in policies] == [size for _, size in steps]


def test_scaling_changes_the_group_and_the_outputs_and_nothing_else(project):
    copy = value(attr("g", "current_size"))
    before = project.up(scaled(scaling_group(NOTHING), copy=copy))
    assert scale(project, "more", {"current": "alarm", "reason": "hot"}) == 2
    after = project.view().stack
    assert (after.action, after.status, after.changed_at) == (Action.CREATE, Status.COMPLETE, None)
    assert statuses(project) == statuses(project, "copy") == statuses(project, "g")[:2]
    assert statuses(project, "g")[2:] == ["UPDATE_IN_PROGRESS", "UPDATE_COMPLETE"]
    assert history(project, "more")[-1] == ("SIGNAL_COMPLETE", "Alarm: hot. Scaled g from 1 to 2.")
    assert outputs(project)["members"].items() > before.outputs["members"].items()


def test_the_next_update_keeps_the_size_and_tells_what_depends_on_it(project):
    template = scaled(
        scaling_group(NOTHING, desired_capacity=1), c=value(attr("g", "current_size"))
    )
    template["outputs"]["copy"] = {"value": attr("c", "value")}
    project.up(template)
    scale(project, "more")
    before = outputs(project)
    assert project.up(template).outputs == {**before, "copy": 2}


def test_new_sizes_in_the_template_overrule_scaling(project):
    def size(*bounds, **more):
        return project.up(scaled(scaling_group(NOTHING, *bounds, **more))).outputs["size"]

    assert (size(desired_capacity=2), scale(project, "more")) == (2, 3)
    assert [size(), size(4), size(0, 2), size(0, desired_capacity=0)] == [3, 4, 2, 0]


@pytest.mark.parametrize("desired", [1, 5])
def test_a_rollback_goes_back_to_the_members_that_scaling_had_made(project, desired):
    project.up(scaled(scaling_group(NOTHING, desired_capacity=2)))
    scale(project, "more")
    before = outputs(project)
    made = scaling_group(NOTHING, desired_capacity=desired)
    project.update(scaled(made, last=probe(fail=True, after=["g"])), rollback=True, fails=None)
    assert (statuses(project)[-1], outputs(project)) == ("ROLLBACK_COMPLETE", before)


def test_shrinking_takes_the_unhealthy_first_and_then_the_oldest(project):
    project.up(scaled(scaling_group(NOTHING)))
    for _ in range(3):
        scale(project, "more")
    _, second, sick, newest = outputs(project)["members"]
    project.mark(f"g/{sick}")
    scale(project, "less")
    assert sick not in outputs(project)["members"]
    scale(project, "less")
    assert list(outputs(project)["members"]) == [second, newest]


def test_growing_leaves_even_an_unhealthy_member_alone(project):
    (sick,) = project.up(scaled(scaling_group(NOTHING))).outputs["members"]
    project.mark(f"g/{sick}")
    before = history(project, f"g/{sick}")
    assert (scale(project, "more"), history(project, f"g/{sick}")) == (2, before)


def test_a_cooldown_holds_for_every_policy_and_in_every_process(project):
    project.up(scaled(scaling_group(SLOW), calm=policy(1, cooldown=60)))
    assert scale(project, "calm") == 2
    generation = project.view().root.generation
    project.sleep(55)
    assert (scale(project, "calm"), scale(project, "less")) == (2, 2)
    assert project.view().root.generation == generation
    project.sleep(6)
    assert (scale(project, "more"), scale(project, "more")) == (3, 4)


def test_the_group_s_own_cooldown_follows_its_creation_and_each_scaling(project):
    template = scaled(scaling_group(SLOW, cooldown=60))
    project.up(template)
    project.sleep(55)
    assert scale(project, "more") == 1
    project.sleep(6)
    project.up(template)
    assert [scale(project, "more"), scale(project, "more")] == [2, 2]


def test_a_signal_that_came_while_scaling_falls_within_the_cooldown(project):
    project.up(scaled(scaling_group(SLOW), calm=policy(1, cooldown=1)))
    project.run_together(scaling(project, "calm"), later(2, signalling(project, "calm")))
    assert outputs(project)["size"] == 2
    assert "cooldown" in history(project, "calm")[-1][1]


@pytest.mark.parametrize("body", [{"current": "ok", "reason": 5}, []])
def test_any_body_scales_because_the_end_of_an_alarm_can_have_a_policy_too(project, body):
    project.up(scaled(scaling_group(NOTHING)))
    assert scale(project, "more", body) == 2


def test_a_flood_is_bounded_and_each_signal_that_was_taken_counts_once(project):
    project.up(scaled(scaling_group(NOTHING, 0, 100)))
    taken = 0

    async def flood(actions, root):
        nonlocal taken
        for _ in range(50):
            with contextlib.suppress(Busy):
                await actions.signal(root, "more", None)
                taken += 1

    project.run(acting(project, flood))
    project.resume()
    assert outputs(project)["size"] == taken == 20


def test_signals_at_the_limit_store_nothing(project):
    before = project.up(scaled(scaling_group(NOTHING))).view.root.generation
    assert (scale(project, "less"), project.view().root.generation) == (1, before)


def test_a_signal_waits_for_an_update_and_does_not_disturb_it(project):
    project.up(scaled(scaling_group(NOTHING)))
    update = up(project, scaled(scaling_group(NOTHING), slow=SLOW))
    project.run_together(update, later(2, signalling(project, "more")))
    assert (statuses(project)[-1], outputs(project)["size"]) == ("UPDATE_COMPLETE", 2)
    assert statuses(project, "slow") == ["CREATE_IN_PROGRESS", "CREATE_COMPLETE"]


def test_an_update_overtakes_scaling_which_still_counts_once(project):
    template = scaled(scaling_group(SLOW), calm=policy(1, cooldown=60))
    project.up(template)
    project.run_together(scaling(project, "calm"), later(2, api_update(project, template)))
    assert (statuses(project)[-1], outputs(project)["size"]) == ("UPDATE_COMPLETE", 2)
    assert scale(project, "more") == 2


def test_a_delete_overtakes_scaling_and_drops_the_signals(project):
    project.up(scaled(scaling_group(server(metadata={"lab_build_seconds": "20"}))))
    project.run_together(
        scaling(project, "more"), later(1, signalling(project, "more")), later(2, project.down_in)
    )
    assert (project.view().operation.action, project.leftovers()) == (Action.DELETE, set())


def test_a_suspended_stack_does_not_scale(project):
    project.up(scaled(scaling_group(SLOW)))
    project.run_together(
        scaling(project, "more"),
        later(1, signalling(project, "more")),
        later(2, acting(project, lambda actions, root: actions.act(root, Action.SUSPEND))),
    )
    assert (statuses(project)[-1], outputs(project)["size"]) == ("SUSPEND_COMPLETE", 2)
    with pytest.raises(WrongState, match="SUSPEND"):
        scale(project, "more")


@pytest.mark.parametrize(("path", "size"), [("more", 2), ("less", 0)])
def test_a_crash_at_any_commit_neither_loses_nor_repeats_a_signal(project, path, size):
    project.up(
        scaled(scaling_group(volume(), 0, desired_capacity=1), one=policy(1, "exact_capacity"))
    )
    for _ in crashing_at_commits(project, lambda: project.run(scaling(project, path))):
        assert outputs(project)["size"] == len(project.leftovers()) == size
        scale(project, "one")


def test_scaling_that_times_out_is_made_good_by_the_next(project):
    project.create(scaled(scaling_group(volume())), timeout_mins=1)
    project.faults.answer("POST .*/volumes", 503, times=1000)
    scale(project, "more")
    assert "Timed out" in history(project, "more")[-1][1]
    project.faults.clear()
    assert (scale(project, "more"), len(project.leftovers())) == (2, 2)


def test_scaling_deletes_nothing_that_a_failed_update_has_left_in_a_member(project):
    template = scaled(scaling_group(nested("node.yaml"), desired_capacity=2))
    project.up(template, files=files(node=stack(disk=volume())))
    project.up(template, files=files(node=stack(broken=probe(fail=True))), fails=True)
    assert len(project.leftovers()) == 2
    assert (scale(project, "less"), len(project.leftovers())) == (1, 1)


def test_scaling_that_was_killed_clears_away_a_member_s_failed_try(project):
    def failed(document):
        document["volume"]["status"] = "error"

    project.up(scaled(scaling_group(volume(), 0)))
    project.faults.crash_before(r"GET \S+/volumes/[-\w]{36}$")
    with pytest.raises(Crashed):
        scale(project, "more")
    project.faults.rewrite(r"GET \S+/volumes/[-\w]{36}$", failed)
    project.faults.crash_before(r"DELETE \S+/volumes/[-\w]{36}$")
    with pytest.raises(Crashed):
        project.resume()
    project.resume()
    assert outputs(project)["size"] == len(project.leftovers()) == 1


def test_scaling_that_was_killed_still_deletes_the_late_create_that_it_found(project):
    project.faults.land_late("POST .*/volumes", 100)
    project.up(scaled(scaling_group(volume())))
    project.sleep(200)
    project.faults.crash_before(r"DELETE \S+/volumes/[-\w]{36}$")
    with pytest.raises(Crashed):
        scale(project, "more")
    project.resume()
    assert outputs(project)["size"] == len(project.leftovers()) == 2


def test_scaling_that_was_killed_starts_its_cooldown_when_it_is_done(project):
    project.up(scaled(scaling_group(SLOW), calm=policy(1, cooldown=60)))
    with pytest.raises(Crashed):
        project.run(killed_after(5, scaling(project, "calm")))
    project.resume()
    assert scale(project, "more") == 2


def test_a_member_that_fails_is_cleared_away_and_the_policy_says_why(project):
    before = project.up(scaled(scaling_group(volume()), calm=policy(1, cooldown=60))).outputs
    project.faults.answer("POST .*/volumes", 413, {"overLimit": {"message": "Quota exceeded"}})
    scale(project, "calm")
    assert (outputs(project), statuses(project)[-1]) == (before, "CREATE_COMPLETE")
    for path in ("calm", "g"):
        status, reason = history(project, path)[-1]
        assert status.endswith("_FAILED")
        assert "Quota exceeded" in reason
    assert (scale(project, "calm"), statuses(project, "g")[-1]) == (2, "UPDATE_COMPLETE")


def test_a_group_scales_although_an_update_has_failed_elsewhere(project):
    project.up(scaled(scaling_group(NOTHING)))
    project.up(scaled(scaling_group(NOTHING), broken=probe(fail=True, after=["g"])), fails=True)
    before = statuses(project, "broken")
    assert scale(project, "more") == 2
    assert (statuses(project)[-1], statuses(project, "broken")) == ("UPDATE_FAILED", before)


def test_an_empty_group_of_nested_templates_grows_in_the_cloud_deep_in_a_tree(project):
    inner = scaled(
        scaling_group(nested("disk.yaml", net=ref("net")), 0), net=resource("Neutron::Net")
    )
    disk = stack(
        parameters={"net": {"type": "string"}},
        port=resource("Neutron::Port", network={"get_param": "net"}),
    )
    given = files(inner=inner, disk=disk)
    outer = stack(
        outer=group(1, nested("inner.yaml")), outputs={"size": attr("outer", "resource.0.size")}
    )
    project.up(outer, files=given)
    assert scale(project, "outer/0/more") == 1
    assert sorted(kind for kind, _ in project.leftovers()).count("ports") == 1
    assert project.up(outer, files=given).writes == []


def test_a_policy_that_names_no_group_says_so(project):
    project.up(stack(p=policy(1, of="nothing")))
    with pytest.raises(WrongState, match="names no scaling group"):
        project.with_root(lambda stacks, root: Actions(stacks).signal(root, "p", None))


def test_members_roll_one_at_a_time_by_default_and_oldest_first(project):
    names = project.up(scaled(scaling_group(SLOW, 2))).outputs["members"]
    updated = project.up(scaled(scaling_group(probe(wait_secs=10, value="new"), 2)))
    assert list(rounds(updated, "UPDATE").values()) == [{name} for name in names]


def test_a_rolling_update_keeps_min_in_service_with_a_spare(project):
    def template(text):
        rolling = {"min_in_service": 1, "pause_time": 5}
        return scaled(scaling_group(probe(wait_secs=10, value=text), rolling_updates=rolling))

    before = project.up(template("old")).outputs
    updated = project.up(template("new"))
    (spare,) = rounds(updated, "CREATE")[0]
    assert rounds(updated, "UPDATE") == {10: set(before["members"])}
    assert (rounds(updated, "DELETE"), updated.outputs) == ({20: {spare}}, before)
