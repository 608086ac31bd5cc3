"""What every workload is given."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmarks.heat_api import HeatApi
from benchmarks.processes import Home, new_home
from benchmarks.report import Report, Timings, medians


@dataclass
class Bench:
    report: Report
    runs: int
    peer_runs: int
    heat: HeatApi | None
    opentofu: str | None
    postgres: Any = None  # With none, the store is SQLite.
    _of_peers: dict[str, Timings] = field(default_factory=dict)

    @property
    def store(self) -> str:
        return "PostgreSQL" if self.postgres else "SQLite"

    @contextlib.contextmanager
    def home(self) -> Iterator[Home]:
        with new_home(self.postgres) as home:
            yield home

    def of_peer(self, key: str, run: Callable[[], Timings], runs: int = 0) -> Timings:
        """A peer is measured once, for both stores."""
        if key not in self._of_peers:
            self._of_peers[key] = medians(runs or self.peer_runs, run)
        return self._of_peers[key]
