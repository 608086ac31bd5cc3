"""Loading plug-ins, and that one which goes wrong harms only its own resource."""

import shutil
from pathlib import Path

import pytest

from tests.support.templates import attr, probe, stack, value

UP = ("up", "s", "-t", "t.yaml", "--yes")


@pytest.fixture
def folder(shell):
    folder = shell.folder / "plugins"
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("unruly.py"), folder)
    shell.env["HOTPLATE_PLUGINS"] = str(folder)
    return folder


def unruly(shell, file="made", type_name="Test::Unruly", **properties):
    return {"type": type_name, "properties": {"file": str(shell.folder / file), **properties}}


def resources(shell):
    return {one["path"]: one for one in shell.json_here("show", "s")["resources"]}


def test_a_plug_in_uses_its_context_from_its_own_thread(shell, folder):
    both = {"a": unruly(shell), "b": unruly(shell, "too")}
    shell.write("t.yaml", stack({"kept": attr("a", "kept")}, **both))
    assert shell.json_here(*UP)["outputs"] == {"kept": 2}
    assert "It has looked twice." in shell.run_here("events", "s").stdout
    shell.run_here("down", "s", "--yes")
    assert not (shell.folder / "made").exists()


@pytest.mark.parametrize(
    ("where", "how", "message"),
    [
        ("create", "raise", "Test::Unruly.create raised KeyError: 'oops'"),
        ("create", "exit", "raised SystemExit: 3"),
        ("create", "block", "create hung for 0.3 s"),
        ("create", "hang", "create hung for 0.3 s"),
        ("create", "memo", "in its memo that is not JSON"),
        ("create", "result", "create must return an id"),
        ("probe", "block", "finish hung for 0.3 s"),
        ("probe", "raise", "KeyError: 'oops'"),
        ("probe", "exit", "SystemExit: 3"),
        ("probe", "seen", "probe must return an Observation"),
        ("finish", "note", "note takes text"),
    ],
)
def test_a_step_that_goes_wrong_fails_its_resource_and_leaks_nothing(
    shell, folder, where, how, message
):
    bad = unruly(shell, where=where, how=how)
    shell.write("t.yaml", stack(bad=bad, good=unruly(shell, "too"), other=probe()))
    assert message in shell.run_here(*UP, code=1).stderr
    statuses = {path: one["resource_status"] for path, one in resources(shell).items()}
    assert [path for path in statuses if "COMPLETE" not in statuses[path]] == ["bad"]
    shell.run_here("down", "s", "--yes")
    assert not (shell.folder / "made").exists()


@pytest.mark.parametrize(
    ("where", "how", "message"),
    [
        ("check", "raise", "check raised KeyError"),
        ("claims", "exit", "claims raised SystemExit"),
        ("claims", "block", "claims did not return within 1 s"),
    ],
)
def test_a_declaration_that_goes_wrong_refuses_its_resource(shell, folder, where, how, message):
    shell.write("t.yaml", stack(bad=unruly(shell, where=where, how=how)))
    assert message in shell.run_here(*UP, code=2).stderr


def test_a_delete_overtakes_a_step_that_blocks_and_both_commands_end(shell, folder):
    stuck = unruly(shell, type_name="Test::Patient", where="probe", how="block")
    shell.write("t.yaml", stack(bad=stuck, other=value(1)))
    creating = shell.start(*UP)
    shell.wait_for("s", lambda found: found.get("bad", {}).get("physical_resource_id"))
    shell.run_here("down", "s", "--yes")
    shell.finish(creating, code=1)
    assert not (shell.folder / "made").exists()


@pytest.mark.parametrize("how", ["block", "uninstalled"])
def test_a_delete_that_it_cannot_do_removes_the_rest_and_can_be_forced(shell, folder, how):
    shell.write("t.yaml", stack(bad=unruly(shell, where="delete", how=how), other=probe()))
    shell.run_here(*UP)
    if how == "uninstalled":
        (folder / "unruly.py").unlink()
    failure = shell.run_here("down", "s", "--yes", code=1).stderr
    assert ("hung for" if how == "block" else "is not installed") in failure
    assert list(resources(shell)) == ["bad"]
    shell.run_here("down", "s", "--yes", "--force", code=None)
    assert shell.json_here("list")["stacks"] == []
    assert str(shell.folder / "made") in shell.run_here("leftovers").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import sys; sys.exit(1)", "raised SystemExit"),
        ("def (", "SyntaxError"),
        ("", "no list called TYPES"),
        ("TYPES = [int]", "not a subclass"),
        (
            "from hotplate.sdk import *\n"
            "class A(LocalType): name, properties, delete = 'A::B', Properties, lambda self: 0\n"
            "TYPES = [A]",
            "A::B.delete must be an `async def`",
        ),
        (
            "from hotplate.sdk import *\n"
            "class Value(LocalType): name, properties = 'OS::Heat::Value', Properties\n"
            "TYPES = [Value]",
            "There is a type called OS::Heat::Value already",
        ),
    ],
)
def test_one_that_cannot_be_loaded_is_named_and_the_others_work(shell, folder, text, message):
    (folder / "broken.py").write_text(text)
    listed = shell.run_here("types")
    assert "Test::Unruly" in listed.stdout
    assert "broken.py is not loaded" in listed.stderr
    shell.write("t.yaml", stack(x={"type": "Test::Broken"}))
    assert message in shell.run_here("validate", "-t", "t.yaml", code=2).stderr


def test_the_example_loads_from_an_entry_point_and_survives_chaos(shell, monkeypatch):
    info = shell.folder / "site" / "example-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: example\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hotplate.resources]\nexample = volume_snapshot\n")
    monkeypatch.syspath_prepend(info.parent)
    disk = {"type": "OS::Cinder::Volume", "properties": {"size": 1}}
    saved = {"type": "Example::VolumeSnapshot", "properties": {"volume": {"get_resource": "disk"}}}
    shell.write("t.yaml", stack(disk=disk, saved=saved))
    assert shell.json_here("test", "-t", "t.yaml", "--chaos", 3)["passed"]
