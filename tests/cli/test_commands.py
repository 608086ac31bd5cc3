"""The spellings, documents and exit codes that scripts rely on."""

import os
import pty
import signal
import stat
import subprocess
import sys

import pytest

from hotplate.resources import BUILT_IN
from tests.support.templates import EXAMPLE, attr, net, probe, stack, value

SLOW = stack(n=net(), slow=probe(action_wait_secs={"create": 6}, after=["n"]))


def is_waiting(resources):
    return resources["slow"]["waiting"]


def test_a_stack_s_whole_life_on_the_sandbox(shell):
    up = shell.json("up", "web", "-t", EXAMPLE, "--cloud", "sandbox")
    assert (up["stack_name"], up["stack_status"]) == ("web", "CREATE_COMPLETE")
    assert up["stack_status_reason"] == "Stack CREATE completed successfully"
    assert up["outputs"]["url"].startswith("http://203.0.113.")
    server = next(one for one in up["resources"] if one["path"] == "server")
    assert server["resource_type"] == "OS::Nova::Server"
    assert server["resource_status"] == "CREATE_COMPLETE"

    assert shell.json("show", "web") == up
    assert server["physical_resource_id"] in shell.run_here("show", "web").stdout
    assert [one["stack_name"] for one in shell.json_here("list")["stacks"]] == ["web"]
    assert shell.json_here("up", "web", "-t", EXAMPLE)["resources"] == up["resources"]

    down = shell.json("down", "web", "--yes")
    assert (down["stack_status"], down["resources"], down["outputs"]) == ("DELETE_COMPLETE", [], {})
    assert shell.json_here("list") == {"stacks": []}
    assert shell.json_here("down", "web", "--yes")["stack_status"] == "DELETE_COMPLETE"
    assert shell.json("events", "web")["events"][-1]["resource_status"] == "DELETE_COMPLETE"
    assert "has been deleted" in shell.run_here("show", "web", code=2).stderr


def test_validate_reports_every_error_with_its_place(shell):
    shell.write(
        "t.yaml",
        "heat_template_version: 2018-08-31\n"
        "resources:\n"
        "  a:\n"
        "    type: OS::Neutron::Nett\n"
        "  b:\n"
        "    type: OS::Cinder::Volume\n"
        "    properties: {sise: 1, name: {get_param: nope}}\n"
        "outputs:\n"
        "  o: {value: {get_attr: [b, statos]}}\n",
    )
    text = shell.run_here("validate", "-t", "t.yaml", code=2).stderr
    assert (
        "t.yaml:4:11: error: Hotplate has no resource type 'OS::Neutron::Nett'. "
        "Did you mean 'OS::Neutron::Net'?\n"
        "     4 |     type: OS::Neutron::Nett\n"
        "       |           ^\n"
    ) in text
    problems = shell.json_here("validate", "-t", "t.yaml", code=2)["problems"]
    assert [(one["line"], one["suggestion"]) for one in problems] == [
        (4, "OS::Neutron::Net"),
        (7, "size"),
        (7, None),
        (9, "status"),
    ]
    assert not (shell.folder / "home").exists()


def test_parameters_and_environments_are_taken_as_typed(shell):
    names = ("a", "b", "c")
    parameters = {name: {"type": "string"} for name in names}
    shell.write("t.json", stack({name: {"get_param": name} for name in names}, parameters))
    shell.write("one.yaml", "parameters: {a: one, b: one, c: one}")
    shell.write("two.yaml", "parameters: {b: two}")
    arguments = ["-t", "t.json", "-e", "one.yaml", "-e", "two.yaml", "-p", 'c=["x, y=z"]\n']
    assert shell.json_here("up", "s", *arguments)["outputs"] == {
        "a": "one",
        "b": "two",
        "c": '["x, y=z"]\n',
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["up", "s"], "--template"),
        (["upp"], "upp"),
        (["up", "s", "-t", "missing.yaml"], "missing.yaml"),
        (["up", "s", "-t", EXAMPLE, "-p", "novalue"], "KEY=VALUE"),
        (["up", "s", "-t", EXAMPLE, "--timeout", "0"], "timeout must be"),
        (["up", "../s", "-t", EXAMPLE], "not a valid stack name"),
        (["up", "s", "-t", EXAMPLE], "--cloud sandbox"),
        (["up", "s", "-t", EXAMPLE, "--cloud", "sandbx"], "Did you mean 'sandbox'?"),
        (["up", "s", "-t", EXAMPLE, "--cloud", ""], "must not be empty"),
        (["up", "s", "-t", EXAMPLE, "password=hunter2"], "password=…"),
        (["up", "s", "-t", EXAMPLE, "-p", "image=\udcff"], "number 6 is not valid UTF-8"),
        (["down", "nobody", "--yes"], "no stack 'nobody'"),
        (["types", "OS::Nova::Sever"], "Did you mean 'OS::Nova::Server'?"),
    ],
)
def test_bad_input_exits_with_2_and_still_prints_one_document(shell, arguments, cause):
    assert cause in shell.json_here(*arguments, code=2)["error"]


def test_a_failed_operation_exits_with_1(shell):
    shell.write("t.json", stack(a=probe(fail=True)))
    assert shell.json("up", "s", "-t", "t.json", code=1)["stack_status"] == "CREATE_FAILED"


