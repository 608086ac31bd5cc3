"""Stacks as documents. The command line and the server share this, and so say the same."""

from __future__ import annotations

from hotplate.clock import utc_text
from hotplate.problems import NotFound
from hotplate.records import Event, Operation, Root, Stack, status_of
from hotplate.service.documents import (
    Accepted,
    EventDocument,
    EventList,
    OperationDocument,
    ResourceDocument,
    StackDocument,
    StackList,
    StackSummary,
    Waiting,
)
from hotplate.service.stacks import Stacks, Ticket
from hotplate.service.views import ResourceView
from hotplate.store import glances, queries
from hotplate.store.glances import Glance


class Reports:
    """Each method finds its stack by name or id, among those that the tenant sees."""

    def __init__(self, stacks: Stacks) -> None:
        self._stacks, self._read = stacks, stacks.runtime.database.read

    async def stacks(self) -> StackList:
        found = await self._read(lambda tx: glances.live_stacks(tx, self._stacks.tenant))
        unfinished = {one.root.id for one in found if one.is_unfinished}
        interrupted = unfinished - await self._stacks.dispatch.attended(unfinished)
        return {"stacks": [_summary(one.root, one, one.root.id in interrupted) for one in found]}

    async def stack(
        self, name: str, *, or_deleted: bool = False, brief: bool = False
    ) -> StackDocument:
        root = await self._stacks.root(name, or_deleted=or_deleted)
        view = await self._stacks.view(root.id, only="" if brief else None)
        stack, now = view.stack, self._stacks.runtime.clock()
        return {
            **_summary(view.root, stack, await self._stacks.is_interrupted(view.operation)),
            "location": str(view.root.binding) if view.root.binding else None,
            "description": stack.summary.description,
            "parameters": {key: value.masked for key, value in stack.summary.parameters.items()},
            # As in Heat, an output reveals what its author chose to put in it.
            "outputs": {key: output.value.data for key, output in stack.outputs.items()},
            "output_errors": {key: o.error for key, o in stack.outputs.items() if o.error},
            "protected": sorted(view.root.protected),
            "resources": [_resource(resource, now) for resource in view.resources],
        }

    async def events(self, name: str, after: int = 0) -> EventList:
        root = await self._stacks.root(name, or_deleted=True)
        events = await self._stacks.events(root.id, after)
        # A nested stack's own events only repeat those of the resource that stands for it.
        told = [event for event in events if event.path or event.stack_id == root.id]
        return {"stack_name": root.name, "events": list(map(_event, told))}

    async def operation(self, name: str, number: int) -> OperationDocument:
        root = await self._stacks.root(name, or_deleted=True)
        if not 1 <= number <= root.generation:
            raise NotFound("operation", str(number))
        operation = await self._read(lambda tx: queries.operation(tx, root.id, number))
        return _operation(operation, root.name)

    async def accepted(self, ticket: Ticket) -> Accepted:
        root = await self._stacks.root(ticket.operation.root_id, or_deleted=True)
        last = await self._read(lambda tx: glances.last_event_before(tx, root.id, ticket.issued_at))
        return {"operation": _operation(ticket.operation, root.name), "after_event": last}


def _summary(root: Root, stack: Stack | Glance, interrupted: bool) -> StackSummary:
    binding = root.binding
    return {
        "id": root.id,
        "stack_name": root.name,
        "stack_status": status_of(stack),
        "stack_status_reason": stack.reason,
        "interrupted": interrupted,
        "owner": root.project_id or None,
        "cloud": binding.cloud if binding else None,
        "region": binding.region if binding else None,
        "project_id": binding.project_id if binding else None,
        "creation_time": utc_text(stack.created_at),
        "updated_time": utc_text(stack.updated_at),
    }


def _resource(resource: ResourceView, now: float) -> ResourceDocument:
    waiting: Waiting | None = None
    if wait := resource.wait:
        since, seconds = utc_text(wait.since), max(0, round(now - wait.since))
        waiting = {"for": wait.what, "since": since, "seconds": seconds, "seen": wait.seen}
    return {
        "path": resource.path,
        "resource_type": resource.type,
        "resource_status": status_of(resource),
        "resource_status_reason": resource.reason,
        "physical_resource_id": resource.physical_id,
        "metadata": resource.metadata or {},
        "waiting": waiting,
        "behind": list(resource.behind),
        "nested_stack_id": resource.physical_id if resource.nested_name else None,
    }


def _event(event: Event) -> EventDocument:
    return {
        "number": event.number,
        "event_time": utc_text(event.time),
        "path": event.label,
        "resource_type": event.type or None,
        "resource_status": status_of(event),
        "resource_status_reason": event.reason,
        "physical_resource_id": event.physical_id,
    }


def _operation(operation: Operation, stack_name: str) -> OperationDocument:
    return {
        "stack_id": operation.root_id,
        "stack_name": stack_name,
        "number": operation.generation,
        "status": status_of(operation),
        "reason": operation.reason,
    }
