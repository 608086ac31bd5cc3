"""Checking JSON against a document's shape, which only a server and its clients need to do."""

from __future__ import annotations

from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")

_adapters: dict[Any, TypeAdapter[Any]] = {}


def conforming(data: Any, shape: type[T], *, exactly: bool) -> T:
    """Raise pydantic's ValidationError. Unless `exactly`, keys that the shape lacks are dropped."""
    if shape not in _adapters:
        _adapters[shape] = TypeAdapter(shape)
    extra: Literal["forbid", "ignore"] = "forbid" if exactly else "ignore"
    document: T = _adapters[shape].validate_python(data, strict=True, extra=extra)
    return document
