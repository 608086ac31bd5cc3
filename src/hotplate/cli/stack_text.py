"""Stacks and events as lines for people."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from hotplate.cli.output import table
from hotplate.service.documents import (
    EventDocument,
    ResourceDocument,
    StackDocument,
    StackSummary,
    Waiting,
)


def list_lines(stacks: Sequence[StackSummary]) -> list[str]:
    if not stacks:
        return ["No stacks."]
    rows = [["NAME", "STATUS", "CLOUD", "UPDATED", "OWNER", "ID"]]
    rows += [
        [
            one["stack_name"],
            one["stack_status"] + " (interrupted)" * one["interrupted"],
            one["cloud"] or one["project_id"] or "-",
            one["updated_time"],
            one["owner"] or "-",
            one["id"],
        ]
        for one in stacks
    ]
    # Only the stacks of different owners can share a name, and then ids tell them apart.
    has_one_owner = len({one["owner"] for one in stacks}) == 1
    return table([row[:-2] for row in rows] if has_one_owner else rows)


def event_line(event: EventDocument, stack_name: str) -> str:
    subject, status = event["path"] or f"[{stack_name}]", event["resource_status"]
    return f"{event['event_time']}  {subject}  {status}  {reason_of(event)}".rstrip()


def is_echo(item: EventDocument | ResourceDocument) -> bool:
    """Whether a nested stack only passes on the failure of a resource in it."""
    has_failed = item["resource_status"].endswith("_FAILED")
    return has_failed and item["resource_status_reason"].startswith(f"{item['path']}/")


def reason_of(item: EventDocument | ResourceDocument) -> str:
    return "a resource in it failed" if is_echo(item) else item["resource_status_reason"]


def wait_text(wait: Waiting) -> str:
    return f"waiting for {wait['for']}" + (f" ({wait['seen']})" if wait["seen"] else "")


def detail_of(resource: ResourceDocument) -> str:
    if wait := resource["waiting"]:
        return f"{wait_text(wait)}, {wait['seconds']} s"
    behind = ", ".join(resource["behind"])
    return f"after {behind}" if behind else reason_of(resource)


def headline(stack: StackSummary, known_as: str | None = None) -> str:
    """`known_as` is the name or id that is known to find this stack and no other."""
    start = f"{stack['stack_name']}: {stack['stack_status']}."
    if not stack["interrupted"]:
        return f"{start} {stack['stack_status_reason']}"
    known_as = known_as or (stack["id"] if stack["owner"] else stack["stack_name"])
    return f"{start} No process is running it. Carry on with: hotplate resume {known_as}"


def output_lines(stack: StackDocument) -> Iterator[str]:
    if stack["outputs"]:
        yield from ("", "Outputs:")
    for name, data in stack["outputs"].items():
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        error = stack["output_errors"].get(name)
        yield f"  {name}: {f'(error: {error})' if error else text}"


def protection_line(stack: StackDocument) -> str:
    guarded = ", ".join(path or "the whole stack" for path in stack["protected"])
    return guarded and f"Protected: {guarded}."


def stack_lines(stack: StackDocument, known_as: str) -> Iterator[str]:
    yield headline(stack, known_as)
    if stack["location"]:
        yield f"In {stack['location']}."
    if stack["protected"]:
        yield protection_line(stack)
    if stack["resources"]:
        yield from ("", "Resources:")
        rows = [
            (
                one["path"],
                one["resource_type"],
                one["resource_status"],
                one["physical_resource_id"] or "-",
                detail_of(one),
            )
            for one in stack["resources"]
        ]
        yield from table(rows, "  ")
    yield from output_lines(stack)
