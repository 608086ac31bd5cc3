"""A resource type's interface as plain data, from the declarations that validation uses."""

from __future__ import annotations

import inspect
from typing import Any

from hotplate.cloud.names import KINDS
from hotplate.engine.catalog import AnyType, Catalog, attributes_of
from hotplate.problems import NotFound
from hotplate.sdk import Attribute, Properties
from hotplate.sdk.properties import Schema


def type_named(catalog: Catalog, name: str) -> AnyType:
    if not catalog.offers(name):
        raise NotFound("resource type", name, catalog.lack_of(name))
    return catalog[name]


def description_of(resource_type: AnyType) -> str:
    return inspect.cleandoc(resource_type.__doc__ or "")


def shown_properties(shape: type[Properties]) -> dict[str, Schema]:
    return {name: schema for name, schema in sorted(shape.schemas().items()) if not schema.hidden}


def shown_attributes(resource_type: AnyType) -> dict[str, Attribute]:
    attributes = sorted(attributes_of(resource_type).items())
    return {name: attribute for name, attribute in attributes if not attribute.hidden}


def describe_type(catalog: Catalog, name: str) -> dict[str, Any]:
    resource_type = type_named(catalog, name)
    properties = _properties(resource_type.properties)
    for key, described in properties.items():
        described["update_allowed"] = resource_type.properties.schemas()[key].update
    return {
        "resource_type": name,
        "description": description_of(resource_type),
        "properties": properties,
        "attributes": {
            key: {"type": attribute.kind, "description": attribute.description}
            for key, attribute in shown_attributes(resource_type).items()
        },
    }


def _properties(shape: type[Properties]) -> dict[str, Any]:
    described = {}
    for name, schema in shown_properties(shape).items():
        named = [f"{KINDS[schema.names][0]} by name or id"] if schema.names else []
        fields = (schema.items or schema).fields
        described[name] = {
            "type": schema.kind,
            "description": schema.description,
            "required": schema.required,
            "default": schema.default,
            "constraints": [*map(str, schema.constraints), *named],
            "old_spellings": list(schema.old_spellings),
            **({"schema": _properties(fields)} if fields else {}),
        }
    return described
