"""The tools that run on real guests, against a real server."""

import base64
import configparser
import email
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from heatclient import client as heatclient
from keystoneclient.v3 import client as keystoneclient

from tests.cloud.nova_helpers import server
from tests.software.helpers import SUCCESS, config, deploying, deployment, inputs
from tests.support.guests import described
from tests.support.heat_api import got, hot, outputs, resources
from tests.support.server import wait_until
from tests.support.templates import attr, stack


def settings_in_user_data(api, server_id):
    shown = api.get("nova", "servers", server_id, account="admin")["server"]
    message = email.message_from_bytes(base64.b64decode(shown["OS-EXT-SRV-ATTR:user_data"]))
    (part,) = [part for part in message.walk() if part.get_filename() == "cfn-init-data"]
    return json.loads(part.get_payload(decode=True))["os-collect-config"]


def collect(api, settings, collector, folder):
    """Run os-collect-config with one collector. The others would ask metadata addresses."""
    own = settings[collector]
    assert own.get("metadata_url", own.get("auth_url")).startswith(f"{api.url}/")
    parser = configparser.ConfigParser(interpolation=None)
    parser[collector] = own
    with (folder / "agent.conf").open("w") as file:
        parser.write(file)
    program = Path(sys.executable).with_name("os-collect-config")
    ran = subprocess.run(
        [program, f"--config-file={folder / 'agent.conf'}", "--print", collector],
        capture_output=True,
        text=True,
        timeout=120,
        env={"HOME": str(folder)},
        check=True,
    )
    assert collector in json.loads(ran.stdout), ran.stderr
    return json.loads(ran.stdout)[collector]


def notify(api, derived, answer):
    """Answer in the ways that heat-config-notify does."""
    given = inputs(derived)
    if "deploy_signal_id" in given:
        return api.root.request(given["deploy_signal_verb"], given["deploy_signal_id"], json=answer)
    login = {
        key: given[f"deploy_{key}"] for key in ("auth_url", "user_id", "password", "project_id")
    }
    keystone = keystoneclient.Client(**login)
    endpoint = keystone.service_catalog.url_for(
        service_type="orchestration",
        endpoint_type="publicURL",
        region_name=given["deploy_region_name"],
    )
    return heatclient.Client("1", endpoint, token=keystone.auth_token).resources.signal(
        given["deploy_stack_id"], given["deploy_resource_name"], data=answer
    )


def deployed(api, path, count, action="CREATE"):
    def look():
        metadata = got(api.http.get(f"{path}/resources/box/metadata"))["metadata"]
        listed = metadata.get("deployments", [])
        return [inputs(one)["deploy_action"] for one in listed] == [action] * count and listed

    return wait_until(look)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("collector", ["cfn", "heat"])
def test_os_collect_config_gets_the_deployments_and_its_answers_finish_them(
    serve, tmp_path, monkeypatch, collector
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    api, way = serve(), collector.upper()
    template = deploying(
        {"first": attr("job", "result"), "second": attr("other", "deploy_stdout")},
        box=server(
            user_data_format="SOFTWARE_CONFIG", software_config_transport=f"POLL_SERVER_{way}"
        ),
        config=config("echo '<é> & ]]>'", outputs=[{"name": "result"}]),
        job=deployment(name="2", signal_transport=f"{way}_SIGNAL", input_values={"n": 2}),
        other=deployment(name="1", signal_transport=f"{way}_SIGNAL", input_values={"n": 1}),
    )
    path = api.create("web", template, until=None)
    deployed(api, path, 2)

    settings = settings_in_user_data(api, resources(api, path)["box"]["physical_resource_id"])
    metadata = collect(api, settings, collector, tmp_path)
    assert metadata["os-collect-config"] == settings
    assert [(one["name"], one["config"]) for one in metadata["deployments"]] == [
        ("1", "echo '<é> & ]]>'"),
        ("2", "echo '<é> & ]]>'"),
    ]
    assert api.wait(path, "CREATE_IN_PROGRESS")
    for derived in metadata["deployments"]:
        notify(api, derived, SUCCESS | {"result": inputs(derived)["n"]})
    assert outputs(api.wait(path, "CREATE_COMPLETE")) == {"first": 2, "second": "done\n"}


def test_each_run_is_finished_only_at_its_own_url_even_across_a_restart(serve):
    def template(text):
        return deploying(
            config=config(text), job=deployment(actions=["CREATE", "UPDATE", "DELETE"])
        )

    api = serve()
    path = api.create("web", template("one"), until=None)
    (first,) = deployed(api, path, 1)
    got(api.http.put(path, json={"template": hot(template("two"))}), 202)
    second = wait_until(lambda: (one := deployed(api, path, 1)[0])["config"] == "two" and one)

    api.restart()
    assert notify(api, first, SUCCESS).status_code == 403
    assert notify(api, second, ["no object"]).status_code == 400
    assert deployed(api, path, 1) == [second]
    assert notify(api, second, SUCCESS).status_code == 200
    api.wait(path, "UPDATE_COMPLETE")

    got(api.http.delete(path), 204)
    (last,) = deployed(api, path, 1, "DELETE")
    assert notify(api, last, SUCCESS).status_code == 200
    api.wait(path, "DELETE_COMPLETE")
    assert notify(api, last, SUCCESS).status_code == 403
    assert got(api.http.get("/software_deployments"))["software_deployments"] == []
    assert got(api.http.get("/software_configs"))["software_configs"] == []


def test_a_nested_server_that_left_the_template_still_gets_its_delete_deployment(serve):
    node = deploying(
        {"settings": attr("box", "os_collect_config")}, job=deployment(actions=["DELETE"])
    )
    api, files = serve(), {"node.yaml": json.dumps(hot(node))}
    template = stack({"settings": attr("node", "settings")}, node={"type": "node.yaml"})
    path = api.create("web", template, files=files)
    own = outputs(api.wait(path, "CREATE_COMPLETE"))["settings"]["cfn"]

    def poll():
        keys = ("metadata_url", "access_key_id", "secret_access_key", "stack_name")
        answer = described(api.root, *(own[key] for key in keys), "box")
        assert answer.status_code == 200, answer.text
        return json.loads(ElementTree.fromstring(answer.text).findtext(".//Metadata"))[
            "deployments"
        ]

    assert poll() == []
    got(api.http.put(path, json={"template": hot(stack())}), 202)
    (derived,) = wait_until(poll)
    assert notify(api, derived, SUCCESS).status_code == 200
    api.wait(path, "UPDATE_COMPLETE")


def test_another_project_can_neither_deploy_to_a_server_nor_use_its_configs(serve):
    api = serve()
    path = api.create("web", deploying(job=deployment(signal_transport="NO_SIGNAL", name="own")))
    ids = {name: one["physical_resource_id"] for name, one in resources(api, path).items()}
    other = api.client("other")

    intruder = deployment(server=ids["box"], signal_transport="NO_SIGNAL")
    api.create("intruder", deploying(box=None, job=intruder), client=other)
    assert [derived["name"] for derived in deployed(api, path, 1)] == ["own"]

    template = deploying(job=deployment(config=ids["config"]))
    failed = api.create("thief", template, client=other, until="CREATE_FAILED")
    assert "not the id of one" in got(other.get(failed))["stack"]["stack_status_reason"]
