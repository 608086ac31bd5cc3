"""Export, abandon and adopt."""

import json

import yaml

from tests.support.heat_api import delete, got, outputs, refusal, resources
from tests.support.templates import attr, net, ref, resource, stack, value

TEMPLATE = stack(
    parameters={"p": {"type": "string", "hidden": True}, "q": {"type": "string", "default": "a"}},
    stars=value("******"),
    n=net(),
    r=resource("Heat::RandomString"),
    v=value({"get_file": "note.txt"}),
    outputs={
        "net": ref("n"),
        "random": attr("r", "value"),
        "file": attr("v", "value"),
        "p": {"get_param": "p"},
        "q": {"get_param": "q"},
    },
)
INPUTS = {"parameters": {"p": "hunter2"}, "files": {"note.txt": "A note"}}


def adopt(api, name, data, **body):
    return api.http.post("/stacks", json={"stack_name": name, "adopt_stack_data": data, **body})


def test_an_abandoned_stack_is_adopted_whole(serve):
    api = serve(enable_abandon=True, enable_adopt=True)
    path = api.create("web", TEMPLATE, **INPUTS)
    expected = outputs(got(api.http.get(path))["stack"]) | {"q": "b"}

    for name, write in (("as_json", json.dumps), ("as_yaml", yaml.safe_dump), ("as_map", dict)):
        data = got(api.http.delete(f"{path}/abandon"))
        api.wait(path, "DELETE_COMPLETE")
        assert data["resources"]["n"]["resource_id"] == expected["net"]
        made = got(adopt(api, name, write(data), parameters={"q": "b"}), 201)
        path = f"/stacks/{name}/{made['stack']['id']}"
        assert outputs(api.wait(path, "ADOPT_COMPLETE")) == expected

    assert api.get("neutron", "networks", expected["net"])
    delete(api, path)
    assert api.get("neutron", "networks", expected["net"]) is None


def test_an_export_is_masked_and_so_cannot_be_adopted(serve):
    api = serve(enable_adopt=True)
    path = api.create("web", TEMPLATE, **INPUTS)
    known = outputs(got(api.http.get(path))["stack"])

    answer = api.http.get(f"{path}/export")

    exported = got(answer)
    assert (exported["name"], exported["files"]) == ("web", INPUTS["files"])
    assert exported["resources"]["n"]["resource_id"] == known["net"]
    assert known["p"] not in answer.text and known["random"] not in answer.text
    assert "masked" in refusal(adopt(api, "copy", answer.text))[2]


def test_abandon_and_adopt_are_off_until_enabled(serve):
    api = serve()
    path = api.create("web", stack(v=value(1)))

    for answer in (api.http.delete(f"{path}/abandon"), adopt(api, "new", "{}")):
        status, kind, message = refusal(answer)
        assert (status, kind) == (400, "NotSupported") and "not enabled" in message
    assert list(resources(api, path)) == ["v"]


def test_bad_adopt_data_is_refused(serve):
    api = serve(enable_adopt=True)
    template = {"heat_template_version": "wallaby", **stack(v=value(1))}
    bad_resources = [
        [],
        {"v": 5},
        {"v": {"resource_id": 5}},
        {"v": {"resource_id": "x", "resource_data": [1]}},
        {"v": {"resource_id": "x", "hotplate_parts": {"a": 1}}},
    ]

    for data in (
        *("[]", "{x", '{"a": ', "", 5, {"resources": {}}, {"resources": {}, "template": 5}),
        *({"template": template, "resources": bad} for bad in bad_resources),
    ):
        assert refusal(adopt(api, "new", data))[0] == 400, data
    assert got(api.http.get("/stacks"))["stacks"] == []
