"""A resource type's interface as plain data, from the declarations that validation uses."""

from __future__ import annotations

import inspect
from typing import Any

from hotplate.cloud.names import KINDS
from hotplate.engine.catalog import Catalog, attributes_of
from hotplate.problems import BadInput, Problem
from hotplate.sdk import Properties


def describe_type(catalog: Catalog, name: str) -> dict[str, Any]:
    if name not in catalog:
        message = f"Hotplate has no resource type {name!r}."
        raise BadInput([Problem(message, None, catalog.closest(name))])
    resource_type = catalog[name]
    properties = _properties(resource_type.properties)
    for key, described in properties.items():
        described["update_allowed"] = resource_type.properties.schemas()[key].update
    return {
        "resource_type": name,
        "description": inspect.cleandoc(resource_type.__doc__ or ""),
        "properties": properties,
        "attributes": {
            key: {"type": attribute.kind, "description": attribute.description}
            for key, attribute in sorted(attributes_of(resource_type).items())
            if not attribute.hidden
        },
    }


def _properties(shape: type[Properties]) -> dict[str, Any]:
    described = {}
    for name, schema in sorted(shape.schemas().items()):
        if schema.hidden:
            continue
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
