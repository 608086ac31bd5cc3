"""What the alarms rely on in Aodh."""

import json
import uuid

import pytest

BY_RESOURCES = "gnocchi_aggregation_by_resources_threshold"
BY_METRICS = "gnocchi_aggregation_by_metrics_threshold"
GNOCCHI = {"aggregation_method": "mean", "threshold": 80}
SEARCH = {"metric": "cpu", "resource_type": "instance", "query": '{"=": {"a": 1}}', **GNOCCHI}
WINDOW = {"name": "nightly", "start": "0 23 * * *", "duration": 60}


@pytest.fixture
def aodh(cloud):
    return cloud.service("alarming", "/v2")


def body(kind="event", rule=None, **more):
    return {
        "name": f"contract-{uuid.uuid4().hex}",
        "type": kind,
        f"{kind}_rule": rule or {},
        **more,
    }


@pytest.fixture
def make(cloud, aodh):
    def make(*args, **more):
        reply = aodh.post("/alarms", body(*args, **more))
        assert reply.status == 201, reply
        cloud.afterwards(aodh.delete, f"/alarms/{reply.json['alarm_id']}")
        return f"/alarms/{reply.json['alarm_id']}", reply.json

    return make


def test_an_alarm_has_these_fields_and_defaults(make):
    _, alarm = make(BY_METRICS, {"metrics": ["cpu"], **GNOCCHI}, time_constraints=[WINDOW])

    assert alarm.pop(f"{BY_METRICS}_rule") == {
        "metrics": ["cpu"],
        **GNOCCHI,
        "comparison_operator": "eq",
        "evaluation_periods": 1,
        "granularity": 60,
    }
    described = "Time constraint at 0 23 * * * lasting for 60 seconds"
    defaults = {
        "description": f"{BY_METRICS} alarm rule",
        "enabled": True,
        "repeat_actions": False,
        "severity": "low",
        "state": "insufficient data",
        "state_reason": "Not evaluated yet",
        "time_constraints": [WINDOW | {"timezone": "", "description": described}],
        **{f"{state}_actions": [] for state in ("alarm", "ok", "insufficient_data")},
    }
    assert {key: alarm.pop(key) for key in defaults} == defaults
    assert set(alarm) == {
        *("alarm_id", "name", "type", "project_id", "user_id"),
        *("timestamp", "state_timestamp", "evaluate_timestamp"),
    }


def test_a_put_replaces_everything_and_the_state_too(aodh, make):
    path, alarm = make(rule={"event_type": "a.*"}, severity="critical", ok_actions=["http://a"])
    assert aodh.put(f"{path}/state", "alarm").json == "alarm"

    after = aodh.put(path, body(name=alarm["name"])).json

    assert (after["severity"], after["state"]) == ("low", "insufficient data")
    assert (after["ok_actions"], after["event_rule"]) == ([], {"event_type": "*", "query": []})
    assert aodh.get(path).json.get("evaluate_timestamp") is None  # So it is no longer evaluated.
    assert aodh.put(path, {"enabled": False}).status == 400


def test_each_write_wraps_a_search_in_a_test_of_the_project(cloud, aodh, make):
    path, alarm = make(BY_RESOURCES, SEARCH)
    once, twice = (
        json.loads(one[f"{BY_RESOURCES}_rule"]["query"])
        for one in (alarm, aodh.put(path, alarm).json)
    )

    test, search = once["and"]
    assert test["or"][0] == {"=": {"created_by_project_id": cloud.wire.project_id}}
    assert (search, twice) == ({"=": {"a": 1}}, {"and": [test, once]})


def test_actions_are_respelled_and_repeats_dropped(make):
    _, alarm = make(alarm_actions=["HTTP://a/b#", "trust+heat://"], ok_actions=["http://a"] * 2)

    assert (alarm["alarm_actions"], alarm["ok_actions"]) == (
        ["http://a/b", "trust+heat:"],
        ["http://a"],
    )


def test_names_may_repeat_and_can_be_searched_but_descriptions_cannot(aodh, make):
    _, first = make()
    _, second = make(name=first["name"])
    make()

    def search(field):
        return aodh.get("/alarms", {"q.field": field, "q.op": "eq", "q.value": first[field]})

    assert {one["alarm_id"] for one in search("name").json} == {
        first["alarm_id"],
        second["alarm_id"],
    }
    assert search("description").status == 400
    assert aodh.get("/alarms", {"name": "a"}).refused(400, "Unknown argument")


def test_what_is_deleted_or_anothers_is_not_found(aodh, other, make):
    path, _ = make()
    theirs = other.service("alarming", "/v2")

    assert (theirs.get(path).status, theirs.delete(path).status) == (404, 404)
    assert (aodh.delete(path).status, aodh.delete(path).status) == (204, 404)


def test_an_application_credential_cannot_have_a_trust_made(cloud, aodh):
    path = f"/users/{cloud.wire.user_id}/application_credentials"
    asked = {"application_credential": {"name": f"contract-{uuid.uuid4().hex}"}}
    made = cloud.keystone.post(path, asked).content
    cloud.afterwards(cloud.keystone.delete, f"{path}/{made['id']}")
    proof = {"application_credential": {"id": made["id"], "secret": made["secret"]}}
    auth = {"auth": {"identity": {"methods": ["application_credential"], **proof}}}
    token = cloud.keystone.post("/auth/tokens", auth).headers["x-subject-token"]

    reply = aodh.post(
        "/alarms", body(ok_actions=["trust+heat://"]), headers={"X-Auth-Token": token}
    )

    assert reply.refused(500, "(HTTP 403)")


@pytest.mark.parametrize(
    ("alarm", "status", "words"),
    [
        (body(colour="red"), 400, "Unknown attribute for argument data: colour"),
        (body(event_rule=None), 400, "event_rule must be set"),
        (body(alarm_actions=["ftp://a"]), 400, "Unsupported action"),
        (body(alarm_actions=["log://"]), 401, "not authorized to create action"),
        (body(alarm_actions=["trust+http://me@a"]), 400, "cannot contain a trust ID"),
        (body(time_constraints=[WINDOW] * 2), 400, "must be unique"),
        (body(time_constraints=[WINDOW | {"timezone": "Mars/Olympus"}]), 400, "is not valid"),
        (body(rule={"query": [{"field": "a"}]}), 400, "Mandatory field missing"),
        (body(rule={"query": [{"field": "a b", "value": "c", "type": "string"}]}), 400, ""),
        (body(rule={"query": [{"field": "a", "value": "b", "type": "integer"}]}), 400, "convert"),
        (body(BY_METRICS, {"metrics": ["a"], "threshold": 1}), 400, "aggregation_method"),
        (body(BY_RESOURCES, SEARCH | {"aggregation_method": "avg"}), 400, "aggregation_method"),
        (body(BY_RESOURCES, SEARCH | {"evaluation_periods": 0}), 400, "evaluation_periods"),
        (body(BY_RESOURCES, SEARCH | {"query": "a=1"}), 400, "rule/query"),
        (body("composite", {"xor": []}), 400, 'combined with "and" or "or"'),
        (body("composite", {"or": [SEARCH]}), 400, "type must be set"),
        (body("composite", {"or": [{"type": "event", "event_type": "*"}]}), 400, "sub-rule type"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_aodh_refuses(aodh, alarm, status, words):
    reply = aodh.post("/alarms", alarm)

    assert reply.refused(status, words), reply
