"""The metadata of servers and volumes, where a template's keys live beside other people's."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any


def as_text(metadata: Mapping[Any, Any]) -> dict[str, str]:
    """The services take only strings, so anything else is written as JSON."""
    return {_text(key): _text(value) for key, value in metadata.items()}


def differences(
    current: Mapping[str, str], wanted: Mapping[Any, Any], earlier: Iterable[Mapping[Any, Any]]
) -> tuple[dict[str, str], list[str]]:
    """Return the items to set, and the keys to remove. Only keys that we set are ever removed."""
    texts = as_text(wanted)
    ours = {key for metadata in earlier for key in as_text(metadata)}
    to_set = {key: value for key, value in texts.items() if current.get(key) != value}
    return to_set, [key for key in current if key in ours and key not in texts]


def as_found(current: Mapping[str, str], wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Return the wanted items as the cloud has them. Other people's keys are left out."""
    return {
        key: value if current[key] == _text(value) else current[key]
        for key, value in wanted.items()
        if key in current
    }


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
