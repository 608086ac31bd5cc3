"""Trunks: the order in which they, their ports and their servers come and go."""

import json
import re

import pytest

from hotplate.cloud.transport import Request, Response
from hotplate.engine.run import Limits
from tests.cloud.neutron_helpers import in_the_way, network, neutron, port, shown
from tests.cloud.nova_helpers import sandbox_only, server
from tests.support.templates import attr, ref, stack

MAC = "fa:16:3e:00:0d:01"


@pytest.fixture(autouse=True)
def watching(project):
    project.watch("neutron", "trunks", "trunks")
    project.limits = Limits(conflict_s=0)  # So that a wrong order is not mended by a retry.


def trunk(parent="parent", **tags):
    sub_ports = [
        {"port": ref(name), "segmentation_type": "vlan", "segmentation_id": tag}
        for name, tag in tags.items()
    ]
    return neutron("Trunk", port=ref(parent), sub_ports=sub_ports)


def with_ports(names, **resources):
    return stack(**network() | {name: port() for name in names.split()} | resources)


def carried(project, ids, name="trunk"):
    names = {physical_id: path for path, physical_id in ids.items()}
    subports = shown(project, "trunks", ids[name])["sub_ports"]
    return {names.get(one["port_id"]): one["segmentation_id"] for one in subports}


def refuse_bound_parents(project):
    """Have the sandbox answer as Open vSwitch's driver does. On a real cloud this does nothing."""

    async def act(wire, request):
        async def get(path):
            url = re.sub("trunks.*", path, request.url)
            return json.loads((await wire.inner.send(Request("GET", url, request.headers))).body)

        is_new = request.method == "POST"
        body = json.loads(request.body) if is_new else await get(r"\g<0>")
        if not (await get(f"ports/{body['trunk']['port_id']}"))["port"]["device_id"]:
            return await wire.inner.send(request)
        error = {"type": "ParentPortInUse" if is_new else "TrunkInUse", "message": "It is in use."}
        return Response(409, {}, json.dumps({"NeutronError": error}).encode())

    if not project.real:
        project.faults.add(r"(POST|DELETE) \S+/trunks", act, times=99)


def test_subports_move_between_trunks_and_a_server(project):
    def template(on_server, first, second):
        vm = server(networks=[{"port": ref(on_server)}])
        return with_ports("parent other a b c", trunk=first, second=second, vm=vm)

    before = project.up(template("c", trunk(a=10), trunk("other", b=10))).ids
    ids = project.up(template("b", trunk(c=10), trunk("other", a=10))).ids
    assert ids == before
    assert (carried(project, ids), carried(project, ids, "second")) == ({"c": 10}, {"a": 10})
    assert shown(project, "ports", ids["b"])["device_id"] == ids["vm"]


def test_a_trunk_follows_its_replaced_ports_under_a_running_server(project):
    def template(parent, sub):
        ports = {parent: port(mac_address=MAC), sub: port(mac_address=MAC[:-1] + "2")}
        vm = server(networks=[{"port": attr("trunk", "port_id")}])
        return with_ports("", **ports, trunk=trunk(parent, **{sub: 10}), vm=vm)

    refuse_bound_parents(project)
    first = project.up(template("parent", "a")).ids
    second = project.up(template("parent", "b")).ids
    assert (second["trunk"], carried(project, second)) == (first["trunk"], {"b": 10})

    third = project.up(template("renamed", "b")).ids
    assert third["trunk"] != first["trunk"]
    assert carried(project, third) == {"b": 10}
    assert shown(project, "ports", third["renamed"])["device_id"] == first["vm"]


@sandbox_only
def test_a_server_outlives_the_trunk_that_it_depends_on(project):
    def template(**trunks):
        vm = server(networks=[{"port": ref("parent")}]) | {"depends_on": list(trunks)}
        return with_ports("parent a", **trunks, vm=vm)

    first = project.up(template(trunk=trunk(a=10))).ids
    for trunks in ({"renamed": trunk(a=10)}, {}):
        changed = project.up(template(**trunks))
        assert changed.ids["vm"] == first["vm"]
        assert not [call for call in changed.writes if "/servers" in call.path]


@sandbox_only
def test_a_server_trades_its_port_for_a_trunk_that_takes_it(project):
    def template(on_server, **tags):
        vm = server(networks=[{"port": ref(on_server)}])
        return with_ports("parent a", trunk=trunk(**tags), vm=vm)

    first = project.up(template("a")).ids
    assert project.up(template("parent", a=10)).ids == first
    assert carried(project, first) == {"a": 10}
    assert shown(project, "ports", first["parent"])["device_id"] == first["vm"]


@sandbox_only
def test_where_a_bound_trunk_cannot_go_a_server_that_stays_keeps_its_port(project):
    vm = server(networks=[{"port": ref("parent")}])
    ids = project.up(with_ports("parent a", trunk=trunk(a=10), vm=vm | {"depends_on": "trunk"})).ids
    refuse_bound_parents(project)
    assert "in use" in project.up(with_ports("parent a", vm=vm), fails=True).reason
    assert in_the_way(project, "trunk") == ["server"]
    assert shown(project, "ports", ids["parent"])["device_id"] == ids["vm"]
    assert carried(project, ids) == {"a": 10}


def test_others_subports_stay_and_a_lost_one_comes_back(project):
    def act(verb, name):
        subport = {"port_id": ids[name], "segmentation_type": "vlan", "segmentation_id": 99}
        path = "trunks", ids["trunk"], f"{verb}_subports"
        project.call("neutron", "PUT", *path, body={"sub_ports": [subport]})

    ids = project.up(with_ports("parent a b", trunk=trunk(a=10) | {"depends_on": "b"})).ids
    act("add", "b")
    assert project.drift() == {}
    act("remove", "a")
    project.fix()
    assert carried(project, ids) == {"a": 10, "b": 99}


def test_a_locked_trunk_is_changed_locked_again_and_deleted(project):
    def locked(**tags):
        definition = trunk(**tags)
        definition["properties"]["admin_state_up"] = False
        return with_ports("parent a", trunk=definition)

    project.up(locked())
    ids = project.up(locked(a=10)).ids
    assert carried(project, ids) == {"a": 10}
    assert shown(project, "trunks", ids["trunk"])["admin_state_up"] is False


def test_the_trunk_that_has_a_port_is_named(project):
    ids = project.up(with_ports("parent a", trunk=trunk(a=10))).ids
    project.name = f"a-{project.name}"
    project.up(stack(rival=neutron("Trunk", port=ids["a"])), fails=True)
    assert in_the_way(project, "rival") == ["trunk"]
