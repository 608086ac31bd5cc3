"""The ways in which Heat's users lost control of a stack, each tried through the API."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from tests.cloud.nova_helpers import server
from tests.support.hanging import Hanging
from tests.support.heat_api import delete, got, hot, update
from tests.support.server import wait_until
from tests.support.templates import files, net, param, ref, resource, stack

OBJECTS = [
    ("nova", "servers", "servers"),
    ("nova", "os-server-groups", "server_groups"),
    ("neutron", "networks", "networks"),
    ("neutron", "subnets", "subnets"),
    ("neutron", "ports", "ports"),
]
NETWORK = {
    "network": net(),
    "subnet": resource("Neutron::Subnet", network=ref("network"), cidr="10.9.0.0/24"),
}
ON_NETWORK = [{"network": ref("network")}]


def inventory(api):
    return {one["id"] for service, path, key in OBJECTS for one in api.get(service, path)[key]}


def hanging(version):
    return resource("Test::Hanging", version=version)


def group(count, definition):
    return resource(
        "Heat::ResourceGroup",
        count=count,
        resource_def={key: definition[key] for key in ("type", "properties")},
    )


def start_hanging_update(api):
    path = api.create("s", stack(**NETWORK, stuck=hanging(1), vm=server(networks=ON_NETWORK)))
    update(api, path, stack(**NETWORK, stuck=hanging(2)), until="UPDATE_IN_PROGRESS")
    api.wait(f"{path}/resources/stuck", "UPDATE_IN_PROGRESS")
    return path


def assert_deleted_within_seconds(api, path, before):
    started = time.monotonic()
    delete(api, path)
    assert time.monotonic() - started < 15  # A second or so, unless the machine is very busy.
    assert inventory(api) == before
    assert got(api.http.get("/stacks?show_nested=true"))["stacks"] == []


@contextlib.contextmanager
def served_by_a_process_that_is_then_killed(api):
    api.stop()
    environ = {**os.environ, **api.environ, "PORT": str(api.server.settings.port)}
    command = [sys.executable, "-m", "tests.support.hanging"]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, env=environ, cwd=root, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield
        finally:
            process.kill()
    api.start()


def test_delete_ends_an_update_that_hangs_and_was_to_remove_a_resource(serve):
    api = serve(extra_types=[Hanging])
    before = inventory(api)
    assert_deleted_within_seconds(api, start_hanging_update(api), before)


def test_delete_ends_a_hanging_update_whose_process_was_killed(serve):
    api = serve(extra_types=[Hanging])
    before = inventory(api)
    with served_by_a_process_that_is_then_killed(api):
        path = start_hanging_update(api)
    assert_deleted_within_seconds(api, path, before)


@pytest.mark.parametrize("hangs", [False, True])
def test_delete_follows_an_update_that_swapped_servers_for_groups_that_failed(serve, hangs):
    api = serve(extra_types=[Hanging])
    before = inventory(api)
    plain = {name: server(networks=ON_NETWORK) for name in ("web", "db")}
    path = api.create("s", stack(**NETWORK, stuck=hanging(1), **plain))
    groups = dict.fromkeys(plain, group(2, server(networks=ON_NETWORK, metadata={"lab_fail": "1"})))
    template = stack(**NETWORK, stuck=hanging(2 if hangs else 1), **groups)
    update(api, path, template, until="UPDATE_IN_PROGRESS" if hangs else "UPDATE_FAILED")

    def has_failed_member():
        listed = got(api.http.get(f"{path}/resources?nested_depth=1"))["resources"]
        members = [one for one in listed if one.get("parent_resource")]
        return any(one["resource_status"] == "CREATE_FAILED" for one in members)

    wait_until(has_failed_member)
    assert_deleted_within_seconds(api, path, before)


@contextlib.contextmanager
def stalling_writes(api, store):
    """Hold the store's write lock for most of the time, as a slow disk or a backup would."""
    stop = threading.Event()

    def stall():
        while not stop.is_set():
            with store.locked(api.home.path):
                stop.wait(0.5)
            stop.wait(0.3)

    with ThreadPoolExecutor(1) as thread:
        stalling = thread.submit(stall)
        try:
            yield
        finally:
            stop.set()
        stalling.result()


def test_no_child_lacks_its_template_while_writes_stall_and_clients_retry(serve, store):
    api = serve()
    member = stack(
        parameters={"name": {"type": "string"}},
        spread=resource("Nova::ServerGroup", name=param("name"), policies=["anti-affinity"]),
    )
    timeouts, seen = [], set()

    def create(name):
        definition = {"type": "member.yaml", "properties": {"name": f"{name}-%index%"}}
        template = hot(stack(fleet=group(2, definition)))
        body = {"stack_name": name, "template": template, "files": files(member=member)}
        patience_s = 0.1
        while True:
            try:
                answer = api.http.post("/stacks", json=body, timeout=patience_s)
                assert answer.status_code in (201, 409), answer.text  # 409: an earlier try landed.
                return
            except httpx.TimeoutException:
                timeouts.append(name)
                patience_s *= 3

    def all_complete():
        listed = got(api.http.get("/stacks?show_nested=true"))["stacks"]
        for one in listed:
            assert one["stack_status"] != "CREATE_FAILED", one["stack_status_reason"]
            if one["parent"] and one["id"] not in seen:
                seen.add(one["id"])
                path = f"/stacks/{one['stack_name']}/{one['id']}/template"
                assert got(api.http.get(path))["resources"].keys() in ({"spread"}, {"0", "1"})
        return [one["stack_status"] for one in listed] == ["CREATE_COMPLETE"] * 100

    names = [f"s{number}" for number in range(25)]
    with stalling_writes(api, store), ThreadPoolExecutor(len(names)) as clients:
        requests = [clients.submit(create, name) for name in names]
        wait_until(
            lambda: all(r.result(0) is None for r in requests if r.done()) and all_complete(), 180
        )

    assert timeouts
    assert len(seen) == 75
    made = [one["name"] for one in api.get("nova", "os-server-groups")["server_groups"]]
    assert sorted(made) == sorted(f"{name}-{index}" for name in names for index in (0, 1))
