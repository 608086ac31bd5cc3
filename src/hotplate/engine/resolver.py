"""From one stack's definitions to values: evaluating, looking names up, asking for helpers."""

from __future__ import annotations

import dataclasses
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from hotplate.engine.catalog import AnyType
from hotplate.engine.names import Names, pin_key
from hotplate.engine.outline import Outline
from hotplate.engine.reader import Nest, Reader
from hotplate.engine.readings import Reading, names_in, read_properties, read_update_policy
from hotplate.engine.redaction import secret_values
from hotplate.engine.retrying import persist
from hotplate.engine.run import Made, Run
from hotplate.planning.decisions import Desired
from hotplate.problems import BadInput
from hotplate.records import Instance
from hotplate.sdk import Lookup, ResourceError
from hotplate.sdk.properties import NotKnownYet
from hotplate.sdk.validation import read
from hotplate.template import EvaluationError, ResourceDefinition, Scope
from hotplate.values import UNKNOWN, Value, as_json, is_known

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Site:
    """Where a stack is, in its tree and in the cloud."""

    stack_id: str
    prefix: str = ""
    region: str | None = None


class Resolver:
    def __init__(self, run: Run, outline: Outline, site: Site) -> None:
        self.run, self.outline, self.site = run, outline, site
        self.nests: dict[str, Nest] = {}
        """The nested stacks that have been opened, by resource name."""
        self.in_place: dict[str, Instance] = {}
        """By resource name. Whatever is not in here is unknown."""
        self.changing: set[str] = set()
        """In a preview: those that keep their ids, but whose attributes are unknown."""
        parameters = outline.blueprint.parameters.values()
        run.books.redact.learn(p.value.data for p in parameters if p.value.secret)

    def path(self, name: str) -> str:
        return self.site.prefix + name

    def nest(self, name: str) -> Nest | None:
        return self.nests.get(name)

    def instances(self, name: str) -> list[Instance]:
        """Those of a nested stack that this one replaces have the same paths, and are left out."""
        return [i for i in self.run.books.at(self.path(name)) if i.stack_id == self.site.stack_id]

    @property
    def names(self) -> Names:
        return self.run.names_in(self.site.region)

    def is_made_in_tree(self, kind: str, name: str) -> bool:
        """Whether this stack makes an object of that name, or another has been seen to."""
        return (kind, name) in self.outline.named or (kind, name) in self.run.progress.made

    def is_physical_id(self, text: str) -> bool:
        return bool(self.run.books.standing_for(text))

    def compared_with(self, name: str) -> Instance | None:
        """Return the instance whose earlier look-ups and reads still hold for this resource."""
        instances = self.instances(name)
        unfinished = [i for i in instances if i.is_coming]
        return next(reversed(unfinished), None) or next((i for i in instances if i.current), None)

    async def resolve(
        self, definition: ResourceDefinition, pins: Instance | None, last_change: int
    ) -> Desired:
        """Resolve a resource whose dependencies are in place.

        Attributes in the cloud move by themselves: a server gains a floating address. So what
        `pins` read is used again, unless something that the resource comes after has changed since.
        """
        still_valid = pins is not None and pins.read_in >= last_change
        is_early = self.run.is_preview and last_change == self.run.generation
        known = pins.reads if pins and still_valid else {}
        reader = Reader(self.run, self, known, is_early=is_early)
        read_in = pins.read_in if pins and still_valid else self.run.generation

        async def step() -> Desired:
            desired = await reader.evaluate(
                lambda scope: self._evaluate(definition, scope, reader.from_cloud, read_in)
            )
            return await self._with_ids(desired, pins.names if pins else {})

        return await persist(self.run, pins, step)

    def note_made(self, desired: Desired, instance: Instance | None) -> None:
        """Let the tree's other stacks know an object by its name, even if it is yet to come."""
        name = desired.properties.get("name")
        if desired.type.kind and isinstance(name, str):
            physical_id = instance.physical_id if instance else UNKNOWN
            made = self.run.progress.made
            earlier = made.get((desired.type.kind, name))
            # A namesake makes it ambiguous, which the cloud is left to report.
            is_unique = (desired.type.kind, name) not in made
            is_unique = is_unique or (earlier is not None and earlier.physical_id == physical_id)
            own = Made(self.site.stack_id, self.site.region, physical_id)
            made[desired.type.kind, name] = own if is_unique else None

    def blank(self, definition: ResourceDefinition) -> Desired:
        """Return a resource with no values, which is enough to record a failure against."""
        return self._desired(definition, properties={})

    def _desired(self, definition: ResourceDefinition, **values: Any) -> Desired:
        return Desired(
            stack_id=self.site.stack_id,
            path=self.path(definition.name),
            type=self.outline.types[definition.name],
            written_type=definition.type,
            source=definition.position.brief,
            region=self.site.region,
            deletion_policy=definition.deletion_policy,
            delete_hooks=sorted(hook for hook in definition.hooks if hook.endswith("-delete")),
            **values,
        )

    async def sketch(self, definition: ResourceDefinition) -> Desired | None:
        """Resolve as far as is possible with no call, and no wait for another resource."""
        scope = Reader(self.run, self, {}, sketching=True).scope()
        try:
            return await self.compute(lambda: self._evaluate(definition, scope, {}, 0))
        except (BadInput, EvaluationError, ResourceError):
            return None

    async def compute(self, work: Callable[[], T]) -> T:
        """Evaluate some of the template, beside the event loop if that may take long."""
        if self.outline.may_compute_long:
            return await self.run.runtime.compute(self.run.root.project_id, work)
        return work()

    async def expansions(
        self, owner: Desired, parts: Mapping[str, Instance], pins: Instance | None
    ) -> AsyncIterator[tuple[Desired, list[Desired]]]:
        """Yield the resource with its helpers' ids filled in, and the helpers that are due next.

        The caller adds those to `parts` as they come into place. The last yield has none due.
        """
        handed_out: set[str] = set()
        if pins and pins.type == owner.type.name and pins.memo:
            memo = pins.memo
        else:
            memo = (self.run.adoption or {}).get(owner.path, {}).get("data")
        while True:
            desired, due = await persist(self.run, None, lambda: self._expand(owner, parts, memo))
            due = [part for part in due if part.part not in handed_out]
            handed_out.update(part.part for part in due)
            yield desired, due
            if not due:
                return

    async def _expand(
        self, owner: Desired, parts: Mapping[str, Instance], memo: Mapping[str, Any] | None
    ) -> tuple[Desired, list[Desired]]:
        asked: dict[str, tuple[AnyType, Mapping[str, Any]]] = {}

        def part(key: str, resource_type: AnyType, properties: Mapping[str, Any]) -> Any:
            asked[key] = resource_type, properties
            return parts[key].physical_id if key in parts else UNKNOWN

        try:
            if owner.external_id:
                rewritten: Mapping[str, Any] = {}
            elif memo:
                rewritten = owner.type.expand_again(owner.props, part, memo)
            else:
                rewritten = owner.type.expand(owner.props, part)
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
            name: await self.names.look_up(value.kind, value.key)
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
            source=owner.source,
            region=owner.region,
            properties=plain,
            secret_properties=frozenset(plain if secret else ()),
            deletion_policy="Retain" if owner.deletion_policy == "Retain" else "Delete",
        )
        known = {pin_key(key.partition(":")[0], found): found for key, found in owner.names.items()}
        return await self._with_ids(part, known)

    def _evaluate(
        self, definition: ResourceDefinition, scope: Scope, reads: dict[str, Value], read_in: int
    ) -> Desired:
        resource_type = self.outline.types[definition.name]
        if definition.external_id is not None:
            reading = Reading()
        elif definition.has_constant_properties:
            kept = self.outline.static(definition.name)
            reading = Reading(as_json(kept.properties), kept.secret, kept.problems)  # A copy.
        else:
            reading = read_properties(definition, resource_type, definition.properties(scope))
        if reading.problems:
            raise BadInput(reading.problems)
        metadata = definition.metadata.evaluate(scope)
        desired = self._desired(
            definition,
            reads=reads,
            read_in=read_in,
            properties=reading.properties,
            secret_properties=reading.secret,
            metadata=Value(as_json(metadata.data or {}), metadata.secret),
            external_id=definition.external_id,
        )
        if not desired.is_nest:
            return desired
        policy, problems = read_update_policy(definition, resource_type, scope)
        if errors := [problem for problem in problems if problem.severity == "error"]:
            raise BadInput(errors)
        secret_paths = definition.secret_paths(scope) if reading.secret else frozenset()
        return dataclasses.replace(desired, update_policy=policy, secret_paths=secret_paths)

    async def _with_ids(self, desired: Desired, pins: Mapping[str, str]) -> Desired:
        self.run.books.redact.learn(secret_values(desired))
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
        elsewhere = self.run.progress.made.get((kind, name))
        is_near = maker is not None and maker in self.outline.after[desired.name]
        is_far = elsewhere and elsewhere.stack_id != self.site.stack_id
        if not is_near and not (elsewhere and is_far and elsewhere.region == self.site.region):
            return await self.names.look_up(kind, name, pins)
        # What was pinned outside the stack stays so, though the stack now makes a namesake.
        pinned = pins.get(pin_key(kind, name))
        if pinned and not self.names.is_own(kind, pinned):
            return pinned
        if elsewhere and not is_near:
            return elsewhere.physical_id
        if maker in self.in_place:
            return self.in_place[maker].physical_id
        if self.run.is_preview:
            return UNKNOWN  # In a preview, its maker is yet to make it.
        return await self.names.look_up(kind, name, pins)
