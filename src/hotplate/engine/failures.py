"""How a failure is worded: once, and with its cause."""

from __future__ import annotations

import logging

from hotplate.problems import HotplateError
from hotplate.records import Instance

_log = logging.getLogger(__name__)

STILL_UNHEALTHY = "It is still marked unhealthy."


class Failure(Exception):
    """A final failure that is on the books already, and is only being passed up."""

    def __init__(self, label: str, reason: str, source: str = "") -> None:
        super().__init__(f"{label} ({source}): {reason}" if source else f"{label}: {reason}")
        self.label, self.reason = label, reason

    @classmethod
    def of(cls, instance: Instance) -> Failure:
        return cls(instance.label, instance.reason, instance.source)


class Stopped(Exception):
    """Work that is not started because something else failed."""


class Vanished(HotplateError):
    """An instance that was taken to be in place turns out to be gone."""


def describe(error: Exception) -> str:
    if isinstance(error, HotplateError | Failure):
        return " ".join(str(error).splitlines())
    _log.debug("A resource type raised an unexpected error", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}"
