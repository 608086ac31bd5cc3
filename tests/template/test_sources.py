"""Finding, decoding and parsing files."""

import base64

import pytest

from hotplate.problems import BadInput
from hotplate.template import Sources, compile_stack, gather
from tests.template.helpers import PSEUDO, Resources, hot, only_problem, places


def gathered(disk, template="t.yaml", environments=()):
    def read(key):
        assert "://" not in key
        if key not in disk:
            raise FileNotFoundError(2, "No such file or directory")
        return disk[key] if isinstance(disk[key], bytes) else disk[key].encode()

    return gather(template, environments, {}, read)


def output_of(sources):
    blueprint = compile_stack(sources, pseudo=PSEUDO)
    assert blueprint.problems == []
    return blueprint.outputs["o"].value.evaluate(Resources()).data


def compiled_text(text):
    return compile_stack(Sources("t", {"t": text}), pseudo=PSEUDO)


def test_files_are_followed_from_the_file_that_names_them():
    disk = {
        "my app/t.yaml": hot("""
            resources:
              a: {type: lib/a.yaml}
              b: {type: My::B}
              group: {type: G, properties: {resource_def: {type: ../member.yaml}}}
              stack: {type: S, properties: {template: {get_file: lib/inner.yaml}}}
            """),
        "my app/lib/a.yaml": hot("resources: {loop: {type: ../t.yaml}, b: {type: ./a.yaml}}"),
        "my app/lib/inner.yaml": hot("outputs: {o: {value: {get_file: data.yaml}}}"),
        "my app/lib/data.yaml": "get_file: not a template, so not followed",
        "member.yaml": hot(""),
        "envs/e.yaml": "resource_registry: {base_url: types, My::B: b.yaml}",
        "envs/types/b.yaml": hot(""),
    }
    sources = gathered(disk, "./my app/t.yaml", ["envs//e.yaml"])
    blueprint = compile_stack(sources, pseudo=PSEUDO)
    assert sources.files == disk
    assert blueprint.problems == []
    providers = [resource.provider for resource in blueprint.resources.values()]
    assert providers == ["my app/lib/a.yaml", "envs/types/b.yaml", None, None]


def test_a_client_may_name_files_by_url():
    files = {"t": hot("outputs: {o: {value: {get_file: 'file:///a/x'}}}"), "file:///a/x": "text"}
    assert output_of(Sources("t", files)) == "text"


def test_unreadable_files_are_reported_with_their_causes_beside_other_mistakes():
    disk = {
        "t.yaml": hot("""
            resources:
              a: {type: A, properties: {x: {get_file: gone.sh}}, depends_on: nothing}
              b: {type: "https://templates.example/b.yaml"}
              c: {type: child.yaml}
            """),
        "child.yaml": hot("resources: {d: {type: also_gone.yaml}}"),
    }
    blueprint = compile_stack(gathered(disk), pseudo=PSEUDO)
    assert [str(problem) for problem in blueprint.problems] == [
        "child.yaml:2:23: Cannot read 'also_gone.yaml': No such file or directory.",
        "t.yaml:3:43: Cannot read 'gone.sh': No such file or directory.",
        "t.yaml:3:66: depends_on: there is no resource 'nothing'.",
        "t.yaml:4:13: Cannot read 'https://templates.example/b.yaml': URLs are never fetched, "
        "so download the file and name it by its path.",
    ]


def test_an_unreadable_template_or_environment_is_bad_input():
    with pytest.raises(BadInput) as raised:
        gathered({"t.yaml": hot("description: café").encode("latin-1")}, "t.yaml", ["e.yaml"])
    assert str(raised.value).splitlines() == [
        "t.yaml:2:17: Cannot read 't.yaml': line 2 is not valid text, so save the file as UTF-8.",
        "Cannot read 'e.yaml': No such file or directory.",
    ]


def test_a_binary_file_is_base64():
    content = b"\x89PNG\r\n\x1a\n" * 20
    disk = {"t.yaml": hot("outputs: {o: {value: {get_file: logo}}}"), "logo": content}
    assert base64.b64decode(output_of(gathered(disk))) == content


def test_json_has_positions():
    text = '{\n\t"heat_template_version": "rocky",\n\t"a\\"b": 1, "resorces": {}\n}'
    assert places(compiled_text(text)) == [("t:3:2", None), ("t:3:13", "resources")]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a:\n\tb: 1", 2, "Indent with spaces"),
        ("a:\xa01\nb: 2", 2, "no-break spaces"),
        ("```yaml\na: 1", 1, "Markdown fence"),
        ("a: 1\nb: 'open\nc: 2\n", 2, "unexpected end"),
        ("a:\n  b: 1\n c: 2", 3, "did not find expected key"),
        ("a: 1\nb: {{ name }}", 2, "quotes around text in braces"),
        ("a: 1\nb: \x07", 2, "U+0007"),
        ("a: 1\nb: \ud800", 2, "U+D800"),
        ("a: 1\n---\nb: 2", 2, "second YAML document"),
        ("a: !!python/object:os.system x", 1, "tag is not supported"),
        ("a: !!int many", 1, "cannot convert"),
        ("a: &a [*a]", 1, "contains it"),
        ("a: {<<: 1}", 1, "Only maps"),
        ("", 1, "is empty"),
        ("- a", 1, "must be a map, not a list"),
        ("parameters: {}", 1, "needs a version"),
        ('{"AWSTemplateFormatVersion": "2012-12-12"}', 1, "These exist: 2010-09-09."),
        ("heat_template_version: pike\nHeatTemplateFormatVersion: 2012-12-12", 2, "one version"),
    ],
)
def test_a_file_that_is_no_template_gets_its_cause_and_line(text, line, cause):
    problem = only_problem(compiled_text(text))
    assert cause in problem.message
    assert problem.position.line == line
