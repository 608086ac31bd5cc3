"""One stack through Heat's API. Shapes, codes and error types are those that Heat 27 gave."""

import json
import re

from hotplate.store.queries import latest_operation
from tests.support.heat_api import delete, got, hot, outputs, patch, refusal, resources, update
from tests.support.server import wait_until
from tests.support.templates import attr, probe, stack

PARAMETERS = {
    "text": {"type": "string", "default": "x"},
    "secret": {"type": "string", "default": "hunter2", "hidden": True},
    "number": {"type": "number", "default": 1.5},
    "truth": {"type": "boolean", "default": True},
    "words": {"type": "comma_delimited_list", "default": ["a", "b"]},
    "map": {"type": "json", "default": {"a": [1, "é"]}},
    "list": {"type": "json", "default": ["a", "b"]},
}
TEMPLATE = {
    "description": "All kinds",
    **stack(
        parameters=PARAMETERS,
        a=probe(value={"get_param": "text"}),
        outputs={
            "plain": attr("a", "output"),
            "a/secret": {"get_param": "secret"},
            "broken": {"str_split": [",", attr("a", "output"), 5]},
        },
    ),
}


def test_a_created_stack_is_shown_as_heat_shows_it(serve):
    api = serve()
    body = {"stack_name": "web", "template": hot(TEMPLATE), "tags": "b,a", "timeout_mins": "5"}
    answer = api.http.post("/stacks", json={**body, "existing": True})
    stack_id = got(answer, 201)["stack"]["id"]
    url = f"{api.url}/v1/demo/stacks/web/{stack_id}"
    assert answer.headers["location"] == url

    shown = api.wait(url, "CREATE_COMPLETE")

    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", shown.pop("creation_time"))
    assert outputs(shown) == {"plain": "x", "a/secret": "hunter2", "broken": None}
    assert [o["output_key"] for o in shown.pop("outputs") if "output_error" in o] == ["broken"]
    assert shown == {
        "id": stack_id,
        "links": [{"href": url, "rel": "self"}],
        "stack_name": "web",
        "description": "All kinds",
        "template_description": "All kinds",
        "stack_status": "CREATE_COMPLETE",
        "stack_status_reason": "Stack CREATE completed successfully",
        "updated_time": None,
        "deletion_time": None,
        "stack_owner": None,
        "stack_user_project_id": None,
        "parent": None,
        "tags": ["b", "a"],
        "timeout_mins": 5,
        "disable_rollback": True,
        "capabilities": [],
        "notification_topics": [],
        "parameters": {
            "OS::project_id": "demo",
            "OS::stack_id": stack_id,
            "OS::stack_name": "web",
            "text": "x",
            "secret": "******",
            "number": "1.5",
            "truth": "True",
            "words": "a,b",
            "map": '{"a": [1, "\\u00e9"]}',
            "list": '["a", "b"]',
        },
    }
    assert "outputs" not in got(api.http.get(url, params={"resolve_outputs": "False"}))["stack"]
    assert got(api.http.get(f"{url}/outputs"))["outputs"][0] == {
        "output_key": "plain",
        "description": "No description given",
    }
    assert got(api.http.get(f"{url}/outputs/a/secret"))["output"]["output_value"] == "hunter2"
    assert refusal(api.http.get(f"{url}/outputs/other"))[:2] == (404, "NotFound")


def test_shown_parameters_can_be_sent_back(serve):
    api = serve()
    template = stack(parameters=PARAMETERS, outputs={n: {"get_param": n} for n in PARAMETERS})
    path = api.create("web", template)
    before = got(api.http.get(path))["stack"]
    sent = {name: before["parameters"][name] for name in PARAMETERS if name != "secret"}

    assert outputs(update(api, path, template, parameters=sent)) == outputs(before)


def test_a_request_shows_as_in_progress_at_once_with_its_outputs_null(serve):
    api = serve()
    path = api.create("web", stack(a=probe(wait_secs=-1), outputs={"o": 1}), until=None)

    shown = got(api.http.get(path))["stack"]

    assert (shown["stack_status"], outputs(shown)) == ("CREATE_IN_PROGRESS", {"o": None})


