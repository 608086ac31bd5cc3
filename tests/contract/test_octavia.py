"""What Hotplate and the sandbox rely on in Octavia."""

import pytest

from tests.contract.cloud import MISSING, unique

ROUND_ROBIN = {"protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
MEMBER = {"address": "10.61.0.9", "protocol_port": 80}
_ENVELOPES = {"l7policies": "l7policy"}


class Balancer:
    """An active balancer. Its parts are known by their paths."""

    def __init__(self, cloud):
        self.cloud, self.api = cloud, cloud.service("load-balancer", "/v2")
        self.subnet = cloud.subnet()
        self.first = self.post("loadbalancers", vip_subnet_id=self.subnet["id"]).content
        self.id = self.first["id"]
        self.path = f"loadbalancers/{self.id}"
        cloud.afterwards(self.remove)
        assert self.settled()["provisioning_status"] == "ACTIVE"

    def post(self, path, **fields):
        return self.api.post(f"/lbaas/{path}", _wrapped(path.split("/")[-1], fields))

    def put(self, path, **fields):
        return self.api.put(f"/lbaas/{path}", _wrapped(path.split("/")[-2], fields))

    def get(self, path, query=None):
        return self.api.get(f"/lbaas/{path}", query)

    def delete(self, path, query=None):
        return self.api.delete(f"/lbaas/{path}", query)

    def add(self, path, **fields):
        made = self.post(path, **fields).content
        self.settled()
        return f"{path}/{made['id']}"

    def change(self, path, **fields):
        assert self.put(path, **fields).status == 200
        self.settled()
        return self.get(path).content

    def listen(self, **fields):
        given = {"loadbalancer_id": self.id, "protocol": "HTTP", "protocol_port": 80, **fields}
        return self.post("listeners", **given)

    def listener(self, **fields):
        made = self.listen(**fields).content
        self.settled()
        return made["id"]

    def break_(self, path):
        """The lab fails a change to this name. Other clouds cannot be made to."""
        wire = self.cloud.wire
        if not wire.real:
            wire.box.configure(failing=True)
        if self.change(path, name="lab-failing")["provisioning_status"] != "ERROR":
            pytest.skip("needs the lab's amphora driver")
        if not wire.real:
            wire.box.configure(failing=False)

    def settled(self):
        def is_settled(found):
            return not (found and found["provisioning_status"].startswith("PENDING"))

        return self.cloud.wait(self.api, f"/lbaas/{self.path}", is_settled)

    def remove(self):
        if self.settled():
            assert self.delete(self.path, {"cascade": "true"}).status == 204
            assert self.settled() is None


def _wrapped(collection, fields):
    return {_ENVELOPES.get(collection, collection.removesuffix("s")): fields}


def id_of(path):
    return path.rpartition("/")[2]


@pytest.fixture
def lb(cloud):
    return Balancer(cloud)


def test_a_balancer_has_a_port_that_takes_a_floating_ip_and_goes_with_it(cloud, lb, other):
    assert lb.first["provisioning_status"] == "PENDING_CREATE"
    port = cloud.read("port", {"id": lb.first["vip_port_id"]})
    assert (port["device_owner"], port["device_id"]) == ("Octavia", f"lb-{lb.id}")
    assert port["fixed_ips"][0]["ip_address"] == lb.first["vip_address"]
    assert cloud.neutron.delete(f"/subnets/{lb.subnet['id']}").status == 409
    assert other.service("load-balancer", "/v2").get(f"/lbaas/{lb.path}").status == 403
    cloud.router(lb.subnet)
    floating_ip = cloud.make("floatingip", floating_network_id=cloud.public, port_id=port["id"])

    assert lb.delete(lb.path).status == 204
    assert lb.settled() is None
    assert cloud.read("floatingip", floating_ip)["port_id"] is None
    assert lb.delete(lb.path).status == 404


def test_refusals_of_a_balancer(cloud, lb):
    def refusal(**fields):
        return lb.post("loadbalancers", **{"vip_subnet_id": lb.subnet["id"], **fields})

    open_network = cloud.make("network", port_security_enabled=False)
    unsecured = cloud.subnet(network_id=open_network["id"])
    assert refusal(vip_subnet_id=MISSING).refused(400, "not found")
    assert refusal(provider="haproxy").refused(400, "not enabled")
    assert refusal(flavor_id=MISSING).refused(400, "Invalid flavor_id")
    assert refusal(vip_address=lb.first["vip_address"]).refused(409, "already in use")
    assert refusal(vip_address="192.0.2.1").refused(500, "Provider 'amphora' reports error")
    assert refusal(vip_subnet_id=unsecured["id"]).refused(500, "Provider 'amphora' reports error")
    assert [
        one["id"]
        for one in lb.get("loadbalancers").content
        if one["vip_subnet_id"] == lb.subnet["id"]
    ] == [lb.id]


def test_one_write_at_a_time(lb):
    made = lb.listen().content
    refused = lb.listen(protocol_port=81), lb.put(lb.path, name="x")
    if lb.get(lb.path).content["provisioning_status"] != "PENDING_UPDATE" and lb.cloud.wire.real:
        pytest.skip("the listener was ready too soon")
    assert made["provisioning_status"] == "PENDING_CREATE"
    assert refused[0].refused(409, f"{lb.id} is immutable")
    assert refused[1].refused(409, "Invalid state PENDING_UPDATE")
    assert lb.settled()["listeners"] == [{"id": made["id"]}]
    assert lb.delete(lb.path).refused(400, "it has children")


def test_what_must_be_unique_and_what_goes_along(lb):
    marker = unique()
    listener = lb.listener(description=marker, allowed_cidrs=["192.0.2.9/24"])
    assert lb.get(f"listeners/{listener}").content["allowed_cidrs"] == ["192.0.2.0/24"]
    assert lb.api.ids("/lbaas/listeners", {"description": marker}) == [listener]
    assert lb.api.ids("/lbaas/listeners", {"load_balancer_id": lb.id}) == [listener]
    assert lb.listen(protocol="TCP").refused(409, "already using protocol")
    assert lb.listen(protocol="TERMINATED_HTTPS", protocol_port=443).refused(400, "certificate")

    on_listener = {"listener_id": listener, **ROUND_ROBIN}
    assert lb.post("pools", **on_listener | {"protocol": "TCP"}).refused(400, "pool protocol")
    assert lb.post("pools", **on_listener | {"lb_algorithm": "SOURCE_IP_PORT"}).status == 501
    pool = lb.add("pools", **on_listener)
    assert lb.post("pools", **on_listener).refused(409, "already has a default pool")

    member = lb.add(f"{pool}/members", name=marker, **MEMBER)
    assert lb.api.ids(f"/lbaas/{pool}/members", {"name": marker}) == [id_of(member)]
    assert lb.post(f"{pool}/members", **MEMBER).refused(409, "already using ip")
    check = {"pool_id": id_of(pool), "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1}
    assert lb.post("healthmonitors", url_path="/", **check).refused(400, "not a valid option")
    monitor = lb.add("healthmonitors", **check)
    assert lb.post("healthmonitors", **check).refused(409, "already has a health monitor")

    assert lb.delete(pool).status == 204
    lb.settled()
    assert [lb.get(path).status for path in (member, f"{pool}/members", monitor)] == [404] * 3
    assert lb.get(f"listeners/{listener}").content["default_pool_id"] is None


def test_policies_close_gaps_and_hold_their_pool(lb):
    listener, marker = lb.listener(), unique()
    pool = lb.add("pools", loadbalancer_id=lb.id, **ROUND_ROBIN)
    divert = {"action": "REDIRECT_TO_POOL", "redirect_pool_id": id_of(pool)}
    tenth = lb.add("l7policies", listener_id=listener, position=10, **divert)
    fifth = lb.add("l7policies", listener_id=listener, position=5, action="REJECT")
    assert [lb.get(one).content["position"] for one in (tenth, fifth)] == [1, 2]
    assert lb.change(fifth, position=1)["position"] == 1
    assert lb.get(tenth).content["position"] == 2
    assert lb.api.ids("/lbaas/l7policies", {"redirect_pool_id": id_of(pool)}) == [id_of(tenth)]
    assert lb.delete(pool).refused(409, "in use by L7 policy")
    assert lb.put(tenth, action="REDIRECT_TO_POOL").refused(400, "must not be None")
    assert lb.change(tenth, action="REJECT")["redirect_pool_id"] is None

    test = {"compare_type": "EQUAL_TO", "value": "a"}
    assert lb.post(f"{tenth}/rules", type="HEADER", **test).refused(400, "requires a key")
    rule = lb.add(f"{tenth}/rules", type="PATH", tags=[marker], **test)
    assert lb.get(rule).content["tags"] == [marker]
    assert lb.delete(f"listeners/{listener}").status == 204
    lb.settled()
    assert [lb.get(path).status for path in (tenth, rule, pool)] == [404, 404, 200]


def test_what_is_inside_something_in_error_goes_only_with_it(lb):
    listener = lb.listener()
    pool = lb.add("pools", listener_id=listener, **ROUND_ROBIN)
    member = lb.add(f"{pool}/members", **MEMBER)
    lb.break_(pool)
    assert lb.settled()["provisioning_status"] == "ACTIVE"
    assert lb.delete(member).refused(409, f"Pool {id_of(pool)} is immutable")
    assert lb.delete(pool).status == 204
    lb.settled()

    lb.break_(lb.path)
    assert lb.delete(f"listeners/{listener}").refused(409, "is immutable")
    assert lb.put(lb.path, name="x").refused(409, "Invalid state ERROR")
    assert lb.delete(lb.path).refused(400, "it has children")
    lb.remove()
    assert lb.get(f"listeners/{listener}").status == 404
