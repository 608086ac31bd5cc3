"""What the contract suite cannot cover: administration, and services that the lab lacks."""

import pytest

from tests.contract.cloud import PUBLIC_KEY


def test_a_backup_is_restored_into_a_new_volume_or_an_old_one(cloud):
    source = cloud.volume(size=2, imageRef=cloud.image)
    backup = cloud.cinder.post("/backups", {"backup": {"volume_id": source["id"]}}).content
    path = f"/backups/{backup['id']}"

    def restore(**fields):
        return cloud.cinder.post(f"{path}/restore", {"restore": fields})

    assert cloud.read("volume", source)["status"] == "backing-up"
    assert restore().refused(400, "must be available")
    cloud.wait(cloud.cinder, path, lambda x: x["status"] == "available")
    assert cloud.cinder.ids("/backups/detail", {"volume_id": source["id"]}) == [backup["id"]]
    assert restore(volume_id=cloud.volume()["id"]).refused(400, "too small")
    for target in ({}, {"volume_id": cloud.volume(size=2)["id"]}):
        volume = {"id": restore(**target).content["volume_id"]}
        assert cloud.read("volume", volume)["status"] == "restoring-backup"
        assert cloud.wait_volume(volume, "available")["bootable"] == "true"
    assert cloud.volume(size=None, backup_id=backup["id"])["size"] == 2
    assert cloud.cinder.delete(path).status == 202
    cloud.wait_gone(cloud.cinder, path)


def test_a_volume_in_use_is_backed_up_only_by_force(cloud):
    volume = cloud.volume()
    cloud.attach(cloud.server(), volume)
    cloud.wait_volume(volume, "in-use")
    body = {"volume_id": volume["id"]}
    assert cloud.cinder.post("/backups", {"backup": body}).refused(400, "force")
    assert cloud.cinder.post("/backups", {"backup": body | {"force": True}}).status == 202
    cloud.wait_volume(volume, "in-use")


def test_a_volume_retyped_to_multiattach_serves_two_servers(cloud):
    volume, servers = cloud.volume(), [cloud.server(), cloud.server()]
    cloud.cinder.post(f"/volumes/{volume['id']}/action", {"os-retype": {"new_type": "multiattach"}})
    assert cloud.wait_volume(volume, "available")["volume_type"] == "multiattach"
    assert cloud.attach(servers[0], volume, version="2.59").refused(400, "2.60")
    for server in servers:
        assert cloud.attach(server, volume).status == 200
        cloud.wait_volume(volume, "in-use")
    cloud.destroy(servers[0])
    (left,) = cloud.wait_volume(volume, "in-use")["attachments"]
    assert left["server_id"] == servers[1]["id"]


def test_a_flavor_too_big_for_any_host_fails_a_build_and_undoes_a_resize(cloud, admin):
    body = {"flavor": {"name": "huge", "ram": 10**7, "vcpus": 1, "disk": 1}}
    assert cloud.nova.post("/flavors", body).status == 403
    huge = admin.nova.post("/flavors", body).content["id"]
    failed = cloud.wait_server(cloud.boot(flavorRef=huge).content, "ERROR")
    assert "No valid host" in failed["fault"]["message"]
    server = cloud.server()
    assert cloud.act(server, "resize", {"flavorRef": huge}).status == 202
    assert cloud.wait_server(server, "ACTIVE")["flavor"] == server["flavor"]
    action = cloud.nova.get(f"/servers/{server['id']}/os-instance-actions").content[0]
    assert (action["action"], action["message"]) == ("resize", "Error")


def test_a_rebuild_can_be_made_to_fail_and_then_to_heal(cloud):
    server = cloud.server()
    for metadata, status in (({"lab_fail": "1"}, "ERROR"), ({}, "ACTIVE")):
        cloud.act(server, "rebuild", {"imageRef": cloud.image, "metadata": metadata})
        assert cloud.wait_server(server, status)["metadata"] == metadata


def test_hints_place_a_server_with_or_away_from_another(cloud):
    first = cloud.server()
    for _ in range(4):
        assert cloud.server(hints={"same_host": first["id"]})["hostId"] == first["hostId"]
        assert cloud.server(hints={"different_host": [first["id"]]})["hostId"] != first["hostId"]


def test_an_administrator_makes_a_key_pair_for_a_user(cloud, admin):
    (user_id,) = admin.keystone.ids("/users", {"name": "demo"})
    pair = {"name": "given", "public_key": PUBLIC_KEY, "user_id": user_id}
    admin.nova.post("/os-keypairs", {"keypair": pair})
    assert cloud.nova.get("/os-keypairs/given").status == 200
    assert admin.nova.get("/os-keypairs/given").status == 404
    assert admin.nova.delete("/os-keypairs/given", {"user_id": user_id}).status == 204


def test_dns_names_are_checked_and_assigned(cloud):
    assert cloud.post("network", dns_domain="example.org").refused(400, "FQDN")
    assert cloud.make("network", dns_domain="example.org.")["dns_domain"] == "example.org."
    port = cloud.port(cloud.subnet(), dns_name="web")
    assert port["dns_assignment"][0]["hostname"] == "web"
    assert cloud.change("port", port, dns_name="not a name").status == 400
    named = {"floating_network_id": cloud.public, "dns_name": "web"}
    assert cloud.post("floatingip", **named).refused(400, "dns_domain")
    assert cloud.make("floatingip", **named, dns_domain="example.org.")["dns_name"] == "web"


