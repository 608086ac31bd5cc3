"""What every service shares: the store, the settings, the time, and work that finishes later.

Nothing runs in the background. A service books a *step* for later, and the next request first
runs every step that has come due, each at its own moment. The outcome therefore does not depend
on how often anyone polls.
"""

from __future__ import annotations

import random
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Concatenate, ParamSpec

from hotplate.sandbox.store import Store, Table

STATE = Table("state", everywhere=True)
REGION = "RegionOne"
OTHER_REGION = "RegionTwo"
ZONE = "nova"
PASSWORD = "sandbox-password"
NEWEST_COMPUTE = "2.104"
NEWEST_VOLUME = "3.71"

_P = ParamSpec("_P")
_STEPS: dict[str, Callable[..., None]] = {}


@dataclass(frozen=True, slots=True)
class Settings:
    strict: bool = False
    soft_delete: bool = False
    backups: bool = True
    guests: bool = True
    failing: bool = False
    without: Sequence[str] = ()  # Services that the catalog leaves out, and Neutron's extensions.
    speed: float = 1.0
    compute_version: str = NEWEST_COMPUTE
    volume_version: str = NEWEST_VOLUME


def step(work: Callable[Concatenate[World, _P], None]) -> Callable[Concatenate[World, _P], None]:
    """Let a function be booked with `World.later`. Its name and arguments are stored."""
    if _STEPS.setdefault(work.__name__, work) is not work:
        raise ValueError(f"two steps are called {work.__name__}")
    return work


@dataclass(slots=True)
class World:
    store: Store
    rng: random.Random
    settings: Settings
    now: float

    def has_zone(self, name: str) -> bool:
        return name == ZONE or not self.settings.strict

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def new_hex(self) -> str:
        return self.new_id().replace("-", "")

    def count(self, what: str) -> int:
        """Return 1, then 2, and so on."""
        counter = self.store.get(STATE, f"count of {what}") or {"id": f"count of {what}", "n": 0}
        return int(self.store.put(STATE, counter | {"n": counter["n"] + 1})["n"])

    def stamp(self, suffix: str = "Z", *, plus_s: float = 0) -> str:
        return datetime.fromtimestamp(self.now + plus_s, UTC).strftime("%Y-%m-%dT%H:%M:%S") + suffix

    def later(
        self, seconds: float, work: Callable[..., None], *args: Any, unscaled_s: float = 0
    ) -> None:
        due = self.now + seconds / self.settings.speed + unscaled_s
        self.store.add_timer(due, work.__name__, args)

    def catch_up(self) -> None:
        present = self.now
        while timer := self.store.take_timer(present):
            self.now, region, name, args = timer
            with self.store.within(region):
                _STEPS[name](self, *args)
        self.now = present
