"""`--auth keystone` when Keystone fails, loses replies, or time passes."""

import asyncio
import dataclasses
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hotplate.cloud.transport import NoResponse, Response
from hotplate.sandbox import Sandbox
from hotplate.service.auth.delegating import Delegator
from hotplate.service.sandbox import SandboxTransport
from tests.support.server import wait_until
from tests.support.templates import stack
from tests.tenancy.accounts import Accounts, group
from tests.tenancy.gate import Gate

BODY = {
    "stack_name": "web",
    "template": {"heat_template_version": "wallaby", **stack(a=group("a"))},
}
REAPER_TURN_S = 0.3
GATED = stack(gate=Gate.definition, late=group("late", after=["gate"]))


class World:
    """A server, a member, and a say in what becomes of the server's calls to the sandbox."""

    def __init__(self, serve, monkeypatch):
        self.calls, self.faults, self.ahead_s = [], {}, 0
        send, now = SandboxTransport.send, time.time

        async def faulty(transport, request):
            call = f"{request.method} {request.url.removeprefix(Sandbox.AUTH_URL)}"
            self.calls.append(call)
            for start, fault in list(self.faults.items()):
                if call.startswith(start):
                    return await fault(request, lambda: send(transport, request))
            return await send(transport, request)

        monkeypatch.setattr(SandboxTransport, "send", faulty)
        monkeypatch.setattr(time, "time", lambda: now() + self.ahead_s)
        self.gate = Gate()
        self.api = serve(auth="keystone", extra_types=[self.gate.type])
        self.accounts = Accounts.of_sandbox(self.api.sandbox)
        self.ann = self.accounts.user(self.accounts.project())
        self.client = self.api.client(self.ann.project_id, self.ann.token)

    def trusts(self):
        return self.accounts.trusts(self.ann.project_id)

    def await_no_trusts(self):
        wait_until(lambda: not self.trusts(), 20)


@pytest.fixture
def world(serve, monkeypatch):
    return World(serve, monkeypatch)


def status(code):
    async def fault(request, send):
        return Response(code, {}, b'{"error": {"message": "Not today."}}')

    return fault


async def lose_reply(request, send):
    await send()
    raise NoResponse("timed out", sent=True)


def test_a_token_is_remembered_briefly_and_only_for_reading(world):
    for _ in range(3):
        assert world.client.get("/stacks").status_code == 200
    assert world.calls.count("GET /auth/tokens") == 1
    world.ann.revoke()
    assert world.client.get("/stacks").status_code == 200
    world.ahead_s = 11
    assert world.client.get("/stacks").status_code == 401

    ann = world.accounts.again(world.ann)
    client = world.api.client(ann.project_id, ann.token)
    assert client.get("/stacks").status_code == 200
    ann.revoke()
    assert client.post("/stacks", json=BODY).status_code == 401
    assert client.get("/stacks").status_code == 401


def test_a_token_is_not_remembered_past_its_expiry(world):
    world.ahead_s = 3595
    assert world.client.get("/stacks").status_code == 200
    world.ahead_s = 3601
    assert world.client.get("/stacks").status_code == 401


def test_only_so_many_tokens_are_remembered(world, monkeypatch):
    monkeypatch.setattr("hotplate.service.auth.identities._MOST_REMEMBERED", 2)
    logins = [world.accounts.again(world.ann) for _ in range(3)]
    for login in (*logins, logins[2], logins[0]):
        assert world.api.client(login.project_id, login.token).get("/stacks").status_code == 200
    assert world.calls.count("GET /auth/tokens") == 4


def test_trouble_with_keystone_or_the_service_account_is_not_the_callers_fault(world):
    for faults in (
        {"GET /auth/tokens": status(503)},
        {"GET /auth/tokens": status(403)},
        {"GET /auth/tokens": status(401)},
        {"GET /auth/tokens": status(401), "POST /auth/tokens": status(404)},
    ):
        world.faults = faults
        answer = world.client.get("/stacks")
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
    world.faults.clear()
    assert world.client.get("/stacks").status_code == 200


def test_a_trust_whose_reply_was_lost_is_found_and_deleted_after_a_restart(world):
    others = world.api.create("other", stack(a=group("a")), client=world.client)
    kept = world.trusts()
    world.faults = {"POST /OS-TRUST": lose_reply, "GET /OS-TRUST": status(500)}
    answer = world.client.post("/stacks", json=BODY)
    assert answer.status_code == 503, "it must not settle for the token"
    assert world.client.get("/stacks/web").status_code == 404
    assert len(world.trusts()) == 2
    world.api.stop()
    world.faults.clear()
    world.api.start()
    wait_until(lambda: world.trusts() == kept, 20)
    assert world.client.get(others).status_code == 200


def test_a_trust_that_lands_late_is_deleted(world):
    delayed = []

    async def delay(request, send):
        delayed.append(request)
        raise NoResponse("timed out", sent=True)

    world.faults["POST /OS-TRUST"] = delay
    assert world.client.post("/stacks", json=BODY).status_code == 503
    wait_until(lambda: any(call.startswith("GET /OS-TRUST/trusts?") for call in world.calls))
    assert world.api.sandbox.handle(*dataclasses.astuple(delayed[0])).status == 201
    world.await_no_trusts()


