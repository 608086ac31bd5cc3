from tests.support.heat_api import events, got, hooks, refusal, resources, update
from tests.support.server import wait_until
from tests.support.templates import attr, net, probe, stack, value

SECRET = {"p": {"type": "string", "hidden": True, "default": "hunter2"}}


def test_resources_are_listed_and_filtered_as_heat_does(serve):
    api = serve()
    template = stack(a=value(1), b=probe(after=["a"], fail=True), c=probe(after=["a", "b"]))
    path = api.create("web", template, until="CREATE_FAILED")
    url, listed = f"{api.url}/v1/demo{path}", resources(api, path)

    assert listed["a"].pop("creation_time") <= listed["a"].pop("updated_time")
    a_id = listed["a"].pop("physical_resource_id")
    assert listed["a"] == {
        "resource_name": "a",
        "logical_resource_id": "a",
        "resource_type": "OS::Heat::Value",
        "resource_status": "CREATE_COMPLETE",
        "resource_status_reason": "state changed",
        "required_by": ["b", "c"],
        "links": [{"href": f"{url}/resources/a", "rel": "self"}, {"href": url, "rel": "stack"}],
    }
    unbegun = got(api.http.get(f"{path}/resources/c"))["resource"]
    assert (unbegun["resource_status"], unbegun["physical_resource_id"]) == ("INIT_COMPLETE", "")
    assert unbegun["attributes"] == {"output": None} and unbegun["updated_time"]

    for query, expected in {
        "nested_depth=5": "abc",
        "name=a&name=c": "ac",
        "id=b": "b",
        "type=TestResource": "bc",
        "type=OS::Nova::Server": "",
        "status=COMPLETE": "ac",
        "status=CREATE_COMPLETE": "a",
        "status=FAILED&action=INIT": "",
        f"physical_resource_id={a_id}": "a",
    }.items():
        assert "".join(resources(api, path, query)) == expected, query
    for query in ("nmae=a", "nested_depth=x", "with_detail=x"):
        assert refusal(api.http.get(f"{path}/resources?{query}"))[:2] == (400, "HTTPBadRequest")
    for below in ("d", "d/metadata", a_id):
        answer = api.http.get(f"{path}/resources/{below}")
        assert refusal(answer)[:2] == (404, "ResourceNotFound")


def test_attributes_are_read_from_the_cloud_now(serve):
    api = serve()
    path = api.create("web", stack(n=net(name="before"), v=value(attr("n", "name"))))
    net_id = resources(api, path)["n"]["physical_resource_id"]
    api.call("neutron", "PUT", "networks", net_id, body={"network": {"name": "after"}})

    detailed = resources(api, path, "with_detail=true")
    shown = got(api.http.get(f"{path}/resources/n?with_attr=show&with_attr=unknown"))["resource"]

    assert detailed["n"]["attributes"]["name"] == "after"
    assert detailed["v"]["attributes"] == {"value": "before"}
    assert "show" not in detailed["n"]["attributes"]
    assert (shown["attributes"]["show"]["id"], shown["attributes"]["unknown"]) == (net_id, None)


def test_metadata_is_shown_unless_it_is_secret(serve):
    api = serve()
    secret = {**probe(), "metadata": {"k": {"get_param": "p"}}}
    template = stack(parameters=SECRET, a={**probe(), "metadata": {"k": 1}}, b=probe(), c=secret)
    path = api.create("web", template)

    a, b, c = (got(api.http.get(f"{path}/resources/{n}/metadata"))["metadata"] for n in "abc")

    assert (a, b, c) == ({"k": 1}, {}, {"******": "******"})


def test_the_next_update_replaces_a_resource_marked_unhealthy(serve):
    api = serve()
    template = stack(a=probe(), b=probe())
    path = api.create("web", template)
    before = {name: one["physical_resource_id"] for name, one in resources(api, path).items()}

    def mark(name, **body):
        return api.http.patch(f"{path}/resources/{name}", json=body)

    got(mark(before["a"], mark_unhealthy=True, resource_status_reason="It is <b>slow</b>"))
    got(mark("b", mark_unhealthy="True"))
    got(mark("b", mark_unhealthy=False))

    a, b = resources(api, path).values()
    assert (a["resource_status"], b["resource_status"]) == ("CHECK_FAILED", "CHECK_COMPLETE")
    assert a["resource_status_reason"] == "It is <b>slow</b>"
    for body in (
        {},
        {"mark_unhealthy": "x"},
        {"mark_unhealthy": True, "other": 1},
        {"mark_unhealthy": True, "resource_status_reason": 5},
    ):
        assert refusal(mark("b", **body))[:2] == (400, "HTTPBadRequest")
    update(api, path, template)
    a, b = (one["physical_resource_id"] for one in resources(api, path).values())
    assert a != before["a"] and b == before["b"]


def test_a_signal_clears_a_hook_and_others_are_refused_by_kind(serve):
    api = serve()
    path = api.create("web", stack(a=probe()), environment=hooks(a="pre-create"), until=None)
    paused = "CREATE paused until Hook pre-create is cleared"
    wait_until(lambda: events(api, path)[-1]["resource_status_reason"] == paused)

    def signal(body):
        return api.http.post(f"{path}/resources/a/signal", json=body)

    for hook in ("post-create", "unknown", ["pre-create"]):
        assert refusal(signal({"unset_hook": hook}))[:2] == (400, "InvalidBreakPointHook")
    answer = api.http.patch(f"{path}/resources/a", json={"mark_unhealthy": True})
    assert refusal(answer)[:2] == (409, "ActionInProgress")
    got(signal({"unset_hook": "pre-create"}))

    api.wait(path, "CREATE_COMPLETE")
    for body in (None, [1], {"a": 1}):
        assert refusal(signal(body))[:2] == (400, "ResourceActionNotSupported")
    assert refusal(api.http.post(f"{path}/resources/b/signal"))[:2] == (404, "ResourceNotFound")
