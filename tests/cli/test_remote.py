"""The same commands, driving a server."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from hotplate.sandbox import Sandbox
from hotplate.sandbox import server as sandbox_server
from tests.support.server import wait_until
from tests.support.templates import EXAMPLE, attr, net, probe, ref, resource, stack, value

TOKEN = "a-token-for-the-tests"
HOOK = {"resource_registry": {"resources": {"a": {"hooks": "pre-create"}}}}
CLEAR = '{"unset_hook": "pre-create"}'


@pytest.fixture
def api(serve, shell, tmp_path):
    """A server with a home of its own, which the shell's commands go to."""
    api = serve(home=tmp_path / "server", auth="token", token=TOKEN)
    shell.env |= {"HOTPLATE_URL": api.url, "HOTPLATE_TOKEN": TOKEN}
    return api


def timeless(text):
    """Without times and ids, and with the lines of progress in one order."""
    text = re.sub(r"([0-9a-f]{8}-([0-9a-f]{4}-){3})?[0-9a-f]{12}", "ID", text)
    return sorted(re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME", text).splitlines())


def test_a_server_gives_the_same_words_and_exit_codes(shell, api):
    secret = {"p": {"type": "string", "hidden": True}}
    first = stack({"o": attr("a", "value")}, secret, a=value({"get_file": "f.txt"}), b=value(2))
    shell.write("f.txt", "café\n")
    shell.write("first.json", first)
    shell.write("less.json", stack(a=value(1)))
    shell.write("fails.json", stack(a=probe(fail=True)))
    shell.write("bad.json", stack(a=value({"get_file": "missing.txt"}), b=probe(fial=True)))
    script = [
        (0, "list"),
        (0, "validate -t first.json"),
        (2, "validate -t bad.json"),
        (2, "validate -t bad.json --json"),
        (2, "up s -t bad.json --json"),
        (0, "up s -t first.json -p p=hunter2"),
        (0, "show s"),
        (0, "show s --json"),
        (2, "show ss"),
        (2, "show ../s"),
        (2, "up s -t less.json"),
        (0, "up s -t less.json --yes --json"),
        (2, "signal s nobody"),
        (0, "resume s"),
        (0, "resume"),
        (1, "up f -t fails.json"),
        (0, "list --json"),
        (2, "down s"),
        (0, "down s --yes"),
        (0, "down s --yes"),
        (2, "show s"),
        (0, "events s --follow"),
        (0, "events s --json"),
        (0, "types"),
        (0, "types OS::Nova::Server"),
        (2, "types OS::Nova::Sever"),
        (2, "types ../stacks?x"),
    ]

    def transcript():
        for code, command in script:
            result = shell.run_here(*command.split(), code=code)
            yield command, timeless(result.stdout), timeless(result.stderr)

    remote = list(transcript())
    assert not (shell.folder / "home").exists()
    del shell.env["HOTPLATE_URL"]
    for there, here in zip(remote, transcript(), strict=True):
        assert there == here


def test_a_stack_goes_to_the_server_s_cloud_and_its_notes_come_back(shell, api):
    shell.write("t.json", stack(n=net(), v=resource("Cinder::Volume", size=1, image="Fedora 44")))
    assert "invented the image 'Fedora 44'" in shell.run_here("up", "s", "-t", "t.json").stderr
    shown = shell.json_here("show", "s")
    network = next(one for one in shown["resources"] if one["path"] == "n")["physical_resource_id"]
    assert api.get("neutron", "networks", network)
    api.wait(f"/stacks/s/{shown['id']}", "CREATE_COMPLETE")
    shell.run_here("down", shown["id"], "--yes")
    assert api.get("neutron", "networks", network) is None


def test_an_answer_covers_only_what_was_shown(shell, api):
    path = api.create("s", stack(a=value(1), b=value(2)))
    replies = iter(["y", "n"])

    def answer_while_a_colleague_adds_a_resource():
        more = {"heat_template_version": "wallaby", **stack(a=value(1), b=value(2), c=value(3))}
        api.http.put(path, json={"template": more})
        api.wait(path, "UPDATE_COMPLETE")
        return next(replies)

    shell.write("t.json", stack(a=value(1)))
    asked = shell.run_here(
        "up", "s", "-t", "t.json", code=1, answer=answer_while_a_colleague_adds_a_resource
    )
    assert re.findall(r"- (\w) \(|Go ahead", asked.stderr) == ["b", "", "b", "c", ""]
    assert len(shell.json_here("show", "s")["resources"]) == 3
    shell.run_here("up", "s", "-t", "t.json", answer=lambda: "y")
    assert len(shell.json_here("show", "s")["resources"]) == 1


@pytest.mark.parametrize("yes", [False, True])
def test_the_server_s_plan_is_shown_once_and_carried_out(shell, api, yes):
    def template(cidr):
        """The port's address, and so `user`, must change."""
        return stack(
            n=net(),
            s=resource("Neutron::Subnet", network=ref("n"), cidr=cidr),
            port=resource("Neutron::Port", network=ref("n")),
            user=probe(update_replace_value=attr("port", "fixed_ips", 0, "ip_address")),
        )

    api.create("s", template("10.9.0.0/24"))
    arguments = ["up", "s", "-t", shell.write("t.json", template("10.9.1.0/24"))]
    ended = shell.run_here(*arguments, *["--yes"] * yes, answer=lambda: "y")
    assert ended.stderr.count("user (OS::Heat::TestResource) may be replaced") == 1
    assert ("Go ahead?" in ended.stderr, "UPDATE_COMPLETE" in ended.stdout) == (not yes, True)


def test_list_tells_namesakes_apart_and_ids_find_them(shell, serve):
    api = serve()
    shell.env |= api.environ
    paths = [api.create("web", stack(), client=api.client(project)) for project in ("blue", "red")]
    blue, red = (path.rpartition("/")[2] for path in paths)
    for where in ([], ["--url", api.url]):
        rows = [line.split()[-2:] for line in shell.run_here("list", *where).stdout.splitlines()]
        assert sorted(rows) == [["OWNER", "ID"], ["blue", blue], ["red", red]]
        for command in (["show"], ["down", "--yes"], ["up", "-t", shell.write("t.json", stack())]):
            refusal = shell.json_here(*command, "web", *where, code=2)["error"]
            assert blue in refusal
            assert red in refusal
        assert shell.json_here("up", red, "-t", "t.json", *where)["owner"] == "red"
    shell.run_here("down", blue, "--yes", "--url", api.url)
    assert shell.json_here("show", "web")["id"] == red


@pytest.mark.parametrize("is_remote", [False, True])
def test_signal_clears_a_hook(shell, serve, is_remote):
    api = serve()
    shell.env |= api.environ
    where = ["--url", api.url] if is_remote else []
    path = api.create("s", stack(a=value(1)), environment=HOOK, until=None)
    wait_until(lambda: "paused" in shell.run_here("events", "s", *where).stdout)
    shell.run_here("signal", "s", "a", "--data", '{"unset_hook": "pre-update"}', *where, code=2)
    assert "Signalled a." in shell.run_here("signal", "s", "a", "--data", CLEAR, *where).stdout
    api.wait(path, "CREATE_COMPLETE")


@pytest.mark.parametrize("is_remote", [False, True])
def test_up_answers_for_its_own_request_though_a_rollback_follows(shell, serve, is_remote):
    api = serve()
    shell.env |= api.environ | {"HOTPLATE_URL": api.url * is_remote}
    path = api.create("s", stack(a=probe()))

    def cancel():
        api.wait(path, "UPDATE_IN_PROGRESS")
        api.http.post(f"{path}/actions", json={"cancel_update": None}).raise_for_status()

    with ThreadPoolExecutor() as colleague:
        cancelling = colleague.submit(cancel)
        shell.write("t.json", stack(a=probe(wait_secs=-1)))
        failed = shell.run_here("up", "s", "-t", "t.json", code=1).stdout
    cancelling.result()
    assert failed.startswith("s: UPDATE_FAILED.")
    assert "Since then: s: ROLLBACK_" in failed
    assert "[s]  ROLLBACK_COMPLETE" in shell.run_here("events", "s", "--follow").stdout


def test_a_missing_or_wrong_token_is_explained(shell, api):
    shell.env["HOTPLATE_TOKEN"] = "the-wrong-canary-token"
    refusal = shell.json_here("list", code=1)["error"]
    assert "not this server's token" in refusal
    assert "canary" not in refusal
    del shell.env["HOTPLATE_TOKEN"]
    assert "Set HOTPLATE_TOKEN" in shell.json_here("list", code=2)["error"]


def test_a_keystone_server_gets_a_login_that_is_renewed_and_scoped(shell, serve, monkeypatch):
    monkeypatch.setattr("hotplate.service.auth.identities._REMEMBER_S", 0)
    api, tokens = serve(auth="keystone"), []
    shell.env["HOTPLATE_URL"] = api.url
    assert "Set OS_CLOUD" in shell.json_here("list", code=2)["error"]

    def keystone(method, url, headers, body):
        reply = api.sandbox.handle(method, url, headers, body)
        tokens.append(reply.headers.get("x-subject-token"))
        return reply

    def revoke_the_token_and_agree():
        headers = {"X-Auth-Token": tokens[-1], "X-Subject-Token": tokens[-1]}
        reply = api.sandbox.handle("DELETE", f"{Sandbox.AUTH_URL}/auth/tokens", headers, None)
        return "y" if reply.status == 204 else "n"

    with sandbox_server.serve(keystone) as url:

        def log_in(account):
            auth = sandbox_server.cloud_config(url, account)["auth"]
            shell.env |= {f"OS_{key.upper()}": text for key, text in auth.items()}

        log_in("demo")
        made = shell.json_here("up", "s", "-t", shell.write("t.json", stack(n=net())))
        assert made["owner"] == made["project_id"]
        log_in("other")
        assert shell.json_here("list") == {"stacks": []}
        for command in (["show"], ["events"], ["resume"], ["down", "--yes"]):
            assert "no stack" in shell.json_here(*command, made["id"], code=2)["error"]
        log_in("demo")
        ended = shell.run_here("down", "s", answer=revoke_the_token_and_agree)
    assert "DELETE_COMPLETE" in ended.stdout


def test_what_is_not_a_hotplate_server_is_named_as_such_and_gets_no_token(shell):
    shell.env["HOTPLATE_TOKEN"] = TOKEN
    box, seen = Sandbox(None), []

    def handle(method, url, headers, body):
        seen.append(str(headers))
        return box.handle(method, url, headers, body)

    with sandbox_server.serve(handle) as url:
        assert "not a Hotplate server" in shell.json_here("list", "--url", url, code=1)["error"]
    assert [TOKEN in headers for headers in seen] == [False]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        refusal = shell.json_here("list", "--url", url, code=1)["error"]
    assert f"Cannot reach the server at {url}" in refusal


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["up", "s", "-t", EXAMPLE, "--cloud", "sandbox"], "--cloud cannot go with HOTPLATE_URL"),
        (["resume", "--cloud", "sandbox"], "--cloud cannot go with"),
        (["signal", "s", "a", "--data", "{"], "--data is not valid JSON"),
        (["signal", "s", "a", "--data", "[1e999]"], "--data is not valid JSON"),
        (["list", "--url", ""], "must not be empty"),
        (["list", "--url", "localhost:8004"], "--url must be a URL"),
        (["list", "--url", "http://localhost:8004/v1/demo"], "no user, query or /v1"),
    ],
)
def test_bad_options_are_refused_before_the_server_is_asked(shell, arguments, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        shell.env["HOTPLATE_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert cause in shell.json_here(*arguments, code=2)["error"]
