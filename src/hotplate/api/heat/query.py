"""Query strings and scalar fields, read as Heat reads them. Its clients match these refusals."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TypeVar

from fastapi import Request

from hotplate.api.errors import bad_request
from hotplate.records import Status
from hotplate.service.listing import Paging, States

K = TypeVar("K")

_LARGEST = 2**31 - 1
_STATUS = re.compile(f"(?:([A-Z]+)_)??({'|'.join(Status)})")


class Query:
    def __init__(self, request: Request) -> None:
        self._given = request.query_params

    @property
    def names(self) -> list[str]:
        return list(self._given)

    def last(self, name: str) -> str | None:
        return self._given.get(name) or None

    def all(self, *names: str) -> tuple[str, ...]:
        """Return every value of a parameter that repeats, under any of its spellings."""
        return tuple(value for name in names for value in self._given.getlist(name) if value)

    def tags(self, name: str) -> frozenset[str]:
        return frozenset(tag for value in self.all(name) for tag in value.split(",") if tag)

    def flag(self, name: str, default: bool = False) -> bool:
        return truth(name, self._given[name]) if name in self._given else default

    def whole_number(self, name: str) -> int | None:
        return whole_number(name, self._given[name]) if name in self._given else None

    def states(self, actions: tuple[str, ...], statuses: tuple[str, ...]) -> States:
        """Read the filters so named. A status may have its action in front: CREATE_FAILED."""
        pairs = []
        for given in map(str.upper, self.all(*statuses)):
            found = _STATUS.fullmatch(given)
            pairs.append((found[1], found[2]) if found else (None, given))
        return States(tuple(map(str.upper, self.all(*actions))), tuple(pairs))

    def paging(self, sort_keys: Mapping[str, K]) -> Paging[K]:
        """The newest come first, unless sort keys are given. Unknown keys are ignored."""
        keys = tuple(dict.fromkeys(sort_keys[k] for k in self.all("sort_keys") if k in sort_keys))
        direction = self.last("sort_dir") or ("asc" if keys else "desc")
        if direction not in ("asc", "desc"):
            raise bad_request(f'"sort_dir" must be asc or desc. It is "{direction}".')
        limit = self.whole_number("limit") if self.last("limit") else None
        return Paging(keys, direction == "desc", self.last("marker"), limit)


def truth(name: str, given: object) -> bool:
    word = str(given).lower() if isinstance(given, str | bool) else None
    if word not in ("true", "false"):
        raise bad_request(
            f'Unrecognized value "{given}" for "{name}", acceptable values are: true, false.'
        )
    return word == "true"


def whole_number(name: str, given: object) -> int:
    if not isinstance(given, str | int) or not re.fullmatch(r"[-+]?[0-9]{1,100}", str(given)):
        raise bad_request(f"Only integer is acceptable by '{name}'.")
    if int(given) < 0:
        raise bad_request(
            f"Value '{given}' is invalid for '{name}' which only accepts non-negative integer."
        )
    return min(int(given), _LARGEST)  # No count or number of minutes comes near it.
