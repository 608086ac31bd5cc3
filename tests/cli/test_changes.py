"""The commands around a change, the same here and through a server."""

import functools
import json

import pytest

from hotplate.engine.run import Limits
from tests.support.templates import net, param, probe, stack, value

TEMPLATE = """\
heat_template_version: wallaby
parameters:
  script: {type: string, default: "#!/bin/sh\\none\\n"}
  password: {type: string, hidden: true, default: canary-1}
resources:
  vm:
    type: OS::Heat::TestResource
    properties:
      update_replace_value: {get_param: script}
      value: {get_param: password}
"""


@pytest.fixture(params=["here", "server"])
def hotplate(request, shell, serve):
    if request.param == "server":
        api = serve()
        shell.env |= api.environ | {"HOTPLATE_URL": api.url}
    else:
        shell.env["OS_CLOUD"] = "sandbox"
    return shell


def test_a_plan_is_shown_saved_reviewed_and_applied_once(hotplate):
    run, top = hotplate.run_here, hotplate.write("top.yaml", TEMPLATE)
    assert "+ vm" in run("plan", "s", "-t", top, "--detailed-exitcode", code=2).stdout
    assert hotplate.json_here("list") == {"stacks": []}
    assert "Plan: 1 to create." in run("up", "s", "-t", top).stderr
    assert run("plan", "s", "-t", top, "--detailed-exitcode").stdout == "No changes.\n"
    run("plan", "s", "-t", "missing.yaml", "--detailed-exitcode", code=1)

    changed = ["-t", top, "-p", "script=#!/bin/sh\ntwo\n", "-p", "password=canary-2"]
    assert run("plan", "s", *changed, "--out", "p.json").stdout.splitlines() == [
        "! vm (OS::Heat::TestResource) is replaced because update_replace_value changed, "
        "from parameter script in top.yaml:3",
        "    update_replace_value:  (forces replacement)",
        "      @@ -1,2 +1,2 @@",
        "       #!/bin/sh",
        "      -one",
        "      +two",
        '    value: "******" -> "******"',
        "Plan: 1 to replace.",
    ]
    saved = (hotplate.folder / "p.json").read_text()
    assert "canary" not in saved
    assert json.loads(saved)["changes"] == hotplate.json_here("plan", "s", *changed)["changes"]
    assert "--yes" in run("up", "s", *changed, code=2).stderr

    hotplate.write("edited.json", saved.replace('"replace"', '"update"'))
    hotplate.write("damaged.json", json.loads(saved) | {"sealed": "AAAA"})
    for arguments, cause in [
        (["s", "--plan", "edited.json"], "has been edited"),
        (["s", "--plan", "damaged.json"], "is damaged"),
        (["s", "--plan", top], "is not a plan"),
        (["s", "--plan", "missing.json"], "Cannot read the plan"),
        (["other", "--plan", "p.json"], "is for the stack 's'"),
        (["s", "--plan", "p.json", "-t", top], "takes no -t"),
        (["s"], "Give a template"),
    ]:
        assert cause in run("up", *arguments, code=2).stderr
    (hotplate.folder / top).unlink()
    assert "UPDATE_COMPLETE" in run("up", "s", "--plan", "p.json").stdout
    assert "stale" in run("up", "s", "--plan", "p.json", code=2).stderr


def test_a_plan_is_stale_once_the_stack_has_changed_in_any_way(hotplate):
    run = hotplate.run_here
    first, second = (hotplate.write(f"{n}.json", stack(a=value(n), b=value(0))) for n in (1, 2))
    for meanwhile in (["up", "s", "-t", first], ["up", "s", "-t", first], ["mv", "s", "b", "c"]):
        run("plan", "s", "-t", second, "--out", "p.json")
        run(*meanwhile)
        assert "stale" in run("up", "s", "--plan", "p.json", code=2).stderr


