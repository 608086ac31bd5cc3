"""A stack's whole life through each of Heat's clients."""

import json

import pytest
import yaml

from tests.support.clients import Clients
from tests.support.groups import group
from tests.support.heat_api import events, hooks, hot, outputs, resources
from tests.support.server import wait_until
from tests.support.templates import attr, nested, net, probe, ref, stack

TOKEN = "the-token-of-the-whole-team"
TEMPLATE = stack(
    parameters={
        "name": {"type": "string"},
        "wait": {"type": "number", "default": 0},
        "fail": {"type": "boolean", "default": False},
    },
    net=net(name={"get_param": "name"}),
    app=probe(
        value={"get_file": "note.txt"},
        action_wait_secs={"update": {"get_param": "wait"}},
        fail={"get_param": "fail"},
    ),
    outputs={"net": ref("net"), "note": attr("app", "output")},
)


@pytest.fixture
def api(serve):
    return serve(auth="token", token=TOKEN, enable_abandon=True, enable_adopt=True)


@pytest.fixture
def start(api, tmp_path):
    (tmp_path / "web.yaml").write_text(yaml.safe_dump(hot(TEMPLATE)))
    (tmp_path / "note.txt").write_text("Grüße")
    (tmp_path / "env.yaml").write_text("parameters: {name: first}")
    (tmp_path / "hooks.yaml").write_text(yaml.safe_dump(hooks(app="pre-update")))
    started = []

    def start(**environ):
        started.append(Clients(tmp_path, environ))
        return started[-1]

    yield start
    for clients in started:
        clients.close()


def with_token(api):
    return {
        "OS_AUTH_TYPE": "admin_token",
        "OS_ENDPOINT": f"{api.url}/v1/demo",
        "OS_TOKEN": TOKEN,
    }


def network_name(api, net_id):
    found = api.get("neutron", "networks", net_id)
    return found and found["network"]["name"]


def test_the_openstack_command(api, start, tmp_path):
    clients = start(**with_token(api))

    def run(command, code=0):
        return clients.run(f"openstack stack {command}", code)

    def read(command):
        return json.loads(run(f"{command} -f json"))

    assert "CREATE_COMPLETE" in run("create web -t web.yaml -e env.yaml --tags a,b --wait")
    assert "already exists" in run("create web -t web.yaml -e env.yaml", code=1)
    assert [one["Stack Name"] for one in read("list --tags a")] == ["web"]
    assert read("output show web note")["output_value"] == "Grüße"
    net_id = read("resource show web net")["physical_resource_id"]
    assert network_name(api, net_id) == "first"

    dry_run = read("update web --existing --parameter name=second --dry-run")
    assert "net" in str(dry_run["updated"]) and network_name(api, net_id) == "first"
    assert "UPDATE_COMPLETE" in run("update web --existing --parameter name=second --wait")
    assert network_name(api, net_id) == "second"
    for action in ("suspend", "resume", "check"):
        assert f"Stack {action.upper()} completed successfully" in run(f"{action} web --wait")

    path = f"/stacks/web/{read('show web')['id']}"
    snapshot = read("snapshot create web --name saved")["ID"]
    api.wait(path, "SNAPSHOT_COMPLETE")
    assert [(one["name"], one["status"]) for one in read("snapshot list web")] == [
        ("saved", "COMPLETE")
    ]

    run("update web --existing --parameter name=third --parameter wait=-1")
    api.wait(f"{path}/resources/app", "UPDATE_IN_PROGRESS")
    assert "ROLLBACK_COMPLETE" in run("cancel web --wait")
    assert network_name(api, net_id) == "second"

    run("update web -t web.yaml -e env.yaml -e hooks.yaml")
    wait_until(lambda: any("paused" in e["resource_status_reason"] for e in events(api, path)))
    assert [one["Resource Name"] for one in read("hook poll web")] == ["app"]
    run("hook clear web app")
    api.wait(path, "UPDATE_COMPLETE")
    assert network_name(api, net_id) == "first"

    run(f"snapshot restore web {snapshot}")
    api.wait(path, "RESTORE_COMPLETE")
    assert network_name(api, net_id) == "second"
    run(f"snapshot delete web {snapshot} --yes")
    wait_until(lambda: read("snapshot list web") == [])

    assert "UPDATE_FAILED" in run("update web --existing --parameter fail=true --wait", code=1)
    assert "web.app" in run("failures list web")
    run("update web --existing --clear-parameter fail --wait")

    run("abandon web --output-file web.json")
    assert "ADOPT_COMPLETE" in run("adopt heir --adopt-file web.json --wait")
    run("delete heir --yes --wait")
    assert read("list") == [] and network_name(api, net_id) is None

    member = nested("web.yaml", name="inner", fail={"get_param": "fail"})
    tree = stack(parameters={"fail": TEMPLATE["parameters"]["fail"]}, fleet=group(2, member))
    (tmp_path / "tree.yaml").write_text(yaml.safe_dump(hot(tree)))
    assert "[tree]: CREATE_COMPLETE" in run("create tree -t tree.yaml --wait")
    assert len(read("list --nested")) == 4
    assert len(read("resource list tree --nested-depth 2")) == 7
    assert "[tree.fleet.1.app]: CREATE_COMPLETE" in run("event list tree --nested-depth 2")
    run("update tree --existing --parameter fail=true --wait", code=1)
    assert "tree.fleet.0.app:" in run("failures list tree")
    run("delete tree --yes --wait")


