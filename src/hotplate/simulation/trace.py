"""What happened in a simulation, in order."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

from hotplate.simulation.virtual_time import VirtualClock

_LONG_ID = re.compile(r"\b([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


@dataclass(frozen=True, slots=True)
class Line:
    elapsed_s: float
    who: str
    text: str
    is_detail: bool = False

    def __str__(self) -> str:
        return f"{self.elapsed_s:9.3f}  {self.who:<10} " + _LONG_ID.sub(r"\1", self.text)


class Trace:
    def __init__(self, clock: VirtualClock) -> None:
        self._clock = clock
        self.lines: list[Line] = []

    def tell(self, who: str, text: str) -> None:
        self.lines.append(Line(self._clock.elapsed, who, text))

    def detail(self, who: str, text: str) -> None:
        self.lines.append(Line(self._clock.elapsed, who, text, is_detail=True))

    def outline(self) -> list[str]:
        return [str(line) for line in self.lines if not line.is_detail]

    def digest(self) -> str:
        """Two runs with the same one made the same calls and commits at the same moments."""
        return hashlib.sha256(repr(self.lines).encode()).hexdigest()[:16]
