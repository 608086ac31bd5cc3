"""Cinder by itself."""

import json

import pytest

from tests.contract.cloud import MISSING, unique

BUSY = "Volume status must be available or error"


def create(cloud, version=None, **fields):
    return cloud.cinder.post("/volumes", {"volume": {"size": 1, **fields}}, version=version)


def act(cloud, volume, action, **body):
    return cloud.cinder.post(f"/volumes/{volume['id']}/action", {action: body})


def test_a_volume_is_found_by_its_marker_from_the_start(cloud):
    marker = unique()
    reply = create(cloud, name=marker, metadata={"marker": marker, "other": "x"})
    assert (reply.status, reply.content["status"]) == (202, "creating")
    ids, by_metadata = [reply.content["id"]], {"metadata": json.dumps({"marker": marker})}
    assert cloud.cinder.ids("/volumes/detail", by_metadata) == ids
    assert cloud.cinder.ids("/volumes", {"name": marker}) == ids
    assert cloud.cinder.ids("/volumes", {"name": marker[:-1]}) == []
    cloud.wait_volume(reply.content, "available")
    assert cloud.cinder.ids("/volumes", by_metadata | {"updated_at": "gte:2001-01-01"}) == ids
    assert cloud.cinder.ids("/volumes", by_metadata | {"updated_at": "gte:2999-01-01"}) == []
    for unknown in ("description", "id", "changes-since"):
        query = {"name": marker, unknown: "2001-01-01"}
        assert cloud.cinder.get("/volumes", query).refused(400, "Invalid filters")
    for ignored in ("description", "id"):
        assert cloud.cinder.ids("/volumes", {"name": marker, ignored: "x"}, version="3.0") == ids


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"size": 0}, 400, "size"),
        ({"size": None}, 400, ""),
        ({"colour": "red"}, 400, "'colour' was unexpected"),
        ({"metadata": {"count": 1}}, 400, "not of type 'string'"),
        ({"multiattach": True}, 400, "multiattach parameter has been removed"),
        ({"availability_zone": "nowhere"}, 400, "Availability zone 'nowhere' is invalid"),
        ({"volume_type": "no-such-type"}, 404, "no-such-type could not be found"),
        ({"imageRef": MISSING}, 400, "Invalid image identifier"),
        ({"snapshot_id": MISSING}, 404, "could not be found"),
        ({"source_volid": MISSING}, 404, "could not be found"),
        ({"backup_id": MISSING}, 404, "could not be found"),
    ],
)
def test_a_bad_volume_is_refused(cloud, fields, status, words):
    assert create(cloud, **fields).refused(status, words)


def test_a_volume_can_be_deleted_straight_after_its_post(cloud):
    path = f"/volumes/{create(cloud).content['id']}"
    assert cloud.cinder.delete(path).status == 202
    cloud.wait_gone(cloud.cinder, path)
    assert cloud.cinder.delete(path).status == 404


def test_a_volume_that_is_being_deleted_refuses_another_delete(cloud, sandbox_only):
    path = f"/volumes/{cloud.volume()['id']}"
    cloud.cinder.delete(path)
    assert cloud.cinder.get(path).content["status"] == "deleting"
    assert cloud.cinder.delete(path).refused(400, BUSY)


def test_a_snapshot_holds_its_volume_unless_the_delete_cascades(cloud):
    volume = cloud.volume()
    snapshot, path = cloud.snapshot(volume), f"/volumes/{volume['id']}"
    assert cloud.cinder.ids("/snapshots", {"volume_id": volume["id"]}) == [snapshot["id"]]
    assert cloud.cinder.delete(path).refused(400, BUSY)
    assert cloud.cinder.delete(path, {"force": "true"}).status == 403
    assert cloud.cinder.delete(path, {"cascade": "true"}).status == 202
    cloud.wait_gone(cloud.cinder, path)
    assert cloud.cinder.delete(f"/snapshots/{snapshot['id']}").status == 404


def test_a_copy_has_the_size_and_the_image_of_its_source(cloud):
    source = cloud.volume(size=2, imageRef=cloud.image)
    for origin in ({"source_volid": source["id"]}, {"snapshot_id": cloud.snapshot(source)["id"]}):
        assert create(cloud, **origin).refused(400, "cannot be smaller")
        copy = cloud.volume(size=None, **origin)
        assert (copy["size"], copy["bootable"]) == (2, "true")
        assert copy["volume_image_metadata"]["image_id"] == cloud.image


def test_a_volume_changes_in_place(cloud):
    volume = cloud.volume(metadata={"a": "1", "b": "2"})
    path = f"/volumes/{volume['id']}"
    assert cloud.cinder.put(path, {"volume": {"name": "new"}}).content["name"] == "new"
    assert cloud.cinder.put(path, {"volume": {}}).status == 400
    assert create(cloud, source_volid=volume["id"], imageRef=cloud.image).status == 400
    assert act(cloud, volume, "os-extend", new_size=1).refused(400, "must be greater")
    assert act(cloud, volume, "os-extend", new_size=2).status == 202
    assert cloud.wait_volume(volume, "available")["size"] == 2
    same_type = act(cloud, volume, "os-retype", new_type=volume["volume_type"])
    assert same_type.refused(400, "has to be different")
    assert act(cloud, volume, "os-update_readonly_flag", readonly=True).status == 202
    cloud.cinder.post(f"{path}/metadata", {"metadata": {"c": "3"}})
    assert cloud.cinder.delete(f"{path}/metadata/a").status == 200
    assert cloud.cinder.delete(f"{path}/metadata/a").status == 404
    assert cloud.cinder.get(f"{path}/metadata").content == {"b": "2", "c": "3"}
    cloud.cinder.put(f"{path}/metadata", {"metadata": {"d": "4"}})
    assert cloud.read("volume", volume)["metadata"] == {"d": "4", "readonly": "True"}
    assert act(cloud, volume, "os-polish").refused(400, "no such action")


def test_paging_fails_once_the_marker_is_deleted(cloud):
    name = unique()
    ids = {cloud.volume(name=name)["id"] for _ in range(2)}
    first = cloud.cinder.get("/volumes", {"name": name, "limit": 1})
    query = {"name": name, "limit": 1, "marker": first.content[0]["id"]}
    assert f"marker={query['marker']}" in first.json["volumes_links"][0]["href"]
    assert {query["marker"], *cloud.cinder.ids("/volumes", query)} == ids
    cloud.cinder.delete(f"/volumes/{query['marker']}")
    cloud.wait_gone(cloud.cinder, f"/volumes/{query['marker']}")
    assert cloud.cinder.get("/volumes", query).status == 404
