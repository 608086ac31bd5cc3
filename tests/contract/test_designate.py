"""What Hotplate and the sandbox rely on in Designate."""

import pytest

from tests.contract.cloud import unique


class Dns:
    def __init__(self, cloud):
        self.cloud, self.api = cloud, cloud.service("dns", "/v2")

    def post_zone(self, name, **fields):
        reply = self.api.post("/zones", {"name": name, "email": "a@example.org", **fields})
        if reply.status == 202:
            self.cloud.afterwards(self.remove, f"/zones/{reply.json['id']}")
        return reply

    def zone(self, name=None, **fields):
        made = self.post_zone(name or f"{unique()}.example.", **fields).json
        assert (made["status"], made["action"]) == ("PENDING", "CREATE")
        return self.settled(f"/zones/{made['id']}")

    def post_set(self, zone, label, type_, *records, **fields):
        body = {"name": label + zone["name"], "type": type_, "records": records, **fields}
        return self.api.post(f"/zones/{zone['id']}/recordsets", body)

    def settled(self, path):
        for _ in range(600):
            reply = self.api.get(path)
            if reply.status == 404 or reply.json["status"] != "PENDING":
                return None if reply.status == 404 else reply.json
            self.cloud.wire.sleep(self.cloud.wire.poll_s)
        raise AssertionError(f"{path} stays PENDING")

    def remove(self, path):
        assert self.api.delete(path).status in (202, 404)
        assert self.settled(path) is None


@pytest.fixture
def dns(cloud):
    return Dns(cloud)


def test_a_zone_is_found_by_its_description_and_changed(dns):
    marker = unique()
    zone = dns.zone(description=marker)
    path = f"/zones/{zone['id']}"
    assert (zone["status"], zone["ttl"], zone["masters"]) == ("ACTIVE", 3600, [])
    assert dns.api.get("/zones", {"description": marker}).json["zones"][0]["id"] == zone["id"]
    assert dns.api.get("/zones", {"description": unique()}).json["zones"] == []

    assert dns.api.patch(path, {"description": "", "ttl": 60}).json["status"] == "PENDING"
    changed = dns.settled(path)
    assert (changed["description"], changed["ttl"]) == ("", 60)
    assert changed["serial"] > zone["serial"]
    assert dns.api.patch(path, {"name": "other.example."}).refused(400, "invalid_object")
    own = dns.api.get(f"{path}/recordsets").json["recordsets"]
    assert sorted(one["type"] for one in own) == ["NS", "SOA"]
    assert [dns.api.delete(f"{path}/recordsets/{one['id']}").status for one in own] == [400, 400]


def test_a_zones_name_is_full_unique_and_guards_what_is_below(dns, other):
    zone = dns.zone()
    name, path, stranger = zone["name"], f"/zones/{zone['id']}", Dns(other)
    assert dns.post_zone(name.rstrip(".")).refused(400, "invalid_object")
    assert dns.post_zone("example.").refused(400, "invalid_zone_name")
    assert dns.post_zone(name.upper()).refused(409, "duplicate_zone")
    assert dns.post_zone(f"a.{name}", type="SECONDARY").refused(400, "invalid_object")
    assert stranger.post_zone(f"a.{name}").status == 403
    assert stranger.api.get(path).refused(404, "zone_not_found")

    below = dns.zone(f"a.{name}")
    assert dns.api.get("/zones", {"name": f"*.{name}"}).json["zones"][0]["id"] == below["id"]
    assert dns.api.delete(path).refused(400, "subzones")


def test_a_record_set_is_checked_changed_and_goes_at_once(dns):
    zone = dns.zone()
    made = dns.post_set(zone, "www.", "A", "192.0.2.1", ttl=60, description="blue").json
    every = f"/zones/{zone['id']}/recordsets"
    path = f"{every}/{made['id']}"
    assert (made["status"], dns.settled(path)["status"]) == ("PENDING", "ACTIVE")
    assert len(dns.api.get(every, {"description": "blue"}).json["recordsets"]) == 1
    assert made["id"] in [one["id"] for one in dns.api.get("/recordsets").json["recordsets"]]

    assert dns.post_set(zone, "www.", "A", "192.0.2.2").refused(409, "duplicate_recordset")
    assert dns.post_set(zone, "www.", "CNAME", "example.org.").refused(400, "share a name")
    assert dns.post_set(zone, "", "CNAME", "example.org.").refused(400, "apex")
    assert dns.post_set(zone, "x", "A", "192.0.2.2").refused(400, "not contained")
    assert dns.post_set(zone, "a.", "CNAME", "a.example.", "b.example.").refused(400, "more than 1")
    for type_, record in (("A", "::1"), ("MX", "a.example."), ("CNAME", "a"), ("TXT", "a b")):
        assert dns.post_set(zone, "a.", type_, record).refused(400, "invalid_object"), type_

    assert dns.api.put(path, {"ttl": None}).status == 202
    assert [dns.settled(path)[field] for field in ("ttl", "records")] == [None, ["192.0.2.1"]]
    assert dns.api.delete(path).status == 202
    assert dns.api.get(path).refused(404, "recordset_not_found")
