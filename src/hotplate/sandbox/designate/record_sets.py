"""Record sets."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.designate import service, zones
from hotplate.sandbox.designate.service import LABELS, RECORD_SETS, SERVICE, ZONES, invalid
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Answer, Call, Fault

_HOST = checks.text(pattern=LABELS)
_ANY = checks.text(65535, least=1)
_TEXT = checks.text(65535, pattern=r'[^\s"]+|"[^\n]*"')
_DATA: dict[str, checks.Check] = {
    "A": lambda value: checks.address(checks.text(pattern="[0-9.]+")(value)),
    "AAAA": lambda value: checks.address(checks.text(pattern=".*:.*")(value)),
    "MX": checks.text(pattern=rf"\d+ {LABELS}"),
    "SRV": checks.text(pattern=rf"\d+ \d+ \d+ {LABELS}"),
    **dict.fromkeys(("CNAME", "NS", "PTR"), _HOST),
    **dict.fromkeys(("TXT", "SPF"), _TEXT),
    **dict.fromkeys(("SOA", "SSHFP", "CAA", "CERT", "NAPTR"), _ANY),
}
_FIXED = {"name": checks.text(254, pattern=rf"(\*\.)?{LABELS}"), "type": checks.one_of(*_DATA)}
_CHANGEABLE = {
    "records": checks.list_of(_ANY),
    "ttl": checks.optional(service.TTL),
    "description": service.DESCRIPTION,
}


def _require(call: Call, zone_id: str, id_: str) -> Doc:
    zones.require_zone(call, zone_id)
    record_set = call.store.get(RECORD_SETS, id_)
    if record_set is None or record_set["zone_id"] != zone_id:
        raise Fault(404, "Could not find RecordSet", "recordset_not_found")
    return record_set


def _require_changeable(call: Call, zone_id: str, id_: str) -> Doc:
    record_set = _require(call, zone_id, id_)
    if record_set.get("_managed"):
        raise Fault(400, "Managed records may not be changed")
    return record_set


def _touch_zone(call: Call, zone_id: str) -> Doc:
    zone = zones.require_lasting_zone(call, zone_id)
    if zone["type"] == "SECONDARY":
        raise Fault(403, "A secondary zone's records come from its primaries", "forbidden")
    service.begin(call, ZONES, zones.next_serial(call, zone), "UPDATE")
    return zone


def _check_records(record_set: Doc) -> None:
    records = record_set["records"]
    try:
        checks.list_of(_DATA[record_set["type"]])(records)
    except checks.Invalid as error:
        raise invalid(error.reason) from None
    if len(set(records)) < len(records):
        raise Fault(409, "Duplicate Record", "duplicate_record")
    if record_set["type"] == "CNAME" and len(records) > 1:
        raise Fault(400, "CNAME recordsets may not have more than 1 record")


def _check_place(call: Call, zone: Doc, name: str, type_: str) -> None:
    def misplaced(reason: str) -> Fault:
        return Fault(400, reason, "invalid_recordset_location")

    if name != zone["name"] and not name.endswith(f".{zone['name']}"):
        raise misplaced("RecordSet is not contained within it's parent zone")
    if type_ == "CNAME" and name == zone["name"]:
        raise misplaced("CNAME recordsets may not be created at the zone apex")
    for other in call.store.find(RECORD_SETS, "zone_id", zone["id"]):
        if other["name"].lower() == name.lower():
            if "CNAME" in (type_, other["type"]):
                raise misplaced("CNAME recordsets may not share a name with any other records")
            if other["type"] == type_:
                raise Fault(409, "Duplicate RecordSet", "duplicate_recordset")


@SERVICE.route("POST", "/v2/zones/*/recordsets")
def _create(call: Call, zone_id: str) -> Answer:
    given = service.accept(call, _FIXED | _CHANGEABLE, "name", "type", "records")
    if given["type"] == "SOA":
        raise Fault(400, "Creating a SOA recordset is not allowed")
    _check_records(given)
    zone = _touch_zone(call, zone_id)
    _check_place(call, zone, given["name"], given["type"])
    fields = {"zone_id": zone_id, "zone_name": zone["name"], "ttl": None, **given}
    return service.begin(call, RECORD_SETS, service.new(call, fields), "CREATE")


@SERVICE.route("GET", "/v2/zones/*/recordsets")
def _list(call: Call, zone_id: str) -> Answer:
    found = call.store.find(RECORD_SETS, "zone_id", zones.require_zone(call, zone_id)["id"])
    return service.listed(call, "recordsets", found, "ttl")


@SERVICE.route("GET", "/v2/recordsets")
def _list_all(call: Call) -> Answer:
    own = call.store.find(RECORD_SETS, "project_id", call.account.project_id)
    return service.listed(call, "recordsets", own, "ttl")


@SERVICE.route("GET", "/v2/zones/*/recordsets/*")
def _show(call: Call, zone_id: str, id_: str) -> Answer:
    return 200, public(_require(call, zone_id, id_))


@SERVICE.route("PUT", "/v2/zones/*/recordsets/*")
def _change(call: Call, zone_id: str, id_: str) -> Answer:
    record_set = _require_changeable(call, zone_id, id_) | service.accept(call, _CHANGEABLE)
    _check_records(record_set)
    _touch_zone(call, zone_id)
    return service.begin(call, RECORD_SETS, record_set, "UPDATE")


@SERVICE.route("DELETE", "/v2/zones/*/recordsets/*")
def _delete(call: Call, zone_id: str, id_: str) -> Answer:
    record_set = _require_changeable(call, zone_id, id_)
    _touch_zone(call, zone_id)
    call.store.delete(RECORD_SETS, id_)  # At once, though the name servers still have it.
    return 202, public(record_set) | {"status": "PENDING", "action": "DELETE"}
