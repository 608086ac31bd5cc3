"""What zones and record sets share: errors, listings, and changes that take a moment."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus

from hotplate.sandbox import checks
from hotplate.sandbox.store import Doc, Table, public
from hotplate.sandbox.web import Answer, Call, Fault, Service, keystone_error
from hotplate.sandbox.world import World, step

ZONES = Table("dns_zone", ("name", "project_id"))
RECORD_SETS = Table("recordset", ("zone_id", "project_id"))

LABELS = r"((?!-)[A-Za-z0-9_-]{1,63}(?<!-)\.)+"
DESCRIPTION = checks.optional(checks.text(160))
TTL = checks.integer(0)

_PROPAGATION_S = 0.1
_DEFAULT_PAGE = 20


def _error_body(fault: Fault) -> Doc:
    if fault.status == HTTPStatus.UNAUTHORIZED:
        return keystone_error(fault)
    return {"code": fault.status, "type": fault.kind or "bad_request", "message": fault.message}


SERVICE = Service("/dns", _error_body)


def invalid(reason: str) -> Fault:
    return Fault(400, f"Provided object is not valid. {reason}", "invalid_object")


def accept(call: Call, fields: Mapping[str, checks.Check], *required: str) -> Doc:
    try:
        return dict(checks.record(fields, *required)(call.json()))
    except checks.Invalid as error:
        raise invalid(error.where + error.reason) from None


def new(call: Call, fields: Doc) -> Doc:
    return {
        "id": call.world.new_id(),
        "project_id": call.account.project_id,
        "description": None,
        "status": "ACTIVE",
        "action": "NONE",
        "version": 1,
        "created_at": call.world.stamp(".000000"),
        "updated_at": None,
        **fields,
    }


def begin(call: Call, table: Table, doc: Doc, action: str) -> Answer:
    """Store a change that the name servers have yet to serve."""
    doc |= {"status": "PENDING", "action": action}
    if action != "CREATE":
        doc |= {"version": doc["version"] + 1, "updated_at": call.world.stamp(".000000")}
    call.store.put(table, doc)
    fails = call.world.settings.failing
    call.world.later(_PROPAGATION_S, _propagate, table is ZONES, doc["id"], doc["version"], fails)
    return 202, public(doc)


def listed(call: Call, key: str, docs: Iterable[Doc], *filters: str) -> Answer:
    asked = {name: call.param(name) or "" for name in call.query.keys() - {"limit", "marker"}}
    if unknown := sorted(asked.keys() - {"name", "type", "description", "status", *filters}):
        raise Fault(400, f"Invalid filters {', '.join(unknown)}")
    found = [doc for doc in docs if all(_like(doc[name], asked[name]) for name in asked)]
    ids, marker = [doc["id"] for doc in found], call.param("marker")
    if marker and marker not in ids:
        raise Fault(400, f"Marker {marker} could not be found", "marker_not_found")
    rest = found[ids.index(marker) + 1 :] if marker else found
    items, next_url = call.page(rest, 1000 if call.param("limit") else _DEFAULT_PAGE)
    links = {"next": next_url} if next_url else {}
    return 200, {
        key: list(map(public, items)),
        "links": links,
        "metadata": {"total_count": len(ids)},
    }


def _like(value: object, pattern: str) -> bool:
    expression = ".*".join(map(re.escape, re.split(r"\*+", pattern, maxsplit=2)))
    return value is not None and re.fullmatch(expression, str(value), re.IGNORECASE) is not None


@step
def _propagate(world: World, is_zone: bool, id_: str, version: int, fails: bool) -> None:
    table = ZONES if is_zone else RECORD_SETS
    doc = world.store.get(table, id_)
    if doc is None or doc["version"] != version:
        return
    if doc["action"] == "DELETE":
        for record_set in world.store.find(RECORD_SETS, "zone_id", id_):
            world.store.delete(RECORD_SETS, record_set["id"])
        world.store.delete(table, id_)
    else:
        ended = {"status": "ERROR"} if fails else {"status": "ACTIVE", "action": "NONE"}
        world.store.put(table, doc | ended)
