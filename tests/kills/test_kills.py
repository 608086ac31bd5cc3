"""The harness of `make kills`, against a sandbox on a socket."""

import json
import re
import tempfile

import pytest

from hotplate.sandbox import Sandbox
from hotplate.sandbox.server import cloud_config, serve
from tests.contract.client import RealWire
from tests.contract.cloud import MISSING, Cloud
from tests.kills import inventory
from tests.kills.harness import main


class Served:
    def __init__(self):
        self.box = Sandbox(None)
        self.box.configure(strict=True, speed=100)
        self.handle = self.box.handle

    def __call__(self, *request):
        return self.handle(*request)

    def gained(self):
        gained = inventory.beyond(inventory.take(self.direct), self.start)
        return {kind: list(items) for kind, items in gained.items() if items}


@pytest.fixture
def cloud(tmp_path, monkeypatch):
    served = Served()
    with serve(served) as url:
        (tmp_path / "clouds.json").write_text(json.dumps({"clouds": {"box": cloud_config(url)}}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.json"))
        monkeypatch.setenv("OS_CLOUD", "box")
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        served.direct = Cloud(RealWire())
        served.start = inventory.take(served.direct)
        yield served
    served.box.close()


def test_a_killed_server_and_a_killed_command_leave_nothing_behind(cloud, capsys, tmp_path):
    code = main(["--kills", "3", "--seed", "1", "--settle-seconds", "1"])
    said = capsys.readouterr().out
    assert code == 0, said
    assert sorted(re.findall(r"Kill \d: (\w+)", said)) == ["command", "server", "server"]
    assert re.search(r"With a write in flight: [1-3]", said)
    assert cloud.gained() == {}
    assert not list(tmp_path.glob("hotplate-kills-*"))


def test_a_stray_object_is_reported_with_the_seed_and_all_else_is_removed(cloud, capsys, tmp_path):
    def make_networks_twice(method, url, headers, body):
        if method == "POST" and url.endswith("/networks"):
            cloud.box.handle(method, url, headers, b'{"network": {"name": "stray"}}')
        return cloud.box.handle(method, url, headers, body)

    cloud.handle = make_networks_twice
    assert main(["--seed", "7"]) == 1
    (stray,) = cloud.gained()["networks"]
    said = capsys.readouterr().out
    assert re.search(rf"VIOLATION with seed 7, .*\n2 networks, not 1: .*{stray} \(stray\)", said)
    assert cloud.gained() == {"networks": [stray]}
    (kept,) = tmp_path.glob("hotplate-kills-*")
    assert not (kept / "clouds.json").exists()


def test_an_object_that_outlives_the_delete_is_reported_and_removed(cloud, capsys):
    def hide_the_router_from_hotplate(method, url, headers, body):
        if headers.get("user-agent") == "hotplate" and method == "DELETE" and "/routers/" in url:
            hidden.append(url.rpartition("/")[2])
        for router in hidden if headers.get("user-agent") == "hotplate" else ():
            url = url.replace(router, MISSING)
        return cloud.box.handle(method, url, headers, body)

    hidden, cloud.handle = [], hide_the_router_from_hotplate
    assert main([]) == 1
    assert f"routers left behind: {hidden[0]}" in capsys.readouterr().out
    assert cloud.gained() == {}
