"""Functions that fetch a value from outside the expression."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from hotplate.template.data import kind_of
from hotplate.template.functions.base import Context, Function, Misuse, expect
from hotplate.values import UNKNOWN


def _step(data: Any, key: Any) -> Any:
    """Take one step of a path. Raises LookupError if it leads nowhere."""
    if data is UNKNOWN or key is UNKNOWN:
        return UNKNOWN
    if not isinstance(key, str | int) or not isinstance(data, dict | list | str):
        raise LookupError
    if isinstance(data, dict):
        return data[key]
    try:
        return data[int(key)]
    except ValueError:
        raise LookupError from None


def _parameter(name: Any, context: Context, *path: int) -> Any:
    if name is UNKNOWN:
        return UNKNOWN
    if not isinstance(name, str):
        raise Misuse(f"a parameter's name must be a string, not {kind_of(name)}", *path)
    if name not in context.parameters:
        raise Misuse("there is no parameter {}", *path, culprit=name, choices=context.parameters)
    return context.parameter(name)


def _get_param(argument: Any, context: Context) -> Any:
    if not argument:
        raise Misuse("it needs the name of a parameter")
    if not isinstance(argument, list):
        return _parameter(argument, context)
    data = _parameter(argument[0], context, 0)
    try:
        for key in argument[1:]:
            data = _step(data, key)
    except LookupError:
        return ""
    return data


def _get_resource(argument: Any, context: Context) -> Any:
    if argument is UNKNOWN:
        return UNKNOWN
    if not isinstance(argument, str):
        raise Misuse(f"a resource's name must be a string, not {kind_of(argument)}", fatal=True)
    return context.reference(argument)


def _ref(argument: Any, context: Context) -> Any:
    if isinstance(argument, str) and context.has_resource(argument):
        return context.reference(argument)
    return _parameter(argument, context)


def _cfn_ref(argument: str, context: Context) -> Any:
    if argument in context.resource_names:
        return context.reference(argument)
    if argument not in context.parameters:
        choices = [*context.parameters, *context.resource_names]
        raise Misuse("there is no parameter or resource {}", culprit=argument, choices=choices)
    return context.parameter(argument)


def _find_in_map(argument: list[Any], context: Context) -> Any:
    data = context.mappings
    for place, key in enumerate(argument):
        if key is UNKNOWN:
            return UNKNOWN
        if isinstance(data, list) and isinstance(key, int) and -len(data) <= key < len(data):
            data = data[key]
            continue
        expect(key, str, "each key", place)
        if not isinstance(data, dict) or key not in data:
            message = "the mapping has no key {} there" if place else "there is no mapping {}"
            choices = data if isinstance(data, dict) else ()
            raise Misuse(message, place, culprit=key, choices=choices)
        data = data[key]
    return data


def _get_attr(argument: list[Any], context: Context) -> Any:
    resource = argument[0]
    if resource is UNKNOWN:
        return UNKNOWN
    if not isinstance(resource, str):
        raise Misuse(f"a resource's name must be a string, not {kind_of(resource)}", 0, fatal=True)
    if len(argument) == 1:
        return context.attributes(resource)
    expect(argument[1], str, "an attribute's name", 1)
    return context.attribute(resource, argument[1], argument[2:])


def select(data: Any, path: Sequence[Any]) -> Any:
    """Return the part of an attribute that a path leads to, or None if it leads nowhere."""
    try:
        for key in path:
            if isinstance(data, list | str) and isinstance(key, str):
                return None
            data = _step(data, key)
    except LookupError:
        return None
    return data


def _get_file(argument: Any, context: Context) -> Any:
    expect(argument, str, "a file's name")
    return UNKNOWN if argument is UNKNOWN else context.file(argument)


def _facade(parts: tuple[str, str, str], argument: Any, context: Context) -> Any:
    if argument is UNKNOWN:
        return UNKNOWN
    if argument not in parts:
        message = f"it takes one of {', '.join(parts)}, not {{}}"
        raise Misuse(message, culprit=argument, choices=parts, fatal=True)
    facade = context.facade
    if facade is None:
        raise Misuse("only a nested stack has a facade")
    if argument == parts[2]:
        return facade.deletion_policy
    return context.reveal(facade.metadata if argument == parts[0] else facade.update_policy)


def _get_azs(argument: Any, context: Context) -> Any:
    return context.availability_zones


_lookup = partial(Function, is_timed=False)

GET_PARAM = _lookup(_get_param, "NAME or [NAME, KEY, ...]")
GET_RESOURCE = _lookup(_get_resource, "NAME", names_resource=True)
REF = _lookup(_ref, "NAME", names_resource=True)
CFN_REF = _lookup(_cfn_ref, "NAME", takes_written_name=True)
PARAMETER_REF = _lookup(_parameter, "PARAMETER", takes_written_name=True)
FN_FIND_IN_MAP = _lookup(_find_in_map, "[MAPPING, KEY, KEY]", (3, 3))
FN_GET_ATT = _lookup(_get_attr, "[RESOURCE, ATTRIBUTE]", (2, 2), names_resource=True)
GET_ATTR = _lookup(_get_attr, "[RESOURCE, ATTRIBUTE, KEY, ...]", (2, None), names_resource=True)
GET_ATTR_OR_ALL = _lookup(_get_attr, GET_ATTR.usage, (1, None), names_resource=True)
GET_FILE = _lookup(_get_file, "PATH")
RESOURCE_FACADE = _lookup(
    partial(_facade, ("metadata", "update_policy", "deletion_policy")), "PART"
)
FN_RESOURCE_FACADE = _lookup(
    partial(_facade, ("Metadata", "UpdatePolicy", "DeletionPolicy")), "PART"
)
FN_GET_AZS = _lookup(_get_azs, "REGION")
