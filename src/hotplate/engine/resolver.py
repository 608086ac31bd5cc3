"""From one stack's definitions to values: evaluating, looking names up, asking for helpers."""

from __future__ import annotations

import dataclasses
from collections.abc import AsyncIterator, Mapping
from typing import Any

from hotplate.engine.books import secret_values
from hotplate.engine.catalog import AnyType
from hotplate.engine.context import persist
from hotplate.engine.names import pin_key
from hotplate.engine.outline import Outline, Reading, names_in, read_properties
from hotplate.engine.reader import Reader
from hotplate.engine.run import Run
from hotplate.plan.decisions import Desired
from hotplate.problems import BadInput
from hotplate.records import Instance, Phase, Status
from hotplate.sdk import Lookup, ResourceError
from hotplate.sdk.properties import NotKnownYet
from hotplate.sdk.validation import read
from hotplate.template import EvaluationError, ResourceDefinition, Scope
from hotplate.values import UNKNOWN, Value, as_json, is_known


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
        reader = Reader(self.run, self, pins.reads if pins and still_valid else {})
        read_in = pins.read_in if pins and still_valid else self.run.generation

        async def step() -> Desired:
            desired = await reader.evaluate(lambda scope: self._evaluate(definition, scope))
            desired = dataclasses.replace(desired, reads=reader.from_cloud, read_in=read_in)
            return await self._with_ids(desired, pins.names if pins else {})

        return await persist(self.run, pins, step)

    def blank(self, definition: ResourceDefinition) -> Desired:
        """Return a resource with no values, which is enough to record a failure against."""
        return Desired(
            stack_id=self._stack_id,
            path=self.path(definition.name),
            type=self.outline.types[definition.name],
            written_type=definition.type,
            properties={},
            deletion_policy=definition.deletion_policy,
            delete_hooks=sorted(hook for hook in definition.hooks if hook.endswith("-delete")),
        )

    def sketch(self, definition: ResourceDefinition) -> Desired | None:
        """Resolve as far as is possible at once, with no call and no wait."""
        try:
            return self._evaluate(definition, Reader(self.run, self, {}, sketching=True))
        except (BadInput, EvaluationError):
            return None

    async def expansions(
        self, owner: Desired, parts: Mapping[str, Instance]
    ) -> AsyncIterator[tuple[Desired, list[Desired]]]:
        """Yield the resource with its helpers' ids filled in, and the helpers that are due next.

        The caller adds those to `parts` as they come into place. The last yield has none due.
        """
        handed_out: set[str] = set()
        while True:
            desired, due = await persist(self.run, None, lambda: self._expand(owner, parts))
            due = [part for part in due if part.part not in handed_out]
            handed_out.update(part.part for part in due)
            yield desired, due
            if not due:
                return

    async def _expand(
        self, owner: Desired, parts: Mapping[str, Instance]
    ) -> tuple[Desired, list[Desired]]:
        asked: dict[str, tuple[AnyType, Mapping[str, Any]]] = {}

        def part(key: str, resource_type: AnyType, properties: Mapping[str, Any]) -> Any:
            asked[key] = resource_type, properties
            return parts[key].physical_id if key in parts else UNKNOWN

        try:
            rewritten = {} if owner.external_id else owner.type.expand(owner.props, part)
        except NotKnownYet:
            return owner, []
        secret = bool(owner.secret_properties & rewritten.keys())
        due = [
            await self._part(owner, key, resource_type, properties, secret=secret)
            for key, (resource_type, properties) in asked.items()
            if key not in parts and is_known(dict(properties))
        ]
        if not rewritten:
            return owner, due
        plain = owner.type.properties.restore({**owner.properties, **rewritten}).plain()
        return dataclasses.replace(owner, properties=plain), due

    async def _part(
        self,
        owner: Desired,
        key: str,
        resource_type: AnyType,
        properties: Mapping[str, Any],
        *,
        secret: bool,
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
            secret_properties=frozenset(plain if secret else ()),
            deletion_policy="Retain" if owner.deletion_policy == "Retain" else "Delete",
        )
        known = {pin_key(key.partition(":")[0], found): found for key, found in owner.names.items()}
        return await self._with_ids(part, known)

    def _evaluate(self, definition: ResourceDefinition, scope: Scope) -> Desired:
        resource_type = self.outline.types[definition.name]
        reading = Reading()
        if definition.external_id is None:
            reading = read_properties(definition, resource_type, definition.properties(scope))
        if reading.problems:
            raise BadInput(reading.problems)
        metadata = definition.metadata.evaluate(scope)
        return dataclasses.replace(
            self.blank(definition),
            properties=reading.properties,
            secret_properties=reading.secret,
            metadata=Value(as_json(metadata.data or {}), metadata.secret),
            external_id=definition.external_id,
        )

    async def _with_ids(self, desired: Desired, pins: Mapping[str, str]) -> Desired:
        self.run.books.redact.learn(secret_values(desired.properties, desired.secret_properties))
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
        if (
            maker is None
            or maker not in self.outline.after[desired.path.removeprefix(self._prefix)]
        ):
            return await self.run.names.look_up(kind, name, pins)
        # What was pinned outside the stack stays so, though the stack now makes a namesake.
        pinned = pins.get(pin_key(kind, name))
        if pinned and not self.run.names.is_own(kind, pinned):
            return pinned
        if maker in self.in_place:
            return self.in_place[maker].physical_id
        if self.run.is_preview:
            return UNKNOWN  # In a preview, its maker is yet to make it.
        return await self.run.names.look_up(kind, name, pins)
