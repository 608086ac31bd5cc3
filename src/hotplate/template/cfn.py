"""CloudFormation's dialect, reshaped as HOT so that one compiler reads both.

Every node keeps its position, and every key its written spelling, which messages quote.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

from hotplate.problems import closest
from hotplate.template.nodes import Node
from hotplate.template.reader import parse
from hotplate.template.report import Report
from hotplate.values import UNKNOWN, is_known

AWS_KEY, HEAT_KEY = VERSION_KEYS = "AWSTemplateFormatVersion", "HeatTemplateFormatVersion"
PARAMETER_TYPES = {
    "String": "string",
    "Number": "number",
    "Boolean": "boolean",
    "Json": "json",
    "CommaDelimitedList": "comma_delimited_list",
}
_SECTIONS = {
    "Description": "description",
    "Mappings": "mappings",
    "Parameters": "parameters",
    "Conditions": "conditions",
    "Resources": "resources",
    "Outputs": "outputs",
} | {key: key for key in (*VERSION_KEYS, "heat_template_version")}
_PARAMETER_KEYS = {
    "Type": "type",
    "Label": "label",
    "Description": "description",
    "Default": "default",
    "NoEcho": "hidden",
}
_BOUNDS = {
    "range": {"MinValue": "min", "MaxValue": "max"},
    "length": {"MinLength": "min", "MaxLength": "max"},
}
_CHOICES = {"AllowedValues": "allowed_values", "AllowedPattern": "allowed_pattern"}
_ADVICE = "ConstraintDescription"
_CONSTRAINT_KEYS = (*_BOUNDS["range"], *_BOUNDS["length"], *_CHOICES, _ADVICE)
_RESOURCE_KEYS = {
    "Type": "type",
    "Properties": "properties",
    "Metadata": "metadata",
    "DependsOn": "depends_on",
    "DeletionPolicy": "deletion_policy",
    "UpdatePolicy": "update_policy",
    "Description": "description",
    "Condition": "condition",
}
_OUTPUT_KEYS = {"Description": "description", "Value": "value", "Condition": "condition"}
SPELLINGS = {hot: written for written, hot in (_SECTIONS | _RESOURCE_KEYS | _OUTPUT_KEYS).items()}

# Heat gives this in every cloud, and old templates have it as a key in their mappings.
_REGION = "ap-southeast-1"

_Entries = dict[str, tuple[Node, Node]]  # By HOT's spelling: the key as written, and its value.
_Tell = Callable[[str, Node, str | None], None]


def is_cfn(template: Node) -> bool:
    return any(key in template.entries for key in VERSION_KEYS)


def parse_template(file: str, text: str) -> Node | None:
    """Return a template of either dialect in HOT's shape, whatever is wrong with it."""
    root = parse(file, text).root
    return as_hot(root, Report({})) if root else None


def pseudo_parameters(hot: Mapping[str, Any]) -> dict[str, Any]:
    """Return the dialect's own, given HOT's."""
    parts = [hot.get(f"OS::{key}", UNKNOWN) for key in ("project_id", "stack_name", "stack_id")]
    arn = "arn:openstack:heat::{}:stacks/{}/{}".format(*parts) if is_known(parts) else UNKNOWN
    return {"AWS::StackId": arn, "AWS::StackName": parts[1], "AWS::Region": _REGION}


def as_hot(template: Node, report: Report) -> Node:
    """Return a HOT template as it is. Keys that the dialect lacks are reported and left out."""
    if not is_cfn(template):
        return template
    _check_keys(template, _SECTIONS, "A template cannot have", report.error)
    sections = _renamed(template, _SECTIONS)
    for title, reshape in _RESHAPERS.items():
        if title in sections and sections[title][1].entries:
            key, section = sections[title]
            entries = {
                name: (section.keys[name], reshape(name, node, report) if node.entries else node)
                for name, node in section.entries.items()
            }
            sections[title] = key, _map(section, entries)
    reshaped = _map(template, sections)
    _check_names(reshaped, report)
    return reshaped


def _check_names(template: Node, report: Report) -> None:
    parameters, resources = template.get("parameters"), template.get("resources")
    if parameters and resources:
        for name in resources.entries.keys() & parameters.entries.keys():
            message = f"{name!r} is also a parameter's name, so Ref could not tell them apart."
            report.error(message, resources.keys[name])


def _parameter(name: str, node: Node, report: Report) -> Node:
    known = dict.fromkeys([*_PARAMETER_KEYS, *_CONSTRAINT_KEYS])
    _check_keys(node, known, f"Parameter {name!r} cannot have", report.error)
    entries = _renamed(node, _PARAMETER_KEYS)
    if "type" in entries and type(entries["type"][1].value) is str:
        entries["type"] = entries["type"][0], _parameter_type(entries["type"][1], report)
    if constraints := _constraints(node):
        entries["constraints"] = node, _like(node, constraints)
    return _map(node, entries)


def _parameter_type(node: Node, report: Report) -> Node:
    if node.value in PARAMETER_TYPES:
        return _like(node, PARAMETER_TYPES[node.value])
    meant = closest(node.value, PARAMETER_TYPES)
    message = f"A parameter's type is one of {', '.join(PARAMETER_TYPES)}, not {node.value!r}."
    report.error(message, node, meant)
    return _like(node, PARAMETER_TYPES[meant or "String"])


def _constraints(parameter: Node) -> list[Node]:
    found: _Entries = {}
    for kind, spellings in _BOUNDS.items():
        if bounds := _without_nulls(_renamed(parameter, spellings)):
            key, first = next(iter(bounds.values()))
            found[kind] = key, _map(first, bounds)
    found |= _without_nulls(_renamed(parameter, _CHOICES))
    advice = _renamed(parameter, {_ADVICE: "description"})
    return [_map(entry[1], {kind: entry, **advice}) for kind, entry in found.items()]


def _resource(name: str, node: Node, report: Report) -> Node:
    _check_keys(node, _RESOURCE_KEYS, f"Resource {name!r} ignores", report.warning)
    return _map(node, _renamed(node, _RESOURCE_KEYS))


def _output(name: str, node: Node, report: Report) -> Node:
    _check_keys(node, _OUTPUT_KEYS, f"Output {name!r} ignores", report.warning)
    return _map(node, _renamed(node, _OUTPUT_KEYS))


_RESHAPERS = {"parameters": _parameter, "resources": _resource, "outputs": _output}


def _check_keys(node: Node, known: Mapping[str, object], complaint: str, tell: _Tell) -> None:
    for key in node.entries:
        if key not in known:
            tell(f"{complaint} {key!r}.", node.keys[key], closest(key, known))


def _renamed(node: Node, spellings: Mapping[str, str]) -> _Entries:
    return {
        spellings[key]: (node.keys[key], item)
        for key, item in node.entries.items()
        if key in spellings
    }


def _without_nulls(entries: _Entries) -> _Entries:
    return {name: entry for name, entry in entries.items() if entry[1].value is not None}


def _map(place: Node, entries: _Entries) -> Node:
    node = _like(place, {name: item for name, (_, item) in entries.items()})
    node.keys = {name: key for name, (key, _) in entries.items()}
    return node


def _like(place: Node, value: Any) -> Node:
    node = copy.copy(place)
    node.value = value
    return node
