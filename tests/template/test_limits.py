"""Small input cannot take unbounded memory, and large graphs work."""

import pytest

from hotplate.limits import InputLimits
from tests.template.helpers import compiled, only_problem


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


@pytest.mark.parametrize(
    ("number", "step", "is_allowed"),
    [(10**400, 2.0, True), (10**400 + 1, 2.0, False), (1.5, 10**400, False)],
    ids=range(3),
)
def test_modulo_is_exact_beyond_what_a_float_holds(number, step, is_allowed):
    rule = f"modulo: {{step: {step}, offset: 0}}"
    body = f"parameters: {{p: {{type: number, constraints: [{rule}]}}}}"
    assert (compiled(body, {"p": number}).problems == []) is is_allowed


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
