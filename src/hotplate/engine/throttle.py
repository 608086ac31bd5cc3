"""How often something may happen, counted in this process's memory."""

from __future__ import annotations

_MINUTE_S = 60


class Throttle:
    """A minute's worth may come at once. After that they are admitted evenly."""

    def __init__(self) -> None:
        self._paid_until: dict[str, float] = {}  # The key that was used longest ago comes first.

    def admits(self, key: str, per_minute: int, now: float) -> bool:
        paid = self._paid_until
        while paid and paid[oldest := next(iter(paid))] <= now:
            del paid[oldest]
        # Not beyond a minute, should the clock have been set back.
        until = min(max(paid.pop(key, now), now), now + _MINUTE_S)
        is_admitted = round((until - now) * per_minute / _MINUTE_S, 2) + 1 <= per_minute
        paid[key] = until + _MINUTE_S / per_minute if is_admitted else until
        return is_admitted
