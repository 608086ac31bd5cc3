"""An application credential's access rules, which each service has to enforce for itself."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

_SERVICE_TYPE = "orchestration"
_WILDCARD = re.compile(r"(\*\*|\*|\{[^{}/]*\})")


def allow(rules: Iterable[Mapping[str, str]], method: str, path: str) -> bool:
    return any(
        (rule["service"], rule["method"]) == (_SERVICE_TYPE, method) and _fits(rule["path"], path)
        for rule in rules
    )


def _fits(pattern: str, path: str) -> bool:
    """`*` and `{tag}` match within one segment, and `**` matches anything.

    Users write the patterns, so they must not become regular expressions that backtrack for ever.
    """
    ends = {0}  # The lengths of the path's beginnings that the pattern so far matches.
    for piece in _WILDCARD.split(pattern):
        if piece == "**":
            ends = set(range(min(ends), len(path) + 1))
        elif _WILDCARD.fullmatch(piece):
            ends = _further_in_segment(ends, path)
        else:
            ends = {end + len(piece) for end in ends if path.startswith(piece, end)}
        if not ends:
            return False
    return len(path) in ends


def _further_in_segment(starts: set[int], path: str) -> set[int]:
    ends: set[int] = set()
    for index, character in enumerate(path):
        if character != "/" and (index in starts or index in ends):
            ends.add(index + 1)
    return ends
