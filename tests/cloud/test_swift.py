"""Containers and buckets, beyond what the conformance kit sees."""

import pytest

from tests.support.process import Crashed
from tests.support.swift import Swift
from tests.support.templates import attr, resource, stack

KEY = "x-account-meta-temp-url-key"
CREATE = r"PUT /object-store/v1/\w+/[^/]+$"


@pytest.fixture
def swift(project):
    return Swift(project)


def container(outputs=None, *, purge=None, meta=None, account=None, read=None, **properties):
    headers = {"X-Container-Meta": meta, "X-Account-Meta": account, "X-Container-Read": read}
    return stack(
        outputs, box=resource("Swift::Container", PurgeOnDelete=purge, **headers, **properties)
    )


def bucket(**properties):
    return stack({"url": attr("box", "WebsiteURL")}, box={"type": "AWS::S3::Bucket", **properties})


def test_a_container_that_is_there_already_is_left_as_it_is(project, swift):
    name = swift.make(project.name, x_container_meta_owner="them")
    swift.call("PUT", name, "theirs", data=b"kept")
    failed = project.up(container(name=name, purge=True, read=".r:*"), fails=True)
    assert "already, which this resource did not make" in failed.reason
    assert failed.writes == project.down().writes == []
    assert swift.names(name) == ["theirs"]


def test_one_that_is_made_between_the_look_and_the_put_is_left_too(project, swift):
    name = swift.make("raced")
    project.faults.answer("HEAD .*/raced", 404)
    assert "did not make" in project.up(container(name=name, read=".r:*"), fails=True).reason
    project.down()
    assert [key for key in swift.headers(name) if "meta" in key or "read" in key] == []


def test_a_put_that_lands_late_does_not_claim_its_successors_container(project, swift):
    project.faults.land_late(CREATE, 100)
    template = container(name="late", purge=True)
    project.up(template)
    swift.call("PUT", "late", "data", data=b"kept")
    project.sleep(100)
    project.up(container(name="late", purge=True, meta={"a": "b"}))
    assert len([key for key in swift.headers("late") if "meta-hotplate" in key]) == 2
    assert swift.names("late") == ["data"]


def test_a_container_is_found_after_a_crash(project, swift):
    project.faults.crash_after(CREATE)
    with pytest.raises(Crashed):
        project.up(container(name="found", meta={"a": "b"}))
    assert [call.method for call in project.resume().writes] == ["POST"]
    assert swift.headers("found")["x-container-meta-a"] == "b"


def test_a_namesake_of_a_container_that_was_deleted_is_not_purged(project, swift):
    name = project.up(container(name=project.name, purge=True)).ids["box"]
    swift.destroy(name)
    swift.call("PUT", swift.make(name), "theirs", data=b"kept")
    assert project.down().writes == []
    assert swift.names(name) == ["theirs"]


def test_objects_keep_a_container_until_it_is_told_to_purge_them(project, swift):
    counted = {name: attr("box", name) for name in ("ObjectCount", "BytesUsed")}
    name = project.up(container()).ids["box"]
    for odd in ("a/b c?", "..", "a//", "ü"):
        swift.call("PUT", f"{name}/{odd}", data=b"12")
    assert f"non-empty container ({name})" in project.down(fails=True).reason
    assert "a/b c?" in str(project.why())
    updated = project.up(container(counted, purge=True))
    assert (updated.ids["box"], updated.outputs) == (name, {"ObjectCount": 4, "BytesUsed": 8})
    project.down()
    assert swift.headers(name) is None


def test_purging_takes_every_version_page_by_page(project, swift, monkeypatch):
    monkeypatch.setattr("hotplate.resources.swift.storage._PAGE", 2)
    name = project.up(container(purge=True)).ids["box"]
    swift.call("PUT", name, "older", data=b"0")
    swift.call("POST", name, headers={"X-Versions-Enabled": "true"})
    for target in "aaab":
        swift.call("PUT", name, target, data=b"1")
    swift.call("DELETE", name, "b")
    deletes = [call for call in project.down().writes if call.path.endswith(name)]
    assert len(deletes) == 1 and swift.headers(name) is None


def test_purging_leaves_an_archive_in_another_container_alone(project, swift):
    archive, name = swift.make(project.name), project.up(container(purge=True)).ids["box"]
    swift.call("POST", name, headers={"X-Versions-Location": archive})
    for data in (b"1", b"2"):
        swift.call("PUT", name, "file", data=data)
    project.down()
    assert len(swift.names(archive)) == 1


def test_an_accounts_key_is_set_once_and_never_replaced_or_removed(project, swift):
    if KEY in swift.headers():
        pytest.skip("the account has a key that is not this test's")
    project.afterwards(lambda: swift.call("POST", headers={f"x-remove-{KEY[2:]}": "yes"}))
    project.up(container(account={"Temp-URL-Key": "first", "team": "blue"}))
    failed = project.up(container(account={"temp_url_key": "second"}), fails=True)
    assert "has another TempURL key" in failed.reason
    project.up(container())
    assert swift.headers()[KEY] == "first" and "x-account-meta-team" not in swift.headers()


def test_drift_is_repaired_and_no_key_is_shown(project, swift):
    meta = {"Temp-URL-Key": "canary", "color": "blue"}
    made = project.up(container({"head": attr("box", "HeadContainer")}, meta=meta))
    assert made.outputs["head"]["x-container-meta-color"] == "blue"
    assert "canary" not in str(made.outputs)
    name, prefix = made.ids["box"], "x-container-meta-"
    changes = {"temp-url-key": "sparrow", "color": "red", "theirs": "kept"}
    swift.call("POST", name, headers={prefix + key: value for key, value in changes.items()})
    swift.call("POST", name, headers={"x-container-read": ".r:*"})
    report = str(project.drift())
    assert "red" in report and ".r:*" in report and "sparrow" not in report
    project.fix()
    found = swift.headers(name)
    assert [found[prefix + key] for key in changes] == ["canary", "blue", "kept"]
    assert "x-container-read" not in found


def test_a_bucket_is_public_only_while_it_says_so(project, swift):
    made = project.up(bucket(properties={"AccessControl": "PublicRead"}))
    name, page = made.ids["box"], made.outputs["url"] + "/page"
    swift.call("PUT", name, "page", data=b"hello")
    assert swift.as_guest("GET", page) == (200, b"hello")
    project.up(bucket())
    assert swift.as_guest("GET", page)[0] == 401
    swift.call("POST", name, headers={"x-container-read": ".r:*"})
    project.fix()
    assert swift.as_guest("GET", page)[0] == 401
    assert "bucket you tried to delete is not empty" in project.down(fails=True).reason
    swift.call("DELETE", name, "page")


@pytest.mark.parametrize(
    ("template", "words"),
    [
        (container(name="a/b"), "no slash"),
        (container(meta={"a: b": "c"}), "in a header's name"),
        (container(meta={"a_b": 1, "A-b": 2}), "the same to Swift"),
        (container(account={"a": "b\r\nX-Container-Read: .r:*"}), "one line of text"),
        (container(meta={"a": ["b"]}), "one line of text"),
        (bucket(properties={"AccessControl": "PublicReadWrite"}), "nobody write without a token"),
    ],
)
def test_what_swift_cannot_keep_is_refused(project, swift, template, words):
    assert words in project.refusal(template)
