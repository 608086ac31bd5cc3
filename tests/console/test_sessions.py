"""Who gets in. tests/tenancy tries each of the console's routes against another project."""

import hashlib
import re
import subprocess
import sys
from importlib import resources

import pytest

from hotplate.api.console import sessions
from hotplate.sandbox import Sandbox

TOKEN = "the-teams-secret-token"
PAGE = {sessions.PROOF_HEADER: "none"}
STATIC = resources.files("hotplate.api.console") / "static"


def sign_in(api, credentials, **headers):
    answer = api.client(None).post("/ui/api/session", json=credentials, headers=PAGE | headers)
    assert answer.status_code == 200, answer.text
    cookie = answer.headers["set-cookie"]
    return {
        "Cookie": cookie.partition(";")[0],
        sessions.PROOF_HEADER: answer.json()["proof"],
    }, cookie


def test_a_session_needs_both_its_cookie_and_its_proof(serve, monkeypatch):
    api = serve(auth="token", token=TOKEN, cloud=None)
    anybody = api.client(None)

    def status(headers):
        return anybody.get("/ui/api/stacks", headers=headers).status_code

    for wrong in ({}, {"token": "guess"}, {"token": "ünfit\n"}):
        assert anybody.post("/ui/api/session", json=wrong, headers=PAGE).status_code == 401
    headers, cookie = sign_in(api, {"token": TOKEN})
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
    assert status(headers) == 200
    assert status({"Cookie": headers["Cookie"]}) == 403
    assert status(headers | PAGE) == 401
    assert status(headers | {"Cookie": sign_in(api, {"token": TOKEN})[0]["Cookie"]}) == 401
    for damaged in ("", "x", "AAAA", "AQ==", headers["Cookie"].partition("=")[2][:-8]):
        assert status(headers | {"Cookie": f"{sessions.cookie_name(api.server)}={damaged}"}) == 401
    assert status(PAGE | {"X-Auth-Token": TOKEN}) == 401
    assert anybody.get("/hotplate/v1/stacks", headers=headers).status_code == 401
    for foreign in (
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example.org"},
    ):
        assert status(headers | foreign) == 403, foreign

    monkeypatch.setattr(sessions, "_LIFE_S", -1)
    assert status(sign_in(api, {"token": TOKEN})[0]) == 401
    api.restart(token="another-secret-token")
    assert status(headers) == 401


@pytest.mark.stores("postgres")
def test_a_session_holds_on_every_server_behind_a_tls_proxy(serve, tmp_path, store):
    options = {"auth": "token", "token": TOKEN, "public_url": "https://cloud.example.org/heat"}
    first = serve(cloud=None, **options)
    second = serve(
        tmp_path / "other", cloud=None, environ=store.environ(tmp_path / "home"), **options
    )
    proxied = {"Host": "cloud.example.org", "Origin": "https://cloud.example.org"}
    headers, cookie = sign_in(first, {"token": TOKEN}, **proxied)
    assert "Secure" in cookie
    second.create("shared", {"resources": {"a": {"type": "OS::Heat::None"}}})
    for route in ("", "/shared", "/shared/timeline", "/shared/resource?path=a"):
        answer = second.client(None).get(f"/ui/api/stacks{route}", headers=headers | proxied)
        assert answer.status_code == 200, answer.text


def test_a_wrong_password_reaches_keystone_once(serve, monkeypatch):
    api, logins, handle = serve(auth="keystone"), [], Sandbox.handle

    def counting(box, method, url, headers, body):
        logins.extend([url] if b'"demo"' in (body or b"") else [])
        return handle(box, method, url, headers, body)

    monkeypatch.setattr(Sandbox, "handle", counting)
    domains = {"user_domain": "Default", "project_domain": "Default"}
    login = {"user": "demo", "password": "wrong", "project": "demo", **domains}
    refused = api.root.post("/ui/api/session", json={"login": login}, headers=PAGE)
    assert (refused.status_code, len(logins)) == (401, 1)
    headers, _ = sign_in(api, {"login": login | {"password": Sandbox.PASSWORD}})
    user = api.root.get("/ui/api/session", headers=headers).json()["user"]
    assert user == {"name": "demo", "project": "demo", "can_write": True}


def test_without_authentication_other_pages_are_still_kept_out(console):
    root = console.api.root
    assert root.get("/ui/api/stacks", headers=PAGE).status_code == 200
    assert root.post("/ui/api/stacks/web/down").status_code == 403
    for foreign in ({"Origin": "https://example.org"}, {"Host": "rebound.example.org"}):
        assert root.get("/ui/api/stacks", headers=PAGE | foreign).status_code == 403


def test_every_answer_has_the_policy_and_only_the_consoles_files_are_served(console):
    root = console.api.root
    statuses = {"/ui/": 200, "/ui/static/main.js": 200, "/ui/api/stacks": 403, "/ui/nothing": 404}
    statuses |= {"/ui/static/%2e%2e/app.py": 404, "/ui/static/graph": 404}
    for path, status in statuses.items():
        answer = root.get(path)
        assert answer.status_code == status, path
        assert answer.headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in answer.headers["content-security-policy"]
    known = {"If-None-Match": root.get("/ui/static/main.js").headers["etag"]}
    assert root.get("/ui/static/main.js", headers=known).status_code == 304
    assert "/ui" not in root.get("/openapi.json").text


def test_the_layout_library_is_as_its_package_had_it():
    sums = re.findall(r"(\w+)  (.+)", (STATIC / "vendor" / "SHA256SUMS").read_text())
    assert {"LICENSE", "dagre.esm.js"} <= {name for _, name in sums}
    for digest, name in sums:
        assert hashlib.sha256((STATIC / "vendor" / name).read_bytes()).hexdigest() == digest


def test_a_server_does_not_import_the_console_until_it_is_asked_for():
    code = "import sys, hotplate.api.serving; print(*(m for m in sys.modules if '.console' in m))"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert imported.stdout.split() == ["hotplate.api.console"]
