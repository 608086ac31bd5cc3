"""What the server says of itself. The expected answers are those of Heat 27."""

import contextlib
import dataclasses
import re
import sqlite3

import pytest
from fastapi.routing import iter_route_contexts
from openapi_spec_validator import validate

from hotplate.api.openapi.shapes import SHAPES
from tests.support.templates import stack

TOKEN = "a-token-for-the-tests"


def version_link(api, **headers):
    answer = api.root.get("/", headers=headers)
    (version,) = answer.json()["versions"]
    assert (answer.status_code, version["id"], version["status"]) == (300, "v1.0", "CURRENT")
    return version["links"][0]["href"]


def test_links_use_the_public_url_whatever_the_client_calls_the_server(serve):
    api = serve(auth="token", token=TOKEN)
    assert version_link(api, host="other.example.org") == f"{api.url}/v1/"
    api.restart(public_url="https://cloud.example.org/heat")
    path = api.create("s", stack())
    assert version_link(api) == "https://cloud.example.org/heat/v1/"
    location = api.http.get("/stacks/s").headers["location"]
    assert location == f"https://cloud.example.org/heat/v1/demo{path}"


def test_on_a_wildcard_address_links_use_what_the_client_called(serve):
    api = serve(auth="token", token=TOKEN)
    # The socket stays on loopback.
    wildcard = dataclasses.replace(api.server.settings, host="0.0.0.0")
    api.app.state.server = dataclasses.replace(api.server, settings=wildcard)
    assert version_link(api, host="heat.example.org:8004") == "http://heat.example.org:8004/v1/"
    assert version_link(api, host="heat.example.org/x?y") == f"{api.url}/v1/"


def test_build_info_and_services_need_the_token(serve):
    api = serve(auth="token", token=TOKEN)
    build = api.http.get("/build_info").json()
    assert build["api"] == build["engine"]
    assert build["api"]["revision"].startswith("hotplate-0.")
    (engine,) = api.http.get("/services").json()["services"]
    assert (engine["binary"], engine["status"], engine["deleted_at"]) == ("heat-engine", "up", None)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.000000", engine["updated_at"])
    stranger = api.client("demo")
    assert {stranger.get(path).status_code for path in ("/build_info", "/services")} == {401}


def test_options_and_405_name_a_path_s_methods(serve):
    api = serve()
    for path, allowed in {
        "/build_info": "GET",
        "/stacks": "GET,POST",
        "/stacks/detail": "GET",
        "/stacks/preview": "POST",
        "/stacks/a": "GET,POST,PUT,PATCH,DELETE",
        "/stacks/a/b": "GET,PUT,PATCH,DELETE",
        "/stacks/a/b/resources/r/signal": "POST",
        "/software_deployments/metadata/x": "GET",
    }.items():
        answer = api.http.options(path)
        assert (answer.status_code, answer.headers["allow"]) == (204, allowed), path
    refused = api.http.put("/stacks")
    assert (refused.status_code, refused.headers["allow"]) == (405, "GET,POST")
    assert refused.json()["error"]["type"] == "HTTPMethodNotAllowed"
    assert api.http.options("/nothing").status_code == 404


@pytest.mark.stores("sqlite")
def test_the_health_check_fails_while_the_store_is_locked_or_damaged(serve):
    api = serve(auth="token", token=TOKEN)
    anyone, as_json = api.client(None), {"Accept": "application/json"}
    assert (anyone.get("/healthcheck").status_code, anyone.get("/healthcheck").text) == (200, "")
    assert anyone.head("/healthcheck").status_code == 204

    file = api.home.path / "hotplate.db"
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as store:
        store.execute("BEGIN IMMEDIATE")
        locked = anyone.get("/healthcheck")
        store.execute("ALTER TABLE operations RENAME TO lost")
        store.execute("COMMIT")
        damaged = anyone.get("/healthcheck", headers=as_json)
        assert anyone.head("/healthcheck").status_code == 503
        store.execute("ALTER TABLE lost RENAME TO operations")
    assert (locked.status_code, locked.text) == (503, "The store has not answered within 2 s.")
    assert damaged.status_code == 503
    assert damaged.json()["reasons"] == ["The store cannot be used. The server's log says why."]
    assert anyone.get("/healthcheck", headers=as_json).json() == {"detailed": False, "reasons": []}


@pytest.mark.parametrize("auth", ["none", "keystone"])
def test_the_openapi_document_is_valid_and_has_every_route(serve, auth):
    api = serve(auth=auth)
    document = api.root.get("/openapi.json").json()
    validate(document)
    operations = {
        operation["operationId"]: operation
        for path in document["paths"].values()
        for operation in path.values()
    }
    assert set(operations) == {route.name for route in iter_route_contexts(api.app.routes)}
    assert set(SHAPES) <= set(operations)
    assert document["servers"] == [{"url": api.url}]

    create = operations["create_stack"]
    assert create["requestBody"]["content"]["application/json"]["schema"]["required"] == [
        "stack_name"
    ]
    update = operations["update_stack"]["requestBody"]["content"]["application/json"]["schema"]
    assert update["properties"]["converge"]["type"] == "boolean"
    assert create.get("security") == ([{"token": ["member"]}] if auth == "keystone" else None)
    assert "security" not in operations["check_health"]
    assert api.root.get("/docs").status_code == 404
