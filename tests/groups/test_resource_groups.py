"""OS::Heat::ResourceGroup and OS::Heat::ResourceChain."""

import pytest

from tests.support.groups import group, killed_after, rounds
from tests.support.process import Crashed
from tests.support.templates import attr, files, nested, param, probe, resource, stack, value
from tests.support.together import up

NOTHING = resource("Heat::None")
MEMBERS = {"members": attr("g", "refs_map"), "removed": attr("g", "removed_rsrc_list")}


def without(count, *entries, mode=None, of=NOTHING, **more):
    policies = [{"resource_list": list(entries)}]
    made = group(count, of, removal_policies=policies, removal_policies_mode=mode)
    return stack(g=made, outputs=MEMBERS, **more)


def test_every_form_of_attribute(project):
    forms = {
        "refs": ["refs"],
        "one_ref": ["refs", 1],
        "refs_map": ["refs_map"],
        "by_name": ["attributes", "value", "n"],
        "listed": ["value", "n"],
        "member": ["resource.1"],
        "of_member": ["resource.1.value", "n"],
        "removed": ["removed_rsrc_list"],
    }
    outputs = {name: attr("g", *path) for name, path in forms.items()}
    result = project.up(stack(g=group(2, value({"n": "n%index%"})), outputs=outputs))
    made = {event.path: event.physical_id for event in result.events}
    first, second = made["g/0"], made["g/1"]
    assert result.outputs == {
        "refs": [first, second],
        "one_ref": second,
        "refs_map": {"0": first, "1": second},
        "by_name": {"0": "n0", "1": "n1"},
        "listed": ["n0", "n1"],
        "member": second,
        "of_member": "n1",
        "removed": [],
    }


def test_members_are_listed_by_number_and_not_by_spelling(project):
    result = project.up(stack(g=group(12, value("%index%")), outputs={"all": attr("g", "value")}))
    assert result.outputs["all"] == [str(n) for n in range(12)]


def test_a_group_within_a_group_has_an_index_of_its_own(project):
    inner = group(2, value("%index%-%j%"), index_var="%j%")
    result = project.up(stack(g=group(2, inner), outputs={"all": attr("g", "value")}))
    assert result.outputs["all"] == [["0-0", "0-1"], ["1-0", "1-1"]]


def test_a_value_that_looks_like_a_function_stays_data(project):
    template = stack(
        parameters={"given": {"type": "json", "default": {"get_file": "secrets"}}},
        g=group(1, value({"get_param": "given"})),
        outputs={"all": attr("g", "value")},
    )
    assert project.up(template).outputs["all"] == [{"get_file": "secrets"}]


def test_a_count_that_only_the_run_can_tell(project):
    template = stack(
        n=value(3), g=group(attr("n", "value"), value("x")), outputs={"all": attr("g", "value")}
    )
    assert project.up(template).outputs["all"] == ["x"] * 3


def test_a_count_of_0_switches_invalid_members_off(project):
    result = project.up(stack(g=group(0, probe(nonsense=1)), outputs={"all": attr("g", "output")}))
    assert result.outputs == {"all": []}


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (group(1, probe(nonsense=1)), "Unknown property 'nonsense'"),
        (group(1, resource("No::Such")), "OS::No::Such"),
        (group(-1, NOTHING), "must be at least 0"),
        (group(10_000, value("%index%" * 10_000)), "with a definition of this size"),
        (group(10**9, NOTHING), "at most 10000 members"),
        (group(1, NOTHING, update_policy={"batch_create": {"max_batch_size": 0}}), "at least 1"),
        (resource("Heat::ResourceChain", resources=["OS::No::Such"]), "OS::No::Such"),
    ],
)
def test_a_bad_group_is_refused_before_anything_is_made(project, made, message):
    assert message in project.refusal(stack(g=made))


def test_growing_and_shrinking_touch_only_the_end(project):
    before = project.up(without(2)).outputs["members"]
    grown = project.up(without(4))
    assert (rounds(grown, "CREATE"), rounds(grown, "UPDATE")) == ({0: {"2", "3"}}, {})
    assert project.up(without(2)).outputs["members"] == before


