"""The one loop: what it creates, changes and deletes, and in what order."""

import pytest

from tests.support.process import Crashed
from tests.support.templates import attr, net, probe, ref, resource, stack, value


def story(result):
    return [f"{e.path} {e.action}_{e.status}" for e in result.events if e.path]


def time_of(result, path, status):
    return next(
        e.time for e in result.events if (e.path, f"{e.action}_{e.status}") == (path, status)
    )


def test_a_resource_starts_when_its_own_dependencies_are_ready_not_when_a_layer_is(project):
    result = project.up(
        stack(
            slow=probe(wait_secs=100),
            quick=probe(wait_secs=1),
            follower=probe(wait_secs=1, after=["quick"]),
        )
    )
    started = time_of(result, "slow", "CREATE_IN_PROGRESS")
    assert time_of(result, "follower", "CREATE_COMPLETE") - started == pytest.approx(2, abs=0.01)


def test_an_unchanged_template_completes_without_touching_any_resource(project):
    template = stack(
        a=value(1), b=value(attr("a", "value")), n=net(), outputs={"b": attr("b", "value")}
    )
    project.up(template)
    before = project.commits
    again = project.up(template)
    assert (again.status, story(again), again.writes) == ("UPDATE_COMPLETE", [], [])
    assert again.outputs == {"b": 1}
    assert project.commits - before <= 7


def test_a_change_reaches_only_what_resolves_differently(project):
    def template(text):
        return stack(
            source=value(text),
            user=probe(value=attr("source", "value")),
            bystander=probe(after=["source"]),
        )

    project.up(template("a"))
    result = project.up(template("b"))
    assert {e.path for e in result.events if e.path} == {"source", "user"}


def test_one_and_true_are_different_values(project):
    project.up(stack(v=value(1)))
    result = project.up(stack(v=value(True), outputs={"v": attr("v", "value")}))
    assert result.outputs["v"] is True


def test_a_replacement_is_made_first_and_the_old_one_goes_last(project):
    def template(salt):
        return stack(a=probe(update_replace_value=salt), b=probe(value=ref("a")))

    before = project.up(template("1"))
    after = project.up(template("2"))
    assert story(after) == [
        "a CREATE_IN_PROGRESS",
        "a CREATE_COMPLETE",
        "b UPDATE_IN_PROGRESS",
        "b UPDATE_COMPLETE",
        "a DELETE_IN_PROGRESS",
        "a DELETE_COMPLETE",
    ]
    assert after.ids["a"] != before.ids["a"]
    assert "update_replace_value changed" in after.events[1].reason


def test_a_change_of_type_replaces(project):
    project.up(stack(thing=net()))
    result = project.up(stack(thing=value(1)))
    assert [(step.verb, bool(step.destroys)) for step in result.steps] == [("replace", True)]
    assert not project.leftovers()


def test_delete_follows_the_recorded_edges_in_reverse(project):
    project.up(stack(a=probe(), b=probe(after=["a"]), c=probe(after=["b"])))
    project.up(stack(a=probe(after=["b"]), b=probe(after=["c"]), c=probe()))
    gone = [line.split()[0] for line in story(project.down()) if line.endswith("COMPLETE")]
    assert gone == ["a", "b", "c"]


def test_delete_copes_with_the_cycle_that_an_unfinished_update_recorded(project):
    project.up(stack(a=probe(), b=probe(after=["a"])))
    project.up(stack(a=probe(after=["b"], value="x"), b=probe(value="x", fail=True)), fails=True)
    project.up(stack(a=probe(fail=True, after=["c"]), b=probe(after=["a"]), c=probe()), fails=True)
    assert project.down().view.resources == []


def test_a_failure_stops_dependants_lets_others_settle_and_names_its_line(project):
    result = project.up(
        """
        resources:
          under_way: {type: OS::Heat::TestResource, properties: {wait_secs: 20}}
          broken: {type: OS::Heat::TestResource, properties: {fail: true, wait_secs: 1}}
          dependant: {type: OS::Heat::TestResource, depends_on: broken}
        """,
        fails=True,
    )
    assert result.statuses == {
        "under_way": "CREATE_COMPLETE",
        "broken": "CREATE_FAILED",
        "dependant": "INIT_COMPLETE",
    }
    assert result.reason.startswith(
        "Resource CREATE failed: broken (template.yaml:5): Test resource"
    )


