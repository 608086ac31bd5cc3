"""Each limit refuses by name, is a setting, and leaves stored stacks and other stacks alone."""

import json
import resource
import secrets
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from hotplate import limits
from hotplate.engine.throttle import Throttle
from hotplate.template import helpers
from hotplate.template.budget import Budget
from tests.support.groups import group, policy, scaling_group
from tests.support.guests import handle
from tests.support.heat_api import delete, got, hot, outputs, refusal
from tests.support.shortcuts import SECRET_KEY
from tests.support.templates import attr, files, nested, probe, stack, value

MIB = 2**20
ENDLESS = {"default": "a" * 60 + "b", "constraints": [{"allowed_pattern": "(a|aa)+$"}]}


def yaql(expression, data=None):
    return {"yaql": {"expression": expression, "data": data}}


def characters(zeros):
    """Return an expression that builds a text of 10**zeros characters."""
    inner = characters(zeros - 1) if zeros > 1 else "x"
    return {"str_replace": {"template": "A" * 10, "params": {"A": inner}}}


def up(shell, template, *, code=0, **others):
    for name, text in files(t=template, **others).items():
        shell.write(name, text)
    return shell.json_here("up", "s", "-t", "t.yaml", "--yes", code=code)


def set_limits(shell, **settings):
    shell.env |= {limits.variable(name): str(number) for name, number in settings.items()}


ALIASES = "description: [&a [1, 2, 3], *a, *a]"
TWO_LEVELS = stack(g=group(2, nested("m.yaml")))
MEMBER = stack({"o": yaql("range(20).sum() + $.data", attr("v", "value"))}, v=value(1))
WITHIN_THE_DEFAULTS = {
    "template_bytes": (1024, stack(v=value("é" * 200))),
    "yaml_depth": (10, stack(v=value([[[[[[[1]]]]]]]))),
    "alias_items": (7, ALIASES),
    "nesting_depth": (1, TWO_LEVELS),
    "resources": (4, TWO_LEVELS),
    "value_bytes": (9999, stack(v=value(characters(4)))),
    "expanded_bytes": (50_000, stack(g=group(10, value(characters(4))))),
    "compute_ms": (10, stack(v=value(yaql("range(500).select($ * 2).sum()")))),
    "yaql_items": (19, stack(v=value(yaql("range(20)")))),
    "yaql_steps": (20, stack(v=value(yaql("range(20).sum()")))),
}


@pytest.mark.parametrize("name", WITHIN_THE_DEFAULTS)
def test_a_lowered_limit_refuses_what_the_default_allows(shell, name):
    lowered, template = WITHIN_THE_DEFAULTS[name]
    up(shell, template, m=MEMBER)
    set_limits(shell, **{name: lowered})
    refused = up(shell, template, m=MEMBER, code=2)["error"]
    assert f"the limit of {lowered:,} " in refused
    assert f"({limits.variable(name)})" in refused


def test_an_output_past_a_limit_is_not_taken_for_null(shell):
    inner = {"type": "OS::Heat::Stack", "properties": {"template": json.dumps(hot(MEMBER))}}
    template = stack(a=inner, b=value(attr("a", "outputs")))
    up(shell, template)
    set_limits(shell, yaql_items=19)
    assert "HOTPLATE_MAX_YAQL_ITEMS" in up(shell, template, code=2)["error"]


def test_an_accepted_operation_does_not_run_out_of_time_halfway(shell, monkeypatch):
    monkeypatch.setattr("hotplate.template.budget._SECONDS_A_RESOURCE", 0)
    ask = helpers.ask

    def slowly(task, budget):
        budget.spend_time(6 if "data" in task else 0)
        return ask(task, budget)

    monkeypatch.setattr(helpers, "ask", slowly)
    users = {name: value(yaql("$.data", attr("a", "output"))) for name in "bcd"}
    assert up(shell, stack(a=probe(), **users))["stack_status"] == "CREATE_COMPLETE"


def test_what_a_helper_has_cached_for_others_does_not_fail_an_expression():
    budget = Budget(limits.InputLimits(helper_bytes=128 * MIB))
    task = {"items": 10, "steps": 100, "data": 0}
    large = {**task, "expression": "len('x' * 80000000)"}
    for number in range(30):
        helpers.ask({**task, "expression": " " * MIB + str(number)}, budget)
    assert helpers.ask(large, budget)["json"] == "80000000"


def test_a_limit_is_the_most_that_is_allowed(shell):
    set_limits(shell, resources=5, nesting_depth=2, alias_items=8, yaml_depth=10)
    up(shell, TWO_LEVELS, m=MEMBER)
    up(shell, ALIASES)
    up(shell, stack(v=value([[[[[[1]]]]]])))