def test_put_starts_parameters_and_tags_afresh_and_patch_keeps_them(serve):
    api = serve()
    options = {"tags": ["old"], "timeout_mins": 5, "disable_rollback": "false"}
    path = api.create("web", TEMPLATE, parameters={"text": "mine", "number": 2}, **options)

    def state(shown):
        parameters = shown["parameters"]
        assert (shown["timeout_mins"], shown["disable_rollback"]) == (5, False)
        return parameters["text"], parameters["number"], shown["tags"]

    assert state(patch(api, path, tags=None, timeout_mins=None)) == ("mine", "2", ["old"])
    assert state(patch(api, path, clear_parameters=["text"], tags="")) == ("x", "2", [])
    assert state(patch(api, path, parameters={"text": "y"}, tags="a,,a")) == ("y", "2", ["a"])
    shown = update(api, path, TEMPLATE, converge=False)
    assert state(shown) == ("x", "1.5", [])
    assert shown["updated_time"] is not None
    assert patch(api, path, timeout_mins=0)["timeout_mins"] == 5


def test_a_name_an_id_and_an_arn_redirect_with_the_query(serve):
    api = serve()
    path = api.create("web", stack())
    stack_id, url = path.split("/")[-1], f"{api.url}/v1/demo{path}"
    arn = f"arn%3Aopenstack%3Aheat%3A%3Ademo%3Astacks%2Fweb%2F{stack_id}"

    def location(method, reference):
        answer = api.http.request(method, f"/stacks/{reference}")
        assert answer.status_code == 302, answer.text
        return answer.headers["location"]

    for reference in ("web", stack_id, arn):
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            assert location(method, f"{reference}?a=%0D%0A&a=2") == f"{url}?a=%0D%0A&a=2"
        for part in ("resources", "events", "template", "environment", "files"):
            assert location("GET", f"{reference}/{part}") == f"{url}/{part}"
        assert location("POST", f"{reference}/actions") == f"{url}/actions"

    for missing in ("other", "9%209", "%00", "arn:junk", f"other/{stack_id}", "web/web"):
        assert refusal(api.http.get(f"/stacks/{missing}"))[:2] == (404, "EntityNotFound")
    assert api.http.get("/stacks/other").json()["error"] == {
        "type": "EntityNotFound",
        "message": "The Stack (other) could not be found.",
        "traceback": None,
    }


def test_a_deleted_stack_is_found_by_id_alone_and_cannot_harm_its_successor(serve):
    api = serve()
    path = api.create("web", TEMPLATE)

    shown = delete(api, path)

    assert shown["deletion_time"] and shown["parameters"]["text"] == "x"
    assert "outputs" not in shown
    assert resources(api, path) == {}
    assert api.http.get("/stacks/web").status_code == 404
    assert api.http.get(f"/stacks/{shown['id']}").status_code == 302
    successor = api.create("web", TEMPLATE)
    for method, below, body in [
        ("DELETE", "", None),
        ("PUT", "", {"template": hot(stack())}),
        ("PATCH", "/preview", {}),
        ("POST", "/actions", {"suspend": None}),
        ("GET", "/outputs", None),
        ("GET", "/resources/a", None),
    ]:
        answer = api.http.request(method, path + below, json=body)
        assert refusal(answer)[:2] == (404, "EntityNotFound")
    assert got(api.http.get(successor))["stack"]["stack_status"] == "CREATE_COMPLETE"


def test_a_taken_name_is_a_conflict(serve):
    api = serve()
    api.create("web", stack())

    for route in ("/stacks", "/stacks/preview"):
        answer = api.http.post(route, json={"stack_name": "web", "template": hot(stack())})
        assert refusal(answer) == (409, "StackExists", "The Stack (web) already exists.")


