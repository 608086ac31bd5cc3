"""Nested stacks as Heat's clients see them. The shapes are those that Heat 27 gave."""

import itertools
import json
from urllib.parse import quote

import pytest

from tests.support.groups import group
from tests.support.heat_api import delete, events, got, hot, outputs, refusal, story, update
from tests.support.server import wait_until
from tests.support.templates import attr, files, nested, net, param, probe, resource, stack, value

KID = stack(
    {"o": attr("t", "output")},
    {"p": {"type": "string"}, "key": {"type": "string", "hidden": True, "default": "hunter2"}},
    t=probe(value=param("p")),
    u=value(1, after=["t"]),
)
FILES = files(kid=KID)
MASK = "******"
NUMBERS = itertools.count()


def family(count=2, p="a"):
    return stack(k=nested("kid.yaml", p=p), g=group(count, nested("kid.yaml", p="m%index%")))


@pytest.fixture(scope="module")
def api(tmp_path_factory, module_store):
    home = tmp_path_factory.mktemp("home")
    with module_store.serving(home, enable_abandon=True, enable_adopt=True) as served:
        yield served


def create(api, template, files=FILES, **body):
    return api.create(f"s{next(NUMBERS)}", template, files=files, **body)


@pytest.fixture(scope="module")
def root(api):
    """One tree, for the tests that only read."""
    environment = {"resource_registry": {"resources": {"k": {"t": {"hooks": "pre-update"}}}}}
    options = {"tags": "red", "timeout_mins": 9, "disable_rollback": False}
    return create(api, family(), environment=environment, **options)


def target(document, rel):
    (href,) = [link["href"] for link in document["links"] if link["rel"] == rel]
    return href[href.index("/stacks/") :]


def below(api, path, *names):
    for name in names:
        path = target(got(api.http.get(f"{path}/resources/{name}"))["resource"], "nested")
    return path


def name_of(path):
    return path.split("/")[2]


def id_of(path):
    return path.split("/")[3]


def listed(api, path, query):
    return got(api.http.get(f"{path}/resources?{query}"))["resources"]


def placed(resources):
    return [f"{one.get('parent_resource', '')}:{one['resource_name']}" for one in resources]


def test_a_nested_stack_is_found_by_id_name_and_arn_and_shown_with_live_outputs(api, root):
    kid = below(api, root, "k")
    arn = quote(f"arn:openstack:heat::demo:stacks/{name_of(kid)}/{id_of(kid)}", safe="")
    for spelling in (id_of(kid), name_of(kid), arn):
        assert api.http.get(f"/stacks/{spelling}").headers["location"].endswith(kid)
    assert api.http.get(f"/stacks/{name_of(root)}/{id_of(kid)}").status_code == 404

    shown = got(api.http.get(kid))["stack"]
    assert (shown["parent"], shown["stack_status"]) == (id_of(root), "CREATE_COMPLETE")
    assert (shown["tags"], shown["timeout_mins"], shown["disable_rollback"]) == ([], 9, True)
    pseudo = {"OS::stack_id": id_of(kid), "OS::stack_name": name_of(kid), "OS::project_id": "demo"}
    assert shown["parameters"] == {"p": "a", "key": MASK, **pseudo}
    assert outputs(shown) == {"o": "a"}
    assert "outputs" not in got(api.http.get(f"{kid}?resolve_outputs=false"))["stack"]
    member = below(api, root, "g", "1")
    assert got(api.http.get(f"{member}/outputs/o"))["output"]["output_value"] == "m1"


