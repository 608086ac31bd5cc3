"""What a service needs to make up an object that a template names. See `invent`."""

from __future__ import annotations

from collections.abc import Callable

from hotplate.sandbox import checks
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Call, Fault

Inventor = Callable[[Call, str], str]
"""Returns the id of the object with this name or id, which it makes if there is none."""

INVENTORS: dict[str, Inventor] = {}


def invents(kind: str) -> Callable[[Inventor], Inventor]:
    return lambda inventor: INVENTORS.setdefault(kind, inventor)


def existing(call: Call, table: Table, name: str, usable: Callable[[Doc], bool]) -> str | None:
    if same_id := call.store.get(table, name):
        if not usable(same_id):
            raise Fault(404, f"The {table.kind} {name} belongs to another project.")
        return name
    return next((doc["id"] for doc in call.store.find(table, "name", name) if usable(doc)), None)


def id_for(call: Call, name: str) -> str:
    return name if checks.is_uuid(name) else call.world.new_id()
