"""Mistakes are all reported at once, each where it was made."""

import pytest

from hotplate.template import EvaluationError
from tests.template.helpers import Resources, compiled, only_problem, places


def test_every_mistake_is_reported_with_its_place_and_a_suggestion():
    blueprint = compiled(
        """
        parameters:
          flavor: {type: strng, defualt: small}
          size: {type: string, default: smal, constraints: [{allowed_values: [small, large]}]}
        conditions:
          production: {equal: [1, 1]}
        resources:
          network: {type: A, propertes: {}}
          server:
            type: B
            depends_on: [netwrk]
            deletion_policy: Retian
            properties:
              a: {get_param: flavr}
              b: {get_attr: [netork, id]}
              c: {if: [productoin, 1, 2]}
              d: {str_replace: {template: x, parms: {}}}
              e: {Fn::Join: ["", []]}
              f: {digest: [sha255, x]}
        output: {}
        """,
        environment="""
        parameters:
          sise: large
        resource_registery: {}
        """,
    )
    assert places(blueprint) == [
        ("env.yaml:2:9", "size"),
        ("env.yaml:3:1", "resource_registry"),
        ("t.yaml:3:18", "string"),
        ("t.yaml:3:25", "default"),
        ("t.yaml:4:33", "small"),
        ("t.yaml:6:16", "equals"),
        ("t.yaml:8:22", "properties"),
        ("t.yaml:11:18", "network"),
        ("t.yaml:12:22", "Retain"),
        ("t.yaml:14:22", "flavor"),
        ("t.yaml:15:22", "network"),
        ("t.yaml:16:16", "production"),
        ("t.yaml:17:38", "params"),
        ("t.yaml:18:11", "list_join"),
        ("t.yaml:19:20", "sha256"),
        ("t.yaml:20:1", "outputs"),
    ]
    assert blueprint.problems[7].source_line == "    depends_on: [netwrk]"
    assert all(problem.source_line for problem in blueprint.problems)
    assert list(blueprint.resources) == ["network", "server"]


def test_a_mistake_is_not_echoed_by_what_uses_it():
    blueprint = compiled("""
        parameters:
          count: {type: number, default: many}
        resources:
          untyped: {properties: {}}
          a:
            type: A
            properties:
              x: {list_join: [",", [{str_split: [",", a, 5]}, {get_param: count}]]}
              y: {get_resource: untyped}
        """)
    assert [problem.position.line for problem in blueprint.problems] == [3, 5, 9]
    assert blueprint.resources["a"].properties(Resources()).keys() == {"x", "y"}
    assert blueprint.resources["a"].depends_on == set()


def test_a_key_of_a_later_version_names_that_version():
    problem = only_problem(compiled("conditions: {}", version="2015-10-15"))
    assert problem.message == "A template cannot have 'conditions' before version 2016-10-14."


def test_a_misspelt_version_does_not_hide_other_mistakes():
    blueprint = compiled("resources: {a: {type: A, depends_on: b}}", version="walaby")
    assert places(blueprint) == [("t.yaml:1:24", "wallaby"), ("t.yaml:2:38", None)]


def test_a_cycle_is_named():
    problem = only_problem(
        compiled("""
        resources:
          outside: {type: A, depends_on: a}
          a: {type: A, depends_on: b}
          b: {type: A, properties: {x: {get_attr: [c, x]}}}
          c: {type: A, metadata: {x: {get_resource: a}}}
        """)
    )
    assert "a -> b -> c -> a" in problem.message
    assert problem.position.line == 4


def test_a_duplicate_key_is_a_warning():
    blueprint = compiled("""
        description: first
        description: second
        """)
    assert places(blueprint, "warning") == [("t.yaml:3:1", None)]
    assert places(blueprint) == []
    assert "line 2" in blueprint.problems[0].message
    assert blueprint.description == "second"


def test_a_bad_output_is_a_warning_and_fails_when_it_is_read():
    blueprint = compiled("""
        parameters: {name: {type: string, default: x}}
        outputs: {o: {value: [{get_param: nmae}]}}
        """)
    assert places(blueprint, "warning") == [("t.yaml:3:35", "name")]
    assert places(blueprint) == []
    with pytest.raises(EvaluationError, match="no parameter 'nmae'"):
        blueprint.outputs["o"].value.evaluate(Resources())


def test_a_broken_condition_is_an_error_only_once_it_is_used():
    conditions = "conditions: {a: {get_param: missing}, b: {not: a}}\n"
    assert only_problem(compiled(conditions)).severity == "warning"
    used = compiled(conditions + "resources: {r: {type: A, condition: b}}")
    assert only_problem(used).severity == "error"


def test_validation_only_warns_of_what_a_default_breaks():
    body = """
        parameters: {hosts: {type: string, default: ""}}
        resources: {r: {type: A, properties: {x: {str_split: [",", {get_param: hosts}, 1]}}}}
        """
    assert only_problem(compiled(body, require_values=False)).severity == "warning"
    assert only_problem(compiled(body, {"hosts": "a"}, require_values=False)).severity == "error"
    assert only_problem(compiled(body)).severity == "error"


def test_mistakes_that_only_a_run_shows_are_raised_together():
    blueprint = compiled("""
        resources:
          a: {type: A}
          b:
            type: A
            properties:
              x: {list_join: [",", [ok, {get_attr: [a, n]}]]}
              y: {map_merge: [{get_attr: [a, n]}]}
        """)
    assert blueprint.problems == []
    with pytest.raises(EvaluationError) as raised:
        blueprint.resources["b"].properties(Resources(a={"n": 5}))
    first, second = raised.value.problems
    assert str(first) == (
        "t.yaml:7:33: list_join: each item must be a string, a map or a list, not a number."
    )
    assert second.source_line == "      y: {map_merge: [{get_attr: [a, n]}]}"


def test_positions_follow_the_branch_that_is_taken():
    resource = compiled("""
        resources:
          r:
            type: A
            deletion_policy: Retain
            properties:
              networks:
                - if: [false, {port: dropped}]
                - if: [false, {port: no}, {port: yes}]
              computed: {list_concat: [[a]]}
        """).resources["r"]

    def place(*path, key=False):
        return str(resource.position_of(path, key=key)).removeprefix("t.yaml:")

    assert place("properties", "networks", 0, "port") == "9:42"
    assert place("properties", "networks", 0, "port", key=True) == "9:36"
    assert place("properties", "networks", 7) == "8:9"
    assert place("properties", "computed", 0) == "10:17"
    assert place("deletion_policy") == "5:22"
    assert place("deletion_policy", key=True) == "5:5"
    assert place("metadata", "x") == "3:3"


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ("resource_registry: {resources: {r: {hooks: mid-create}}}", "one of: pre-create"),
        (
            "resource_registry: {resources: {r: {n: {restricted_actions: [delete]}}}}",
            "one of: update",
        ),
        ("event_sinks: [{type: zaqar-queue}]", "does not support 'event_sinks'"),
    ],
)
def test_environment_features_that_are_lacking_are_refused(environment, words):
    problem = only_problem(compiled("", environment=environment))
    assert words in problem.message
    assert problem.severity == "error"


def test_an_external_resource_cannot_wait_for_others():
    blueprint = compiled("resources: {a: {type: A}, b: {type: A, external_id: x, depends_on: a}}")
    assert "'external_id' cannot have 'depends_on'" in only_problem(blueprint).message


def test_a_loop_in_the_registry_is_named():
    blueprint = compiled("resources: {r: {type: A}}", environment="resource_registry: {A: B, B: A}")
    assert "A -> B -> A" in only_problem(blueprint).message