def test_a_removed_index_stays_removed_and_a_higher_one_makes_up_the_count(project):
    before = project.up(without(3)).outputs["members"]
    project.up(without(3, 1))
    after = project.up(without(3)).outputs
    assert (list(after["members"]), after["removed"]) == (["0", "2", "3"], ["1"])
    assert after["members"]["2"] == before["2"]


def test_in_the_mode_update_an_index_comes_back_once_it_is_not_listed(project):
    first = project.up(without(3)).outputs["members"]["0"]
    project.up(without(2, first, "1", mode="update"))
    after = project.up(without(3, first, mode="update")).outputs
    assert (list(after["members"]), after["removed"]) == (["1", "2", "3"], ["0"])


def test_a_nested_template_is_removed_by_its_stack_id_output(project):
    node = stack(parameters={"n": {"type": "string"}}, outputs={"OS::stack_id": {"get_param": "n"}})
    given, of = files(node=node), nested("node.yaml", n="node-%index%")
    project.up(without(3, of=of), files=given)
    after = project.up(without(2, "node-0", "unheard of", of=of), files=given).outputs
    assert after == {"members": {"1": "node-1", "2": "node-2"}, "removed": ["0"]}


@pytest.mark.parametrize("mode", ["append", "update"])
def test_a_removal_survives_a_rollback(project, mode):
    before = project.up(without(2, mode=mode)).outputs["members"]
    broken = without(2, "0", mode=mode, last=probe(fail=True, after=["g"]))
    project.update(broken, rollback=True, fails=None)
    assert project.view().stack.action == "ROLLBACK"
    after = project.up(without(2, mode=mode)).outputs
    assert (list(after["members"]), after["members"]["1"]) == (["1", "2"], before["1"])


def test_a_preview_shows_a_removal_and_does_not_make_it(project):
    project.up(without(2))
    project.plan(without(2, "0"))
    assert project.up(without(2)).outputs["removed"] == []


def in_turns(count, text, **policies):
    return stack(g=group(count, probe(value=text, wait_secs=10), update_policy=policies))


def test_batch_create_takes_turns_at_first_and_not_when_growing(project):
    batches = {"max_batch_size": 2, "pause_time": 5}
    created = project.up(in_turns(5, "a", batch_create=batches))
    assert rounds(created, "CREATE") == {0: {"0", "1"}, 15: {"2", "3"}, 30: {"4"}}
    grown = project.up(in_turns(8, "a", batch_create=batches))
    assert rounds(grown, "CREATE") == {0: {"5", "6", "7"}}


def test_batch_create_still_takes_turns_after_a_crash(project):
    template = in_turns(4, "a", batch_create={})
    with pytest.raises(Crashed):
        project.run(killed_after(15, up(project, template)))
    began = rounds(project.resume(), "CREATE")
    assert [names for names in began.values() if names != {"1"}] == [{"2"}, {"3"}]


def test_a_rolling_update_goes_from_the_highest_index_down(project):
    rolling = {"max_batch_size": 2, "pause_time": 5}
    project.up(in_turns(5, "a", rolling_update=rolling))
    updated = project.up(in_turns(5, "b", rolling_update=rolling))
    assert rounds(updated, "UPDATE") == {0: {"3", "4"}, 15: {"1", "2"}, 30: {"0"}}
    started = project.clock()
    project.up(in_turns(5, "b", rolling_update=rolling))
    assert project.clock() - started < 1


def test_min_in_service_is_kept_up_by_spares_that_go_afterwards(project):
    rolling = {"max_batch_size": 2, "min_in_service": 2}
    project.up(in_turns(3, "a", rolling_update=rolling))
    updated = project.up(in_turns(3, "b", rolling_update=rolling))
    assert rounds(updated, "CREATE") == {0: {"3"}}
    assert rounds(updated, "UPDATE") == {10: {"1", "2"}, 20: {"0"}}
    assert rounds(updated, "DELETE") == {30: {"3"}}


