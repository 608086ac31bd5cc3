"""`POST /sandbox/invent`."""

from ipaddress import ip_network

import pytest

from tests.contract.cloud import MISSING

KINDS = ["glance.image", "nova.flavor", "nova.keypair", "neutron.network"]
MORE = [
    "neutron.subnet",
    "neutron.port",
    "neutron.router",
    "neutron.security_group",
    "cinder.volume",
    "cinder.vtype",
]


def invent(cloud, kind, name, token=None):
    headers = {"X-Auth-Token": token or cloud.wire.token}
    body = {"kind": kind, "name": name}
    return cloud.wire.send("POST", "http://sandbox.invalid/sandbox/invent", headers, body)


def test_a_server_boots_from_nothing_but_inventions(cloud):
    assert cloud.boot(flavorRef="mine").status == 400
    image, flavor, key, network = (invent(cloud, kind, "mine").content for kind in KINDS)
    server = cloud.server(
        imageRef=image, flavorRef=flavor, key_name=key, networks=[{"uuid": network}]
    )
    assert server["flavor"]["original_name"] == server["key_name"] == "mine"
    assert list(server["addresses"]) == ["mine"]
    assert cloud.glance.ids("/images", {"name": "mine"}) == [image]


@pytest.mark.parametrize("kind", KINDS + MORE)
def test_inventing_twice_gives_the_same_thing(cloud, kind):
    first, second = (
        invent(cloud, kind, "a name/with ünusual.parts"),
        invent(cloud, kind, "a name/with ünusual.parts"),
    )
    assert (first.status, first.content) == (201, second.content)


@pytest.mark.parametrize("kind", KINDS + MORE)
def test_a_name_that_looks_like_an_id_becomes_the_id(cloud, kind):
    assert [invent(cloud, kind, MISSING).content for _ in range(2)] == [MISSING, MISSING]


def test_what_exists_is_not_invented_again(cloud):
    assert invent(cloud, "glance.image", "cirros").content == cloud.image
    assert invent(cloud, "neutron.network", "public").content == cloud.public


def test_an_invented_network_serves_as_a_gateway_and_for_floating_ips(cloud):
    outside = invent(cloud, "neutron.network", "ext-net").content
    subnet = cloud.subnet()
    router = cloud.make("router", external_gateway_info={"network_id": outside})
    cloud.interface("add", router, subnet_id=subnet["id"])
    port = cloud.port(subnet)
    ip = cloud.make("floatingip", floating_network_id=outside, port_id=port["id"])
    assert ip["router_id"] == router["id"]
    assert cloud.neutron.ids("/ports", {"network_id": outside}) == []


def test_a_port_on_an_invented_network_needs_no_router_for_a_floating_ip(cloud):
    port = cloud.make("port", network_id=invent(cloud, "neutron.network", "inside").content)
    ip = cloud.make("floatingip", floating_network_id=cloud.public, port_id=port["id"])
    assert ip["fixed_ip_address"] == port["fixed_ips"][0]["ip_address"]


def test_the_private_network_needs_a_router_only_in_a_strict_sandbox(cloud):
    port = cloud.make("port", network_id=invent(cloud, "neutron.network", "private").content)
    asked = {"floating_network_id": cloud.public, "port_id": port["id"]}
    cloud.wire.box.configure(strict=True)
    assert cloud.post("floatingip", **asked).refused(404, "not reachable")
    cloud.wire.box.configure(strict=False)
    assert cloud.make("floatingip", **asked)["port_id"] == port["id"]


def test_an_invented_network_takes_any_address_once(cloud):
    network = invent(cloud, "neutron.network", "inside").content
    asked = {"network_id": network, "fixed_ips": [{"ip_address": "172.16.9.9"}]}
    assert cloud.make("port", **asked)["fixed_ips"][0]["ip_address"] == "172.16.9.9"
    assert cloud.post("port", **asked).status == 409
    assert cloud.post("port", **asked | {"network_id": cloud.subnet()["network_id"]}).status == 400


def test_invented_subnets_overlap_no_other(cloud):
    cloud.subnet("100.64.0.0/16")
    for name in ("one", "two"):
        invent(cloud, "neutron.network", name)
    cidrs = [ip_network(subnet["cidr"]) for subnet in cloud.neutron.get("/subnets").content]
    assert len(cidrs) == 5
    assert sum(one.overlaps(other) for one in cidrs for other in cidrs) == 5


def test_an_invented_network_disturbs_no_one(cloud, other):
    mine = invent(cloud, "neutron.network", "ext-net").content
    assert list(cloud.server(networks="auto")["addresses"]) == ["private"]
    assert other.neutron.ids("/networks", {"name": "ext-net"}) == []
    assert invent(other, "neutron.network", "ext-net").content != mine
    assert invent(other, "neutron.network", mine).refused(404, "another project")


def test_inventing_is_refused_with_its_reason(cloud):
    assert invent(cloud, "nova.server", "mine").refused(404, "cannot invent a nova.server")
    assert invent(cloud, "nova.flavor", "").refused(400, "name")
    assert invent(cloud, "nova.flavor", "mine", token="bad").status == 401
    cloud.wire.box.configure(strict=True)
    assert invent(cloud, "nova.flavor", "mine").refused(404, "strict")
    assert len(cloud.nova.ids("/flavors")) == 3
