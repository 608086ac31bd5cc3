"""Local commands that listen for guests, on a cloud that they reach as they would a real one."""

import asyncio
import json
import socket

import httpx
import pytest

from hotplate.sandbox import Sandbox
from hotplate.sandbox.server import cloud_config, serve
from hotplate.service.local import open_stacks
from tests.support.guests import attributes, condition, handle
from tests.support.templates import attr, net, resource, stack

UP = ("up", "s", "-t", "t.json")


@pytest.fixture
def cloud(shell):
    with serve(Sandbox(None).handle) as url:
        clouds = {"clouds": {"mine": cloud_config(url)}}
        shell.env |= {
            "OS_CLIENT_CONFIG_FILE": shell.write("clouds.yaml", clouds),
            "OS_CLOUD": "mine",
        }
        yield


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def waiting(**options):
    return stack(
        {"data": attr("wait", "data")},
        net=net(after=["handle"]),
        handle=handle(),
        wait=condition(**options),
    )


@pytest.mark.stores("sqlite")
def test_up_listens_for_guests_and_an_answered_signal_outlives_a_kill(shell, cloud, port):
    url = f"http://127.0.0.1:{port}"
    shell.write("t.json", waiting(count=2))
    refused = shell.run_here(*UP, code=2).stderr
    assert "back for handle, and" in refused and "--public-url" in refused
    assert shell.json_here("list")["stacks"] == []

    running = shell.start(*UP, "--public-url", url)
    shell.wait_for("s", lambda found: found["net"]["resource_status"] == "CREATE_COMPLETE")
    told = given_to_guests(shell)
    assert told["endpoint"].startswith(url)
    with httpx.Client(headers={"X-Auth-Token": told["token"]}, trust_env=False) as guest:
        assert guest.get(f"{url}/v1/local/stacks").status_code == 403
        assert guest.post(told["endpoint"], json={"id": "guest"}).status_code == 200
    running.kill()
    running.communicate()

    assert "--public-url" in shell.run_here("resume", "s", code=2).stderr
    shell.run_here("signal", "s", "handle", "--data", '{"id": "hand"}')
    done = shell.json_here(
        "resume", "s", "--public-url", "https://proxy.invalid", "--listen", f"127.0.0.1:{port}"
    )
    assert json.loads(done["outputs"]["data"]) == {"guest": None, "hand": None}
    shell.run_here(*UP)  # Nothing is waited for now, so nothing need listen.
    shell.run_here("down", "s", "--yes")


def given_to_guests(shell):
    async def read():
        async with open_stacks(shell.env, print) as stacks:
            return await attributes(stacks, await stacks.root("s"), "handle")

    return asyncio.run(read())


def test_signal_by_hand_scales_a_group_before_it_returns(shell):
    member = {"type": "OS::Heat::RandomString"}
    group = resource("Heat::AutoScalingGroup", min_size=1, max_size=3, resource=member)
    policy = resource(
        "Heat::ScalingPolicy",
        auto_scaling_group_id={"get_resource": "group"},
        adjustment_type="change_in_capacity",
        scaling_adjustment=1,
    )
    shell.write("t.json", stack({"size": attr("group", "current_size")}, group=group, more=policy))
    assert shell.json_here(*UP)["outputs"] == {"size": 1}
    assert shell.json_here("signal", "s", "more")["outputs"] == {"size": 2}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--public-url", "example.invalid"], "--public-url must be a URL"),
        (["--public-url", "https://example.invalid"], "Add --listen"),
        (["--public-url", "http://example.invalid/heat"], "Add --listen"),
        (["--listen", "127.0.0.1:1"], "--listen needs --public-url"),
        (["--public-url", "http://a.invalid", "--listen", "127.0.0.1:65536"], "must be HOST:PORT"),
        (["--public-url", "http://a.invalid", "--url", "http://b.invalid"], "cannot go with --url"),
    ],
)
def test_an_address_that_cannot_work_is_refused(shell, flags, message):
    shell.write("t.json", waiting())
    assert message in shell.run_here(*UP, *flags, code=2).stderr


def test_a_port_that_is_taken_stops_the_command_before_it_stores_anything(shell):
    shell.write("t.json", stack(handle=handle()))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        url = f"http://127.0.0.1:{taken.getsockname()[1]}"
        assert "the port is in use" in shell.run_here(*UP, "--public-url", url, code=1).stderr
    assert shell.json_here("list")["stacks"] == []
