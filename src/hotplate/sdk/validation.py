"""Reading a template's property values against their schemas. Internal."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.problems import closest
from hotplate.sdk.coercions import COERCIONS
from hotplate.sdk.constraints import Format, OneOf
from hotplate.sdk.properties import NotKnownYet, Path, Properties, Schema
from hotplate.values import UNKNOWN, is_known


@dataclass(frozen=True, slots=True)
class Fault:
    path: Path  # As the template spells it.
    message: str
    value: Any = None  # Kept apart from the message, because it may be secret.
    suggestion: str | None = None
    at_key: bool = False


def read(shape: type[Properties], data: Mapping[str, Any]) -> tuple[dict[str, Any], list[Fault]]:
    """Return the data in its normal form, and all that is wrong with it.

    The normal form has today's spellings, converted values and defaults, and no nulls.
    """
    faults: list[Fault] = []
    return ({} if shape.accepts_anything else _fields(shape, data, (), faults)), faults


def spelled_now(shape: type[Properties], name: str) -> str:
    schemas = shape.schemas().values()
    return next((schema.name for schema in schemas if name in schema.old_spellings), name)


def label(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def _fields(
    shape: type[Properties], data: Mapping[Any, Any], path: Path, faults: list[Fault]
) -> dict[str, Any]:
    schemas, known_faults = shape.schemas(), len(faults)
    plain: dict[str, Any] = {}
    for key, value in data.items():
        here = (*path, key)
        schema = schemas.get(key) or schemas.get(spelled_now(shape, key))
        if schema is None:
            suggestion = closest(key, (name for name in schemas if not schemas[name].hidden))
            message = f"Unknown property {label((*path, str(key)))!r}."
            faults.append(Fault(here, message, suggestion=suggestion, at_key=True))
        elif _is_unset(schema, value):
            if schema.if_null is not None:
                plain[schema.name] = copy.deepcopy(schema.if_null)
        elif schema.name in plain:
            spellings = " and ".join([schema.name, *schema.old_spellings])
            faults.append(Fault(here, f"Give only one of {spellings}.", at_key=True))
        else:
            plain[schema.name] = _value(schema, value, here, faults)
    for name, schema in schemas.items():
        if name in plain:
            continue
        if schema.default is not None:
            plain[name] = _value(schema, copy.deepcopy(schema.default), (*path, name), [])
        elif schema.required and not (schema.kind == "any" and name in data):
            faults.append(Fault(path, f"Property {label((*path, name))!r} is required."))
    if len(faults) == known_faults:
        _check_together(shape.restore(plain), path, faults)
    return plain


def _is_unset(schema: Schema, value: Any) -> bool:
    # Templates pass an empty parameter for "no key pair" or "any address".
    names_something = schema.names or any(isinstance(c, Format) for c in schema.constraints)
    return value is None or (value == "" and schema.kind == "string" and bool(names_something))


def _check_together(properties: Properties, path: Path, faults: list[Fault]) -> None:
    with contextlib.suppress(NotKnownYet):
        for invalid in properties.check():
            faults.append(Fault((*path, *invalid.path), invalid.message))


def _value(schema: Schema, value: Any, path: Path, faults: list[Fault]) -> Any:
    if value is UNKNOWN:
        return value
    try:
        converted = COERCIONS[schema.kind](value)
    except ValueError as error:
        faults.append(Fault(path, f"Property {label(path)!r} {error}.", value))
        return UNKNOWN
    if schema.fields:
        return _fields(schema.fields, converted, path, faults)
    if schema.items:
        converted = [
            _value(schema.items, item, (*path, index), faults)
            for index, item in enumerate(converted)
            if schema.items.kind == "any" or not _is_unset(schema.items, item)
        ]
    for constraint in schema.constraints if is_known(converted) else ():
        if not constraint.allows(converted):
            choices = map(str, constraint.values) if isinstance(constraint, OneOf) else ()
            message = f"Property {label(path)!r} must be {constraint}."
            faults.append(Fault(path, message, value, closest(value, choices)))
    return converted
