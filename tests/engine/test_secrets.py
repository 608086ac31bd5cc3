"""How secrets are kept out of messages. tests/canary searches for them everywhere."""

import base64
import html
from urllib.parse import quote

import pytest

from tests.support.templates import attr, net, probe, resource, stack, value

SECRET = "canary-5e3c7e7"
HIDDEN = {"password": {"type": "string", "hidden": True}}
PASSWORD = {"get_param": "password"}


def everything_said(result):
    return " ".join([result.reason, *(e.reason for e in result.events)])


def test_nothing_that_a_user_wrote_is_readable_in_the_store(project):
    template = stack(
        parameters={"plain": {"type": "string"}, "other": {"type": "string"}},
        random=resource("Heat::RandomString"),
        config=resource("Heat::SoftwareConfig", config={"get_file": "script.sh"}),
        n={**net(name={"get_param": "plain"}), "metadata": {"note": "canary-metadata"}},
        outputs={"random": attr("random", "value"), "other": {"get_param": "other"}},
    )
    result = project.up(
        template,
        {"plain": "canary-parameter"},
        environment={"parameters": {"other": "canary-environment"}},
        files={"script.sh": "canary-file"},
    )
    stored = b"".join(file.read_bytes() for file in project.home.path.glob("hotplate.db*"))
    assert b"OS::Neutron::Net" in stored, "the search must be able to find something"
    assert b"canary" not in stored
    assert result.outputs["random"].encode() not in stored


@pytest.mark.parametrize(
    ("echo", "shown"),
    [
        (lambda name: f"Bad name {name!r}", 'Bad name "******" (HTTP'),
        (lambda name: f"Bad name {html.escape(name)}", "Bad name ****** (HTTP"),
        (lambda name: f"No /networks/{quote(name)}", "No /networks/****** (HTTP"),
        (lambda name: f"Bad {base64.b64encode(f'#!{name}'.encode()).decode()}", "Bad ****** (HTTP"),
        (lambda name: f"{'.' * 985}{name}", ".******… (HTTP"),
        (lambda name: "No c29tZXRoaW5nIGVsc2U= here…", "No c29tZXRoaW5nIGVsc2U= here… (HTTP"),
    ],
)
def test_a_secret_that_the_cloud_echoes_is_masked_in_any_spelling(project, echo, shown):
    password = f"{SECRET}  <é>\\'"
    answer = {"NeutronError": {"message": echo(f"x-{password}")}}
    project.faults.answer("POST .*/networks ", 400, answer)
    template = stack(parameters=HIDDEN, n=net(name={"list_join": ["-", ["x", PASSWORD]]}))
    result = project.up(template, {"password": password}, fails=True)
    assert shown in result.reason
    assert "canary" not in everything_said(result)


def test_a_delete_masks_too_though_it_reads_no_template(project):
    project.up(stack(parameters=HIDDEN, n=net(name=PASSWORD)), {"password": SECRET})
    project.faults.answer("DELETE", 400, {"NeutronError": {"message": f"{SECRET} is busy"}})
    assert "****** is busy" in project.down(fails=True).reason


def test_the_flag_follows_a_value_through_resources_and_functions(project):
    hashed = {"digest": ["sha256", attr("copy", "value")]}
    template = stack(parameters=HIDDEN, copy=value(PASSWORD), user=probe(wait_secs=hashed))
    result = project.up(template, {"password": SECRET}, fails=True)
    assert result.reason.endswith("Property 'wait_secs' must be a number.")
    assert result.view.stack.summary.parameters["password"].masked == "******"


def test_a_random_string_is_secret_in_metadata_but_revealed_by_an_output(project):
    holder = {**value(1), "metadata": {"password": attr("random", "value")}}
    result = project.up(
        stack(
            random=resource("Heat::RandomString"),
            holder=holder,
            outputs={"o": attr("random", "value")},
        )
    )
    assert {one.path: one.metadata for one in result.view.resources}["holder"] == "******"
    assert len(result.outputs["o"]) == 32


def test_a_secret_name_that_is_not_found_is_not_quoted_or_guessed_at(project):
    template = stack(parameters=HIDDEN, port=resource("Neutron::Port", network=PASSWORD))
    text = project.refusal(template, {"password": "privat"})
    assert "no network '******'" in text
    assert "privat" not in text


def test_a_piece_of_a_secret_is_masked_too_also_inside_a_map(project):
    piece, given = {"str_split": [":", PASSWORD, 1]}, {"password": f"user:{SECRET}"}
    named = stack(parameters=HIDDEN, port=resource("Neutron::Port", network=piece))
    assert SECRET not in project.refusal(named, given)

    project.up(stack(parameters=HIDDEN, n=net(value_specs={"description": piece})), given)
    project.faults.answer("DELETE", 400, {"NeutronError": {"message": f"{SECRET} is busy"}})
    assert "****** is busy" in project.down(fails=True).reason
