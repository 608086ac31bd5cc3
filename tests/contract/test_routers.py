"""Routers and floating IPs."""

from tests.contract.cloud import MISSING


def test_an_interface_takes_the_gateway_address_and_holds_the_router(cloud):
    subnet, router = cloud.subnet(), cloud.make("router")
    port_id = cloud.interface("add", router, subnet_id=subnet["id"]).json["port_id"]
    port = cloud.read("port", {"id": port_id})
    assert (port["device_id"], port["device_owner"]) == (router["id"], "network:router_interface")
    assert port["fixed_ips"][0]["ip_address"] == subnet["gateway_ip"]
    again = cloud.interface("add", router, subnet_id=subnet["id"])
    assert again.refused(400, "already has a port on subnet")
    assert cloud.interface("add", router, subnet_id=cloud.subnet()["id"]).refused(400, "overlaps")
    second = cloud.interface("add", cloud.make("router"), subnet_id=subnet["id"])
    assert second.refused(409, "IpAddressAlreadyAllocated")
    assert cloud.neutron.delete(f"/routers/{router['id']}").refused(409, "RouterInUse")
    assert cloud.neutron.delete(f"/ports/{port_id}").refused(409, "ServicePortInUse")
    assert cloud.neutron.delete(f"/subnets/{subnet['id']}").refused(409, "SubnetInUse")
    assert cloud.change("subnet", subnet, gateway_ip="10.9.9.9").refused(409, "GatewayIpInUse")
    assert cloud.interface("remove", router, subnet_id=subnet["id"]).status == 200
    twice = cloud.interface("remove", router, subnet_id=subnet["id"])
    assert twice.refused(404, "RouterInterfaceNotFoundForSubnet")


def test_removing_an_interface_deletes_the_port_that_it_was_given(cloud):
    port, router = cloud.port(cloud.subnet()), cloud.make("router")
    assert cloud.interface("add", router, port_id=port["id"]).status == 200
    assert cloud.interface("add", router, port_id=port["id"]).refused(409, "PortInUse")
    mismatch = cloud.interface("remove", router, port_id=port["id"], subnet_id=cloud.subnet()["id"])
    assert mismatch.refused(400, "SubnetMismatchForPort")
    assert cloud.interface("remove", router, port_id=port["id"]).status == 200
    assert cloud.neutron.get(f"/ports/{port['id']}").status == 404
    twice = cloud.interface("remove", router, port_id=port["id"])
    assert twice.refused(404, "RouterInterfaceNotFound")


def test_a_bad_interface_is_refused(cloud):
    router, subnet = cloud.make("router"), cloud.subnet(gateway_ip=None)
    assert cloud.interface("add", router).refused(400, "Either subnet_id or port_id")
    assert cloud.interface("add", router, subnet_id=subnet["id"]).refused(400, "gateway IP")
    assert cloud.interface("add", router, subnet_id=MISSING).refused(404, "SubnetNotFound")
    both = cloud.interface("add", router, subnet_id=subnet["id"], port_id=MISSING)
    assert both.refused(400, "Cannot specify both")
    announced = cloud.subnet("fd00:61::/64", ipv6_address_mode="slaac")
    assert cloud.interface("add", router, subnet_id=announced["id"]).refused(400, "receive RAs")
    bare = cloud.port(subnet, fixed_ips=[])
    assert cloud.interface("add", router, port_id=bare["id"]).refused(400, "at least one fixed IP")


def test_a_gateway_is_set_and_cleared(cloud):
    router = cloud.make("router")

    def set_gateway(**info):
        return cloud.change("router", router, external_gateway_info=info)

    internal = cloud.subnet()["network_id"]
    assert set_gateway(network_id=internal).refused(400, "not an external network")
    assert set_gateway(network_id=cloud.public, enable_snat=False).refused(403, "enable_snat")
    info = set_gateway(network_id=cloud.public).content["external_gateway_info"]
    assert info["enable_snat"] and info["external_fixed_ips"]
    assert set_gateway(network_id=cloud.public).content["external_gateway_info"] == info
    fixed = set_gateway(network_id=cloud.public, external_fixed_ips=info["external_fixed_ips"])
    assert fixed.refused(403, "external_fixed_ips")
    assert cloud.neutron.ids("/ports", {"device_id": router["id"]}) == []
    assert set_gateway().content["external_gateway_info"] is None


