"""All that the console shows of one resource, with secrets masked. These documents are internal."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.engine.redaction import Redactor
from hotplate.problems import NotFound
from hotplate.records import Event, Instance, Root, Status, status_of
from hotplate.service.definitions import Definitions
from hotplate.service.inspection import Inspection
from hotplate.service.masked_texts import MaskedTexts
from hotplate.service.stacks import Stacks
from hotplate.service.views import ResourceView, read_view
from hotplate.store import overviews, queries
from hotplate.store.database import Transaction
from hotplate.template import Sources
from hotplate.values import MASK

Document = dict[str, Any]

_MOST_EVENTS = 100
_MOST_LINES = 1000


@dataclass(frozen=True, slots=True)
class _Origin:
    revision: Sources
    file: str
    name: str
    path: str  # The resource's own, or that of the group which makes it.


async def details(stacks: Stacks, root: Root, path: str) -> Document:
    """All of it comes from the store."""

    def read(tx: Transaction) -> tuple[Document, _Origin]:
        resource, instances = _resource(tx, root, path), queries.instances(tx, root.id, path)
        events = overviews.latest_events_at(tx, root.id, path, _MOST_EVENTS)
        redact = _redactor(tx, resource, instances)
        document = {
            "path": path,
            "physical_resource_id": resource.physical_id,
            "properties": redact.within(_properties(tx, instances, events)),
            "metadata": resource.metadata or {},
            "events": list(map(_event, events)),
        }
        return document, _origin(tx, resource)

    runtime = stacks.runtime
    document, origin = await runtime.database.read(read)
    quote = functools.partial(_source, origin, runtime.catalog)
    return document | {"source": await runtime.compute(root.project_id, quote)}


async def attributes(stacks: Stacks, root: Root, path: str) -> Document:
    """These come from the cloud, and so may be slow."""

    def read(tx: Transaction) -> tuple[ResourceView, Redactor]:
        resource = _resource(tx, root, path)
        return resource, _redactor(tx, resource, queries.instances(tx, root.id, path))

    resource, redact = await stacks.runtime.database.read(read)
    found = await Inspection(stacks, root, masks=True).attributes(resource)
    return {"attributes": redact.within(found)}


def _resource(tx: Transaction, root: Root, path: str) -> ResourceView:
    found = read_view(tx, root.id, path).resources if path and "\0" not in path else []
    if not found or found[0].path != path:
        raise NotFound("resource", path)
    return found[0]


def _redactor(tx: Transaction, resource: ResourceView, instances: Sequence[Instance]) -> Redactor:
    return Redactor(instances, [queries.stack(tx, resource.stack_id)])


def _properties(tx: Transaction, instances: Sequence[Instance], events: Sequence[Event]) -> Any:
    """Return those that were last applied, or that a failed or running change is applying."""
    own = [one for one in instances if not one.part and not one.snapshot_id]
    if not own:
        return None
    shown = max(
        own, key=lambda one: (one.status is not Status.COMPLETE, one.current, one.created_at)
    )
    latest = next((event for event in events if event.instance_id == shown.id), None)
    properties = shown.properties
    if latest and shown.status is not Status.COMPLETE:
        properties = queries.event_properties(tx, latest) or properties
    return {
        name: MASK if name in shown.secret_properties else data
        for name, data in sorted(properties.items())
        if data not in (None, [], {})
    }


def _event(event: Event) -> Document:
    return {
        "time": event.time,
        "part": event.part,
        "resource_status": status_of(event),
        "reason": event.reason,
    }


def _origin(tx: Transaction, resource: ResourceView) -> _Origin:
    """A group's member is in no file, so the lines that define it are its group's."""
    path, stack = resource.path, queries.stack(tx, resource.stack_id)
    definitions = Definitions(tx)
    while True:
        definition = definitions.of(stack)
        revision = definition.revision
        file = definition.own_template.get("file") if stack.parent_id else revision.template
        if file or stack.parent_id is None:
            return _Origin(revision, file or "", path.rpartition("/")[2], path)
        path, stack = stack.path, queries.stack(tx, stack.parent_id)


def _source(origin: _Origin, catalog: Catalog) -> Document | None:
    revision, texts = origin.revision, MaskedTexts([origin.revision], catalog)
    extent = origin.file in revision.files and texts.extent(revision, origin.file, origin.name)
    if not extent:
        return None
    lines = texts.lines(revision, origin.file)[extent.start - 1 : extent.stop - 1]
    return {
        "file": origin.file,
        "path": origin.path,
        "first_line": extent.start,
        "lines": lines[:_MOST_LINES],
        "lines_left_out": max(0, len(lines) - _MOST_LINES),
    }
