"""What functions see of a stack's resources: their ids and attributes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from hotplate.engine.catalog import AnyType, attributes_of
from hotplate.engine.context import resource_for
from hotplate.engine.failures import Vanished
from hotplate.engine.outline import Outline
from hotplate.engine.run import Run
from hotplate.engine.turns import side_by_side
from hotplate.limits import LIMIT_KIND
from hotplate.problems import BadInput
from hotplate.records import Instance
from hotplate.sdk import NestType, ResourceError, ResourceType
from hotplate.sdk.properties import NotKnownYet
from hotplate.sdk.resource import Gone
from hotplate.template import EvaluationError, Scope, select
from hotplate.template.mistakes import in_output
from hotplate.values import UNKNOWN, Value, as_json, leaves

T = TypeVar("T")

_PENDING = "\0pending:"


def is_pending_reference(text: str) -> bool:
    """Whether this stands, in a sketch, for a resource that is not in place yet."""
    return text.startswith(_PENDING)


def pending_path(data: Any) -> str | None:
    is_pending = isinstance(data, str) and is_pending_reference(data)
    return data.removeprefix(_PENDING) if is_pending else None


def is_secret_attribute(its_type: AnyType, instance: Instance, name: str, data: Any) -> bool:
    declared = attributes_of(its_type).get(name)
    if declared and declared.secret:
        return True
    if its_type.echoes_properties or name == "show":
        return bool(instance.secret_properties)
    secrets = set(leaves([instance.properties.get(n) for n in instance.secret_properties]))
    return any(leaf and leaf in secrets for leaf in leaves(data))


class StackSoFar(Protocol):
    outline: Outline
    in_place: dict[str, Instance]
    changing: set[str]

    def path(self, name: str) -> str: ...

    def nest(self, name: str) -> Nest | None: ...

    async def compute(self, work: Callable[[], T]) -> T: ...


@dataclass(frozen=True, slots=True)
class Nest:
    """A nested stack that has been opened, with the resource that stands for it."""

    resource: NestType[Any]
    stack: StackSoFar
    name: Any
    arn: Any
    resources: Sequence[str]


class Reader:
    """A template's view of its resources. Evaluation cannot wait, so it asks, and is run again.

    A nested stack's outputs are evaluated in the same way as part of what uses them. So only the
    attributes of real objects are ever read or remembered, and only those that are needed.
    """

    def __init__(
        self,
        run: Run,
        stack: StackSoFar,
        known: Mapping[str, Value],
        *,
        sketching: bool = False,
        is_early: bool = False,
    ) -> None:
        """It `is_early` if changes that may move an attribute will come before the real read."""
        self._is_early = is_early
        self._run, self._stack = run, stack
        self._known = dict(known)
        self._resources: dict[str, ResourceType[Any]] = {}
        self._reading: dict[str, asyncio.Lock] = {}
        self._sketching, self._computing = sketching, asyncio.Lock()
        self.from_cloud: dict[str, Value] = {}

    def scope(self) -> Scope:
        """Return a scope that reads nothing: what would have to be read is unknown."""
        return _Scope(self._new_pass(), self._stack)

    async def evaluate(self, expression: Callable[[Scope], T]) -> T:
        while True:
            attempt = self._new_pass()
            try:
                result = await self._try(expression, _Scope(attempt, self._stack))
                if not attempt.missing:
                    return result
            except (BadInput, EvaluationError):
                if not attempt.missing:
                    raise
            await self._read_all(attempt.missing)

    async def _read_all(self, missing: Mapping[str, tuple[Instance, str]]) -> None:
        async def read(key: str) -> None:
            self._known[key] = await self._read(*missing[key])

        # Only the cloud's get tasks: each turn of the loop lets the journal start another commit.
        remote = {key: None for key in missing if self._run.catalog[missing[key][0].type].service}
        for key in missing:
            if key not in remote:
                await read(key)
        if remote:
            await side_by_side(map(read, remote))

    def _new_pass(self) -> _Pass:
        return _Pass(
            self._run, self._known, self.from_cloud, self._sketching, self._is_early, {}, {}
        )

    async def _try(self, expression: Callable[[Scope], T], scope: Scope) -> T:
        async with self._computing:
            return await self._stack.compute(lambda: expression(scope))

    async def _read(self, instance: Instance, name: str) -> Value:
        if instance.id not in self._resources:
            self._resources[instance.id] = resource_for(self._run, instance)
            self._reading[instance.id] = asyncio.Lock()
        resource = self._resources[instance.id]
        declared = attributes_of(type(resource)).get(name)
        if declared is None and not resource.open_attributes:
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
        return Value(data, is_secret_attribute(type(resource), instance, name, data))


@dataclass(frozen=True, slots=True)
class _Pass:
    """One evaluation, through any number of nested stacks."""

    run: Run
    known: Mapping[str, Value]
    from_cloud: dict[str, Value]
    sketching: bool
    is_early: bool
    missing: dict[str, tuple[Instance, str]]
    outputs: dict[str, Value]  # Without this, the work could double with each level.


class _Scope:
    def __init__(self, attempt: _Pass, stack: StackSoFar) -> None:
        self._pass, self._stack, self._catalog = attempt, stack, attempt.run.catalog

    def reference(self, resource: str) -> Value:
        instance = self._stack.in_place.get(resource)
        if instance is None:
            path = self._stack.path(resource)
            return Value(_PENDING + path if self._pass.sketching else UNKNOWN)
        if instance.is_nest:
            return self._of_nest(resource, lambda nest, child: nest.reference(child))
        resource_type = self._catalog[instance.type]
        if resource_type.referenced_by and not instance.external:
            return self.attribute(resource, resource_type.referenced_by, ())
        # A config's id stands for its text wherever it is used.
        stands_for_text = resource_type.has_effect and resource_type.echoes_properties
        return Value(instance.physical_id, stands_for_text and bool(instance.secret_properties))

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        if self._stack.outline.is_nest(resource):
            return self._of_nest(resource, lambda nest, child: _read_nest(nest, child, name, path))
        instance, known = self._stack.in_place.get(resource), self._pass.known
        if instance is None or resource in self._stack.changing:
            return Value(UNKNOWN)
        its_type = self._catalog[instance.type]
        may_move = its_type.service and (name == "show" or name in its_type.moving_attributes)
        if may_move and self._pass.is_early:
            return Value(UNKNOWN)
        key = f"{instance.id}/{name}"
        if key not in known:
            self._pass.missing[key] = instance, name
            return Value(UNKNOWN)
        if its_type.service:
            self._pass.from_cloud[key] = known[key]
        return Value(select(known[key].data, path), known[key].secret)

    def attribute_names(self, resource: str) -> Sequence[str]:
        outline, nest = self._stack.outline, self._stack.nest(resource)
        return outline.attribute_names(resource, nest.stack.outline if nest else None)

    def _of_nest(self, resource: str, read: Callable[[NestType[Any], _Child], Any]) -> Value:
        nest = self._stack.nest(resource)
        if nest is None:
            return Value(UNKNOWN)
        child = _Child(self._pass, nest, self._stack.path(resource))
        try:
            return Value(read(nest.resource, child), child.met_secret)
        except NotKnownYet:
            return Value(UNKNOWN, child.met_secret)
        except _InNest:
            raise
        except ResourceError as error:
            raise _InNest(f"{self._stack.path(resource)}: {error}") from error


def _read_nest(nest: NestType[Any], child: _Child, name: str, path: Sequence[Any]) -> Any:
    if not name.startswith("resource.") or name in child.outputs:
        return nest.read(child, name, path)
    named, _, attribute = name.removeprefix("resource.").partition(".")
    resource = nest.resource_named(child, named)
    if attribute:
        return child.attribute(resource, attribute, path)
    return child.attribute(resource, path[0], path[1:]) if path else child.reference(resource)


class _InNest(ResourceError):
    """It names the nested stack that it is about."""


class _Child:
    """The engine's side of `sdk.Child`."""

    def __init__(self, attempt: _Pass, nest: Nest, path: str) -> None:
        self._pass, self._path, self._scope = attempt, path, _Scope(attempt, nest.stack)
        self._outline = nest.stack.outline
        self.arn, self.name, self.resources = nest.arn, nest.name, nest.resources
        self.outputs = list(self._outline.blueprint.outputs)
        self.met_secret = False

    def reference(self, resource: str) -> Any:
        return self._reveal(self._scope.reference(self._checked(resource)))

    def attribute(self, resource: str, name: str, path: Sequence[Any] = ()) -> Any:
        if not isinstance(name, str):
            if name is UNKNOWN:
                return UNKNOWN
            raise ResourceError("An attribute's name must be a string.")
        return self._reveal(self._scope.attribute(self._checked(resource), name, path))

    def output(self, name: str) -> Any:
        definition = self._outline.blueprint.outputs.get(name)
        if definition is None:
            raise ResourceError(f"Its template has no output {name!r}.")
        key, outputs = f"{self._path}/{name}", self._pass.outputs
        if key not in outputs:
            try:
                value = definition.value.evaluate(self._scope)
            except EvaluationError as error:
                owner = self._path.rpartition("/")[2]
                raise EvaluationError([in_output(p, owner, name) for p in error.problems]) from None
            outputs[key] = Value(as_json(value.data), value.secret)
        return self._reveal(outputs[key])

    def output_or_null(self, name: str) -> Any:
        try:
            return self.output(name)
        except EvaluationError as error:
            # A null would replace what uses it, only because of a setting or a slow machine.
            if any(problem.kind == LIMIT_KIND for problem in error.problems):
                raise
            return None

    def _checked(self, resource: str) -> str:
        if resource not in self._outline.types:
            raise ResourceError(f"It has no resource {resource!r}.")
        return resource

    def _reveal(self, value: Value) -> Any:
        self.met_secret |= value.secret
        return value.data
