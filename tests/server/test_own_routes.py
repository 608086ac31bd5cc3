"""Hotplate's own routes, for callers other than its command line."""

import json

import pytest

from tests.support.templates import stack, value

UP = "/hotplate/v1/stacks/s/up"


def sources(template):
    text = json.dumps({"heat_template_version": "wallaby", **template})
    return {"template": "t", "files": {"t": text}}


def test_a_malformed_request_is_refused_by_field_and_changes_nothing(serve):
    api, good = serve(), sources(stack())
    for body, cause in [
        ({}, "either sources or a plan"),
        ({"sources": good, "cloud": "canary"}, "cloud: Extra inputs"),
        ({"sources": good, "approved": "canary"}, "approved"),
        ({"sources": good, "timeout_seconds": 0}, "timeout_seconds"),
        ({"sources": good, "timeout_seconds": "canary"}, "timeout_seconds"),
        ({"sources": {**good, "template": "/etc/hostname"}}, "files has no '/etc/hostname'"),
        ({"sources": {**good, "environments": ["e"]}}, "files has no 'e'"),
        ([], "JSON object"),
    ]:
        answer = api.root.post(UP, json=body)
        assert (answer.status_code, "canary" in answer.text) == (400, False)
        assert cause in answer.json()["error"]["message"]
    assert api.root.get("/hotplate/v1/stacks").json() == {"stacks": []}


def test_nothing_is_destroyed_unless_it_is_approved(serve):
    api = serve()
    path = api.create("s", stack(a=value(1), b=value(2)))
    asked = api.root.post("/hotplate/v1/stacks/s/down")
    ids = [change["approval_id"] for change in asked.json()["plan"]["changes"]]
    assert (asked.status_code, len(ids), asked.json()["accepted"]) == (409, 2, None)
    assert (
        api.root.post("/hotplate/v1/stacks/s/down", json={"approved": ids[:1]}).status_code == 409
    )
    api.wait(path, "CREATE_COMPLETE")
    assert api.root.post("/hotplate/v1/stacks/s/down", json={"approved": ids}).status_code == 202
    api.wait(path, "DELETE_COMPLETE")


@pytest.mark.parametrize(
    ("tail", "status"),
    [
        ("operations/1", 200),
        ("operations/2", 404),
        (f"operations/{10**30}", 404),
        ("operations/x", 400),
        (f"events?after={10**30}", 400),
    ],
)
def test_numbers_out_of_range_are_the_caller_s_mistake(serve, tail, status):
    api = serve()
    api.create("s", stack())
    assert api.root.get(f"/hotplate/v1/stacks/s/{tail}").status_code == status
