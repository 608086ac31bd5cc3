"""What the console's pages are drawn from."""

import logging

from tests.support.console import draft
from tests.support.server import wait_until
from tests.support.templates import files, nested, net, param, probe, ref, resource, stack, value


def critical(console, name, **query):
    spans = console.get(f"stacks/{name}/timeline", **query)["spans"]
    return [one["path"] for one in spans if one["critical_step"]]


def test_the_critical_path_goes_through_nested_stacks_and_holds_for_old_operations(console):
    waits = {"wait_secs": 0.25}
    top = stack(
        quick=probe(),
        slow=probe(**waits),
        app=nested("app.yaml", after=["quick", "slow"]),
        end=probe(after=["app"]),
    )
    app = stack(light=probe(), heavy=probe(**waits))
    console.up("timed", files(top=top, app=app))
    assert critical(console, "timed") == ["slow", "app/heavy", "end"]

    console.up("timed", files(top=stack(quick=probe(value="new"))))
    assert critical(console, "timed", operation=1) == ["slow", "app/heavy", "end"]
    assert critical(console, "timed")[0] == "quick"
    console.get("stacks/timed/timeline", 404, operation=3)


def test_the_batches_of_a_rolling_update_are_on_the_critical_path(console):
    def template(content):
        member = {"type": "OS::Heat::TestResource", "properties": {"value": content}}
        group = resource("Heat::ResourceGroup", count=3, resource_def=member)
        return files(
            t=stack(g=group | {"update_policy": {"rolling_update": {"max_batch_size": 1}}})
        )

    console.up("rolled", template("old"))
    console.up("rolled", template("new"))
    assert sorted(critical(console, "rolled")) == ["g/0", "g/1", "g/2"]


def test_polls_stay_out_of_the_log(console, caplog):
    console.up("polled", files(t=stack(v=value(1))))
    with caplog.at_level(logging.INFO, "hotplate"):
        for route in ("stacks", "stacks/polled", "stacks/polled/history"):
            console.get(route)
        logged = wait_until(lambda: [one.path for one in caplog.records if hasattr(one, "path")])
    assert logged == ["/ui/api/stacks/polled/history"]


def test_a_deletes_critical_path_runs_backwards(console):
    slow = probe(after=["base"], action_wait_secs={"delete": 0.2})
    page = console.up(
        "undone", files(t=stack(base=probe(), slow=slow, other=probe(after=["base"])))
    )
    stack_id = page.rpartition("/")[2]
    assert len(console.post("stacks/undone/intention", {"action": "down"})["plan"]["changes"]) == 3
    assert console.get("stacks/undone")["stack_status"] == "CREATE_COMPLETE"
    console.post("stacks/undone/down", {"approved": "all"}, 202)
    assert console.at_rest(stack_id)["is_deleted"]
    assert critical(console, stack_id) == ["slow", "base"]
    console.post(f"stacks/{stack_id}/intention", {"action": "down"}, 404)


def test_failures_come_first_and_a_stack_at_rest_is_not_sent_again(console):
    console.up("a-failed", files(t=stack(x=probe(fail=True))))
    console.up("b-running", files(t=stack(x=probe(wait_secs=-1))), waits=False)
    console.up("c-fine", files(t=stack(k=nested("k.yaml")), k=stack(x=value(1))))
    names = [one["stack_name"] for one in console.get("stacks")["stacks"]]
    assert names[:2] == ["a-failed", "b-running"]

    mark = console.get("stacks/c-fine")["mark"]
    console.get("stacks/c-fine", 204, seen=mark)
    nested_id = console.get("stacks/c-fine/resource", path="k")["physical_resource_id"]
    assert console.get(f"stacks/{nested_id}")["focus"] == "k"
    console.api.root.post(
        "/hotplate/v1/stacks/c-fine/move", json={"old_path": "k", "new_path": "m"}
    )
    assert "m/x" in [node["path"] for node in console.get("stacks/c-fine", seen=mark)["nodes"]]
    for path in ("", "nothing", "/m", "m\0"):
        console.get("stacks/c-fine/resource", 404, path=path)


def test_a_form_has_its_parameters_rules_and_the_stacks_values(console):
    parameters = {
        "size": {"type": "number", "default": 1, "constraints": [{"range": {"min": 1, "max": 9}}]},
        "zone": {"type": "string", "label": "Zone"},
    }
    template = stack(None, parameters, v=value({"get_file": "sub/x.sh"}), s=value(param("size")))
    chosen = files(t=template)
    assert console.post("form", draft(chosen)) == {"missing": ["sub/x.sh"]}
    chosen |= {"sub/x.sh": "true", "env.yaml": "parameters: {zone: north}"}
    size, zone = console.post("form", draft(chosen))["parameters"]
    assert (size["default"], size["rules"]) == (1, ["Value: at least 1, at most 9."])
    assert (zone["label"], zone["has_default"]) == ("Zone", False)

    console.up("formed", chosen, environments=["env.yaml"], size=3)
    fields = console.post("stacks/formed/form", draft(chosen))["parameters"]
    assert [one["value"] for one in fields] == [3, "north"]
    plan = console.post("stacks/formed/draft", draft(chosen, keep=["size", "zone"]))["plan"]
    assert not plan["has_changes"]
    refusal = console.post("stacks/formed/draft", {"parameters": {"size": "10"}}, 400)
    assert "'size'" in refusal["problems"][0]["message"]
    console.post("draft", {"name": "formed", "draft": draft(chosen)}, 409)


def test_a_stack_that_heats_client_sent_has_lines_too(console):
    console.api.create("sent", stack(v=value("one\ntwo")))
    source = console.get("stacks/sent/resource", path="v")["source"]
    assert source["lines"][:5] == [
        "  v:",
        "    type: OS::Heat::Value",
        "    properties:",
        "      value: |-",
        "        one",
    ]


def test_drift_is_repaired_after_its_plan(console):
    console.up("drifting", files(t=stack(n=net(name="mine"))))
    network_id = console.get("stacks/drifting/resource", path="n")["physical_resource_id"]
    console.api.call("neutron", "PUT", "networks", network_id, body={"network": {"name": "theirs"}})
    (change,) = console.post("stacks/drifting/intention", {"action": "fix"})["plan"]["changes"]
    assert (change["action"], len(console.get("stacks/drifting/drift")["drifted"])) == ("update", 1)
    console.post("stacks/drifting/fix", {"approved": []}, 202)
    console.at_rest("drifting")
    assert console.get("stacks/drifting/attributes", path="n")["attributes"]["name"] == "mine"


def test_a_stacks_graph_has_the_edges_that_types_add(console, shell):
    subnet = resource("Neutron::Subnet", network=ref("net"), cidr="10.9.0.0/24")
    top = stack(net=net(), subnet=subnet, app=nested("app.yaml", network=ref("net")))
    port = resource("Neutron::Port", network=param("network"))
    console.up("drawn", files(top=top, app=stack(None, {"network": {"type": "string"}}, port=port)))
    graph = shell.json_here("graph", "drawn", "--url", console.api.url)
    app = next(node for node in graph["nodes"] if node["path"] == "app")
    assert (app["after"], app["implied"], app["is_nest"]) == (["net"], ["subnet"], True)
    shown = console.get("stacks/drawn")["nodes"]
    assert [{key: node[key] for key in app} for node in shown] == graph["nodes"]
    assert " -.-> " in shell.run_here("graph", "drawn", "--url", console.api.url).stdout
