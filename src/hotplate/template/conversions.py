"""The types of parameters.

Each error completes the sentence "The value …", and never shows the value.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

from hotplate.limits import InputLimits
from hotplate.template.data import copy, is_text, kind_of, measure
from hotplate.values import UNKNOWN, is_known

_TRUE = ("t", "true", "on", "y", "yes", "1")
_FALSE = ("f", "false", "off", "n", "no", "0")
_ANY_SIZE = InputLimits(value_bytes=2**40)  # Only its depth is for a conversion to judge.


def _string(data: Any) -> Any:
    return str(data) if is_known(data) else UNKNOWN


def _number(data: Any) -> Any:
    if isinstance(data, str):
        for convert in (int, float):
            try:
                data = convert(data)
                break
            except ValueError:
                continue
    if isinstance(data, int) or (isinstance(data, float) and math.isfinite(data)):
        return data
    raise ValueError("must be a number")


def _boolean(data: Any) -> bool:
    word = str(data).strip().lower()
    if word not in _TRUE + _FALSE:
        raise ValueError(f"must be a boolean: one of {', '.join(_TRUE + _FALSE)}")
    return word in _TRUE


def _list(data: Any) -> list[Any]:
    if isinstance(data, list):
        return [_string(item) for item in data]
    if isinstance(data, str):
        return data.split(",") if data else []
    raise ValueError(f"must be a list or comma-separated text, not {kind_of(data)}")


def _json(data: Any) -> Any:
    if not isinstance(data, str) or not data:
        return copy(data)
    try:
        parsed = json.loads(data)
        measure(parsed, _ANY_SIZE)
    except json.JSONDecodeError as error:
        raise ValueError(f"must be JSON ({error.msg}, at character {error.pos + 1})") from None
    except (ValueError, RecursionError):
        raise ValueError("is too large or too deeply nested") from None
    if "\\u" in data and not is_text(json.dumps(parsed, ensure_ascii=False)):
        raise ValueError("holds half of a surrogate pair, which is not text")
    return parsed


TYPES: dict[str, Callable[[Any], Any]] = {
    "string": _string,
    "number": _number,
    "boolean": _boolean,
    "comma_delimited_list": _list,
    "json": _json,
}


def coerce(type_name: str, data: Any) -> Any:
    """Convert data to a parameter type. Raises ValueError."""
    if type_name not in TYPES:
        raise ValueError(f"cannot have the type {type_name!r}")
    return UNKNOWN if data is UNKNOWN else TYPES[type_name](data)
