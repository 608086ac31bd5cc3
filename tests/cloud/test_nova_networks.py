"""A server's network interfaces."""

import pytest

from tests.cloud.nova_helpers import (
    NO_NETWORK,
    attributes,
    network,
    ports_of,
    read_server,
    sandbox_only,
    server,
)
from tests.support.process import Crashed
from tests.support.project import OTHER_FLAVOR, PUBLIC_NETWORK
from tests.support.templates import ref, resource, stack

ROUTED = {
    **network(),
    "router": resource("Neutron::Router", external_gateway_info={"network": PUBLIC_NETWORK}),
    "interface": resource(
        "Neutron::RouterInterface", router=ref("router"), subnet=ref("net_subnet")
    ),
    "address": resource("Neutron::FloatingIP", floating_network=PUBLIC_NETWORK),
}


def by_address(project, server_id):
    return {port["fixed_ips"][0]["ip_address"]: port for port in ports_of(project, server_id)}


def floating_ip(project, result):
    return project.get("neutron", "floatingips", result.ids["address"])["floatingip"]


def test_only_the_interfaces_that_differ_are_attached_and_detached(project):
    def template(*entries):
        vm = server(networks=list(entries), security_groups=[ref("rules")])
        return stack(**network(), rules=resource("Neutron::SecurityGroup"), vm=vm)

    def at(host, **more):
        return {"network": ref("net"), "fixed_ip": f"10.71.0.{host}", **more}

    made = project.up(template(at(11), at(12)))
    vm_id = made.ids["vm"]
    theirs = {"net_id": made.ids["net"], "fixed_ips": [{"ip_address": "10.71.0.99"}]}
    project.call(
        "nova", "POST", "servers", vm_id, "os-interface", body={"interfaceAttachment": theirs}
    )
    before = by_address(project, vm_id)

    assert project.up(template(at(12), at(11))).writes == []
    assert project.up(template(at(12), {"network": ref("net")})).writes == []

    project.up(template(at(13), at(12)))
    after = by_address(project, vm_id)
    assert sorted(after) == ["10.71.0.12", "10.71.0.13", "10.71.0.99"]
    assert all(after[ip]["id"] == before[ip]["id"] for ip in ("10.71.0.12", "10.71.0.99"))
    assert after["10.71.0.13"]["security_groups"] == [made.ids["rules"]]

    project.up(template(*NO_NETWORK))
    assert list(by_address(project, vm_id)) == ["10.71.0.99"]


def test_helper_ports_keep_their_identity_and_follow_a_replacement(project):
    def template(*entries, **properties):
        vm = server(networks=list(entries), security_groups=[ref("rules")], **properties)
        rules = resource("Neutron::SecurityGroup")
        return stack(attributes("vm", "networks", "addresses"), **ROUTED, rules=rules, vm=vm)

    public = {"subnet": ref("net_subnet"), "fixed_ip": "10.71.0.11", "floating_ip": ref("address")}
    pairs = {"allowed_address_pairs": [{"ip_address": "10.71.0.200"}]}
    extra = {"network": ref("net"), "fixed_ip": "10.71.0.12", "port_extra_properties": pairs}
    made = project.up(template(extra, public))

    before, address = by_address(project, made.ids["vm"]), floating_ip(project, made)
    assert address["port_id"] == before["10.71.0.11"]["id"]
    assert before["10.71.0.12"]["allowed_address_pairs"][0]["ip_address"] == "10.71.0.200"
    assert all(port["security_groups"] == [made.ids["rules"]] for port in before.values())
    public_ip = address["floating_ip_address"]
    assert made.outputs["networks"][made.ids["net"]] == ["10.71.0.12", "10.71.0.11", public_ip]
    last = made.outputs["addresses"][made.ids["net"]][-1]
    assert (last["addr"], last["OS-EXT-IPS:type"], last["port"]) == (public_ip, "floating", None)

    assert project.up(template(public, extra)).writes == []

    replaced = project.up(template(public, user_data="new"))
    assert read_server(project, made.ids["vm"]) is None
    (port,) = ports_of(project, replaced.ids["vm"])
    assert port["id"] == floating_ip(project, made)["port_id"] == before["10.71.0.11"]["id"]
    assert project.get("neutron", "ports", before["10.71.0.12"]["id"]) is None


