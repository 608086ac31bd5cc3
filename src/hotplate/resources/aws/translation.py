"""How a value of CloudFormation's becomes a native type's, and how drift finds its way back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hotplate.sdk import Properties, is_known, prop

Item = dict[str, Any]


class Pair(Properties):
    name: str = prop("The name.", key="Key")
    value: str = prop("The value.", key="Value")


@dataclass(frozen=True, slots=True)
class Into:
    """The native property that a value goes into. Lists that go into one are joined."""

    name: str

    forth: Callable[[Any], Any] | None = None
    """It is given only values that are wholly known."""

    back: Callable[[Any, Any], Any] = lambda found, written: found
    """From what drift found of the native property, to what is left of the written value."""

    added: Callable[[Mapping[str, Any]], Item | None] = lambda item: None
    """An item that others added to the native list, if it would be written in this property."""


def each(name: str, convert: Callable[[Any], Item], **more: Any) -> Into:
    """A list, whose items `convert` gives in the native normal form."""
    return Into(
        name,
        lambda items: list(map(convert, items)),
        lambda found, written: [item for item in written or () if convert(item) in found],
        **more,
    )


def pairs(name: str) -> Into:
    """A list of `Pair`, which becomes a map."""
    return Into(
        name,
        lambda items: {item["Key"]: item["Value"] for item in items},
        lambda found, written: [{"Key": key, "Value": value} for key, value in found.items()],
    )


def translated(plain: Mapping[str, Any], becomes: Mapping[str, Into]) -> dict[str, Any]:
    native: dict[str, Any] = {}
    for name, into in becomes.items():
        if (value := plain.get(name)) is None:
            continue
        if into.forth:
            value = into.forth(value) if is_known(value) else _placeholder([value])
        both = [native.get(into.name), value]
        if all(isinstance(one, list) for one in both):
            value = [*native[into.name], *value]
        elif into.name in native and not is_known(both):
            value = _placeholder(both)
        native[into.name] = value
    return native


def _placeholder(values: Sequence[Any]) -> Any:
    """Return what stands for an unknown part of these values, to let it stand for the whole."""
    part = next(value for value in values if not is_known(value))
    if isinstance(part, dict | list):
        return _placeholder(list(part.values()) if isinstance(part, dict) else part)
    return part
