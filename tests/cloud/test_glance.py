"""Images that Glance downloads. A real one must be allowed to fetch from this host's loopback."""

import http.server
import os
import threading

import pytest

from hotplate.testing import CHECKS, Case
from tests.catalogue.entries import entries
from tests.cloud.admin_helpers import own_ids
from tests.cloud.nova_helpers import NO_NETWORK, read_server, server
from tests.support.templates import ref, resource, stack


class _Disk(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/disk.raw":
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", "1024")
        self.end_headers()
        self.wfile.write(bytes(1024))


@pytest.fixture
def site(request):
    if not request.config.getoption("--real-cloud"):
        yield "http://images.invalid"
        return
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Disk) as web:
        threading.Thread(target=web.serve_forever).start()
        yield f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


def image(site, file="disk.raw", **more):
    formats = {"container_format": "bare", "disk_format": "raw"}
    return resource("Glance::WebImage", location=f"{site}/{file}", **formats | more)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("name", ["OS::Glance::WebImage", "OS::Glance::Image"])
def test_an_image_conforms_on_a_real_cloud(request, site, name, check):
    if not request.config.getoption("--real-cloud"):
        pytest.skip("tests/catalogue does this on the sandbox")
    entry = entries()[name]
    properties = entry["properties"] | {"location": f"{site}/disk.raw"}
    changes = {key: entry[key] for key in ("changed", "replacing")}
    check(Case(name, properties, **changes, cloud=os.environ["OS_CLOUD"]))


def test_a_failed_download_is_reported_and_tried_anew(project, site):
    def template(file):
        vm = server(networks=NO_NETWORK, image=ref("image"))
        return stack(image=image(site, file, protected=file == "missing"), vm=vm)

    if not project.real:
        project.sandbox.configure(failing=True)
    failed = project.up(template("missing"), fails=True)
    assert "could not download" in failed.reason
    if not project.real:
        project.sandbox.configure(failing=False)

    made = project.up(template("disk.raw"))
    assert read_server(project, made.ids["vm"])["image"]["id"] == made.ids["image"]
    assert project.get("glance", "images", failed.ids["image"]) is None


def test_a_protected_image_stays_until_the_template_says_otherwise(project, site):
    project.up(stack(image=image(site, protected=True)))
    assert "is protected" in project.refusal(stack(image=image(site, protected=True, min_ram=1)))
    assert "is protected" in project.down(fails=True).reason
    assert len(project.up(stack(image=image(site))).writes) == 1


def test_a_member_loses_an_image_for_good(project, site):
    other = project.account("other")
    member = own_ids(project, other)[1]
    made = project.up(stack(image=image(site, visibility="shared", members=[member])))
    assert project.get("glance", "images", made.ids["image"], cloud=other)

    project.up(stack(image=image(site)))
    project.up(stack(image=image(site, visibility="shared")))
    assert project.get("glance", "images", made.ids["image"], cloud=other) is None


def test_a_cloud_that_does_not_download_is_named_before_any_write(project, site):
    methods = {"import-methods": {"value": ["glance-direct"]}}
    project.faults.answer("GET .*/info/import", 200, methods)
    failed = project.up(stack(image=image(site)), fails=True)
    assert "does not offer the web-download" in failed.reason
    assert failed.writes == []


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"members": ["a"]}, "visibility shared"),
        ({"container_format": "ami"}, "must be the same"),
        ({"kernel_id": "mine"}, "must be a UUID"),
        ({"extra_properties": {"visibility": "public"}}, "cannot be an extra property"),
    ],
)
def test_what_cannot_work_is_refused(project, site, properties, words):
    assert words in project.refusal(stack(image=image(site, **properties)))


def test_an_image_is_tagged_only_once_its_import_has_let_go(project, site):
    looks = []

    def locked(document):
        if document["status"] == "active" and len(looks) < 3:
            looks.append(len(project.calls))
            document["os_glance_import_task"] = "a task"

    project.faults.rewrite(r"GET \S+/images/[-\w]{36}$", locked, times=99)

    project.up(stack(image=image(site, tags=["b"])))

    assert len(looks) == 3
    assert "PATCH" not in [call.method for call in project.calls[: looks[-1]]]
