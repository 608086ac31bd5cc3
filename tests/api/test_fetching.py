"""Only the operator's hosts are asked for files. Every host here is a mock on loopback."""

import asyncio
import gzip
import http.server
import json
import threading

import pytest

from hotplate.service.fetching import Bounds, Fetcher
from hotplate.template.decoding import Unloadable
from tests.support.templates import cfn, stack, value


class Site(http.server.ThreadingHTTPServer):
    """A page is its text, or (status, headers, bytes), or None to keep the caller waiting."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.pages, self.asked, self.closing = {}, [], threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, (404, {}, b"private words"))
        if page is None:
            self.server.closing.wait()
            return
        status, headers, content = (200, {}, page.encode()) if isinstance(page, str) else page
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    with Site() as site:
        yield site
        site.closing.set()
        site.shutdown()


@pytest.fixture
def unlisted():
    with Site() as site:
        yield site
        site.shutdown()


def reading(*files):
    return {"heat_template_version": "wallaby"} | stack(
        {"o": {"get_attr": ["r", "value"]}}, r=value([{"get_file": file} for file in files])
    )


def redirect(location):
    return 302, {"Location": location}, b""


def refusal(api, **body):
    answer = api.http.post("/validate", json=body)
    assert answer.status_code == 400, answer.text
    return answer.json()["error"]["message"]


def cause(fetcher, *urls):
    async def fetch():
        for url in urls:
            await fetcher.fetch(url)

    with pytest.raises(Unloadable) as caught:
        asyncio.run(fetch())
    return str(caught.value)


def test_a_template_and_its_files_are_fetched_and_then_kept(serve, site):
    api = serve(cloud=None, template_hosts=(site.host,))
    site.pages |= {
        "/app/t.yaml?v=a/b": json.dumps(reading("near.sh", "/top.sh", f"{site.url}/moved", "sent")),
        "/app/near.sh": "near",
        "/top.sh": "top",
        "/moved": redirect("/top.sh"),
    }
    url = f"{site.url}/app/t.yaml?v=a/b"
    path = api.create("s", None, template_url=url, files={"sent": "sent"})
    site.pages.clear()
    assert api.http.patch(path, json={"files": {"near.sh": "patched"}}).status_code == 202
    (output,) = api.wait(path, "UPDATE_COMPLETE")["outputs"]
    assert output["output_value"] == ["patched", "top", "top", "sent"]


def test_types_and_registry_entries_are_fetched_with_what_they_name(serve, site):
    api = serve(cloud=None, template_hosts=("127.0.0.1",))
    site.pages |= {"/a.yaml": json.dumps(reading("a.sh")), "/a.sh": "", "/b.yaml": "{}"}
    template = reading() | stack(r={"type": f"{site.url}/a.yaml"})
    environment = {"resource_registry": {"base_url": site.url, "My::Type": "b.yaml"}}
    answer = api.http.post("/validate", json={"template": template, "environment": environment})
    assert answer.status_code == 200, answer.text
    assert sorted(site.asked) == ["/a.sh", "/a.yaml", "/b.yaml"]


def test_by_default_nothing_is_fetched(serve, site):
    api = serve(cloud=None)
    url = f"{site.url}/t.yaml"
    for body in (
        {"template_url": url},
        {"template": reading(url)},
        {"template": reading() | {"resources": {"r": {"type": url}}}},
        {"template": reading(), "environment": {"resource_registry": {"My::Type": url}}},
    ):
        assert "is not among this server's template_hosts" in refusal(api, **body)
    answer = api.http.post("/validate", json={"template": reading(url), "files": {url: "sent"}})
    assert answer.status_code == 200
    assert site.asked == []


def test_no_local_file_is_read(serve, site, tmp_path):
    api = serve(cloud=None, template_hosts=(site.host,))
    local = tmp_path / "local.yaml"
    local.write_text(json.dumps(reading()))
    site.pages["/away"] = redirect(local.as_uri())
    for name in (str(local), local.as_uri(), f"{site.url}/away"):
        assert "only http and https URLs are fetched" in refusal(api, template_url=name)
    for name in (str(local), local.as_uri()):
        assert "is not among the stack's files" in refusal(api, template=reading(name))


def test_every_redirect_is_checked(site, unlisted):
    site.pages |= {"/1": redirect("/2"), "/2": redirect(f"{unlisted.url}/t"), "/o": redirect("/o")}
    assert f"{unlisted.url} is not among" in cause(Fetcher([site.host]), f"{site.url}/1")
    assert "redirects more than 5 times" in cause(Fetcher([site.host]), f"{site.url}/o")
    disguised = f"http://{site.host}@{unlisted.host}/t"
    assert "with a user or password" in cause(Fetcher([site.host]), disguised)
    assert unlisted.asked == []


def test_size_count_and_time_are_bounded_for_the_whole_request(site):
    site.pages |= {"/1": "x" * 60, "/2": "x" * 60, "/never": None}
    both = (f"{site.url}/1", f"{site.url}/2")
    assert "more than 100 bytes" in cause(Fetcher([site.host], Bounds(content_bytes=100)), *both)
    assert "more than 1 files" in cause(Fetcher([site.host], Bounds(files=1)), *both)
    hasty = Fetcher([site.host], Bounds(time_s=0.05))
    assert "no more than 0.05 s" in cause(hasty, f"{site.url}/never")


def test_a_bad_answer_is_named_and_not_quoted(site):
    site.pages |= {
        "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x")),
        "/short": (200, {"Content-Length": "9"}, b"x"),
        "/binary": (200, {}, b"\xff"),
        "/lost": redirect("http://["),
    }
    for path, expected in [
        ("/missing", "its host answered with status 404"),
        ("/packed", "its host compressed it, though asked not to"),
        ("/short", "its host did not give a whole HTTP answer"),
        ("/binary", "line 1 is not valid text, so save the file as UTF-8"),
        ("/lost", "that is not a valid URL"),
    ]:
        assert cause(Fetcher([site.host]), site.url + path) == expected


def test_a_template_url_of_a_cfn_stack_is_fetched_like_any_file(serve, site, unlisted):
    def nesting(url):
        inner = {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url}}
        outputs = {"o": {"Value": {"Fn::GetAtt": ["inner", "Outputs.o"]}}}
        return cfn(Resources={"inner": inner}, Outputs=outputs)

    api = serve(template_hosts=[site.host])
    site.pages["/a/middle"] = json.dumps(nesting("last"))
    site.pages["/a/last"] = json.dumps(cfn(Outputs={"o": {"Value": "deep"}}))
    body = {"stack_name": "web", "template": nesting(f"{site.url}/a/middle")}
    path = "/stacks/web/" + api.http.post("/stacks", json=body).json()["stack"]["id"]
    assert api.wait(path, "CREATE_COMPLETE")["outputs"][0]["output_value"] == "deep"
    assert "template_hosts" in refusal(api, template=nesting(f"{unlisted.url}/a"))
    assert (site.asked, unlisted.asked) == (["/a/middle", "/a/last"], [])
