"""POST /validate. The expected documents are the ones that Heat gave."""

import json

import pytest

from tests.support.templates import net, ref, resource, stack

HOT = {"heat_template_version": "wallaby"}


@pytest.fixture
def validate(serve):
    api = serve(cloud=None)

    def post(template, status=200, query=None, **body):
        answer = api.http.post("/validate", json={"template": HOT | template, **body}, params=query)
        assert answer.status_code == status, answer.text
        return answer.json() if status == 200 else answer.json()["error"]["message"]

    return post


def field(name, kind="String", **more):
    return {"Type": kind, "Label": name, "Description": "", "NoEcho": "false", **more}


def test_the_answer_has_all_that_a_form_needs(validate):
    text = [
        {"length": {"min": 1, "max": 9}, "description": "Short."},
        {"allowed_pattern": ".*", "description": "Anything."},
        {"allowed_values": ["x", "y"]},
    ]
    even = [{"range": {"min": 0}}, {"modulo": {"step": 2, "offset": 0}}]
    parameters = {
        "s": {"type": "string", "label": "L", "description": "D", "constraints": text},
        "n": {"type": "number", "default": "4", "constraints": even, "tags": ["size"]},
        "b": {"type": "boolean", "default": False},
        "l": {"type": "comma_delimited_list", "default": "a,b"},
        "j": {"type": "json"},
        "h": {"type": "string", "hidden": True, "default": "secret"},
        "f": {"type": "string", "constraints": [{"custom_constraint": "nova.flavor"}]},
    }
    groups = [{"label": "First", "parameters": ["s", "n"]}]
    answer = validate(
        stack(parameters=parameters, network=net()) | {"parameter_groups": groups},
        environment={"parameter_defaults": {"l": "c"}},
        parameters={"j": {"a": 1}},
    )
    assert answer == {
        "Description": "No description",
        "ParameterGroups": groups,
        "Parameters": {
            "s": field("L", Description="D", MinLength=1, MaxLength=9, AllowedPattern=".*")
            | {"AllowedValues": ["x", "y"], "ConstraintDescription": "Short. Anything."},
            "n": field("n", "Number", Default="4", MinValue=0, Step=2, Offset=0, Tags=["size"]),
            "b": field("b", "Boolean", Default=False),
            "l": field("l", "CommaDelimitedList", Default="c"),
            "j": field("j", "Json", Value={"a": 1}),
            "h": field("h", NoEcho="true", Default="secret"),
            "f": field("f", CustomConstraint="nova.flavor"),
        },
        "Environment": {
            "parameters": {"j": {"a": 1}},
            "parameter_defaults": {"l": "c"},
            "resource_registry": {"resources": {}},
            "event_sinks": [],
        },
    }


def test_it_judges_the_template_and_not_values_that_can_yet_change(validate):
    parameters = {"size": {"type": "number", "default": 0}}
    sized = resource("Heat::RandomString", length={"get_param": "size"})
    assert validate(stack(parameters=parameters, r=sized))["Parameters"]["size"]["Default"] == 0
    misspelt = resource("Heat::RandomString", lenght=1)
    message = validate(stack(parameters=parameters, r=sized, other=misspelt), 400)
    assert message == (
        "<template> at resources.other.properties.lenght: Unknown property 'lenght'. "
        "Did you mean 'length'?"
    )
    assert "was not defined" in validate(stack(parameters=parameters), 400, parameters={"x": 1})


def test_nested_templates_are_checked_and_shown_on_request(validate):
    inner = {"type": "My::Leaf", "properties": {"extra": 1}}  # Heat checks only the top level's.
    takes = {"given": {"type": "string"}, "later": {"type": "string"}}
    files = {
        "child.yaml": json.dumps(HOT | stack(parameters=takes, inner=inner)),
        "leaf.yaml": json.dumps(HOT | {"description": "A leaf"}),
    }
    body = {"files": files, "environment": {"resource_registry": {"My::Leaf": "leaf.yaml"}}}
    child = {
        "type": "child.yaml",
        "properties": {"given": "x", "later": ref("network")},
    }
    template = stack(network=net(), child=child)
    assert "NestedParameters" not in validate(template, **body)
    assert validate(template, query={"show_nested": "True"}, **body)["NestedParameters"] == {
        "child": {
            "Type": "child.yaml",
            "Description": "No description",
            "Parameters": {"given": field("given", Value="x"), "later": field("later")},
            "NestedParameters": {
                "inner": {"Type": "My::Leaf", "Description": "A leaf", "Parameters": {}}
            },
        }
    }
    extra = stack(child={"type": "child.yaml", "properties": {"extra": 1}})
    assert "no parameter 'extra'" in validate(extra, 400, **body)
    files["leaf.yaml"] = json.dumps(HOT | {"resource": {}})
    assert "leaf.yaml at resource: A template cannot have" in validate(template, 400, **body)


def test_a_template_that_includes_itself_is_refused(validate):
    template = stack(**{name: {"type": "self.yaml"} for name in "abc"})
    files = {"self.yaml": json.dumps(HOT | template)}
    assert "Does a template include itself?" in validate(template, 400, files=files)


def test_options_are_checked(validate):
    assert validate({}, query={"ignore_errors": "99001,1"})["Parameters"] == {}
    assert "Only integer" in validate({}, 400, query={"ignore_errors": "all"})
    assert "Unrecognized value" in validate({}, 400, query={"show_nested": "1"})
