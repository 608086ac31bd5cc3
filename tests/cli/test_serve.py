"""`hotplate serve` as a real process: stopped, killed, and with other commands beside it."""

import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from hotplate.sandbox import Sandbox
from hotplate.sandbox import server as sandbox_server
from tests.support.server import wait_until
from tests.support.templates import net, probe, stack

OPEN = ("--auth", "none", "--cloud", "sandbox")
GATED = stack(first=net(), gate=probe(after=["first"]), last=net(after=["gate"]))
HOOK = {"resource_registry": {"resources": {"gate": {"hooks": "pre-create"}}}}
OPEN_THE_GATE = ("signal", "s", "gate", "--data", '{"unset_hook": "pre-create"}')


def start_up(shell, *more):
    """Return an `up` that has made one network, and waits at a hook before the other."""
    arguments = ["-t", shell.write("t.json", GATED), "-e", shell.write("e.json", HOOK)]
    process = shell.start("up", "s", *arguments, *more)
    read_until(process, "paused")
    return process


def read_until(process, words):
    assert any(words in line for line in process.stderr), f"it never said {words!r}"


def created(shell):
    events = shell.json_here("events", "s")["events"]
    return [e["path"] for e in events if e["path"] and e["resource_status"] == "CREATE_COMPLETE"]


def test_sigterm_hands_over_and_a_remote_up_waits_out_the_restart(shell):
    shell.env["HOTPLATE_CONFIG"] = shell.write("s.toml", 'cloud = "sandbox"')
    server = shell.serve()
    token = shell.env["HOTPLATE_TOKEN"] = (shell.folder / "home" / "token").read_text().strip()
    up = start_up(shell, "--url", server.url)
    server.terminate()
    assert server.wait() == 0
    assert {entry["level"] for entry in server.log()} == {"info"}
    assert token not in str(server.log())
    assert shell.json_here("show", "s")["interrupted"]
    read_until(up, "Lost the server")

    server = shell.serve("--port", server.port)
    shell.run_here(*OPEN_THE_GATE, "--url", server.url)
    assert "s: CREATE_COMPLETE" in shell.finish(up).stdout
    assert created(shell) == ["first", "gate", "last"]


def test_kill_9_between_a_create_and_its_reply_duplicates_nothing(shell):
    box, creates = Sandbox(None), []

    def kill_at_the_first_create(method, url, headers, body):
        reply = box.handle(method, url, headers, body)
        if method == "POST" and url.endswith("/networks"):
            creates.append(url)
            if len(creates) == 1:
                server.kill()
                server.wait()
        return reply

    with sandbox_server.serve(kill_at_the_first_create) as url:
        clouds = {"clouds": {"mine": sandbox_server.cloud_config(url)}}
        shell.env["OS_CLIENT_CONFIG_FILE"] = shell.write("clouds.yaml", clouds)
        shell.env["HOTPLATE_RECONNECT_SECONDS"] = "1"
        server = shell.serve("--auth", "none", "--cloud", "mine")
        shell.write("t.json", GATED)
        lost = shell.json_here("up", "s", "-t", "t.json", "--url", server.url, code=1)
        assert re.search("has not come back|may have taken the request", lost["error"])

        server = shell.serve("--auth", "none", "--cloud", "mine")
        wait_until(lambda: shell.json_here("show", "s")["stack_status"] == "CREATE_COMPLETE")
    assert len(creates) == 2


def test_local_commands_are_safe_beside_a_server_on_the_same_home(shell):
    up = start_up(shell, "--cloud", "sandbox")
    server = shell.serve(*OPEN)
    with httpx.Client(base_url=server.url, trust_env=False) as http:

        def running():
            return any(entry.get("stack_name") == "s" for entry in server.log())

        # The command holds the stack, so the server only reads it.
        (listed,) = http.get("/v1/demo/stacks").json()["stacks"]
        assert (listed["stack_status"], running()) == ("CREATE_IN_PROGRESS", False)
        up.kill()
        wait_until(running)

        # Now the server holds it, so a command only follows. Ctrl-C there stops nothing.
        following = shell.start("resume", "s")
        read_until(following, "Another process is running this stack")
        following.send_signal(signal.SIGINT)
        assert "It goes on without this command" in shell.finish(following, code=130).stdout

        shell.run_here(*OPEN_THE_GATE)
        assert shell.json_here("resume", "s")["stack_status"] == "CREATE_COMPLETE"
        assert created(shell) == ["first", "gate", "last"]
        shell.run_here("down", "s", "--yes")
        assert http.get("/v1/demo/stacks").json() == {"stacks": []}


def test_a_port_in_use_is_refused_before_the_home_is_touched(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = shell.run("serve", "--port", taken.getsockname()[1], code=1)
    assert "the port is in use" in refused.stderr
    assert not (shell.folder / "home").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--auth", "none", "--host", "0.0.0.0"], "--insecure"),
        (["--port", "http"], "--port must be a whole number"),
        (["--cloud", ""], "must not be empty"),
        (["--config", "missing.toml"], "missing.toml"),
    ],
)
def test_bad_settings_are_refused_before_anything_listens(shell, monkeypatch, arguments, cause):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    assert cause in shell.run_here("serve", *arguments, code=2).stderr


def test_local_commands_import_no_web_framework(shell):
    script = (
        "import sys; from hotplate.cli import main; main(['list']); main(['types']);"
        "heavy = {'fastapi', 'uvicorn', 'pydantic'} & set(sys.modules); assert not heavy, heavy"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=shell.env)
    assert (done.returncode, done.stderr) == (0, b"")