def test_with_no_terminal_nothing_is_deleted_without_yes(shell):
    shell.run_here("up", "s", "-t", shell.write("t.json", stack(a=value(1), b=value(2))))
    shell.write("t.json", stack(a=value(1)))
    assert (
        "- b (OS::Heat::Value) is deleted"
        in shell.run_here("up", "s", "-t", "t.json", code=2).stderr
    )
    assert "--yes" in shell.run_here("down", "s", code=2).stderr
    assert len(shell.json_here("show", "s")["resources"]) == 2
    assert len(shell.json_here("up", "s", "-t", "t.json", "--yes")["resources"]) == 1


def on_a_terminal(shell, *arguments, typed=""):
    ours, theirs = pty.openpty()
    env = {**shell.env, "TERM": "xterm", "COLUMNS": "120", "LINES": "30"}
    process = shell.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    screen = b""
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        terminal.write(typed.encode())
        try:
            while chunk := terminal.read(4096):
                screen += chunk
        except OSError:  # How Linux says that the other end has closed.
            pass
    return process.wait(), screen.decode()


def test_a_terminal_shows_a_live_tree_and_asks_before_deleting(shell):
    shell.write(
        "t.json", stack(slow=probe(action_wait_secs={"create": 2}), next=probe(after=["slow"]))
    )
    code, screen = on_a_terminal(shell, "up", "s", "-t", "t.json")
    assert code == 0
    assert all(part in screen for part in ("└──", "waiting for a delay of 2 s", "after slow"))

    code, screen = on_a_terminal(shell, "down", "s", typed="n\n")
    assert (code, "Go ahead?" in screen, "Nothing was changed" in screen) == (1, True, True)
    assert on_a_terminal(shell, "down", "s", typed="y\n")[0] == 0
    assert shell.json_here("list") == {"stacks": []}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.stores("sqlite")
def test_an_interrupted_up_is_shown_as_such_and_resumed(shell, how):
    process = shell.start("up", "s", "-t", shell.write("t.json", SLOW), "--cloud", "sandbox")
    shell.wait_for("s", is_waiting)
    process.send_signal(how)
    ended = shell.finish(process, code=-how if how == signal.SIGKILL else 130)
    assert how == signal.SIGKILL or "hotplate resume s" in ended.stdout
    before = shell.json_here("show", "s")
    assert (before["stack_status"], before["interrupted"]) == ("CREATE_IN_PROGRESS", True)

    (after,) = shell.json_here("resume")["stacks"]
    assert after["stack_status"] == "CREATE_COMPLETE"
    assert after["resources"][0] == before["resources"][0]


def test_down_overtakes_a_running_up_while_events_follows_both(shell):
    shell.write("t.json", stack(n=net(), slow=probe(wait_secs=-1)))
    up = shell.start("up", "s", "-t", "t.json", "--cloud", "sandbox")
    shell.wait_for("s", is_waiting)
    following = shell.start("events", "s", "--follow")
    assert "CREATE_IN_PROGRESS" in following.stdout.readline()
    assert shell.json_here("down", "s", "--yes")["stack_status"] == "DELETE_COMPLETE"
    assert "overtaken by a later DELETE" in shell.finish(up, code=1).stdout
    assert "Stack DELETE completed successfully" in shell.finish(following).stdout


def test_first_commands_at_once_agree_on_one_store_and_one_stack(shell):
    arguments = ["up", "web", "-t", EXAMPLE, "--cloud", "sandbox", "--json"]
    documents = [shell.finish(one).stdout for one in [shell.start(*arguments) for _ in range(3)]]
    created = [
        event["path"]
        for event in shell.json_here("events", "web")["events"]
        if event["path"] and event["resource_status"] == "CREATE_COMPLETE"
    ]
    assert len(created) == len(set(created)) == 10
    assert all("_COMPLETE" in document for document in documents)


def test_the_sandbox_says_what_it_invents(shell):
    result = shell.run_here(
        "up", "web", "-t", EXAMPLE, "--cloud", "sandbox", "-p", "image=Fedora 44"
    )
    assert "The sandbox invented the image 'Fedora 44'." in result.stderr


@pytest.mark.stores("sqlite")
def test_the_generated_key_is_private_and_a_wrong_key_is_refused(shell):
    shell.run_here("list")
    assert stat.S_IMODE((shell.folder / "home" / "secret.key").stat().st_mode) == 0o600
    shell.env["HOTPLATE_SECRET_KEY"] = "some other key that is long enough"
    assert "not the one that this store was made with" in shell.run_here("list", code=2).stderr


def test_a_template_cannot_drive_the_terminal(shell):
    shell.write("t.json", stack(v=value("\x1b[2J[bold]"), outputs={"o": attr("v", "value")}))
    assert "o: \\x1b[2J[bold]" in shell.run_here("up", "s", "-t", "t.json").stdout


def test_a_number_that_json_lacks_becomes_text(shell):
    shell.write("t.yaml", "heat_template_version: wallaby\noutputs: {o: {value: .inf}}")
    assert shell.json_here("up", "s", "-t", "t.yaml")["outputs"] == {"o": "inf"}


def test_types_describes_every_type(shell):
    listed = [one["resource_type"] for one in shell.json_here("types")["resource_types"]]
    assert {"OS::Nova::Server", "AWS::IAM::User"} < set(listed) < set(BUILT_IN)
    subnet = shell.json_here("types", "OS::Neutron::Subnet")
    assert subnet["properties"]["network"]["old_spellings"] == ["network_id"]
    assert "flavor: string" in shell.run_here("types", "OS::Nova::Server").stdout


def test_help_imports_no_engine_store_or_cloud_library():
    script = (
        "import sys; from hotplate.cli import main; main(['--help']);"
        "heavy = {'hotplate.engine', 'sqlalchemy', 'aiohttp', 'openstack'} & set(sys.modules);"
        "assert not heavy, heavy"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
