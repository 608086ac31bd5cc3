"""What a signal to a scaling policy comes to. Requests and jobs judge it by the same rules."""

from __future__ import annotations

from collections.abc import Iterable

from hotplate.records import Instance
from hotplate.sdk import Adjustment, Bounds


def group_of(adjustment: Adjustment, groups: Iterable[Instance]) -> Instance | None:
    """Return the group in use that a policy means."""
    return next((g for g in groups if g.current and g.physical_id == adjustment.group), None)


def new_size(adjustment: Adjustment, bounds: Bounds, size: int) -> int:
    return min(max(adjustment.resize(size), bounds.least), bounds.most)
