"""Whether a value passes for a type that the template names beside it. Nothing is converted."""

from __future__ import annotations

from typing import Any

from hotplate.sdk import convert


def is_string(value: Any) -> bool:
    return isinstance(value, str | int)


def is_number(value: Any) -> bool:
    try:
        convert("number", value)
    except ValueError:
        return False
    return True


def is_boolean(value: Any) -> bool:
    return str(value).lower() in ("true", "false")
