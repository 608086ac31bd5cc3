"""Servers, workers and commands on one store. `tests/failover` kills and freezes them."""

import asyncio
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from hotplate.dispatch.queue import pulse
from hotplate.service import stores
from hotplate.store.deployments import StoredDeployments
from hotplate.store.errors import StoreError
from hotplate.store.postgres import jobs, listening
from tests.support.guests import condition, handle
from tests.support.heat_api import delete, events, got, hot, refusal, update
from tests.support.server import wait_until
from tests.support.templates import net, probe, ref, resource, stack, value

pytestmark = pytest.mark.stores("postgres")
on_both = pytest.mark.stores("sqlite", "postgres")

WAITS = stack(handle=handle(), wait=condition())
HASTY = {"HOTPLATE_TAKEOVER_SECONDS": "3"}


def metric(text, name):
    return float(re.search(rf"^hotplate_{name} (.*)", text, re.MULTILINE)[1])


def metric_of(api, name):
    return metric(api.root.get("/metrics").text, name)


def waiting(api, name="s"):
    path = api.create(name, WAITS, until=None)
    api.wait(f"{path}/resources/wait", "CREATE_IN_PROGRESS")
    return path


def signal(api, path):
    got(api.http.post(f"{path}/resources/handle/signal", json={}))


@on_both
def test_a_server_with_no_engine_leaves_the_stacks_to_a_worker(shell):
    server = shell.serve("--auth", "none", "--cloud", "sandbox", "--no-engine")
    with httpx.Client(base_url=server.url, trust_env=False, verify=False) as http:

        def status():
            return got(http.get("/v1/demo/stacks"))["stacks"][0]["stack_status"]

        body = {"stack_name": "s", "template": hot(stack(n=net()))}
        got(http.post("/v1/demo/stacks", json=body), 201)
        assert metric(http.get("/metrics").text, "operations_unattended") == 1
        assert got(http.get("/v1/demo/services"))["services"] == []
        assert status() == "CREATE_IN_PROGRESS"

        worker = shell.serve("--cloud", "sandbox", "--metrics-port", 0, command="worker")
        wait_until(lambda: status() == "CREATE_COMPLETE")
        assert len(got(http.get("/v1/demo/services"))["services"]) == 1
        assert metric(http.get("/metrics").text, "operations_unattended") == 0
        assert http.get(f"{worker.url}/healthcheck").status_code == 200
        assert http.get(f"{worker.url}/v1/demo/stacks").status_code == 404
        ended = 'operations_ended_total{action="CREATE",status="COMPLETE"} 1.0'
        wait_until(lambda: ended in http.get(f"{worker.url}/metrics").text)
    worker.terminate()
    shell.finish(worker)


def test_a_worker_for_a_real_cloud_needs_the_servers_url(shell):
    assert "--public-url" in shell.run_here("worker", "--cloud", "real", code=2).stderr


def test_the_owner_hears_at_once_of_what_another_process_has_taken(serve, monkeypatch):
    monkeypatch.setattr(stores, "_SLOW_POLL_S", 3600)
    front, _ = serve(engine=False), serve()
    path = waiting(front)
    signal(front, path)
    front.wait(path, "CREATE_COMPLETE")
    delete(front, waiting(front, "other"))


def test_a_slow_poll_makes_up_for_lost_notifications(serve, monkeypatch):
    monkeypatch.setattr(listening, "relay", lambda *_: asyncio.Event().wait())
    front, _ = serve(engine=False), serve()
    signalled, deleted = waiting(front), waiting(front, "other")
    signal(front, signalled)
    delete(front, deleted)
    front.wait(signalled, "CREATE_COMPLETE")


def test_the_health_check_fails_while_the_database_refuses_connections(serve, store):
    api = serve(engine=False)
    (name,) = store.sql(api.home.path, "SELECT current_database()")[0]
    store.postgres.sql(f"ALTER DATABASE {name} CONNECTION LIMIT 0")
    store.cut_connections(api.home.path)
    assert api.root.get("/healthcheck").status_code == 503
    assert name not in api.root.get("/healthcheck").text + api.http.get("/stacks").text
    assert api.root.get("/metrics").status_code == 200
    store.postgres.sql(f"ALTER DATABASE {name} CONNECTION LIMIT -1")
    assert api.root.get("/healthcheck").status_code == 200


def test_a_request_and_its_job_commit_together_or_not_at_all(serve, store, monkeypatch):
    api = serve(engine=False)

    def queued():
        return store.sql(api.home.path, "SELECT lock FROM procrastinate_jobs")

    def enqueue_and_fail(tx, root_id, enqueue=jobs.enqueue):
        enqueue(tx, root_id)
        tx.connection.exec_driver_sql("SELECT FROM a_table_that_is_missing")

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "enqueue", enqueue_and_fail)
        body = {"stack_name": "s", "template": hot(stack(a=value(1)))}
        assert refusal(api.http.post("/stacks", json=body))[0] == 503
    assert (got(api.http.get("/stacks"))["stacks"], queued()) == ([], [])

    path = api.create("s", stack(a=value(1)), until=None)
    update(api, path, stack(a=value(2)), until="UPDATE_IN_PROGRESS")
    assert queued() == [(path.rpartition("/")[2],)]


def test_a_stack_whose_job_is_lost_gets_another(serve, store):
    front = serve(engine=False)
    path = front.create("s", stack(a=value(1)), until=None)
    store.sql(front.home.path, "DELETE FROM procrastinate_jobs")
    serve(environ=HASTY).wait(path, "CREATE_COMPLETE")


