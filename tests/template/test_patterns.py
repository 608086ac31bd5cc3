import collections.abc  # noqa: F401  (yaql uses it without importing it)
import json

import pytest
import yaql

from hotplate.limits import InputLimits
from hotplate.template import helpers
from tests.template.helpers import Resources, compiled, only_problem

ENDLESS, BAIT = "(a|aa)+$", "a" * 60 + "b"


def query(expression, data=None, **options):
    call = json.dumps({"yaql": {"expression": expression, "data": data}})
    return compiled(f"outputs: {{o: {{value: {call}}}}}", **options)


@pytest.mark.parametrize(
    "expression",
    [
        "[regex('A.c').matches('abc'), regex('A.c', ignoreCase => true).matches('abc')]",
        r"[regex('^b', multiLine => true).matches('a\nb'), regex('a.b').matches('a\nb')]",
        r"regex('a.b', dotAll => true).matches('a\nb')",
        "['abc'.matches('b'), 'abc' =~ 'x', 'abc' !~ 'x', 'abc' =~ regex('b'), 'a' !~ regex('a')]",
        "[regex('a(.)').search('xab'), regex('a(.)').search('xab', $2), regex('z').search('a')]",
        "regex('a.').searchAll('abac', $.start)",
        "[regex(',').split('a,b,c'), 'a,b,c'.split(regex(','), maxSplit => 1), 'a b'.split(' ')]",
        r"[regex('(a)').replace('aba', '<\\1>'), 'aba'.replace(regex('a'), 'x', count => 1)]",
        "'a1b2'.replaceBy(regex('[0-9]'), str(int($.value) * 2))",
        "[isRegex(regex('a')), isRegex('a'), escapeRegex('a.b')]",
    ],
)
def test_patterns_in_yaql_give_what_the_library_gives(expression):
    expected = yaql.YaqlFactory().create()(expression).evaluate(context=yaql.create_context())
    assert query(expression).outputs["o"].value.evaluate(Resources()).data == expected


def test_an_endless_match_in_yaql_is_cut_short():
    endless = query(f"$.data =~ '{ENDLESS}'", BAIT, limits=InputLimits(compute_ms=20))
    assert "limit of 20 ms (HOTPLATE_MAX_COMPUTE_MS)" in only_problem(endless).message


def test_many_quick_expressions_share_one_budget():
    def outputs(count):
        call = {"value": {"yaql": {"expression": "range(50).sum()"}}}
        body = f"outputs: {json.dumps({f'o{n}': call for n in range(count)})}"
        return compiled(body, limits=InputLimits(compute_ms=200)).problems

    assert outputs(1) == []
    assert "(HOTPLATE_MAX_COMPUTE_MS)" in outputs(1000)[0].message


def test_a_helper_that_was_killed_while_idle_is_replaced():
    def answer():
        return query("1 + 1").outputs["o"].value.evaluate(Resources()).data

    assert answer() == 2
    for helper in helpers._idle:
        helper.kill()
        helper.wait()
    assert answer() == 2
