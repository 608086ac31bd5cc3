"""Unknown values, dependencies, and what an evaluation reads."""

import pytest

from hotplate.template import Facade, Sources, coerce, compile_child, compile_stack
from hotplate.values import UNKNOWN, Value
from tests.template.helpers import PSEUDO, Resources, compiled, hot, only_problem

U = "{get_attr: [a, x]}"


def evaluate(expression, scope=None, version="wallaby"):
    body = f"resources: {{a: {{type: A}}}}\noutputs: {{o: {{value: {expression}}}}}"
    blueprint = compiled(body.replace("$U", U), version=version)
    assert blueprint.problems == []
    return blueprint.outputs["o"].value.evaluate(scope or Resources()).data


@pytest.mark.parametrize(
    "expression",
    [
        "{get_attr: [a, x, 0, k]}",
        "{get_param: OS::stack_id}",
        "{get_param: $U}",
        "{list_join: [$U, [a]]}",
        "{list_join: [a, $U]}",
        "{list_join: [a, [{k: $U, j: 1}]]}",
        "{str_replace: {template: $U, params: {a: b}}}",
        "{str_replace_vstrict: {template: a, params: {a: [$U]}}}",
        "{str_replace_strict: {template: a, params: $U}}",
        "{str_split: [a, b, $U]}",
        "{digest: [md5, $U]}",
        "{make_url: {host: h, port: $U}}",
        "{map_merge: [{}, $U]}",
        "{map_replace: [{k: v}, {values: $U}]}",
        "{map_replace: [{k: v}, {keys: {k: $U}}]}",
        "{list_concat: [$U]}",
        "{list_concat_unique: [[a, $U]]}",
        "{filter: [[a], [$U]]}",
        "{contains: [a, [$U]]}",
        "{repeat: {for_each: {X: $U}, template: X}}",
        "{yaql: {expression: $.data, data: [$U]}}",
    ],
)
def test_a_function_that_needs_an_unknown_gives_unknown(expression):
    assert evaluate(expression) is UNKNOWN


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("{k: [1, $U]}", {"k": [1, UNKNOWN]}),
        ("{map_merge: [{k: $U, j: $U}, {j: 1}]}", {"k": UNKNOWN, "j": 1}),
        ("{list_concat: [[$U], [1]]}", [UNKNOWN, 1]),
        ("{map_replace: [{k: $U}, {keys: {k: j}}]}", {"j": UNKNOWN}),
        ("{repeat: {for_each: {X: [a, $U]}, template: [X, b]}}", [["a", "b"], [UNKNOWN, "b"]]),
    ],
)
def test_what_is_known_stays_known(expression, expected):
    assert evaluate(expression) == expected


def test_a_path_is_walked_through_partly_known_data():
    scope = Resources(a={"x": {"known": 1, "not": UNKNOWN}})
    both = "[{get_attr: [a, x, known]}, {get_attr: [a, x, not, 0]}]"
    assert evaluate(both, scope) == [1, UNKNOWN]


def test_every_argument_is_read_despite_an_unknown():
    scope = Resources()
    evaluate("{list_join: [$U, [{get_resource: a}, {get_attr: [a, y]}]]}", scope)
    assert scope.asked == [("a", "x"), ("a", "id"), ("a", "y")]


def test_a_mistake_beside_an_unknown_is_found_before_any_run():
    body = "resources: {a: {type: A}, b: {type: A, properties: {x: {list_join: [$U, [1]]}}}}"
    assert "each item must be a string" in only_problem(compiled(body.replace("$U", U))).message


def test_ref_names_a_resource_before_a_parameter():
    body = """
        parameters: {a: {type: string, default: parameter}}
        resources: {a: {type: A}, b: {type: A, properties: {x: {Ref: a}}}}
        """
    resource = compiled(body, version="2013-05-23").resources["b"]
    assert resource.properties(Resources(a={"id": "resource"})) == {"x": Value("resource")}
    assert resource.depends_on == {"a"}


def test_results_share_nothing():
    blueprint = compiled("""
        parameters: {p: {type: json, default: {k: [1]}}}
        resources: {a: {type: A}}
        outputs: {o: {value: [{get_param: p}, {get_attr: [a, x]}, [2]]}}
        """)
    scope = Resources(a={"x": [3]})
    first = blueprint.outputs["o"].value.evaluate(scope).data
    for part in (first[0]["k"], first[1], first[2]):
        part.clear()
    assert blueprint.outputs["o"].value.evaluate(scope).data == [{"k": [1]}, [3], [2]]


GRAPH = """
    parameters: {wanted: {type: boolean}, index: {type: number, default: 0}}
    conditions: {wanted: {get_param: wanted}}
    resources:
      user:
        type: A
        depends_on: [optional, explicit]
        metadata: {m: {get_attr: [in_metadata]}}
        properties:
          x: {if: [wanted, {get_attr: [optional, address]}, {get_resource: fallback}]}
      optional: {type: A, condition: wanted}
      fallback: {type: A}
      explicit: {type: A}
      in_metadata: {type: A}
    """


