"""What a guest is given as its user data."""

import base64
import email
import json
from urllib.parse import unquote

import pytest

from hotplate.engine.context import InstanceContext
from tests.cloud.nova_helpers import boot_request, sandbox_only, server
from tests.support.templates import attr, ref, resource, stack

_FOR_THE_TOOLS = ("text/part-handler", "text/x-cfninitdata")


def user_data(result):
    return base64.b64decode(boot_request(result)["user_data"]).decode()


def all_parts(result):
    """Return the type, name and text of each part that cloud-init would find in the user data."""
    return [
        (part.get_content_type(), part.get_filename(), part.get_payload(decode=True).decode())
        for part in email.message_from_string(user_data(result)).walk()
        if not part.is_multipart()
    ]


def guest_parts(result):
    return [(kind, text) for kind, _, text in all_parts(result) if kind not in _FOR_THE_TOOLS]


def guest_files(result, folder):
    """Run the user data's part handler as cloud-init does, and return the files that it wrote."""
    (_, _, source), *parts = all_parts(result)
    handler = {}
    exec(source, handler)
    handler["FOLDER"] = str(folder)
    for kind, name, text in [("__begin__", None, None), *parts, ("__end__", None, None)]:
        if kind.startswith("__") or kind in handler["list_types"]():
            handler["handle_part"](None, kind, name, text and text.encode())
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}
    return {file.name: file.read_text() for file in folder.iterdir()}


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
def test_a_config_that_is_a_map_stands_for_its_json_also_as_a_part(project):
    template = stack(
        data=resource("Heat::StructuredConfig", config={"a": [1]}),
        mime=resource("Heat::MultipartMime", parts=[{"config": ref("data")}]),
        vm=server(user_data=ref("mime"), user_data_format="RAW"),
    )
    assert guest_parts(project.up(template)) == [("text/plain", '{"a": [1]}')]


@sandbox_only
def test_raw_user_data_is_passed_untouched_even_if_it_looks_like_an_id(project):
    text = "0f0e0d0c-0b0a-4908-8706-050403020100"
    made = project.up(stack(vm=server(user_data=text, user_data_format="RAW")))
    assert user_data(made) == text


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


@sandbox_only
@pytest.mark.parametrize(("transport", "collector"), [("CFN", "cfn"), ("HEAT", "heat")])
def test_software_config_tells_the_guest_where_to_poll(project, tmp_path, transport, collector):
    vm = server(
        user_data_format="SOFTWARE_CONFIG", software_config_transport=f"POLL_SERVER_{transport}"
    )
    outputs = {"settings": attr("vm", "os_collect_config")}
    made = project.up(stack(outputs, vm=vm | {"metadata": {"role": "wéb"}}))
    settings = made.outputs["settings"]
    assert settings.keys() == {"collectors", collector}
    assert settings["collectors"] == ["ec2", collector, "local"]
    assert {name: json.loads(text) for name, text in guest_files(made, tmp_path / "g").items()} == {
        "cfn-init-data": {"role": "wéb", "deployments": [], "os-collect-config": settings}
    }


@sandbox_only
def test_heat_cfntools_gives_cfn_init_the_metadata_and_no_credential(project, tmp_path):
    metadata = {"AWS::CloudFormation::Init": {"config": {"packages": {"yum": {"httpd": []}}}}}
    outputs = {"settings": attr("vm", "os_collect_config")}
    made = project.up(stack(outputs, vm=server() | {"metadata": metadata}))
    files = guest_files(made, tmp_path / "guest")
    assert json.loads(files["cfn-init-data"]) == metadata
    assert files["cfn-metadata-server"].endswith("/v1/")
    assert files["cfn-boto-cfg"].startswith("[Boto]\n")
    assert made.outputs == {"settings": {}}


@sandbox_only
@pytest.mark.parametrize("version", ["2.2.0", "3.0.0"])
def test_an_ignition_config_stays_one_and_gains_the_settings(project, version):
    own = {"path": "/etc/motd"}
    text = json.dumps({"ignition": {"version": version}, "storage": {"files": [own]}})
    made = project.up(stack(vm=server(user_data=text, user_data_format="SOFTWARE_CONFIG")))
    first, *added = json.loads(user_data(made))["storage"]["files"]
    assert first == own
    assert [file["path"] for file in added] == [
        "/var/lib/heat-cfntools/cfn-init-data",
        "/var/lib/cloud/data/cfn-init-data",
    ]
    for file in added:
        written = json.loads(unquote(file["contents"]["source"].removeprefix("data:,")))
        assert written["os-collect-config"]["cfn"]["path"] == "vm.Metadata"
        assert ("filesystem" in file) == (version == "2.2.0")


def test_an_ignition_config_with_no_place_for_files_fails_before_any_write(project):
    text = json.dumps({"ignition": {"version": "3.0.0"}, "storage": []})
    vm = server(user_data=text, user_data_format="SOFTWARE_CONFIG")
    failed = project.up(stack(vm=vm), fails=True)
    assert "its storage must be a map" in failed.reason
    assert failed.writes == []


def test_a_server_that_could_never_fetch_deployments_boots_with_a_warning(project, monkeypatch):
    monkeypatch.setattr(InstanceContext, "is_reachable", False)
    made = project.up(stack(vm=server(user_data_format="SOFTWARE_CONFIG")))
    assert [event for event in made.events if "cannot fetch deployments" in event.reason]
