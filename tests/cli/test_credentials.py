"""The path to real clouds (clouds.yaml, keystoneauth, HTTP), against a sandbox on a socket."""

import socket
import threading

import pytest

from hotplate.sandbox import Sandbox
from hotplate.sandbox.server import cloud_config, serve
from tests.support.templates import net, stack


class Served:
    def __init__(self):
        self.box, self.after_call = Sandbox(None), lambda method, url: None

    def __call__(self, method, url, headers, body):
        reply = self.box.handle(method, url, headers, body)
        self.after_call(method, url)
        return reply


@pytest.fixture
def cloud(shell):
    served = Served()
    with serve(served) as served.url, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        wrong = cloud_config(served.url)
        wrong["auth"]["password"] = "wrong-canary"
        clouds = {
            "mine": cloud_config(served.url),
            "alias": cloud_config(served.url),
            "theirs": cloud_config(served.url, "other"),
            "wrong": wrong,
            "dead": cloud_config(f"http://127.0.0.1:{closed.getsockname()[1]}"),
            "elsewhere": {**cloud_config(served.url), "region_name": "RegionTwo"},
        }
        shell.env["OS_CLIENT_CONFIG_FILE"] = shell.write("clouds.yaml", {"clouds": clouds})
        shell.write("t.json", stack(n=net()))
        yield served


def test_a_stack_remembers_its_cloud_and_refuses_other_places(shell, cloud):
    shell.env["OS_CLOUD"] = "mine"
    assert shell.json_here("up", "s", "-t", "t.json")["cloud"] == "mine"
    for other in ("theirs", "sandbox"):
        assert (
            "lives in project demo"
            in shell.run_here("down", "s", "-y", "--cloud", other, code=2).stderr
        )
    assert "RegionTwo" in shell.run_here("down", "s", "-y", "--cloud", "elsewhere", code=2).stderr
    assert shell.json_here("up", "s", "-t", "t.json", "--cloud", "alias")["cloud"] == "alias"
    shell.env["OS_CLOUD"] = "theirs"
    assert "Using cloud 'alias'" in shell.run_here("down", "s", "--yes").stderr


def test_the_os_variables_work_and_are_checked_again_later(shell, cloud):
    variables = {f"OS_{k.upper()}": v for k, v in cloud_config(cloud.url)["auth"].items()}
    plain, shell.env = shell.env, shell.env | variables
    shell.run_here("up", "s", "-t", "t.json")
    shell.env = plain
    assert "Set the OS_* variables" in shell.run_here("down", "s", "--yes", code=2).stderr
    shell.env = plain | variables | {"OS_USERNAME": "other", "OS_PROJECT_NAME": "other"}
    assert "for project other" in shell.run_here("down", "s", "--yes", code=2).stderr
    shell.env = plain | variables
    shell.run_here("down", "s", "--yes")


@pytest.mark.parametrize(
    ("name", "cause"), [("wrong", "Keystone refused"), ("dead", "Connection refused")]
)
def test_a_failed_login_names_its_cause_and_stores_nothing(shell, cloud, name, cause):
    text = shell.run("up", "s", "-t", "t.json", "--cloud", name, code=1).stderr
    assert cause in text
    assert "canary" not in text
    assert shell.json_here("list") == {"stacks": []}


@pytest.mark.parametrize("text", ["clouds: [", "clouds: {x: 5}", "clouds: {x: {auth: {}}}", "- 1"])
def test_a_malformed_clouds_yaml_is_bad_input(shell, cloud, text):
    shell.write("clouds.yaml", text)
    assert "error:" in shell.run_here("up", "s", "-t", "t.json", "--cloud", "x", code=2).stderr


def test_kill_9_between_a_create_and_its_reply_duplicates_nothing(shell, cloud):
    creates, started = [], threading.Event()

    def kill_at_the_first_create(method, url):
        if method == "POST" and url.endswith("/networks"):
            creates.append(url)
            started.wait()
            process.kill()

    cloud.after_call = kill_at_the_first_create
    process = shell.start("up", "s", "-t", "t.json", "--cloud", "mine")
    started.set()
    shell.finish(process, code=-9)
    assert shell.json_here("up", "s", "-t", "t.json")["stack_status"] == "CREATE_COMPLETE"
    assert len(creates) == 1
