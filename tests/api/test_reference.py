"""Resource types and template versions."""

import pytest

from hotplate.sdk import Properties, ResourceType


class Internal(ResourceType):
    name, is_helper, properties = "Test::Internal", True, Properties


@pytest.fixture
def http(serve):
    return serve(cloud=None, extra_types=[Internal]).http


def listed(http, **query):
    return http.get("/resource_types", params=query).json()["resource_types"]


def failure(answer):
    return answer.status_code, answer.json()["error"]["type"]


def test_types_are_filtered_by_a_pattern_at_the_start_and_by_status(http):
    assert listed(http, name=".*Random", support_status="SUPPORTED") == ["OS::Heat::RandomString"]
    assert (
        listed(http, name="Random") == listed(http, name="OS::Heat", support_status="HIDDEN") == []
    )
    (described,) = listed(http, name="OS::Heat::Value", with_description=True)
    shown = http.get("/resource_types/OS::Heat::Value?with_description=true").json()
    assert described == {key: shown[key] for key in ("resource_type", "description")}
    assert failure(http.get("/resource_types?support_status=x")) == (400, "Invalid")
    assert failure(http.get("/resource_types?name=(")) == (400, "HTTPBadRequest")


def test_a_hidden_type_is_as_one_that_does_not_exist(http):
    assert "Test::Internal" not in listed(http)
    for path in ("Test::Internal", "Test::Internal/template", "No::Such"):
        assert failure(http.get(f"/resource_types/{path}")) == (404, "EntityNotFound")


def test_a_schema_has_heats_shape(http):
    shown = http.get("/resource_types/OS::Heat::RandomString").json()
    length = shown["properties"]["length"]
    assert length.pop("description")
    assert length == {
        "type": "integer",
        "default": 32,
        "constraints": [{"range": {"min": 1, "max": 512}}],
        "required": False,
        "update_allowed": False,
        "immutable": False,
    }
    assert shown["properties"]["character_sequences"]["schema"]["*"]["schema"]["sequence"][
        "required"
    ]
    assert {name: one["type"] for name, one in shown["attributes"].items()} == {
        "show": "map",
        "value": "string",
    }
    server = http.get("/resource_types/OS::Nova::Server").json()["properties"]
    assert server["flavor"]["constraints"] == [{"custom_constraint": "nova.flavor"}]


@pytest.mark.stores("sqlite")
def test_every_generated_template_is_valid_and_covers_its_type(http):
    refused = {}
    for name in listed(http):
        schema = http.get(f"/resource_types/{name}").json()
        hot = http.get(f"/resource_types/{name}/template?template_type=hot").json()
        cfn = http.get(f"/resource_types/{name}/template").json()
        answer = http.post("/validate", json={"template": hot})
        if answer.status_code != 200:
            refused[name] = answer.json()["error"]["message"]
        assert list(hot["parameters"]) == list(cfn["Parameters"]) == list(schema["properties"])
        assert set(hot["outputs"]) == set(cfn["Outputs"]) == {*schema["attributes"], "OS::stack_id"}
    assert not refused, "\n".join(refused.values())
    answer = http.get("/resource_types/OS::Heat::None/template?template_type=x")
    assert failure(answer) == (400, "HTTPBadRequest")


def test_versions_list_their_aliases_and_functions(http):
    def functions(version, **query):
        answer = http.get(f"/template_versions/{version}/functions", params=query).json()
        return {one["functions"] for one in answer["template_functions"] if one["description"]}

    versions = http.get("/template_versions").json()["template_versions"]
    pike = "heat_template_version.pike"
    assert {
        "version": "heat_template_version.2017-09-01",
        "type": "hot",
        "aliases": [pike],
    } in versions
    for one in versions:
        assert {"hot": "get_param", "cfn": "Fn::GetAtt"}[one["type"]] in functions(one["version"])
    assert "Fn::Or" in functions("AWSTemplateFormatVersion.2010-09-09", with_condition_func=True)
    assert functions(pike, with_condition_func=True) - functions(pike) == {
        "and",
        "or",
        "not",
        "equals",
    }
    assert "Fn::Select" in functions("heat_template_version.2015-04-30") - functions(pike)
    assert failure(http.get("/template_versions/pike/functions")) == (404, "NotFound")
