"""What runs over a router's interfaces: routes, port forwards, and the old floating IP types."""

from dataclasses import replace

import pytest

from hotplate.engine.run import Limits
from tests.cloud.neutron_helpers import (
    floating_ip,
    in_the_way,
    neutron,
    port,
    routed,
    shown,
)
from tests.cloud.nova_helpers import server
from tests.support.project import PUBLIC_NETWORK
from tests.support.templates import attr, ref, resource, stack


@pytest.fixture(autouse=True)
def impatient(project):
    project.limits = Limits(conflict_s=0)  # So that a wrong order is not mended by a retry.


def to(number, nexthop="10.80.0.9"):
    return {"destination": f"192.0.{number}.0/24", "nexthop": nexthop}


def route(number):
    return neutron("ExtraRoute", router_id=ref("router"), **to(number))


def route_set(*numbers):
    return neutron("ExtraRouteSet", router=ref("router"), routes=[to(n) for n in numbers])


def routes_of(project, ids):
    routes = shown(project, "routers", ids["router"])["routes"]
    return sorted(int(one["destination"].split(".")[2]) for one in routes)


def add_route(project, ids, number, verb="add"):
    path = "routers", ids["router"], f"{verb}_extraroutes"
    project.call("neutron", "PUT", *path, body={"router": {"routes": [to(number)]}})


def forward(external_port=2222):
    return neutron(
        "FloatingIPPortForward",
        floating_ip=ref("fip"),
        protocol="tcp",
        external_port=external_port,
        internal_port=ref("port"),
        internal_ip_address=attr("port", "fixed_ips", 0, "ip_address"),
    )


def forwards_of(project, ids):
    found = shown(project, "floatingips", ids["fip"])["port_forwardings"]
    return [(one["external_port"], one["internal_ip_address"]) for one in found]


def test_routes_and_forwards_come_back_when_their_interface_is_replaced(project):
    over = {"one": route(1), "two": route(2), "set": route_set(3), "forward": forward()}
    resources = routed() | over | {"port": port("10.80.0.10"), "fip": floating_ip()}
    before = project.up(stack(**resources)).ids
    resources["renamed"] = resources.pop("interface")
    ids = project.up(stack(**resources)).ids
    assert routes_of(project, ids) == [1, 2, 3]
    assert forwards_of(project, ids) == [(2222, "10.80.0.10")]
    assert [name for name in over if ids[name] != before[name]] == ["forward"]
    assert project.drift() == {}


@pytest.mark.parametrize("addresses", [(), ("10.80.0.10",)])
def test_a_forward_follows_a_port_that_has_no_address_while_its_subnet_is_replaced(
    project, addresses
):
    def template(cidr):
        return stack(**routed(cidr), port=port(*addresses), fip=floating_ip(), forward=forward())

    project.up(template("10.80.0.0/24"))
    ids = project.up(template("10.80.0.0/23")).ids
    (address,) = shown(project, "ports", ids["port"])["fixed_ips"]
    assert address["subnet_id"] == ids["subnet"]
    assert forwards_of(project, ids) == [(2222, address["ip_address"])]


def test_routes_pass_between_resources_and_those_of_others_stay(project):
    ids = project.up(stack(**routed(), one=route(1), set=route_set(2, 3))).ids
    add_route(project, ids, 9)
    template = stack(**routed(), two=route(2), set=route_set(1, 4))
    project.up(template)
    assert routes_of(project, ids) == [1, 2, 4, 9]

    add_route(project, ids, 2, "remove")
    add_route(project, ids, 4, "remove")
    assert sorted(project.drift()) == ["set", "two"]
    project.fix()
    assert routes_of(project, ids) == [1, 2, 4, 9]

    taking = project.up(stack(**routed(), nine=route(9)), fails=True)
    assert "192.0.9.0/24" in taking.reason and "exists already" in taking.reason
    project.down(fails=True)
    assert (routes_of(project, ids), in_the_way(project, "interface")) == ([9], ["route"])
    add_route(project, ids, 9, "remove")


def test_a_route_that_somebody_adds_at_the_same_moment_is_not_overwritten(project):
    async def add_another_first(wire, request):
        body = b'{"router": {"routes": [{"destination": "192.0.9.0/24", "nexthop": "10.80.0.9"}]}}'
        await wire.inner.send(replace(request, url=f"{request.url}/add_extraroutes", body=body))
        return await wire.inner.send(request)

    project.faults.add(r'PUT \S+/routers/\S+ .*"routes"', add_another_first)
    ids = project.up(stack(**routed(), one=route(1))).ids
    assert routes_of(project, ids) == [1, 9]
    add_route(project, ids, 9, "remove")


def test_a_forward_takes_over_from_an_association_and_follows_its_port(project):
    def template(address, **use):
        return stack(**routed(), port=port(address), fip=floating_ip(), **use)

    whole = neutron("FloatingIPAssociation", floatingip_id=ref("fip"), port_id=ref("port"))
    ids = project.up(template("10.80.0.10", whole=whole)).ids
    project.up(template("10.80.0.10", forward=forward()))
    project.up(template("10.80.0.11", forward=forward()))
    assert forwards_of(project, ids) == [(2222, "10.80.0.11")]
    project.up(template("10.80.0.11", whole=whole))
    assert shown(project, "floatingips", ids["fip"])["port_id"] == ids["port"]


def test_an_old_template_works_and_can_be_brought_up_to_date(project):
    def old(**changes):
        resources = {
            "router": neutron("Router"),
            "gateway": neutron("RouterGateway", router_id=ref("router"), network_id=PUBLIC_NETWORK),
            "vm": server(networks=[{"network": ref("net")}]),
            "fip": resource("Nova::FloatingIP", pool=PUBLIC_NETWORK if project.real else None),
            "link": resource(
                "Nova::FloatingIPAssociation", floating_ip=ref("fip"), server_id=ref("vm")
            ),
        }
        outputs = {"ip": attr("fip", "ip"), "pool": attr("fip", "pool")}
        return stack(outputs, **routed() | resources | changes)

    def leads_to(result):
        address = shown(project, "floatingips", result.ids["fip"])
        assert result.outputs == {
            "ip": address["floating_ip_address"],
            "pool": address["floating_network_id"],
        }
        return shown(project, "ports", address["port_id"])["device_id"]

    def gateway():
        return shown(project, "routers", first.ids["router"])["external_gateway_info"]

    first = project.up(old())
    assert leads_to(first) == first.ids["vm"]
    before = gateway()

    newer = {"router": routed()["router"], "gateway": None}
    second = project.up(old(**newer, vm=server(networks=[{"network": ref("net")}], user_data="2")))
    assert leads_to(second) == second.ids["vm"] != first.ids["vm"]
    assert gateway() == before


def test_a_floating_ip_comes_back_when_its_gateway_is_replaced(project):
    def template(name):
        gateway = neutron("RouterGateway", router_id=ref("router"), network=PUBLIC_NETWORK)
        resources = routed() | {"router": neutron("Router"), name: gateway}
        return stack(**resources, port=port(), fip=floating_ip(port_id=ref("port")))

    if not project.real:
        project.faults.answer(r"PUT \S+/routers/.*external_gateway_info", 409)
    project.up(template("gateway"))
    ids = project.up(template("renamed")).ids
    assert shown(project, "floatingips", ids["fip"])["port_id"] == ids["port"]
