"""One project's long computations hold up no other's requests."""

import json
import threading

import pytest

from hotplate.template import helpers
from tests.support.groups import policy, scaling_group
from tests.support.heat_api import got, hot
from tests.support.server import wait_until
from tests.support.templates import attr, files, nested, net, param, probe, ref, resource, stack


@pytest.fixture
def endless_yaql(monkeypatch):
    """Every expression lasts until the test ends. Gives the list of those that have begun."""
    begun, over = [], threading.Event()

    ask = helpers.ask

    def ask_slowly(task, budget):
        if "data" in task:
            begun.append(task)
            over.wait(60)
        return ask(task, budget)

    monkeypatch.setattr(helpers, "ask", ask_slowly)
    yield begun
    over.set()


def test_others_are_served_and_the_server_stops_while_expressions_run(serve, endless_yaql):
    api = serve()
    slow = {"yaql": {"expression": "$.data", "data": attr("a", "output")}}
    for number in range(4):
        api.create(f"slow{number}", stack({"out": slow}, a=probe()), until="CREATE_IN_PROGRESS")
    wait_until(lambda: len(endless_yaql) == 4)

    other = api.client("other")
    assert got(other.post("/validate", json={"template": hot(stack(a=probe()))}))
    api.create("quick", stack(a=probe()), client=other)
    api.stop()
    computing = [thread for thread in threading.enumerate() if thread.name == "compute"]
    assert len(computing) == 4
    assert all(thread.daemon for thread in computing)


SLOW = {
    "yaql": {"conditions": {"slow": {"yaql": {"expression": "$.data", "data": True}}}},
    "pattern": {
        "conditions": {"slow": True},
        "parameters": {
            "p": {"type": "string", "default": "a", "constraints": [{"allowed_pattern": "a+"}]}
        },
    },
}


@pytest.fixture
def threads(monkeypatch):
    """The names of those that have waited for an expression or a pattern."""
    names, ask = set(), helpers.ask
    monkeypatch.setattr(
        helpers, "ask", lambda *task: names.add(threading.current_thread().name) or ask(*task)
    )
    return names


@pytest.mark.parametrize("kind", SLOW)
def test_nested_stacks_are_computed_beside_the_event_loop(serve, threads, kind):
    api, inner = serve(), stack({"out": 1}, a=probe() | {"condition": "slow"}) | SLOW[kind]
    member = nested("inner.yaml")
    outer = stack(nest=member, g=scaling_group(member), more=policy(1))
    path = api.create("outer", outer, files={"inner.yaml": json.dumps(hot(inner))})

    got(api.http.post(f"{path}/resources/more/signal"))
    size = f"{path}/resources/g"
    wait_until(lambda: got(api.http.get(size))["resource"]["attributes"]["current_size"] == 2)
    nested_id = got(api.http.get(f"{path}/resources/nest"))["resource"]["physical_resource_id"]
    shown = got(api.http.get(f"/stacks/{nested_id}", follow_redirects=True))["stack"]
    assert shown["outputs"][0]["output_value"] == 1
    assert threads == {"compute"}


def test_links_and_plans_look_ahead_beside_the_event_loop(serve, threads):
    def subnet(network, cidr, **more):
        slow = {"yaql": {"expression": "$.data", "data": network}}
        return resource("Neutron::Subnet", network=slow, cidr=cidr, **more)

    def template(network):
        return stack(
            **{network: net()},
            pause=probe(action_wait_secs={"create": 0.3}),
            near=subnet(ref(network), "10.0.0.0/24", after=["pause"]),
            far=nested("inner.yaml", net=ref(network), after=["pause"]),
            port=resource("Neutron::Port", network=ref(network)),
        )

    inner = stack(None, {"net": {"type": "string"}}, sub=subnet(param("net"), "10.0.1.0/24"))
    api, given = serve(cloud="sandbox"), files(inner=inner)
    path = api.create("linked", template("net"), files=given)
    got(api.http.put(f"{path}/preview", json={"template": hot(template("new")), "files": given}))
    assert threads == {"compute"}
