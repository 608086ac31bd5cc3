"""The secret flag follows values, and no problem shows a hidden one."""

import textwrap

import pytest

from hotplate.problems import Position, Problem
from hotplate.template import EvaluationError
from hotplate.values import Value
from tests.template.helpers import Resources, compiled, only_problem

SECRET = "hunter2"
DECLARED = "parameters: {password: {type: string, hidden: true}, plain: {type: string}}\n"


def with_secret(body):
    return compiled(DECLARED + textwrap.dedent(body), {"password": SECRET, "plain": "open"})


def test_each_property_has_its_own_flag():
    blueprint = with_secret("""
        conditions: {is_set: {not: {equals: [{get_param: password}, ""]}}}
        resources:
          a: {type: A}
          r:
            type: A
            properties:
              if:
                - true
                - joined: {list_join: ["", [{get_param: password}, {get_attr: [a, open]}]]}
                  nested: [{k: {digest: [md5, {get_param: password}]}}]
                  chosen: {if: [is_set, 1, 2]}
                  attribute: {str_split: [",", {get_attr: [a, key]}, 0]}
                  not_taken: {if: [true, {get_param: plain}, {get_param: password}]}
                  public: {get_attr: [a, open]}
        """)
    scope = Resources(a={"open": "x", "key": Value("k", secret=True)})
    properties = blueprint.resources["r"].properties(scope)
    secret = {name for name, value in properties.items() if value.secret}
    assert secret == {"joined", "nested", "chosen", "attribute"}
    assert properties["joined"].data == "hunter2x"
    assert properties["not_taken"] == Value("open")


def test_properties_from_one_function_share_its_flag():
    blueprint = with_secret(
        "resources: {r: {type: A, properties: {map_merge: [{a: {get_param: password}}]}}}"
    )
    assert blueprint.resources["r"].properties(Resources()) == {"a": Value(SECRET, secret=True)}


@pytest.mark.parametrize(
    "expression",
    [
        "{get_param: {get_param: password}}",
        "{get_resource: {get_param: password}}",
        "{get_file: {get_param: password}}",
        "{if: [{get_param: password}, a, b]}",
        "{digest: [{get_param: password}, a]}",
        "{resource_facade: {get_param: password}}",
        "{yaql: {expression: int($.data), data: {get_param: password}}}",
        "{yaql: {expression: {list_join: [' ', [a, {get_param: password}]]}}}",
        "{str_replace_strict: {template: a, params: {map_replace: "
        "[{k: v}, {keys: {k: {get_param: password}}}]}}}",
    ],
)
def test_a_failing_function_does_not_quote_a_secret(expression):
    blueprint = with_secret(f"resources: {{r: {{type: A, properties: {{x: {expression}}}}}}}")
    assert SECRET not in repr(only_problem(blueprint))


def test_a_failing_function_does_not_quote_a_secret_attribute():
    blueprint = compiled("""
        resources: {a: {type: A}}
        outputs: {o: {value: {yaql: {expression: int($.data), data: {get_attr: [a, x]}}}}}
        """)

    def failure(value):
        with pytest.raises(EvaluationError) as raised:
            blueprint.outputs["o"].value.evaluate(Resources(a={"x": value}))
        return repr(raised.value.problems)

    assert SECRET in failure(Value(SECRET))
    assert SECRET not in failure(Value(SECRET, secret=True))


def test_a_name_that_is_written_beside_a_secret_is_still_quoted():
    blueprint = with_secret("""
        outputs:
          o: {value: {str_replace_strict: {template: a, params: {PASS: {get_param: password}}}}}
        """)
    assert "the template has no 'PASS'" in only_problem(blueprint).message


@pytest.mark.parametrize(
    "declaration",
    [
        "{type: number, hidden: true, default: hunter2}",
        "{default: hunter2, type: strng, hidden: yes}",
        "{type: json, hidden: true, default: '{hunter2'}",
        '{type: number, hidden: true, default: "hunter\\x32"}',
        "{type: string, hidden: true, default: hunter2, constraints: [{length: {min: 9}}]}",
        "{type: string, hidden: true, default: hunter, constraints: [{allowed_values: [hunter2]}]}",
        "\n    type: json\n    hidden: true\n    default:\n      k: a\n      k: hunter2",
        "\n    hidden: true\n    default: 'hunter2",
        "\n    hidden: true\n    default: *hunter2",
        "\n    hidden: true\n    default: !hunter2",
        "\n    hidden: true\n    default: hunter2: x",
    ],
)
def test_a_hidden_default_is_never_shown(declaration):
    problem = only_problem(compiled(f"parameters:\n  password: {declaration}\n"))
    assert "hunter" not in repr(problem)


@pytest.mark.parametrize(
    "environment",
    [
        "parameters: {password: hunter2}",
        "parameters:\n  pasword: hunter2",
        "parameter:\n  password: hunter2",
        "password: hunter2",
        "parameters: password=hunter2",
        "parameter_defaults:\n  of_a_child: a\n  of_a_child: hunter2",
        "parameters:\n  password: [hunter2",
        "parameters:\n\tpassword: hunter2",
    ],
)
def test_a_hidden_value_in_an_environment_is_never_shown(environment):
    body = "parameters: {password: {type: number, hidden: true, default: 1}}"
    problem = only_problem(compiled(body, environment=environment))
    assert SECRET not in repr(problem)
    assert problem.source_line


def test_an_ordinary_value_in_an_environment_is_shown():
    blueprint = compiled("parameters: {n: {type: number}}", environment="parameters: {n: many}")
    assert only_problem(blueprint).source_line == "parameters: {n: many}"


def test_locate_withholds_any_line_that_repeats_a_secret():
    blueprint = with_secret("description: it is hunter2\nresources: {}")
    lines = [blueprint.locate(Problem("", Position("t.yaml", n, 1))).source_line for n in (3, 4)]
    assert lines == [None, "resources: {}"]


def test_a_blueprint_can_be_logged():
    body = "resources: {r: {type: A, properties: {x: {get_param: password}}}}"
    assert SECRET not in repr(with_secret(body))
