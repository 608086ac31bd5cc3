"""Aodh's alarms, beyond the conformance kit. `tests/tenancy/test_alarms.py` has them go off."""

import json

import pytest

from hotplate.cloud.transport import Response
from hotplate.service.guests import Guests
from tests.support.groups import policy, scaling_group
from tests.support.templates import attr, resource, stack, value

HOOK = "http://127.0.0.1:9/hook?token=open-sesame"
SEARCH = {"=": {"server_group": "web"}}
RULE = "gnocchi_aggregation_by_resources_threshold_rule"


@pytest.fixture
def project(project):
    project.watch("aodh", "alarms", None)
    return project


def busy(**more):
    rule = {"metric": "cpu", "resource_type": "instance", "aggregation_method": "mean"}
    properties = {**rule, "query": json.dumps(SEARCH), "threshold": 80, **more}
    return resource("Aodh::GnocchiAggregationByResourcesAlarm", **properties)


def on_event(**more):
    return resource("Aodh::EventAlarm", **more)


def cloud_watch(**more):
    properties = {
        "MetricName": "MemoryUtilization",
        "Statistic": "Average",
        "Period": "60",
        "EvaluationPeriods": "2",
        "Threshold": "50",
        "ComparisonOperator": "GreaterThanThreshold",
    }
    return {"type": "AWS::CloudWatch::Alarm", "properties": properties | more}


def shown(project, alarm_id):
    return project.get("aodh", "alarms", alarm_id)


def tamper(project, alarm_id, **fields):
    project.call("aodh", "PUT", "alarms", alarm_id, body=shown(project, alarm_id) | fields)


def test_suspending_disables_and_resuming_enables_what_was_enabled(project):
    ids = project.up(stack(on=busy(), off=busy(enabled=False))).ids
    rule = shown(project, ids["on"])[RULE]

    project.act("SUSPEND")
    assert [shown(project, ids[name])["enabled"] for name in ("on", "off")] == [False, False]
    assert project.drift() == {}

    project.act("RESUME")
    assert [shown(project, ids[name])["enabled"] for name in ("on", "off")] == [True, False]
    assert shown(project, ids["on"])[RULE] == rule  # Aodh's test of the project has not piled up.
    tamper(project, ids["on"], enabled=False)
    assert list(project.drift()) == ["on"]


def test_an_update_keeps_the_state_and_what_it_does_not_change(project):
    alarm_id = project.up(stack(alarm=on_event())).ids["alarm"]
    tamper(project, alarm_id, state="alarm", enabled=False)

    project.up(stack(alarm=on_event(severity="critical")))

    after = shown(project, alarm_id)
    assert (after["severity"], after["state"], after["enabled"]) == ("critical", "alarm", False)
    assert after["evaluate_timestamp"]  # Aodh passes over an alarm that has none.


def test_a_property_that_is_removed_goes_back_to_aodhs_default(project):
    given = {"granularity": 300, "comparison_operator": "gt", "description": "Too busy"}
    alarm_id = project.up(stack(alarm=busy(alarm_actions=[HOOK], **given))).ids["alarm"]

    project.up(stack(alarm=busy()))

    after = shown(project, alarm_id)
    assert (after[RULE]["granularity"], after[RULE]["comparison_operator"]) == (60, "eq")
    assert after["alarm_actions"] == []
    assert after["description"].endswith("alarm rule")


def test_drift_in_the_rule_and_the_actions_is_repaired_in_place(project):
    template = stack(alarm=busy(alarm_actions=[HOOK, HOOK, "HTTP://127.0.0.1:9/other#"]))
    alarm_id = project.up(template).ids["alarm"]
    before = shown(project, alarm_id)
    assert project.drift() == {}
    changed = before[RULE] | {"threshold": 5, "query": '{"=": {"server_group": "db"}}'}
    tamper(project, alarm_id, alarm_actions=[HOOK + "-too"], **{RULE: changed})

    report = json.dumps(project.drift())
    assert all(word in report for word in ("threshold", "db", "alarm_actions"))
    assert "sesame" not in report and "created_by_project_id" not in report

    assert project.fix().ids["alarm"] == alarm_id
    after = shown(project, alarm_id)
    assert (after[RULE], {*after["alarm_actions"]}) == (before[RULE], {*before["alarm_actions"]})


def test_an_alarm_that_was_given_another_type_is_replaced(project):
    alarm_id = project.up(stack(alarm=busy())).ids["alarm"]
    other = {"name": "other", "type": "event", "event_rule": {}}
    project.call("aodh", "PUT", "alarms", alarm_id, body=other)

    assert RULE in shown(project, project.fix().ids["alarm"])
    assert shown(project, alarm_id) is None


def test_action_urls_are_secret(project):
    template = stack(alarm=on_event(alarm_actions=[HOOK]), outputs={"all": attr("alarm", "show")})
    made = project.up(template)
    refused = project.up(stack(alarm=on_event(ok_actions=["ftp://open-sesame"])), fails=True)

    assert made.view.stack.outputs["all"].value.secret
    assert "Unsupported action" in refused.reason
    assert "sesame" not in repr([made.plan, made.events, refused.plan, refused.events])


