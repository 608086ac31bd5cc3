"""Routers, their interfaces, and floating IPs."""

import pytest

from tests.cloud.neutron_helpers import (
    addresses,
    assert_holds,
    floating_ip,
    make,
    network,
    neutron,
    port,
    routed,
    shown,
)
from tests.support.project import PUBLIC_NETWORK
from tests.support.templates import ref, stack


def association(fip="fip", to="port", **properties):
    return neutron("FloatingIPAssociation", floatingip_id=ref(fip), port_id=ref(to), **properties)


def target(project, fip):
    body = shown(project, "floatingips", fip)
    return body["port_id"], body["fixed_ip_address"]


def router_ports(project, router):
    ports = project.get("neutron", "ports", query={"device_id": router})["ports"]
    return [body for body in ports if "interface" in body["device_owner"]]


def test_a_routers_properties_are_set_changed_and_removed(project):
    def up(**properties):
        ids = project.up(stack(router=neutron("Router", **properties))).ids
        return shown(project, "routers", ids["router"])

    written = {"name": "edge", "admin_state_up": False, "tags": ["x"]}
    first = up(**written, value_specs={"description": "mine"})
    assert_holds(first, **written, description="mine", external_gateway_info=None)
    router = up(external_gateway_info={"network": PUBLIC_NETWORK})
    assert_holds(router, admin_state_up=True, tags=[], description="")
    outside = shown(project, "networks", router["external_gateway_info"]["network_id"])
    assert outside["name"] == PUBLIC_NETWORK
    assert_holds(up(), id=first["id"], external_gateway_info=None)
    assert "other zones" in project.refusal(
        stack(router=neutron("Router", availability_zone_hints=["nova"]))
    )


def test_an_administrator_chooses_external_addresses_and_they_are_handed_over(project):
    admin = project.account("admin")

    def up(gateway, fip_address, **router):
        gateway = {"network": ref("net"), **gateway}
        fip = {"floating_subnet": ref("subnet"), "floating_ip_address": fip_address}
        template = stack(
            **network() | {"net": neutron("Net", value_specs={"router:external": True})},
            router=neutron("Router", external_gateway_info=gateway, **router),
            fip=neutron("FloatingIP", floating_network=ref("net"), **fip),
        )
        ids = project.up(template, cloud=admin).ids
        assert (
            shown(project, "floatingips", ids["fip"], admin)["floating_ip_address"] == fip_address
        )
        body = shown(project, "routers", ids["router"], admin)
        info = body["external_gateway_info"]
        return body, [ip["ip_address"] for ip in info["external_fixed_ips"]], info["enable_snat"]

    def at(address):
        return {"external_fixed_ips": [{"ip_address": address}]}

    first, *gateway = up(at("10.80.0.5") | {"enable_snat": False}, "10.80.0.6", ha=False)
    assert gateway == [["10.80.0.5"], False]
    swapped, *gateway = up(at("10.80.0.6"), "10.80.0.5", ha=False)
    assert (swapped["id"], gateway) == (first["id"], [["10.80.0.6"], True])
    replaced, *gateway = up(at("10.80.0.6"), "10.80.0.5", distributed=True)
    assert (replaced["distributed"], gateway) == (True, [["10.80.0.6"], True])
    assert shown(project, "routers", first["id"], admin) is None


def test_l3_agents(project):
    project.sandbox  # noqa: B018 (needs agents)
    admin = project.account("admin")
    agents = project.get("neutron", "agents", query={"agent_type": "L3 agent"}, cloud=admin)
    one, two = sorted(agent["id"] for agent in agents["agents"])

    def hosts(**properties):
        router = project.up(stack(router=neutron("Router", **properties)), cloud=admin).ids[
            "router"
        ]
        found = project.get("neutron", "routers", router, "l3-agents", cloud=admin)["agents"]
        return sorted(agent["id"] for agent in found)

    assert hosts(l3_agent_id=one) == [one]
    assert hosts(l3_agent_ids=[two]) == [two]
    assert hosts() == []
    assert hosts(ha=True, l3_agent_ids=[one, two]) == [one, two]


