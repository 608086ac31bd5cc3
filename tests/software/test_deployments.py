"""When a deployment runs, what its guest is given, and what becomes of the answer."""

import pytest

from tests.cloud.nova_helpers import server
from tests.software.helpers import (
    EVERY_ACTION,
    FAILURE,
    SUCCESS,
    config,
    deploying,
    deployment,
    inputs,
    records,
    signal,
)
from tests.support.templates import attr, ref, resource, value


def test_a_guest_gets_the_config_with_its_inputs_and_its_answer_becomes_attributes(project, guests):
    declared = [
        {"name": "port", "type": "Number", "default": "80"},
        {"name": "user", "default": "www"},
        {"name": "unset"},
    ]
    names = ("deploy_stdout", "deploy_stderr", "deploy_status_code", "url", "unanswered")
    guests.answer = lambda derived: SUCCESS | {"url": "http://x", "undeclared": 1}
    made = project.up(
        deploying(
            {name: attr("job", name) for name in (*names, "undeclared")},
            config=config(
                inputs=declared, outputs=[{"name": "url"}, {"name": "unanswered"}], options={"a": 1}
            ),
            job=deployment(name="10_web", input_values={"user": "app", "extra": [1]}),
        )
    )

    (derived,) = guests.ran
    given = inputs(derived)
    assert "/v1/signal/arn%3Aopenstack%3Aheat%3A" in given.pop("deploy_signal_id")
    assert given == {
        "port": 80,
        "user": "app",
        "unset": "",
        "extra": [1],
        "deploy_server_id": made.ids["box"],
        "deploy_action": "CREATE",
        "deploy_stack_id": f"{project.name}/{made.view.stack.id}",
        "deploy_resource_name": "job",
        "deploy_signal_transport": "CFN_SIGNAL",
        "deploy_signal_verb": "POST",
    }
    assert [derived[key] for key in ("name", "group", "config", "options")] == [
        "10_web",
        "script",
        "install",
        {"a": 1},
    ]
    assert [made.outputs[name] for name in names] == ["done\n", "", 0, "http://x", None]
    assert "has no attribute 'undeclared'" in made.output_errors["undeclared"]

    project.down()
    assert records(project) == ([], [])


def test_it_runs_on_each_action_that_it_names(project, guests):
    def template(text):
        return deploying(config=config(text), job=deployment(actions=EVERY_ACTION))

    first = project.up(template("one"))
    project.up(template("one"))
    assert project.up(template("two")).ids["job"] == first.ids["job"]
    for action in ("SUSPEND", "RESUME", "CHECK", "SUSPEND", "RESUME"):
        project.act(action)
    project.down()
    assert guests.actions == ["CREATE", "UPDATE", *["SUSPEND", "RESUME"] * 2, "DELETE"]
    assert guests.texts == ["one", *["two"] * 6]
    assert len({inputs(derived)["deploy_signal_id"] for derived in guests.ran}) == 7


@pytest.mark.parametrize("action", ["CREATE", "UPDATE", "DELETE"])
def test_it_runs_on_no_other_action(project, guests, action):
    for number in (1, 2):
        project.up(deploying(job=deployment(actions=[action], input_values={"n": number})))
    project.act("SUSPEND")
    project.act("RESUME")
    project.down()
    assert guests.actions == [action]
    assert inputs(guests.ran[0])["n"] == (1 if action == "CREATE" else 2)


def test_what_reads_its_output_follows_an_update(project, guests):
    guests.answer = lambda derived: {"deploy_stdout": inputs(derived)["word"]}

    def template(word):
        return deploying(
            {"copy": attr("copy", "value")},
            job=deployment(input_values={"word": word}),
            copy=value(attr("job", "deploy_stdout")),
        )

    assert [project.up(template(word)).outputs["copy"] for word in "ab"] == ["a", "b"]


def test_a_failure_says_why_and_the_next_update_runs_it_again(project, guests):
    template = deploying(job=deployment(actions=["CREATE", "DELETE"]))
    guests.answer = lambda derived: FAILURE
    failed = project.up(template, fails=True)
    assert failed.reason.endswith(
        "Deployment to server failed: deploy_status_code : Deployment exited with non-zero "
        "status code: 3. Its deploy_stderr ends: no disk"
    )
    ((record,), _) = records(project)
    assert (record.state["status"], record.state["output_values"]) == ("FAILED", FAILURE)

    guests.answer = lambda derived: SUCCESS
    assert project.up(template).ids["job"] == failed.ids["job"]
    # A replacement would run the failed one's DELETE last, and so undo its own work.
    assert guests.actions == ["CREATE", "CREATE"]


