"""Whole stacks up, again, resized and down, leaving the project as it was."""

import os
import time
from pathlib import Path

import pytest

from tests.support.command import Shell
from tests.support.project import FLAVOR, IMAGE, OTHER_FLAVOR, PUBLIC_NETWORK
from tests.support.templates import EXAMPLE, ref, resource, stack

# OpenStack's own sample takes the same parameters. Give its path to have it run too.
UPSTREAM = os.environ.get("HOTPLATE_TEST_SERVERS_IN_NEW_NEUTRON_NET")
TEMPLATES = [Path(__file__).with_name("two_servers.yaml"), *([Path(UPSTREAM)] if UPSTREAM else [])]


def server(project, server_id):
    found = project.get("nova", "servers", server_id)
    return found and found["server"]


def go_through_life(project, template, parameters, servers):
    """Return the first result, with the stack deleted again."""
    before = project.inventory()
    first = project.up(template, parameters)
    assert {server(project, first.ids[name])["status"] for name in servers} == {"ACTIVE"}

    assert project.up(template, parameters).writes == []

    resized = project.up(template, {**parameters, "flavor": OTHER_FLAVOR})
    assert resized.ids == first.ids
    assert all(call.path.endswith("/action") for call in resized.writes)
    for name in servers:
        found = server(project, first.ids[name])
        assert (found["status"], found["flavor"]["original_name"]) == ("ACTIVE", OTHER_FLAVOR)

    started = project.clock()
    project.down()
    assert project.clock() - started < 120
    assert project.inventory() == before
    return first


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.stem)
def test_servers_in_a_new_network(project, template):
    key_name = f"{project.name}-key"
    project.up(stack(key=resource("Nova::KeyPair", name=key_name)), name=key_name)
    parameters = {
        "image": IMAGE,
        "flavor": FLAVOR,
        "key_name": key_name,
        "public_net": PUBLIC_NETWORK,
        "private_net_name": project.name,
        "private_net_cidr": "10.77.0.0/24",
        "private_net_gateway": "10.77.0.1",
        "private_net_pool_start": "10.77.0.50",
        "private_net_pool_end": "10.77.0.59",
    }
    outputs = go_through_life(
        project, template.read_text(), parameters, ["server1", "server2"]
    ).outputs
    assert outputs["server1_private_ip"].startswith("10.77.0.5")
    assert outputs["server1_public_ip"] not in (None, outputs["server1_private_ip"])


def soft_deletes(project):
    """Find out from a server that holds nothing of its stack's, and so is left restorable."""
    bare = resource(
        "Nova::Server", image=IMAGE, flavor=FLAVOR, networks=[{"allocate_network": "none"}]
    )
    server_id = project.up(stack(bare=bare), name=f"{project.name}-bare").ids["bare"]
    project.down(name=f"{project.name}-bare")
    if server(project, server_id) is None:
        return False
    project.call("nova", "POST", "servers", server_id, "action", body={"forceDelete": None})
    project.wait_until(lambda: server(project, server_id) is None)
    return True


def test_with_soft_delete_a_server_with_a_port_and_a_volume(project):
    if not project.real:
        project.sandbox.configure(soft_delete=True)
    if not soft_deletes(project):
        assert project.real
        pytest.skip("this cloud does not soft-delete")
    template = stack(
        parameters={"flavor": {"type": "string"}},
        lan=resource("Neutron::Net"),
        subnet=resource("Neutron::Subnet", network=ref("lan"), cidr="10.78.0.0/24"),
        port=resource("Neutron::Port", network=ref("lan")),
        vm=resource(
            "Nova::Server",
            image=IMAGE,
            flavor={"get_param": "flavor"},
            networks=[{"port": ref("port")}],
        ),
        disk=resource("Cinder::Volume", size=1),
        plug=resource("Cinder::VolumeAttachment", instance_uuid=ref("vm"), volume_id=ref("disk")),
    )
    first = go_through_life(project, template, {"flavor": FLAVOR}, ["vm"])
    assert server(project, first.ids["vm"]) is None
    events = project.run(lambda process: process.stacks.events(first.view.root.id))
    assert any(e.path == "vm" and first.ids["port"] in e.reason for e in events)


def test_the_command_is_killed_again_and_again_on_its_way_up_and_down(project, tmp_path):
    if not project.real:
        pytest.skip("tests/cli kills the command on the sandbox")
    shell = Shell(tmp_path / "shell", keep_cloud=True)
    shell.folder.mkdir()
    values = {"image": IMAGE, "flavor": FLAVOR, "public_network": PUBLIC_NETWORK}
    up = ["up", project.name, "-t", EXAMPLE, *(f"--parameter={k}={v}" for k, v in values.items())]
    down = ["down", project.name, "--yes"]

    def despite_kills(arguments):
        for seconds in (0.05, 0.4, 1, 2, 3):
            process = shell.start(*arguments)
            process.stderr.readline()  # It has begun.
            time.sleep(seconds)
            process.kill()
            process.communicate()
        return shell.json(*arguments)

    try:
        assert despite_kills(up)["stack_status"].endswith("_COMPLETE")
        kinds = [kind for kind, _ in project.leftovers()]
        for kind in ("servers", "volumes", "networks", "routers", "floatingips", "security_groups"):
            assert kinds.count(kind) == 1, kind
    finally:
        assert despite_kills(down)["stack_status"] == "DELETE_COMPLETE"
    assert not project.leftovers()