def test_a_replacement_takes_over_a_port_and_a_fixed_address(project):
    def template(user_data):
        entries = [{"port": ref("port")}, {"network": ref("net"), "fixed_ip": "10.71.0.12"}]
        fixed_ips = [{"ip_address": "10.71.0.11"}]
        port = resource("Neutron::Port", network=ref("net"), fixed_ips=fixed_ips)
        return stack(**network(), port=port, vm=server(networks=entries, user_data=user_data))

    old, new = project.up(template("one")), project.up(template("two"))

    assert read_server(project, old.ids["vm"]) is None
    ports = by_address(project, new.ids["vm"])
    assert sorted(ports) == ["10.71.0.11", "10.71.0.12"]
    assert ports["10.71.0.11"]["id"] == old.ids["port"]


NET, SUBNET = {"network": ref("net")}, {"subnet": ref("net_subnet")}
FIXED = {"fixed_ip": "10.71.0.33"}


def on(*entries, cidr="10.71.0.0/24", **more):
    vm = server(networks=list(entries), **more)
    return stack(attributes("vm", "addresses"), **network(cidr=cidr), vm=vm)


def interfaces(result):
    return [(one["port"], one["addr"]) for one in result.outputs["addresses"][result.ids["net"]]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([NET], [SUBNET]),
        ([SUBNET], [NET]),
        ([NET], [NET | SUBNET]),
        ([SUBNET], [NET | SUBNET]),
        ([SUBNET | FIXED], [SUBNET]),
        ([SUBNET | FIXED], [NET | FIXED]),
        ([NET, NET | FIXED, SUBNET], [SUBNET, NET, NET | SUBNET]),
    ],
)
def test_an_entry_that_is_spelled_anew_keeps_its_port_and_address(project, before, after):
    made = project.up(on(*before))
    assert interfaces(project.up(on(*after))) == interfaces(made)
    assert project.up(on(*after)).steps == []
    assert project.drift() == {}

    project.adopt(on(*after), project.abandon())
    assert sorted(interfaces(project.up(on(*before)))) == sorted(interfaces(made))


@sandbox_only
@pytest.mark.parametrize(("before", "after"), [(NET, SUBNET), (SUBNET, NET)])
@pytest.mark.parametrize(
    "change", [{"user_data": "new"}, {"cidr": "10.71.0.0/23"}, {"cidr": "10.72.0.0/24"}, None]
)
def test_a_port_that_was_kept_is_neither_leaked_nor_in_the_way(project, before, after, change):
    project.up(on(before))
    ((port, _),) = interfaces(project.up(on(after)))
    if change is None:
        project.up(on(*NO_NETWORK))
        assert project.get("neutron", "ports", port) is None
        return
    changed = project.up(on(after, **change))
    (port,) = project.get("neutron", "ports", query={"network_id": changed.ids["net"]})["ports"]
    assert port["device_id"] == changed.ids["vm"]
    assert [ip["subnet_id"] for ip in port["fixed_ips"]] == [changed.ids["net_subnet"]]
    assert project.up(on(after, **change)).steps == []


@sandbox_only
def test_entries_that_are_added_leave_the_others_their_ports(project):
    (first,) = interfaces(project.up(on(SUBNET)))
    grown = project.up(on(NET, NET))
    assert project.up(on(NET, NET)).steps == []
    assert interfaces(project.up(on(NET, NET, SUBNET | FIXED)))[:2] == interfaces(grown)
    assert interfaces(grown)[0] == first


def test_an_address_moves_between_novas_port_and_a_helper_port(project):
    vm_id = project.up(on(NET | FIXED)).ids["vm"]
    project.up(on(SUBNET | FIXED | {"tag": "first"}))
    assert by_address(project, vm_id)["10.71.0.33"]["name"].startswith(project.name)
    project.up(on(NET | FIXED))
    assert by_address(project, vm_id)["10.71.0.33"]["name"] == ""


def test_the_old_server_gets_its_port_back_when_its_replacement_fails(project):
    def template(**properties):
        vm = server(networks=[{"port": ref("port")}], **properties)
        return stack(**network(), port=resource("Neutron::Port", network=ref("net")), vm=vm)

    made = project.up(template())
    project.up(template(user_data="new", metadata={"lab_fail": "1"}), fails=True)

    assert project.up(template()).ids == made.ids
    assert [port["id"] for port in ports_of(project, made.ids["vm"])] == [made.ids["port"]]


@sandbox_only
def test_two_servers_swap_their_ports(project):
    def template(first, second):
        ports = {name: resource("Neutron::Port", network=ref("net")) for name in "pq"}
        one, two = server(networks=[{"port": ref(first)}]), server(networks=[{"port": ref(second)}])
        return stack(**network(), **ports, one=one, two=two)

    made = project.up(template("p", "q"))
    assert project.up(template("q", "p")).ids == made.ids
    assert [port["id"] for port in ports_of(project, made.ids["one"])] == [made.ids["q"]]
    assert [port["id"] for port in ports_of(project, made.ids["two"])] == [made.ids["p"]]


