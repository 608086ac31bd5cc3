"""The sandbox's servers report to wait handles and answer deployments, with no network."""

import json
import socket

import pytest

from tests.support.templates import attr, files, nested, ref, resource, stack


@pytest.fixture
def project(project, monkeypatch):
    def refuse(*arguments):
        raise AssertionError("a guest made a connection")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    project.has_guests = bool(project.sandbox)
    return project


def server(*script, manner=None, **properties):
    return resource(
        "Nova::Server",
        image="cirros",
        flavor="m1.tiny",
        networks=[{"network": "private"}],
        user_data={"list_join": ["\n", ["#!/bin/sh", *script]]},
        metadata={"lab_guest": manner} if manner else None,
        **properties,
    )


def waiting(count=1, transport=None, **resources):
    return stack(
        {"data": attr("wait", "data")},
        handle=resource("Heat::WaitConditionHandle", signal_transport=transport),
        wait=resource("Heat::WaitCondition", handle=ref("handle"), timeout=20, count=count),
        **resources,
    )


def deploying(manner=None, **properties):
    outputs = [{"name": "word"}, {"name": "size", "type": "Number"}]
    outputs.append({"name": "trouble", "error_output": True})
    return stack(
        {name: attr("run", name) for name in ("word", "size", "deploy_status_code")},
        vm=server(manner=manner, user_data_format="SOFTWARE_CONFIG"),
        config=resource("Heat::SoftwareConfig", config="true", outputs=outputs),
        run=resource(
            "Heat::SoftwareDeployment", server=ref("vm"), config=ref("config"), **properties
        ),
    )


def signals(result):
    return [event for event in result.events if event.action == "SIGNAL"]


NOTIFY = attr("handle", "curl_cli")


@pytest.mark.parametrize(
    ("transport", "way_in", "user_data_format"),
    [
        ("TOKEN_SIGNAL", NOTIFY, "RAW"),
        ("CFN_SIGNAL", attr("handle", "signal"), "HEAT_CFNTOOLS"),
        ("HEAT_SIGNAL", attr("handle", "signal"), "SOFTWARE_CONFIG"),
    ],
)
def test_a_server_reports_once_to_the_handle_in_its_user_data(
    project, transport, way_in, user_data_format
):
    vm = server("# café", way_in, user_data_format=user_data_format)
    template = waiting(transport=transport, vm=vm)
    first = project.up(template)
    assert first.ids["vm"] in first.outputs["data"] and len(signals(first)) == 1
    template["resources"]["pause"] = resource("Heat::Delay", min_wait=2)
    assert signals(project.up(template)) == []


def test_a_server_reports_in_cloudformations_words_to_such_a_handle(project):
    condition = {"Handle": ref("handle"), "Timeout": 20}
    result = project.up(
        stack(
            {"data": attr("wait", "Data")},
            handle={"type": "AWS::CloudFormation::WaitConditionHandle"},
            wait={"type": "AWS::CloudFormation::WaitCondition", "properties": condition},
            vm=server({"list_join": ["'", ["cfn-signal ", ref("handle"), ""]]}),
        )
    )
    assert result.ids["vm"] in result.outputs["data"]


def test_each_mention_by_each_server_counts_once(project):
    servers = {
        "a": server(NOTIFY, NOTIFY),
        "b": server(NOTIFY),
        "c": server(NOTIFY, manner="silent"),
    }
    assert "3 of 4 received" in project.up(waiting(4, **servers), fails=True).reason


def test_a_server_in_a_nested_stack_in_another_region_reports(project):
    far = resource(
        "Heat::Stack", template={"get_file": "inner.yaml"}, context={"region_name": "RegionTwo"}
    )
    given = files(inner=stack(deep=nested("deep.yaml")), deep=waiting(vm=server(NOTIFY)))
    assert len(signals(project.up(stack(far=far), files=given))) == 1


def test_a_guest_can_be_told_to_fail(project):
    result = project.up(waiting(vm=server(NOTIFY, manner="fail")), fails=True)
    assert "WaitConditionFailure: The sandbox's guest was told to fail." in result.reason
    result = project.up(deploying("fail"), name="other", fails=True)
    assert "non-zero status code: 1" in result.reason


def test_addresses_and_credentials_that_are_not_this_stores_reach_nothing(project):
    strangers = [
        "curl http://elsewhere.invalid/v1/waitcondition/arn?AWSAccessKeyId=a&Signature=b",
        "curl http://[broken/v1/waitcondition/a",
        {"list_join": ["", [attr("handle", "token"), "0"]]},
    ]
    assert "0 of 1 received" in project.up(waiting(vm=server(*strangers)), fails=True).reason


@pytest.mark.parametrize("transport", ["CFN_SIGNAL", "HEAT_SIGNAL"])
def test_a_server_answers_its_deployments_on_every_action(project, transport):
    def template(number):
        actions = ["CREATE", "UPDATE", "DELETE"]
        return deploying(signal_transport=transport, actions=actions, input_values={"n": number})

    expected = {"word": "sandbox-word", "size": 0, "deploy_status_code": 0}
    assert project.up(template(1)).outputs == expected
    assert project.up(template(2), timeout_s=10).statuses["run"] == "UPDATE_COMPLETE"
    assert len(signals(project.down(timeout_s=10))) == 1


def test_a_deployment_can_report_to_a_handle(project):
    template = deploying(input_values={"notify": NOTIFY})
    template["resources"] |= waiting()["resources"]
    assert project.up(template).statuses["wait"] == "CREATE_COMPLETE"


def test_the_command_line_finishes_such_a_template_with_no_listener(shell):
    template = deploying()
    template["resources"] |= waiting(other=server(NOTIFY))["resources"]
    shell.write("t.json", json.dumps({"heat_template_version": "wallaby", **template}))
    up = shell.json_here("up", "web", "-t", "t.json", "--cloud", "sandbox")
    assert (up["stack_status"], up["outputs"]["word"]) == ("CREATE_COMPLETE", "sandbox-word")


def test_the_api_finishes_such_a_template(serve):
    api = serve()
    api.sandbox.configure(guests=True)
    template = deploying()
    template["resources"] |= waiting(other=server(NOTIFY))["resources"]
    path = api.create("web", template)
    assert api.http.get(f"{path}/outputs/word").json()["output"]["output_value"] == "sandbox-word"
