"""Files and parameters as people save and type them, through the command and the API."""

import base64
import codecs
import json

import pytest

from tests.support.heat_api import got

TEMPLATE = """\
heat_template_version: 2018-08-31
parameters:
  day: {type: string, default: "2024-02-01"}
  note: {type: string}
outputs:
  o:
    value:
      - {get_param: day}
      - {get_param: note}
      - {get_file: mes scripts/é.sh}
      - |
        déjà
        vu
"""
ENVIRONMENT = "parameters:\n  note: |\n    à\n    b\n"
SCRIPT = "#!/bin/sh\necho café\n"
CLEAN = ["2024-02-01", "à\nb\n", SCRIPT, "déjà\nvu\n"]


def windows(text):
    return text.replace("\n", "\r\n")


def with_null_sections(text):
    is_template = "heat_template_version" in text
    return text + ("resources:\nconditions:\n" if is_template else "resource_registry:\n")


ENCODINGS = {
    "a BOM and CRLF": lambda text: windows(text).encode("utf-8-sig"),
    "UTF-16": lambda text: windows(text).encode("utf-16"),
    "big-endian UTF-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
}
SPELLINGS = {
    "a BOM and CRLF": lambda text: "\ufeff" + windows(text),
    "CR": lambda text: text.replace("\n", "\r"),
    "markers": lambda text: f"%YAML 1.1\n---\n{text}...\n",
    "null sections": with_null_sections,
    "an unquoted date": lambda text: text.replace('"', ""),
    "tabs that do not indent": lambda text: text.replace(": ", ":\t").replace("s:\n", "s:\t\n"),
}


def up(shell, *options, template=TEMPLATE, environment=ENVIRONMENT, script=SCRIPT, code=0):
    folder = shell.folder / "Ma pile (été)"
    (folder / "mes scripts").mkdir(parents=True, exist_ok=True)
    for name, content in {"t.yaml": template, "e": environment, "mes scripts/é.sh": script}.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    files = ["-t", f"{folder.name}/t.yaml", "-e", f"{folder.name}/e"]
    return shell.run_here("up", "s", *files, *options, "--json", code=code)


def output(result):
    return json.loads(result.stdout)["outputs"]["o"]


@pytest.mark.parametrize("save", ENCODINGS.values(), ids=ENCODINGS)
def test_an_encoding_changes_nothing(shell, save):
    saved = {"template": save(TEMPLATE), "environment": save(ENVIRONMENT), "script": save(SCRIPT)}
    assert output(up(shell, **saved)) == CLEAN


def test_a_spelling_changes_nothing(shell, serve):
    api = serve(home=shell.folder / "served")
    for number, (name, spell) in enumerate(SPELLINGS.items()):
        template, environment = spell(TEMPLATE), spell(ENVIRONMENT)
        assert output(up(shell, template=template, environment=environment)) == CLEAN, name
        files = {"mes scripts/é.sh": SCRIPT}
        path = api.create(f"s{number}", template, environment=environment, files=files)
        assert got(api.http.get(f"{path}/outputs/o"))["output"]["output_value"] == CLEAN, name


@pytest.mark.parametrize(
    ("saved", "place", "cause"),
    [
        ({"template": TEMPLATE.replace("  note", "\tnote")}, "t.yaml:4:1", "Indent with spaces"),
        ({"environment": "parameters:\n\tnote: a"}, "e:2:1", "Indent with spaces"),
        ({"template": TEMPLATE.encode("cp1252")}, "t.yaml:10:32", "save the file as UTF-8"),
        ({"environment": "a: b".encode("utf-16-le")}, "e:1:2", "If the file is UTF-16"),
        ({"template": '{"a":\n"\\ud800"}'}, "t.yaml:2:1", "half of a surrogate pair"),
        ({"template": TEMPLATE + 'resources: {"": {type: A}}'}, "t.yaml:14:13", "cannot be empty"),
        ({"template": ""}, "t.yaml:1:1", "The template is empty"),
    ],
)
def test_what_cannot_be_read_gets_its_cause_and_line(shell, saved, place, cause):
    lines = json.loads(up(shell, **saved, code=2).stdout)["error"].splitlines()
    assert any(f"/{place}: " in line and cause in line for line in lines), lines


@pytest.mark.parametrize(("written", "read"), [("0644", "420"), ("1.10", "1.1"), ("22:22", "1342")])
def test_a_number_for_a_string_is_read_as_by_heat_with_a_warning(shell, written, read):
    result = up(shell, environment=f"parameters:\n  note: {written}\n  day: 0089")
    assert output(result)[:2] == ["0089", read]
    assert "/e:2:9: warning: The value of parameter 'note' is a number to YAML" in result.stderr
    assert "'day'" not in result.stderr


def test_a_script_in_a_legacy_encoding_is_base64_as_from_heats_client_with_a_warning(shell):
    result = up(shell, script=SCRIPT.encode("cp1252"))
    assert base64.b64decode(output(result)[2]).decode("cp1252") == SCRIPT
    assert "t.yaml:10:20: warning: get_file: this text is not UTF-8" in result.stderr
    assert "not UTF-8" not in up(shell, script=b"\x89PNG\r\n\x1a\n\0").stderr


def test_a_value_on_the_command_line_is_taken_as_typed(shell):
    typed = {
        "commas": ("string", "a,b, c", "a,b, c"),
        "equals": ("string", "=k=v;x==", "=k=v;x=="),
        "lines": ("string", " a\r\n\tb\n", " a\r\n\tb\n"),
        "braces": ("string", '{"a": [1, 2]}', '{"a": [1, 2]}'),
        "octal": ("string", "0644", "0644"),
        "empty": ("string", "", ""),
        "decimal": ("number", "0644", 644),
        "list": ("comma_delimited_list", "é, b=c,", ["é", " b=c", ""]),
        "map": ("json", '{"a": "b=c,d",\n "e": [1]}', {"a": "b=c,d", "e": [1]}),
    }
    template = {
        "heat_template_version": "wallaby",
        "parameters": {name: {"type": kind} for name, (kind, _, _) in typed.items()},
        "outputs": {"o": {"value": {name: {"get_param": name} for name in typed}}},
    }
    options = [word for name, (_, text, _) in typed.items() for word in ("-p", f"{name}={text}")]
    files = {"template": json.dumps(template), "environment": ""}
    assert output(up(shell, *options, **files)) == {name: one[2] for name, one in typed.items()}
    refusal = up(shell, *options, "-p", "map={'a': 1}", **files, code=2)
    assert "parameter 'map' must be JSON (Expecting property name" in refusal.stdout
    refusal = up(shell, *options, "-p", r'map=["\ud800"]', **files, code=2)
    assert "parameter 'map' holds half of a surrogate pair" in refusal.stdout
