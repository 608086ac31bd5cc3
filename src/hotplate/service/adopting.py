"""Reading the objects to adopt from abandon data, whether Heat or Hotplate gave it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.planning.decisions import Desired
from hotplate.problems import BadInput, Problem
from hotplate.records import Tenant
from hotplate.service.proposals import Proposal
from hotplate.store import queries
from hotplate.store.database import Transaction
from hotplate.values import MASK, leaves

Adoption = dict[str, dict[str, Any]]
"""Each resource's "id", "type", "data" and "parts", and whether it "is_nest", by path."""


def read_adoption(resources: Mapping[str, Any]) -> Adoption:
    """Flatten the data of a tree, or refuse with all that is malformed."""
    adoption = dict(_entries(resources, ""))
    faults = {path: _fault(entry) for path, entry in adoption.items()}
    _refuse(faults)
    for entry in adoption.values():
        if entry["is_nest"]:  # Heat's data tells a group's members only by listing them.
            entry["data"] = {**entry["data"], "members": entry.pop("members")}
    return adoption


def refuse_unfit(adoption: Adoption, proposal: Proposal) -> None:
    """Refuse with all that the template wants and the data lacks."""
    faults = {}
    for path, desired in proposal.preview.wanted.items():
        above = path.rpartition("/")[0]
        if desired.external_id is None and (not above or adoption.get(above, {}).get("is_nest")):
            faults[path] = _mismatch(adoption.get(path), desired)
    _refuse(faults)


def refuse_managed(
    tx: Transaction, adoption: Adoption, proposal: Proposal, catalog: Catalog, tenant: Tenant
) -> None:
    """Deleting either stack would take the object from the other."""
    wanted, place = proposal.preview.wanted, proposal.binding
    closed = {path for path, one in wanted.items() if one.is_nest} - set(proposal.preview.summaries)
    paths: dict[tuple[str | None, str | None], str] = {}
    for path, entry in adoption.items():
        if path in wanted and wanted[path].external_id is None:
            paths[wanted[path].type.name, entry["id"]] = path
        elif path.startswith(tuple(f"{nest}/" for nest in closed)):
            paths[None, entry["id"]] = path  # Its type cannot be told yet.
    for root_id, stack_name in queries.live_names(tx, tenant).items():
        bound = queries.root(tx, root_id).binding
        if bound and place and not bound.is_same_place(place):
            continue
        for one in queries.instances(tx, root_id):
            taken = paths.get((one.type, one.physical_id)) or paths.get((None, one.physical_id))
            if taken and one.type in catalog and catalog[one.type].has_effect and not one.external:
                raise BadInput(
                    f"Cannot adopt {taken!r}: {one.physical_id} belongs to the stack "
                    f"{stack_name!r}. Abandon that first."
                )


def _entries(resources: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, given in resources.items():
        entry = given if isinstance(given, dict) else {}
        found = {
            "id": entry.get("resource_id") or "",
            "type": entry.get("type"),
            "data": entry.get("resource_data") or {},
            "parts": entry.get("hotplate_parts") or {},
            "is_nest": isinstance(entry.get("resources"), dict),
        }
        if found["is_nest"]:
            found["members"] = list(map(str, entry["resources"]))
        yield f"{prefix}{name}", found
        if found["is_nest"]:
            yield from _entries(entry["resources"], f"{prefix}{name}/")


def _refuse(faults: Mapping[str, str]) -> None:
    problems = [Problem(f"Cannot adopt {path!r}: {text}") for path, text in faults.items() if text]
    if problems:
        raise BadInput(problems)


def _mismatch(entry: Mapping[str, Any] | None, desired: Desired) -> str:
    if desired.is_nest:
        is_there = entry is not None and entry["is_nest"]
        return "" if is_there else "It is a nested stack, but the data has no 'resources' for it."
    if entry is not None and entry["is_nest"]:
        return f"It is a nested stack there, but a {desired.written_type} in the template."
    if entry is not None and entry["type"] not in (None, desired.written_type, desired.type.name):
        return f"It is a {entry['type']} there, but a {desired.written_type} in the template."
    if entry is None or (desired.type.has_effect and not entry["id"]):
        return "Resource ID was not provided."
    return ""


def _fault(found: Mapping[str, Any]) -> str:
    parts = found["parts"]
    if not isinstance(found["id"], str) or not isinstance(found["data"], dict):
        return "Its resource_id must be a string, and its resource_data a map."
    if not isinstance(parts, dict) or not all(type(one) is str for one in parts.values()):
        return "Its hotplate_parts must be a map of strings."
    if any(leaf == MASK for leaf in leaves(found["data"])):
        return "Its resource_data is masked. Adopt what abandon gave, not an export."
    return ""
