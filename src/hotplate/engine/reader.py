"""What functions see of a stack's resources: their ids and attributes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from hotplate.engine.catalog import attributes_of
from hotplate.engine.context import resource_for
from hotplate.engine.failures import Vanished
from hotplate.engine.outline import Outline
from hotplate.engine.run import Run
from hotplate.problems import BadInput
from hotplate.records import Instance
from hotplate.sdk import ResourceError, ResourceType
from hotplate.sdk.resource import Gone
from hotplate.template import EvaluationError, Scope, select
from hotplate.values import UNKNOWN, Value, as_json, leaves

T = TypeVar("T")

_PENDING = "\0pending:"


def is_pending_reference(text: str) -> bool:
    """Whether this stands, in a sketch, for a resource that is not in place yet."""
    return text.startswith(_PENDING)


class StackSoFar(Protocol):
    outline: Outline
    in_place: dict[str, Instance]
    changing: set[str]


class Reader:
    """A template's view of its resources. Evaluation cannot wait, so it asks, and is run again."""

    def __init__(
        self, run: Run, stack: StackSoFar, known: Mapping[str, Value], *, sketching: bool = False
    ) -> None:
        self._run, self._stack, self._sketching = run, stack, sketching
        self._known = dict(known)
        self._missing: dict[str, tuple[Instance, str]] = {}
        self._resources: dict[str, ResourceType[Any]] = {}
        self._reading: dict[str, asyncio.Lock] = {}
        self._evaluating = asyncio.Lock()
        self.from_cloud: dict[str, Value] = {}

    async def evaluate(self, expression: Callable[[Scope], T]) -> T:
        while True:
            missing: dict[str, tuple[Instance, str]] = {}
            try:
                result = await self._try(expression, missing)
                if not missing:
                    return result
            except (BadInput, EvaluationError):
                if not missing:
                    raise
            for key, (instance, name) in missing.items():
                self._known[key] = await self._read(instance, name)

    async def _try(
        self, expression: Callable[[Scope], T], missing: dict[str, tuple[Instance, str]]
    ) -> T:
        run = self._run
        async with self._evaluating:
            self._missing = missing
            if self._stack.outline.may_compute_long:
                return await run.runtime.compute(run.root.project_id, lambda: expression(self))
            return expression(self)

    def reference(self, resource: str) -> Value:
        instance = self._stack.in_place.get(resource)
        if instance is None:
            return Value(_PENDING + resource if self._sketching else UNKNOWN)
        resource_type = self._run.catalog[instance.type]
        if resource_type.referenced_by and not instance.external:
            return self.attribute(resource, resource_type.referenced_by, ())
        # A config's id stands for its text wherever it is used.
        stands_for_text = resource_type.has_effect and resource_type.echoes_properties
        return Value(instance.physical_id, stands_for_text and bool(instance.secret_properties))

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        instance = self._stack.in_place.get(resource)
        if instance is None or resource in self._stack.changing:
            return Value(UNKNOWN)
        key = f"{instance.id}/{name}"
        if key not in self._known:
            self._missing[key] = instance, name
            return Value(UNKNOWN)
        if self._run.catalog[instance.type].service:
            self.from_cloud[key] = self._known[key]
        return Value(select(self._known[key].data, path), self._known[key].secret)

    def attribute_names(self, resource: str) -> Sequence[str]:
        return self._stack.outline.attribute_names(resource)

    async def _read(self, instance: Instance, name: str) -> Value:
        if instance.id not in self._resources:
            self._resources[instance.id] = resource_for(self._run, instance)
            self._reading[instance.id] = asyncio.Lock()
        resource = self._resources[instance.id]
        declared = attributes_of(type(resource)).get(name)
        if declared is None and not resource.properties.accepts_anything:
            raise ResourceError(f"{instance.path} has no attribute {name!r}.")
        if instance.external and not resource.has_effect:
            return Value(None)  # Its record, which is all that there is of it, is elsewhere.
        try:
            async with self._reading[instance.id]:
                data = as_json(await resource.attribute(name))
        except Gone as error:
            self._run.books.found_gone(instance)
            raise Vanished(f"{instance.path}: {error}") from error
        if declared and declared.secret:
            self._run.books.redact.learn([data])
            return Value(data, secret=True)
        if resource.echoes_properties or name == "show":
            return Value(data, bool(instance.secret_properties))
        secrets = set(leaves([instance.properties.get(n) for n in instance.secret_properties]))
        return Value(data, any(leaf and leaf in secrets for leaf in leaves(data)))