def test_every_bad_setting_is_named_by_commands_servers_and_workers(shell):
    set_limits(shell, resources="1e3", yaml_depth=101)
    for command in (["validate", "-t", "t.yaml"], ["list"], ["serve", "--port", 0], ["worker"]):
        said = shell.run_here(*command, code=2).stderr
        assert (
            "HOTPLATE_MAX_RESOURCES must be a whole number from 1 to 1000000. It is '1e3'." in said
        )
        assert "HOTPLATE_MAX_YAML_DEPTH must be a whole number from 10 to 100." in said


def test_the_manual_states_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
    for variable in limits.VARIABLES:
        told = limits.DEFAULTS.told(variable.removeprefix("HOTPLATE_MAX_").lower())
        amount = told.removeprefix("the limit of ").split()[0]
        assert f"| `{variable}` | {amount} " in manual


def test_ten_thousand_resources_work_within_the_default_limits(shell):
    made = shell.json_here(
        "up", "big", "-t", shell.write("t.yaml", stack(g=group(10_000, value(1))))
    )
    assert made["stack_status"] == "CREATE_COMPLETE"
    assert [one["resource_status"] for one in made["resources"]] == ["CREATE_COMPLETE"] * 10_001
    assert shell.json_here("down", "big", "--yes")["stack_status"] == "DELETE_COMPLETE"


def test_groups_that_multiply_are_refused_before_any_is_expanded(shell):
    template, inner = stack(g=group(10_000, nested("m.yaml"))), stack(g=group(10_000, value(1)))
    up(shell, template, m=inner, code=2)  # What it imports is not measured.
    tracemalloc.start()
    try:
        refused = up(shell, template, m=inner, code=2)["error"]
        assert tracemalloc.get_traced_memory()[1] < 3 * MIB
    finally:
        tracemalloc.stop()
    assert "at resources.g: The stack would have at least 100,020,001 resources" in refused


def test_a_count_that_only_the_run_can_tell_is_refused_before_any_member_is_made(shell):
    set_limits(shell, resources=20)
    template = stack(n=probe(value="9"), g=group(attr("n", "output"), nested("m.yaml")))
    failed = up(shell, template, m=stack(a=value(1), b=value(2)), code=1)
    assert "limit of 20 resources (HOTPLATE_MAX_RESOURCES)" in failed["stack_status_reason"]
    assert {one["path"] for one in shell.json_here("show", "s")["resources"]} == {"n", "g"}


def test_scaling_cannot_pass_the_limit_but_can_shrink_a_stack_that_is_over_it(shell):
    def size_after(signal):
        shell.run_here("signal", "s", signal, code=None)
        paths = [one["path"] for one in shell.json_here("show", "s")["resources"]]
        return sum(path.count("/") == 1 for path in paths)

    set_limits(shell, resources=9)
    template = stack(g=scaling_group(nested("m.yaml"), 1, 9), more=policy(2), less=policy(-1))
    up(shell, template, m=stack(v=value(1)))
    assert size_after("more") == 3
    assert size_after("more") == 3
    assert "(HOTPLATE_MAX_RESOURCES)" in shell.run_here("events", "s").stdout
    set_limits(shell, resources=1)
    assert size_after("less") == 2


def test_a_stack_can_be_read_rolled_back_and_deleted_under_the_lowest_limits(shell, serve):
    shell.env["HOTPLATE_SECRET_KEY"] = SECRET_KEY
    deep = f"description: [&a a, *a, {'[' * 20}{'x' * 2000}{']' * 20}]\n"
    up(shell, deep + f"resources: {json.dumps(TWO_LEVELS['resources'])}", m=MEMBER)
    up(shell, stack())
    lowest = {"template_bytes": 1024, "value_bytes": 1024, "expanded_bytes": 1024, "yaml_depth": 10}
    set_limits(shell, **lowest, alias_items=0, nesting_depth=0, resources=1, yaql_steps=1)
    shell.run_here("rollback", "s", "--yes")
    assert len(shell.json_here("show", "s")["resources"]) == 5

    api = serve(environ={name: text for name, text in shell.env.items() if "_MAX_" in name})
    (listed,) = got(api.http.get("/stacks"))["stacks"]
    path = f"/stacks/s/{listed['id']}"
    assert got(api.http.get(f"{path}/template"))["resources"] == TWO_LEVELS["resources"]
    assert got(api.http.get(f"{path}/resources/g"))["resource"]["attributes"]["refs"]
    member = got(api.http.get(f"{path}/resources?nested_depth=1"))["resources"][-1]
    shown = api.http.get(f"/stacks/{member['physical_resource_id']}", follow_redirects=True)
    assert outputs(got(shown)["stack"]) == {"o": 191}
    delete(api, path)


def test_an_output_can_come_from_the_deepest_level_but_not_through_endless_functions(shell):
    def levels(functions):
        read = attr("r", "o")
        for _ in range(functions):
            read = {"list_concat": [read]}
        passing = {f"m{n}": stack({"o": read}, r=nested(f"m{n + 1}.yaml")) for n in range(1, 30)}
        return {**passing, "m30": stack({"o": [[1]]})}

    set_limits(shell, nesting_depth=30)
    template = stack({"o": attr("v", "value")}, r=nested("m1.yaml"), v=value(attr("r", "o")))
    assert up(shell, template, **levels(1))["outputs"] == {"o": [[1]]}
    assert "too many functions" in up(shell, template, **levels(20), code=2)["error"]


