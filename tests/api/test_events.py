from tests.support.heat_api import delete, events, got, refusal, story, update
from tests.support.templates import probe, stack, value

CREATED = [
    "web CREATE_IN_PROGRESS",
    "a CREATE_IN_PROGRESS",
    "a CREATE_COMPLETE",
    "b CREATE_IN_PROGRESS",
    "b CREATE_COMPLETE",
    "web CREATE_COMPLETE",
]


def test_events_are_filtered_sorted_and_paged(serve):
    api = serve()
    foreign = events(api, api.create("other", stack()))[0]["id"]
    path = api.create("web", stack(a=value(1), b=probe(after=["a"])))
    third = events(api, path)[2]["id"]

    for query, expected in {
        "": [5, 4, 3, 2, 1, 0],
        "sort_keys=event_time": [0, 1, 2, 3, 4, 5],
        "sort_keys=resource_type": [0, 5, 3, 4, 1, 2],
        "sort_dir=desc&limit=1": [5],
        f"marker={third}": [1, 0],
        f"sort_dir=asc&marker={third}&limit=2": [3, 4],
        f"marker={foreign}&limit=1": [5],
        "marker=junk&limit=1": [5],
        "resource_name=web&resource_name=a": [5, 2, 1, 0],
        "resource_type=OS::Heat::Stack": [5, 0],
        "resource_type=OS::Heat::Value": [2, 1],
        "resource_status=complete": [5, 4, 2],
        "resource_status=IN_PROGRESS&resource_action=CREATE&resource_action=UPDATE": [3, 1, 0],
        "resource_action=UPDATE": [],
    }.items():
        assert story(events(api, path, query)) == [CREATED[n] for n in expected], query
    assert story(events(api, f"{path}/resources/b")) == CREATED[3:5]
    assert refusal(api.http.get(f"{path}/resources/c/events"))[:2] == (404, "HTTPNotFound")
    for query in ("limit=x", "nested_depth=-1", "sort_dir=up"):
        assert refusal(api.http.get(f"{path}/events?{query}"))[0] == 400


def test_a_waiting_client_can_tell_the_stacks_own_events_even_once_it_is_gone(serve):
    api = serve()
    path = api.create("web", stack(web=probe()))
    marker = events(api, path, "limit=1")[0]["id"]
    delete(api, path)

    listed = events(api, path, f"sort_dir=asc&marker={marker}&nested_depth=2")

    links = {link["rel"]: link["href"] for link in listed[-1]["links"]}
    assert links["stack"] == links["root_stack"] == f"{api.url}/v1/demo{path}"
    assert [
        (event["resource_status_reason"], event["physical_resource_id"] == path.split("/")[-1])
        for event in listed
    ] == [
        ("Stack DELETE started", True),
        ("state changed", False),
        ("state changed", False),
        ("Stack DELETE completed successfully", True),
    ]


def test_an_event_shows_the_properties_of_its_time_with_secrets_masked(serve):
    api = serve()
    parameters = {"p": {"type": "string", "hidden": True, "default": "hunter2"}}
    path = api.create("web", stack(parameters=parameters, **{"a b?": probe(value="first")}))
    secret = probe(value={"get_param": "p"})
    update(api, path, stack(parameters=parameters, **{"a b?": secret}))

    shown = [
        got(api.http.get(event["links"][0]["href"]))["event"]
        for event in events(api, path, "sort_dir=asc&resource_status=COMPLETE")
    ]

    assert [(e["resource_type"], e["resource_properties"].get("value")) for e in shown] == [
        ("OS::Heat::TestResource", "first"),
        ("OS::Heat::Stack", None),
        ("OS::Heat::TestResource", "******"),
        ("OS::Heat::Stack", None),
    ]
    for wrong in (f"web/events/{shown[0]['id']}", "web/events/junk"):
        assert refusal(api.http.get(f"{path}/resources/{wrong}"))[:2] == (404, "HTTPNotFound")
