"""Limits on a property's value that can be checked without a cloud."""

from __future__ import annotations

import ipaddress
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol


class Constraint(Protocol):
    def allows(self, value: Any) -> bool: ...

    def __str__(self) -> str:
        """Complete the sentence "The value must be …"."""


@dataclass(frozen=True, slots=True)
class OneOf:
    """The value, or each item of a list, is one of these."""

    values: Sequence[Any]
    summary: str | None = None  # For lists that are too long to print.

    def allows(self, value: Any) -> bool:
        return all(item in self.values for item in (value if isinstance(value, list) else [value]))

    def __str__(self) -> str:
        return self.summary or "one of " + ", ".join(map(str, self.values))


@dataclass(frozen=True, slots=True)
class Range:
    min: float | None = None
    max: float | None = None

    def allows(self, value: Any) -> bool:
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    def __str__(self) -> str:
        if self.min is not None and self.max is not None:
            return f"from {self.min} to {self.max}"
        return f"at least {self.min}" if self.max is None else f"at most {self.max}"


@dataclass(frozen=True, slots=True)
class Length:
    min: int | None = None
    max: int | None = None

    def allows(self, value: Any) -> bool:
        return Range(self.min, self.max).allows(len(value))

    def __str__(self) -> str:
        return f"{Range(self.min, self.max)} long"


@dataclass(frozen=True, slots=True)
class Format:
    """One of Heat's custom constraints that needs no cloud, such as `ip_addr`."""

    name: str

    def allows(self, value: Any) -> bool:
        try:
            return isinstance(value, str) and FORMATS[self.name][1](value) is not False
        except ValueError:
            return False

    def __str__(self) -> str:
        return FORMATS[self.name][0]


def _cidr(text: str) -> bool:
    ipaddress.ip_network(text, strict=False)
    return "/" in text


def _dns_name(text: str) -> bool:
    labels = text.removesuffix(".").split(".")
    return not text or (
        len(text.removesuffix(".")) <= 255
        and all(re.fullmatch(r"(?!-)[a-zA-Z0-9-]{1,63}(?<!-)", label) for label in labels)
        and not (len(labels) > 1 and labels[-1].isdigit())
    )


def _mac_address(text: str) -> bool:
    forms = r"\w{1,2}([:-]\w{1,2}){5}|\w{1,4}([.:-]\w{1,4}){2}|\w{6}[:-]?\w{6}"
    return re.fullmatch(forms.replace(r"\w", "[0-9a-fA-F]"), text) is not None


def _time_zone(text: str) -> bool:
    import zoneinfo  # Slow to import, and rarely needed.

    return not text or text in zoneinfo.available_timezones()


def _cron_expression(text: str) -> bool:
    from croniter import croniter  # Slow to import, and rarely needed.

    return not text or croniter.is_valid(text)


def _json(text: str) -> bool:
    json.loads(text)
    return True


# Each check returns False or raises ValueError for a bad value.
FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    "ip_addr": ("an IP address", ipaddress.ip_address),
    "net_cidr": ("a CIDR, such as 192.0.2.0/24", _cidr),
    "ip_or_cidr": ("an IP address or a CIDR", lambda text: ipaddress.ip_network(text, False)),
    "mac_addr": ("a MAC address", _mac_address),
    "dns_name": ("a DNS name", _dns_name),
    "rel_dns_name": (
        "a DNS name with no final dot",
        lambda text: _dns_name(text) and not text.endswith("."),
    ),
    "dns_domain": (
        "a DNS domain that ends with a dot",
        lambda text: not text or (_dns_name(text) and text.endswith(".") and len(text) <= 253),
    ),
    "iso_8601": ("a time in ISO 8601 form", datetime.fromisoformat),
    # Not "in the future": the template of a stack must stay valid after one secret has expired.
    "expiration": ("a time in ISO 8601 form", datetime.fromisoformat),
    "timezone": ("a time zone, such as Europe/Paris", _time_zone),
    "cron_expression": ("a cron expression", _cron_expression),
    "json_string": ("JSON text", _json),
}