def test_lists_have_nested_stacks_only_when_asked(api, root):
    def ids(query):
        page = got(api.http.get(f"/stacks?with_count=true&{query}"))
        assert page["count"] == len(page["stacks"])
        return {one["id"] for one in page["stacks"]}

    children = {id_of(below(api, root, name)) for name in "kg"}
    assert not children & ids("")
    assert ids(f"owner_id={id_of(root)}") == set()
    assert ids(f"show_nested=true&owner_id={id_of(root)}") == children
    assert ids("show_nested=true&tags=red") == {id_of(root)}
    assert children <= ids("show_nested=true&disable_rollback=true")

    everything = got(api.http.get("/stacks/detail?show_nested=true"))["stacks"]
    for earlier, later in itertools.pairwise(everything[:5]):
        query = f"show_nested=true&limit=1&marker={earlier['id']}"
        assert got(api.http.get(f"/stacks/detail?{query}"))["stacks"] == [later]


def test_resources_are_listed_to_a_depth_each_in_its_own_stack(api, root):
    assert placed(listed(api, root, "")) == [":k", ":g"]
    assert placed(listed(api, root, "nested_depth=1")) == [":k", "k:t", "k:u", ":g", "g:0", "g:1"]
    found = listed(api, root, "nested_depth=99&name=t&with_detail=true")
    assert placed(found) == ["k:t", "0:t", "1:t"]
    assert [one["attributes"]["output"] for one in found] == ["a", "m0", "m1"]
    assert (found[2]["required_by"], target(found[2], "stack")) == (
        ["u"],
        below(api, root, "g", "1"),
    )
    assert got(api.http.get(target(found[2], "self")))["resource"] == found[2]
    assert placed(listed(api, below(api, root, "g"), "nested_depth=1&type=Value")) == ["0:u", "1:u"]
    assert refusal(api.http.get(f"{root}/resources/t"))[:2] == (404, "ResourceNotFound")


def test_a_nested_stacks_resource_has_its_outputs_and_members_as_attributes(api, root):
    def attributes(name, query=""):
        return got(api.http.get(f"{root}/resources/{name}?{query}"))["resource"]["attributes"]

    more = "with_attr=resource.u.value&with_attr=nothing"
    assert attributes("k", more) == {"o": "a", "resource.u.value": 1, "nothing": None}
    of_group = attributes("g", "with_attr=o")
    assert (of_group["o"], of_group["attributes"]) == (["m0", "m1"], None)
    assert of_group["refs_map"]["1"].endswith(below(api, root, "g", "1")[1:])


def test_events_go_to_a_depth_and_a_nested_stacks_own_do_not_end_a_wait(api, root):
    kid, name = below(api, root, "k"), name_of(root)
    assert {event["resource_name"] for event in events(api, root)} == {name, "k", "g"}
    own = events(api, kid)
    assert [story(own)[n] for n in (0, 1, -1)] == [
        f"{name_of(kid)} CREATE_IN_PROGRESS",
        "t CREATE_IN_PROGRESS",
        f"{name_of(kid)} CREATE_COMPLETE",
    ]
    assert own[0]["physical_resource_id"] == id_of(kid)
    shown = got(api.http.get(target(own[1], "self")))["event"]
    assert shown["resource_properties"]["value"] == "a"
    assert api.http.get(f"{root}/resources/t/events/{own[1]['id']}").status_code == 404

    def named(resource, depth):
        return events(api, root, f"sort_dir=asc&nested_depth={depth}&resource_name={resource}")

    assert [len(named("t", depth)) for depth in (0, 1, 2)] == [0, 2, 6]
    assert story(named(name, 2)) == [f"{name} CREATE_IN_PROGRESS", f"{name} CREATE_COMPLETE"]
    deep = events(api, root, "sort_dir=asc&nested_depth=2")
    assert {target(event, "root_stack") for event in deep} == {root}
    assert events(api, root, f"sort_dir=asc&nested_depth=2&marker={deep[7]['id']}") == deep[8:]


