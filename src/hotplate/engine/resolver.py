"""From one stack's definitions to values: evaluating, reading attributes, looking names up."""

from __future__ import annotations

import asyncio
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from hotplate.engine.books import secret_texts
from hotplate.engine.catalog import AnyType, attributes_of
from hotplate.engine.context import resource_for
from hotplate.engine.names import pin_key
from hotplate.engine.outline import Outline, names_in, read_properties
from hotplate.engine.run import Run
from hotplate.plan.decisions import Desired
from hotplate.problems import BadInput
from hotplate.records import Instance, Phase, Status
from hotplate.sdk import Lookup, ResourceError, ResourceType
from hotplate.sdk.properties import NotKnownYet
from hotplate.sdk.validation import read
from hotplate.template import EvaluationError, ResourceDefinition, Scope
from hotplate.values import UNKNOWN, Value, is_known, leaves, with_text_keys

T = TypeVar("T")

_PENDING = "\0pending:"


def is_pending_reference(text: str) -> bool:
    """Whether this stands, in a sketch, for a resource that is not in place yet."""
    return text.startswith(_PENDING)


class Resolver:
    def __init__(self, run: Run, outline: Outline, stack_id: str, prefix: str = "") -> None:
        self.run, self.outline = run, outline
        self._stack_id, self._prefix = stack_id, prefix
        self.in_place: dict[str, Instance] = {}
        """By resource name. Whatever is not in here is unknown."""
        self.changing: set[str] = set()
        """In a preview: those that keep their ids, but whose attributes are unknown."""
        parameters = outline.blueprint.parameters.values()
        run.books.redact.learn(p.value.data for p in parameters if p.value.secret)

    def path(self, name: str) -> str:
        return self._prefix + name

    def is_physical_id(self, text: str) -> bool:
        return bool(self.run.books.standing_for(text))

    def named_by(self, name: str) -> list[str]:
        """Return the other resources that this one refers to by the name of their objects."""
        resource_type = self.outline.types[name]
        if resource_type.service is None:
            return []
        uses = names_in(resource_type, self.outline.static_properties(name))
        found = (self.outline.named.get((kind, text)) for kind, text, _ in uses)
        return [other for other in found if other and other != name]

    def compared_with(self, name: str) -> Instance | None:
        """Return the instance whose earlier look-ups and reads still hold for this resource."""
        instances = self.run.books.at(self.path(name))
        unfinished = [
            i for i in instances if (i.phase, i.status) == (Phase.CREATING, Status.IN_PROGRESS)
        ]
        return next(reversed(unfinished), None) or next((i for i in instances if i.current), None)

    async def resolve(
        self, definition: ResourceDefinition, pins: Instance | None, last_change: int
    ) -> Desired:
        """Resolve a resource whose dependencies are in place.

        Attributes in the cloud move by themselves: a server gains a floating address. So what
        `pins` read is used again, unless something that the resource comes after has changed since.
        """
        still_valid = pins is not None and pins.read_in >= last_change
        reader = Reader(self, pins.reads if pins and still_valid else {})
        desired = await reader.evaluate(lambda scope: self._evaluate(definition, scope))
        read_in = pins.read_in if pins and still_valid else self.run.generation
        desired = dataclasses.replace(desired, reads=reader.from_cloud, read_in=read_in)
        return await self._with_ids(desired, pins.names if pins else {})

    def blank(self, definition: ResourceDefinition) -> Desired:
        """Return a resource with no values, which is enough to record a failure against."""
        return Desired(
            stack_id=self._stack_id,
            path=self.path(definition.name),
            type=self.outline.types[definition.name],
            written_type=definition.type,
            properties={},
            deletion_policy=definition.deletion_policy,
        )

    def sketch(self, definition: ResourceDefinition) -> Desired | None:
        """Resolve as far as is possible at once, with no call and no wait."""
        try:
            return self._evaluate(definition, Reader(self, {}, sketching=True))
        except (BadInput, EvaluationError):
            return None

    async def expand(
        self, owner: Desired, parts: Mapping[str, Instance]
    ) -> tuple[Desired, list[Desired]]:
        """Return the resource with its helpers' ids filled in, and the helpers that are due."""
        asked: dict[str, tuple[AnyType, Mapping[str, Any]]] = {}

        def part(key: str, resource_type: AnyType, properties: Mapping[str, Any]) -> Any:
            asked[key] = resource_type, properties
            return parts[key].physical_id if key in parts else UNKNOWN

        try:
            rewritten = {} if owner.external_id else owner.type.expand(owner.props, part)
        except NotKnownYet:
            return owner, []
        due = [
            await self._part(owner, key, resource_type, properties)
            for key, (resource_type, properties) in asked.items()
            if key not in parts and is_known(dict(properties))
        ]
        if not rewritten:
            return owner, due
        plain = owner.type.properties.restore({**owner.properties, **rewritten}).plain()
        return dataclasses.replace(owner, properties=plain), due

    async def _part(
        self, owner: Desired, key: str, resource_type: AnyType, properties: Mapping[str, Any]
    ) -> Desired:
        looked_up = {
            name: await self.run.names.look_up(value.kind, value.key)
            for name, value in properties.items()
            if isinstance(value, Lookup)
        }
        plain, faults = read(resource_type.properties, {**properties, **looked_up})
        if faults:
            raise ResourceError(f"Its helper {resource_type.name} is invalid. {faults[0].message}")
        part = Desired(
            stack_id=owner.stack_id,
            path=owner.path,
            part=key,
            type=resource_type,
            written_type=resource_type.name,
            properties=plain,
            secret_properties=frozenset(plain if owner.secret_properties else ()),
            deletion_policy="Retain" if owner.deletion_policy == "Retain" else "Delete",
        )
        known = {pin_key(key.partition(":")[0], found): found for key, found in owner.names.items()}
        return await self._with_ids(part, known)

    def _evaluate(self, definition: ResourceDefinition, scope: Scope) -> Desired:
        resource_type = self.outline.types[definition.name]
        values = definition.properties(scope) if definition.external_id is None else None
        plain: dict[str, Any] = {}
        secret: frozenset[str] = frozenset()
        if values is not None:
            plain, secret, problems = read_properties(definition, resource_type, values)
            if problems:
                raise BadInput(problems)
        metadata = definition.metadata.evaluate(scope)
        return dataclasses.replace(
            self.blank(definition),
            properties=plain,
            secret_properties=secret,
            metadata=Value(with_text_keys(metadata.data or {}), metadata.secret),
            external_id=definition.external_id,
        )

    async def _with_ids(self, desired: Desired, pins: Mapping[str, str]) -> Desired:
        self.run.books.redact.learn(secret_texts(desired.properties, desired.secret_properties))
        found: dict[str, Any] = {}
        for kind, name, _ in names_in(desired.type, desired.properties):
            found[pin_key(kind, name)] = await self._look_up(desired, kind, name, pins)
        if not found:
            return desired
        plain = desired.type.properties.map_names(
            desired.properties, lambda kind, name, _: found[pin_key(kind, name)]
        )
        return dataclasses.replace(desired, properties=plain, names=found)

    async def _look_up(
        self, desired: Desired, kind: str, name: str, pins: Mapping[str, str]
    ) -> Any:
        maker = self.outline.named.get((kind, name))
        if maker is None or self.path(maker) == desired.path:
            return await self.run.names.look_up(kind, name, pins)
        # What was pinned outside the stack stays so, though the stack now makes a namesake.
        pinned = pins.get(pin_key(kind, name))
        if pinned and not self.run.names.is_own(kind, pinned):
            return pinned
        if maker in self.in_place:
            return self.in_place[maker].physical_id
        if not self.run.books.are_kept:
            return UNKNOWN  # In a preview, its maker is yet to make it.
        return await self.run.names.look_up(kind, name, pins)


