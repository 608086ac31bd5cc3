"""A JSON Schema of HOT templates, from the declarations that validation uses.

It helps while typing, and so errs on the lenient side: it admits what any version of the language
has, what Heat converts, and a function in place of any value.
"""

from __future__ import annotations

from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.sdk import Length, OneOf, Properties, Range
from hotplate.sdk.properties import Schema
from hotplate.service.type_reference import description_of
from hotplate.template.versions import DIALECTS, LATEST

Json = dict[str, Any]

_FUNCTION = {"$ref": "#/definitions/function"}
_WRITTEN_AS = {
    "string": ["string", "integer", "boolean"],
    "integer": ["number", "string"],
    "number": ["number", "string"],
    "boolean": ["boolean", "string"],
    "list": ["array"],
    "map": ["object"],
}
_PARAMETER_TYPES = ["string", "number", "boolean", "json", "comma_delimited_list"]


def template_schema(catalog: Catalog) -> Json:
    versions = DIALECTS["heat_template_version"]
    functions = sorted({name for version in versions.values() for name in version.functions})
    sections = {
        "heat_template_version": {"enum": list(versions)},
        "parameters": _map_of(
            _record(LATEST.parameter_keys, type={"enum": _PARAMETER_TYPES}) | {"required": ["type"]}
        ),
        "resources": _map_of(_resource(catalog)),
        "outputs": _map_of(_record(LATEST.output_keys)),
    }
    function = _record(functions) | {"minProperties": 1, "maxProperties": 1}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "HOT template",
        **_record(LATEST.sections, **sections),
        "required": ["heat_template_version"],
        "definitions": {"function": function},
    }


def _resource(catalog: Catalog) -> Json:
    names = catalog.names()
    # Any other name may be a template's, or be mapped by an environment.
    known = [{"const": name, "description": description_of(catalog[name])} for name in names]
    return _record(LATEST.resource_keys, type={"anyOf": [*known, {"type": "string"}]}) | {
        "required": ["type"],
        "allOf": [
            {
                "if": {
                    "properties": {"type": {"const": name}},
                    "required": ["type"],
                    "not": {"required": ["external_id"]},
                },
                "then": {"properties": {"properties": _or_computed(_fields(shape))}},
            }
            for name in names
            if not (shape := catalog[name].properties).accepts_anything
        ],
    }


def _fields(shape: type[Properties]) -> Json:
    fields, schemas = {}, shape.schemas()
    for name, schema in schemas.items():
        fields[name] = _or_computed(_value(schema)) | {"description": schema.description}
        if schema.default is not None:
            fields[name]["default"] = schema.default
        for spelling in schema.old_spellings:
            fields[spelling] = fields[name] | {"description": f"An old spelling of {name}."}
    required = [name for name, one in schemas.items() if one.required and not one.old_spellings]
    return _record((), **fields) | ({"required": required} if required else {})


def _value(schema: Schema) -> Json:
    if schema.fields:
        return _fields(schema.fields)
    value: Json = {"type": _WRITTEN_AS[schema.kind]} if schema.kind in _WRITTEN_AS else {}
    if schema.items:
        value["items"] = _or_computed(_value(schema.items))
    for constraint in schema.constraints:
        match constraint:
            case OneOf(values) if schema.items:
                value["items"] = _or_computed({"enum": _spellings(values)})
            case OneOf(values):
                value["enum"] = _spellings(values)
            case Range(least, most):
                value |= _given(minimum=least, maximum=most)
            case Length(least, most):
                value |= _given(minLength=least, maxLength=most, minItems=least, maxItems=most)
    return value


def _spellings(values: Any) -> list[Any]:
    """A number may be written as text, and the other way round."""
    numbers = [int(value) for value in values if str(value).isdigit()]
    return list(dict.fromkeys([*values, *numbers, *map(str, numbers)]))


def _or_computed(schema: Json) -> Json:
    return {"anyOf": [schema, _FUNCTION, {"type": "null"}]}


def _record(keys: Any, /, **described: Json) -> Json:
    properties: Json = {key: {} for key in keys} | described
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _map_of(schema: Json) -> Json:
    return {"type": ["object", "null"], "additionalProperties": schema}


def _given(**limits: float | None) -> Json:
    return {key: limit for key, limit in limits.items() if limit is not None}
