"""A running stack as a tree on a terminal."""

from __future__ import annotations

from itertools import accumulate

from rich.text import Text
from rich.tree import Tree

from hotplate.cli import stack_text as text
from hotplate.cli.output import printable
from hotplate.service.documents import ResourceDocument, StackDocument

_INDENT = 4  # For each level of a tree.
_MARKS = {"IN_PROGRESS": ("…", "yellow"), "COMPLETE": ("✓", "green"), "FAILED": ("✗", "red")}


def draw(stack: StackDocument, most_lines: int) -> Tree:
    resources = _most_telling(stack["resources"], most_lines)
    name, status = printable(stack["stack_name"]), printable(stack["stack_status"])
    branches = {"": Tree(Text.assemble((name, "bold"), "  ", status))}
    width = max(map(_indented_length, resources), default=0)
    for resource in resources:
        path = resource["path"]
        padding = width - _indented_length(resource)
        line = _branch(resource, padding, is_deleting=status.startswith("DELETE_"))
        branches[path] = branches[path.rpartition("/")[0]].add(line)
    if hidden := len(stack["resources"]) - len(resources):
        branches[""].add(Text(f"and {hidden} more", "dim"))
    return branches[""]


def _most_telling(resources: list[ResourceDocument], most_lines: int) -> list[ResourceDocument]:
    """Return as many as fit, each with the nested stacks that lead to it."""
    if len(resources) <= most_lines:
        return resources
    paths: set[str] = set()
    for resource in sorted(resources, key=_dullness):
        lineage = set(accumulate(resource["path"].split("/"), "{}/{}".format))
        if paths and len(paths | lineage) >= most_lines:
            break
        paths |= lineage
    return [resource for resource in resources if resource["path"] in paths]


def _dullness(resource: ResourceDocument) -> tuple[bool, bool, bool, bool]:
    """Failures come first, and a nested stack says less than what is at work in it."""
    status = resource["resource_status"]
    has_failed = status.endswith("_FAILED") and not text.is_echo(resource)
    is_nest = resource["nested_stack_id"] is not None
    return not has_failed, status.endswith("_COMPLETE"), is_nest, not resource["behind"]


def _indented_length(resource: ResourceDocument) -> int:
    path = resource["path"]
    return _INDENT * path.count("/") + len(path.rpartition("/")[2])


def _branch(resource: ResourceDocument, padding: int, *, is_deleting: bool) -> Text:
    action, _, status = resource["resource_status"].partition("_")
    not_started = action == "INIT" or (is_deleting and action != "DELETE")
    label = "" if not_started else f"{action}_{status}  "
    return Text.assemble(
        ("·", "dim") if not_started else _MARKS[status],
        printable(f" {resource['path'].rpartition('/')[2]}{' ' * padding}  {label}"),
        (printable(text.detail_of(resource) or resource["resource_type"]), "dim"),
        no_wrap=True,
        overflow="ellipsis",
    )