@pytest.mark.parametrize(
    ("given", "branches"),
    [({"wanted": "yes"}, {"optional"}), ({"wanted": "no"}, {"fallback"})],
)
def test_dependencies_follow_the_branch_that_is_taken(given, branches):
    resources = compiled(GRAPH, given).resources
    assert resources["user"].depends_on == {"explicit", "in_metadata"} | branches
    assert ("optional" in resources) == ("optional" in branches)
    order = list(resources)
    assert all(order.index(name) < order.index("user") for name in resources["user"].depends_on)


def test_validation_takes_both_branches_of_an_unknown_condition():
    blueprint = compiled(GRAPH, require_values=False)
    user, scope = blueprint.resources["user"], Resources()
    assert blueprint.problems == []
    assert user.depends_on == {"explicit", "in_metadata", "optional", "fallback"}
    assert user.properties(scope) == {"x": Value(UNKNOWN)}
    assert scope.asked == [("optional", "address"), ("fallback", "id")]
    uses = [(use.resource, use.attribute, use.position.line) for use in user.attribute_uses]
    assert uses == [("optional", "address", 10), ("in_metadata", None, 8)]


def test_branches_that_exclude_each_other_make_no_cycle_in_validation():
    body = """
        parameters: {first: {type: boolean}}
        resources:
          a: {type: A, properties: {x: {if: [{get_param: first}, null, {get_resource: b}]}}}
          b: {type: A, properties: {x: {if: [{get_param: first}, {get_resource: a}, null]}}}
        """
    blueprint = compiled(body, require_values=False)
    assert [problem.severity for problem in blueprint.problems] == ["warning"]


def test_a_missing_value_is_an_error_unless_validating():
    assert "'wanted' needs a value" in only_problem(compiled(GRAPH)).message


def test_a_definition_carries_its_policies_and_a_parameter_its_flags():
    blueprint = compiled(
        """
        parameters:
          id:
            type: string
            immutable: true
            constraints: [{custom_constraint: neutron.network, description: A network.}]
        resources:
          r: {type: OS::Quantum::Net, deletion_policy: retain, external_id: {get_param: id}}
        """,
        {"id": "abc"},
    )
    resource, parameter = blueprint.resources["r"], blueprint.parameters["id"]
    assert (resource.type, resource.resolved_type) == ("OS::Quantum::Net", "OS::Neutron::Net")
    assert (resource.deletion_policy, resource.external_id) == ("Retain", "abc")
    assert (parameter.immutable, parameter.hidden) == (True, False)
    assert parameter.custom_constraints == (("neutron.network", "A network."),)


def test_zones_come_from_the_sources():
    files = {"t": hot("outputs: {o: {value: {Fn::GetAZs: ''}}}", "2013-05-23")}
    assert Sources("t", files).needs_zones
    offline = compile_stack(Sources("t", files), pseudo={})
    assert offline.outputs["o"].value.evaluate(Resources()).data is UNKNOWN
    blueprint = compile_stack(Sources("t", files, availability_zones=["a"]), pseudo={})
    assert blueprint.outputs["o"].value.evaluate(Resources()).data == ["a"]


def test_a_child_gets_values_a_facade_and_its_share_of_the_environment():
    child = hot("""
        parameters: {given: {type: string}, inherited: {type: number}}
        resources:
          wrapped: {type: Wrapped}
          inner: {type: Other}
        outputs:
          given: {value: {get_param: given}}
          rest: {value: [{get_param: inherited}, {resource_facade: metadata}, {get_file: x}]}
        """)
    parent = compiled(
        "resources: {outer: {type: Wrapped}}",
        environment="""
        parameter_defaults: {inherited: "7"}
        resource_registry:
          Wrapped: lib/child.yaml
          resources: {"out*": {inner: {Other: Mapped}}}
        """,
        files={"lib/child.yaml": child, "lib/x": "beside the child", "x": "beside the parent"},
    )
    blueprint = compile_child(
        parent,
        "outer",
        parent.resources["outer"].provider,
        parameters={"given": Value("s3cret", secret=True)},
        facade=Facade(Value({"k": "v"}), Value({}), "Delete"),
        pseudo=PSEUDO,
    )
    outputs = {name: one.value.evaluate(Resources()) for name, one in blueprint.outputs.items()}
    assert blueprint.problems == []
    assert outputs == {
        "given": Value("s3cret", secret=True),
        "rest": Value([7, {"k": "v"}, "beside the child"]),
    }
    assert [one.resolved_type for one in blueprint.resources.values()] == ["Wrapped", "Mapped"]


def test_coerce_converts_as_a_parameter_does():
    assert coerce("comma_delimited_list", [1, UNKNOWN]) == ["1", UNKNOWN]
    assert coerce("number", UNKNOWN) is UNKNOWN
    with pytest.raises(ValueError, match="must be a number"):
        coerce("number", "nan")