@sandbox_only
def test_a_floating_ip_comes_and_goes_without_touching_the_interface(project):
    def template(**entry):
        return stack(**ROUTED, vm=server(networks=[{"subnet": ref("net_subnet"), **entry}]))

    made = project.up(template())
    (port,) = ports_of(project, made.ids["vm"])
    assert len(project.up(template(floating_ip=ref("address"))).writes) == 1
    assert floating_ip(project, made)["port_id"] == port["id"]
    assert len(project.up(template()).writes) == 1
    assert floating_ip(project, made)["port_id"] is None


@sandbox_only
@pytest.mark.parametrize("cidr", ["10.71.0.0/23", "10.72.0.0/24"])
@pytest.mark.parametrize("entry", [{"network": ref("net")}, {"subnet": ref("net_subnet")}])
def test_a_server_stays_while_its_subnet_is_replaced(project, cidr, entry):
    vm = server(networks=[entry])
    made = project.up(stack(**network(), vm=vm))
    changed = project.up(stack(**network(cidr=cidr), vm=vm))
    (port,) = ports_of(project, made.ids["vm"])
    assert [ip["subnet_id"] for ip in port["fixed_ips"]] == [changed.ids["net_subnet"]]


@pytest.mark.parametrize("networks", [None, [{"allocate_network": "auto"}]])
def test_a_server_that_names_no_network_joins_the_only_one(project, networks):
    listed = project.get("neutron", "networks", query={"router:external": "false"})["networks"]
    if len(listed) != 1:
        pytest.skip("needs a project with one network")
    vm_id = project.up(stack(vm=server(networks=networks))).ids["vm"]
    (port,) = ports_of(project, vm_id)
    assert port["network_id"] == listed[0]["id"]

    assert project.up(stack(vm=server(networks=[{"network": listed[0]["id"]}]))).writes == []


@sandbox_only
def test_a_server_that_names_no_network_waits_for_the_stacks_own(project):
    cloud = "sandbox-other"
    made = project.up(stack(**network(), vm=server(networks=None)), cloud=cloud)
    query = {"device_id": made.ids["vm"]}
    (port,) = project.get("neutron", "ports", query=query, cloud=cloud)["ports"]
    assert port["fixed_ips"][0]["subnet_id"] == made.ids["net_subnet"]


def test_a_server_that_names_none_of_several_networks_is_refused(project):
    template = stack(**network(), **network("second", "10.72.0.0/24"), vm=server(networks=None))
    failed = project.up(template, fails=True)
    assert "the project has several" in failed.reason
    assert f"{project.name}-second-" in failed.reason
    assert not [call for call in failed.writes if "/servers" in call.path]


def test_a_server_whose_resize_was_overtaken_hands_its_port_to_a_replacement(project):
    def template(**more):
        return stack(**network(), vm=server(networks=[{"subnet": ref("net_subnet")}], **more))

    project.faults.crash_after('"resize"')
    (port,) = ports_of(project, project.up(template()).ids["vm"])
    with pytest.raises(Crashed):
        project.up(template(flavor=OTHER_FLAVOR))
    replaced = project.up(template(flavor=OTHER_FLAVOR, user_data="new"))
    assert [each["id"] for each in ports_of(project, replaced.ids["vm"])] == [port["id"]]


@pytest.mark.parametrize("crash", ["crash_before", "crash_after"])
def test_going_back_keeps_a_port_whose_detachment_may_be_under_way(project, crash):
    def template(entries):
        port = resource("Neutron::Port", network=ref("net"))
        return stack(**network(), port=port, vm=server(networks=entries))

    with_port = template([{"port": ref("port")}])
    made = project.up(with_port)
    getattr(project.faults_on_any_cloud, crash)("DELETE .*/os-interface/")
    with pytest.raises(Crashed):
        project.up(template(NO_NETWORK))
    project.up(with_port)
    project.sleep(5)
    assert [each["id"] for each in ports_of(project, made.ids["vm"])] == [made.ids["port"]]


def test_a_port_made_while_its_subnet_was_missing_gets_an_address_with_the_repair(project):
    made = project.up(stack(**network()))
    project.call("neutron", "DELETE", "subnets", made.ids["net_subnet"])
    port = resource("Neutron::Port", network=ref("net"))
    port_id = project.up(stack(**network(), port=port)).ids["port"]
    assert not project.get("neutron", "ports", port_id)["port"]["fixed_ips"]
    subnet_id = project.fix().ids["net_subnet"]
    (address,) = project.get("neutron", "ports", port_id)["port"]["fixed_ips"]
    assert address["subnet_id"] == subnet_id
