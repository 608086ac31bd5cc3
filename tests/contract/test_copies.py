"""What suspending, saving and restoring servers and volumes rely on."""

import pytest

from tests.contract.cloud import unique


def act(cloud, volume, action, **body):
    return cloud.cinder.post(f"/volumes/{volume['id']}/action", {action: body})


def test_a_suspended_server_can_only_be_labelled_and_resumed(cloud):
    server, volume = cloud.server(), cloud.volume()
    assert cloud.act(server, "resume").refused(409, "vm_state active")
    assert cloud.act(server, "suspend").status == 202
    cloud.wait_server(server, "SUSPENDED")
    for action, body in [
        ("suspend", None),
        ("os-stop", None),
        ("rebuild", {"imageRef": cloud.image}),
        ("resize", {"flavorRef": cloud.other_flavor}),
    ]:
        assert cloud.act(server, action, body).refused(409, "vm_state suspended")
    assert cloud.attach(server, volume).refused(409, "vm_state suspended")
    path = f"/servers/{server['id']}/metadata"
    assert cloud.nova.post(path, {"metadata": {"a": "b"}}).status == 200
    assert cloud.act(server, "resume").status == 202
    cloud.wait_server(server, "ACTIVE")


def test_a_stopped_server_cannot_be_suspended_but_swaps_volumes(cloud):
    server, volume = cloud.server(), cloud.volume()
    assert cloud.act(server, "os-stop").status == 202
    cloud.wait_server(server, "SHUTOFF")
    assert cloud.act(server, "suspend").refused(409, "vm_state stopped")
    path = f"/servers/{server['id']}/os-volume_attachments"
    kept = {"device": "/dev/sdd", "delete_on_termination": True}
    request = {"volumeAttachment": {"volumeId": volume["id"], **kept}}
    assert cloud.nova.post(path, request).status == 200
    cloud.wait_volume(volume, "in-use")
    assert kept.items() <= cloud.nova.get(f"{path}/{volume['id']}").content.items()
    assert cloud.detach(server, volume).status == 202
    cloud.wait_volume(volume, "available")


def test_a_server_s_image_is_found_by_name_from_the_start(cloud):
    server, name = cloud.server(), unique()
    image_id = cloud.act(server, "createImage", {"name": name}).json["image_id"]
    cloud.remove_later("/images", image_id)
    (image,) = cloud.glance.get("/images", {"name": name}).json["images"]
    assert (image["id"], image["owner"]) == (image_id, server["tenant_id"])


def test_a_root_volume_is_cloned_but_not_uploaded_and_is_rewritten_by_a_rebuild(cloud):
    root = cloud.volume(imageRef=cloud.image)
    server = cloud.wait_server(cloud.boot_from(root).content, "ACTIVE")
    (attached,) = cloud.nova.get(f"/servers/{server['id']}/os-volume_attachments").content
    assert attached["device"].endswith("da")
    upload = act(cloud, root, "os-volume_upload_image", image_name=unique(), force=True)
    assert upload.refused(400, "status must be available")
    assert cloud.volume(size=None, source_volid=root["id"])["bootable"] == "true"

    other = {"image_id": "11111111-2222-4333-8444-555555555555"}
    assert act(cloud, root, "os-set_image_metadata", metadata=other).status == 200
    rebuild = {"imageRef": cloud.image}
    assert cloud.act(server, "rebuild", rebuild, version="2.92").refused(400, "different image")
    assert cloud.act(server, "rebuild", rebuild, version="2.93").status == 202
    cloud.wait_server(server, "ACTIVE")
    assert cloud.read("volume", root)["volume_image_metadata"]["image_id"] == cloud.image


def test_an_upload_holds_its_volume_and_names_its_image_at_once(cloud):
    volume, name = cloud.volume(), unique()
    reply = act(cloud, volume, "os-volume_upload_image", image_name=name)
    cloud.remove_later("/images", reply.content["image_id"])
    assert (reply.status, reply.content["status"]) == (202, "uploading")
    assert reply.content["image_name"] == name
    cloud.wait_volume(volume, "available")


def test_without_a_backup_service_a_backup_fails_and_cannot_be_deleted(cloud):
    if not cloud.wire.real:
        cloud.wire.box.configure(backups=False)
    # Such a record stays for good, so one from an earlier run is used again.
    found = cloud.cinder.ids("/backups", {"status": "error"})
    if not found:
        request = {"backup": {"volume_id": cloud.volume()["id"], "name": unique()}}
        found = [cloud.cinder.post("/backups", request).content["id"]]
    path = f"/backups/{found[0]}"
    backup = cloud.wait(cloud.cinder, path, lambda backup: backup["status"] != "creating")
    if backup["status"] == "available":
        cloud.cinder.delete(path)
        pytest.skip("this cloud has a backup service")
    assert backup["fail_reason"] == "Service not found for creating backup."
    assert cloud.cinder.delete(path).refused(404, "Service cinder-backup could not be found")
    assert cloud.cinder.get(path).content["status"] == "error"