def test_a_trust_is_deleted_even_if_keystone_fails_at_first(world):
    path = world.api.create("web", stack(a=group("a")), client=world.client)
    world.faults["DELETE /OS-TRUST"] = status(500)
    world.client.delete(path)
    wait_until(lambda: any(call.startswith("DELETE /OS-TRUST") for call in world.calls))
    assert world.trusts()
    world.faults.clear()
    world.await_no_trusts()
    wait_until(lambda: not list(world.api.home.locks.glob("delegation-*")), 5)


@pytest.mark.stores("sqlite", "postgres")
def test_a_request_whose_hold_has_lapsed_is_refused_once_its_trust_is_going(world, monkeypatch):
    async def delegate_and_lapse(self, *arguments, delegate=Delegator.delegate):
        delegation_id = await delegate(self, *arguments)
        self._request.close()
        while not any(call.startswith("DELETE /OS-TRUST") for call in world.calls):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return delegation_id

    monkeypatch.setattr(Delegator, "delegate", delegate_and_lapse)
    world.faults["DELETE /OS-TRUST"] = status(500)  # So that its row stays.
    answer = world.client.post("/stacks", json=BODY)
    assert (answer.status_code, world.client.get("/stacks").json()["stacks"]) == (503, [])


def test_a_disabled_users_trust_is_deleted_by_a_service_account_that_may(world):
    path = world.api.create("web", stack(a=group("a")), client=world.client)
    world.accounts.disable(world.ann)
    bob = world.accounts.user(world.ann.project_id)
    assert world.api.client(bob.project_id, bob.token).delete(path).status_code == 204
    world.await_no_trusts()


class Stall:
    """A fault that lets a call take effect, and keeps its reply back for a while."""

    def __init__(self):
        self.reached, self.over = threading.Event(), threading.Event()

    async def __call__(self, request, send):
        response = await send()
        self.reached.set()
        await asyncio.to_thread(self.over.wait, 20)
        return response


def test_no_server_on_the_home_deletes_the_trust_of_a_request_in_flight(world, serve):
    stall = world.faults["POST /OS-TRUST"] = Stall()
    with ThreadPoolExecutor() as pool:
        creating = pool.submit(world.api.create, "web", stack(a=group("a")), client=world.client)
        assert stall.reached.wait(60)
        serve(auth="keystone")  # Its reaper looks at once.
        time.sleep(REAPER_TURN_S)
        assert len(world.trusts()) == 1
        stall.over.set()
        creating.result()


def test_a_replaced_trust_lasts_until_its_job_has_let_go(world):
    bob = world.accounts.user(world.ann.project_id)
    stall = world.faults["POST http://sandbox.invalid/compute"] = Stall()
    path = world.api.create("web", stack(a=group("a")), until=None, client=world.client)
    assert stall.reached.wait(60)
    assert world.api.client(bob.project_id, bob.token).delete(path).status_code == 204
    time.sleep(REAPER_TURN_S)
    assert world.accounts.trustors(bob.project_id) == [world.ann.user_id, bob.user_id]
    stall.over.set()
    world.await_no_trusts()
    assert bob.makers() == {}


def test_only_a_refusal_by_policy_makes_an_operation_run_on_the_token(world):
    world.faults["POST /OS-TRUST"] = status(429)
    assert world.client.post("/stacks", json=BODY).status_code == 503
    assert not list(world.api.home.locks.glob("delegation-*"))
    world.faults["POST /OS-TRUST"] = status(403)
    world.api.create("web", stack(a=group("a")), client=world.client)
    assert world.ann.makers() == {"a": world.ann.user_id}


def test_an_operation_outlasts_every_token_and_a_keystone_outage(world):
    path = world.api.create("web", GATED, until=None, client=world.client, timeout_mins=600)
    world.gate.await_arrival()
    world.faults["POST /auth/tokens"] = status(401)
    world.calls.clear()
    world.ahead_s = 7200
    world.gate.open()
    wait_until(lambda: world.calls.count("POST /auth/tokens") >= 2)
    world.faults.clear()
    box = Sandbox(world.api.home.sandbox, now=time.time)
    ann = Accounts.of_sandbox(box).again(world.ann)
    world.api.wait(path, "CREATE_COMPLETE", client=world.api.client(ann.project_id, ann.token))
    assert ann.makers() == {"late": ann.user_id}
    box.close()


@pytest.mark.parametrize("auth", ["keystone", "none"])
def test_an_operation_resumes_once_keystone_is_back(world, auth):
    world.api.restart(auth=auth)
    path = world.api.create("web", GATED, until=None, client=world.client)
    world.gate.await_arrival()
    world.api.stop()
    world.gate.open()
    world.calls.clear()
    world.faults["POST /auth/tokens"] = status(503)
    world.api.start()
    wait_until(lambda: world.calls.count("POST /auth/tokens") >= 2)
    world.faults.clear()
    world.api.wait(path, "CREATE_COMPLETE", client=world.client)


def test_a_token_that_lapses_during_an_operation_is_named_as_the_cause(world):
    robot = world.ann.by_application_credential()
    client = world.api.client(robot.project_id, robot.token)
    path = world.api.create("web", GATED, until=None, client=client)
    world.gate.await_arrival()
    robot.revoke()
    world.gate.open()
    reason = world.api.wait(path, "CREATE_FAILED", client=world.client)["stack_status_reason"]
    assert "has expired or been revoked" in reason
    assert "updating or deleting the stack with a new token" in reason
