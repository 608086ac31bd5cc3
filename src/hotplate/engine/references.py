"""Letting a type check the resources that its properties name or refer to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from hotplate.problems import Problem, closest
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import EvaluationError, ResourceDefinition
from hotplate.values import MASK, UNKNOWN, Value

if TYPE_CHECKING:
    from hotplate.engine.outline import Outline

_NAMED = "\0resource:"


class _Naming:
    """The scope in which a reference gives its resource's name."""

    def reference(self, resource: str) -> Value:
        return Value(_NAMED + resource)

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        return Value(UNKNOWN)

    def attribute_names(self, resource: str) -> Sequence[str]:
        return ()


def reference_problems(outline: Outline, definition: ResourceDefinition) -> Iterator[Problem]:
    resource_type = outline.types[definition.name]
    try:
        values = definition.properties(_Naming())
    except EvaluationError:  # Real faults are reported with the properties.
        return
    by_reference = {_NAMED + name: name for name in definition.depends_on & outline.types.keys()}
    for key in resource_type.checked_references:
        data = values[key].data if key in values else None
        for item in data.values() if isinstance(data, dict) else [data]:
            name = by_reference.get(item) if isinstance(item, str) else None
            if name is None or not outline.static(name).properties:
                continue
            other = outline.types[name].properties.restore(outline.static(name).properties)
            with contextlib.suppress(NotKnownYet):
                if message := resource_type.check_reference(name, other):
                    yield Problem(message, definition.position_of(("properties", key)))


def listing_problems(outline: Outline, definition: ResourceDefinition) -> Iterator[Problem]:
    resources = outline.blueprint.resources
    for key in outline.types[definition.name].resource_lists:
        listed = outline.static(definition.name).properties.get(key)
        for index, name in enumerate(listed if isinstance(listed, list) else ()):
            if isinstance(name, str) and name not in resources:
                is_secret = key in outline.static(definition.name).secret
                message = f"This stack has no resource {MASK if is_secret else name!r}."
                position = definition.position_of(("properties", key, index))
                yield Problem(message, position, None if is_secret else closest(name, resources))
