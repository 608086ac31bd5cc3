"""What this engine offers templates: its resource types, and how much they may ask for."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hotplate.engine.plugins.loading import Plugins
from hotplate.engine.providers import Provider
from hotplate.limits import DEFAULTS, InputLimits
from hotplate.problems import Position, Problem, closest
from hotplate.resources import BUILT_IN
from hotplate.resources.unbuilt import is_heats
from hotplate.sdk import Attribute, ResourceError, ResourceType

AnyType = type[ResourceType[Any]]

_SHOW = Attribute("Everything that the service says about the object.", "map")


class Catalog:
    def __init__(
        self,
        extra: Iterable[AnyType] = (),
        plugins: Plugins | None = None,
        limits: InputLimits = DEFAULTS,
    ) -> None:
        types: list[AnyType] = [Provider, *extra]
        self._loaded = {resource_type.name: resource_type for resource_type in types}
        self._plugins, self.limits = plugins, limits

    @classmethod
    def installed(cls, environ: Mapping[str, str], extra: Iterable[AnyType] = ()) -> Catalog:
        return cls(extra, Plugins(environ), InputLimits.from_environment(environ))

    @property
    def troubles(self) -> Sequence[str]:
        """Why some plug-ins could not be loaded."""
        return self._plugins.troubles if self._plugins else ()

    def names(self) -> list[str]:
        """Return the types to list. Templates may also name those that are hidden."""
        known = {*BUILT_IN, *self._loaded, *self._plugged_in()}
        return sorted(n for n in known if self.offers(n) and self[n].support != "HIDDEN")

    def offers(self, name: str) -> bool:
        """Whether templates may name this type."""
        return name in self and not self[name].is_helper

    def lack_of(self, name: str, position: Position | None = None) -> Problem:
        if is_heats(name):
            message = (
                f"Hotplate does not implement Heat's resource type {name!r}. A plug-in can add it, "
                "or an environment's resource_registry can map it to a template."
            )
            return Problem(" ".join([message, *self.troubles]), position)
        message = " ".join([f"Hotplate has no resource type {name!r}.", *self.troubles])
        return Problem(message, position, self._closest(name))

    def _closest(self, name: str) -> str | None:
        # Type names are much alike, so only a near miss in the last word is worth suggesting.
        family, _, last = name.rpartition("::")
        nearest_last = sorted(self.names(), key=lambda known: known.startswith(family))
        by_word = {known.rpartition("::")[2]: known for known in nearest_last}
        word = closest(last, by_word)
        return by_word[word] if word else None

    def _plugged_in(self) -> Mapping[str, AnyType]:
        return self._plugins.types if self._plugins else {}

    def __contains__(self, name: str) -> bool:
        return name in self._loaded or name in BUILT_IN or name in self._plugged_in()

    def __getitem__(self, name: str) -> AnyType:
        if name in self._loaded:
            return self._loaded[name]
        if name in BUILT_IN:
            module, class_name = BUILT_IN[name].split(":")
            loaded = importlib.import_module(f"hotplate.resources.{module}")
            self._loaded[name] = getattr(loaded, class_name)
            return self._loaded[name]
        if name not in self:
            message = f"The resource type {name} is not installed."
            raise ResourceError(" ".join([message, *self.troubles]))
        return self._plugged_in()[name]


def attributes_of(resource_type: AnyType) -> dict[str, Attribute]:
    return {**resource_type.attributes, "show": _SHOW}