@pytest.mark.stores("sqlite", "postgres")
def test_a_path_too_long_for_postgresql_is_refused_on_either_store(shell):
    outer, inner = secrets.token_hex(500), secrets.token_hex(499) + "é"
    template = stack(**{outer: nested("m.yaml")})
    assert (
        "path may have 2,000 bytes"
        in up(shell, template, m=stack(**{inner: value(1)}), code=2)["error"]
    )
    shell.run_here("validate", "-t", "t.yaml", code=2)
    up(shell, template, m=stack(**{inner[1:]: value(1)}))
    assert "is not a path" in shell.run_here("mv", "s", outer, "x" * 2001, code=2).stderr


def test_bombs_are_refused_within_a_cap_on_memory(shell):
    """In one real process, which has 400 MiB of address space."""
    ten = [f"&a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    loops = {"for_each": {f"P{n}": list("abcdefghij") for n in range(9)}, "template": "x"}
    bombs = {
        "ALIAS_ITEMS": f"description: [&a0 x, {', '.join(ten)}]",
        "TEMPLATE_BYTES": stack(v=value({"get_file": "/dev/zero"})),
        "VALUE_BYTES": stack(v=value({"repeat": loops})),
        "EXPANDED_BYTES": stack(**{f"v{n}": value(characters(7)) for n in range(100)}),
        "HELPER_BYTES": stack(v=value(yaql("('a' * 100000).replace('a', 'b' * 100000)"))),
        "COMPUTE_MS": stack(v=value(yaql("pow(10, 100000000)"))),
        "PATTERN_MS": stack(parameters={f"p{n}": {"type": "string", **ENDLESS} for n in range(99)}),
    }
    set_limits(shell, expanded_bytes=50 * MIB, compute_ms=300, pattern_ms=50)
    names = [shell.write(name, text) for name, text in files(**bombs).items()]
    script = """if True:
        import sys, hotplate.cli
        print([hotplate.cli.main(["validate", "-t", name]) for name in sys.argv[1:]])
    """
    done = subprocess.run(
        [sys.executable, "-c", script, *names],
        cwd=shell.folder,
        env=shell.env,
        text=True,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (400 * MIB, 400 * MIB)),
    )
    assert done.stdout.endswith(f"{[2] * len(bombs)}\n"), done.stderr
    for name in bombs:
        said = [line for line in done.stderr.splitlines() if line.startswith(name)]
        assert 1 <= len(said) <= 2
        assert f"(HOTPLATE_MAX_{name})" in said[0]


def test_a_server_refuses_by_its_settings_while_another_stack_runs(serve):
    settings = {"RESOURCES": "4", "SIGNAL_BYTES": "100", "SIGNALS_PER_MINUTE": "2"}
    environ = {f"HOTPLATE_MAX_{name}": text for name, text in settings.items()}
    api = serve(environ=environ, max_body_bytes=10_000)
    wait = {"type": "OS::Heat::WaitCondition"}
    wait["properties"] = {"handle": {"get_resource": "a"}, "timeout": 60, "count": 2}
    path = api.create("waiting", stack(a=handle(), b=handle(), wait=wait), until=None)

    for template, setting in [
        (group(4, value(1)), "RESOURCES"),
        (value("x" * 10**4), "BODY_BYTES"),
    ]:
        body = {"stack_name": "s", "template": hot(stack(r=template))}
        status, kind, message = refusal(api.http.post("/stacks", json=body))
        assert (status, kind) == (400, "RequestLimitExceeded")
        assert f"(HOTPLATE_MAX_{setting})" in message

    told = api.wait(f"{path}/resources/a", "CREATE_COMPLETE")["attributes"]
    guest = api.client(None, told["token"])

    def by_guest(data):
        return guest.post(told["endpoint"], json={"data": data})

    def by_user(data, name="a"):
        return api.http.post(f"{path}/resources/{name}/signal", json={"data": data})

    for send in (by_guest, by_user):
        assert "(HOTPLATE_MAX_SIGNAL_BYTES)" in refusal(send("x" * 100))[2]
        got(send("x"))
    for send in (by_guest, by_user):
        status, _, message = refusal(send("x"))
        assert (status, "(HOTPLATE_MAX_SIGNALS_PER_MINUTE)" in message) == (429, True)
    api.wait(path, "CREATE_COMPLETE")
    got(by_user("x", "b"))


def test_after_a_burst_signals_are_admitted_evenly():
    throttle, start = Throttle(), 1_800_000_000.0
    assert sum(throttle.admits("a", 6000, start) for _ in range(7000)) == 6000
    assert sum(throttle.admits("a", 6000, start + 1) for _ in range(7000)) == 100
    assert throttle.admits("a", 6000, start - 3600) is False
    assert throttle.admits("a", 6000, start - 3599) is True
