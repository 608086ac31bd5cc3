"""Finding the plug-ins that are installed. One that is broken only makes its types unavailable."""

from __future__ import annotations

import functools
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hotplate.cloud.names import KINDS
from hotplate.engine.plugins.calls import PluginError, promptly
from hotplate.engine.plugins.guard import AnyType, guarded
from hotplate.problems import HotplateError
from hotplate.resources import BUILT_IN
from hotplate.sdk import Properties, ResourceType

ENTRY_POINTS = "hotplate.resources"

_IMPORT_S = 20


class Plugins:
    """Nothing is looked for until a type is asked for that is not built in."""

    def __init__(self, environ: Mapping[str, str], *, on_threads: bool = True) -> None:
        listed = environ.get("HOTPLATE_PLUGINS", "").split(os.pathsep)
        self._folders, self._on_threads = [Path(one) for one in listed if one], on_threads
        self._troubles: list[str] = []

    @property
    def troubles(self) -> Sequence[str]:
        """Why some could not be loaded."""
        _ = self.types
        return self._troubles

    @functools.cached_property
    def types(self) -> Mapping[str, AnyType]:
        from importlib.metadata import entry_points  # Slow, and few commands need it.

        found: dict[str, AnyType] = {}
        for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
            self._load(entry.value, entry.load, found)
        for folder in self._folders:
            if not folder.is_dir():
                self._troubles.append(f"HOTPLATE_PLUGINS names {folder}, which is no folder.")
            for path in sorted(folder.glob("[!_.]*.py")):
                self._load(path.name, functools.partial(_import, path), found)
        return found

    def _load(self, origin: str, load: Callable[[], Any], found: dict[str, AnyType]) -> None:
        def work() -> list[AnyType]:
            loaded = load()
            if inspect.ismodule(loaded) and not hasattr(loaded, "TYPES"):
                raise PluginError("It has no list called TYPES.")
            listed = loaded.TYPES if inspect.ismodule(loaded) else [loaded]
            return [guarded(_checked(one, found), on_threads=self._on_threads) for one in listed]

        try:
            found.update((one.name, one) for one in promptly("import", work, _IMPORT_S))
        except HotplateError as error:
            self._troubles.append(f"The plug-in {origin} is not loaded. {error}")


def _import(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"hotplate_plugin_{path.stem}", path)
    assert spec
    assert spec.loader
    # Annotations are resolved through the module, so it must be registered.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _checked(plugin: Any, found: Mapping[str, AnyType]) -> AnyType:
    if not (inspect.isclass(plugin) and issubclass(plugin, ResourceType)):
        raise PluginError(f"{plugin!r} is not a subclass of hotplate.sdk.ResourceType.")
    name, shape = getattr(plugin, "name", None), getattr(plugin, "properties", None)
    if not isinstance(name, str) or not (inspect.isclass(shape) and issubclass(shape, Properties)):
        raise PluginError(f"{plugin.__name__} needs a `name` and a class of `properties`.")
    if missing := sorted(plugin.__abstractmethods__):
        raise PluginError(f"{name} lacks {', '.join(missing)}.")
    if plugin.has_effect and plugin.find is ResourceType.find:
        raise PluginError(f"{name} lacks find, without which a lost reply would leak an object.")
    for step, _ in inspect.getmembers(ResourceType, inspect.iscoroutinefunction):
        if not inspect.iscoroutinefunction(getattr(plugin, step)):
            raise PluginError(f"{name}.{step} must be an `async def`.")
    if name in BUILT_IN or name in found:
        raise PluginError(f"There is a type called {name} already.")
    _check_names(name, shape)
    return plugin


def _check_names(type_name: str, shape: type[Properties]) -> None:
    for schema in shape.schemas().values():
        if schema.names and schema.names not in KINDS:
            raise PluginError(f"{type_name}: Hotplate cannot look up a {schema.names!r} by name.")
        if fields := (schema.items or schema).fields:
            _check_names(type_name, fields)
