"""What the oracle's cases cannot show of CloudFormation's dialect: messages, places, secrets."""

import textwrap

import pytest

from hotplate.template import Sources, compile_stack, gather
from tests.template.helpers import only_problem

HEADING = "AWSTemplateFormatVersion: 2010-09-09\n"


def compiled(body, heading=HEADING):
    return compile_stack(Sources("t.yaml", {"t.yaml": heading + textwrap.dedent(body)}), pseudo={})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Resource: {}", "2:1: A template cannot have 'Resource'. Did you mean 'Resources'?"),
        ("Resources: [a]", "2:12: 'Resources' must be a map, not a list."),
        ("Resources: {r: {Properties: {}}}", "2:13: Resource 'r' needs a Type."),
        ("Resources: {r: {Type: T, Properties: a}}", "2:38: 'Properties' must be a map"),
        ("Resources: {r: {Type: T, DependsOn: s}}", "2:37: DependsOn: there is no resource 's'."),
        ("Resources: {r: {Type: T, DeletionPolicy: Keep}}", "2:42: 'DeletionPolicy' is one of"),
        ("Parameters: {p: {Type: string, Default: a}}", "not 'string'. Did you mean 'String'?"),
        ("Parameters: {p: {Type: Number, Default: 1, MinLength: 1}}", "cannot have 'MinLength'."),
        (
            "Parameters: {p: {Type: Number, Default: 1, MinValue: 2, ConstraintDescription: Hm.}}",
            "2:41: The default of parameter 'p' must be at least 2. Hm.",
        ),
        (
            "Resources: {web: {Type: T}, r: {Type: T, Properties: {a: {Ref: wab}}}}",
            "2:64: Ref: there is no parameter or resource 'wab'.",
        ),
        (
            "Mappings: {m: {small: {a: b}}}\n"
            "Resources: {r: {Type: T, Properties: {a: {Fn::FindInMap: [m, smal, a]}}}}",
            "3:62: Fn::FindInMap: the mapping has no key 'smal' there. Did you mean 'small'?",
        ),
    ],
)
def test_a_mistake_is_told_in_the_dialects_words_where_it_is(body, expected):
    assert expected in str(only_problem(compiled(body)))


def test_what_heat_silently_ignores_gets_a_warning():
    body = """\
        Resources:
          r: {Type: T, Condition: false, CreationPolicy: {}}
        Outputs:
          o: {Value: {Fn::Sub: a}}
    """
    problems = compiled(body, "HeatTemplateFormatVersion: 2012-12-12\n").problems
    assert [(one.severity, one.message) for one in problems] == [
        (
            "warning",
            "Resource 'r' ignores 'Condition': only AWSTemplateFormatVersion has conditions.",
        ),
        ("warning", "Resource 'r' ignores 'CreationPolicy'."),
        ("warning", "'Fn::Sub' is no function in this version, so this is plain data."),
    ]


@pytest.mark.parametrize("rest", ["MinLength: 9}", "Colour: red}", "["])
def test_a_no_echo_default_is_never_quoted(rest):
    blueprint = compiled(
        f"Parameters:\n  p: {{Type: String, NoEcho: true, Default: hunter2, {rest}"
    )
    assert blueprint.problems and "hunter2" not in repr(blueprint.problems)


def test_a_value_that_a_secret_finds_in_a_mapping_is_secret():
    blueprint = compiled("""\
        Parameters: {p: {Type: String, NoEcho: true, Default: a}}
        Mappings: {m: {a: {b: found}}}
        Outputs: {o: {Value: {Fn::FindInMap: [m, {Ref: p}, b]}}}
    """)
    value = blueprint.outputs["o"].value.evaluate(None)
    assert (value.data, value.secret) == ("found", True)


def test_only_the_files_that_the_dialect_names_are_gathered():
    body = """\
        Mappings: {m: {a: {type: data.yaml}}}
        Resources:
          a: {Type: a.template, Properties: {data: {get_file: data.txt}}}
          b: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: parts/b.json}}
    """
    texts = {
        "t.yaml": HEADING + textwrap.dedent(body),
        "a.template": HEADING,
        "parts/b.json": HEADING + "Resources: {c: {Type: c.yaml}}",
        "parts/c.yaml": HEADING,
    }
    assert gather("t.yaml", [], {}, lambda key: texts[key].encode()).files == texts
