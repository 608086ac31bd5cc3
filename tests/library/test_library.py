"""The Python API, on a local home and through a server."""

import asyncio
import concurrent.futures
import json
import logging
import os
import pickle
from pathlib import Path
from unittest import mock

import pytest

import hotplate
from tests.support.templates import resource

TEMPLATE = {
    "parameters": {
        "length": {"type": "number", "default": 8},
        "data": {"type": "json", "default": {}},
        "fail": {"type": "boolean", "default": False},
    },
    "resources": {
        "word": resource("Heat::RandomString", length={"get_param": "length"}),
        "step": resource("Heat::TestResource", fail={"get_param": "fail"}),
    },
    "outputs": {
        "word": {"value": {"get_attr": ["word", "value"]}},
        "data": {"value": {"get_param": "data"}},
    },
}


@pytest.fixture
def template(shell):
    with mock.patch.dict(os.environ, shell.env, clear=True):
        yield shell.folder / shell.write("t.yaml", TEMPLATE)


@pytest.fixture(params=["local", "remote"])
def anywhere(request, template, serve, tmp_path):
    if request.param == "remote":
        os.environ["HOTPLATE_URL"] = serve(tmp_path / "server").url
    yield
    assert (tmp_path / "home" / "hotplate.db").exists() == (request.param == "local")


def test_a_stack_lives_and_nothing_is_destroyed_unasked(template, anywhere, shell, capsys):
    environment = shell.folder / shell.write("env.yaml", {"parameters": {"length": 5}})
    made = hotplate.up("s", template, environments=[environment], parameters={"data": {"a": (1,)}})
    assert (made["stack_status"], made["outputs"]["data"]) == ("CREATE_COMPLETE", {"a": [1]})
    assert len(made["outputs"]["word"]) == 5

    with pytest.raises(hotplate.NeedsApproval, match=r"word\. Pass yes=True") as asked:
        hotplate.up("s", template)
    assert [(one["action"], one["path"]) for one in asked.value.changes] == [("replace", "word")]
    with pytest.raises(hotplate.NeedsApproval):
        hotplate.down("s")

    plan = json.loads(json.dumps(hotplate.plan("s", template)))
    assert len(hotplate.up("s", plan=plan)["outputs"]["word"]) == 8
    with pytest.raises(hotplate.BadInput, match="stale"):
        hotplate.up("s", plan=plan)
    for _ in range(2):
        assert hotplate.down("s", yes=True)["stack_status"] == "DELETE_COMPLETE"
    assert capsys.readouterr() == ("", "")


def test_a_failure_is_raised_after_its_rollback(template, anywhere):
    hotplate.up("s", template)
    with pytest.raises(hotplate.OperationFailed, match=r"s: UPDATE_FAILED: .*step") as failed:
        hotplate.up("s", template, parameters={"fail": True}, rollback=True, yes=True)
    from_a_process_pool = pickle.loads(pickle.dumps(failed.value))
    assert str(from_a_process_pool) == str(failed.value)
    assert from_a_process_pool.stack["stack_status"] == "UPDATE_FAILED"
    assert not hotplate.plan("s", template)["has_changes"]


def test_results_are_those_of_the_command_line(template, shell):
    assert hotplate.up("s", template) == shell.json_here("show", "s")
    wrong = shell.folder / shell.write("wrong.yaml", {"resources": {"n": resource("Heat::Nome")}})
    verdict = hotplate.validate(wrong)
    assert not verdict["valid"]
    assert verdict == shell.json_here("validate", "-t", wrong, code=2)


def test_what_the_sandbox_invents_is_logged(template, shell, caplog):
    port = {"resources": {"port": resource("Neutron::Port", network="unheard-of")}}
    with caplog.at_level(logging.INFO, "hotplate"):
        hotplate.plan("s", shell.folder / shell.write("port.yaml", port), cloud="sandbox")
    assert "unheard-of" in caplog.text


def test_threads_may_call_at_once(template):
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        stacks = list(threads.map(lambda name: hotplate.up(name, template), "aabc"))
    assert len({stack["id"] for stack in stacks}) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"name": "no spaces"}, "name"),
        ({"template": "missing.yaml"}, "Cannot read 'missing.yaml'"),
        ({"template": None}, "either a template"),
        ({"plan": {}}, "either a template"),
        ({"template": None, "plan": {"changes": []}}, "not what"),
        ({"environments": "env.yaml"}, "list of files"),
        ({"parameters": {"data": Path()}}, "'data' is not JSON"),
        ({"parameters": {"length": float("nan")}}, "'length' is not JSON"),
        ({"parameters": {"data": "\ud800"}}, "'data' is not JSON"),
        ({"parameters": {"lenght": 3}}, "lenght"),
        ({"cloud": ""}, "must not be empty"),
        ({"yes": "no"}, "True or False"),
        ({"rollback": "no"}, "True or False"),
        ({"timeout_minutes": 0}, "above 0"),
        ({"timeout_minutes": "5"}, "a number"),
        ({"listen": "127.0.0.1:1"}, "needs"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(template, shell, arguments, cause):
    with pytest.raises(hotplate.BadInput, match=cause) as refused:
        hotplate.up(**{"name": "s", "template": template, **arguments})
    assert repr(str(refused.value)) in repr(pickle.loads(pickle.dumps(refused.value)))
    assert shell.json_here("list") == {"stacks": []}


def test_async_code_is_told_to_use_a_thread(template):
    async def main():
        with pytest.raises(hotplate.BadInput, match="to_thread"):
            hotplate.validate(template)
        return await asyncio.to_thread(hotplate.validate, template)

    assert asyncio.run(main())["valid"]
