"""Internal. The values that flow from parameters through functions into resources.

Two things travel with plain JSON data: whether it is secret, and which parts are not known yet.
"""

from __future__ import annotations

import enum
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Final

MASK: Final = "******"


class Unknown(enum.Enum):
    """Stands in, at any depth of the data, for what only a real run can tell."""

    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return "(not known yet)"

    __str__ = __repr__


UNKNOWN: Final = Unknown.UNKNOWN


@dataclass(frozen=True, slots=True, repr=False)
class Value:
    """One parameter, property, attribute or output. It is secret if any of its inputs was."""

    data: Any
    secret: bool = False

    @property
    def masked(self) -> Any:
        return MASK if self.secret else self.data

    def __repr__(self) -> str:
        return f"Value({self.masked!r})"


def leaves(data: Any) -> Iterator[Any]:
    """Yield every scalar in the data, except the keys of maps."""
    if isinstance(data, dict):
        for item in data.values():
            yield from leaves(item)
    elif isinstance(data, list):
        for item in data:
            yield from leaves(item)
    else:
        yield data


def is_known(data: Any) -> bool:
    if isinstance(data, dict):
        return all(map(is_known, data.values()))
    if isinstance(data, list):
        return all(map(is_known, data))
    return data is not UNKNOWN


def without_unknowns(data: Any, stand_in: Any) -> Any:
    if isinstance(data, dict):
        return {key: without_unknowns(item, stand_in) for key, item in data.items()}
    if isinstance(data, list):
        return [without_unknowns(item, stand_in) for item in data]
    return stand_in if data is UNKNOWN else data


def with_nulls(data: Any) -> Any:
    """Return the data with None for each unknown, for a reader that has no word for those."""
    return without_unknowns(data, None)


def same(one: Any, other: Any) -> bool:
    """Compare as JSON does: in Python 1 equals True. An unknown equals nothing."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return one is not UNKNOWN and type(one) is type(other) and bool(one == other)


def as_json(data: Any) -> Any:
    """Return the data as it will read back from the store, where every key is a string.

    JSON has no infinity and no NaN, so those become text too.
    """
    if isinstance(data, str):
        return data
    if isinstance(data, float) and not math.isfinite(data):
        return str(data)
    if isinstance(data, dict):
        return {
            key if isinstance(key, str) else json.dumps(key): as_json(item)
            for key, item in data.items()
        }
    if isinstance(data, (list, tuple)):
        return [as_json(item) for item in data]
    return data
