"""Telling whether Neutron shows a value that was written, in whichever way it spells it."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from typing import Any

_MAC = re.compile(
    r"[0-9a-f]{1,2}([:-][0-9a-f]{1,2}){5}|[0-9a-f]{1,4}([:.][0-9a-f]{1,4}){2}|[0-9a-f]{12}",
    re.IGNORECASE,
)
_TRUTHS = {True: ("true", "1"), False: ("false", "0")}


def canonical_ip(text: str) -> str:
    return str(ipaddress.ip_address(text))


def canonical_mac(text: str) -> str:
    groups = re.split(r"[:.-]", text.lower())
    digits = "".join(group.zfill(12 // len(groups)) for group in groups)
    return ":".join(digits[start : start + 2] for start in range(0, 12, 2))


def agrees(written: Any, shown: Any) -> bool:
    """Neutron adds keys to maps, and keeps neither the order of a list nor its repeats."""
    if _is_empty(written) and _is_empty(shown):
        return True
    if isinstance(written, dict) and isinstance(shown, dict):
        return all(value is None or agrees(value, shown.get(k)) for k, value in written.items())
    if isinstance(written, list) and isinstance(shown, list):
        has_all = all(any(agrees(one, other) for other in shown) for one in written)
        return has_all and all(any(agrees(one, other) for one in written) for other in shown)
    if isinstance(shown, bool):
        return str(written).lower() in _TRUTHS[shown]
    return _canonical(str(written)) == _canonical(str(shown))


def _is_empty(value: Any) -> bool:
    return value in (None, "", [], {})


def _canonical(text: str) -> str:
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_interface(text).network)
    return canonical_mac(text) if _MAC.fullmatch(text) else text
