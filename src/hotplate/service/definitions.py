"""What any stack of a tree was made from, in the forms that a client can send again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from hotplate.records import Stack
from hotplate.service.readback import environment_of, files_of, template_in, template_of
from hotplate.store import queries, revisions
from hotplate.store.database import Transaction
from hotplate.template import Sources
from hotplate.template.merging import patch_registry
from hotplate.values import Value, with_nulls


@dataclass(frozen=True, slots=True)
class Definition:
    """Its methods parse, so they belong on a thread."""

    revision: Sources
    path: str = ""
    # Of a nested stack.
    own_template: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Value] = field(default_factory=dict)

    def template(self, *, masked: bool = False) -> Any:
        if "text" in self.own_template:
            return template_in(self.path, self.own_template["text"], masked=masked)
        if key := self.own_template.get("file"):
            return template_in(key, self.revision.files[key], masked=masked)
        return template_of(self.revision, masked=masked)

    def files(self, *, masked: bool = False) -> dict[str, str]:
        return files_of(self.revision, masked=masked)

    def environment(self, *, masked: bool = True) -> dict[str, Any]:
        environment = environment_of(self.revision, masked=masked)
        if not self.path:
            return environment
        registry = environment["resource_registry"]
        entries = registry.get("resources", {})
        for name in self.path.split("/"):
            entries = _entries_below(entries, name)
        return environment | {
            "parameters": {
                name: with_nulls(value.masked if masked else value.data)
                for name, value in self.parameters.items()
            },
            "resource_registry": registry | {"resources": entries},
        }


class Definitions:
    """Reads each revision once, however many stacks share it."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._revisions: dict[str, Sources] = {}

    def of(self, stack: Stack) -> Definition:
        revision_id = stack.revision_id or queries.root(self._tx, stack.root_id).revision_id
        if revision_id not in self._revisions:
            self._revisions[revision_id] = revisions.get(self._tx, revision_id)
        revision = self._revisions[revision_id]
        if stack.parent_id is None:
            return Definition(revision)
        template = queries.stack_template(self._tx, stack.id)
        return Definition(revision, stack.path, template, stack.summary.parameters)


def _entries_below(entries: dict[str, Any], resource: str) -> dict[str, Any]:
    """Return what a registry's `resources` say of the resources in one resource's nested stack."""
    below: dict[str, Any] = {}
    for pattern, entry in entries.items():
        if isinstance(entry, dict) and fnmatchcase(resource, pattern):
            below = patch_registry(below, {k: v for k, v in entry.items() if isinstance(v, dict)})
    return below
