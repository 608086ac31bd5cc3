"""A parameter's type and constraints as CloudFormation spells them, which Heat's API does too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.template import cfn, coerce

PARAMETER_TYPES = {hot: written for written, hot in cfn.PARAMETER_TYPES.items()}
_PAIRED_CONSTRAINTS = {
    "range": {"min": "MinValue", "max": "MaxValue"},
    "length": {"min": "MinLength", "max": "MaxLength"},
    "modulo": {"step": "Step", "offset": "Offset"},
}
_PLAIN_CONSTRAINTS = {
    "allowed_values": "AllowedValues",
    "allowed_pattern": "AllowedPattern",
    "custom_constraint": "CustomConstraint",
}


def constraint_fields(constraint: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for kind, names in _PAIRED_CONSTRAINTS.items():
        numbers = constraint.get(kind)
        for key, number in numbers.items() if isinstance(numbers, dict) else ():
            if key in names and number is not None:
                yield names[key], coerce("number", number)
    for kind, name in _PLAIN_CONSTRAINTS.items():
        if kind in constraint:
            yield name, constraint[kind]
