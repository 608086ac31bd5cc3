"""Swift's containers, TempURLs and versions."""

import hmac
import uuid

import pytest

ANONYMOUS = {"X-Auth-Token": None}


@pytest.fixture
def swift(cloud):
    return cloud.service("object-store")


@pytest.fixture
def box(cloud, swift):
    """The path of a container with the TempURL key "key"."""
    path = f"/contract-{uuid.uuid4().hex[:8]}"

    def remove():
        swift.post(path, headers={"X-Remove-Versions-Location": "yes"})
        for one in swift.get(path, {"versions": ""}).json:
            version = {"version-id": one["version_id"]} if one["version_id"] != "null" else None
            swift.delete(f"{path}/{one['name']}", version)
        assert swift.delete(path).status == 204

    made = swift.put(path, headers={"X-Container-Meta-Temp-URL-Key": "key"})
    cloud.afterwards(remove)
    assert (made.status, made.body) == (201, b"")
    return path


def signed(cloud, swift, method, path, key="key", seconds=600):
    expires, root = int(cloud.wire.now() + seconds), swift.url[swift.url.rindex("/v1/") :]
    signature = hmac.new(key.encode(), f"{method}\n{expires}\n{root}{path}".encode(), "sha256")
    return {"temp_url_sig": signature.hexdigest(), "temp_url_expires": expires}


def test_a_put_succeeds_on_a_container_that_exists_and_adds_to_its_metadata(swift, box):
    again = swift.put(box, headers={"If-None-Match": "*", "X-Container-Meta-A": "b"})
    assert again.status == 202 and "Accepted" in again.text
    found = swift.head(box).headers
    assert (found["x-container-meta-a"], found["x-container-meta-temp-url-key"]) == ("b", "key")
    swift.post(box, headers={"X-Remove-Container-Meta-A": "yes", "X-Container-Meta-C_D": "e"})
    assert not {"x-container-meta-a", "x-container-meta-c_d"} & swift.head(box).headers.keys()


def test_access_lists_are_tidied_or_refused(swift, box):
    swift.post(box, headers={"X-Container-Read": ".referrer : *.a.org, a:b ,, .ref:-b.org"})
    assert swift.head(box).headers["x-container-read"] == ".r:.a.org,a:b,.r:-b.org"
    assert swift.post(box, headers={"X-Container-Write": ".r:*"}).refused(400, "not allowed")
    assert swift.post(box, headers={"X-Container-Read": ".r:"}).refused(400, "No host")


def test_limits_and_what_is_missing(swift, box):
    assert swift.put("/" + "a" * 257).refused(400, "longer than 256")
    assert swift.post(box, headers={"X-Container-Meta-A": "a" * 257}).refused(400, "longer")
    assert swift.post(box, headers={"X-Container-Meta-" + "a" * 129: "a"}).refused(400, "too long")
    for method, path in (("HEAD", ""), ("POST", ""), ("DELETE", ""), ("PUT", "/object")):
        assert swift.request(method, f"{box}-not{path}", b"").status == 404


def test_another_project_is_kept_out(swift, box, other):
    assert swift.get(box, headers={"X-Auth-Token": other.wire.token}).status == 403
    assert swift.get(box, headers=ANONYMOUS).status == 401


def test_a_temp_url_holds_for_one_method_object_key_and_time(cloud, swift, box):
    path = f"{box}/a"

    def put(query):
        return swift.put(path, b"x", query=query, headers=ANONYMOUS).status

    assert put(signed(cloud, swift, "PUT", path)) == 201
    assert put(signed(cloud, swift, "GET", path)) == 401
    assert put(signed(cloud, swift, "PUT", f"{box}/b")) == 401
    assert put(signed(cloud, swift, "PUT", path, key="other")) == 401
    assert put(signed(cloud, swift, "PUT", path, seconds=-5)) == 401
    assert swift.head(path, signed(cloud, swift, "GET", path), headers=ANONYMOUS).status == 200
    assert swift.get(path, signed(cloud, swift, "GET", path), headers=ANONYMOUS).body == b"x"


def test_a_range_of_an_empty_object_is_refused(swift, box):
    for data, status in ((b"", 416), (b"x", 206)):
        swift.put(f"{box}/a", data)
        assert swift.get(f"{box}/a", headers={"Range": "bytes=0-9"}).status == status


def test_versions_are_listed_under_their_timestamps_and_hold_the_container(swift, box):
    swift.post(box, headers={"X-Versions-Enabled": "true"})
    for data in (b"1", b"2"):
        swift.put(f"{box}/a", data)
    newer, older = (one["version_id"] for one in swift.get(box, {"versions": ""}).json)
    assert swift.head(f"{box}/a").headers["x-timestamp"] == newer > older
    assert swift.get(f"{box}/a", {"version-id": older}).body == b"1"
    swift.delete(f"{box}/a")
    assert swift.get(box).json == [] and swift.delete(box).status == 409


def test_a_container_can_be_its_own_archive_and_a_delete_brings_a_version_back(swift, box):
    swift.post(box, headers={"X-Versions-Location": box[1:]})
    swift.put(f"{box}/a", b"1")
    stamp = swift.head(f"{box}/a").headers["x-timestamp"]
    swift.put(f"{box}/a", b"2")
    assert [one["name"] for one in swift.get(box).json] == [f"001a/{stamp}", "a"]
    swift.delete(f"{box}/a")
    assert swift.get(f"{box}/a").body == b"1"
