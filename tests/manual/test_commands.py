"""The manual's commands work as they are written."""

import contextlib
import re
from unittest import mock

import pytest

from hotplate.cli.app import app
from tests.manual.pages import PAGES, commands_of, fenced, page_named, templates_of
from tests.manual.reader import Reader
from tests.support.templates import resource

UP = "hotplate up web -t examples/web.yaml --cloud sandbox"
SERVE = "hotplate serve --auth none --cloud sandbox"
POINT_CLIENT = "export OS_AUTH_TYPE=none OS_ENDPOINT=http://127.0.0.1:8004/v1/demo"
TAKEN_FOR_GRANTED = {
    "authentication.md": ["hotplate serve"],
    "aws.md": [
        "export HOTPLATE_TOKEN=the-teams-long-secret TOKEN=the-teams-long-secret",
        "hotplate serve",
    ],
    "changes.md": [UP],
    "coming-from-heat.md": [
        UP,
        f"HOTPLATE_ENABLE_ABANDON=true HOTPLATE_ENABLE_ADOPT=true {SERVE}",
        POINT_CLIENT,
    ],
    "console.md": [UP],
    "guests.md": ["export OS_CLOUD=sandbox"],
}
# Of these, only the spelling is checked here.
NOT_RUN = {
    r"^openstack (user|role|service|endpoint) |HOTPLATE_(DATABASE|SECRET_KEY)=|--config": (
        "It is for an operator, whom test_operations.py follows."
    ),
    r"^hotplate .*(\[|\b(NAME|STACK)\b| \| db )": "It is a synopsis.",
}


def is_run(command):
    return not any(re.search(pattern, command.text) for pattern in NOT_RUN)


@pytest.fixture
def reader(shell):
    with contextlib.closing(Reader(shell)) as reader:
        yield reader


@pytest.mark.parametrize(
    "name", [page.name for page in PAGES if any(map(is_run, commands_of(page)))]
)
def test_a_page_can_be_followed(name, reader):
    page = page_named(name)
    for template in templates_of(page)[:1]:
        reader.shell.write("web.yaml", template)
    cfn = {"AWSTemplateFormatVersion": "2010-09-09", "Resources": {"n": {"Type": "OS::Heat::None"}}}
    reader.shell.write("web.json", cfn)
    for command in [*TAKEN_FOR_GRANTED.get(name, ()), *filter(is_run, commands_of(page))]:
        reader.types(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_a_page_names_exists(page):
    mentions = re.findall(r"`(hotplate [a-z][^`]*)`", page.read_text())
    mentions += [one.text for one in commands_of(page) if one.text.startswith("hotplate ")]
    for mention in mentions:
        for alternative in re.split(r" \| (?![-(]|source|dot )", mention.removeprefix("hotplate ")):
            chain, apps, _ = app.parse_commands(alternative.split())
            assert chain, mention
            options = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", alternative.partition(" | dot")[0])
            if options and apps[-1].default_command:
                known = {
                    name for one in apps[-1].assemble_argument_collection() for name in one.names
                }
                assert set(options) <= known, mention


def test_every_command_is_in_the_synopsis():
    synopsis = " ".join(one.text for one in commands_of(page_named("cli.md"))).split()
    assert {name for name in app if not name.startswith("-")} <= set(synopsis)


@pytest.mark.parametrize(
    "template", [pytest.param(one, id=page.name) for page in PAGES for one in templates_of(page)]
)
def test_a_template_that_is_shown_is_valid(template, shell):
    parameters = {
        "name": {"type": "string", "default": ""},
        "size": {"type": "number", "default": 1},
    }
    nested = {"parameters": parameters, "resources": {"n": resource("Heat::None")}}
    for name in ("node.yaml", "database.yaml"):
        shell.write(name, {**nested, "outputs": {"address": {"value": ""}}})
    assert shell.json_here("validate", "-t", shell.write("shown.yaml", template))["problems"] == []


def test_the_python_example_runs(reader, capsys):
    (example,) = fenced(page_named("python.md"), "python")
    with (
        contextlib.chdir(reader.shell.folder),
        mock.patch.dict("os.environ", reader.shell.env, clear=True),
    ):
        exec(example, {})
    assert re.match(r"http://203\S+\nreplace server .*greeting", capsys.readouterr().out)
    assert reader.shell.json_here("list") == {"stacks": []}
