"""Several environments as one plain document, which is the form that Heat keeps and shows."""

from __future__ import annotations

from typing import Any

from hotplate.limits import DEFAULTS
from hotplate.problems import Problem
from hotplate.template.budget import Budget
from hotplate.template.cfn import parse_template
from hotplate.template.environment import read_environments
from hotplate.template.nodes import Node
from hotplate.template.reader import parse
from hotplate.template.report import Report
from hotplate.template.sources import Sources, is_template_name, join, registry_base


def flatten(sources: Sources) -> tuple[dict[str, Any], list[Problem]]:
    """Return the environment that the sources add up to, and what is wrong with its parts.

    Its registry names templates by their keys. A null stays there, for `overlay` to act on.
    """
    report = Report(sources.files)
    template = parse_template(sources.template, sources.files[sources.template])
    merged = read_environments(sources, template, report, Budget(DEFAULTS.for_stored()))
    registry: dict[str, Any] = {"resources": {}}
    encrypted: list[Any] = []
    for file in sources.environments:
        root = parse(file, sources.files.get(file, "")).root
        if root and (section := root.get("resource_registry")):
            _add_entries(registry, section, registry_base(section), sources)
        if root and (names := root.get("encrypted_param_names")) and type(names.value) is list:
            encrypted += [name for name in names.plain() if name not in encrypted]
    document = {
        "parameters": {name: given.value.data for name, given in merged.parameters.items()},
        "parameter_defaults": {
            name: given.value.data for name, given in merged.parameter_defaults.items()
        },
        "resource_registry": registry,
        "encrypted_param_names": encrypted,
        "event_sinks": [],
    }
    return document, [problem for problem in report.problems() if problem.severity == "error"]


def overlay(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Patch one flat environment with another. Values are replaced whole, whatever the strategy."""
    encrypted = earlier["encrypted_param_names"]
    return {
        "parameters": earlier["parameters"] | later["parameters"],
        "parameter_defaults": earlier["parameter_defaults"] | later["parameter_defaults"],
        "resource_registry": patch_registry(
            earlier["resource_registry"], later["resource_registry"]
        ),
        "encrypted_param_names": encrypted
        + [name for name in later["encrypted_param_names"] if name not in encrypted],
        "event_sinks": [],
    }


def patch_registry(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Merge at every depth. A null removes its entry."""
    patched = {}
    for name, entry in (earlier | later).items():
        if isinstance(entry, dict):
            before = earlier.get(name)
            patched[name] = patch_registry(before if isinstance(before, dict) else {}, entry)
        elif entry is not None:
            patched[name] = entry
    return patched


def _add_entries(merged: dict[str, Any], section: Node, base: str, sources: Sources) -> None:
    for name, node in section.entries.items():
        if name == "base_url":
            continue
        if node.value is None and name not in ("hooks", "restricted_actions"):
            merged.setdefault(name, None)
        elif type(node.value) is dict:
            if not isinstance(merged.get(name), dict):
                merged[name] = {}
            _add_entries(merged[name], node, base, sources)
        elif type(node.value) is str and is_template_name(node.value):
            merged[name] = sources.find(node.value, base) or join(base, node.value)
        elif node.value or name != "resources":
            merged[name] = node.plain()
