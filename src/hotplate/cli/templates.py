"""The commands that need neither a store nor a cloud."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hotplate.cli.output import BAD_INPUT, OK, Output, problem_document, table
from hotplate.engine.catalog import Catalog
from hotplate.problems import BadInput
from hotplate.service import validation
from hotplate.service.type_reference import describe_type
from hotplate.template import Sources

_WIDTH = 100


def read(template: str, environments: Sequence[str], assignments: Sequence[str]) -> Sources:
    parameters = {}
    for number, assignment in enumerate(assignments, 1):
        key, equals, value = assignment.partition("=")
        if not equals or not key:
            # It is not quoted, because it may be a password.
            raise BadInput(f"Parameter option number {number} (-p) is not of the form KEY=VALUE.")
        parameters[key] = value
    return validation.read_sources(template, environments, parameters)


def validate(output: Output, sources: Sources) -> int:
    problems = validation.validate(sources, Catalog())
    for problem in problems:
        output.say(problem)
    errors = sum(problem.severity == "error" for problem in problems)
    verdict = f"has {errors} error{'s' * (errors > 1)}" if errors else "is valid"
    document = {"valid": not errors, "problems": list(map(problem_document, problems))}
    output.result(document, [f"{sources.template} {verdict}."])
    return BAD_INPUT if errors else OK


def describe_types(output: Output, name: str | None) -> int:
    catalog = Catalog()
    if name is not None:
        described = describe_type(catalog, name)
        output.result(described, _type_lines(described))
        return OK
    summaries = {
        name: describe_type(catalog, name)["description"].partition("\n")[0]
        for name in catalog.names()
    }
    listed = [{"resource_type": name, "description": text} for name, text in summaries.items()]
    output.result({"resource_types": listed}, table(list(summaries.items())))
    return OK


def _type_lines(described: Mapping[str, Any]) -> Iterator[str]:
    yield from (described["resource_type"], "", described["description"])
    if described["properties"]:
        yield from ("", "Properties (changing one replaces the resource, unless marked updatable):")
        yield from _property_lines(described["properties"], "  ")
    yield from ("", "Attributes:")
    for name, attribute in described["attributes"].items():
        yield f"  {name}: {attribute['type']}"
        yield from _wrapped(attribute["description"], "      ")


def _property_lines(properties: Mapping[str, Any], indent: str) -> Iterator[str]:
    for name, schema in properties.items():
        facts = [schema["type"], *schema["constraints"]]
        facts += ["required"] * schema["required"] + ["updatable"] * schema.get("update_allowed", 0)
        if schema["default"] is not None:
            facts.append(f"default {json.dumps(schema['default'])}")
        if schema["old_spellings"]:
            facts.append(f"also spelled {', '.join(schema['old_spellings'])}")
        yield f"{indent}{name}: {'; '.join(facts)}"
        yield from _wrapped(schema["description"], indent + "    ")
        yield from _property_lines(schema.get("schema", {}), indent + "    ")


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent)
