"""What guests tell a wait handle: checking one report, and adding them up."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.sdk import Received, ResourceError, Signal

SUCCESS, FAILURE = "SUCCESS", "FAILURE"


@dataclass(frozen=True, slots=True)
class Spelling:
    """A dialect's keys."""

    status: str
    reason: str
    data: str
    id: str


HEAT_KEYS = Spelling("status", "reason", "data", "id")
CFN_KEYS = Spelling("Status", "Reason", "Data", "UniqueId")


@dataclass(frozen=True, slots=True)
class Report:
    number: int  # Its signal's.
    status: str
    reason: Any
    data: Any


def heat_report(body: Any) -> Signal:
    """Every key is optional. So others are refused: a misspelt failure must not be a success."""
    given = {} if body is None else body
    for keys in (HEAT_KEYS, CFN_KEYS):
        if isinstance(given, dict) and given.keys() <= set(dataclasses.astuple(keys)):
            return _checked(given, keys)
    names = ", ".join(dataclasses.astuple(HEAT_KEYS))
    raise ResourceError(f"Metadata format invalid: a signal is a JSON object with any of {names}.")


def cfn_report(body: Any) -> Signal:
    names = dataclasses.astuple(CFN_KEYS)
    if not (isinstance(body, dict) and body.keys() == set(names)):
        raise ResourceError(
            f"Metadata format invalid: a signal is a JSON object with just {', '.join(names)}."
        )
    return _checked(body, CFN_KEYS)


def _checked(given: Mapping[str, Any], keys: Spelling) -> Signal:
    status, sender = given.get(keys.status, SUCCESS), given.get(keys.id)
    if status not in (SUCCESS, FAILURE):
        raise ResourceError(f"Metadata format invalid: {keys.status} is {SUCCESS} or {FAILURE}.")
    if isinstance(sender, dict | list):
        raise ResourceError(f"Metadata format invalid: {keys.id} is a string or a number.")
    reason = given.get(keys.reason)
    stored = {
        "id": None if sender is None else str(sender),
        "status": status,
        "reason": reason,
        "data": given.get(keys.data),
    }
    return Signal(stored, f"Signal: status:{status} reason:{reason or 'Signal received'}")


class Tally:
    """The latest report under each id. One that came without an id gets the next number."""

    def __init__(self) -> None:
        self.reports: dict[str, Report] = {}
        self.last_number = 0

    def add(self, signals: Iterable[Received]) -> None:
        for signal in signals:
            body, place = signal.body, len(self.reports) + 1
            while str(place) in self.reports:
                place += 1
            reason = f"Signal {place} received" if body["reason"] is None else body["reason"]
            sender = str(place) if body["id"] is None else body["id"]
            self.reports[sender] = Report(signal.number, body["status"], reason, body["data"])
            self.last_number = signal.number

    def saying(self, status: str) -> dict[str, Report]:
        return {sender: one for sender, one in self.reports.items() if one.status == status}

    def spelled(self, keys: Spelling) -> Mapping[str, Any]:
        return {
            sender: {keys.status: one.status, keys.reason: one.reason, keys.data: one.data}
            for sender, one in self.reports.items()
        }
