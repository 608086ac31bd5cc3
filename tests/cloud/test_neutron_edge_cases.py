"""Neutron's types beside what they do not own, and on clouds that lack something."""

from tests.cloud.neutron_helpers import addresses, make, neutron, port, routed, shown
from tests.support.project import PUBLIC_NETWORK
from tests.support.templates import ref, stack


def outside_floating_ip(project):
    (public,) = project.get("neutron", "networks", query={"name": PUBLIC_NETWORK})["networks"]
    return make(project, "floatingips", key="floatingip", floating_network_id=public["id"])


def association(floating_ip, to):
    return neutron("FloatingIPAssociation", floatingip_id=floating_ip, port_id=ref(to))


def test_an_association_that_has_moved_still_follows_its_port_to_a_new_address(project):
    floating_ip = outside_floating_ip(project)

    def template(to, address):
        return stack(
            **routed(), a=port("10.80.0.9"), b=port(address), x=association(floating_ip, to)
        )

    project.up(template("a", "10.80.0.50"))
    project.up(template("b", "10.80.0.50"))
    project.up(template("b", "10.80.0.51"))
    assert shown(project, "floatingips", floating_ip)["fixed_ip_address"] == "10.80.0.51"


def test_taking_a_floating_ip_from_another_stack_is_told(project):
    floating_ip = outside_floating_ip(project)
    blue = project.up(stack(**routed(), p=port(), x=association(floating_ip, "p"))).ids
    green = stack(p=neutron("Port", network=blue["net"]), x=association(floating_ip, "p"))
    result = project.up(green, name=f"{project.name}-green")
    project.down(name=f"{project.name}-green")
    assert any(f"away from port {blue['p']}" in event.reason for event in result.events)


def test_a_port_changes_its_address_on_a_cloud_without_routers(project):
    def template(address):
        return stack(p=neutron("Port", network="private", fixed_ips=[{"ip_address": address}]))

    project.up(template("10.0.0.50"))
    project.faults.answer("GET .*floatingips", 404, times=99)
    assert addresses(project, project.up(template("10.0.0.51")).ids["p"]) == ["10.0.0.51"]


def test_a_subnet_that_goes_with_its_network_is_named(project):
    network = project.up(stack(net=neutron("Net"))).ids["net"]
    fields = {"network_id": network, "cidr": "10.81.0.0/24", "ip_version": 4}
    subnet = make(project, "subnets", key="subnet", **fields)
    assert any(subnet in event.reason for event in project.down().events)
