"""How long a silent process is waited for."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Patience:
    takeover_s: float  # About how long after a worker's last sign of life its stacks move on.

    looks = 4
    """How often in a row, a beat apart, a job must be found stalled.

    After an outage of the database every worker looks dead, until its next beat.
    """

    @property
    def beat_s(self) -> float:
        return self.takeover_s / 10

    @property
    def silence_s(self) -> float:
        """A worker that has not beaten for this long is stalled, and so is a write."""
        return self.takeover_s - (self.looks - 1) * self.beat_s
