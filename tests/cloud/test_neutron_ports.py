"""Ports."""

import pytest

from tests.cloud.neutron_helpers import addresses, assert_holds, network, neutron, port, shown
from tests.support.project import FLAVOR, IMAGE
from tests.support.templates import ref, resource, stack

MAC = "fa:16:3e:80:00:01"


def up(project, resource, **others):
    template = stack(**network(), group=neutron("SecurityGroup"), port=resource, **others)
    result = project.up(template)
    return result, shown(project, "ports", result.ids["port"])


def group_names(project, body):
    return [shown(project, "security-groups", group)["name"] for group in body["security_groups"]]


def test_properties_are_set_changed_and_removed(project):
    def option(name):
        return {"opt_name": name, "opt_value": "x", "ip_version": 4}

    written = {
        "name": "eth0",
        "admin_state_up": False,
        "allowed_address_pairs": [{"ip_address": "10.9.0.0/24", "mac_address": MAC}],
        "binding:vnic_type": "direct",
        "device_id": "appliance",
        "device_owner": "mine",
        "mac_address": MAC,
        "tags": ["x"],
    }
    specs = {"description": "mine", "extra_dhcp_opts": [option("tftp-server")]}
    first, body = up(project, port(**written, security_groups=[ref("group")], value_specs=specs))
    assert_holds(body, **written, **specs, security_groups=[first.ids["group"]])
    held = body["fixed_ips"]

    specs = {"extra_dhcp_opts": [option("bootfile-name")]}
    _, body = up(project, port(**written, security_groups=None, value_specs=specs))
    assert_holds(body, **written, **specs, security_groups=[], description="")

    last, body = up(project, port(mac_address=MAC))
    assert last.ids == first.ids
    assert_holds(body, admin_state_up=True, allowed_address_pairs=[], device_id="", device_owner="")
    assert_holds(body, tags=[], extra_dhcp_opts=[], fixed_ips=held)
    assert body["binding:vnic_type"] == "normal"
    assert group_names(project, body) == ["default"]

    _, body = up(project, port(mac_address=MAC, port_security_enabled=False))
    assert_holds(body, port_security_enabled=False, security_groups=[])
    _, body = up(project, port(mac_address=MAC))
    assert body["port_security_enabled"]
    assert group_names(project, body) == ["default"]


def test_dns_name_and_uplink_status(project):
    project.sandbox  # noqa: B018 (needs the extensions)
    _, body = up(project, port(dns_name="web", propagate_uplink_status=False))
    assert_holds(body, dns_name="web", propagate_uplink_status=False)
    _, body = up(project, port())
    assert_holds(body, dns_name="", propagate_uplink_status=True)


def test_addresses_change_in_place_and_stay_where_they_can(project):
    def held(resource):
        result, _ = up(project, resource)
        assert result.ids["port"] == port_id
        return addresses(project, port_id)

    port_id = up(project, port("10.80.0.5"))[0].ids["port"]
    assert held(port("10.80.0.6", "10.80.0.7")) == ["10.80.0.6", "10.80.0.7"]
    loose = [{"subnet": ref("subnet")}, {"ip_address": "10.80.0.6"}]
    assert held(port(fixed_ips=loose)) == ["10.80.0.6", "10.80.0.7"]
    assert held(port(fixed_ips=[])) in (["10.80.0.6"], ["10.80.0.7"])
    assert held(port(no_fixed_ips=True)) == []
    assert len(held(port())) == 1


def test_two_ports_swap_addresses(project):
    ids = up(project, port("10.80.0.5"), other=port("10.80.0.6"))[0].ids
    assert up(project, port("10.80.0.6"), other=port("10.80.0.5"))[0].ids == ids
    assert addresses(project, ids["port"]) == ["10.80.0.6"]
    assert addresses(project, ids["other"]) == ["10.80.0.5"]


def test_a_replacement_takes_over_the_address_and_the_mac(project):
    _, first = up(project, port("10.80.0.5"))
    _, second = up(project, port("10.80.0.5", mac_address=MAC))
    _, third = up(project, port("10.80.0.5", mac_address=MAC, replacement_policy="REPLACE_ALWAYS"))
    assert_holds(third, mac_address=MAC, fixed_ips=first["fixed_ips"])
    assert shown(project, "ports", first["id"]) is shown(project, "ports", second["id"]) is None


@pytest.mark.parametrize("owner", ["compute:nova", "network:router_interface"])
def test_a_port_with_a_made_up_owner_is_deleted(project, owner):
    router = neutron("Router")
    _, body = up(project, port(device_owner=owner, device_id=ref("router")), router=router)
    assert body["device_owner"] == owner
    project.down()
    assert shown(project, "ports", body["id"]) is None


def test_somebody_elses_server_keeps_the_port_through_an_update_but_not_a_delete(project):
    def attached():
        return project.get("nova", "servers", server, "os-interface")["interfaceAttachments"]

    def remove_server():
        project.call("nova", "DELETE", "servers", server)
        project.wait_until(lambda: project.get("nova", "servers", server) is None)

    _, body = up(project, port(device_owner="mine"))
    flavors = project.get("nova", "flavors")["flavors"]
    request = {
        "name": project.name,
        "flavorRef": next(flavor["id"] for flavor in flavors if flavor["name"] == FLAVOR),
        "imageRef": project.get("glance", "images", query={"name": IMAGE})["images"][0]["id"],
        "networks": [{"port": body["id"]}],
    }
    server = project.call("nova", "POST", "servers", body={"server": request})["server"]["id"]
    project.afterwards(remove_server)
    project.wait_until(attached)

    _, body = up(project, port(name="renamed"))
    assert_holds(body, name="renamed", device_id=server)
    assert body["device_owner"].startswith("compute:")

    project.down()
    assert shown(project, "ports", body["id"]) is None
    assert attached() == []


def test_a_new_port_passes_over_a_full_subnet_while_another_is_about_to_go(project):
    pool = [{"start": "10.80.0.5", "end": "10.80.0.5"}]
    base = network(allocation_pools=pool) | {
        "filler": port("10.80.0.5"),
        "free": neutron("Subnet", network=ref("net"), cidr="10.80.1.0/24")
        | {"depends_on": "subnet"},
    }
    base["subnet"]["properties"]["enable_dhcp"] = False  # Its agent would take the one address.
    project.up(stack(**base, going=neutron("Subnet", network=ref("net"), cidr="10.80.2.0/24")))
    ids = project.up(stack(**base, newcomer=port())).ids
    assert [ip[:8] for ip in addresses(project, ids["newcomer"])] == ["10.80.1."]


@pytest.mark.parametrize("made_by", ["the stack", "Nova"])
@pytest.mark.parametrize(("old", "new"), [(1, 2), (2, 1)])
def test_a_new_port_takes_no_address_from_a_subnet_that_is_about_to_go(project, made_by, old, new):
    networks = [{"network": ref("net")}]
    server = resource("Nova::Server", flavor=FLAVOR, image=IMAGE, networks=networks)
    project.up(stack(**network(f"10.80.{old}.0/24")))

    newcomer = port() if made_by == "the stack" else server
    ids = project.up(stack(**network(f"10.80.{new}.0/24"), newcomer=newcomer)).ids

    ports = project.get("neutron", "ports", query={"network_id": ids["net"]})["ports"]
    (made,) = [one for one in ports if ids["newcomer"] in (one["id"], one["device_id"])]
    assert [address["subnet_id"] for address in made["fixed_ips"]] == [ids["subnet"]]