def test_a_nested_stack_has_its_own_template_and_environment(api, root):
    kid = below(api, root, "k")
    assert got(api.http.get(f"{kid}/template")) == hot(KID)
    assert got(api.http.get(f"{kid}/files")) == FILES
    environment = got(api.http.get(f"{kid}/environment"))
    assert environment["parameters"] == {"p": "a", "key": MASK}
    assert environment["resource_registry"] == {"resources": {"t": {"hooks": "pre-update"}}}
    members = got(api.http.get(f"{below(api, root, 'g')}/template"))["resources"]
    assert {name: one["type"] for name, one in members.items()} == dict.fromkeys("01", "kid.yaml")


def test_a_nested_stack_cannot_be_changed_behind_its_parents_back(api, root):
    kid, before = below(api, root, "k"), events(api, root, "nested_depth=2")
    body = {"template": hot(stack())}
    for method, part, sent in [
        *itertools.product(("PUT", "PATCH"), ("", "/preview"), [body]),
        ("DELETE", "", None),
        ("DELETE", "/abandon", None),
        ("POST", "/actions", {"suspend": None}),
        ("POST", "/snapshots", {}),
    ]:
        status, kind, message = refusal(api.http.request(method, kid + part, json=sent))
        assert (status, kind) == (400, "NotSupported")
        assert f"nested, as 'k', in the stack '{name_of(root)}'" in message
    answer = api.root.post(f"/hotplate/v1/stacks/{id_of(kid)}/down", json={"approved": "all"})
    assert "is nested" in refusal(answer)[2]
    assert got(api.http.get(f"{kid}/snapshots")) == {"snapshots": []}
    assert events(api, root, "nested_depth=2") == before


def test_a_preview_of_a_create_has_a_list_for_each_nested_stack(api):
    body = {"stack_name": "new", "template": hot(family(1)), "files": FILES}
    answer = api.http.post("/stacks/preview", json=body)
    (first, second), ((member, _),) = got(answer)["stack"]["resources"]
    assert placed([first, second, member]) == ["k:t", "k:u", "0:t"]
    assert (first["stack_name"], member["stack_name"]) == ("new-k", "new-g-0")
    assert (member["properties"]["value"], first["required_by"]) == ("m0", ["u"])
    assert "hunter2" not in answer.text


def changes(api, path, template, query="show_nested=true", files=FILES):
    body = {"template": hot(template), "files": files}
    found = got(api.http.put(f"{path}/preview?{query}", json=body))["resource_changes"]
    return {heading: placed(resources) for heading, resources in found.items() if resources}


def test_a_preview_of_an_update_goes_into_nested_stacks_when_asked(api, root):
    assert changes(api, root, family(1, "b"), "") == {"updated": [":k", ":g"]}
    assert changes(api, root, family(1, "b")) == {
        "unchanged": ["k:u", "g:0", "0:t", "0:u"],
        "updated": [":k", "k:t", ":g"],
        "deleted": ["g:1", "1:t", "1:u"],
    }


def test_a_preview_never_hides_that_a_member_may_be_lost(api):
    path = create(api, stack(unforeseen=group(1, value(1)), retyped=group(1, probe())))
    template = stack(
        n=value(0),
        unforeseen=group(attr("n", "value"), value(1)),
        retyped=resource("Heat::ResourceChain", resources=["OS::Heat::TestResource"]),
    )
    assert changes(api, path, template)["replaced"] == [":retyped", "retyped:0", "unforeseen:0"]


def test_hooks_and_marks_reach_a_resource_through_its_own_stack(api):
    environment = {"resource_registry": {"resources": {"k": {"t": {"hooks": "pre-create"}}}}}
    template = stack(k=nested("kid.yaml", p="a"))
    path = create(api, template, environment=environment, until=None)
    wait_until(lambda: "paused" in json.dumps(events(api, path, "nested_depth=1")))
    kid = below(api, path, "k")
    assert [one["resource_status"] for one in listed(api, kid, "")] == ["INIT_COMPLETE"] * 2
    assert outputs(got(api.http.get(kid))["stack"]) == {"o": None}
    assert got(api.http.get(f"{kid}/resources/u/metadata")) == {"metadata": {}}
    assert api.http.post(f"{kid}/resources/x/signal", json={}).status_code == 404
    got(api.http.post(f"{kid}/resources/t/signal", json={"unset_hook": "pre-create"}))
    api.wait(path, "CREATE_COMPLETE")

    before = listed(api, kid, "")
    got(api.http.patch(f"{kid}/resources/t", json={"mark_unhealthy": True}))
    update(api, path, template, files=FILES)
    pairs = zip(before, listed(api, kid, ""), strict=True)
    assert [a["physical_resource_id"] == b["physical_resource_id"] for a, b in pairs] == [
        False,
        True,
    ]


