"""Booting, finding, changing and deleting servers."""

from datetime import UTC, datetime

import pytest

from tests.contract.cloud import MISSING, TASK, unique

BLANK = {"source_type": "blank", "destination_type": "local", "boot_index": -1}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"colour": "red"}, "'colour' was unexpected"),
        ({"reservation_id": "r-1"}, "'reservation_id' was unexpected"),
        ({"tags": ["a"], "version": "2.51"}, "'tags' was unexpected"),
        ({"personality": [], "version": "2.57"}, "'personality' was unexpected"),
        ({"tags": ["a,b"]}, "does not match"),
        ({"tags": ["a/b"]}, "does not match"),
        ({"tags": ["x" * 61]}, "too long"),
        ({"metadata": {"count": 1}}, "not of type 'string'"),
        ({"metadata": {"note": "x" * 256}}, "too long"),
        ({"metadata": {"a/b": "x"}}, "does not match"),
        ({"user_data": "a"}, "base64"),
        ({"user_data": "AAAA" * 16384}, "too long"),
        ({"networks": None}, "'networks' is a required property"),
        ({"networks": "none", "version": "2.36"}, "not of type 'array'"),
        ({"networks": [{"uuid": MISSING}]}, f"Network {MISSING} could not be found"),
        ({"networks": [{"port": MISSING}]}, f"Port id {MISSING} could not be found"),
        ({"networks": [{"port": MISSING, "fixed_ip": "10.0.0.9"}]}, "cannot be used with port"),
        ({"flavorRef": "no-such-flavor"}, "Flavor no-such-flavor could not be found"),
        ({"imageRef": MISSING}, "Can not find requested image"),
        ({"imageRef": None}, "Missing imageRef"),
        ({"key_name": "no-such-key"}, "Invalid key_name"),
        ({"availability_zone": "nowhere"}, "availability zone is not available"),
        ({"security_groups": [{"name": "no-such-group"}]}, "no-such-group"),
        ({"hints": {"group": MISSING}}, "could not be found"),
        ({"networks": [{}]}, "Bad network"),
        ({"block_device_mapping_v2": [BLANK]}, "Boot sequence"),
        ({"block_device_mapping_v2": [BLANK], "imageRef": None}, "Block Device Mapping is Invalid"),
        ({"block_device_mapping": [{"device_name": "vdb"}]}, "Unrecognized legacy format"),
        (
            {"block_device_mapping": [{"device_name": "vdb"}], "block_device_mapping_v2": [BLANK]},
            "different block_device_mapping syntaxes",
        ),
    ],
)
def test_a_bad_boot_is_refused(cloud, fields, words):
    assert cloud.boot(**fields).refused(400, words)


@pytest.mark.parametrize(
    ("disk", "words"),
    [
        (BLANK | {"guest_format": "swap", "volume_size": 999_999}, "Swap drive requested"),
        (BLANK | {"volume_size": 999_999}, "Ephemeral disks requested"),
        (BLANK | {"destination_type": "volume"}, "non-zero size"),
        (BLANK | {"destination_type": "volume", "volume_size": 1, "volume_type": "none"}, "none"),
        (BLANK | {"source_type": "image", "uuid": MISSING}, "image to local is not supported"),
        ({"destination_type": "volume"}, "Mapping is Invalid"),
        ({"source_type": "volume", "destination_type": "volume"}, "Missing device UUID"),
        ({"source_type": "volume", "destination_type": "volume", "uuid": MISSING}, "not be found"),
        ({"source_type": "snapshot", "destination_type": "volume", "uuid": MISSING}, "snapshot"),
    ],
)
def test_a_bad_disk_is_refused(cloud, disk, words):
    root = {"source_type": "image", "destination_type": "local", "boot_index": 0}
    mappings = [root | {"uuid": cloud.image}, disk]
    assert cloud.boot(block_device_mapping_v2=mappings).refused(400, words)


def test_metadata_is_limited(cloud):
    assert cloud.boot(metadata={str(n): "" for n in range(129)}).refused(403, "exceeds 128")