def test_going_back_after_a_failed_replacement_keeps_the_original(project):
    original = stack(a=probe(update_replace_value="1"))
    before = project.up(original)
    project.up(stack(a=probe(update_replace_value="2", fail=True)), fails=True)
    assert project.up(original).ids == before.ids


def test_going_back_keeps_the_original_even_when_its_replacement_was_ready(project):
    original = stack(a=probe(update_replace_value="1"))
    before = project.up(original)
    project.up(
        stack(a=probe(update_replace_value="2"), b=probe(fail=True, after=["a"])), fails=True
    )
    assert project.up(original).ids == before.ids


def test_going_back_undoes_an_update_whose_outcome_was_unknown(project):
    network = project.up(stack(n=net(name="old"))).ids["n"]
    project.faults.crash_after("PUT .*networks")
    with pytest.raises(Crashed):
        project.up(stack(n=net(name="new")))
    project.up(stack(n=net(name="old")))
    assert project.get("neutron", "networks", network)["network"]["name"] == "old"


def test_a_value_that_turns_out_bad_during_the_run_fails_its_resource(project):
    template = stack(a=value("soon"), b=probe(wait_secs=attr("a", "value")))
    result = project.up(template, fails=True)
    assert result.statuses["b"] == "CREATE_FAILED"
    assert "'wait_secs' must be a number" in result.reason


def test_a_time_out_says_what_was_waited_for(project):
    result = project.up(stack(a=probe(wait_secs=500)), timeout_s=60, fails=True)
    assert "a (template.yaml): Timed out after 60 s, having waited 60 s for a" in result.reason
    assert result.statuses == {"a": "CREATE_FAILED"}


def test_a_broken_output_fails_only_itself(project):
    broken = {"list_join": [",", attr("v", "value")]}
    result = project.up(stack(v=value(7), outputs={"good": attr("v", "value"), "broken": broken}))
    assert result.outputs == {"good": 7, "broken": None}
    assert list(result.output_errors) == ["broken"]


def test_a_chain_of_thousands_needs_no_recursion_and_few_commits(project):
    chain = {f"v{n}": value(attr(f"v{n - 1}", "value") if n else "start") for n in range(2000)}
    result = project.up(stack(outputs={"end": attr("v1999", "value")}, **chain))
    assert result.outputs == {"end": "start"}
    assert project.commits < 1000


def test_an_immutable_parameter_cannot_change(project):
    template = stack(parameters={"p": {"type": "string", "immutable": True}})
    project.up(template, {"p": "a"})
    project.up(template, {"p": "a"})
    assert "'p' is immutable" in project.refusal(template, {"p": "b"})


def test_a_condition_turning_false_deletes_the_resource(project):
    template = stack(parameters={"wanted": {"type": "boolean"}}, n=net())
    template["resources"]["n"]["condition"] = {"get_param": "wanted"}
    project.up(template, {"wanted": "true"})
    assert project.up(template, {"wanted": "false"}).ids == {}
    assert not project.leftovers()


def test_metadata_is_resolved_and_changes_without_touching_the_object(project):
    def template(text):
        return stack(v=value(text), n={**net(), "metadata": {"from": attr("v", "value")}})

    project.up(template("a"))
    result = project.up(template("b"))
    assert {one.path: one.metadata for one in result.view.resources}["n"] == {"from": "b"}
    assert result.writes == []