def test_a_nested_stack_keeps_its_template_and_outputs_until_an_update_reaches_it(api):
    def template(fail):
        return stack(gate=probe(fail=fail), k=nested("kid.yaml", after=["gate"], p="a"))

    path = create(api, template(False))
    later = files(kid=stack({"o": "new"}, KID["parameters"]))
    update(api, path, template(True), files=later, until="UPDATE_FAILED")
    kid = below(api, path, "k")
    assert got(api.http.get(f"{kid}/template")) == hot(KID)
    assert outputs(got(api.http.get(kid))["stack"]) == {"o": "a"}


def test_a_nested_stack_that_is_being_replaced_is_kept_apart_from_its_successor(api):
    path = create(api, stack(k=nested("kid.yaml", p="a")))
    old = below(api, path, "k")
    got(api.http.patch(f"{path}/resources/k", json={"mark_unhealthy": True}))
    failing = files(kid=stack({}, KID["parameters"], t=probe(fail=True)))
    update(api, path, stack(k=nested("kid.yaml", p="a")), files=failing, until="UPDATE_FAILED")
    new = below(api, path, "k")

    def statuses(stack_path):
        return {one["resource_name"]: one["resource_status"] for one in listed(api, stack_path, "")}

    assert statuses(old) == {"t": "CREATE_COMPLETE", "u": "CREATE_COMPLETE"}
    assert statuses(new) == {"t": "CREATE_FAILED"}
    assert placed(listed(api, path, "nested_depth=1")) == [":k", "k:t", "k:u"]
    answer = api.http.post(f"{old}/resources/t/signal", json={})
    assert "has taken the place of" in refusal(answer)[2]


def test_a_retained_nested_stack_ends_with_its_resource(api):
    path = create(api, stack(k=nested("kid.yaml", policy="Retain", p="a")))
    kid = below(api, path, "k")
    update(api, path, stack())
    assert got(api.http.get(kid))["stack"]["stack_status"] == "DELETE_COMPLETE"
    assert listed(api, path, "nested_depth=1") == []


def test_a_removed_member_is_a_deleted_stack_whose_events_remain(api):
    path = create(api, family())
    member = below(api, path, "g", "1")
    update(api, path, family(1), files=FILES)
    assert got(api.http.get(member))["stack"]["stack_status"] == "DELETE_COMPLETE"
    assert listed(api, member, "") == []
    assert api.http.get(f"/stacks/{name_of(member)}").status_code == 404
    assert "t DELETE_COMPLETE" in story(events(api, path, "nested_depth=2"))
    query = f"/stacks?show_nested=true&id={id_of(member)}"
    assert got(api.http.get(query))["stacks"] == []
    assert len(got(api.http.get(f"{query}&show_deleted=true"))["stacks"]) == 1

    kid = below(api, path, "k")
    delete(api, path)
    assert got(api.http.get(kid))["stack"]["stack_status"] == "DELETE_COMPLETE"
    assert listed(api, path, "nested_depth=2") == []


def test_a_snapshot_lists_nested_resources_under_their_stacks(api):
    path = create(api, family(1))
    snapshot_id = got(api.http.post(f"{path}/snapshots", json={}))["id"]
    api.wait(path, "SNAPSHOT_COMPLETE")
    saved = got(api.http.get(f"{path}/snapshots/{snapshot_id}"))["snapshot"]["data"]["resources"]
    assert saved.keys() == {"k", "g"}
    assert saved["k"]["resource_id"] == id_of(below(api, path, "k"))
    assert saved["g"]["resources"]["0"]["resources"].keys() == {"t", "u"}


