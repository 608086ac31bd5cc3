"""A stack's objects as data: to look at, or to let go of so that another stack can adopt them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from hotplate.engine.books import Books
from hotplate.engine.context import resource_for
from hotplate.engine.run import Run, Runtime
from hotplate.records import Action, Phase, Root, Status
from hotplate.service.stacks import Stacks
from hotplate.service.views import StackView, read_view
from hotplate.store import queries, requests, revisions
from hotplate.store.database import Transaction
from hotplate.template import Sources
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


@dataclass(frozen=True, slots=True)
class Export:
    view: StackView
    sources: Sources  # Never masked.
    resources: dict[str, Exported]
    leftovers: list[dict[str, Any]]  # What the stack may have made beyond its resources' objects.


async def export(stacks: Stacks, root: Root) -> Export:
    runtime = stacks.runtime
    return await runtime.database.read(lambda tx: _read(tx, runtime, root.id, masked=True))


async def abandon(stacks: Stacks, root: Root) -> Export:
    """Delete the stack but none of its objects, and return all that it knew of them."""
    stacks.demand_own(root)
    runtime = stacks.runtime

    def request(tx: Transaction) -> Export:
        exported = _read(tx, runtime, root.id, masked=False)
        requests.abandonment(tx, root.id, runtime.clock())
        return exported

    return await stacks.request(root.id, request)


def _read(tx: Transaction, runtime: Runtime, root_id: str, *, masked: bool) -> Export:
    view, instances = read_view(tx, root_id), queries.instances(tx, root_id)
    run = Run(runtime, None, Books(instances, None, runtime.clock), view.root, 0)
    owners = {i.path: i for i in instances if i.current and not i.part}
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    leftovers = []
    for one in instances:
        is_helper = one.current and one.part and one.path in owners and not one.snapshot_id
        if is_helper and one.physical_id:
            parts[one.path][one.part] = one.physical_id
        elif one.may_exist and owners.get(one.path) is not one:
            marker = one.marker if one.phase is not Phase.MADE else None
            found = {"path": one.label, "type": one.type, "id": one.physical_id, "marker": marker}
            leftovers.append(found)
    resources = {}
    for shown in view.resources:
        owner = owners.get(shown.path)
        data = {}
        if owner and owner.type in run.catalog and not owner.external:
            data = resource_for(run, owner).export()
        resources[shown.path] = Exported(
            type=owner.written_type if owner else shown.type,
            physical_id=owner.physical_id if owner else None,
            action=shown.action,
            status=shown.status,
            metadata=(owner.metadata.masked if masked else owner.metadata.data) if owner else {},
            data=dict.fromkeys(data, MASK) if masked else data,
            parts=parts[shown.path],
        )
    return Export(view, revisions.get(tx, view.root.revision_id), resources, leftovers)
