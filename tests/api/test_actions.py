"""Actions, rollback and snapshots, as Heat's API offers them."""

from tests.support.heat_api import events, got, hot, outputs, refusal, resources, story, update
from tests.support.server import wait_until
from tests.support.templates import attr, probe, stack


def act(api, path, action):
    return api.http.post(f"{path}/actions", json={action: None})


def test_a_stack_is_checked_suspended_and_resumed(serve):
    api = serve()
    path = api.create("web", stack(a=probe()))

    for action in ("check", "suspend", "resume"):
        assert got(act(api, path, action)) is None
        api.wait(path, f"{action.upper()}_COMPLETE")
        assert resources(api, path)["a"]["resource_status"] == f"{action.upper()}_COMPLETE"
        if action == "suspend":
            assert refusal(api.http.patch(path, json={}))[:2] == (400, "NotSupported")


def test_an_action_that_is_malformed_or_out_of_place_is_refused(serve):
    api = serve()
    path = api.create("web", stack())

    for body, message in [
        (None, "No action specified"),
        ({}, "No action specified"),
        ({"delete": None}, "Invalid action delete specified"),
        ({"check": None, "suspend": None}, "Multiple actions specified"),
    ]:
        answer = api.http.post(f"{path}/actions", json=body)
        assert refusal(answer) == (400, "HTTPBadRequest", message)
    for action in ("cancel_update", "cancel_without_rollback"):
        assert refusal(act(api, path, action))[:2] == (400, "NotSupported")


def test_an_update_is_cancelled_with_rollback_or_without(serve):
    api = serve()
    path = api.create("web", stack(a=probe()))
    endless = stack(a=probe(), b=probe(wait_secs=-1))

    for action, status, left in [
        ("cancel_update", "ROLLBACK_COMPLETE", ["a"]),
        ("cancel_without_rollback", "UPDATE_FAILED", ["a", "b"]),
    ]:
        update(api, path, endless, until="UPDATE_IN_PROGRESS")
        api.wait(f"{path}/resources/b", "CREATE_IN_PROGRESS")
        got(act(api, path, action))
        api.wait(path, status)
        assert list(resources(api, path)) == left


def test_a_failure_is_announced_and_then_rolled_back_if_that_was_asked(serve):
    api = serve()
    path = api.create("web", stack(a=probe()), disable_rollback=False)

    update(api, path, stack(a=probe(), b=probe(fail=True)), until="ROLLBACK_COMPLETE")

    assert story(events(api, path, "sort_dir=asc&resource_name=web"))[-3:] == [
        "web UPDATE_FAILED",
        "web ROLLBACK_IN_PROGRESS",
        "web ROLLBACK_COMPLETE",
    ]
    assert list(resources(api, path)) == ["a"]


def test_a_snapshot_is_taken_shown_masked_restored_and_deleted(serve):
    api = serve()
    parameters = {"p": {"type": "string", "hidden": True}}
    first = stack(
        parameters=parameters, a=probe(value={"get_param": "p"}), outputs={"o": attr("a", "output")}
    )
    path = api.create("web", first, parameters={"p": "hunter2"})
    other = api.create("other", stack())

    taken = got(api.http.post(f"{path}/snapshots", json={"name": "before"}))
    api.wait(path, "SNAPSHOT_COMPLETE")
    update(api, path, stack(b=probe()))

    url = f"{path}/snapshots/{taken['id']}"
    shown = got(api.http.get(url))["snapshot"]
    assert got(api.http.get(f"{path}/snapshots")) == {"snapshots": [shown]}
    assert (taken["status"], shown["status"], shown["name"]) == (
        "IN_PROGRESS",
        "COMPLETE",
        "before",
    )
    assert (shown["data"]["template"], list(shown["data"]["resources"])) == (hot(first), ["a"])
    assert "hunter2" not in str([taken, shown])
    for method, below in (("GET", ""), ("DELETE", ""), ("POST", "/restore")):
        answer = api.http.request(method, f"{other}/snapshots/{taken['id']}{below}")
        assert refusal(answer)[:2] == (404, "NotFound")
    assert refusal(api.http.post(f"{path}/snapshots", json={"name": 5}))[0] == 400

    got(api.http.post(f"{url}/restore"), 202)
    assert outputs(api.wait(path, "RESTORE_COMPLETE")) == {"o": "hunter2"}
    got(api.http.delete(url), 204)
    wait_until(lambda: api.http.get(url).status_code == 404)
    assert got(api.http.get(path))["stack"]["stack_status"] == "RESTORE_COMPLETE"
