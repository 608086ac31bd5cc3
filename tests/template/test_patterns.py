import collections.abc  # noqa: F401  (yaql uses it without importing it)
import json

import pytest
import yaql

from hotplate.template import patterns
from tests.template.helpers import Resources, compiled, only_problem

ENDLESS, BAIT = "(a|aa)+$", "a" * 60 + "b"


def query(expression, data=None):
    call = json.dumps({"yaql": {"expression": expression, "data": data}})
    return compiled(f"outputs: {{o: {{value: {call}}}}}")


@pytest.fixture
def little_patience(monkeypatch):
    monkeypatch.setitem(patterns._BOUNDS, "timeout", 0.02)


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


@pytest.mark.parametrize(
    "expression",
    [
        "$.data =~ 'P'",
        "$.data !~ 'P'",
        "$.data.matches('P')",
        "regex('P').search($.data)",
        "regex('P').searchAll($.data)",
        "regex('P').split($.data)",
        "regex('P').replace($.data, '')",
    ],
)
def test_an_endless_match_in_yaql_is_cut_short(little_patience, expression):
    problem = only_problem(query(expression.replace("P", ENDLESS), BAIT))
    assert "takes too long to match" in problem.message


def test_an_endless_allowed_pattern_is_cut_short(little_patience):
    body = f"parameters: {{p: {{type: string, constraints: [allowed_pattern: '{ENDLESS}']}}}}"
    assert "takes too long to match" in only_problem(compiled(body, {"p": BAIT})).message
