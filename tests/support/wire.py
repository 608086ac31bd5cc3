"""Sits between the client and a cloud, to record calls and to make things go wrong."""

import asyncio
import json
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from hotplate.cloud.transport import NoResponse, Response

_NO_WRITES = ("/auth/tokens", "/sandbox/invent")


@dataclass
class Call:
    method: str
    path: str
    body: object

    def __str__(self):
        return f"{self.method} {self.path} {json.dumps(self.body) if self.body else ''}".strip()

    __repr__ = __str__

    @property
    def is_write(self):
        return self.method not in ("GET", "HEAD") and not self.path.endswith(_NO_WRITES)


@dataclass
class Fault:
    pattern: str
    act: object
    times: float
    skip: int
    hits: int = 0


class Faults:
    """Each fault strikes calls whose "METHOD path body" matches a regular expression.

    It lets `skip` matching calls pass, then strikes `times` times. A test in which a fault never
    strikes fails.
    """

    def __init__(self):
        self.planned = []
        self.in_flight = []  # (time, deliver): requests that will land late.

    def lose_reply(self, pattern, **when):
        """The request takes effect, but no answer comes."""

        async def act(wire, request):
            await wire.inner.send(request)
            raise NoResponse("the reply was lost", sent=True)

        return self.add(pattern, act, **when)

    def lose_request(self, pattern, **when):
        """No answer comes, and the request never arrives."""

        async def act(wire, request):
            raise NoResponse("the request was lost", sent=True)

        return self.add(pattern, act, **when)

    def land_late(self, pattern, seconds, **when):
        """No answer comes, and the request takes effect later."""

        async def act(wire, request):
            self.in_flight.append((wire.clock() + seconds, request))
            raise NoResponse("timed out", sent=True)

        return self.add(pattern, act, **when)

    def delay_reply(self, pattern, seconds, **when):
        async def act(wire, request):
            response = await wire.inner.send(request)
            await asyncio.sleep(seconds)
            return response

        return self.add(pattern, act, **when)

    def answer(self, pattern, status, body=None, **when):
        """The cloud answers this, and does nothing."""

        async def act(wire, request):
            document = body or {"error": {"message": "an injected failure"}}
            headers = {"x-openstack-request-id": "req-injected"}
            return Response(status, headers, json.dumps(document).encode())

        return self.add(pattern, act, **when)

    def rewrite(self, pattern, change, **when):
        """The reply's JSON goes through `change`, which alters it in place."""

        async def act(wire, request):
            response = await wire.inner.send(request)
            document = json.loads(response.body)
            change(document)
            return Response(response.status, response.headers, json.dumps(document).encode())

        return self.add(pattern, act, **when)

    def crash_before(self, pattern, **when):
        """The process dies, as by kill -9, just before the request leaves."""

        async def act(wire, request):
            wire.crash()
            raise NoResponse("crashed", sent=False)

        return self.add(pattern, act, **when)

    def crash_after(self, pattern, **when):
        """The request takes effect, and the process dies before it reads the reply."""

        async def act(wire, request):
            await wire.inner.send(request)
            wire.crash()
            raise NoResponse("crashed", sent=True)

        return self.add(pattern, act, **when)

    def clear(self):
        """Stop all faults, and return those that never struck."""
        unused, self.planned = [fault.pattern for fault in self.planned if not fault.hits], []
        return unused

    def strike(self, call):
        for fault in self.planned:
            if fault.hits < fault.times and re.search(fault.pattern, str(call)):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.hits += 1
                    return fault.act
        return None

    def add(self, pattern, act, times=1, skip=0):
        self.planned.append(Fault(pattern, act, times, skip))
        return self.planned[-1]


def _readable(request):
    try:
        return json.loads(request.body) if request.body else None
    except ValueError:
        return request.body.decode(errors="replace")


class Wire:
    def __init__(self, inner, faults, calls, process):
        self.inner, self._faults, self._calls, self._process = inner, faults, calls, process
        self.clock, self.crash = process.runtime.clock, process.crash

    async def send(self, request):
        if self._process.dead:
            raise NoResponse("crashed", sent=False)
        for due in [due for due in self._faults.in_flight if due[0] <= self.clock()]:
            self._faults.in_flight.remove(due)
            await self.inner.send(due[1])
        url = urlsplit(request.url)
        path = url.path + (f"?{url.query}" if url.query else "")
        call = Call(request.method, path, _readable(request))
        self._calls.append(call)
        act = self._faults.strike(call)
        return await (act(self, request) if act else self.inner.send(request))

    async def close(self):
        await self.inner.close()