class TestObjectsThatOutliveTheStack:
    def remove_later(self, project, network):
        project.afterwards(lambda: project.call("neutron", "DELETE", "networks", network))

    def test_retain(self, project):
        network = project.up(stack(n=net(policy="Retain"))).ids["n"]
        self.remove_later(project, network)
        project.down()
        assert project.get("neutron", "networks", network)

    def test_retain_holds_though_the_update_that_added_it_failed_first(self, project):
        network = project.up(stack(n=net())).ids["n"]
        self.remove_later(project, network)
        project.up(stack(a=probe(fail=True), n=net(policy="Retain", after=["a"])), fails=True)
        project.down()
        assert project.get("neutron", "networks", network)

    def test_an_external_object_is_read_but_never_written(self, project):
        body = {"network": {"name": "theirs"}}
        network = project.call("neutron", "POST", "networks", body=body)["network"]["id"]
        self.remove_later(project, network)
        external = {**net(name="ignored"), "external_id": network}
        result = project.up(stack(n=external, outputs={"name": attr("n", "name"), "id": ref("n")}))
        assert result.outputs == {"name": "theirs", "id": network}
        assert result.writes + project.down().writes == []

    def test_external_id_lets_go_of_an_object_that_the_stack_made(self, project):
        network = project.up(stack(n=net())).ids["n"]
        self.remove_later(project, network)
        result = project.up(stack(n={**net(), "external_id": network}))
        assert not any(step.destroys for step in result.steps)
        project.down()
        assert project.get("neutron", "networks", network)

    def test_an_object_that_is_both_made_and_referred_to_is_deleted(self, project):
        network = project.up(stack(n=net())).ids["n"]
        project.up(stack(n=net(), same={**net(), "external_id": network}))
        project.down()
        assert project.get("neutron", "networks", network) is None

    def test_an_external_id_must_exist(self, project):
        missing = stack(n={**net(), "external_id": "9a4c6c1e-0000-4000-8000-000000000000"})
        assert "There is no OS::Neutron::Net" in project.refusal(missing)


class TestNamesAndAttributes:
    def test_a_name_keeps_its_meaning_while_the_template_does(self, project):
        def network_named_blue():
            body = {"network": {"name": "blue"}}
            network = project.call("neutron", "POST", "networks", body=body)["network"]["id"]
            project.afterwards(lambda: project.call("neutron", "DELETE", "networks", network))
            return network

        first = network_named_blue()
        template = stack(port=resource("Neutron::Port", network="blue"))
        project.up(template)
        project.call("neutron", "PUT", "networks", first, body={"network": {"name": "retired"}})
        network_named_blue()
        assert project.up(template).writes == []
        assert project.up(stack(port=resource("Neutron::Port", network=first))).writes == []

    def test_a_resource_may_name_an_object_that_the_stack_makes(self, project):
        result = project.up(
            stack(
                port=resource("Neutron::Port", network="own"),
                wait=probe(wait_secs=5),
                n=net(name="own", after=["wait"]),
                outputs={"on": attr("port", "network_id")},
            )
        )
        assert result.outputs["on"] == result.ids["n"]

    def test_every_missing_name_is_reported_with_the_template_s_other_errors(self, project):
        text = project.refusal(
            """
            resources:
              vm:
                type: OS::Nova::Server
                properties:
                  image: ciros
                  flavor: m1.tinny
              n: {type: OS::Neutron::Net, properties: {nmae: x}}
            """
        )
        assert "template.yaml:7:14: The cloud has no image 'ciros'. Did you mean 'cirros'?" in text
        assert "Did you mean 'm1.tiny'?" in text
        assert "Unknown property 'nmae'. Did you mean 'name'?" in text

    def test_attributes_are_read_when_needed_and_then_hold_still(self, project):
        template = stack(
            n=net(),
            early=value(attr("n", "subnets")),
            subnet=resource(
                "Neutron::Subnet", network=ref("n"), cidr="10.9.0.0/24", after=["early"]
            ),
            late=value(attr("n", "subnets"), after=["subnet"]),
            outputs={name: attr(name, "value") for name in ("early", "late")},
        )
        first = project.up(template)
        assert first.outputs == {"early": [], "late": [first.ids["subnet"]]}
        again = project.up(template)
        assert (again.outputs, again.steps) == (first.outputs, [])

    def test_attributes_are_read_again_after_something_upstream_changed(self, project):
        def template(*cidrs):
            subnets = {
                f"s{n}": resource("Neutron::Subnet", network=ref("n"), cidr=cidr)
                for n, cidr in enumerate(cidrs)
            }
            seen = value(attr("n", "subnets"), after=list(subnets))
            return stack(n=net(), seen=seen, outputs={"seen": attr("seen", "value")}, **subnets)

        project.up(template("10.9.0.0/24"))
        assert len(project.up(template("10.9.0.0/24", "10.9.1.0/24")).outputs["seen"]) == 2
