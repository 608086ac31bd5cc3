"""The resource types that this engine knows."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

from hotplate.engine.providers import Provider
from hotplate.problems import closest
from hotplate.resources import BUILT_IN
from hotplate.sdk import Attribute, ResourceError, ResourceType

AnyType = type[ResourceType[Any]]

_SHOW = Attribute("Everything that the service says about the object.", "map")


class Catalog:
    def __init__(self, extra: Iterable[AnyType] = ()) -> None:
        types: list[AnyType] = [Provider, *extra]
        self._loaded = {resource_type.name: resource_type for resource_type in types}

    def names(self) -> list[str]:
        """Return the types that templates may name."""
        return sorted(filter(self.offers, {*BUILT_IN, *self._loaded}))

    def offers(self, name: str) -> bool:
        """Whether templates may name this type."""
        return name in self and not self[name].is_helper

    def closest(self, name: str) -> str | None:
        # Type names are much alike, so only a near miss in the last word is worth suggesting.
        by_word = {known.rpartition("::")[2]: known for known in self.names()}
        word = closest(name.rpartition("::")[2], by_word)
        return by_word[word] if word else None

    def __contains__(self, name: str) -> bool:
        return name in self._loaded or name in BUILT_IN

    def __getitem__(self, name: str) -> AnyType:
        if name not in self:
            raise ResourceError(f"The resource type {name} is not installed.")
        if name not in self._loaded:
            module, class_name = BUILT_IN[name].split(":")
            loaded = importlib.import_module(f"hotplate.resources.{module}")
            self._loaded[name] = getattr(loaded, class_name)
        return self._loaded[name]


def attributes_of(resource_type: AnyType) -> dict[str, Attribute]:
    return {**resource_type.attributes, "show": _SHOW}
