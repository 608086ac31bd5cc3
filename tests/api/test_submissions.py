"""Templates, files and environments on their way into a stack, and back out."""

import asyncio
import json

import pytest

from hotplate.service.fetching import Fetcher
from hotplate.service.readback import environment_of, files_of, template_of
from hotplate.service.submissions import sources_from
from hotplate.template import Sources
from tests.support.templates import stack, value

HOT = {"heat_template_version": "wallaby"}
PARAMETERS = {
    **{name: {"type": "string", "default": "default"} for name in "abc"},
    "password": {"type": "string", "hidden": True, "default": "the default secret"},
    "tools": {"type": "comma_delimited_list", "default": ""},
}
TEMPLATE = HOT | stack({name: {"get_param": name} for name in ("a", "b", "c", "tools")}, PARAMETERS)


@pytest.fixture
def api(serve):
    return serve(cloud=None)


def outputs(api, path):
    shown = api.http.get(path).json()["stack"]
    return {one["output_key"]: one["output_value"] for one in shown["outputs"]}


def patched(api, path, **body):
    answer = api.http.patch(path, json=body)
    assert answer.status_code == 202, answer.text
    api.wait(path, "UPDATE_COMPLETE")
    return outputs(api, path)


def test_what_went_in_comes_back(api):
    files = {"file:///home/me/setup.sh": "echo é\r\n", "unused": ""}
    template = HOT | stack({"script": {"get_file": "file:///home/me/setup.sh"}}, PARAMETERS)
    environment = "parameters: {a: 1, b: 1}\nparameter_defaults: {password: one, other: two}"
    parameters = {"b": 2, "password": "three"}
    path = api.create("s", template, files=files, environment=environment, parameters=parameters)
    assert outputs(api, path) == {"script": "echo é\r\n"}
    api.http.delete(path)
    api.wait(path, "DELETE_COMPLETE")
    assert api.http.get(f"{path}/template").json() == template
    assert api.http.get(f"{path}/files").json() == files
    assert api.http.get(f"{path}/environment").json() == {
        "parameters": {"a": 1, "b": 2, "password": "******"},
        "parameter_defaults": {"password": "******", "other": "two"},
        "resource_registry": {"resources": {}},
        "encrypted_param_names": [],
        "event_sinks": [],
    }


def test_environment_files_beat_parameters_and_replace_the_clients_own_merger(api):
    files = {
        "one": "parameters: {a: one, tools: [git]}\nparameter_merge_strategies: {tools: merge}",
        "two": "parameters: {tools: [vim]}",
    }
    path = api.create(
        "s",
        TEMPLATE,
        files=files,
        environment_files=["one", "two"],
        environment={"parameters": {"c": "merged by the client", "tools": ["vim"]}},
        parameters={"a": "flag", "b": "flag"},
    )
    assert outputs(api, path) == {"a": "one", "b": "flag", "c": "default", "tools": ["git", "vim"]}


def test_a_patch_changes_only_what_it_names(api):
    files = {"env": "parameters: {a: file, b: file}\nparameter_defaults: {c: fallback}"}
    path = api.create("s", TEMPLATE, files=files, environment_files=["env"])
    expected = {"a": "flag", "b": "file", "c": "fallback", "tools": []}
    assert patched(api, path, parameters={"a": "flag"}) == expected
    expected |= {"a": "newer", "c": "newer"}
    assert patched(api, path, environment={"parameters": {"a": "newer", "c": "newer"}}) == expected
    assert patched(api, path, files={"env": "parameters: {a: not read again}"}) == expected
    expected |= {"a": "both", "b": "default", "c": "fallback"}
    assert patched(api, path, clear_parameters=[*"abc", "x"], parameters={"a": "both"}) == expected

    # A parameter that the template loses is dropped, and does not come back with it.
    assert patched(api, path, template=HOT, parameters={"unknown": 1}) == {}
    assert patched(api, path, template=TEMPLATE)["a"] == "default"


def test_patches_merge_the_registry(api):
    registry = {"My::A": "OS::Heat::None", "resources": {"r": {"hooks": "pre-delete"}}}
    path = api.create("s", TEMPLATE, environment={"resource_registry": registry})
    more = {"My::B": "OS::Heat::None", "resources": {"r": {"My::C": "OS::Heat::None"}}}
    patched(api, path, environment={"resource_registry": more})
    patched(api, path, environment={"resource_registry": {"My::A": None}})
    assert api.http.get(f"{path}/environment").json()["resource_registry"] == {
        "My::B": "OS::Heat::None",
        "resources": {"r": {"hooks": "pre-delete", "My::C": "OS::Heat::None"}},
    }
    assert api.http.get(f"{path}/files").json() == {}


def test_a_patch_with_a_bad_environment_changes_nothing(api):
    path = api.create("s", TEMPLATE, parameters={"a": "kept"})
    answer = api.http.patch(path, json={"environment": "\nparamters: {a: lost}"})
    assert answer.status_code == 400
    assert "<environment>:2:1" in answer.json()["error"]["message"]
    assert outputs(api, path)["a"] == "kept"


