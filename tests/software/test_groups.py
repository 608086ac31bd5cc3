"""One config on several servers."""

import pytest

from tests.cloud.nova_helpers import server
from tests.software.helpers import EVERY_ACTION, FAILURE, SUCCESS, config, inputs, records
from tests.support.groups import group
from tests.support.templates import attr, ref, resource, stack

BOXES = {name: resource("Heat::DeployedServer") for name in "abc"}


def fleet(names="ab", kind="SoftwareDeploymentGroup", outputs=None, policy=None, **properties):
    servers = {name: ref(name) for name in names}
    jobs = resource(f"Heat::{kind}", config=ref("config"), servers=servers, **properties)
    jobs |= {"update_policy": policy} if policy else {}
    return stack(outputs, **BOXES, config=config(outputs=[{"name": "disks"}]), jobs=jobs)


def runs(guests):
    given = map(inputs, guests.ran)
    return [f"{one['deploy_action']} {one['deploy_resource_name']}" for one in given]


def test_its_attributes_are_maps_by_the_servers_names(project, guests):
    def answer(derived):
        name = inputs(derived)["deploy_resource_name"]
        return SUCCESS | {"deploy_stdout": name, "disks": [f"{name}0", f"{name}1"]}

    guests.answer = answer
    outputs = {
        "out": attr("jobs", "deploy_stdouts"),
        "codes": attr("jobs", "deploy_status_codes"),
        "errors": attr("jobs", "deploy_stderrs"),
        "disks": attr("jobs", "disks"),
        "one": attr("jobs", "disks", "b", 1),
        "stranger": attr("jobs", "deploy_stdouts", "z"),
    }
    made = project.up(fleet(outputs=outputs))
    assert made.outputs == {
        "out": {"a": "a", "b": "b"},
        "codes": {"a": 0, "b": 0},
        "errors": {"a": "", "b": ""},
        "disks": {"a": ["a0", "a1"], "b": ["b0", "b1"]},
        "one": "b1",
        "stranger": None,
    }
    targets = {inputs(derived)["deploy_server_id"] for derived in guests.ran}
    assert targets == {made.ids["a"], made.ids["b"]}


def test_only_the_servers_that_join_or_leave_run_anything(project, guests):
    project.up(fleet("ab", actions=EVERY_ACTION))
    project.up(fleet("bc", actions=EVERY_ACTION))
    assert runs(guests)[2:] == ["CREATE c", "DELETE a"]
    project.down()
    assert sorted(runs(guests)[4:]) == ["DELETE b", "DELETE c"]
    assert records(project) == ([], [])


@pytest.mark.parametrize("kind", ["Software", "Structured"])
def test_going_from_the_old_name_to_the_new_runs_nothing(project, guests, kind):
    old = project.up(fleet(kind=f"{kind}Deployments"))
    assert project.up(fleet(kind=f"{kind}DeploymentGroup")).ids == old.ids
    assert len(guests.ran) == 2


def test_a_structured_group_fills_in_each_servers_own_values(project, guests):
    template = fleet(kind="StructuredDeploymentGroup", input_key="in", input_values={"n": 1})
    data = {"n": {"in": "n"}, "me": {"in": "deploy_resource_name"}}
    template["resources"]["config"] = resource("Heat::StructuredConfig", config=data)
    project.up(template)
    assert sorted(guests.texts, key=str) == [{"n": 1, "me": "a"}, {"n": 1, "me": "b"}]


def test_batches_take_turns_and_a_failure_spares_the_later_ones(project, guests):
    policy = {"batch_create": {"max_batch_size": 2, "pause_time": 5}, "rolling_update": {}}
    made = project.up(fleet("abc", policy=policy, input_values={"n": 1}))
    began = {e.path: e.time for e in reversed(made.events) if e.path.startswith("jobs/")}
    assert began["jobs/c"] - 5 >= max(began["jobs/a"], began["jobs/b"])
    assert abs(began["jobs/b"] - began["jobs/a"]) < 5

    guests.answer = lambda one: FAILURE if inputs(one)["deploy_resource_name"] == "b" else SUCCESS
    failed = project.up(fleet("abc", policy=policy, input_values={"n": 2}), fails=True)
    assert runs(guests)[3:] == ["UPDATE a", "UPDATE b"]
    assert "jobs/b" in failed.reason
    assert "non-zero status code: 3" in failed.reason


def test_a_secret_input_stays_masked_in_the_members(project, guests):
    guests.answer = lambda derived: FAILURE | {"deploy_stderr": inputs(derived)["key"]}
    template = fleet(input_values={"key": {"get_param": "key"}})
    template["parameters"] = {"key": {"type": "string", "hidden": True}}
    failed = project.up(template, {"key": "hunter2-hunter2"}, fails=True)
    assert "ends: ******" in failed.reason
    assert "hunter2" not in str([(event.reason, event.properties) for event in failed.events])


def test_a_server_that_takes_no_deployments_is_refused(project):
    template = fleet()
    template["resources"]["b"] = server(user_data_format="RAW")
    assert "Resource b's property user_data_format should be set" in project.refusal(template)


@pytest.mark.parametrize(("count", "text", "leaving"), [(1, "old", ["1"]), (2, "new", ["0", "1"])])
def test_a_rolling_group_keeps_a_server_until_its_delete_run(project, guests, count, text, leaving):
    def template(count, text):
        vm = server(user_data_format="SOFTWARE_CONFIG", user_data=text)
        servers = group(count, vm, update_policy={"rolling_update": {"max_batch_size": 1}})
        jobs = resource(
            "Heat::SoftwareDeploymentGroup",
            servers=attr("g", "refs_map"),
            config=ref("config"),
            actions=["DELETE"],
        )
        return stack(config=config(), g=servers, jobs=jobs)

    project.up(template(2, "old"))
    result = project.up(template(count, text))
    assert sorted(runs(guests)) == [f"DELETE {name}" for name in leaving]
    gone = [e.path for e in result.events if (e.action, e.status) == ("DELETE", "COMPLETE")]
    assert all(gone.index(f"jobs/{name}") < gone.index(f"g/{name}") for name in leaving)
