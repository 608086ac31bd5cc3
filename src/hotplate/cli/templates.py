"""The commands that need neither a store nor a cloud."""

from __future__ import annotations

import json
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hotplate.backends.base import Reference, Target
from hotplate.cli import session
from hotplate.cli.output import BAD_INPUT, OK, Output, table
from hotplate.engine.catalog import Catalog
from hotplate.limits import InputLimits
from hotplate.problems import BadInput
from hotplate.service.documents import problem_from
from hotplate.template import Sources, gather
from hotplate.template.sources import from_disk

_WIDTH = 100


def read(template: str, environments: Sequence[str], assignments: Sequence[str]) -> Sources:
    parameters = {}
    for number, assignment in enumerate(assignments, 1):
        key, equals, value = assignment.partition("=")
        if not equals or not key:
            # It is not quoted, because it may be a password.
            raise BadInput(f"Parameter option number {number} (-p) is not of the form KEY=VALUE.")
        parameters[key] = value
    return gather(
        template, environments, parameters, from_disk(InputLimits.from_environment(os.environ))
    )


def validate(output: Output, target: Target, sources: Sources) -> int:
    async def command(reference: Reference) -> int:
        verdict = await reference.validate(sources)
        for problem in verdict["problems"]:
            output.say(problem_from(problem))
        errors = sum(problem["severity"] == "error" for problem in verdict["problems"])
        words = f"has {errors} error{'s' * (errors > 1)}" if errors else "is valid"
        output.result(verdict, [f"{sources.template} {words}."])
        return BAD_INPUT if errors else OK

    return session.run(target.reference(output.say), command)


def describe_types(output: Output, target: Target, name: str | None) -> int:
    async def command(reference: Reference) -> int:
        if name is not None:
            described = await reference.type_named(name)
            output.result(described, _type_lines(described))
        else:
            listed = await reference.types()
            rows = [(one["resource_type"], one["description"]) for one in listed["resource_types"]]
            output.result(listed, table(rows))
        return OK

    return session.run(target.reference(output.say), command)


def print_schema(output: Output) -> int:
    from hotplate.service.editor_schema import template_schema

    catalog = Catalog.installed(os.environ)
    for trouble in catalog.troubles:
        output.say(trouble)
    output.result(template_schema(catalog), [])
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
