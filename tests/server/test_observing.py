"""Request ids, the log and the metrics."""

import asyncio
import json
import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from prometheus_client.parser import text_string_to_metric_families

from hotplate.api import logs
from tests.store.test_trouble import no_file_beyond
from tests.support.server import wait_until
from tests.support.templates import probe, stack

TOKEN = "canary-in-the-token"
ID = "x-openstack-request-id"


@pytest.fixture
def log(capsys):
    """Gives a function that returns all entries so far."""
    root, ours, entries = logging.getLogger(), logging.getLogger("hotplate"), []
    before = root.handlers[:], root.level, ours.level

    def read():
        entries.extend(map(json.loads, capsys.readouterr().err.splitlines()))
        return entries

    root.handlers = []
    yield read
    logging.captureWarnings(False)
    root.handlers = before[0]
    root.setLevel(before[1])
    ours.setLevel(before[2])


def entries_of(log, answer):
    """The line that sums a request up is written just after its reply."""

    def look():
        found = [entry for entry in log() if entry.get("request_id") == answer.headers[ID]]
        return any("duration_ms" in entry for entry in found) and found

    return wait_until(look)


def test_every_kind_of_reply_has_an_id_of_its_own_and_a_line_in_the_log(log, serve):
    logs.configure("info")
    api = serve(auth="token", token=TOKEN)
    callers = "req-11111111-2222-3333-4444-555555555555"
    answers = [
        api.http.get("/stacks?signature=canary", headers={ID: callers}),
        api.http.get("/stacks", headers={"X-Auth-Token": "wrong-canary", ID: "canary"}),
        api.http.post("/stacks", json={"parameters": {"password": "canary"}}),
        api.http.put("/stacks"),
        api.http.options("/stacks"),
        api.root.get("/nothing%0Afalse-entry"),
    ]
    lines = [entries_of(log, answer)[-1] for answer in answers]
    assert [line["status"] for line in lines] == [200, 401, 400, 405, 204, 404]
    assert len({answer.headers[ID] for answer in answers} - {callers}) == len(answers)
    assert all(re.fullmatch("req-[0-9a-f-]{36}", answer.headers[ID]) for answer in answers)
    wanted = {"level": "info", "path": "/v1/demo/stacks", "global_request_id": callers}
    assert wanted.items() <= lines[0].items()
    assert "canary" not in json.dumps(log())


@pytest.mark.parametrize("level", ["info", "debug"])
def test_a_bug_is_logged_with_its_place_and_its_text_only_when_debugging(log, serve, level):
    logs.configure(level)
    api, secret = serve(), "canary"

    @api.app.get("/broken")
    async def broken_route():
        raise ValueError(secret)

    answer = api.root.get("/broken")
    failure, summary = entries_of(log, answer)
    assert (answer.status_code, summary["status"], failure["level"]) == (500, 500, "error")
    assert all(word in failure["exception"] for word in ("broken_route", "ValueError"))
    assert (secret in failure["exception"]) == (level == "debug")
    assert secret not in answer.text


def test_an_operation_is_logged_but_not_as_part_of_a_request_that_is_over(log, serve):
    logs.configure("info")
    path = serve().create("s", stack(slow=probe(action_wait_secs={"create": 0.3})))
    (ended,) = wait_until(
        lambda: [entry for entry in log() if entry.get("stack_status") == "CREATE_COMPLETE"]
    )
    assert ended["stack_id"] == path.rpartition("/")[2]
    assert "request_id" not in ended


def metric(api, name, **labels):
    families = text_string_to_metric_families(api.root.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and s.labels == labels)


def test_metrics_count_requests_and_operations_and_name_no_tenant(serve):
    api = serve()
    client, value = api.client("canary-project"), partial(metric, api)

    assert value("hotplate_operations_ended_total", action="CREATE", status="FAILED") == 0
    api.create("canary-a", stack(a=probe(fail=True)), until="CREATE_FAILED", client=client)
    api.create("canary-b", stack(a=probe(wait_secs=-1)), until=None, client=client)
    client.get("/canary")
    client.request("CANARY", "/stacks")

    wait_until(lambda: value("hotplate_operations_running") == 1)
    assert value("hotplate_operations_ended_total", action="CREATE", status="FAILED") == 1
    creates = {"method": "POST", "route": "/v1/{tenant_id}/stacks"}
    assert value("hotplate_http_requests_total", **creates, status="201") == 2
    assert value("hotplate_http_request_duration_seconds_count", **creates) == 2
    assert value("hotplate_http_requests_total", method="GET", route="other", status="404") == 1
    assert "canary" not in api.root.get("/metrics").text.lower()


@pytest.mark.stores("sqlite")
def test_a_full_disk_passes_the_health_check_and_shows_elsewhere(serve, caplog, monkeypatch):
    monkeypatch.setattr("hotplate.store.engines.REPORT_EVERY_S", 0.1)
    monkeypatch.setattr("hotplate.store.engines._DOWN_AFTER_S", 0.3)
    api = serve()
    refused = {"method": "DELETE", "route": "/v1/{tenant_id}/stacks/{stack_name}/{stack_id}"}
    path = api.create("s", stack(a=probe(wait_secs=2)), until=None)

    def engine_status():
        return api.http.get("/services").json()["services"][0]["status"]

    with no_file_beyond(0):
        assert api.http.delete(path).status_code == 503
        assert "Cannot use the store" in caplog.text
        wait_until(lambda: metric(api, "hotplate_http_requests_total", **refused, status="503"))
        wait_until(lambda: metric(api, "hotplate_operations_unattended") == 1)
        wait_until(lambda: engine_status() == "down")
        assert "hotplate.service.server" in {record.name for record in caplog.records}  # Unasked.
        assert api.root.get("/healthcheck").status_code == 200
    wait_until(lambda: engine_status() == "up")


def test_a_request_that_outlasts_the_grace_of_a_stop_is_told_so(serve, monkeypatch):
    monkeypatch.setattr("hotplate.api.listening._GRACE_S", 0.1)
    api, begun = serve(), threading.Event()

    @api.app.get("/endless")
    async def endless():
        begun.set()
        await asyncio.Event().wait()

    with ThreadPoolExecutor() as client:
        asking = client.submit(api.root.get, "/endless")
        assert begun.wait(60)
        api.stop()
    answer = asking.result()
    assert (answer.status_code, ID in answer.headers) == (503, True)
    assert "The server is stopping" in answer.json()["error"]["message"]
