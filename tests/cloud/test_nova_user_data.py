"""What a guest is given as its user data."""

import base64
import email

import pytest

from tests.cloud.nova_helpers import boot_request, sandbox_only, server
from tests.support.templates import ref, resource, stack


def guest_parts(result):
    """Return the type and text of each part that cloud-init would find in the user data."""
    message = email.message_from_bytes(base64.b64decode(boot_request(result)["user_data"]))
    return [
        (part.get_content_type(), part.get_payload(decode=True).decode())
        for part in message.walk()
        if not part.is_multipart()
    ]


@sandbox_only
@pytest.mark.parametrize("user_data_format", ["HEAT_CFNTOOLS", "SOFTWARE_CONFIG"])
@pytest.mark.parametrize(
    ("text", "content_type"),
    [
        ("#!/bin/sh\necho hi\n", "text/x-shellscript"),
        ("#!/bin/sh\necho 'héllo ✓'", "text/x-shellscript"),
        ("#!/bin/sh\nsendmail <<EOF\nMIME-Version: 1.0\n\n--x\nEOF\n", "text/x-shellscript"),
        ("#cloud-config\npackages: [git]\n", "text/cloud-config"),
        ("#cloud-config-archive\n- content: x\n", "text/plain"),
        ("#ps1\r\nWrite-Host hi\r\n", "text/plain"),
    ],
)
def test_wrapped_user_data_reaches_the_guest_whole(project, user_data_format, text, content_type):
    template = stack(vm=server(user_data=text, user_data_format=user_data_format))
    assert guest_parts(project.up(template)) == [(content_type, text)]


@sandbox_only
@pytest.mark.parametrize("user_data_format", ["RAW", "HEAT_CFNTOOLS", "SOFTWARE_CONFIG"])
def test_a_configs_id_stands_for_its_text(project, user_data_format):
    template = stack(
        script=resource("Heat::SoftwareConfig", config="#!/bin/sh\necho hi\n"),
        settings=resource("Heat::CloudConfig", cloud_config={"packages": ["git"]}),
        both=resource(
            "Heat::MultipartMime", parts=[{"config": ref("script")}, {"config": ref("settings")}]
        ),
        vm=server(user_data=ref("both"), user_data_format=user_data_format),
    )
    script, settings = [text for _, text in guest_parts(project.up(template))]
    assert script == "#!/bin/sh\necho hi\n"
    assert settings.startswith("#cloud-config\n")
    assert "git" in settings


@sandbox_only
def test_raw_user_data_is_passed_untouched_even_if_it_looks_like_an_id(project):
    text = "0f0e0d0c-0b0a-4908-8706-050403020100"
    made = project.up(stack(vm=server(user_data=text, user_data_format="RAW")))
    assert base64.b64decode(boot_request(made)["user_data"]).decode() == text


@sandbox_only
def test_admin_user_stays_one_value_in_cloud_config(project):
    made = project.up(stack(vm=server(admin_user="bob\nruncmd: [x]")))
    assert guest_parts(made) == [
        ("text/cloud-config", '#cloud-config\nuser: {"name": "bob\\nruncmd: [x]"}\n')
    ]


def test_user_data_that_is_too_long_is_refused_before_any_write(project):
    failed = project.up(stack(vm=server(user_data="x" * 50_000)), fails=True)
    assert "user_data is too long" in failed.reason
    assert failed.writes == []