def test_a_rename_is_suggested_made_and_rolled_back(hotplate):
    run = hotplate.run_here
    made = hotplate.json_here("up", "s", "-t", hotplate.write("t.json", stack(old=net())))
    hotplate.write("t.json", stack(new=net()))
    assert "hotplate mv s old new" in run("plan", "s", "-t", "t.json").stdout
    run("mv", "s", "old", "new")
    run("up", "s", "-t", "t.json")
    (back,) = hotplate.json_here("rollback", "s", "--to", "1")["resources"]
    assert (back["path"], back["physical_resource_id"]) == (
        "old",
        made["resources"][0]["physical_resource_id"],
    )
    lines = [line.split() for line in run("history", "s").stdout.splitlines()[1:-1]]
    assert [(line[0], line[2]) for line in lines] == [
        ("1", "CREATE_COMPLETE"),
        ("-", "MOVE_COMPLETE"),
        ("2", "UPDATE_COMPLETE"),
        ("-", "MOVE_COMPLETE"),
        ("1", "ROLLBACK_COMPLETE"),
    ]
    assert "no revision 9" in run("rollback", "s", "--to", "9", code=2).stderr


def test_a_failure_is_explained_and_rolled_back(hotplate):
    run = hotplate.run_here
    run("up", "s", "-t", hotplate.write("good.json", stack(a=value(1))))
    bad = hotplate.write("bad.json", stack(bad=probe(fail=True), a=value(2, after=["bad"])))
    assert (
        "Since then: s: ROLLBACK_COMPLETE" in run("up", "s", "-t", bad, "--rollback", code=1).stdout
    )
    assert "Nothing is unfinished." in run("why", "s").stdout
    run("up", "s", "-t", bad, code=1)
    told = run("why", "s").stdout
    for part in (
        "bad (OS::Heat::TestResource",
        "a  waits for bad to be ready",
        "hotplate rollback",
    ):
        assert part in told
    assert "ROLLBACK_COMPLETE" in run("rollback", "s").stdout


def test_protection_is_shown_and_lifted(hotplate):
    run, template = (
        hotplate.run_here,
        stack(parameters={"p": {"type": "number"}}, a=value(param("p"))),
    )
    run("up", "s", "-t", hotplate.write("t.json", template), "-p", "p=1")
    assert run("protect", "s", "a").stdout == "Protected: a.\n"
    assert hotplate.json_here("protect", "s")["protected"] == ["", "a"]
    assert "must not be empty" in run("unprotect", "s", "", code=2).stderr
    assert "Protected: the whole stack, a." in run("show", "s").stdout
    run("unprotect", "s")
    assert "hotplate unprotect s a" in run("down", "s", "--yes", "--force", code=2).stderr
    run("unprotect", "s", "a")
    assert hotplate.json_here("down", "s", "--yes", "--force")["leftovers"] == []


def test_leftovers_and_drift_are_reported_and_dealt_with(shell, serve, monkeypatch):
    monkeypatch.setattr("hotplate.service.local.Limits", functools.partial(Limits, conflict_s=0))
    api = serve()
    shell.env |= api.environ | {"HOTPLATE_URL": api.url}
    run = shell.run_here

    def network_id():
        return shell.json_here("show", "s")["resources"][0]["physical_resource_id"]

    run("up", "s", "-t", shell.write("t.json", stack(n=net())))
    assert (
        run("drift", "s", "--detailed-exitcode").stdout
        == "Objects compared: 1. With drift: none.\n"
    )
    api.call("neutron", "DELETE", "networks", network_id())
    assert "no longer exists" in run("drift", "s", "--detailed-exitcode", code=2).stdout
    assert shell.json_here("drift", "s", "--fix")["drifted"] == []

    held = network_id()
    port = api.call("neutron", "POST", "ports", body={"port": {"network_id": held}})["port"]
    assert held in run("down", "s", "--yes", "--force").stdout
    assert [one["physical_resource_id"] for one in shell.json_here("leftovers")["leftovers"]] == [
        held
    ]
    assert held in run("leftovers", "--retry", code=1).stdout
    api.call("neutron", "DELETE", "ports", port["id"])
    assert run("leftovers", "--retry").stdout == "No leftovers.\n"
    assert api.get("neutron", "networks", held) is None