def test_an_error_output_fails_it(project, guests):
    guests.answer = lambda derived: SUCCESS | {"trouble": "no licence"}
    outputs = [{"name": "trouble", "error_output": True}]
    failed = project.up(deploying(config=config(outputs=outputs)), fails=True)
    assert failed.reason.endswith("Deployment to server failed: trouble : no licence")


def test_a_secret_that_a_guest_echoes_stays_out_of_the_reason(project, guests):
    guests.answer = lambda derived: FAILURE | {"deploy_stderr": f"bad {inputs(derived)['key']}"}
    template = deploying(job=deployment(input_values={"key": {"get_param": "key"}}))
    template["parameters"] = {"key": {"type": "string", "hidden": True}}
    failed = project.up(template, {"key": "hunter2-hunter2"}, fails=True)
    assert failed.reason.endswith("ends: bad ******")
    assert not [event for event in failed.events if "hunter2" in event.reason]


def test_a_failed_update_is_rolled_back_by_running_the_old_config(project, guests):
    guests.answer = lambda derived: FAILURE if derived["config"] == "bad" else SUCCESS
    project.create(deploying(config=config("good")))
    project.update(deploying(config=config("bad")), rollback=True, fails=None)
    assert f"{project.view().stack.action}_{project.view().stack.status}" == "ROLLBACK_COMPLETE"
    assert guests.texts == ["good", "bad", "good"]


def test_an_input_with_replace_on_change_replaces_it(project, guests):
    def template(**values):
        declared = [{"name": "cluster", "replace_on_change": True}, {"name": "size"}]
        return deploying(
            config=config(inputs=declared),
            job=deployment(actions=EVERY_ACTION, input_values=values),
        )

    first = project.up(template(cluster="a", size=1))
    assert project.up(template(cluster="a", size=2)).ids["job"] == first.ids["job"]
    replaced = project.up(template(cluster="b", size=2))
    assert replaced.ids["job"] != first.ids["job"]
    assert [step.cause for step in replaced.steps if step.verb == "replace"] == [
        "its input cluster changed"
    ]
    assert guests.actions == ["CREATE", "UPDATE", "CREATE", "DELETE"]
    assert [inputs(derived)["cluster"] for derived in guests.ran] == list("aaba")


def test_with_no_signal_nothing_is_waited_for(project):
    made = project.up(
        deploying(
            {"out": attr("job", "deploy_stdout")}, job=deployment(signal_transport="NO_SIGNAL")
        )
    )
    (record,), configs = records(project)
    (derived,) = [one.document() for one in configs if one.id == record.config_id]
    assert (record.id, record.state["status"]) == (made.ids["job"], "COMPLETE")
    assert "deploy_signal_id" not in inputs(derived)
    assert made.outputs == {"out": None}


def test_a_structured_deployment_fills_in_its_inputs(project, guests):
    data = {
        "a": [{"get_input": "given"}, {"get_input": "missing"}],
        "b": {"action": {"get_input": "deploy_action"}, "own": {"mine": "given"}},
        "c": {"get_input": "given", "beside": 1},
    }
    made = project.up(
        deploying(
            {"config": attr("config", "config")},
            config=resource("Heat::StructuredConfig", config=data),
            job=deployment("Structured", input_values={"given": {"x": 1}}),
            other=deployment(
                "Structured", input_key="mine", input_values={"given": 2}, after=["job"]
            ),
        )
    )
    assert made.outputs == {"config": data}
    assert guests.texts == [
        {**data, "a": [{"x": 1}, None], "b": {"action": "CREATE", "own": {"mine": "given"}}},
        {**data, "b": {"action": {"get_input": "deploy_action"}, "own": 2}},
    ]


def test_a_strict_deployment_fails_at_once_for_a_missing_input(project, guests):
    template = deploying(
        config=resource("Heat::StructuredConfig", config={"a": {"get_input": "missing"}}),
        job=deployment("Structured", input_values_validate="STRICT", actions=["DELETE"]),
    )
    assert "asks for the input 'missing'" in project.up(template, fails=True).reason
    assert guests.ran == []


