"""How a failure is worded: once, with its cause, and without secrets."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable
from typing import Any

from hotplate.problems import HotplateError
from hotplate.values import MASK, leaves

_log = logging.getLogger(__name__)

STILL_UNHEALTHY = "It is still marked unhealthy."

# Masking anything shorter would garble messages, and show where the secret's letters are.
_SHORTEST_SECRET = 4


class Failure(Exception):
    """A final failure that is on the books already, and is only being passed up."""

    def __init__(self, label: str, reason: str, source: str = "") -> None:
        super().__init__(f"{label} ({source}): {reason}" if source else f"{label}: {reason}")
        self.label, self.reason = label, reason


class Stopped(Exception):
    """Work that is not started because something else failed."""


class Vanished(HotplateError):
    """An instance that was taken to be in place turns out to be gone."""


class Redactor:
    """Takes the secrets that an operation has met out of messages, where services echo them."""

    def __init__(self) -> None:
        self._texts: set[str] = set()

    def learn(self, secrets: Iterable[Any]) -> None:
        for leaf in leaves(list(secrets)):
            if type(leaf) in (str, int, float) and len(text := str(leaf)) >= _SHORTEST_SECRET:
                spellings = (text, repr(text)[1:-1], json.dumps(text)[1:-1], " ".join(text.split()))
                self._texts.update(filter(None, spellings))

    def within(self, data: Any) -> Any:
        """Return the data with the secrets taken out of its values."""
        if isinstance(data, dict):
            return {key: self.within(item) for key, item in data.items()}
        if isinstance(data, list):
            return list(map(self.within, data))
        if type(data) in (int, float):
            return MASK if str(data) in self._texts else data
        return self(data) if isinstance(data, str) else data

    def __call__(self, message: str) -> str:
        if not message:
            return message
        for text in sorted((t for t in self._texts if t in message), key=len, reverse=True):
            message = message.replace(text, MASK)
        return message


def describe(error: Exception) -> str:
    if isinstance(error, HotplateError | Failure):
        return " ".join(str(error).splitlines())
    _log.debug("A resource type raised an unexpected error", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}"
