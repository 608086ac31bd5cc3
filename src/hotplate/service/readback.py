"""A revision's template, files and environment, in the forms that a client can send again."""

from __future__ import annotations

import json
from typing import Any

from hotplate.template import Sources
from hotplate.template.cfn import as_hot, is_cfn, parse_template
from hotplate.template.merging import flatten, patch_registry
from hotplate.template.nodes import Node
from hotplate.template.parameters import declared_types, public_names
from hotplate.template.reader import parse
from hotplate.template.report import Report, may_hide
from hotplate.template.sources import ENVIRONMENT, detached
from hotplate.values import MASK

VALUE_SECTIONS = ("parameters", "parameter_defaults")


def template_of(sources: Sources, *, masked: bool = False) -> Any:
    return template_in(sources.template, sources.files[sources.template], masked=masked)


def template_in(key: str, text: str, *, masked: bool = False) -> Any:
    root = parse(key, text).root
    if root is None:
        return {}
    return _masked_template(root) if masked else root.plain()


def files_of(sources: Sources, *, masked: bool = False) -> dict[str, str]:
    """A file that needs masking is written anew as JSON, which also drops its comments."""
    sources = detached(sources)
    files = {
        k: text for k, text in sources.files.items() if k not in (sources.template, ENVIRONMENT)
    }
    if masked:
        public = _public_names(sources)
        for key, text in files.items():
            if root := _with_parameters(key, text):
                plain = root.plain()
                safe = _masked_template(root) if is_template(root) else _masked(plain, public)
                files[key] = text if safe == plain else json.dumps(safe)
    return files


def environment_of(sources: Sources, *, masked: bool = True) -> dict[str, Any]:
    environment, _ = flatten(detached(sources))
    environment["resource_registry"] = patch_registry({}, environment["resource_registry"])
    if not masked:
        return environment
    named = {name for section in VALUE_SECTIONS for name in environment[section]}
    return _masked(environment, named - hidden_names(sources, environment))


def hidden_names(sources: Sources, environment: dict[str, Any]) -> set[str]:
    """`parameter_defaults` reach every template, so any of them can make a name secret."""
    names = set(map(str, environment["encrypted_param_names"]))
    for key, text in sources.files.items():
        root = _with_parameters(key, text) if may_hide(text) else None
        if root and is_template(root):
            names |= _hidden_in(root)
    return names


def _public_names(sources: Sources) -> set[str]:
    """Only those in use: an old environment file may hold what an old template called hidden."""
    environment, _ = flatten(sources)
    root = parse_template(sources.template, sources.files[sources.template])
    return (public_names(root) if root else set()) - hidden_names(sources, environment)


def _with_parameters(key: str, text: str) -> Node | None:
    root = parse(key, text).root if "arameter" in text else None
    if root and is_cfn(root):
        return root if root.get("Parameters") else None
    return root if root and any(map(root.get, VALUE_SECTIONS)) else None


def is_template(root: Node) -> bool:
    return "heat_template_version" in root.entries or is_cfn(root)


def _hidden_in(root: Node) -> set[str]:
    template = as_hot(root, Report({}))
    return declared_types(template).keys() - public_names(template)


def _masked(environment: dict[str, Any], public: set[str]) -> dict[str, Any]:
    return environment | {
        title: {name: data if name in public else MASK for name, data in section.items()}
        for title in VALUE_SECTIONS
        if isinstance(section := environment.get(title), dict)
    }


def _masked_template(root: Node) -> Any:
    template = root.plain()
    section, default = ("Parameters", "Default") if is_cfn(root) else ("parameters", "default")
    for name in _hidden_in(root):
        declaration = template[section][name]
        if declaration.get(default) is not None:
            declaration[default] = MASK
        if "AllowedValues" in declaration:
            declaration["AllowedValues"] = [MASK]
        constraints = declaration.get("constraints")
        for constraint in constraints if isinstance(constraints, list) else ():
            if isinstance(constraint, dict) and "allowed_values" in constraint:
                constraint["allowed_values"] = [MASK]  # The secret is one of them.
    return template