def test_bad_fields_are_refused_by_name_and_change_nothing(serve):
    api = serve()
    path = api.create("web", stack())
    cases = [
        *(({"timeout_mins": bad}, "timeout_mins") for bad in ("x", -1, 1.5, True, [], "²")),
        *(({"disable_rollback": bad}, "disable_rollback") for bad in ("x", 0, {})),
        *(({"tags": bad}, "tag") for bad in (5, [1], {"a": 1}, ["a,b"], "x" * 81)),
        ({"converge": "perhaps"}, "converge"),
        ({"template": 5}, "template"),
        ({"parameters": [1]}, "parameters"),
        ({"template": hot(stack(a={"type": "No::Such"}))}, "No::Such"),
    ]
    routes = [("POST", "/stacks"), ("POST", "/stacks/preview"), ("PUT", path), ("PATCH", path)]

    for method, route in [*routes, ("PUT", f"{path}/preview")]:
        for fields, named in cases:
            body = {"stack_name": "new", "template": hot(stack()), **fields}
            status, _, message = refusal(api.http.request(method, route, json=body))
            assert status == 400 and named in message, (route, fields, message)
    for name in (None, 5, "", "1 x", "a/b"):
        answer = api.http.post("/stacks", json={"stack_name": name, "template": hot(stack())})
        status, _, message = refusal(answer)
        assert status == 400 and "name" in message

    (only,) = got(api.http.get("/stacks"))["stacks"]
    assert only["stack_status"] == "CREATE_COMPLETE"


def test_a_malformed_body_is_refused_with_its_cause(serve):
    api = serve(max_body_bytes=200_000)

    for content, cause in [
        (b"", "must be a JSON object"),
        (b"[]", "must be a JSON object"),
        (b"{x", "line 1 column 2"),
        (b'{"a": "\xff"}', "not valid JSON"),
        (b'{"a": ' + b"9" * 5000 + b"}", "not valid JSON"),
        (b'{"stack_name": "\\ud800"}', "surrogate"),
        (b'{"a": ' + b"[" * 200 + b"]" * 200 + b"}", "nested"),
        (b"[" * 150_000, "nested"),
        (json.dumps({"a": "x" * 200_000}).encode(), "limit of 200000 bytes"),
    ]:
        status, _, message = refusal(api.http.post("/stacks", content=content))
        assert status == 400 and cause in message, message


def test_a_fault_of_the_server_tells_the_caller_nothing(serve, monkeypatch):
    api = serve()

    def broken(*_):
        raise RuntimeError("hunter2")

    monkeypatch.setattr("hotplate.store.listing.stacks", broken)
    answer = api.http.get("/stacks")

    assert refusal(answer)[:2] == (500, "InternalError")
    assert "hunter2" not in answer.text


def test_a_delete_has_the_stacks_time_out_and_fails_the_create_that_it_overtakes(serve):
    api = serve()
    path = api.create("s", stack(a=probe(wait_secs=-1)), until="CREATE_IN_PROGRESS", timeout_mins=3)
    stack_id = path.rpartition("/")[2]
    assert api.http.patch(path, json={}).status_code == 202
    delete(api, path)

    operation = api.run(api.server.runtime.database.read(lambda tx: latest_operation(tx, stack_id)))
    assert operation.timeout_s == 180
    told = got(api.http.get(f"{path}/events?resource_name=s&sort_dir=asc"))["events"]
    assert [event["resource_status"] for event in told][-3:] == [
        "UPDATE_FAILED",
        "DELETE_IN_PROGRESS",
        "DELETE_COMPLETE",
    ]
    wait_until(lambda: not list(api.home.locks.glob(f"{stack_id}*")))


def test_an_empty_filter_filters_nothing(serve):
    api = serve()
    path = api.create("s", stack(a=probe()))
    for url, key, query in [
        ("/stacks", "stacks", "name=&status=&limit="),
        (f"{path}/resources", "resources", "name=&status="),
        (f"{path}/events", "events", "resource_name=&resource_status=&limit="),
    ]:
        assert got(api.http.get(f"{url}?{query}"))[key] == got(api.http.get(url))[key] != []


def test_a_request_with_too_many_items_is_refused(serve):
    api = serve()
    for route, body, cause in [
        ("/validate", {"unused": [0] * 1_000_001}, "1,000,000"),
        ("/stacks", {"stack_name": "s", "tags": "t," * 501}, "500 tags"),
        ("/software_configs", {"inputs": [{"name": "n"}] * 2001}, "2000 items"),
    ]:
        assert cause in got(api.http.post(route, json=body), 400)["error"]["message"]