def test_a_stack_from_the_command_line_can_be_patched_and_copied(api, shell):
    (shell.folder / "app").mkdir()
    shell.write("app/setup.sh", "first")
    shell.write("shared.txt", "shared")
    reads = {"script": {"get_file": "setup.sh"}, "shared": {"get_file": "../shared.txt"}}
    shell.write("app/t.yaml", stack({**reads, "a": {"get_param": "a"}}, PARAMETERS))
    shell.write("env.yaml", "parameters: {a: file}")
    shell.env["HOTPLATE_SECRET_KEY"] = api.environ["HOTPLATE_SECRET_KEY"]
    shell.run_here("up", "local", "-t", "app/t.yaml", "-e", "env.yaml", "-p", "a=flag")
    path = f"/stacks/local/{api.http.get('/stacks').json()['stacks'][0]['id']}"
    expected = {"script": "first", "shared": "shared", "a": "flag"}

    parts = {key: api.http.get(f"{path}/{key}").json() for key in ("files", "environment")}
    template = api.http.get(f"{path}/template").json()
    assert outputs(api, api.create("copy", template, **parts)) == expected
    assert patched(api, path, files={"setup.sh": "second"}) == expected | {"script": "second"}
    assert patched(api, path, template=template, clear_parameters=["a"])["a"] == "default"


def test_a_mistake_in_an_object_is_placed_by_its_path(api):
    template = HOT | stack(r=value(["fine", {"get_resource": "nothing"}]))
    answer = api.http.post("/stacks", json={"stack_name": "s", "template": template})
    place = "<template> at resources.r.properties.value[1].get_resource: "
    assert place in answer.json()["error"]["message"]


def test_refusals_have_heats_types_and_words(api):
    needy = HOT | stack(parameters={"p": {"type": "string"}})
    undeclared = HOT | stack(two=value({"get_param": "missing"}))
    for body, kind, words in [
        ({}, "HTTPBadRequest", "No template specified"),
        ({"template": {}}, "InvalidTemplateVersion", "The template version is invalid"),
        ({"template": needy}, "UserParameterMissing", "The Parameter (p) was not provided."),
        (
            {"template": HOT, "parameters": {"p": 1}},
            "UnknownUserParameter",
            "The Parameter (p) was not defined in template.",
        ),
        (
            {"template": undeclared},
            "StackValidationFailed",
            "Property error: : resources.two.properties.value: "
            ": The Parameter (missing) was not provided.",
        ),
    ]:
        answer = api.http.post("/stacks", json={"stack_name": "s", **body})
        error = answer.json()["error"]
        assert (answer.status_code, error["type"]) == (400, kind)
        assert error["message"].startswith(words)


def test_a_member_of_the_wrong_kind_is_named(api):
    path = api.create("s", TEMPLATE)
    for member, words in [
        ({"template": [1]}, "'template' must be a map, or YAML or JSON text, not a list"),
        ({"template_url": 5}, "'template_url' must be a string"),
        ({"environment": True}, "'environment' must be a map"),
        ({"files": ["a"]}, "'files' must be a map"),
        ({"files": {"a": {}}}, "The file 'a' must be a string"),
        ({"files": {"<template>": ""}}, "is reserved"),
        ({"parameters": "a=1"}, "'parameters' must be a map"),
        ({"parameters": 0}, "'parameters' must be a map"),
        ({"environment_files": "a"}, "'environment_files' must be a list"),
        ({"environment_files": [{}]}, "Each item of 'environment_files' must be a string"),
        ({"environment_files": ["a"]}, "names 'a', which is not in 'files'"),
        ({"clear_parameters": [[]]}, "Each item of 'clear_parameters' must be a string"),
        ({"files_container": "bucket"}, "does not support 'files_container'"),
    ]:
        answer = api.http.patch(path, json=member)
        assert answer.status_code == 400, member
        assert words in answer.json()["error"]["message"]


def test_the_masked_forms_hold_no_secret():
    choice = {"type": "string", "hidden": True, "constraints": [{"allowed_values": ["secret 1"]}]}
    files = {
        "t.yaml": json.dumps(HOT | {"parameters": {**PARAMETERS, "choice": choice}}),
        "child.yaml": json.dumps(HOT | {"parameters": {"key": PARAMETERS["password"]}}),
        "env.yaml": "parameters: {a: public, password: secret 2, b: secret 3}\n"
        "parameter_defaults: {key: secret 4}\nencrypted_param_names: [b]",
        "old.yaml": "parameters: {since_removed: secret 5}",
        "setup.sh": "# parameters: [",
    }
    sources = Sources("t.yaml", files, ["env.yaml"], {"choice": "secret 1"})
    for part in (template_of, files_of, environment_of):
        assert "secret" in json.dumps(part(sources, masked=False))
        assert "secret" not in json.dumps(part(sources, masked=True))
    masked = files_of(sources, masked=True)
    assert masked["setup.sh"] == files["setup.sh"]
    assert json.loads(masked["env.yaml"])["parameters"]["a"] == "public"


def test_what_patches_keep_is_bounded():
    def patch(sources, **body):
        return asyncio.run(sources_from(body, Fetcher(()), sources))

    first = sources = patch(patch(None, template=TEMPLATE), environment={"parameters": {"a": 0}})
    for number in (1, 2, 0):
        sources = patch(sources, environment={"parameters": {"a": number}})
    assert sources == first


def test_a_hidden_default_stays_masked_when_a_patch_drops_its_parameter(api):
    template = {"heat_template_version": "wallaby"}
    hiding = {**template, "parameters": {"pw": {"type": "string", "hidden": True}}}
    path = api.create("s", hiding, environment={"parameter_defaults": {"pw": "hunter2"}})
    assert api.http.patch(path, json={"template": template}).status_code == 202
    assert api.http.get(f"{path}/environment").json()["parameter_defaults"] == {"pw": "******"}
    assert "hunter2" not in api.http.get(f"{path}/export").text
