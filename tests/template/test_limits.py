"""Small input cannot take unbounded memory, large graphs work, and no input raises."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotplate.limits import InputLimits
from hotplate.template import EvaluationError, Sources, compile_stack
from hotplate.template.versions import DIALECTS
from tests.template.helpers import PSEUDO, Resources, compiled, only_problem


def as_property(expression, **options):
    return compiled(f"resources: {{r: {{type: A, properties: {{x: {expression}}}}}}}", **options)


def nested(pattern, times, innermost):
    for _ in range(times):
        innermost = pattern.replace("@", innermost)
    return innermost


TEN = "[a, b, c, d, e, f, g, h, i, j]"
EIGHT_LOOPS = ", ".join(f"P{number}: {TEN}" for number in range(8))


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        (nested("[@]", 500, "1"), "MAX_YAML_DEPTH"),
        (nested("{str_replace: {template: AAAAAAAAAA, params: {A: @}}}", 12, "x"), "larger than"),
        (nested("{str_replace: {template: @, params: {A: AAAAAAAAAA}}}", 12, "A"), "larger than"),
        (nested(f"{{list_join: [@, {TEN}]}}", 12, "x"), "larger than"),
        (nested(f"{{repeat: {{for_each: {{X: {TEN}}}, template: @}}}}", 7, "1"), "larger than"),
        (f"{{repeat: {{for_each: {{{EIGHT_LOOPS}}}, template: x}}}}", "larger than"),
        ("{yaql: {expression: \"'a' * 1000000000\"}}", "MAX_HELPER_BYTES"),
        ("{yaql: {expression: sequence()}}", "MAX_YAQL_ITEMS"),
    ],
    ids=range(8),
)
def test_growth_is_refused(expression, cause):
    assert cause in only_problem(as_property(expression)).message


def test_nested_loops_in_yaql_are_cut_short():
    limits = InputLimits(yaql_steps=2000)
    loops = "{yaql: {expression: range(N).select(range(N).sum()).sum()}}"
    assert as_property(loops.replace("N", "3"), limits=limits).problems == []
    assert "steps" in only_problem(as_property(loops.replace("N", "5000"), limits=limits)).message


def test_aliases_cannot_multiply():
    levels = [f"- &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    blueprint = compiled("\n".join(["description:", "- &a0 [x]", *levels]))
    assert "Aliases expand" in only_problem(blueprint).message


def test_aliases_cannot_pile_up_depth():
    levels = [f"- &a{n} {nested('[@]', 50, f'*a{n - 1}')}" for n in range(1, 40)]
    blueprint = compiled("\n".join(["description:", "- &a0 [x]", *levels]))
    assert "MAX_YAML_DEPTH" in only_problem(blueprint).message


@pytest.mark.parametrize("depth", [200, 100_000])
def test_a_json_parameter_cannot_be_too_deep(depth):
    blueprint = compiled("parameters: {p: {type: json}}", {"p": "[" * depth + "]" * depth})
    assert "too deeply nested" in only_problem(blueprint).message


def chain(last):
    lines = [f"  r{n}: {{type: A, depends_on: r{n + 1}}}" for n in range(10_000)]
    return compiled("\n".join(["resources:", *lines, f"  r10000: {last}"]))


def test_a_long_chain_is_ordered():
    assert list(chain("{type: A}").resources) == [f"r{n}" for n in range(10_000, -1, -1)]


def test_a_long_cycle_is_reported_briefly():
    message = only_problem(chain("{type: A, depends_on: r0}")).message
    assert message.endswith("r19 -> (9981 more) -> r0.")


def test_a_long_chain_of_conditions_is_decided():
    lines = [f"  c{n}: {{not: c{n + 1}}}" for n in range(3001)]
    resources = "resources: {even: {type: A, condition: c0}, odd: {type: A, condition: c1}}"
    blueprint = compiled("\n".join([resources, "conditions:", *lines, "  c3001: true"]))
    assert list(blueprint.resources) == ["odd"]


VERSIONS = DIALECTS["heat_template_version"]
FUNCTIONS = sorted(
    {name for one in VERSIONS.values() for name in (*one.functions, *one.condition_functions)}
    - {"yaql"}
)
KEYS = """type default hidden constraints range length modulo allowed_values allowed_pattern
    min step offset properties metadata depends_on condition deletion_policy external_id value
    template params for_each permutations keys values host port query parameters resources a b"""
WORDS = ["a", "b", "", "A", "A*", "0", "string", "json", "number", "comma_delimited_list", "merge"]
SCALARS = st.sampled_from([*WORDS, None, True, False, 0, 1, -1, 1.5, "md5", "x.yaml", "{}"])
DATA = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(FUNCTIONS),
            inner | st.lists(inner, min_size=2, max_size=3),
            min_size=1,
            max_size=1,
        )
    ),
    max_leaves=12,
)
SECTION = DATA | st.dictionaries(st.sampled_from(["a", "b"]), DATA)
SECTIONS = ["parameters", "conditions", "resources", "outputs", "parameter_groups"]
ENVIRONMENT = ["parameters", "resource_registry", "parameter_merge_strategies"]


@settings(deadline=None, derandomize=True, database=None, max_examples=300)
@given(
    version=st.sampled_from(["2013-05-23", "wallaby"]),
    sections=st.dictionaries(st.sampled_from(SECTIONS), SECTION, max_size=2),
    environment=st.dictionaries(st.sampled_from(ENVIRONMENT), SECTION, max_size=2),
    expression=DATA,
    attribute=DATA,
    require_values=st.booleans(),
)
def test_any_input_gives_positioned_problems_and_no_exception(
    version, sections, environment, expression, attribute, require_values
):
    text = json.dumps(
        {
            "heat_template_version": version,
            "parameters": {"a": {"type": "json"}, "b": {"type": "string", "default": "a"}},
            "resources": {"a": {"type": "A"}, "b": {"type": "A", "properties": {"x": expression}}},
            "outputs": {"o": {"value": expression}},
            **sections,
        },
        indent=1,
    ).replace('"A*"', '{"get_attr": ["a", "x"]}')
    sources = Sources("t", {"t": text, "e": json.dumps(environment)}, ["e", "e"])
    blueprint = compile_stack(sources, pseudo=PSEUDO, require_values=require_values)
    assert all(problem.position for problem in blueprint.problems)
    scope = Resources(a={"x": attribute}, b={})
    for resource in blueprint.resources.values():
        assert resource.depends_on <= blueprint.resources.keys()
        with contextlib.suppress(EvaluationError):
            resource.properties(scope)
    for output in blueprint.outputs.values():
        with contextlib.suppress(EvaluationError):
            output.value.evaluate(scope)