def test_a_server_is_found_by_its_tag_and_its_deletion_by_its_name(cloud):
    tag, name = unique(), unique()
    start = datetime.fromtimestamp(cloud.wire.now() - 60, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    reply = cloud.boot(name=name, tags=[tag, "b"], metadata={"lab_build_seconds": "3"})
    assert reply.status == 202
    server, ids = reply.content, [reply.content["id"]]
    path = f"/servers/{server['id']}"
    assert [x["status"] for x in cloud.nova.get("/servers/detail", {"tags": tag}).content] == [
        "BUILD"
    ]
    assert cloud.nova.put(f"{path}/tags", {"tags": []}).refused(409, "building")
    assert cloud.nova.post(f"{path}/metadata", {"metadata": {"a": "1"}}).refused(409, "building")
    cloud.wait_server(server, "ACTIVE")

    def found(query, **options):
        return cloud.nova.ids("/servers", query, **options)

    assert found({"tags": f"{tag},b"}) == found({"tags-any": f"{unique()},{tag}"}) == ids
    assert found({"tags": f"{tag},c"}) == []
    assert found({"name": name[5:-2] + "."}) == ids
    for ignored in ("description", "metadata", "uuid", "deleted"):
        value = {"metadata": '{"a": "b"}', "uuid": MISSING}.get(ignored, "true")
        assert found({"name": name, ignored: value}) == ids
    assert found({"name": name, "tags": "c"}, version="2.25") == ids
    assert cloud.nova.get("/servers", {"status": "DELETED"}).status == 403
    assert found({"name": name, "changes-since": "2999-01-01T00:00:00Z"}) == []
    page = cloud.nova.get("/servers", {"tags": tag, "limit": 1})
    assert "status" not in page.content[0]
    assert f"marker={server['id']}" in page.json["servers_links"][0]["href"]

    cloud.destroy(server)
    changed = cloud.nova.get("/servers/detail", {"name": name, "changes-since": start})
    assert [x["status"] for x in changed.content] == ["DELETED"]
    assert found({"tags": tag, "changes-since": start}) == found({"name": name}) == []
    assert found({"name": name, "marker": server["id"]}) == []
    assert cloud.nova.delete(path).status == cloud.act(server, "forceDelete").status == 404


def test_a_server_changes_in_place(cloud):
    server = cloud.server(metadata={"a": "1", "b": "2"}, tags=["a"])
    path = f"/servers/{server['id']}"
    assert cloud.nova.put(path, {"server": {"name": "renamed"}}).content["name"] == "renamed"
    merged = cloud.nova.post(f"{path}/metadata", {"metadata": {"c": "3"}})
    assert merged.content == {"a": "1", "b": "2", "c": "3"}
    assert [cloud.nova.delete(f"{path}/metadata/a").status for _ in range(2)] == [204, 404]
    assert [cloud.nova.put(f"{path}/tags/b").status for _ in range(2)] == [201, 204]
    assert [cloud.nova.delete(f"{path}/tags/a").status for _ in range(2)] == [204, 404]
    assert cloud.act(server, "changePassword", {"adminPass": "new"}).status == 202
    server = cloud.wait_server(server, "ACTIVE")
    assert (server["metadata"], server["tags"]) == ({"b": "2", "c": "3"}, ["b"])

    console = {"remote_console": {"protocol": "vnc", "type": "novnc"}}
    assert "token" in cloud.nova.post(f"{path}/remote-consoles", console).content["url"]
    console = {"remote_console": {"protocol": "mks", "type": "webmks"}}
    assert cloud.nova.post(f"{path}/remote-consoles", console).refused(400, "Unavailable")

    rebuild = {"imageRef": cloud.image, "user_data": "AAAA"}
    assert cloud.act(server, "rebuild", rebuild, version="2.56").refused(400, "'user_data'")
    assert cloud.act(server, "rebuild", {"imageRef": MISSING}).refused(400, "Cannot find image")
    assert cloud.act(server, "rebuild", rebuild).content["status"] == "REBUILD"
    cloud.wait_server(server, "ACTIVE")
    assert cloud.nova.get(f"{path}/os-instance-actions").content[0]["action"] == "rebuild"

    image_id = cloud.act(server, "createImage", {"name": unique(), "metadata": {"k": "v"}}).content
    cloud.remove_later("/images", image_id)
    assert cloud.glance.get(f"/images/{image_id}").json["k"] == "v"
    cloud.wait_server(server, "ACTIVE")

    assert cloud.act(server, "os-stop").status == 202
    cloud.wait_server(server, "SHUTOFF")
    assert cloud.act(server, "os-stop").refused(409, "vm_state stopped")
    assert cloud.act(server, "polish").refused(400, "no such action")
    cloud.act(server, "lock")
    assert cloud.nova.delete(path).refused(409, "is locked")
    assert cloud.act(server, "os-start").refused(409, "is locked")


def test_a_resize_waits_to_be_confirmed(cloud):
    server = cloud.server()
    path = f"/servers/{server['id']}"

    def flavor():
        return cloud.nova.get(path, version="2.1").content["flavor"]["id"]

    def resize(flavor_id):
        return cloud.act(server, "resize", {"flavorRef": flavor_id})

    assert resize(cloud.flavor).refused(400, "must change flavor")
    assert cloud.act(server, "confirmResize").refused(409, "vm_state active")
    assert resize(cloud.other_flavor).status == 202
    assert cloud.act(server, "rebuild", {"imageRef": cloud.image}).status == 409
    cloud.wait_server(server, "VERIFY_RESIZE")
    assert cloud.nova.post(f"{path}/metadata", {"metadata": {"a": "1"}}).status == 409
    assert cloud.act(server, "revertResize").status == 202
    cloud.wait_server(server, "ACTIVE")
    assert flavor() == cloud.flavor

    resize(cloud.other_flavor)
    cloud.wait_server(server, "VERIFY_RESIZE")
    assert cloud.act(server, "confirmResize").status == 204
    cloud.wait_server(server, "ACTIVE")
    assert flavor() == cloud.other_flavor


def test_a_confirmed_resize_looks_unconfirmed_for_a_while(cloud, sandbox_only):
    server = cloud.server()
    cloud.act(server, "resize", {"flavorRef": cloud.other_flavor})
    cloud.wait_server(server, "VERIFY_RESIZE")
    cloud.act(server, "confirmResize")
    seen = cloud.read("server", server)
    assert (seen["status"], seen[TASK]) == ("VERIFY_RESIZE", None)
    assert cloud.act(server, "confirmResize").refused(400, "has not been resized")


def test_a_server_can_be_deleted_in_the_middle_of_a_resize(cloud):
    server = cloud.server()
    cloud.act(server, "resize", {"flavorRef": cloud.other_flavor})
    cloud.wait_server(server, "VERIFY_RESIZE")
    assert cloud.nova.delete(f"/servers/{server['id']}").status == 204
    cloud.wait(
        cloud.nova, f"/servers/{server['id']}", lambda x: not x or x["status"] == "SOFT_DELETED"
    )


def spawning_server(cloud):
    path = f"/servers/{cloud.boot(metadata={'lab_build_seconds': '4'}).content['id']}"
    cloud.wait(cloud.nova, path, lambda server: server[TASK] == "spawning")
    return path


def test_a_server_that_is_building_is_deleted_outright(cloud):
    path = spawning_server(cloud)
    assert [cloud.nova.delete(path).status for _ in range(2)] == [204, 204]
    cloud.wait_gone(cloud.nova, path)


def test_a_server_deleted_while_spawning_looks_active_and_then_deleted(cloud, sandbox_only):
    path, seen = spawning_server(cloud), {}
    cloud.nova.delete(path)
    while (reply := cloud.nova.get(path)).status == 200:
        seen[reply.content["status"], reply.content[TASK]] = True
        cloud.wire.sleep(0.01)
    assert list(seen) == [("BUILD", "deleting"), ("ACTIVE", None), ("DELETED", None)]


def test_an_anti_affinity_group_holds_one_server_for_each_of_two_hosts(cloud):
    body = {"server_group": {"name": unique(), "policy": "anti-affinity"}}
    group_id = cloud.nova.post("/os-server-groups", body).content["id"]
    first, second = (cloud.server(hints={"group": group_id}) for _ in range(2))
    assert first["hostId"] != second["hostId"]
    third = cloud.wait_server(cloud.boot(hints={"group": group_id}).content, "ERROR")
    assert "No valid host was found" in third["fault"]["message"]
    assert cloud.act(third, "rebuild", {"imageRef": cloud.image}).status == 409
    members = cloud.nova.get(f"/os-server-groups/{group_id}").content["members"]
    assert {first["id"], second["id"]} <= set(members)
    assert cloud.nova.delete(f"/os-server-groups/{group_id}").status == 204
    assert cloud.nova.delete(f"/servers/{third['id']}").status == 204
    cloud.wait_gone(cloud.nova, f"/servers/{third['id']}")
