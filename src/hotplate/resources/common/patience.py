"""Telling a moment's lag from work that a service has silently given up."""

from __future__ import annotations

from hotplate.sdk import Context, Observation

LONGEST_LAG_S = 60


class Patience:
    """For one wait. Some failures only show as an object that is idle when it should be busy."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._idle_since: float | None = None

    def busy(self, seen: str) -> Observation:
        self._idle_since = None
        return Observation.pending(seen)

    def idle(self, seen: str, failure: str) -> Observation:
        return Observation.pending(seen) if self.lasts() else Observation.failed(failure)

    def lasts(self) -> bool:
        """Note that nothing is under way, and say whether that may still be lag."""
        now = self._context.now()
        if self._idle_since is None:
            self._idle_since = now
        return now - self._idle_since <= LONGEST_LAG_S
