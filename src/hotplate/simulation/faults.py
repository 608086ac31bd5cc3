"""What can go wrong at a commit or a cloud call, and choosing when it does."""

from __future__ import annotations

import enum
import random
import re
from collections.abc import Collection, Sequence
from typing import Protocol
from urllib.parse import urlsplit

from hotplate.cloud.transport import Request

_MARKED_CREATE = re.compile(
    r"POST \S*/(servers|volumes|networks|subnets|ports|routers|floatingips|security-groups)"
)
_UNMARKED_CREATE = re.compile(r"POST \S*/os-(keypairs|server-groups)")
_ADDITION = re.compile(
    r"POST \S*/(os-volume_attachments|os-interface|security-group-rules)"
    r"|PUT \S*/add_router_interface"
)
_OTHER_CREATE = re.compile(
    r"POST \S*/(alarms|containers|orders|secrets|zones|recordsets|images|flavors|types|trunks)"
    r"|POST \S*/(loadbalancers|listeners|pools|members|healthmonitors|l7policies|rules)"
    r"|POST \S*/(policies|subnetpools|address-scopes|segments|rbac-policies|port_forwardings)"
    r"|POST \S*/(projects|users|groups|roles|domains|os-aggregates|qos-specs)"
    r"|PUT \S*/object-store/v1/[^/]+/[^/]+"
)
_BUILD = re.compile(r"POST \S*/(servers|volumes)")
_STATUS_READ = re.compile(r"GET \S*/(servers|volumes|networks|ports|routers)/[0-9a-f-]{36}")
_RARER_READS = 0.15  # Polls outnumber writes, and less hangs on them.


class Fault(enum.StrEnum):
    CRASH_BEFORE = "crash before"
    CRASH_AFTER = "crash after"
    CRASH_IN_FLIGHT = "crash in flight"  # The create lands after its sender has died.
    PAUSE_BEFORE = "pause before"
    PAUSE_AFTER = "pause after"
    FAILED_WRITE = "failed store write"
    DOUBTFUL_WRITE = "store error after commit"
    LOST_REQUEST = "lost request"
    LOST_REPLY = "lost reply"
    SLOW_REPLY = "slow reply"
    LANDS_LATE = "lands late"
    LANDS_TOO_LATE = "lands after the settle time"
    REVOKED_TOKEN = "401"
    CONFLICT = "409"
    THROTTLED = "429"
    ERROR_BEFORE = "5xx"
    ERROR_AFTER = "5xx after taking effect"
    HUGE_ERROR = "200 kB error"
    REFUSED_CREATE = "409 to a create"
    NO_QUOTA = "quota exhausted"
    FAILED_BUILD = "ERROR status"
    STRANGE_STATUS = "never-seen status"


TRANSIENT = frozenset(Fault) - {
    Fault.REFUSED_CREATE,
    Fault.NO_QUOTA,
    Fault.FAILED_BUILD,
    Fault.STRANGE_STATUS,
}
"""Those that must not make an operation fail."""

SURVIVABLE = TRANSIENT - {Fault.PAUSE_BEFORE, Fault.LANDS_TOO_LATE}
"""Those that also leave no trace in the cloud, however they fall."""

_ANYWHERE = (Fault.CRASH_BEFORE, Fault.CRASH_AFTER, Fault.PAUSE_AFTER)
AT_COMMITS = (*_ANYWHERE, Fault.FAILED_WRITE, Fault.DOUBTFUL_WRITE)
_AT_CALLS = (
    *_ANYWHERE,
    Fault.PAUSE_BEFORE,
    Fault.LOST_REQUEST,
    Fault.LOST_REPLY,
    Fault.SLOW_REPLY,
    Fault.THROTTLED,
    Fault.ERROR_BEFORE,
    Fault.ERROR_AFTER,
    Fault.HUGE_ERROR,
)
_AT_CREATES = (Fault.CRASH_IN_FLIGHT, Fault.LANDS_LATE, Fault.REFUSED_CREATE, Fault.NO_QUOTA)


class Call:
    def __init__(self, request: Request) -> None:
        self.request, self.path = request, urlsplit(request.url).path
        self.line = f"{request.method} {self.path}"
        self.is_login = self.path.endswith("/auth/tokens")
        self.is_invention = self.path.endswith("/sandbox/invent")
        self.is_write = request.is_write and not self.is_login
        self.is_marked_create = bool(_MARKED_CREATE.fullmatch(self.line))
        self.makes_object = self.is_marked_create or bool(_UNMARKED_CREATE.fullmatch(self.line))
        self.is_create = self.makes_object or any(
            pattern.fullmatch(self.line) for pattern in (_ADDITION, _OTHER_CREATE)
        )

    def possible_faults(self) -> list[Fault]:
        if self.is_invention:
            return []  # No real cloud has it.
        return [
            *_AT_CALLS,
            *[Fault.REVOKED_TOKEN] * (not self.is_login),
            *_AT_CREATES * self.is_create,
            *[Fault.CONFLICT] * (self.is_write and not self.is_create),
            *[Fault.LANDS_TOO_LATE] * self.is_marked_create,
            *[Fault.FAILED_BUILD] * bool(_BUILD.fullmatch(self.line)),
            *[Fault.STRANGE_STATUS] * bool(_STATUS_READ.fullmatch(self.line)),
        ]


class Faults(Protocol):
    def choose(self, possible: Sequence[Fault], *, is_write: bool) -> Fault | None:
        """Is asked once at each commit and each cloud call."""


class NoFaults:
    def choose(self, possible: Sequence[Fault], *, is_write: bool) -> None:
        return None


class RandomFaults:
    """Each run has only some of the kinds, so that a rare pair of them meets often in some runs."""

    def __init__(self, rng: random.Random, kinds: Collection[Fault], rate: float) -> None:
        self._rng, self._rate = rng, rate
        self.kinds = rng.sample(sorted(kinds), min(len(kinds), rng.choice([1, 2, 3, 5, 8, 99])))

    def choose(self, possible: Sequence[Fault], *, is_write: bool) -> Fault | None:
        # Creates have the most ways to go wrong, so this strikes them most.
        chosen = [fault for fault in possible if fault in self.kinds]
        rate = self._rate * (len(chosen) / len(self.kinds)) ** 0.5
        rate *= (len(possible) / len(_AT_CALLS)) ** 2
        rate *= 1 if is_write or Fault.STRANGE_STATUS in chosen else _RARER_READS
        return self._rng.choice(chosen) if self._rng.random() < rate else None
