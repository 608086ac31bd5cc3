"""The kills that counted, and their figures."""

from collections import Counter
from dataclasses import dataclass

from tests.kills.moments import Kind
from tests.kills.scenario import ACTIONS

_FOUND = "Found what an unanswered create had made."
_NOT_FOUND = "An unanswered create made nothing so far."


@dataclass
class Kill:
    process: str
    action: str
    moment: Kind
    progress: float  # The writes begun so far, as a share of the rehearsal's.
    in_flight: list
    is_repeat: bool  # Whether the process was already recovering from a kill.
    recovery: str
    found: int = 0  # Unanswered creates that were settled before the next kill, or the end.
    not_found: int = 0

    def note_events(self, events):
        reasons = [event["resource_status_reason"] for event in events]
        self.found = sum(_FOUND in reason for reason in reasons)
        self.not_found = sum(_NOT_FOUND in reason for reason in reasons)

    def __str__(self):
        return (
            f"{self.process} {self.action.lower()}, {self.progress:.0%} of the writes, "
            f"{self.moment}; in flight: {', '.join(self.in_flight) or 'none'}; then {self.recovery}"
        )


def report(kills, too_late):
    per_cell = Counter((kill.process, kill.action) for kill in kills)
    lines = [f"{'':8}" + "".join(f"{action.lower():>8}" for action in ACTIONS)]
    for process in ("server", "command"):
        lines.append(f"{process:8}" + "".join(f"{per_cell[process, a]:8}" for a in ACTIONS))
    quarters = Counter(min(3, int(kill.progress * 4)) for kill in kills)
    figures = {
        "Aimed": _counted(kill.moment for kill in kills),
        "By quarter of the operation's writes": ", ".join(str(quarters[n]) for n in range(4)),
        "With a write in flight": sum(bool(kill.in_flight) for kill in kills),
        "Of a process that was recovering": sum(kill.is_repeat for kill in kills),
        "Carried on by": _counted(kill.recovery for kill in kills),
        "Followed by a lookup of an unanswered create": (
            f"{sum(bool(kill.found or kill.not_found) for kill in kills)} "
            f"(objects found: {sum(kill.found for kill in kills)}, "
            f"never made: {sum(kill.not_found for kill in kills)})"
        ),
        "Not counted, because the operation had just ended": too_late,
    }
    return "\n".join([*lines, *(f"{name}: {figure}" for name, figure in figures.items())])


def _counted(names):
    return ", ".join(f"{name} {count}" for name, count in Counter(names).most_common()) or "none"
