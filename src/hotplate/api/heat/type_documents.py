"""A resource type in Heat's forms: its schema, and a template that wraps it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.api.heat.parameter_fields import PARAMETER_TYPES, constraint_fields
from hotplate.engine.catalog import AnyType
from hotplate.sdk.constraints import Format, Length, OneOf, Range
from hotplate.sdk.properties import Schema
from hotplate.service.type_reference import description_of, shown_attributes, shown_properties

_NO_HISTORY = {"message": None, "version": None, "previous_status": None}
_AS_PARAMETER = {"integer": "number", "list": "comma_delimited_list", "map": "json", "any": "json"}
_CFN_BOOLEANS = ["True", "true", "False", "false"]


def type_document(resource_type: AnyType) -> dict[str, Any]:
    return {
        "properties": {
            name: _property(schema, schema.update)
            for name, schema in shown_properties(resource_type.properties).items()
        },
        "attributes": {
            name: {"description": one.description}
            | ({} if one.kind == "any" else {"type": one.kind})
            for name, one in shown_attributes(resource_type).items()
        },
        "support_status": {"status": resource_type.support, **_NO_HISTORY},
    }


def hot_template(resource_type: AnyType) -> dict[str, Any]:
    name, schemas = _short_name(resource_type), shown_properties(resource_type.properties)
    outputs = {
        key: {"description": attribute.description, "value": {"get_attr": [name, key]}}
        for key, attribute in shown_attributes(resource_type).items()
    }
    properties = {key: {"get_param": key} for key in schemas}
    return {
        "heat_template_version": "2016-10-14",
        "description": description_of(resource_type),
        "parameters": {key: _hot_parameter(schema) for key, schema in schemas.items()},
        "resources": {name: {"type": resource_type.name, "properties": properties}},
        "outputs": {**outputs, "OS::stack_id": {"value": {"get_resource": name}}},
    }


def cfn_template(resource_type: AnyType) -> dict[str, Any]:
    name, schemas = _short_name(resource_type), shown_properties(resource_type.properties)
    outputs = {
        key: {"Description": attribute.description, "Value": {"Fn::GetAtt": [name, key]}}
        for key, attribute in shown_attributes(resource_type).items()
    }
    properties = {
        key: {"Fn::Split": [",", {"Ref": key}]} if schema.kind == "list" else {"Ref": key}
        for key, schema in schemas.items()
    }
    return {
        "HeatTemplateFormatVersion": "2012-12-12",
        "Description": description_of(resource_type),
        "Parameters": {key: _cfn_parameter(schema) for key, schema in schemas.items()},
        "Resources": {name: {"Type": resource_type.name, "Properties": properties}},
        "Outputs": {**outputs, "OS::stack_id": {"Value": {"Ref": name}}},
    }


def _short_name(resource_type: AnyType) -> str:
    return resource_type.name.rpartition("::")[2]


def _property(schema: Schema, updates: bool) -> dict[str, Any]:
    """Whether a change replaces the resource is up to the top-level property."""
    inner = shown_properties(schema.fields) if schema.fields else {}
    if schema.items and schema.items.kind != "any":
        inner = {"*": schema.items}
    return _without_blanks(
        type=schema.kind,
        description=schema.description or None,
        default=schema.default,
        required=schema.required,
        update_allowed=updates,
        immutable=False,
        constraints=list(_constraints(schema)) or None,
        schema={name: _property(one, updates) for name, one in inner.items()} or None,
    )


def _constraints(schema: Schema) -> Iterator[dict[str, Any]]:
    for constraint in schema.constraints:
        match constraint:
            case OneOf(values):
                yield {"allowed_values": list(values)}
            case Range(least, most):
                yield {"range": _without_blanks(min=least, max=most)}
            case Length(least, most):
                yield {"length": _without_blanks(min=least, max=most)}
            case Format(name):
                yield {"custom_constraint": name}
    if schema.names and not schema.items:
        yield {"custom_constraint": schema.names}


def _hot_parameter(schema: Schema) -> dict[str, Any]:
    # A delimited list would turn maps into text.
    has_maps = schema.items and schema.items.kind == "map"
    return _without_blanks(
        type="json" if has_maps else _AS_PARAMETER.get(schema.kind, schema.kind),
        description=schema.description,
        default=schema.default,
        hidden=schema.secret or None,
        constraints=list(_constraints(schema)) or None,
    )


def _cfn_parameter(schema: Schema) -> dict[str, Any]:
    parameter = _without_blanks(
        Type=PARAMETER_TYPES[_AS_PARAMETER.get(schema.kind, schema.kind)],
        Description=schema.description,
        Default=schema.default,
        NoEcho="true" if schema.secret else None,
        AllowedValues=_CFN_BOOLEANS if schema.kind == "boolean" else None,
    )
    for constraint in _constraints(schema):
        if "custom_constraint" not in constraint:  # The dialect has none.
            parameter.update(constraint_fields(constraint))
    return parameter


def _without_blanks(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