NETWORKS = files(lan=stack(parameters={"key": KID["parameters"]["key"]}, n=net()))
WITH_A_GAP = stack(
    g=group(2, nested("lan.yaml"), removal_policies=[{"resource_list": ["0"]}]),
    k=nested("lan.yaml"),
)


def network_ids(api, path):
    found = listed(api, path, "nested_depth=2&name=n")
    return {one["parent_resource"]: one["physical_resource_id"] for one in found}


def adopt(api, data):
    return api.http.post("/stacks", json={"stack_name": "heir", "adopt_stack_data": data})


def test_a_tree_is_abandoned_and_adopted_whole(api):
    path = create(api, WITH_A_GAP, NETWORKS)
    ids, kid = network_ids(api, path), below(api, path, "k")
    assert ids.keys() == {"1", "2", "k"}
    export = api.http.get(f"{path}/export")
    assert "hunter2" not in export.text
    assert "secrets are masked" in refusal(adopt(api, got(export)))[2]
    assert got(api.http.get(f"{kid}/export"))["resources"]["n"]["resource_id"] == ids["k"]

    data = got(api.http.delete(f"{path}/abandon"))
    assert "hotplate_leftovers" not in data
    assert (data["resources"]["k"]["id"], data["resources"]["k"]["name"]) == (
        id_of(kid),
        name_of(kid),
    )
    assert got(api.http.get(kid))["stack"]["stack_status"] == "DELETE_COMPLETE"

    lacking = json.loads(json.dumps(data))
    del lacking["resources"]["g"]["resources"]["2"]["resources"]["n"]
    del lacking["resources"]["k"]["resources"]
    message = refusal(adopt(api, lacking))[2]
    assert "Cannot adopt 'g/2/n': Resource ID was not provided" in message
    assert "Cannot adopt 'k': It is a nested stack" in message

    heir = api.create("adopted", None, adopt_stack_data=data, until="ADOPT_COMPLETE")
    assert network_ids(api, heir) == ids
    assert "belongs to the stack 'adopted'" in refusal(adopt(api, data))[2]
    delete(api, heir)
    assert [api.get("neutron", "networks", one) for one in ids.values()] == [None] * 3


def elsewhere(api, region, text):
    inner = resource("Heat::Stack", template=text, context={"region_name": region})
    return api.http.post("/stacks", json={"stack_name": "x", "template": hot(stack(a=inner))})


def test_an_unknown_region_is_refused_in_heats_words_and_with_the_known_ones(api):
    heats, ours = refusal(elsewhere(api, "Mars", json.dumps(hot(stack()))))[2].splitlines()
    assert heats.startswith('Cannot establish connection to Heat endpoint at region "Mars" due to')
    assert ours.endswith("has no region 'Mars'. It has: RegionOne, RegionTwo.")


def test_a_bad_section_in_another_region_has_heats_message_and_our_explanation(api):
    answer = elsewhere(api, "RegionTwo", "heat_template_version: 2013-05-23\nresource: {}")
    assert refusal(answer)[2] == (
        'Failed validating stack template using Heat endpoint at region "RegionTwo" due to '
        '"ERROR: The template section is invalid: resource"'
    )
    assert ":2:1: A template cannot have 'resource'. Did you" in answer.json()["explanation"]


def test_a_childs_broken_output_is_named_in_its_parents(api):
    broken = files(kid=stack({"o": param("lost")}))
    path = create(api, stack({"top": attr("k", "o")}, k=nested("kid.yaml")), broken)
    [shown] = got(api.http.get(path))["stack"]["outputs"]
    assert shown["output_error"] == "Error in k output o: The Parameter (lost) was not provided."
