"""Environments: parameter values and type mappings, merged from several files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hotplate.problems import closest
from hotplate.template.budget import Budget
from hotplate.template.conversions import coerce
from hotplate.template.data import kind_of
from hotplate.template.nodes import Node
from hotplate.template.parameters import Given, declared_types, public_names
from hotplate.template.registry import Registry
from hotplate.template.report import Report
from hotplate.template.sources import Sources
from hotplate.values import Value

_SECTIONS = (
    "parameters",
    "parameter_defaults",
    "parameter_merge_strategies",
    "resource_registry",
    "encrypted_param_names",  # Nothing to do: every parameter is stored encrypted.
    "event_sinks",
)
_STRATEGIES = ("overwrite", "merge", "deep_merge")


@dataclass
class Environment:
    parameters: dict[str, Given] = field(default_factory=dict)
    parameter_defaults: dict[str, Given] = field(default_factory=dict)
    registry: Registry = field(default_factory=Registry)


def read_environments(
    sources: Sources, template: Node | None, report: Report, budget: Budget
) -> Environment:
    environment = Environment()
    merger = _Merger(declared_types(template) if template else {}, report)
    public = public_names(template) if template else set()
    for place, file in enumerate(sources.environments):
        if file not in sources.files:
            report.error(f"The environment {file!r} is not among the files.", None)
            continue
        root = report.read(file, budget, place)
        if root is None or root.value is None:
            continue
        _mask_values(root, public, report)
        if not report.expect(root, dict, "An environment"):
            continue
        report.check_keys(root, _SECTIONS, "An environment")
        if (sinks := root.get("event_sinks")) and sinks.value:
            report.error("Hotplate does not support 'event_sinks'.", root.keys["event_sinks"])
        merger.start_file(report.section(root, "parameter_merge_strategies"))
        merger.merge(environment.parameters, report.section(root, "parameters"))
        merger.merge(environment.parameter_defaults, report.section(root, "parameter_defaults"))
        if report.section(root, "resource_registry"):
            environment.registry.load(root.value["resource_registry"], report)
    for name, data in sources.parameters.items():
        environment.parameters[name] = Given(Value(data))
    return environment


def _mask_values(root: Node, public: set[str], report: Report) -> None:
    """A name that the template lacks may be misspelt, or hidden in a nested template."""
    if type(root.value) is not dict:
        report.mask(root)
    for title, section in root.entries.items():
        if title in _SECTIONS[2:] or title in public:
            continue
        if type(section.value) is not dict and section.value is not None:
            report.mask(section)
        for name, node in section.entries.items():
            if name not in public:
                report.mask(node)


class _Merger:
    def __init__(self, types: Mapping[str, Any], report: Report) -> None:
        self._types = types
        self._report = report
        self._offered: dict[str, Node] = {}  # By the file that is being read.
        self._chosen: dict[str, str] = {}  # By the first file that sets each parameter.

    def start_file(self, strategies: Mapping[str, Node]) -> None:
        self._offered = {}
        for name, node in strategies.items():
            if node.value in _STRATEGIES:
                self._offered[name] = node
            else:
                message = f"This is ignored: a merge strategy is one of {', '.join(_STRATEGIES)}."
                self._report.warning(message, node, closest(node.plain(), _STRATEGIES))

    def merge(self, merged: dict[str, Given], section: Mapping[str, Node]) -> None:
        for name, node in section.items():
            data = node.plain()
            strategy = self._strategy(name)
            if data is None and name in merged:
                continue
            if self._types.get(name) == "string" and isinstance(data, list | dict):
                message = f"The value of parameter {name!r} must be a string, not {kind_of(data)}."
                self._report.error(message, node)
            earlier = merged[name].value.data if name in merged else None
            if strategy != "overwrite" and earlier is not None:
                try:
                    data = _combine(self._types.get(name), earlier, data, strategy == "deep_merge")
                except ValueError as error:
                    self._report.error(f"The value of parameter {name!r} {error}.", node)
            merged[name] = Given(Value(data), node)

    def _strategy(self, name: str) -> str:
        offer = self._offered.get(name) or self._offered.get("default")
        chosen = self._chosen.setdefault(name, offer.value if offer else "overwrite")
        if offer and name in self._offered and offer.value != chosen:
            message = f"The first environment that sets {name!r} decides its strategy: {chosen}."
            self._report.error(message, offer)
        return chosen


def _combine(type_name: Any, earlier: Any, later: Any, deep: bool) -> Any:
    if type_name in ("json", "comma_delimited_list"):
        earlier, later = coerce(type_name, earlier), coerce(type_name, later)
    if type_name == "json":
        earlier, later = earlier or {}, later or {}
    if isinstance(earlier, dict) and isinstance(later, dict):
        return _merge_maps(earlier, later, deep)
    if type_name in ("json", "number", "boolean") or type(earlier) not in (str, list):
        raise ValueError("cannot be merged: only strings, delimited lists and maps can")
    if type(earlier) is not type(later):
        raise ValueError(f"cannot be merged: it is {kind_of(later)}, after {kind_of(earlier)}")
    return earlier + later


def _merge_maps(earlier: dict[str, Any], later: dict[str, Any], deep: bool) -> dict[str, Any]:
    merged = dict(earlier)
    for key, new in later.items():
        old: Any = merged.get(key)
        if new is None:
            continue
        if deep and old and type(new) in (dict, list, str):
            if type(old) is not type(new):
                raise ValueError("cannot be merged: a key holds different kinds of data")
            new = _merge_maps(old, new, deep) if type(new) is dict else old + new
        merged[key] = new
    return merged
