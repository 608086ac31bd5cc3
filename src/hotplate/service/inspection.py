"""Reading a resource's attributes, live and as the caller."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterable
from typing import Any

from hotplate.engine.books import Books
from hotplate.engine.catalog import AnyType, attributes_of
from hotplate.engine.context import resource_for
from hotplate.engine.run import Run
from hotplate.problems import BadInput, HotplateError
from hotplate.records import Root
from hotplate.service.stacks import Stacks
from hotplate.service.views import current_instance
from hotplate.store import queries
from hotplate.values import as_json

_PATIENCE_S = 20


async def attributes(
    stacks: Stacks, root: Root, path: str, also: Iterable[str] = ()
) -> dict[str, Any]:
    """Return the listed attributes, or else what the service shows, as Heat does.

    One that cannot be read just now is None. Secrets are not masked.
    """
    runtime = stacks.runtime
    instance = await runtime.database.read(lambda tx: current_instance(tx, root, path))
    if instance is None or instance.type not in runtime.catalog:
        stack = await runtime.database.read(lambda tx: queries.stack(tx, root.id))
        wanted = stack.summary.resources.get(path)
        if wanted is None or wanted.type not in runtime.catalog:
            return {}
        return dict.fromkeys(_listed(runtime.catalog[wanted.type]))
    resource_type, cloud = runtime.catalog[instance.type], None
    declared = attributes_of(resource_type)
    asked = [name for name in also if name in declared or resource_type.open_attributes]
    listed = _listed(resource_type)
    if instance.external and not resource_type.has_effect:
        return dict.fromkeys([*listed, *asked])
    if resource_type.service:
        with contextlib.suppress(BadInput):  # These credentials are for another place.
            cloud, _ = await stacks.access.of(root, None)
    run = Run(runtime, cloud, Books([instance], None, runtime.clock), root, root.generation)
    resource = resource_for(run, instance)

    async def read(name: str) -> Any:
        with contextlib.suppress(HotplateError):
            return as_json(await resource.attribute(name))

    found: dict[str, Any] = dict.fromkeys([*listed, *asked])
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_S):
            shown = await read("show") if resource_type.service else None
            if isinstance(shown, dict):
                found, listed = shown, []
            elif resource_type.service:
                return found  # Every other read would fail as slowly.
            for name in (*listed, *asked):
                found[name] = await read(name)
    return found


def _listed(resource_type: AnyType) -> list[str]:
    return [name for name, one in resource_type.attributes.items() if not one.hidden]