def test_a_shared_qos_policy_can_be_named_and_is_then_held(cloud, admin):
    policy = admin.neutron.post("/qos/policies", {"policy": {"name": "slow", "shared": True}})
    (id_,) = cloud.neutron.ids("/qos/policies", {"name": "slow"})
    network = cloud.make("network", qos_policy_id=policy.content["id"])
    assert cloud.make("port", network_id=network["id"])["qos_network_policy_id"] == id_
    assert admin.neutron.delete(f"/qos/policies/{id_}").refused(409, "QosPolicyInUse")


def test_a_subnet_can_be_put_on_a_segment(admin):
    network = admin.make("network")
    (segment_id,) = admin.neutron.ids("/segments", {"network_id": network["id"]})
    assert admin.subnet(network_id=network["id"], segment_id=segment_id)["segment_id"] == segment_id
    assert admin.neutron.delete(f"/segments/{segment_id}").refused(409, "SegmentInUse")


def test_a_shared_network_takes_a_members_ports_but_not_their_addresses(cloud, admin):
    subnet = admin.subnet()
    admin.change("network", {"id": subnet["network_id"]}, shared=True)
    assert cloud.read("subnet", subnet)["cidr"] == subnet["cidr"]
    port = cloud.port(subnet)
    assert cloud.change("port", port, fixed_ips=[{"ip_address": "10.61.0.9"}]).status == 403


def test_an_administrator_chooses_external_addresses(admin):
    info = {"network_id": admin.public, "enable_snat": False}
    info["external_fixed_ips"] = [{"ip_address": "203.0.113.9"}]
    router = admin.make("router", external_gateway_info=info, ha=True)
    assert router["external_gateway_info"]["external_fixed_ips"][0]["ip_address"] == "203.0.113.9"
    assert not router["external_gateway_info"]["enable_snat"]
    again = admin.change("router", router, external_gateway_info={"network_id": admin.public})
    assert again.content["external_gateway_info"]["enable_snat"]
    same = {"floating_network_id": admin.public, "floating_ip_address": "203.0.113.9"}
    assert admin.post("floatingip", **same).refused(409, "IpAddressAlreadyAllocated")


@pytest.mark.parametrize(
    ("kind", "thing", "second"), [("DHCP", "network", 201), ("L3", "router", 409)]
)
def test_an_administrator_schedules_to_agents(admin, kind, thing, second):
    one, two = admin.neutron.ids("/agents", {"agent_type": f"{kind} agent"})
    id_, word = admin.make(thing)["id"], kind.lower()
    body = {f"{thing}_id": id_}
    assert admin.neutron.post(f"/agents/{one}/{word}-{thing}s", body).status == 201
    assert admin.neutron.ids(f"/{thing}s/{id_}/{word}-agents") == [one]
    assert admin.neutron.post(f"/agents/{two}/{word}-{thing}s", body).status == second
    assert admin.neutron.delete(f"/agents/{one}/{word}-{thing}s/{id_}").status == 204
    assert admin.neutron.ids(f"/agents/{one}/{word}-{thing}s") == []


def test_a_member_cannot_harm_what_others_rely_on(cloud):
    (default,) = cloud.neutron.get("/security-groups").content
    assert cloud.neutron.delete(f"/security-groups/{default['id']}").refused(409, "RemoveDefault")
    assert cloud.change("security_group", default, name="mine").refused(409, "UpdateDefault")
    assert cloud.glance.delete(f"/images/{cloud.image}").status == 403
    subnet = cloud.post("subnet", network_id=cloud.public, cidr="10.61.0.0/24", ip_version=4)
    assert subnet.refused(403, "create_subnet")


def test_a_project_without_networks_cannot_have_one_chosen(other):
    assert other.boot(networks="auto").refused(400, "Unable to automatically allocate")
    assert other.server(networks=None, version="2.36")["addresses"] == {}


def test_a_root_volume_takes_another_image_only_from_2_93(cloud):
    volume = cloud.volume(imageRef=cloud.image)
    image_id = cloud.act(cloud.server(), "createImage", {"name": "second"}).content
    assert cloud.boot(imageRef=image_id).refused(400, "not active")
    server = cloud.wait_server(cloud.boot_from(volume).content, "ACTIVE")
    rebuild = {"imageRef": image_id}
    assert cloud.act(server, "rebuild", rebuild, version="2.92").refused(400, "different image")
    assert cloud.act(server, "rebuild", rebuild, version="2.93").status == 202
    assert cloud.read("volume", volume)["volume_image_metadata"]["image_id"] == image_id


def test_a_volume_type_goes_only_when_no_volume_has_it(cloud, admin):
    id_ = admin.cinder.post("/types", {"volume_type": {"name": "gold"}}).content["id"]
    volume = cloud.volume(volume_type="gold")
    assert cloud.cinder.delete(f"/types/{id_}").status == 403
    assert admin.cinder.delete(f"/types/{id_}").refused(400, "in use")
    cloud.cinder.delete(f"/volumes/{volume['id']}")
    cloud.wait_gone(cloud.cinder, f"/volumes/{volume['id']}")
    assert [admin.cinder.delete(f"/types/{id_}").status for _ in range(2)] == [202, 404]


def test_what_glance_notes_of_an_import_cannot_be_removed(cloud):
    image = cloud.glance.post("/images", {"disk_format": "raw", "container_format": "bare"}).json
    path, method = f"/images/{image['id']}", {"name": "web-download", "uri": "http://x.invalid/a"}
    assert cloud.glance.post(f"{path}/import", {"method": method}).status == 202
    removal = cloud.glance.patch(
        path,
        [{"op": "remove", "path": "/os_glance_import_task"}],
        headers={"Content-Type": "application/openstack-images-v2.1-json-patch"},
    )
    cloud.wait(cloud.glance, path, lambda found: cloud.glance.get(path).json["status"] == "active")
    assert removal.refused(403, "os_glance_import_task")