def test_members_that_join_or_leave_count_as_in_service(project):
    rolling = {"min_in_service": 2}
    project.up(in_turns(2, "a", rolling_update=rolling))
    grown = project.up(in_turns(3, "b", rolling_update=rolling))
    assert (rounds(grown, "CREATE"), rounds(grown, "UPDATE")) == (
        {0: {"2"}},
        {10: {"1"}, 20: {"0"}},
    )
    shrunk = project.up(in_turns(2, "c", rolling_update=rolling))
    assert (rounds(shrunk, "CREATE"), rounds(shrunk, "DELETE")) == ({}, {20: {"2"}})


def test_a_failing_batch_leaves_the_rest_as_they_were(project):
    def template(**properties):
        return stack(g=group(3, probe(**properties), update_policy={"rolling_update": {}}))

    project.up(template())
    failed = project.up(template(fail=True), fails=True)
    assert rounds(failed, "UPDATE") == {0: {"2"}}
    assert "g/2" in failed.reason


def test_a_rolling_update_that_was_killed_keeps_its_spare_and_its_order(project):
    rolling = {"min_in_service": 3}
    project.up(in_turns(3, "a", rolling_update=rolling))
    with pytest.raises(Crashed):
        project.run(killed_after(25, up(project, in_turns(3, "b", rolling_update=rolling))))
    resumed = project.resume()
    assert (rounds(resumed, "CREATE"), rounds(resumed, "DELETE").popitem()[1]) == ({}, {"3"})
    ends = [(e.path, e.action) for e in resumed.events if e.status == "COMPLETE" and "/" in e.path]
    assert ends == [("g/1", "UPDATE"), ("g/0", "UPDATE"), ("g/3", "DELETE")]


def test_a_rolling_replacement_of_templates_never_has_more_than_a_batch_extra(project):
    node = stack(
        parameters={"n": {"type": "string"}},
        vm=probe(update_replace_value=param("n"), wait_secs=10),
    )

    def template(text):
        return stack(g=group(2, nested("node.yaml", n=text), update_policy={"rolling_update": {}}))

    project.up(template("a"), files=files(node=node))
    events = project.up(template("b"), files=files(node=node)).events
    ends = [f"{e.action} {e.path}" for e in events if e.status == "COMPLETE" and "vm" in e.path]
    assert ends == ["CREATE g/1/vm", "DELETE g/1/vm", "CREATE g/0/vm", "DELETE g/0/vm"]


def test_a_secret_stays_secret_through_a_group(project):
    template = stack(
        parameters={"key": {"type": "string", "hidden": True}},
        g=group(1, value({"list_join": ["-", [param("key"), "%index%"]]})),
        outputs={"all": attr("g", "value"), "removed": attr("g", "removed_rsrc_list")},
    )
    found = project.up(template, {"key": "hunter2"}).view.stack.outputs
    assert (found["all"].value.data, found["all"].value.secret) == (["hunter2-0"], True)
    assert not found["removed"].value.secret


@pytest.mark.parametrize(
    ("concurrent", "began"), [(None, {0: {"0"}, 10: {"1"}}), (True, {0: {"0", "1"}})]
)
def test_a_chain_goes_in_order_unless_it_is_concurrent(project, concurrent, began):
    chain = resource(
        "Heat::ResourceChain",
        resources=["OS::Heat::TestResource"] * 2,
        resource_properties={"wait_secs": 10, "value": "v"},
        concurrent=concurrent,
    )
    outputs = {
        "listed": attr("g", "output"),
        "by_name": attr("g", "attributes", "output"),
        "one": attr("g", "resource.1.output"),
    }
    result = project.up(stack(g=chain, outputs=outputs))
    assert rounds(result, "CREATE") == began
    assert result.outputs == {"listed": ["v", "v"], "by_name": {"0": "v", "1": "v"}, "one": "v"}


def test_a_chain_keeps_the_members_whose_type_stays(project):
    def chain(*types):
        made = resource("Heat::ResourceChain", resources=[f"OS::Heat::{name}" for name in types])
        return project.up(stack(g=made, outputs={"refs": attr("g", "refs")})).outputs["refs"]

    before, after = chain("None", "None"), chain("None", "RandomString", "None")
    assert (after[0], len(after)) == (before[0], 3)
    assert before[1] not in after
