"""Small operations on plain JSON data."""

from __future__ import annotations

import json
from typing import Any

from hotplate.template import limits

_KINDS = {
    type(None): "null",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a map",
}
TOO_LARGE = f"The value would be larger than the limit of {limits.VALUE_SIZE // 2**20} MiB"
TOO_DEEP = f"The data is nested more than {limits.DEPTH} levels deep"


class TooBig(ValueError):
    pass


def kind_of(data: Any) -> str:
    """Describe data without showing it, since it may be secret."""
    return _KINDS.get(type(data), "a value that JSON cannot hold")


def as_key(scalar: Any) -> str:
    """Spell a key as JSON does: Heat's templates and values all pass through JSON."""
    return scalar if isinstance(scalar, str) else json.dumps(scalar)


def measure(data: Any) -> int:
    """Return the size of the data. Raises TooBig as soon as it is past a limit."""
    size = 0
    level = [data]
    for _ in range(limits.DEPTH + 1):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, int) and item.bit_length() > limits.INTEGER_BITS:
                raise TooBig(TOO_LARGE)
            elif isinstance(item, list | dict):
                size += limits.ITEM_SIZE * len(item)
                below.extend(item)
                if isinstance(item, dict):
                    below.extend(item.values())
            if size > limits.VALUE_SIZE:
                raise TooBig(TOO_LARGE)
        if not below:
            return size
        level = below
    raise TooBig(TOO_DEEP)


def copy(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: copy(item) for key, item in data.items()}
    if isinstance(data, list):
        return [copy(item) for item in data]
    return data
