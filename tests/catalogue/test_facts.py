"""Each type's interface against Heat's, from the file that HOTPLATE_TEST_HEAT_FACTS names."""

import functools
import json
import os
from pathlib import Path

import pytest

from hotplate.engine.catalog import Catalog, attributes_of
from hotplate.sdk import Format, Length, OneOf, Range
from hotplate.service.validation import validate
from hotplate.template import Sources
from tests.catalogue.entries import entries

FACTS = os.environ.get("HOTPLATE_TEST_HEAT_FACTS")


@functools.cache
def facts():
    return json.loads(Path(FACTS).read_text())


def constraints_of(schema):
    found = [{"custom_constraint": schema.names}] if schema.names and not schema.items else []
    for one in schema.constraints:
        if isinstance(one, OneOf):
            found.append({"allowed_values": list(one.values)})
        elif isinstance(one, Range | Length):
            bounds = {"min": one.min, "max": one.max}
            kind = "range" if isinstance(one, Range) else "length"
            found.append({kind: {key: n for key, n in bounds.items() if n is not None}})
        else:
            found.append({"custom_constraint": one.name if isinstance(one, Format) else str(one)})
    return found


def normal(constraints):
    def text(kind, value):
        return f"{kind} {sorted(map(str, value)) if isinstance(value, list) else value}"

    pairs = (pair for one in constraints for pair in one.items())
    return sorted(
        text(kind, dict(sorted(value.items())) if isinstance(value, dict) else value)
        for kind, value in pairs
    )


def property_differences(ours, heats, prefix=""):
    old = {spelling for schema in ours.values() for spelling in schema.old_spellings}
    for name in sorted((ours.keys() | heats.keys()) - old):
        label = f"property {prefix}{name}"
        if name not in ours or name not in heats:
            yield f"{label}: {'missing' if name in heats else 'added'}", None
            continue
        yield from schema_differences(ours[name], heats[name], f"{prefix}{name}")
        if not prefix and ours[name].update != heats[name].get("update_allowed", False):
            yield f"{label}: {'updated in place' if ours[name].update else 'replaces'}", None
        if ours[name].required != heats[name].get("required", False):
            yield f"{label}: {'required' if ours[name].required else 'optional'}", None


def schema_differences(ours, heats, path):
    inner = heats.get("schema") or {}
    constraints = [*heats.get("constraints", ())]
    own = constraints_of(ours)
    if ours.items:  # Either may put a constraint on the list, or on its items.
        constraints += inner.get("*", {}).get("constraints", ())
        own += constraints_of(ours.items)
    pairs = {
        "type": (ours.kind, heats["type"]),
        "default": (ours.default, heats.get("default")),
        "constraints": (normal(own), normal(constraints)),
    }
    for what, pair in pairs.items():
        if pair[0] != pair[1]:
            yield f"property {path}: {what}", pair
    if ours.items and "*" in inner:
        if ours.items.kind != inner["*"]["type"]:
            yield f"property {path}: type of items", (ours.items.kind, inner["*"]["type"])
        ours, inner = ours.items, inner["*"].get("schema") or {}
    if ours.fields and ours.kind == "map" and inner:
        yield from property_differences(ours.fields.schemas(), inner, f"{path}.")
    elif inner and "*" not in inner:
        yield f"property {path}: its fields are not checked", None


def differences(resource_type, heats):
    if heats.get("status") != resource_type.support:
        yield "status", (resource_type.support, heats.get("status"))
    if heats.get("status") == "HIDDEN" and not heats.get("properties"):
        return  # Heat has kept only its name.
    yield from property_differences(resource_type.properties.schemas(), heats.get("properties", {}))
    ours, theirs = attributes_of(resource_type), heats.get("attributes", {})
    for name in sorted((ours.keys() | theirs.keys()) - {"show"}):
        if name not in ours or name not in theirs:
            yield f"attribute {name}: {'missing' if name in theirs else 'added'}", None
        elif ours[name].kind != theirs[name].get("type", ours[name].kind):
            yield f"attribute {name}: type", (ours[name].kind, theirs[name]["type"])


@pytest.mark.skipif(not FACTS, reason="set HOTPLATE_TEST_HEAT_FACTS to resource-types.json")
@pytest.mark.parametrize("name", entries())
def test_a_type_differs_from_heats_only_as_listed(name):
    found = dict(differences(Catalog()[name], facts()[name]))
    listed = entries()[name].get("differences", {})
    assert {key: found[key] for key in found.keys() - listed.keys()} == {}, "(ours, Heat's)"
    assert listed.keys() <= found.keys()


@pytest.mark.skipif(not FACTS, reason="set HOTPLATE_TEST_HEAT_FACTS to resource-types.json")
def test_each_of_heats_types_is_built_or_is_refused_as_not_implemented():
    for name in facts().keys() - {"OS::Quantum*"}:
        text = json.dumps({"heat_template_version": "wallaby", "resources": {"r": {"type": name}}})
        problems = validate(Sources("t", {"t": text}), Catalog())
        assert not any("has no resource type" in one.message for one in problems), name
