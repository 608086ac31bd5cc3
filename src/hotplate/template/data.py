"""Small operations on plain JSON data."""

from __future__ import annotations

import json
import re
from typing import Any

from hotplate.limits import MOST_DEPTH, InputLimits

ITEM_SIZE = 64  # A size counts characters, and this much more for each item of a list or map.
_SURROGATE = re.compile("[\ud800-\udfff]")
_INTEGER_BITS = 10_000  # Python refuses to print much larger ones.

_KINDS = {
    type(None): "null",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a map",
}


class OverLimit(ValueError):
    """Its text is a clause that names the limit."""

    @property
    def sentence(self) -> str:
        return f"{str(self)[0].upper()}{str(self)[1:]}."


def too_large(limits: InputLimits) -> OverLimit:
    return OverLimit(f"the value would be larger than {limits.told('value_bytes')}")


def kind_of(data: Any) -> str:
    """Describe data without showing it, since it may be secret."""
    return _KINDS.get(type(data), "a value that JSON cannot hold")


def is_text(string: str) -> bool:
    """JSON can escape half of a surrogate pair, which cannot be stored or sent."""
    return string.isascii() or not _SURROGATE.search(string)


def as_key(scalar: Any) -> str:
    """Spell a key as JSON does: Heat's templates and values all pass through JSON."""
    return scalar if isinstance(scalar, str) else json.dumps(scalar)


def measure(data: Any, limits: InputLimits) -> int:
    """Return the size of the data. Raises OverLimit as soon as it is past a limit."""
    size, most = 0, limits.value_bytes
    level = [data]
    for _ in range(MOST_DEPTH + 1):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, int) and item.bit_length() > _INTEGER_BITS:
                raise OverLimit(f"a number has more than {_INTEGER_BITS:,} bits")
            elif isinstance(item, list | dict):
                size += ITEM_SIZE * len(item)
                below.extend(item)
                if isinstance(item, dict):
                    below.extend(item.values())
            if size > most:
                raise too_large(limits)
        if not below:
            return size
        level = below
    raise OverLimit(f"the data is nested more than {MOST_DEPTH} levels deep")


def copy(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: copy(item) for key, item in data.items()}
    if isinstance(data, list):
        return [copy(item) for item in data]
    return data
