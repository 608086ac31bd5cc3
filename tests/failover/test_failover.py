"""The harness of `make failover`, with a few stacks and short waits."""

from tests.failover.cloud import SharedCloud
from tests.failover.harness import main

QUICKLY = ["--stacks", "6", "--takeover-seconds", "3", "--settle-seconds", "1"]


def test_after_an_outage_every_stack_completes_and_nothing_leaks(capsys):
    assert main(["outage", *QUICKLY]) == 0, capsys.readouterr().out


def test_a_duplicate_after_a_kill_is_reported(monkeypatch, capsys, tmp_path):
    def make_networks_twice(cloud, method, url, headers, body, handle=SharedCloud._handle):
        if method == "POST" and url.endswith("/networks"):
            cloud.box.handle(method, url, headers, b'{"network": {}}')
        return handle(cloud, method, url, headers, body)

    monkeypatch.setattr(SharedCloud, "_handle", make_networks_twice)
    assert main(["kill", *QUICKLY, "--logs", str(tmp_path)]) == 1
    assert "VIOLATION in kill:\nNo stack has the network" in capsys.readouterr().out