def test_a_process_that_stops_hands_its_stacks_over_without_a_takeover(serve):
    patient = {"HOTPLATE_TAKEOVER_SECONDS": "3600"}
    first = serve(environ=patient)
    path = waiting(first)
    second = serve(environ=patient)
    first.stop()
    signal(second, path)
    second.wait(path, "CREATE_COMPLETE")


def test_a_process_that_is_only_busy_keeps_its_stacks(serve):
    busy = serve(environ=HASTY)
    waiting(busy)
    other = serve(environ=HASTY)

    async def hold_the_loop():
        time.sleep(4.5)  # noqa: ASYNC251

    busy.run(hold_the_loop())
    assert metric_of(other, "takeovers_total") == 0
    assert (metric_of(busy, "operations_running"), metric_of(other, "operations_running")) == (1, 0)


def test_a_write_that_freezes_is_ended_if_it_blocks_another_and_only_then(serve):
    frozen, other = serve(engine=False), serve(environ=HASTY)
    path = other.create("s", stack(a=probe()))
    are_writing, thaw = threading.Barrier(3), threading.Event()

    def freeze(subject):
        def work(tx):
            are_writing.wait()
            thaw.wait()

        frozen.run(frozen.server.runtime.database.write(subject, work))

    with ThreadPoolExecutor() as threads:
        blocker, bystander = (threads.submit(freeze, one) for one in (path[-36:], "elsewhere"))
        try:
            are_writing.wait()
            delete(other, path)
        finally:
            thaw.set()
    assert (type(blocker.exception()), bystander.exception()) == (StoreError, None)


def test_a_job_that_has_lost_its_stack_publishes_no_deployment(serve, store, monkeypatch):
    is_frozen, thaw, is_over = threading.Event(), threading.Event(), threading.Event()

    async def freeze_once(*arguments, publish=StoredDeployments.publish):
        if is_frozen.is_set():
            return await publish(*arguments)
        is_frozen.set()
        thaw.wait()
        try:
            return await publish(*arguments)
        finally:
            is_over.set()

    monkeypatch.setattr(StoredDeployments, "publish", freeze_once)
    monkeypatch.setattr(pulse, "_HUNG_AFTER_S", 0)
    front, _ = serve(engine=False), serve(environ=HASTY)
    job = {"config": ref("config"), "server": "elsewhere", "signal_transport": "NO_SIGNAL"}
    template = stack(
        config=resource("Heat::SoftwareConfig", config="true"),
        job=resource("Heat::SoftwareDeployment", **job),
    )
    try:
        path = front.create("s", template, until=None)
        assert is_frozen.wait(30)
        serve(environ=HASTY).wait(path, "CREATE_COMPLETE")
        delete(front, path)
    finally:
        thaw.set()
    assert is_over.wait(30)
    for kind in ("software_deployments", "software_configs"):
        assert store.sql(front.home.path, f"SELECT id FROM {kind}") == []


def test_a_worker_says_which_credentials_it_lacks(serve, caplog):
    serve(engine=False).create("s", stack(n=net()), until=None)
    serve(cloud=None)
    wait_until(lambda: "waits for a process that has credentials for" in caplog.text)


def test_of_simultaneous_creates_of_one_name_exactly_one_is_accepted(serve):
    servers, codes = [serve(), serve()], []
    body = {"stack_name": "s", "template": hot(stack(a=value(1)))}
    threads = [
        threading.Thread(
            target=lambda api=api: codes.append(api.http.post("/stacks", json=body).status_code)
        )
        for api in servers * 4
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert sorted(codes) == [201, *[409] * 7]


def test_hosts_agree_on_the_token_that_one_of_them_generated(serve, store, tmp_path):
    first = serve(auth="token")
    second = serve(tmp_path / "elsewhere", auth="token", environ=store.environ(first.home.path))
    token = (first.home.path / "token").read_text().strip()
    assert (second.home.path / "token").read_text().strip() == token
    assert second.client("demo", token).get("/stacks").status_code == 200


def test_a_command_runs_its_own_stack_and_no_other(serve, shell):
    front = serve(engine=False)
    other = front.create("other", stack(a=value(1)), until=None)
    template = shell.write("t.json", stack(n=net()))
    shell.run_here("up", "s", "-t", template, "--cloud", "sandbox", "--yes")
    shell.run_here("down", "s", "--yes")
    assert got(front.http.get(other))["stack"]["stack_status"] == "CREATE_IN_PROGRESS"


def test_a_killed_command_is_resumed_by_the_next(shell):
    shell.env |= HASTY
    template = shell.write("t.json", stack(a=probe(wait_secs=2)))
    command = shell.start("up", "s", "-t", template, "--yes")
    shell.wait_for("s", lambda resources: "a" in resources)
    command.kill()
    command.communicate()
    shell.run_here("resume", "s")
    assert shell.json_here("show", "s")["stack_status"] == "CREATE_COMPLETE"


@on_both
def test_a_small_stack_overtakes_another_project_s_huge_one(serve):
    api = serve()
    huge = api.create("huge", stack(**{f"r{n}": value(n) for n in range(3000)}), until=None)
    wait_until(lambda: len(events(api, huge, "limit=2")) == 2)
    api.create("small", stack(a=value(1)), client=api.client("another"))
    assert events(api, huge, "limit=1&resource_name=r2999") == []
