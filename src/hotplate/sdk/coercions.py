"""Heat's conversions of property values, on which real templates depend."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any


def _string(value: Any) -> str:
    if isinstance(value, str | int):
        return str(value)
    raise ValueError("must be a string")


def _integer(value: Any) -> int:
    try:
        return int(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("must be an integer") from None


def _number(value: Any) -> float:
    if isinstance(value, str):
        for convert in (int, float):
            try:
                value = convert(value)
                break
            except ValueError:
                continue
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ValueError("must be a number")


def _boolean(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    raise ValueError("must be true or false")


def _list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    raise ValueError("must be a list")


def _map(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    raise ValueError("must be a map")


COERCIONS: dict[str, Callable[[Any], Any]] = {
    "string": _string,
    "integer": _integer,
    "number": _number,
    "boolean": _boolean,
    "list": _list,
    "map": _map,
    "any": lambda value: value,
}
