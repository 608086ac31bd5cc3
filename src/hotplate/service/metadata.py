"""A resource's metadata, computed each time that it is read."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.engine.context import resource_for
from hotplate.engine.reader import Reader
from hotplate.engine.run import Run, Runtime
from hotplate.engine.standing import relevance, standing
from hotplate.problems import BadInput, HotplateError
from hotplate.records import Instance, Root, Stack
from hotplate.sdk import ResourceError
from hotplate.service.stacks import Stacks
from hotplate.service.views import current_instance
from hotplate.store import queries
from hotplate.store.database import Transaction
from hotplate.template import EvaluationError, Scope
from hotplate.values import MASK, Value, as_json, is_known, with_nulls

_PATIENCE_S = 8  # os-collect-config gives up after ten.

Connect = Callable[[Root], AbstractAsyncContextManager[Cloud | None]]
"""Gives a stack's cloud for a while. It is asked only if an attribute must be read there."""


@contextlib.asynccontextmanager
async def no_cloud(root: Root) -> AsyncIterator[None]:
    yield None


def as_caller(stacks: Stacks, cloud_name: str | None = None) -> Connect:
    @contextlib.asynccontextmanager
    async def connect(root: Root) -> AsyncIterator[Cloud | None]:
        cloud = None
        with contextlib.suppress(BadInput):  # These credentials are for another place.
            cloud, _ = await stacks.access.of(root, cloud_name)
        yield cloud

    return connect


@dataclass(frozen=True, slots=True)
class Wanted:
    """A path is not enough: a nested stack or an instance shares it with its replacement."""

    path: str
    stack_id: str | None = None
    instance_id: str | None = None

    def fits(self, one: Instance) -> bool:
        is_object = not (one.part or one.snapshot_id)
        return is_object and self.is_in(one.stack_id) and self.instance_id in (None, one.id)

    def is_in(self, stack_id: str) -> bool:
        return self.stack_id in (None, stack_id)


async def metadata_for_user(stacks: Stacks, root: Root, path: str) -> dict[str, Any]:
    return await metadata_of(stacks.runtime, root, Wanted(path), as_caller(stacks), masked=True)


async def metadata_of(
    runtime: Runtime, root: Root, wanted: Wanted, connect: Connect, *, masked: bool
) -> dict[str, Any]:
    """Return the template's metadata, with what the resource's type adds."""

    def read(tx: Transaction) -> tuple[Root, Instance | None]:
        made = list(filter(wanted.fits, queries.instances(tx, root.id, wanted.path)))
        if not made:
            current_instance(tx, root, wanted.path)  # For its NotFound.
        return queries.root(tx, root.id), max(made, key=relevance, default=None)

    root, instance = await runtime.database.read(read)
    written = await _written(runtime, root, wanted, instance, connect)
    shown = {MASK: MASK} if masked and written.secret else written.data
    if instance is None or instance.type not in runtime.catalog or instance.external:
        return dict(shown)
    run = _reading(runtime, None, root, [instance], await stack_if_nested(runtime, root, instance))
    return {**shown, **await resource_for(run, instance).metadata()}


async def _written(
    runtime: Runtime, root: Root, wanted: Wanted, instance: Instance | None, connect: Connect
) -> Value:
    applied = instance.metadata if instance else Value({})
    is_settled = root.converged and instance is not None and instance.current
    if is_settled and not applied.data:
        return applied  # Most polls end here, with no template read.
    instances, stacks = await runtime.database.read(
        lambda tx: (queries.instances(tx, root.id), queries.stacks_of(tx, root.id))
    )
    # What the engine read for it still holds, and spares the cloud a call at each poll.
    known = instance.reads if instance and is_settled else {}

    async def evaluate(cloud: Cloud | None) -> Value:
        run = _reading(runtime, cloud, root, instances, stacks)
        return await _evaluate(run, root, wanted, known) or applied

    try:
        with contextlib.suppress(ResourceError):  # As when an attribute needs the cloud.
            return await evaluate(None)
        async with asyncio.timeout(_PATIENCE_S), connect(root) as cloud:
            return await evaluate(cloud)
    except (HotplateError, TimeoutError) as error:
        if instance is None:
            # Not the cause's text: it may quote secrets, or tell of the owner's credentials.
            message = f"The metadata of {wanted.path} cannot be computed just now."
            raise HotplateError(message) from error
        return applied


async def _evaluate(
    run: Run, root: Root, wanted: Wanted, known: Mapping[str, Value]
) -> Value | None:
    """None if its stack's revision does not have the resource."""
    above, _, name = wanted.path.rpartition("/")
    # A nested stack's parameters are those that it was last opened with, and so is its template.
    nested = [
        one for one in run.books.stacks.values() if one.path == above and wanted.is_in(one.id)
    ]
    run.revision_id = (nested[-1].revision_id if nested else None) or root.revision_id
    stack = await (await standing(run, run.revision_id)).at(above)
    if not (stack and wanted.is_in(stack.site.stack_id) and name in stack.outline.types):
        return None
    metadata, reader = stack.outline.blueprint.resources[name].metadata, Reader(run, stack, known)
    try:
        value = await reader.evaluate(lambda scope: metadata.evaluate(_SoFar(scope)))
    except EvaluationError:  # A function would not take a stand-in, so its result is null.
        value = await reader.evaluate(metadata.evaluate)
    data = as_json(with_nulls(value.data))
    return Value(data if isinstance(data, dict) else {}, value.secret)


@dataclass(frozen=True, slots=True)
class _SoFar:
    """As in Heat, what is yet to be made is referred to by its name, and has null attributes.

    So a script with one such value in it is still a script.
    """

    scope: Scope

    def reference(self, resource: str) -> Value:
        value = self.scope.reference(resource)
        return value if is_known(value.data) else Value(resource)

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        value = self.scope.attribute(resource, name, path)
        return Value(with_nulls(value.data), value.secret)

    def attribute_names(self, resource: str) -> Sequence[str]:
        return self.scope.attribute_names(resource)


async def stack_if_nested(runtime: Runtime, root: Root, instance: Instance) -> list[Stack]:
    """A signed URL names the stack that its resource is in."""
    if instance.stack_id == root.id:
        return []
    return [await runtime.database.read(lambda tx: queries.stack(tx, instance.stack_id))]


def _reading(
    runtime: Runtime,
    cloud: Cloud | None,
    root: Root,
    instances: list[Instance],
    nested: list[Stack],
) -> Run:
    run = Run.reading(runtime, cloud, root, instances, nested)
    run.project_id = root.binding.project_id if root.binding else root.project_id
    return run
