"""Servers and their volumes."""

import json

from tests.contract.cloud import TASK, unique


def disks(cloud, server):
    return cloud.nova.get(f"/servers/{server['id']}/os-volume_attachments").content


def test_a_blank_volume_does_not_boot(cloud):
    assert cloud.boot_from(cloud.volume()).refused(400, "is not bootable")


def test_a_root_volume_changes_hands_only_when_its_server_has_gone(cloud):
    volume = cloud.volume(imageRef=cloud.image)
    old = cloud.boot_from(volume, True).content
    assert cloud.read("volume", volume)["status"] == "reserved"
    assert cloud.boot_from(volume).refused(400, "status must be available")
    assert cloud.wait_server(old, "ACTIVE")["image"] == ""
    assert cloud.act(old, "rebuild", {"imageRef": cloud.image}, version="2.92").status == 202
    cloud.wait_server(old, "ACTIVE")

    assert cloud.detach(old, volume).refused(400, "Cannot detach a root device volume")
    attachment_id = cloud.read("volume", volume)["attachments"][0]["attachment_id"]
    sidestep = cloud.cinder.delete(f"/attachments/{attachment_id}")
    assert sidestep.refused(409, "ConflictNovaUsingAttachment")
    for action, status in (("os-stop", "SHUTOFF"), ("shelve", "SHELVED_OFFLOADED")):
        cloud.act(old, action)
        cloud.wait_server(old, status)
        assert cloud.detach(old, volume).refused(400, "Cannot detach a root device volume")

    assert cloud.flip(old, volume, False, version="2.84").status == 400
    assert cloud.flip(old, volume, False, version="2.85").status == 202
    cloud.destroy(old)
    assert cloud.read("volume", volume)["status"] == "available"

    new = cloud.wait_server(cloud.boot_from(volume).content, "ACTIVE")
    assert cloud.act(new, "rebuild", {"imageRef": cloud.image}, version="2.93").status == 202
    cloud.wait_server(new, "ACTIVE")
    assert cloud.flip(new, volume, True).status == 202
    cloud.destroy(new)
    cloud.wait_gone(cloud.cinder, f"/volumes/{volume['id']}")


def test_an_aborted_build_deletes_a_root_volume_that_is_to_go_with_it(cloud):
    volume, failing = cloud.volume(imageRef=cloud.image), {"metadata": {"lab_fail": "1"}}
    kept = cloud.wait_server(cloud.boot_from(volume, False, **failing).content, "ERROR")
    assert "aborted" in kept["fault"]["message"]
    cloud.wait_volume(volume, "available")
    lost = cloud.wait_server(cloud.boot_from(volume, True, **failing).content, "ERROR")
    cloud.wait_gone(cloud.cinder, f"/volumes/{volume['id']}")
    assert cloud.read("server", lost)["status"] == "ERROR"
    assert cloud.nova.delete(f"/servers/{lost['id']}").status == 204
    cloud.wait_gone(cloud.nova, f"/servers/{lost['id']}")


def test_a_snapshot_saves_a_volume_from_going_with_its_server(cloud):
    volume = cloud.volume(imageRef=cloud.image)
    cloud.snapshot(volume)
    legacy = [{"device_name": "vda", "volume_id": volume["id"], "delete_on_termination": True}]
    server = cloud.server(imageRef=None, block_device_mapping=legacy)
    assert [disk["delete_on_termination"] for disk in disks(cloud, server)] == [True]
    cloud.destroy(server)
    cloud.wire.sleep(2)
    assert cloud.read("volume", volume)["status"] == "available"


def test_the_image_of_a_volume_backed_server_is_a_list_of_snapshots(cloud):
    volume = cloud.volume(imageRef=cloud.image)
    server = cloud.wait_server(cloud.boot_from(volume, True).content, "ACTIVE")
    image_id = cloud.act(server, "createImage", {"name": unique()}).content
    cloud.remove_later("/images", image_id)
    image = cloud.glance.get(f"/images/{image_id}").json
    (mapping,) = json.loads(image["block_device_mapping"])
    cloud.remove_later("/snapshots", mapping["snapshot_id"])
    assert (image["status"], mapping["boot_index"]) == ("active", 0)
    path = f"/snapshots/{mapping['snapshot_id']}"
    assert (
        cloud.wait(cloud.cinder, path, lambda x: x["status"] == "available")["volume_id"]
        == volume["id"]
    )
    (copy,) = cloud.server(imageRef=image_id)["os-extended-volumes:volumes_attached"]
    cloud.remove_later("/volumes", copy["id"])
    assert cloud.read("volume", copy)["snapshot_id"] == mapping["snapshot_id"]


def test_nova_makes_the_volumes_that_a_mapping_describes(cloud):
    common = {"destination_type": "volume", "volume_size": 1, "delete_on_termination": True}
    root = common | {"source_type": "image", "uuid": cloud.image, "boot_index": 0}
    blank = common | {"source_type": "blank", "boot_index": -1}
    server = cloud.server(imageRef=None, block_device_mapping_v2=[root, blank])
    volumes = [cloud.read("volume", x) for x in server["os-extended-volumes:volumes_attached"]]
    assert sorted((x["bootable"], x["status"]) for x in volumes) == [
        ("false", "in-use"),
        ("true", "in-use"),
    ]
    cloud.destroy(server)
    for volume in volumes:
        cloud.wait_gone(cloud.cinder, f"/volumes/{volume['id']}")


def test_a_data_volume_is_attached_extended_and_detached(cloud):
    server, volume = cloud.server(), cloud.volume()
    path = f"/volumes/{volume['id']}"
    assert cloud.detach(server, volume).status == 404
    reply = cloud.attach(server, volume)
    assert (reply.status, reply.content["volumeId"]) == (200, volume["id"])
    (attachment,) = cloud.wait_volume(volume, "in-use")["attachments"]
    assert attachment["server_id"] == server["id"]
    assert attachment["device"] == reply.content["device"]
    assert cloud.attach(server, volume).refused(400, "already attached")
    assert cloud.cinder.delete(path).refused(400, "Volume status must be available or error")
    snapshot = cloud.cinder.post(
        "/snapshots", {"snapshot": {"volume_id": volume["id"]}}, version="3.65"
    )
    assert snapshot.refused(400, "must be available")
    flag = {"os-update_readonly_flag": {"readonly": True}}
    assert cloud.cinder.post(f"{path}/action", flag).refused(400, "must be available")

    extend = {"os-extend": {"new_size": 2}}
    assert cloud.cinder.post(f"{path}/action", extend, version="3.41").status == 400
    assert cloud.cinder.post(f"{path}/action", extend, version="3.42").status == 202
    assert cloud.wait_volume(volume, "in-use")["size"] == 2

    assert cloud.detach(server, volume).status == 202
    assert cloud.wait_volume(volume, "available")["attachments"] == []
    cloud.wait(cloud.nova, f"/servers/{server['id']}/os-volume_attachments", lambda x: x == [])
    reply = cloud.attach(server, volume, version="2.104")
    assert (reply.status, reply.json) == (202, None)
    cloud.wait_volume(volume, "in-use")


def test_attaching_and_detaching_have_moments_in_between(cloud, sandbox_only):
    server, volume = cloud.server(), cloud.volume()
    cloud.attach(server, volume)
    assert cloud.detach(server, volume).refused(400, "must be 'in-use'")
    cloud.wait_volume(volume, "in-use")
    cloud.detach(server, volume)
    cloud.wait_volume(volume, "available")
    assert [disk["volumeId"] for disk in disks(cloud, server)] == [volume["id"]]
    assert cloud.read("server", server)[TASK] is None
