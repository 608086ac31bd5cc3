"""Servers and their ports."""

from tests.contract.cloud import MISSING, unique


def plug(cloud, server, **fields):
    return cloud.nova.post(f"/servers/{server['id']}/os-interface", {"interfaceAttachment": fields})


def unplug(cloud, server, port_id):
    return cloud.nova.delete(f"/servers/{server['id']}/os-interface/{port_id}")


def test_what_a_boot_names_must_be_usable_and_unambiguous(cloud):
    bare, _ = cloud.make("network"), cloud.subnet()
    assert cloud.boot(networks=[{"uuid": bare["id"]}]).refused(400, "requires a subnet")
    name = unique()
    for _ in range(2):
        cloud.make("security_group", name=name)
    assert cloud.boot(security_groups=[{"name": name}]).refused(409, "Multiple security_group")
    addressless = cloud.make("port", network_id=bare["id"])
    assert cloud.boot(networks=[{"port": addressless["id"]}]).refused(400, "requires a FixedIP")
    assert cloud.boot(networks="auto").refused(409, "Multiple possible networks")
    assert cloud.boot(networks=None, version="2.36").refused(409, "Multiple possible networks")


def test_nova_deletes_its_own_ports_and_only_unbinds_the_others(cloud):
    subnet, group = cloud.subnet(), cloud.make("security_group")
    given = cloud.port(subnet, fixed_ips=[{"ip_address": "10.61.0.8"}])
    nic = {"uuid": subnet["network_id"], "fixed_ip": "10.61.0.9"}
    server = cloud.server(
        networks=[{"port": given["id"]}, nic], security_groups=[{"name": group["id"]}]
    )
    (addresses,) = server["addresses"].values()
    assert [address["addr"] for address in addresses] == ["10.61.0.8", "10.61.0.9"]
    bound = cloud.neutron.get("/ports", {"device_id": server["id"]}).content
    (own,) = (port for port in bound if port["id"] != given["id"])
    assert (own["name"], own["description"], own["tags"]) == ("", "", [])
    assert (own["status"], own["security_groups"]) == ("ACTIVE", [group["id"]])
    assert cloud.read("port", given)["security_groups"] == given["security_groups"]

    assert cloud.boot(networks=[{"port": given["id"]}]).refused(409, "is still in use")
    assert plug(cloud, server, port_id=given["id"]).refused(409, "is still in use")
    assert cloud.boot(networks=[nic]).refused(400, "already in use on instance")
    assert cloud.neutron.delete(f"/ports/{given['id']}").refused(403, "rule:delete_port")
    assert cloud.change("port", given, fixed_ips=[]).status == 200
    assert cloud.port(subnet, fixed_ips=given["fixed_ips"])["fixed_ips"] == given["fixed_ips"]

    cloud.destroy(server)
    assert cloud.neutron.get(f"/ports/{own['id']}").status == 404
    assert cloud.read("port", given)["device_id"] == ""


def test_ports_are_attached_at_once_and_detached_later(cloud):
    subnet, server = cloud.subnet(), cloud.server()
    given = cloud.port(subnet)
    assert plug(cloud, server, port_id=given["id"]).status == 200
    assert cloud.read("port", given)["device_id"] == server["id"]
    own_id = plug(cloud, server, net_id=subnet["network_id"]).content["port_id"]
    listed = cloud.nova.get(f"/servers/{server['id']}/os-interface").content
    assert {entry["port_id"] for entry in listed} == {given["id"], own_id}
    assert plug(cloud, server, net_id=cloud.public).refused(403, "external network")
    both = plug(cloud, server, net_id=subnet["network_id"], port_id=given["id"])
    assert both.refused(400, "Must not input both")
    assert plug(cloud, server, fixed_ips=[{"ip_address": "10.61.0.9"}]).refused(400, "network_id")
    assert plug(cloud, server, port_id=MISSING).status == 404
    assert unplug(cloud, server, MISSING).status == 202
    assert cloud.change("port", given, **{"binding:vnic_type": "direct"}).refused(409, "PortInUse")

    assert unplug(cloud, server, given["id"]).status == 202
    freed = cloud.wait(cloud.neutron, f"/ports/{given['id']}", lambda port: not port["device_id"])
    assert freed["fixed_ips"] == given["fixed_ips"]
    assert unplug(cloud, server, given["id"]).status == 202
    assert unplug(cloud, server, own_id).status == 202
    cloud.wait_gone(cloud.neutron, f"/ports/{own_id}")


def test_two_boots_on_one_port_leave_it_unbound(cloud, sandbox_only):
    port = cloud.port(cloud.subnet())
    first, second = (cloud.boot(networks=[{"port": port["id"]}]).content for _ in range(2))
    assert cloud.read("port", port)["device_id"] == ""
    cloud.wait_server(first, "ACTIVE")
    fault = cloud.wait_server(second, "ERROR")["fault"]
    assert "Failed to allocate the network(s)" in fault["message"]
    assert cloud.read("port", port)["device_id"] == ""