class Reader:
    """A template's view of its resources. Evaluation cannot wait, so it asks, and is run again."""

    def __init__(
        self, resolver: Resolver, known: Mapping[str, Value], *, sketching: bool = False
    ) -> None:
        self._resolver, self._run, self._sketching = resolver, resolver.run, sketching
        self._known = dict(known)
        self._missing: dict[str, tuple[Instance, str]] = {}
        self._resources: dict[str, ResourceType[Any]] = {}
        self._reading: dict[str, asyncio.Lock] = {}
        self.from_cloud: dict[str, Value] = {}

    async def evaluate(self, expression: Callable[[Scope], T]) -> T:
        while True:
            missing: dict[str, tuple[Instance, str]] = {}
            self._missing = missing
            try:
                result = expression(self)
                if not missing:
                    return result
            except (BadInput, EvaluationError):
                if not missing:
                    raise
            for key, (instance, name) in missing.items():
                self._known[key] = await self._read(instance, name)

    def reference(self, resource: str) -> Value:
        instance = self._resolver.in_place.get(resource)
        if instance is None:
            return Value(_PENDING + resource if self._sketching else UNKNOWN)
        # A config's id stands for its text wherever it is used.
        resource_type = self._run.catalog[instance.type]
        stands_for_text = resource_type.has_effect and resource_type.echoes_properties
        return Value(instance.physical_id, stands_for_text and bool(instance.secret_properties))

    def attribute(self, resource: str, name: str) -> Value:
        instance = self._resolver.in_place.get(resource)
        if instance is None or resource in self._resolver.changing:
            return Value(UNKNOWN)
        key = f"{instance.id}/{name}"
        if key not in self._known:
            self._missing[key] = instance, name
            return Value(UNKNOWN)
        if self._run.catalog[instance.type].service:
            self.from_cloud[key] = self._known[key]
        return self._known[key]

    def attribute_names(self, resource: str) -> Sequence[str]:
        return self._resolver.outline.attribute_names(resource)

    async def _read(self, instance: Instance, name: str) -> Value:
        if instance.id not in self._resources:
            self._resources[instance.id] = resource_for(self._run, instance)
            self._reading[instance.id] = asyncio.Lock()
        resource = self._resources[instance.id]
        declared = attributes_of(type(resource)).get(name)
        if declared is None and not resource.properties.accepts_anything:
            raise ResourceError(f"{instance.path} has no attribute {name!r}.")
        async with self._reading[instance.id]:
            data = with_text_keys(await resource.attribute(name))
        if declared and declared.secret:
            self._run.books.redact.learn([data])
            return Value(data, secret=True)
        if resource.echoes_properties or name == "show":
            return Value(data, bool(instance.secret_properties))
        secrets = set(leaves([instance.properties.get(n) for n in instance.secret_properties]))
        return Value(data, any(leaf and leaf in secrets for leaf in leaves(data)))
