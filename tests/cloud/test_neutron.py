"""A whole Neutron topology from start to end."""

from tests.cloud.neutron_helpers import (
    COLLECTIONS,
    EVERYTHING,
    assert_everything_is_up,
    assert_holds,
    neutron,
    shown,
)
from tests.support.project import PUBLIC_NETWORK
from tests.support.templates import ref, stack


def test_a_topology_goes_up_stays_and_goes_down(project):
    outputs = {name: {"value": {"get_attr": [name]}} for name in COLLECTIONS}
    outputs |= {f"{name}.show": {"value": {"get_attr": [name, "show"]}} for name in EVERYTHING}
    template = stack(**EVERYTHING) | {"outputs": outputs}
    made = project.up(template)
    ids, got = made.ids, made.outputs
    bodies = assert_everything_is_up(project, ids)

    owner = bodies["net"]["project_id"]
    fixed_ips = [{"subnet_id": ids["subnet"], "ip_address": "10.80.0.10"}]
    assert ids["interface"] == f"{ids['router']}:subnet_id={ids['subnet']}"
    assert {name: got[f"{name}.show"]["id"] for name in COLLECTIONS} == {
        name: ids[name] for name in COLLECTIONS
    }
    assert got["interface.show"] is got["association.show"] is None
    assert bodies["net"]["name"].startswith(f"{project.name}-net-")
    assert_holds(got["net"], name=bodies["net"]["name"], mtu=bodies["net"]["mtu"], tenant_id=owner)
    assert_holds(got["net"], status="ACTIVE", admin_state_up=True, segments=[], l2_adjacency=True)
    assert got["net"]["subnets"] == [ids["subnet"]]
    assert got["subnet"] == {
        "allocation_pools": [{"start": "10.80.0.2", "end": "10.80.0.254"}],
        "cidr": "10.80.0.0/24",
        "dns_nameservers": [],
        "enable_dhcp": True,
        "gateway_ip": "10.80.0.1",
        "host_routes": [],
        "ip_version": 4,
        "name": bodies["subnet"]["name"],
        "network_id": ids["net"],
        "tenant_id": owner,
    }
    assert_holds(got["port"], fixed_ips=fixed_ips, mac_address=bodies["port"]["mac_address"])
    assert_holds(got["port"], network_id=ids["net"], device_id="", status="DOWN", tenant_id=owner)
    assert got["port"]["network"]["id"] == ids["net"]
    assert [subnet["cidr"] for subnet in got["port"]["subnets"]] == ["10.80.0.0/24"]
    assert got["router"]["external_gateway_info"] == bodies["router"]["external_gateway_info"]
    assert got["fip"]["floating_ip_address"] == bodies["fip"]["floating_ip_address"]

    assert project.up(template).writes == []

    project.down()
    assert [name for name, path in COLLECTIONS.items() if shown(project, path, ids[name])] == []


def test_old_spellings_mean_the_same(project):
    def template(suffix):
        def spelled(**properties):
            return {name + suffix: value for name, value in properties.items()}

        return stack(
            net=neutron("Net"),
            subnet=neutron("Subnet", cidr="10.80.0.0/24", **spelled(network=ref("net"))),
            port=neutron(
                "Port", fixed_ips=[spelled(subnet=ref("subnet"))], **spelled(network=ref("net"))
            ),
            router=neutron("Router"),
            interface=neutron("RouterInterface", **spelled(router=ref("router"), port=ref("port"))),
            fip=neutron("FloatingIP", **spelled(floating_network=PUBLIC_NETWORK)),
        )

    ids = project.up(template("_id")).ids
    assert shown(project, "ports", ids["port"])["device_id"] == ids["router"]
    assert project.up(template("")).writes == []
