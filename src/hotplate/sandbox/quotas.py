"""The limits of projects, as Nova and Cinder both keep them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from hotplate.sandbox import checks
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Call

LIMIT = checks.integer(-1)


@dataclass(frozen=True, slots=True)
class Quotas:
    table: Table
    defaults: Mapping[str, int]

    def of(self, call: Call, project_id: str) -> Doc:
        own = call.store.get(self.table, project_id)
        return {**self.defaults, **(own["limits"] if own else {})}

    def set(self, call: Call, project_id: str, limits: Doc) -> None:
        """The defaults never change here, so a limit that equals its default needs no record."""
        merged = self.of(call, project_id) | limits
        if own := {name: value for name, value in merged.items() if value != self.defaults[name]}:
            call.store.put(self.table, {"id": project_id, "limits": own})
        else:
            call.store.delete(self.table, project_id)
