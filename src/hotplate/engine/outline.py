"""A blueprint held against the resource types: all that can be checked with no cloud."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

from hotplate.cloud.names import KINDS
from hotplate.engine.catalog import AnyType, Catalog, attributes_of
from hotplate.plan.order import leads_to
from hotplate.problems import Position, Problem, closest
from hotplate.records import Listed, Summary
from hotplate.sdk.constraints import FORMATS, Format
from hotplate.sdk.properties import Path
from hotplate.sdk.validation import Fault, read, spelled_now
from hotplate.template import Blueprint, EvaluationError, ResourceDefinition
from hotplate.values import UNKNOWN, Value, as_json, is_known

_LONGEST_QUOTE = 60


def pseudo_parameters(name: Any, stack_id: Any, project_id: Any) -> dict[str, Any]:
    return {"OS::stack_name": name, "OS::stack_id": stack_id, "OS::project_id": project_id}


@dataclass(frozen=True, slots=True)
class Reading:
    properties: dict[str, Any] = field(default_factory=dict)  # In their normal form.
    secret: frozenset[str] = frozenset()
    problems: list[Problem] = field(default_factory=list)


def read_properties(
    definition: ResourceDefinition, resource_type: AnyType, values: Mapping[str, Value]
) -> Reading:
    shape = resource_type.properties
    plain, faults = read(shape, as_json({name: v.data for name, v in values.items()}))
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


class Outline:
    """It is also the scope in which no resource exists yet."""

    def __init__(self, blueprint: Blueprint, catalog: Catalog) -> None:
        self.blueprint, self._catalog = blueprint, catalog
        self.types = {
            name: catalog[definition.resolved_type]
            for name, definition in blueprint.resources.items()
            if definition.provider is None and catalog.offers(definition.resolved_type)
        }
        self._static: dict[str, Reading] = {}

    def reference(self, resource: str) -> Value:
        return Value(UNKNOWN)

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        return Value(UNKNOWN)

    def attribute_names(self, resource: str) -> Sequence[str]:
        return list(self.types[resource].attributes) if resource in self.types else []

    def static(self, name: str) -> Reading:
        """Return a resource's properties as far as parameters alone settle them."""
        if name not in self._static:
            definition, reading = self.blueprint.resources[name], Reading()
            try:
                if definition.external_id is None and definition.has_known_properties:
                    values = definition.properties(self)
                    reading = read_properties(definition, self.types[name], values)
            except EvaluationError as error:
                reading.problems.extend(error.problems)
            self._static[name] = reading
        return self._static[name]

    @functools.cached_property
    def after(self) -> dict[str, set[str]]:
        """What each resource comes after: its dependencies, and the makers of what it names."""
        after = {name: set(one.depends_on) for name, one in self.blueprint.resources.items()}
        for name, resource_type in self.types.items() if self.named else ():
            uses = names_in(resource_type, self.static(name).properties)
            for maker in filter(None, (self.named.get((kind, text)) for kind, text, _ in uses)):
                if not leads_to(maker, name, after.__getitem__):
                    after[name].add(maker)
        return after

    def order(self) -> list[str]:
        edges = {name: sorted(before) for name, before in self.after.items()}
        return list(TopologicalSorter(edges).static_order())

    @functools.cached_property
    def named(self) -> dict[tuple[str, str], str]:
        """The resources that make an object of some kind and name, by which others may know it."""
        return {
            (resource_type.kind, given): name
            for name, resource_type in self.types.items()
            if resource_type.kind
            and isinstance(given := self.static(name).properties.get("name"), str)
        }

    @functools.cached_property
    def may_compute_long(self) -> bool:
        return any("yaql" in text for text in self.blueprint.sources.files.values())

    @property
    def is_broken(self) -> bool:
        blueprint = self.blueprint
        lacks_types = len(self.types) < len(blueprint.resources)
        return lacks_types or any(problem.severity == "error" for problem in blueprint.problems)

    @property
    def services(self) -> set[str]:
        return {kind.service for kind in self.types.values() if kind.service}

    @property
    def needs_cloud(self) -> bool:
        has_constraints = next(self.constrained_parameters(), None) is not None
        return bool(self.services) or has_constraints or self.blueprint.sources.needs_zones

    def constrained_parameters(self) -> Iterator[tuple[str, str, Any]]:
        """Yield each parameter's name, kind and value where the value must exist in the cloud."""
        for name, kind, item in self._custom_constraints():
            if kind in KINDS:
                yield name, kind, item

    def summary(self) -> Summary:
        parameters, resources = self.blueprint.parameters, self.blueprint.resources
        return Summary(
            self.blueprint.description,
            {name: parameter.value for name, parameter in parameters.items()},
            [name for name, parameter in parameters.items() if parameter.immutable],
            {name: Listed(one.type, sorted(one.depends_on)) for name, one in resources.items()},
            {name: output.description for name, output in self.blueprint.outputs.items()},
            {name: parameter.type for name, parameter in parameters.items()},
        )

    def problems(self) -> list[Problem]:
        found = list(self._parameter_problems())
        for definition in self.blueprint.resources.values():
            found += self._resource_problems(definition)
        for output in self.blueprint.outputs.values():
            found += self._attribute_problems(output.attribute_uses)
        return [*self.blueprint.problems, *map(self.blueprint.locate, found)]

    def _custom_constraints(self) -> Iterator[tuple[str, str, Any]]:
        for name, parameter in self.blueprint.parameters.items():
            data = parameter.value.data
            for kind, _ in parameter.custom_constraints:
                for item in data if isinstance(data, list) else [data]:
                    if is_known(item) and item not in (None, ""):
                        yield name, kind, item

    def _parameter_problems(self) -> Iterator[Problem]:
        parameters = self.blueprint.parameters
        for name, parameter in parameters.items():
            for kind, _ in parameter.custom_constraints:
                if kind not in FORMATS and kind not in KINDS:
                    message = f"Hotplate cannot check the custom constraint {kind!r} of {name!r}."
                    yield Problem(message, parameter.position, closest(kind, [*FORMATS, *KINDS]))
        for name, kind, item in self._custom_constraints():
            if kind in FORMATS and not Format(kind).allows(item):
                parameter = parameters[name]
                advice = dict(parameter.custom_constraints)[kind]
                quote = "" if parameter.value.secret else f" It is {item!r}."
                message = f"Parameter {name!r} must be {Format(kind)}.{quote} {advice or ''}"
                yield Problem(message.strip(), parameter.position)

    def _resource_problems(self, definition: ResourceDefinition) -> Iterator[Problem]:
        yield from self._attribute_problems(definition.attribute_uses)
        resource_type = self.types.get(definition.name)
        if resource_type is None:
            yield self._missing_type(definition)
            return
        yield from self.static(definition.name).problems

        def at(key: str) -> Position:
            return definition.position_of((key,), key=True)

        if definition.deletion_policy == "Snapshot" and not resource_type.can_snapshot:
            message = f"{resource_type.name} does not support the deletion policy Snapshot."
            yield Problem(message, at("deletion_policy"))
        if definition.deletion_policy == "Retain" and resource_type.kind:
            for other in sorted(definition.depends_on & self.types.keys()):
                if self._dooms(other, resource_type):
                    message = (
                        f"{definition.name!r} is retained, but {other!r}, to which it may belong, "
                        "is not. Deleting that may fail, or take this along."
                    )
                    yield Problem(message, at("deletion_policy"), severity="warning")
        try:
            definition.metadata.evaluate(self)
            if definition.update_policy.evaluate(self).data:
                message = f"{resource_type.name} has no update policies, so this has no effect."
                yield Problem(message, at("update_policy"), severity="warning")
        except EvaluationError as error:
            yield from error.problems

    def _dooms(self, name: str, retained: AnyType) -> bool:
        """Whether a resource will be deleted, and is of a kind that the retained type needs."""
        definition, kind = self.blueprint.resources[name], self.types[name].kind
        is_deleted = definition.deletion_policy != "Retain" and definition.external_id is None
        schemas = retained.properties.schemas().values()
        return is_deleted and any(
            kind and schema.names == kind and schema.required and not schema.update
            for schema in schemas
        )

    def _missing_type(self, definition: ResourceDefinition) -> Problem:
        if definition.provider is not None:
            message = f"{definition.type!r} is a template, and Hotplate does not run nested stacks."
            return Problem(message, definition.type_position)
        name = definition.resolved_type
        message = f"Hotplate has no resource type {name!r}."
        return Problem(message, definition.type_position, self._catalog.closest(name))

    def _attribute_problems(self, uses: Sequence[Any]) -> Iterator[Problem]:
        for use in uses:
            resource_type = self.types.get(use.resource)
            if resource_type is None or use.attribute is None:
                continue
            known = attributes_of(resource_type)
            if use.attribute not in known and not resource_type.properties.accepts_anything:
                message = f"{resource_type.name} has no attribute {use.attribute!r}."
                yield Problem(message, use.position, closest(use.attribute, known))
