"""`--auth token` and `--auth none`, where everybody works with the server's own credentials."""

import json
import socket
import stat

import pytest

from hotplate.problems import BadInput
from hotplate.sandbox import Sandbox
from tests.support.templates import net, stack, value

TOKEN = "the-secret-of-this-team"


def create(client, template):
    template = {"heat_template_version": "wallaby", **template}
    return client.post("/stacks", json={"stack_name": "web", "template": template})


def test_only_the_token_gets_in_and_the_team_shares_its_stacks(serve):
    api = serve(auth="token", token=TOKEN)
    path = api.create("web", stack(n=net(name="ours")))
    assert api.get("neutron", "networks", query={"name": "ours"})["networks"]
    assert api.client("any-project", TOKEN).get(path).status_code == 200
    for wrong in (None, TOKEN[:-1], TOKEN + "x", TOKEN.upper(), "tökén".encode()):
        answer = api.client("demo", wrong).delete(path)
        assert answer.status_code == 401
        assert "www-authenticate" in answer.headers
    assert api.client(None).get("/hotplate/v1/stacks").status_code == 401
    assert not (api.home.path / "token").exists()


def test_a_generated_token_is_private_and_survives_a_restart(serve):
    api = serve(auth="token")
    file = api.home.path / "token"
    token = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    (advice,) = api.server.authenticator.advice
    assert str(file) in advice
    assert token not in advice
    api.restart()
    assert api.client("demo", token).get("/stacks").status_code == 200
    assert api.http.get("/stacks").status_code == 401

    file.write_text("\n")
    with pytest.raises(BadInput, match="Delete it to have a new one generated"):
        api.restart()


def test_without_authentication_each_project_in_the_url_has_its_own_stacks(serve):
    api = serve()
    path = api.create("web", stack(v=value(1)))
    assert api.client("another").get(path).status_code == 404
    assert create(api.client("another"), stack()).status_code == 201


def test_without_authentication_other_hosts_and_origins_are_refused(serve):
    api = serve(public_url="https://heat.example.org")
    port = api.server.settings.port
    verdicts = [
        ({}, 200),
        ({"Host": f"localhost:{port}"}, 200),
        ({"Host": f"[::1]:{port}"}, 200),
        ({"Host": "Heat.Example.org"}, 200),
        ({"Origin": api.url, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "https://heat.example.org"}, 200),
        ({"Host": f"rebound.example:{port}"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "rebound.example@localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://heat.example.org"}, 403),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ]
    for headers, status in verdicts:
        for path in ("/v1/demo/stacks", "/hotplate/v1/stacks", "/metrics"):
            assert api.root.get(path, headers=headers).status_code == status, (headers, path)


def test_a_server_with_no_cloud_ignores_the_environments(serve, monkeypatch):
    monkeypatch.setenv("OS_CLOUD", "sandbox")
    api = serve(cloud=None, environ={"OS_CLOUD": "sandbox"})
    api.create("plain", stack(v=value({"get_param": "OS::project_id"})))
    refusal = create(api.http, stack(n=net()))
    assert refusal.status_code == 400
    assert "--cloud" in refusal.json()["error"]["message"]


@pytest.fixture
def silent_cloud(tmp_path, monkeypatch):
    """The name of a cloud at a port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        auth = {
            "auth_url": f"http://127.0.0.1:{reserved.getsockname()[1]}/identity/v3",
            "user_id": "someone",
            "password": Sandbox.PASSWORD,
            "project_id": "somewhere",
        }
        robot = {"application_credential_id": "some", "application_credential_secret": "secret"}
        robot["auth_url"] = auth["auth_url"]
        clouds = {
            "down": {"auth": auth},
            "robot": {"auth": robot, "auth_type": "v3applicationcredential"},
        }
        (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": clouds}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
        yield "down"


def test_a_server_starts_while_its_cloud_is_down(serve, silent_cloud):
    api = serve(cloud=silent_cloud)
    api.create("plain", stack(v=value(1)))
    refusal = create(api.http, stack(n=net()))
    assert refusal.status_code >= 500
    assert "Cannot reach Keystone" in refusal.json()["error"]["message"]
    api.restart(auth="keystone")
    assert api.client("demo", "a-token").get("/stacks").status_code == 503
    assert api.http.get("/stacks").status_code == 401


def test_a_cloud_that_could_never_work_is_refused_at_the_start(serve, silent_cloud):
    with pytest.raises(BadInput, match="has a cloud named 'dwon'"):
        serve(cloud="dwon")
    with pytest.raises(BadInput, match="a service account that has a password"):
        serve(auth="keystone", cloud="robot")
