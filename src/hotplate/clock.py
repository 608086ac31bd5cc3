"""Internal. Time, passed in everywhere so that tests can run an hour in a moment.

Sleeps and time-outs go through the event loop, so a loop on virtual time and a `Clock` that reads
it replace all of time.
"""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator

Clock = Callable[[], float]
"""Returns seconds since the Unix epoch."""


def utc_text(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def backoff(rng: random.Random, first_s: float, longest_s: float) -> Iterator[float]:
    """Yield growing delays, with jitter so that many waiters do not move in step."""
    delay_s = first_s
    while True:
        yield delay_s * rng.uniform(0.75, 1.0)
        delay_s = min(delay_s * 1.5, longest_s)
