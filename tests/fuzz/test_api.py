"""No request makes the server fail, log an error, hang, or reach for another host.

Each route gets a sound request, spoilt copies of it, and what schemathesis makes of its schema.
The suite sends a few from a fixed seed: half of the routes on SQLite with `--auth token`, and half
on PostgreSQL with `none`. `make fuzz` goes on for minutes with each store and auth, from a fresh
seed.
"""

import dataclasses
import itertools
import logging
import os
import random
import socket
import time
from collections import Counter

import httpx
import hypothesis
import pytest

from tests.fuzz import operations
from tests.fuzz.requests import NO_BODY
from tests.fuzz.world import World
from tests.support.heat_api import got
from tests.support.server import wait_until
from tests.tenancy.accounts import Accounts

SECONDS = float(os.environ.get("HOTPLATE_TEST_FUZZ_SECONDS", 0))  # For each store and auth.
SEED = int(os.environ.get("HOTPLATE_TEST_FUZZ_SEED") or (SECONDS and time.time()))

_HANG_S = 30
_TOKEN = "a-token-for-the-fuzzer"
_TURNED_AWAY = (401, 403, 404)


@pytest.fixture
def reached_for(monkeypatch):
    """No connection is made but to the ports that the test then adds. Any other try is noted."""
    tried, allowed, connect = [], set(), socket.socket.connect

    def guarded(self, address):
        if address not in allowed:
            refuse(address)
        connect(self, address)

    def refuse(*address):
        tried.append(address)
        raise OSError("the test allows no such connection")

    def looked_up(host, *others, look_up=socket.getaddrinfo, **options):
        return look_up(host, *others, **options) if host == "127.0.0.1" else refuse(host)

    monkeypatch.setattr(socket.socket, "connect", guarded)
    monkeypatch.setattr(socket, "getaddrinfo", looked_up)
    return tried, allowed


class Campaign:
    def __init__(self, api, world, caplog, rng):
        self._api, self._world, self._caplog = api, world, caplog
        self._rng, self.statuses, self.faults = rng, Counter(), {}

    def visit(self, audience, operation, *, spoilt, generated):
        raw, world, rng = operation.definition.raw, self._world, self._rng
        name = raw.get("x-name") or raw["operationId"]

        def sound():
            return world.request(audience, name, operation, rng)

        if self._send(name, sound()) in _TURNED_AWAY and name != "refuse":
            world.make_stack()  # An earlier request may have been changing it meanwhile.
            if self._send(name, again := sound()) in _TURNED_AWAY:
                self.note(name, again, "It is not reached. Give it a request in world.py.")
        for _ in range(spoilt):
            request = sound()
            request = dataclasses.replace(
                request, query=world.some_query(operation, rng) | request.query
            )
            self._send(name, request.spoilt(rng))
        for case in self._cases(operation, generated):
            self._send(name, _mixed(sound(), case, rng))

    def _cases(self, operation, count):
        from schemathesis import GenerationMode

        # It searches long for a way to break a schema of only strings, or of anything.
        can_break = operation.query or any(one.definition["schema"] for one in operation.body)
        cases, modes = [], list(GenerationMode) if can_break else [GenerationMode.POSITIVE]
        for mode in modes if count else ():

            @hypothesis.seed(self._rng.getrandbits(32))
            @hypothesis.settings(
                max_examples=count,
                phases=[hypothesis.Phase.generate],
                database=None,
                deadline=None,
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            @hypothesis.given(operation.as_strategy(generation_mode=mode))
            def collect(case):
                cases.append(case)

            collect()
        return cases

    def _send(self, name, request):
        try:
            answer = request.send(self._api.root)
        except httpx.TransportError as error:
            status, told = 599, repr(error)
        else:
            status, told = answer.status_code, answer.text
        self.statuses[status] += 1
        self.note(name, request, *[f"{status} {told}"] * (status >= 500))
        if status < 300 and request.method not in ("GET", "HEAD"):
            self._world.mend()
        return status

    def note(self, name, request, *faults):
        logged = [one for one in self._caplog.records if one.levelno >= logging.ERROR]
        self._caplog.clear()
        for fault in [*map(logging.Formatter().format, logged), *faults][:1]:
            self.faults.setdefault((name, fault[-60:]), f"{ascii(request)[:2500]}\n{fault[-1500:]}")


def _mixed(sound, case, rng):
    """What is generated names no stack, so most of the time it borrows from the sound request."""
    from schemathesis.core import NotSet

    body = NO_BODY if isinstance(case.body, NotSet) else case.body
    if isinstance(body, dict) and isinstance(sound.body, dict) and rng.random() < 0.7:
        body = sound.body | body
    blanks = {key: one for key, one in case.path_parameters.items() if rng.random() < 0.15}
    query = sound.query | dict(case.query)
    return dataclasses.replace(sound, blanks=sound.blanks | blanks, query=query, body=body)


def log_in(api):
    """Have the server's clients call as an administrator of a new project."""
    accounts = Accounts.of_sandbox(api.sandbox)
    login = accounts.user(accounts.project(), "admin")
    api.http, api.root = api.client(login.project_id, login.token), api.client(None, login.token)


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize("auth", ["none", "token", "keystone"] if SECONDS else ["by store"])
@pytest.mark.timeout(240 + 2 * SECONDS)
def test_no_request_breaks_the_server(serve, store, auth, reached_for, caplog):
    import schemathesis  # It is slow to import, and changes Hypothesis's ways.

    if auth == "by store":
        auth = "none" if store.postgres else "token"
    token = _TOKEN if auth == "token" else None
    api, (tried, allowed) = serve(auth=auth, token=token, enable_abandon=True), reached_for
    allowed.add(("127.0.0.1", api.server.settings.port))
    if auth == "keystone":
        log_in(api)
    api.root.timeout = _HANG_S
    routes = [
        (audience, result.ok())
        for audience, document in operations.documents(api).items()
        for result in schemathesis.openapi.from_dict(document).get_all_operations()
    ]
    rng = random.Random(f"{SEED} {auth} {bool(store.postgres)}")
    with socket.create_server(("127.0.0.1", 0)) as unlisted:
        world = World(api, f"http://127.0.0.1:{unlisted.getsockname()[1]}/template.yaml")
        campaign = Campaign(api, world, caplog, rng)
        for route in routes[bool(store.postgres) :: 1 if SECONDS else 2]:
            campaign.visit(*route, spoilt=1, generated=2 * (rng.random() < 0.1))
        ends_at = time.monotonic() + SECONDS
        for audience, operation in itertools.cycle(rng.sample(routes, len(routes))):
            if time.monotonic() >= ends_at:
                break
            weight = 10 if operation.body else 4 if operation.query else 1
            campaign.visit(audience, operation, spoilt=5 * weight, generated=1 + weight // 3)

    def is_at_rest():
        listed = got(api.root.get("/hotplate/v1/stacks"))["stacks"]
        return not [one for one in listed if one["stack_status"].endswith("IN_PROGRESS")]

    wait_until(is_at_rest)
    campaign.note("afterwards", None)
    print(f"Seed {SEED}, {len(routes)} routes, {campaign.statuses.total()} requests:")
    print(dict(sorted(campaign.statuses.items())))
    assert not campaign.faults, "\n\n".join(campaign.faults.values())
    assert tried == []
