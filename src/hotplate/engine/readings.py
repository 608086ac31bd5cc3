"""A resource's values, read against what its type declares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hotplate.engine.catalog import AnyType
from hotplate.problems import Problem
from hotplate.sdk import NestType
from hotplate.sdk.properties import Path
from hotplate.sdk.validation import Fault, read, spelled_now
from hotplate.template import ResourceDefinition, Scope
from hotplate.values import UNKNOWN, Value, as_json

_LONGEST_QUOTE = 60


@dataclass(frozen=True, slots=True)
class Reading:
    properties: dict[str, Any] = field(default_factory=dict)  # In their normal form.
    secret: frozenset[str] = frozenset()
    problems: list[Problem] = field(default_factory=list)


def read_properties(
    definition: ResourceDefinition, resource_type: AnyType, values: Mapping[str, Value]
) -> Reading:
    shape = resource_type.properties
    given = as_json({name: value.data for name, value in values.items()})
    plain, faults = (given, []) if definition.provider else read(shape, given)
    secret = {spelled_now(shape, name) for name, value in values.items() if value.secret}
    secret |= {name for name, schema in shape.schemas().items() if schema.secret}

    def problem(fault: Fault) -> Problem:
        position = definition.position_of(("properties", *fault.path), key=fault.at_key)
        if fault.value is None:
            return Problem(fault.message, position, fault.suggestion)
        if spelled_now(shape, str(fault.path[0])) in secret:
            return Problem(fault.message, position)
        quote = repr(fault.value)
        quote = quote if len(quote) <= _LONGEST_QUOTE else quote[:_LONGEST_QUOTE] + "…"
        return Problem(f"{fault.message} It is {quote}.", position, fault.suggestion)

    return Reading(plain, frozenset(secret & plain.keys()), list(map(problem, faults)))


def names_in(resource_type: AnyType, plain: Mapping[str, Any]) -> list[tuple[str, str, Path]]:
    """Return the kind, name and place of everything that the properties name."""
    found: list[tuple[str, str, Path]] = []
    resource_type.properties.map_names(plain, lambda *use: found.append(use))
    return found


def read_update_policy(
    definition: ResourceDefinition, resource_type: AnyType, scope: Scope
) -> tuple[Value, list[Problem]]:
    """Raises `EvaluationError`. A template's is left as it is, for `resource_facade`."""
    policy = definition.update_policy.evaluate(scope)
    given = as_json(policy.data or {})
    shape = resource_type.update_policies if issubclass(resource_type, NestType) else None
    at = definition.position_of(("update_policy",), key=True)
    if given is UNKNOWN or definition.provider or not given:
        return Value(given, policy.secret), []
    if shape is None:
        message = f"{resource_type.name} has no update policies, so this has no effect."
        return Value(given, policy.secret), [Problem(message, at, severity="warning")]
    if not isinstance(given, dict):
        return Value({}), [Problem("'update_policy' must be a map.", at)]
    plain, faults = read(shape, given)
    return Value(plain, policy.secret), [
        Problem(
            f"update_policy: {fault.message}",
            definition.position_of(("update_policy", *fault.path), key=fault.at_key),
            fault.suggestion,
        )
        for fault in faults
    ]
