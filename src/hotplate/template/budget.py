"""The memory and time that a tree's templates have used, so that nesting cannot multiply them."""

from __future__ import annotations

import math
from dataclasses import dataclass

from hotplate.limits import InputLimits
from hotplate.template.data import OverLimit

_SECONDS_A_RESOURCE = 0.1  # So that a huge tree of ordinary templates never runs out.


@dataclass(slots=True)
class _Totals:
    size: int = 0
    earned_s: float = 0
    spent_s: float = 0


class Budget:
    """One stack's share. It lasts as long as its root's blueprint: one request, job or read."""

    __slots__ = ("_below", "_sizes", "_totals", "limits")

    def __init__(self, limits: InputLimits, totals: _Totals | None = None) -> None:
        self.limits = limits
        self._totals = totals or _Totals()
        self._sizes: dict[object, int] = {}
        self._below: dict[str, Budget] = {}

    def below(self, resource: str) -> Budget:
        """Return the share of a nested stack, emptied of what an earlier compilation held."""
        if (child := self._below.get(resource)) is None:
            child = self._below[resource] = Budget(self.limits, self._totals)
        earlier, child._sizes = child._sizes, {}
        self._totals.size -= sum(list(earlier.values()))
        return child

    def hold(self, subject: object, size: int) -> None:
        """Count something once, at its largest, however often it is built. Raises OverLimit."""
        if (growth := size - self._sizes.get(subject, 0)) > 0:
            self._sizes[subject] = size
            self._totals.size += growth
        self.demand_room()

    def demand_room(self) -> None:
        if self._totals.size > self.limits.expanded_bytes:
            limit = self.limits.told("expanded_bytes")
            raise OverLimit(f"the stack's templates and values expand to more than {limit}")

    def earn(self, resources: int) -> None:
        self._totals.earned_s += resources * _SECONDS_A_RESOURCE

    def spend_time(self, seconds: float) -> None:
        self._totals.spent_s += seconds

    def lift_total_time(self) -> None:
        """A run has its deadline. Failing one halfway would leave a stack half changed."""
        self._totals.earned_s = math.inf

    def seconds_left(self) -> float:
        """Of processor time, so a busy machine gives the same verdict. Raises OverLimit at none."""
        totals = self._totals
        if (left := self.limits.compute_ms / 1000 + totals.earned_s - totals.spent_s) <= 0:
            raise self.out_of_time()
        return left

    def out_of_time(self) -> OverLimit:
        limit = self.limits.told("compute_ms")
        return OverLimit(f"the stack's functions and patterns take longer than {limit}")
