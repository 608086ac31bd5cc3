"""What a running server rests on changes hands, and the server keeps its place in the world."""

import pytest

from tests.cloud.handover_helpers import FAILING, Machine, sampled
from tests.cloud.neutron_helpers import addresses, floating_ip, network, neutron, routed, shown
from tests.cloud.nova_helpers import act, ports_of, read_server, sandbox_only, server
from tests.cloud.thoroughness import crashing_at_commits
from tests.support.templates import probe, ref, stack


def assert_reachable(project, ids, address, vm="vm"):
    (port,) = ports_of(project, ids[vm])
    assert addresses(project, port["id"]) == [address]
    floating = shown(project, "floatingips", ids["fip"])
    assert (floating["port_id"], floating["fixed_ip_address"]) == (port["id"], address)


@pytest.mark.parametrize("floating_by", sampled(["port_id"], ["association"]))
def test_each_part_of_the_network_is_marked_unhealthy_in_turn(project, floating_by):
    parts = Machine(project, floating_by=floating_by).resources(ref("net"), "10.80.0.10")
    template = stack(**routed(), **parts)
    ids, size = project.up(template).ids, len(project.leftovers())
    failing = stack(**routed(), **parts, last=probe(fail=True, after=[*routed(), *parts]))

    for name in ("port", "subnet", "interface", "router"):
        project.mark(name)
        project.update(failing, rollback=True, fails=True)
        assert_reachable(project, ids, "10.80.0.10")
        project.mark(name)
        now = project.up(template).ids
        assert_reachable(project, ids, "10.80.0.10")
        assert now[name] != ids[name]
        assert len(project.leftovers()) == size


def test_a_renamed_server_takes_the_addresses_of_its_own_port_along(project):
    def template(name, **more):
        nic = {"subnet": ref("subnet"), "fixed_ip": "10.80.0.10", "floating_ip": ref("fip")}
        return stack(**routed(), fip=floating_ip(), **{name: server(networks=[nic], **more)})

    old, size = project.up(template("vm")).ids, len(project.leftovers())
    project.update(template("renamed", metadata=FAILING), rollback=True, fails=True)
    assert_reachable(project, old, "10.80.0.10")

    new = project.up(template("renamed")).ids
    assert_reachable(project, old | new, "10.80.0.10", "renamed")
    assert (new["fip"], len(project.leftovers())) == (old["fip"], size)


def two_subnets(first, second):
    parts = routed(f"10.80.{first}.0/24")
    return stack(
        **parts,
        other=neutron("Subnet", network=ref("net"), cidr=f"10.80.{second}.0/24"),
        other_interface=neutron("RouterInterface", router=ref("router"), subnet=ref("other")),
        port=neutron("Port", network=ref("net"), fixed_ips=[{"subnet": ref("subnet")}]),
        fip=floating_ip(port_id=ref("port")),
        vm=server(networks=[{"port": ref("port")}]),
    )


def assert_in_subnet(project, ids, number):
    (address,) = addresses(project, ids["port"])
    assert address.startswith(f"10.80.{number}.")
    assert_reachable(project, ids, address)


def test_subnets_that_are_in_use_swap_their_cidrs(project):
    ids, size = project.up(two_subnets(0, 1)).ids, len(project.leftovers())
    steps = project.up(two_subnets(1, 0)).steps
    warned = {step.path: " ".join(step.warnings) for step in steps if step.warnings}
    deleted = {path for path, text in warned.items() if "is deleted before" in text}
    assert deleted == {"subnet", "other", "interface", "other_interface"}
    assert warned.keys() - deleted == {"port", "fip"}
    assert_in_subnet(project, ids, 1)
    assert len(project.leftovers()) == size


@sandbox_only
def test_a_crash_at_any_commit_of_a_swap_loses_nothing(project):
    order = [0, 1]
    ids, size = project.up(two_subnets(*order)).ids, len(project.leftovers())

    def swap():
        order.reverse()
        project.up(two_subnets(*order))

    for _ in crashing_at_commits(project, swap):
        assert_in_subnet(project, ids, order[0])
        assert len(project.leftovers()) == size


def test_a_suspended_server_that_could_detach_nothing_hands_it_all_over(project):
    machine = Machine(project)
    vm = machine.apply().ids["vm"]
    state = machine.look()
    act(project, vm, "suspend", until="SUSPENDED")
    machine.apply(user_data="new")
    machine.assert_replaced_since(state)


@pytest.mark.parametrize("how", ["never built", "broken later"])
def test_a_broken_server_that_is_to_be_replaced_gives_its_port_to_another(project, how):
    def template(first, second, **more):
        ports = {name: neutron("Port", network=ref("net")) for name in (first, second)}
        a = server(networks=[{"port": ref(first)}])
        b = server(networks=[{"port": ref(second)}], after=["a"], **more)
        return stack(**network(), **ports, a=a, b=b)

    if how == "never built":
        project.up(template("one", "two", metadata=FAILING), fails=True)
    else:
        broken = project.up(template("one", "two")).ids["b"]
        rebuild = {"imageRef": read_server(project, broken)["image"]["id"], "metadata": FAILING}
        act(project, broken, "rebuild", rebuild, until="ERROR")

    ids = project.up(template("two", "one", user_data="new")).ids
    held = [port["id"] for name in ("a", "b") for port in ports_of(project, ids[name])]
    assert held == [ids["two"], ids["one"]]


def readdressed(number, fip, **more):
    return stack(
        **routed(f"10.80.{number}.0/24"),
        fip=floating_ip(),
        other_fip=floating_ip(),
        port=neutron("Port", network=ref("net"), fixed_ips=[{"subnet": ref("subnet")}])
        | {"depends_on": list(more)},
        link=neutron("FloatingIPAssociation", floatingip_id=ref(fip), port_id=ref("port")),
        **more,
    )


def floating_ports(project, ids):
    return [shown(project, "floatingips", ids[name])["port_id"] for name in ("fip", "other_fip")]


def test_a_port_changes_its_subnet_and_its_floating_ip_at_once(project):
    project.up(readdressed(0, "fip"))
    ids = project.up(readdressed(1, "other_fip")).ids
    assert floating_ports(project, ids) == [None, ids["port"]]


def test_a_port_that_waits_for_its_route_does_not_hold_up_the_interfaces_that_go(project):
    other = neutron("Subnet", network=ref("net"), cidr="10.80.2.0/24")
    going = neutron("RouterInterface", router=ref("router"), subnet=ref("other"))
    project.up(readdressed(0, "fip", other=other, going=going))
    ids = project.up(readdressed(1, "fip")).ids
    assert floating_ports(project, ids) == [ids["port"], None]
