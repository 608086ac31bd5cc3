"""A stack's objects as data: to look at, or to let go of so that another stack can adopt them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from hotplate.engine.context import resource_for
from hotplate.engine.run import Run, Runtime
from hotplate.problems import NotFound
from hotplate.records import Action, Instance, Phase, Root, Stack, Status
from hotplate.service.definitions import Definition, Definitions
from hotplate.service.stacks import Stacks
from hotplate.service.views import ResourceView, Tree
from hotplate.store import queries, requests
from hotplate.store.database import Transaction
from hotplate.store.trees import Place
from hotplate.values import MASK


@dataclass(frozen=True, slots=True)
class Exported:
    type: str
    physical_id: str | None
    action: Action
    status: Status
    metadata: Any
    data: dict[str, Any]
    parts: dict[str, str]  # Its helpers' ids, by key.
    nested: Export | None  # The stack that it stands for.


@dataclass(frozen=True, slots=True)
class Export:
    place: Place
    stack: Stack
    definition: Definition  # Never masked.
    resources: dict[str, Exported]  # By name.
    leftovers: list[dict[str, Any]]  # What the stack may have made beyond its resources' objects.

    def to_adopt(self) -> dict[str, Any]:
        """Return as much of abandon data's "resources" as adopting reads."""
        return {
            name: {
                "type": one.type,
                "resource_id": one.physical_id,
                "resource_data": one.data,
                "hotplate_parts": one.parts,
                **({"resources": one.nested.to_adopt()} if one.nested else {}),
            }
            for name, one in self.resources.items()
        }


async def export(stacks: Stacks, place: Place) -> Export:
    runtime = stacks.runtime
    return await runtime.database.read(
        lambda tx: _Exporting(tx, runtime, place.root, masked=True).export(place)
    )


async def abandon(stacks: Stacks, root: Root) -> Export:
    """Delete the tree but none of its objects, and return all that it knew of them."""
    stacks.demand_own(root)
    runtime = stacks.runtime

    def request(tx: Transaction) -> Export:
        exported = _Exporting(tx, runtime, root, masked=False).export(Place.of_root(root))
        requests.abandonment(tx, root.id, runtime.clock())
        return exported

    return await stacks.request(root.id, request)


class _Exporting:
    def __init__(self, tx: Transaction, runtime: Runtime, root: Root, *, masked: bool) -> None:
        self._root, self._masked = root, masked
        self._definitions = Definitions(tx)
        instances = queries.instances(tx, root.id)
        self._run = Run.reading(runtime, None, root, instances)
        self._tree = Tree.whole(tx, root.id, instances)
        self._listed: set[str] = set()  # The ids of the instances that are in the export.

    def export(self, place: Place) -> Export:
        if place.id not in self._tree.stacks:
            raise NotFound("stack", place.name)  # It has been deleted since it was found.
        exported = self._stack(self._tree.stacks[place.id])
        prefix = place.path_of("")
        exported.leftovers.extend(
            _leftover(one)
            for one in self._run.books.all()
            if one.may_exist and one.id not in self._listed and not one.is_nest
            if one.path.startswith(prefix)
        )
        return exported

    def _stack(self, stack: Stack) -> Export:
        resources = {shown.name: self._resource(shown) for shown in self._tree.own(stack)}
        place = Place.of(self._root, stack)
        return Export(place, stack, self._definitions.of(stack), resources, [])

    def _resource(self, shown: ResourceView) -> Exported:
        run, masked = self._run, self._masked
        current = [
            one
            for one in run.books.under(shown.path)
            if one.current and one.stack_id == shown.stack_id and not one.snapshot_id
        ]
        owner = next((one for one in current if not one.part), None)
        if owner is None:
            return Exported(shown.type, None, shown.action, shown.status, {}, {}, {}, None)
        self._listed.update(one.id for one in current if one is owner or one.physical_id)
        data, nested = {}, None
        if owner.type in run.catalog and not owner.external:
            data = resource_for(run, owner).export()
        if owner.is_nest and (stack := self._tree.stacks.get(owner.physical_id or "")):
            nested = self._stack(stack)
        return Exported(
            type=owner.written_type,
            physical_id=owner.physical_id,
            action=shown.action,
            status=shown.status,
            metadata=owner.metadata.masked if masked else owner.metadata.data,
            data=dict.fromkeys(data, MASK) if masked else data,
            parts={one.part: one.physical_id for one in current if one.part and one.physical_id},
            nested=nested,
        )


def _leftover(instance: Instance) -> dict[str, Any]:
    marker = instance.marker if instance.phase is not Phase.MADE else None
    return {
        "path": instance.label,
        "type": instance.type,
        "id": instance.physical_id,
        "marker": marker,
    }