def test_a_route_needs_and_holds_an_interface(cloud):
    subnet, router = cloud.subnet(), cloud.make("router")
    routes = [{"destination": "10.70.0.0/16", "nexthop": "10.61.0.9"}]
    assert cloud.change("router", router, routes=routes).refused(400, "InvalidRoutes")
    cloud.interface("add", router, subnet_id=subnet["id"])
    assert cloud.change("router", router, routes=routes).content["routes"] == routes
    removal = cloud.interface("remove", router, subnet_id=subnet["id"])
    assert removal.refused(409, "RouterInterfaceInUseByRoute")


def test_a_floating_ip_needs_a_router_and_then_holds_it(cloud):
    subnet = cloud.subnet()
    port = cloud.port(subnet)
    fields = {"floating_network_id": cloud.public, "port_id": port["id"]}
    assert cloud.post("floatingip", **fields).refused(404, "ExternalGatewayForFloatingIPNotFound")
    router = cloud.router(subnet)
    ip = cloud.make("floatingip", **fields)
    assert ip["router_id"] == router["id"]
    assert ip["fixed_ip_address"] == port["fixed_ips"][0]["ip_address"]
    assert cloud.post("floatingip", **fields).refused(409, "FloatingIPPortAlreadyAssociated")
    removal = cloud.interface("remove", router, subnet_id=subnet["id"])
    assert removal.refused(409, "RouterInterfaceInUseByFloatingIP")
    for fixed_ips in ([], [{"subnet_id": subnet["id"]}]):
        assert cloud.change("port", port, fixed_ips=fixed_ips).refused(400, "a floating ip")
    assert cloud.change("port", port, fixed_ips=port["fixed_ips"]).status == 200
    clearing = cloud.change("router", router, external_gateway_info={})
    assert clearing.refused(409, "RouterExternalGatewayInUseByFloatingIp")
    assert cloud.neutron.delete(f"/ports/{port['id']}").status == 204
    freed = cloud.read("floatingip", ip)
    assert (freed["port_id"], freed["fixed_ip_address"], freed["router_id"]) == (None, None, None)


def test_a_floating_ip_moves_between_addresses(cloud):
    subnet = cloud.subnet()
    cloud.router(subnet)
    one = cloud.port(subnet, fixed_ips=[{"ip_address": "10.61.0.7"}])
    two = cloud.port(subnet, fixed_ips=[{"ip_address": "10.61.0.8"}, {"ip_address": "10.61.0.9"}])
    ip = cloud.make("floatingip", floating_network_id=cloud.public, port_id=one["id"])

    def move(**fields):
        return cloud.change("floatingip", ip, **fields)

    assert move(port_id=two["id"]).refused(400, "multiple fixed IPv4 addresses")
    assert move(port_id=two["id"], fixed_ip_address="10.61.0.7").refused(400, "does not have")
    assert move(port_id=two["id"], fixed_ip_address="10.61.0.9").content["port_id"] == two["id"]
    assert move(description="new").refused(400, "multiple fixed IPv4 addresses")
    assert move(port_id=one["id"]).status == 200
    assert move(description="new").content["port_id"] == one["id"]
    assert move(port_id=None).content["fixed_ip_address"] is None


def test_a_bad_floating_ip_is_refused(cloud):
    internal = cloud.post("floatingip", floating_network_id=cloud.subnet()["network_id"])
    assert internal.refused(400, "not a valid external network")
    public = {"floating_network_id": cloud.public}
    chosen = cloud.post("floatingip", **public, floating_ip_address="203.0.113.77")
    assert chosen.refused(403, "floating_ip_address")
    portless = cloud.post("floatingip", **public, fixed_ip_address="10.61.0.9")
    assert portless.refused(400, "without a port_id")
