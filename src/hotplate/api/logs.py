"""The server's log: one JSON object a line, on stderr."""

from __future__ import annotations

import contextlib
import json
import logging
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}

# A task inherits the context of the request that started it, and may long outlive that request.
# So the context holds a mapping, which is emptied when the request ends.
_request_fields: ContextVar[dict[str, str] | None] = ContextVar("request_fields", default=None)


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter(quotes_exceptions=level == "debug"))
    # Libraries stay at warnings: below that they log URLs, headers and bodies.
    number = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(handlers=[handler], level=max(number, logging.WARNING), force=True)
    logging.getLogger("hotplate").setLevel(number)
    logging.captureWarnings(True)


@contextlib.contextmanager
def of_request(**fields: str) -> Iterator[None]:
    """Add the fields to whatever is logged meanwhile on behalf of this request."""
    token = _request_fields.set(fields)
    try:
        yield
    finally:
        fields.clear()
        _request_fields.reset(token)


class _JsonFormatter(logging.Formatter):
    def __init__(self, *, quotes_exceptions: bool) -> None:
        super().__init__()
        self._quotes_exceptions = quotes_exceptions

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry: dict[str, Any] = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **(_request_fields.get() or {}),
        }
        for name, value in vars(record).items():
            if name not in _NOT_EXTRA:
                entry.setdefault(name, value)
        if record.exc_info and (error := record.exc_info[1]):
            entry["exception"] = self._described(error)
        return json.dumps(entry, default=str)

    def _described(self, error: BaseException) -> str:
        if self._quotes_exceptions:
            return "".join(traceback.format_exception(error))
        # Its text may quote any value that the code was working on, a hidden parameter included.
        return "".join(_places(error, set()))


def _places(error: BaseException, seen: set[int]) -> Iterator[str]:
    seen.add(id(error))
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for cause in (error.__cause__ or error.__context__, *members):
        if cause is not None and id(cause) not in seen:
            yield from _places(cause, seen)
    yield from traceback.format_tb(error.__traceback__)
    yield f"{type(error).__name__}\n"