@pytest.mark.parametrize(
    ("alarm", "words"),
    [
        (on_event(alarm_queues=["jobs"]), "alarm_queues needs Zaqar"),
        (on_event(ok_queues=[attr("other", "value")]), "ok_queues needs Zaqar"),
        (on_event(alarm_actions=[HOOK, "scale-up"]), "alarm_actions[1] must be a URL"),
        (
            on_event(time_constraints=[{"name": "a", "start": "0 1 * * *", "duration": 1}] * 2),
            "same",
        ),
        (busy(query="server_group=web"), "query must be JSON"),
        (cloud_watch(Period="1.5"), "Period must be a whole number"),
        (cloud_watch(Threshold="nan"), "Threshold must be a number"),
        (cloud_watch(Units="Bytes"), "converts no units"),
    ],
)
def test_what_cannot_work_is_refused_before_any_write(project, alarm, words):
    assert words in project.refusal(stack(alarm=alarm, other=value("jobs")))


def test_an_aodh_without_threshold_alarms_is_told_from_other_refusals(project):
    if not project.real:  # The sandbox has them.
        fault = {"faultstring": "Unknown attribute for argument data: threshold_rule"}
        project.faults.answer("POST /alarming", 400, {"error_message": fault})
    alarm = resource("Ceilometer::Alarm", meter_name="cpu_util", threshold=80)

    reason = project.up(stack(alarm=alarm), fails=True).reason

    assert "This cloud's Aodh has no threshold alarms" in reason
    assert "Use OS::Aodh::GnocchiAggregationByResourcesAlarm" in reason


def test_threshold_alarms_ask_for_what_heat_asks_for(project):
    assert project.sandbox
    metadata = {"metadata.user_metadata.a": 1, "metering.b": "x", "c": "y"}
    made = project.up(
        stack(
            server=resource(
                "Aodh::Alarm", meter_name="cpu_util", threshold=5, matching_metadata=metadata
            ),
            aws=cloud_watch(Dimensions=[{"Name": "AutoScalingGroupName", "Value": "web"}]),
        )
    )

    server, aws = (shown(project, made.ids[name])["threshold_rule"] for name in ("server", "aws"))
    assert [(one["field"], one["value"]) for one in server["query"][:3] + aws.pop("query")[:1]] == [
        ("metadata.user_metadata.c", "y"),
        ("metadata.user_metadata.a", "1"),
        ("metadata.user_metadata.b", "x"),
        ("metadata.metering.AutoScalingGroupName", "web"),
    ]
    assert aws == {
        "meter_name": "MemoryUtilization",
        "statistic": "avg",
        "period": 60,
        "evaluation_periods": 2,
        "comparison_operator": "gt",
        "threshold": 50,
    }
    assert sum("Today's Aodh refuses" in event.reason for event in made.events) == 2


def test_an_alarm_is_deleted_even_if_its_trust_cannot_be(project):
    project.up(stack(alarm=on_event(alarm_actions=["trust+heat://"])))

    async def only_the_alarm(wire, request):
        await wire.inner.send(request)
        fault = {"error_message": {"faultstring": "You are not authorized. (HTTP 403)"}}
        return Response(500, {}, json.dumps(fault).encode())

    project.faults.add("DELETE /alarming", only_the_alarm)

    assert any("stays in Keystone" in event.reason for event in project.down().events)


def test_an_adopted_alarm_says_that_it_calls_its_old_urls(project):
    template = stack(
        g=scaling_group(value(1)),
        more=policy(1),
        alarm=on_event(alarm_actions=[attr("more", "alarm_url")]),
        outputs={"url": attr("more", "alarm_url")},
    )
    project.up(template)

    adopted = project.adopt(template, project.abandon())

    assert any("still calls its old URLs" in event.reason for event in adopted.events)
    fixed = project.fix()
    assert shown(project, fixed.ids["alarm"])["alarm_actions"] == [fixed.outputs["url"]]


def test_an_alarm_that_cannot_reach_hotplate_says_so(project, monkeypatch):
    monkeypatch.setattr("hotplate.engine.context.is_reachable", lambda runtime, cloud: False)
    project.public_url = None
    alarms = {
        name: on_event(alarm_actions=[url])
        for name, url in (("ours", attr("more", "alarm_url")), ("elsewhere", HOOK))
    }

    made = project.up(stack(g=scaling_group(value(1)), more=policy(1), **alarms))

    assert [event.label for event in made.events if "--public-url" in event.reason] == ["ours"]


def test_a_signal_url_goes_on_working_for_a_policy_that_is_moved(project):
    url = {"list_join": ["", ["trust+", attr("more", "signal_url")]]}
    made = project.up(
        stack(
            g=scaling_group(value(1)),
            more=policy(1),
            alarm=on_event(alarm_actions=[url]),
        )
    )
    project.move("more", "grow")
    (action,) = shown(project, made.ids["alarm"])["alarm_actions"]

    async def call(process):
        guest = await Guests(process.runtime, lambda root: None).by_signed_url("POST", action)
        await guest.signal({"reason": "Too busy"})

    project.run(call)

    (event,) = project.resume().events
    assert (event.path, "Too busy" in event.reason) == ("grow", True)
