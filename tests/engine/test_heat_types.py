"""The types that need no cloud."""

import email
import string

import pytest
import yaml

from tests.support.templates import attr, probe, ref, resource, stack


def random_string(project, **properties):
    template = stack(
        r=resource("Heat::RandomString", **properties), outputs={"r": attr("r", "value")}
    )
    return project.up(template).outputs["r"]


def test_a_random_string_holds_still_until_its_salt_changes(project):
    first = random_string(project)
    assert random_string(project) == first
    assert random_string(project, salt="new") != first


def test_a_random_string_meets_every_minimum(project):
    text = random_string(
        project,
        length=12,
        character_classes=[{"class": "digits", "min": 8}],
        character_sequences=[{"sequence": "!?", "min": 4}],
    )
    assert (sum(c in string.digits for c in text), sum(c in "!?" for c in text)) == (8, 4)


def test_a_random_string_too_short_for_its_minimums_is_refused(project):
    template = stack(r=resource("Heat::RandomString", length=2, character_classes=[{"min": 3}]))
    assert "less than the sum of the minimums" in project.refusal(template)


def test_none_takes_anything_and_answers_null(project):
    result = project.up(
        stack(n=resource("Nova::Server", flavour=[1]), outputs={"a": attr("n", "anything")}),
        environment={"resource_registry": {"OS::Nova::Server": "OS::Heat::None"}},
    )
    assert (result.outputs, result.view.root.binding) == ({"a": None}, None)


@pytest.mark.parametrize(("actions", "up_s", "down_s"), [(None, 30, 0), (["DELETE"], 0, 30)])
def test_a_delay_delays_the_actions_that_it_names(project, actions, up_s, down_s):
    started = project.clock()
    project.up(stack(d=resource("Heat::Delay", min_wait=30, actions=actions)))
    between = project.clock()
    project.down()
    assert (between - started, project.clock() - between) == pytest.approx((up_s, down_s), abs=0.1)


def test_a_delay_s_jitter_is_multiplied(project):
    delay = resource("Heat::Delay", max_jitter=1, jitter_multiplier=100)
    started = project.clock()
    project.up(stack(**{f"d{n}": delay for n in range(20)}))
    assert 50 < project.clock() - started <= 100.1


def test_a_test_resource_waits_by_action_and_calls_its_client(project):
    waits = {"action_wait_secs": {"create": 3}, "wait_secs": 50, "constraint_prop_secs": 2}
    started = project.clock()
    template = stack(t=probe(client_name="nova", entity_name="servers", **waits))
    result = project.up(template, cloud="sandbox")
    assert project.clock() - started == pytest.approx(5, abs=0.1)
    assert any(call.path.endswith("/servers") for call in result.calls)


def test_multipart_mime_joins_configs_by_id_and_text(project):
    result = project.up(
        stack(
            script=resource("Heat::SoftwareConfig", config="#!/bin/sh\necho café"),
            settings=resource("Heat::CloudConfig", cloud_config={"packages": ["nginx"]}),
            inner=resource("Heat::MultipartMime", parts=[{"config": ref("settings")}]),
            outer=resource(
                "Heat::MultipartMime",
                parts=[
                    {
                        "config": ref("script"),
                        "filename": "run\nX-Evil: 1",
                        "subtype": "x-shellscript",
                    },
                    {"config": ref("inner"), "type": "multipart"},
                    {"config": "plain text"},
                ],
            ),
            outputs={"mime": attr("outer", "config")},
        )
    )
    script, settings, text = email.message_from_string(result.outputs["mime"]).get_payload()
    assert script.get_payload(decode=True).decode() == "#!/bin/sh\necho café"
    assert (script.get_content_type(), script["X-Evil"]) == ("text/x-shellscript", None)
    assert settings.get_payload().startswith("#cloud-config\n")
    assert yaml.safe_load(settings.get_payload()) == {"packages": ["nginx"]}
    assert text.get_payload() == "plain text"


def test_a_software_config_shows_its_inputs_and_outputs(project):
    config = resource(
        "Heat::SoftwareConfig", group="script", inputs=[{"name": "a"}], outputs=[{"name": "b"}]
    )
    shown = project.up(stack(c=config, outputs={"c": attr("c", "show")})).outputs["c"]
    assert shown["group"] == "script"
    text = {"type": "String", "description": ""}
    assert shown["inputs"] == [{"name": "a", **text, "default": "", "replace_on_change": False}]
    assert shown["outputs"] == [{"name": "b", **text, "error_output": False}]
