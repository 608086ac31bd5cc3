"""Reading attributes, and nested stacks' outputs, live and as the caller."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.engine.books import Books
from hotplate.engine.catalog import AnyType, attributes_of
from hotplate.engine.context import resource_for
from hotplate.engine.outputs import read_outputs
from hotplate.engine.reader import Reader, is_secret_attribute
from hotplate.engine.run import Run
from hotplate.engine.standing import Standing, standing
from hotplate.problems import BadInput, HotplateError
from hotplate.records import Instance, Output, Root, Stack
from hotplate.service.metadata import stack_if_nested
from hotplate.service.stacks import Stacks
from hotplate.service.views import ResourceView
from hotplate.store import queries
from hotplate.store.database import Transaction
from hotplate.values import MASK, Value, as_json, with_nulls

_PATIENCE_S = 20


class Inspection:
    """One request's looks at a tree. They share the work of opening it."""

    def __init__(self, stacks: Stacks, root: Root, *, masks: bool = False) -> None:
        """If it `masks`, attributes are those that a template can read, and none shows a secret."""
        self._stacks, self._runtime, self._root = stacks, stacks.runtime, root
        self._masks = masks
        self._run: Run | None = None
        self._trees: dict[str, Standing] = {}
        self._opening = asyncio.Lock()

    async def outputs(self, stack: Stack) -> dict[str, Output]:
        """A root's were stored when its last operation ended."""
        if stack.parent_id is None or not stack.summary.outputs:
            return stack.outputs
        opened = await self._opened(stack.id, stack.id)
        if opened is None:
            return {}
        try:
            async with asyncio.timeout(_PATIENCE_S):
                return await read_outputs(opened.run, opened)
        except TimeoutError:
            late = Output(Value(None), error=f"It could not be read in {_PATIENCE_S} s.")
            return dict.fromkeys(stack.summary.outputs, late)

    async def attributes(self, resource: ResourceView, also: Iterable[str] = ()) -> dict[str, Any]:
        """Return the listed attributes, or else what the service shows, as Heat does.

        One that cannot be read just now is None.
        """
        runtime, root = self._runtime, self._root
        instances = await runtime.database.read(
            lambda tx: queries.instances(tx, root.id, resource.path, stack_ids=[resource.stack_id])
        )
        instance = next((one for one in instances if one.current and not one.part), None)
        if instance is None or instance.type not in runtime.catalog:
            is_known = resource.type in runtime.catalog
            return dict.fromkeys(_listed(runtime.catalog[resource.type])) if is_known else {}
        if instance.is_nest:
            return await self._of_nest(instance, also)
        return await self._of_object(instance, also)

    async def _of_object(self, instance: Instance, also: Iterable[str]) -> dict[str, Any]:
        runtime, root = self._runtime, self._root
        resource_type = runtime.catalog[instance.type]
        declared = attributes_of(resource_type)
        asked = [name for name in also if name in declared or resource_type.open_attributes]
        listed = _listed(resource_type)
        found: dict[str, Any] = dict.fromkeys([*listed, *asked])
        if instance.external and not resource_type.has_effect:
            return found
        cloud = await self._cloud() if resource_type.service else None
        nested = await stack_if_nested(runtime, root, instance)
        run = Run.reading(runtime, cloud, root, [instance], nested)
        read = resource_for(run, instance).attribute
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_S):
                shown = await _or_none(read, "show") if resource_type.service else None
                if resource_type.service and not isinstance(shown, dict):
                    return found  # Every other read would fail as slowly.
                if isinstance(shown, dict) and not self._masks:
                    found, listed = shown, []
                for name in (*listed, *asked):
                    found[name] = await _or_none(read, name)
        return _masked(found, resource_type, instance) if self._masks else found

    async def _of_nest(self, nest: Instance, also: Iterable[str]) -> dict[str, Any]:
        holder = await self._opened(nest.stack_id, nest.physical_id or "")
        listed = _listed(self._runtime.catalog[nest.type])
        if holder is None or await holder.at(nest.name) is None:
            return dict.fromkeys(listed)
        reader = Reader(holder.run, holder, {})

        async def read(name: str) -> Any:
            value = await reader.evaluate(lambda scope: scope.attribute(nest.name, name, ()))
            return value.masked if self._masks else value.data

        found = dict.fromkeys([*listed, *reader.scope().attribute_names(nest.name), *also])
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_S):
                for name in found:
                    found[name] = await _or_none(read, name)
        return found

    async def _opened(self, stack_id: str, as_seen_by: str) -> Standing | None:
        """Open a stack in the revision that last reached a nested one, which may not be the latest.

        Return None if it is gone, or another has taken its place.
        """
        async with self._opening:
            run = self._run = self._run or await self._whole_tree()
            seer = run.books.stacks.get(as_seen_by)
            if seer is None or seer.revision_id is None:
                return None
            if seer.revision_id not in self._trees:
                self._trees[seer.revision_id] = await standing(run, seer.revision_id)
            stack = run.books.stacks.get(stack_id)
            opened = await self._trees[seer.revision_id].at(stack.path if stack else "")
        return opened if opened and opened.site.stack_id == stack_id else None

    async def _whole_tree(self) -> Run:
        runtime, root = self._runtime, self._root

        def read(tx: Transaction) -> Books:
            instances, nested = queries.instances(tx, root.id), queries.stacks_of(tx, root.id)
            return Books(instances, None, runtime.clock, nested)

        books = await runtime.database.read(read)
        return Run(runtime, await self._cloud(), books, root, root.generation)

    async def _cloud(self) -> Cloud | None:
        try:
            return (await self._stacks.access.of(self._root, None))[0]
        except BadInput:  # These credentials are for another place.
            return None


async def _or_none(read: Callable[[str], Awaitable[Any]], name: str) -> Any:
    try:
        return as_json(with_nulls(await read(name)))
    except HotplateError:
        return None


def _masked(found: dict[str, Any], its_type: AnyType, instance: Instance) -> dict[str, Any]:
    return {
        name: MASK
        if data is not None and is_secret_attribute(its_type, instance, name, data)
        else data
        for name, data in found.items()
    }


def _listed(resource_type: AnyType) -> list[str]:
    return [name for name, one in resource_type.attributes.items() if not one.hidden]
