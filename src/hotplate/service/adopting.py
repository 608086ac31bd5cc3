"""Reading the objects to adopt from abandon data, whether Heat or Hotplate gave it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.engine.outline import Outline
from hotplate.problems import BadInput, Problem
from hotplate.records import Tenant
from hotplate.service.proposals import Proposal
from hotplate.store import queries
from hotplate.store.database import Transaction
from hotplate.values import MASK, leaves


def read_adoption(resources: Mapping[str, Any], outline: Outline) -> dict[str, dict[str, Any]]:
    """Return each resource's "id", "data" and "parts", or refuse with all that is missing."""
    adoption: dict[str, dict[str, Any]] = {}
    problems = []
    for name, definition in outline.blueprint.resources.items():
        if definition.external_id is not None:
            continue
        entry = resources.get(name)
        entry = entry if isinstance(entry, dict) else {}
        found = {
            "id": entry.get("resource_id") or "",
            "data": entry.get("resource_data") or {},
            "parts": entry.get("hotplate_parts") or {},
        }
        needs_id = outline.types[name].has_effect or name not in resources
        if entry.get("type") not in (None, definition.type, definition.resolved_type):
            fault = f"It is a {entry['type']} there, but a {definition.type} in the template."
        else:
            fault = _fault(found, needs_id=needs_id)
        if fault:
            problems.append(Problem(f"Cannot adopt {name!r}: {fault}"))
        adoption[name] = found
    if problems:
        raise BadInput(problems)
    return adoption


def refuse_managed(
    tx: Transaction, adoption: Mapping[str, Any], proposal: Proposal, tenant: Tenant
) -> None:
    """Deleting either stack would take the object from the other."""
    types, place = proposal.outline.types, proposal.binding
    wanted = {(types[name].name, entry["id"]): name for name, entry in adoption.items()}
    for root_id, stack_name in queries.live_names(tx, tenant).items():
        bound = queries.root(tx, root_id).binding
        if bound and place and not bound.is_same_place(place):
            continue
        for instance in queries.instances(tx, root_id):
            name = wanted.get((instance.type, instance.physical_id))
            if name and types[name].has_effect and not instance.external:
                raise BadInput(
                    f"Cannot adopt {name!r}: {instance.physical_id} belongs to the stack "
                    f"{stack_name!r}. Abandon that first."
                )


def _fault(found: Mapping[str, Any], *, needs_id: bool) -> str:
    parts = found["parts"]
    if needs_id and not found["id"]:
        return "Resource ID was not provided."
    if not isinstance(found["id"], str) or not isinstance(found["data"], dict):
        return "Its resource_id must be a string, and its resource_data a map."
    if not isinstance(parts, dict) or not all(type(one) is str for one in parts.values()):
        return "Its hotplate_parts must be a map of strings."
    if any(leaf == MASK for leaf in leaves(found["data"])):
        return "Its resource_data is masked. Adopt what abandon gave, not an export."
    return ""