def test_the_heat_command(api, start):
    clients = start(HEAT_URL=f"{api.url}/v1/demo", OS_AUTH_TOKEN=TOKEN, OS_NO_CLIENT_AUTH="1")

    def run(command, code=0):
        return clients.run(f"heat {command}", code)

    assert "OS::Neutron::Net" in run("stack-preview web -f web.yaml -e env.yaml")
    assert "Stack web CREATE_COMPLETE" in run("stack-create web -f web.yaml -e env.yaml --poll 1")
    path = f"/stacks/web/{api.http.get('/stacks').json()['stacks'][0]['id']}"
    net_id = resources(api, path)["net"]["physical_resource_id"]
    assert net_id in run("output-show web net") and net_id in run("resource-list web -n 2")
    assert "get_file" in run("template-show web")

    assert "updated" in run("stack-update web --existing -P name=second --dry-run")
    run("stack-update web --existing -P name=second")
    api.wait(path, "UPDATE_COMPLETE")
    assert network_name(api, net_id) == "second"
    for action in ("suspend", "resume", "check"):
        run(f"action-{action} web")
        api.wait(path, f"{action.upper()}_COMPLETE")
    run("resource-mark-unhealthy web app broken")
    assert "broken" in run("event-list web -r app -f resource_status=FAILED")
    assert "Grüße" in run(f"event-show web app {events(api, path)[-1]['id']}")

    run("stack-delete web --yes")
    api.wait(path, "DELETE_COMPLETE")
    assert "DELETE_COMPLETE" in run("stack-list --show-deleted")
    assert "Stack not found: web" in run("stack-show web", code=1)
    assert network_name(api, net_id) is None


def test_openstacksdk_as_ansible_calls_it(api, start):
    sdk = start(**with_token(api)).sdk
    files = {"template_file": "web.yaml", "environment_files": ["env.yaml"], "wait": True}

    created = sdk("create_stack", "web", tags=["a", "b"], **files)
    assert (created["status"], created["tags"]) == ("CREATE_COMPLETE", ["a", "b"])
    net_id = outputs(created)["net"]
    assert network_name(api, net_id) == "first"

    assert sdk("update_stack", "web", **files)["status"] == "UPDATE_COMPLETE"
    assert sdk("update_stack", "web", template_file="web.yaml", name="second", wait=True)
    assert network_name(api, net_id) == "second"
    assert [one["id"] for one in sdk("list_stacks")] == [created["id"]]

    assert sdk("delete_stack", "web", wait=True) is True
    assert sdk("get_stack", "web") is None and network_name(api, net_id) is None
    assert sdk("delete_stack", "web") is False