def test_a_floating_ip_is_pointed_moved_and_unpointed(project):
    def up(fip, **others):
        ports = {"port": port("10.80.0.5"), "other": port("10.80.0.6", "10.80.0.7")}
        return project.up(stack(**routed(), **ports, fip=fip, **others)).ids

    specs = {"value_specs": {"description": "mine"}}
    ids = up(floating_ip(port_id=ref("port"), **specs))
    assert shown(project, "floatingips", ids["fip"])["description"] == "mine"
    assert target(project, ids["fip"]) == (ids["port"], "10.80.0.5")
    up(floating_ip(port_id=ref("other"), fixed_ip_address="10.80.0.7", **specs))
    assert target(project, ids["fip"]) == (ids["other"], "10.80.0.7")
    up(floating_ip(**specs))
    assert target(project, ids["fip"]) == (None, None)

    # Neither form of association may undo the other as it goes.
    up(floating_ip(**specs), link=association())
    assert target(project, ids["fip"]) == (ids["port"], "10.80.0.5")
    up(floating_ip(**specs), renamed=association())
    assert target(project, ids["fip"]) == (ids["port"], "10.80.0.5")
    up(floating_ip(port_id=ref("port"), **specs))
    assert target(project, ids["fip"]) == (ids["port"], "10.80.0.5")

    replacement = up(floating_ip(port_id=ref("port")))["fip"]
    assert shown(project, "floatingips", ids["fip"]) is None
    assert target(project, replacement) == (ids["port"], "10.80.0.5")


def test_a_floating_ips_dns_name(project):
    project.sandbox  # noqa: B018 (needs DNS)
    written = {"dns_name": "web", "dns_domain": "example.org."}
    fip = project.up(stack(fip=floating_ip(**written))).ids["fip"]
    assert_holds(shown(project, "floatingips", fip), **written)
    renamed = stack(fip=floating_ip(**written | {"dns_name": "www"}))
    assert "cannot change dns_name" in project.refusal(renamed)


def test_associations_change_in_place(project):
    def up(**links):
        ports = {"port": port("10.80.0.5"), "other": port("10.80.0.6")}
        fips = {"fip": floating_ip(), "second": floating_ip()}
        ids = project.up(stack(**routed(), **ports, **fips, **links)).ids
        names = {ids["port"]: "port", ids["other"]: "other", None: None}
        return [names[target(project, ids[fip])[0]] for fip in fips]

    assert up(a=association("fip", "port"), b=association("second", "other")) == ["port", "other"]
    assert up(a=association("fip", "other"), b=association("second", "port")) == ["other", "port"]
    assert up(a=association("second", "other")) == [None, "other"]
    assert up() == [None, None]


def test_an_association_that_was_moved_elsewhere_is_left_there(project):
    resources = routed() | {"port": port(), "other": port(), "fip": floating_ip()}
    ids = project.up(stack(**resources, link=association())).ids
    moved = {"floatingip": {"port_id": ids["other"]}}
    project.call("neutron", "PUT", "floatingips", ids["fip"], body=moved)
    assert project.up(stack(**resources)).writes == []
    assert target(project, ids["fip"])[0] == ids["other"]
    project.call(
        "neutron", "PUT", "floatingips", ids["fip"], body={"floatingip": {"port_id": None}}
    )


@pytest.mark.parametrize("form", ["port_id", "association"])
def test_a_floating_ip_follows_whatever_changes_beneath_it(project, form):
    pointing = {"fip": floating_ip(port_id=ref("port"))}
    if form == "association":
        pointing = {"fip": floating_ip(), "link": association()}
    resources = routed() | {"port": port("10.80.0.5")} | pointing
    fip = project.up(stack(**resources)).ids["fip"]

    def change(**changed):
        resources.update(changed)
        ids = project.up(stack(**resources)).ids
        assert target(project, fip) == (ids["port"], *addresses(project, ids["port"]))
        assert shown(project, "floatingips", fip)["router_id"] == ids["router"]
        return ids

    change(port=port("10.80.0.6"))
    change(port=port("10.80.0.6", mac_address="fa:16:3e:80:00:02"))
    change(subnet=network("10.80.0.0/23")["subnet"])
    change(subnet=network("10.82.0.0/24")["subnet"], port=port("10.82.0.6"))
    # A new network with the same CIDR, which the router cannot be on twice.
    owner = shown(project, "floatingips", fip)["project_id"]
    change(net=neutron("Net", tenant_id=owner))
    gateway = {"network": PUBLIC_NETWORK}
    change(router=neutron("Router", external_gateway_info=gateway, tenant_id=owner))


