"""What a type finds when it is asked to look closely at its object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Drift:
    """A top-level property whose value in the cloud is not the one that was applied."""

    name: str
    found: Any
    """In the property's normal form, so that `update` can treat it as an earlier value."""

    repair: Literal["update", "replace", "none"] = "update"
    """With "none" it is only reported, as for a volume that has grown."""

    added: Sequence[Mapping[str, Any]] = ()
    """Objects that others added to this list, each with its `id`. Those that no stack manages
    are appended to `found`. If that leaves it as it was applied, there is no drift."""


@dataclass(frozen=True, slots=True)
class Holder:
    """An object in the cloud that has what a resource needs, or keeps it from being deleted."""

    kind: str  # For people: "server", "port".
    id: str
    holds: str  # Completes "… holds", such as "the address 10.0.0.5".
    name: str = ""
