"""What a look at the cloud found, in the four words that a wait understands."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


class State(enum.Enum):
    PENDING = "pending"
    READY = "ready"
    GONE = "gone"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Observation:
    state: State
    seen: str = ""  # For people: the status, or why it failed.
    body: Mapping[str, Any] = field(default_factory=dict)  # The object, as the service shows it.

    @classmethod
    def ready(cls, body: Mapping[str, Any] | None = None) -> Observation:
        return cls(State.READY, "", body or {})

    @classmethod
    def pending(cls, seen: str, body: Mapping[str, Any] | None = None) -> Observation:
        return cls(State.PENDING, seen, body or {})

    @classmethod
    def failed(cls, reason: str, body: Mapping[str, Any] | None = None) -> Observation:
        return cls(State.FAILED, reason, body or {})

    @classmethod
    def gone(cls) -> Observation:
        return cls(State.GONE, "it does not exist")

    @classmethod
    def classify(
        cls, status: str, states: Mapping[str, State], body: Mapping[str, Any]
    ) -> Observation:
        """Look a status up. One that is not listed is a failure, never a reason to keep waiting."""
        if status in states:
            return cls(states[status], f"status {status}", body)
        return cls(State.FAILED, f"unexpected status {status}", body)