def test_a_refused_address_leaves_the_floating_ip_in_place(project):
    def template(address):
        return stack(**routed(), port=port(address), fip=floating_ip(port_id=ref("port")))

    ids = project.up(template("10.80.0.5")).ids
    assert "192.0.2.5" in project.up(template("192.0.2.5"), fails=True).reason
    assert target(project, ids["fip"]) == (ids["port"], "10.80.0.5")


def test_a_gateway_and_its_floating_ip_are_removed_together(project):
    ids = project.up(stack(**routed(), port=port(), fip=floating_ip(port_id=ref("port")))).ids
    project.up(stack(**routed() | {"router": neutron("Router")}, port=port()))
    assert shown(project, "routers", ids["router"])["external_gateway_info"] is None
    assert shown(project, "floatingips", ids["fip"]) is None


def test_replacing_an_interface_does_not_disturb_another_subnets_floating_ip(project):
    def template(cidr):
        return stack(
            **routed(),
            port=port("10.80.0.5"),
            fip=floating_ip(port_id=ref("port")),
            side=neutron("Subnet", network=ref("net"), cidr=cidr),
            side_interface=neutron("RouterInterface", router=ref("router"), subnet=ref("side")),
        )

    project.up(template("10.81.0.0/24"))
    replaced = project.up(template("10.82.0.0/24"))
    assert [call for call in replaced.writes if "floatingips" in call.path] == []
    assert len(router_ports(project, replaced.ids["router"])) == 2


def test_a_port_that_goes_with_its_interface_is_made_again(project):
    def up(router):
        interface = router and neutron("RouterInterface", router=ref(router), port=ref("port"))
        routers = {"one": neutron("Router"), "two": neutron("Router")}
        template = stack(**network(), **routers, port=port("10.80.0.9"), interface=interface)
        ids = project.up(template).ids
        assert addresses(project, ids["port"]) == ["10.80.0.9"]
        assert shown(project, "ports", ids["port"])["device_id"] == ids.get(router, "")

    up("one")
    up("two")
    up(None)


def test_somebody_elses_interface_is_not_adopted(project):
    def act(action):
        project.call("neutron", "PUT", "routers", router, action, body={"subnet_id": subnet})

    router = make(project, "routers", key="router")
    net = make(project, "networks", key="network")
    subnet = make(
        project, "subnets", key="subnet", network_id=net, cidr="10.80.0.0/24", ip_version=4
    )
    act("add_router_interface")
    project.afterwards(lambda: act("remove_router_interface"))
    if not project.real:
        project.faults.lose_request("add_router_interface")

    template = stack(interface=neutron("RouterInterface", router=router, subnet=subnet))
    assert "already has a port" in project.up(template, fails=True).reason
    project.down()
    assert len(router_ports(project, router)) == 1


def test_a_floating_ip_without_a_route_fails_with_neutrons_reason(project):
    template = stack(**network(), port=port(), fip=floating_ip(), link=association())
    assert "is not reachable from subnet" in project.up(template, fails=True).reason


@pytest.mark.parametrize("then", ["down", "update"])
def test_an_interface_that_is_added_long_after_it_was_given_up_blocks_nothing(project, then):
    project.faults.land_late("add_router_interface", 500)
    project.faults.answer("add_router_interface", 400)
    project.up(stack(**routed()), fails=True)
    project.sleep(600)
    if then == "update":  # The router refuses the new subnet while it is on the old one.
        renewed = routed() | {"net": neutron("Net", availability_zone_hints=["nova"])}
        project.up(stack(**renewed))
    project.down()
    assert not project.faults.in_flight
    assert not project.leftovers()
