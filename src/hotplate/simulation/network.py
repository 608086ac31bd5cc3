"""The way from simulated processes to the sandbox, with all that can go wrong on it."""

from __future__ import annotations

import asyncio
import contextvars
import json
import random
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Protocol

from hotplate.cloud.transport import NoResponse, Request, Response
from hotplate.sandbox import Sandbox
from hotplate.simulation.faults import Call, Fault
from hotplate.simulation.trace import Trace
from hotplate.simulation.virtual_time import VirtualClock

_LATENCY_S = (0.002, 0.08)
_STRANGE_STATUS = "HIBERNATING"
_QUOTA_STATUSES = {"compute": 403, "volume": 413}  # Neutron's is 409.


class Sender(Protocol):
    name: str

    def crash(self) -> None: ...

    def pause(self) -> None: ...


@dataclass(frozen=True, slots=True)
class LateWrite:
    """One that arrived after the settle time, when nobody need have expected it any more."""

    sent_at: float
    landed_at: float
    call: Call
    made: str | None  # The id of the object that it created.


class Network:
    def __init__(
        self,
        sandbox: Sandbox,
        clock: VirtualClock,
        rng: random.Random,
        trace: Trace,
        settle_s: float,
    ) -> None:
        self._sandbox, self._clock, self._rng, self._trace = sandbox, clock, rng, trace
        self._settle_s = settle_s
        self._revoked: set[str] = set()
        self._strange_until: dict[str, float] = {}  # By path.
        self._no_quota_until: dict[str, float] = {}  # By path.
        self.calm_at = 0.0  # When the faults that have struck will have had all their effects.
        self.writes: list[tuple[float, Call]] = []  # With when each was sent.
        self.invented: set[tuple[str, str]] = set()  # Kinds and ids.
        self.late_writes: list[LateWrite] = []
        self.under_way: set[asyncio.Task[Response]] = set()
        self.locks_lapsed_at = 0.0

    async def carry(self, sender: Sender, call: Call, fault: Fault | None) -> Response:
        sent_at = self._clock()
        if call.is_write:
            self.writes.append((sent_at, call))
        if fault is Fault.PAUSE_BEFORE:
            sender.pause()
            await asyncio.sleep(0)
        # Once it has left, nothing that befalls its sender stops it.
        journey = asyncio.create_task(
            self._travel(sender, call, fault, sent_at), context=contextvars.Context()
        )
        self.under_way.add(journey)
        journey.add_done_callback(self._arrived, context=contextvars.Context())
        await asyncio.wait([journey])
        return journey.result()

    def _arrived(self, journey: asyncio.Task[Response]) -> None:
        self.under_way.remove(journey)
        _ = journey.cancelled() or journey.exception()

    async def _travel(
        self, sender: Sender, call: Call, fault: Fault | None, sent_at: float
    ) -> Response:
        is_crashed = fault in (Fault.CRASH_BEFORE, Fault.CRASH_IN_FLIGHT)
        await asyncio.sleep(self._rng.uniform(*_LATENCY_S))
        if fault in (Fault.LANDS_LATE, Fault.CRASH_IN_FLIGHT):
            self._land_later(sender, call, self._rng.uniform(0, 0.95 * self._settle_s))
        elif fault is Fault.LANDS_TOO_LATE:
            self._land_later(sender, call, self._settle_s * (1 + 2 * self._rng.random() ** 3))
        if is_crashed:
            sender.crash()
        if is_crashed or fault in (Fault.LOST_REQUEST, Fault.LANDS_LATE, Fault.LANDS_TOO_LATE):
            raise NoResponse("timed out", sent=True)
        if refusal := self._refusal(call, fault):
            self._trace.detail(sender.name, f"{call.line} -> {refusal.status}")
            return refusal
        if fault is Fault.FAILED_BUILD:
            self._sandbox.configure(failing=True)
        if fault is Fault.PAUSE_BEFORE and call.is_write and self.locks_lapsed_at > sent_at:
            response = self._deliver_late(sender, call, sent_at)
        else:
            response = self._deliver(sender, call)
        if fault is Fault.FAILED_BUILD:
            self._sandbox.configure(failing=False)
        return await self._answer(sender, call, fault, response)

    async def _answer(
        self, sender: Sender, call: Call, fault: Fault | None, response: Response
    ) -> Response:
        if fault is Fault.CRASH_AFTER:
            sender.crash()
        if fault in (Fault.CRASH_AFTER, Fault.LOST_REPLY):
            raise NoResponse("the connection was closed", sent=True)
        if fault is Fault.ERROR_AFTER:
            return _error(self._rng.choice([500, 502, 504]), "Something broke half-way.")
        if fault is Fault.PAUSE_AFTER:
            sender.pause()
        if fault is Fault.SLOW_REPLY:
            await asyncio.sleep(self._rng.uniform(0, 20))
        if fault is Fault.STRANGE_STATUS:
            self._strange_until[call.path] = self._for_a_while(20)
        if call.request.method == "GET" and self._strange_until.get(call.path, 0) > self._clock():
            return _with_strange_status(response)
        return response

    def _refusal(self, call: Call, fault: Fault | None) -> Response | None:
        token = call.request.headers.get("X-Auth-Token", "")
        if fault is Fault.REVOKED_TOKEN:
            self._revoked.add(token)
        if fault is Fault.NO_QUOTA:
            self._no_quota_until[call.path] = self._for_a_while(20)
        if token in self._revoked:
            return _error(401, "The request you have made requires authentication.")
        if call.is_create and self._no_quota_until.get(call.path, 0) > self._clock():
            return _error(_QUOTA_STATUSES.get(call.path.split("/")[1], 409), "Quota exceeded.")
        match fault:
            case Fault.CONFLICT | Fault.REFUSED_CREATE:
                return _error(409, "Another request is working on it.")
            case Fault.THROTTLED:
                return _error(429, "Too many requests.")
            case Fault.ERROR_BEFORE:
                return _error(self._rng.choice([500, 502, 503]), "The service is unavailable.")
            case Fault.HUGE_ERROR:
                page = b"<html>" + b"<p>Traceback \xff\x00 (most recent call last)</p>" * 5000
                return Response(500, {"content-type": "text/html"}, page)
        return None

    def _for_a_while(self, longest_s: float) -> float:
        until = self._clock() + self._rng.uniform(0.1, longest_s)
        self.calm_at = max(self.calm_at, until)
        return until

    def _land_later(self, sender: Sender, call: Call, delay_s: float) -> None:
        self.calm_at = max(self.calm_at, self._clock() + delay_s + 2)  # A build takes a moment.
        asyncio.get_running_loop().call_later(
            delay_s, self._deliver_late, sender, call, self._clock(), context=contextvars.Context()
        )

    def _deliver(self, sender: Sender, call: Call) -> Response:
        request = call.request
        before = self._sandbox.objects() if call.is_invention else {}
        reply = self._sandbox.handle(request.method, request.url, request.headers, request.body)
        if call.is_invention:
            self.invented |= self._sandbox.objects().keys() - before.keys()
        self._trace.detail(sender.name, f"{call.line} {_subject(request)}-> {reply.status}")
        return Response(reply.status, reply.headers, reply.body)

    def _deliver_late(self, sender: Sender, call: Call, sent_at: float) -> Response:
        response, delay_s = self._deliver(sender, call), self._clock() - sent_at
        if response.status < HTTPStatus.BAD_REQUEST:
            made = _made(response.body) if call.makes_object else None
            self._trace.tell(sender.name, f"{delay_s:.1f} s late, {call.line} lands {made or ''}")
            self.calm_at = max(self.calm_at, self._clock() + 2)
            if not call.is_create or delay_s >= self._settle_s:
                self.late_writes.append(LateWrite(sent_at, self._clock(), call, made))
        return response


def _error(status: int, message: str) -> Response:
    body = json.dumps({"error": {"code": status, "message": message}}).encode()
    return Response(status, {"content-type": "application/json"}, body)


def _subject(request: Request) -> str:
    """An action's name. The rest of a body may hold keys, which differ from run to run."""
    is_action = request.body and request.url.endswith("/action")
    return f"{next(iter(json.loads(request.body or '')))} " if is_action else ""


def _only_value(document: dict[str, Any]) -> Any:
    return next(iter(document.values()))


def _made(body: bytes) -> str | None:
    fields = _only_value(json.loads(body))
    made: str | None = fields.get("id") or fields.get("name")  # A key pair has only the latter.
    return made


def _with_strange_status(response: Response) -> Response:
    if response.status != HTTPStatus.OK:
        return response
    document = json.loads(response.body)
    _only_value(document)["status"] = _STRANGE_STATUS
    return Response(response.status, response.headers, json.dumps(document).encode())
