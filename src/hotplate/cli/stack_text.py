"""Stacks and events as JSON documents, and as lines for people."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from hotplate.cli.output import table, timestamp
from hotplate.records import Event, Operation, Stack, Wait
from hotplate.service.views import ResourceView, StackView


def status_of(item: Stack | Operation | Event | ResourceView) -> str:
    return f"{item.action}_{item.status}"


def summary_document(view: StackView, *, interrupted: bool) -> dict[str, Any]:
    stack, binding = view.stack, view.root.binding
    return {
        "id": stack.id,
        "stack_name": stack.name,
        "stack_status": status_of(stack),
        "stack_status_reason": stack.reason,
        "interrupted": interrupted,
        "cloud": binding and binding.cloud,
        "region": binding and binding.region,
        "project_id": binding and binding.project_id,
        "creation_time": timestamp(stack.created_at),
        "updated_time": timestamp(stack.updated_at),
    }


def stack_document(view: StackView, *, interrupted: bool) -> dict[str, Any]:
    stack = view.stack
    return {
        **summary_document(view, interrupted=interrupted),
        "description": stack.summary.description,
        "parameters": {name: value.masked for name, value in stack.summary.parameters.items()},
        # As in Heat, an output reveals what its author chose to put in it.
        "outputs": {name: output.value.data for name, output in stack.outputs.items()},
        "output_errors": {name: o.error for name, o in stack.outputs.items() if o.error},
        "resources": [_resource_document(resource) for resource in view.resources],
    }


def _resource_document(resource: ResourceView) -> dict[str, Any]:
    wait = resource.wait
    return {
        "path": resource.path,
        "resource_type": resource.type,
        "resource_status": status_of(resource),
        "resource_status_reason": resource.reason,
        "physical_resource_id": resource.physical_id,
        "metadata": resource.metadata or {},
        "waiting": wait and {"for": wait.what, "since": timestamp(wait.since), "seen": wait.seen},
    }


def event_document(event: Event) -> dict[str, Any]:
    return {
        "event_time": timestamp(event.time),
        "path": event.path,
        "resource_type": event.type or None,
        "resource_status": status_of(event),
        "resource_status_reason": event.reason,
        "physical_resource_id": event.physical_id,
    }


def event_line(event: Event, stack_name: str) -> str:
    subject = event.path or f"[{stack_name}]"
    return f"{timestamp(event.time)}  {subject}  {status_of(event)}  {event.reason}".rstrip()


def wait_text(wait: Wait) -> str:
    return f"waiting for {wait.what}" + (f" ({wait.seen})" if wait.seen else "")


def detail_of(resource: ResourceView, now: float) -> str:
    if resource.wait:
        return f"{wait_text(resource.wait)}, {now - resource.wait.since:.0f} s"
    return f"after {', '.join(resource.behind)}" if resource.behind else resource.reason


def headline(view: StackView, *, interrupted: bool) -> str:
    stack = view.stack
    if interrupted:
        advice = f"No process is running it. Carry on with: hotplate resume {stack.name}"
        return f"{stack.name}: {status_of(stack)}. {advice}"
    return f"{stack.name}: {status_of(stack)}. {stack.reason}"


def output_lines(view: StackView) -> Iterator[str]:
    if view.stack.outputs:
        yield from ("", "Outputs:")
    for name, output in view.stack.outputs.items():
        data = output.value.data
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        yield f"  {name}: {f'(error: {output.error})' if output.error else text}"


def stack_lines(view: StackView, now: float, *, interrupted: bool) -> Iterator[str]:
    yield headline(view, interrupted=interrupted)
    if view.root.binding:
        yield f"In {view.root.binding}."
    if view.resources:
        yield from ("", "Resources:")
        rows = [
            (one.path, one.type, status_of(one), one.physical_id or "-", detail_of(one, now))
            for one in view.resources
        ]
        yield from table(rows, "  ")
    yield from output_lines(view)