def test_a_component_runs_on_the_actions_of_its_configs(project, guests):
    steps = [
        {"actions": ["CREATE"], "config": "install", "tool": "script"},
        {"actions": ["SUSPEND", "DELETE"], "config": "stop", "tool": "script"},
    ]
    for number in (1, 2):
        made = project.up(
            deploying(
                {"config": attr("config", "config")},
                config=resource("Heat::SoftwareComponent", configs=steps),
                job=deployment(input_values={"n": number}),
            )
        )
    project.act("SUSPEND")
    project.act("RESUME")
    project.down()
    assert guests.actions == ["CREATE", "SUSPEND", "DELETE"]
    assert (guests.ran[0]["group"], guests.texts[0]) == ("component", {"configs": steps})
    assert made.outputs == {"config": steps}


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ({"job": deployment(signal_transport="ZAQAR_SIGNAL")}, "Use CFN_SIGNAL, HEAT_SIGNAL"),
        ({"box": server()}, "user_data_format should be set to SOFTWARE_CONFIG"),
        ({"box": resource("Heat::DeployedServer", metadata={"a": 1})}, "metadata has no effect"),
        ({"job": deployment(actions=["REBOOT"])}, "REBOOT"),
        (
            {"box": resource("Heat::DeployedServer", software_config_transport="ZAQAR_MESSAGE")},
            "ZAQAR_MESSAGE is not supported",
        ),
        (
            {"config": resource("Heat::SoftwareComponent", configs=[{"tool": "a"}, {"tool": "b"}])},
            "more than one configuration for the same action",
        ),
    ],
)
def test_what_cannot_work_is_refused(project, resources, message):
    assert message in project.refusal(deploying(**resources))


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ({"job": deployment(config="#!/bin/sh")}, "not the id of one of the project's software"),
        ({"config": config(group="component")}, "must be a map whose 'configs'"),
    ],
)
def test_a_config_that_cannot_be_deployed_fails_it(project, resources, message):
    assert message in project.up(deploying(**resources), fails=True).reason


def test_an_adopted_deployment_keeps_its_outputs_and_does_not_run_again(project, guests):
    template = deploying(
        {"out": attr("job", "deploy_stdout"), "server": ref("box")},
        job=deployment(actions=["CREATE", "UPDATE", "DELETE"]),
    )
    made = project.up(template)
    assert project.adopt(template, project.abandon()).outputs == made.outputs
    project.up(template)
    project.down()
    assert guests.actions == ["CREATE", "DELETE"]
    assert records(project) == ([], [])


def test_an_update_to_a_config_that_does_not_exist_is_refused(project, guests):
    project.up(deploying())
    assert "not the id of one" in project.refusal(deploying(job=deployment(config="x")))


def test_a_long_complaint_stays_out_of_the_reason(project, guests):
    guests.answer = lambda derived: FAILURE | {"deploy_stderr": "x" * 900_000}
    assert project.up(deploying(), fails=True).reason.endswith("ends: (900000 characters)")


def test_defaults_have_the_values_that_heat_gives_them(project, guests):
    kinds = ["String", "Number", "CommaDelimitedList", "Json", "Boolean"]
    cases = [
        *zip(kinds, [None] * 5, ["", 0, [], {}, False], strict=True),
        ("String", 5, "5"),
        ("Number", "5", 5),
        ("Number", "", ""),
        ("CommaDelimitedList", "a,b", ["a", "b"]),
        ("Json", '{"a":1}', '{"a":1}'),
        ("Boolean", "true", True),
    ]
    declared = [
        {"name": f"i{n}", "type": kind, "default": default}
        for n, (kind, default, _) in enumerate(cases)
    ]
    project.up(deploying(config=config(inputs=declared)))
    given = [one["value"] for one in guests.ran[0]["inputs"][: len(cases)]]
    assert repr(given) == repr([wanted for _, _, wanted in cases])


def test_a_second_answer_does_not_undo_a_failure(project, guests):
    guests.answer = lambda derived: FAILURE
    failed = project.up(deploying(), fails=True)
    project.run(lambda process: signal(process, failed.view.stack.id, failed.ids["job"], SUCCESS))
    guests.answer = lambda derived: SUCCESS
    project.up(deploying())
    assert guests.actions == ["CREATE", "CREATE"]


def test_a_server_id_that_is_one_of_novas_routes_is_no_server_there(project, guests):
    job = deployment(server="detail", actions=["CREATE", "DELETE"])
    project.up(deploying(box=server(), job=job))
    assert guests.actions == ["CREATE"]
