"""Checks on request bodies. Each returns the value as it is stored, or raises `Invalid`."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Mapping
from typing import Any

from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault

Check = Callable[[Any], Any]

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


class Invalid(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.where = ""


def is_uuid(value: object) -> bool:
    return isinstance(value, str) and _UUID.fullmatch(value) is not None


def anything(value: Any) -> Any:
    return value


def text(most: int = 255, *, least: int = 0, pattern: str | None = None) -> Check:
    def check(value: Any) -> str:
        if not isinstance(value, str):
            raise Invalid(f"{value!r} is not of type 'string'")
        if not least <= len(value) <= most:
            raise Invalid(f"{value!r} is too {'long' if len(value) > most else 'short'}")
        if pattern and not re.fullmatch(pattern, value, re.DOTALL):
            raise Invalid(f"{value!r} does not match '^{pattern}$'")
        return value

    return check


def uuid(value: Any) -> Any:
    if not is_uuid(value):
        raise Invalid(f"{value!r} is not a valid UUID")
    return value


def boolean(value: Any) -> bool:
    word = str(value).lower()
    if word not in ("true", "1", "on", "yes", "false", "0", "off", "no"):
        raise Invalid(f"{value!r} cannot be converted to boolean")
    return word in ("true", "1", "on", "yes")


def integer(least: int = 0, most: int = 2**31 - 1) -> Check:
    def check(value: Any) -> int:
        if not re.fullmatch("-?[0-9]{1,20}", str(value)):
            raise Invalid(f"{value!r} is not of type 'integer'")
        if int(value) < least:
            raise Invalid(f"{value} is less than the minimum of {least}")
        if int(value) > most:
            raise Invalid(f"{value} is greater than the maximum of {most}")
        return int(value)

    return check


def one_of(*choices: object) -> Check:
    def check(value: Any) -> Any:
        if value not in choices:
            raise Invalid(f"{value!r} is not one of {list(choices)}")
        return value

    return check


def optional(check: Check) -> Check:
    return lambda value: None if value is None else check(value)


def address(value: Any) -> str:
    try:
        return str(ipaddress.ip_address(text(pattern="[^%]*")(value)))
    except (ValueError, Invalid):
        raise Invalid(f"{value!r} is not a valid IP address") from None


def cidr(value: Any) -> str:
    try:
        return str(ipaddress.ip_network(text(pattern="[^%]+/[0-9]+")(value), strict=False))
    except (ValueError, Invalid):
        raise Invalid(f"{value!r} is not a valid IP subnet") from None


def address_or_cidr(value: Any) -> Any:
    (cidr if "/" in str(value) else address)(value)
    return value


def mac(value: Any) -> str:
    if not re.fullmatch("[0-9a-f]{2}([:-][0-9a-f]{2}){5}", str(value).lower()):
        raise Invalid(f"{value!r} is not a valid MAC address")
    return str(value).lower().replace("-", ":")


def list_of(check: Check, *, least: int = 0, most: int = 10_000, unique: bool = False) -> Check:
    def check_list(value: Any) -> list[Any]:
        if not isinstance(value, list):
            raise Invalid(f"{value!r} is not of type 'array'")
        if not least <= len(value) <= most:
            raise Invalid(f"{value!r} is too {'long' if len(value) > most else 'short'}")
        items = [_within(str(index), check, item) for index, item in enumerate(value)]
        if unique and len(set(map(repr, items))) < len(items):
            raise Invalid(f"Duplicate items in the list: {value!r}")
        return items

    return check_list


def map_of(keys: Check, values: Check) -> Check:
    def check(value: Any) -> Doc:
        if not isinstance(value, dict):
            raise Invalid(f"{value!r} is not of type 'object'")
        return {keys(key): _within(key, values, item) for key, item in value.items()}

    return check


def record(fields: Mapping[str, Check], *required: str, extra: bool = False) -> Check:
    def check(value: Any) -> Doc:
        if not isinstance(value, dict):
            raise Invalid(f"{value!r} is not of type 'object'")
        if not extra and (unknown := [repr(name) for name in value if name not in fields]):
            names, verb = ", ".join(unknown), "was" if len(unknown) == 1 else "were"
            raise Invalid(f"Additional properties are not allowed ({names} {verb} unexpected)")
        for name in required:
            if name not in value:
                raise Invalid(f"{name!r} is a required property")
        return {key: _within(key, fields.get(key, anything), item) for key, item in value.items()}

    return check


def _within(field: str, check: Check, value: Any) -> Any:
    try:
        return check(value)
    except Invalid as error:
        # The real services repeat the value too, secret or not.
        error.where = error.where or f"Invalid input for field/attribute {field}. Value: {value}. "
        raise


def checked(check: Check, value: Any) -> Any:
    """Check a value, and refuse it in the words of Nova and Cinder."""
    try:
        return check(value)
    except Invalid as error:
        raise Fault(400, error.where + error.reason) from None


def body(call: Call, key: str, fields: Mapping[str, Check], *required: str) -> Doc:
    """Return the checked content of a body of the form `{key: {...}}`."""
    content: Doc = checked(record({key: record(fields, *required)}, key), call.json())[key]
    return content


def between(call: Call, first: int, last: int | None = None, /, **fields: Check) -> Doc:
    """Return the fields if the request's minor version is in this range, or else none."""
    minor = call.version[1]
    return fields if first <= minor and (last is None or minor <= last) else {}


METADATA = map_of(text(least=1, pattern="[a-zA-Z0-9-_:. ]{1,255}"), text())
