"""Zones."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.designate import service
from hotplate.sandbox.designate.service import RECORD_SETS, SERVICE, ZONES, invalid
from hotplate.sandbox.inventing import existing, id_for, invents
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Answer, Call, Fault

_NAME_SERVER = "ns1.sandbox.invalid."
_FIXED = {
    "name": checks.text(254, pattern=service.LABELS),
    "type": checks.one_of("PRIMARY", "SECONDARY"),
    "attributes": checks.map_of(checks.text(50), checks.text(50)),
}
_CHANGEABLE = {
    "email": checks.text(pattern=r"[^@\s]+@[^@\s]+"),
    "ttl": service.TTL,
    "description": service.DESCRIPTION,
    "masters": checks.list_of(checks.text(least=1)),
}


def require_zone(call: Call, zone_id: str) -> Doc:
    """An administrator too sees only their own project's, without a header that asks for more."""
    if not checks.is_uuid(zone_id):
        raise Fault(400, f"Invalid UUID zone_id: {zone_id}", "invalid_uuid")
    zone = call.store.get(ZONES, zone_id)
    if zone is None or zone["project_id"] != call.account.project_id:
        raise Fault(404, "Could not find Zone", "zone_not_found")
    return zone


def require_lasting_zone(call: Call, zone_id: str) -> Doc:
    zone = require_zone(call, zone_id)
    if zone["action"] == "DELETE":
        raise Fault(400, "Can not update a deleting zone")
    return zone


def next_serial(call: Call, zone: Doc) -> Doc:
    return zone | {"serial": max(zone["serial"] + 1, int(call.world.now))}


def is_below(name: str, other: str) -> bool:
    return name.lower().endswith(f".{other.lower()}")


def _check_for_type(zone: Doc, given: Doc) -> None:
    is_primary = zone["type"] == "PRIMARY"
    needed, others = ("email", ["masters"]) if is_primary else ("masters", ["email", "ttl"])
    if not zone.get(needed):
        raise invalid(f"'{needed}' is a required property")
    for name in others:
        if given.get(name):
            raise invalid(f"'{name}' can't be specified when type is {zone['type']}")


def _add(call: Call, given: Doc) -> Doc:
    defaults = {"type": "PRIMARY", "ttl": 3600, "masters": [], "attributes": {}, "shared": False}
    zone = service.new(call, defaults | {"serial": int(call.world.now), **given})
    _check_for_type(zone, given)
    zone.setdefault("email", "hostmaster@example.com")
    name = zone["name"]
    if name.count(".") < 2:
        raise Fault(400, "More than one label is required", "invalid_zone_name")
    for other in call.store.scan(ZONES):
        if other["name"].lower() == name.lower():
            raise Fault(409, "Duplicate Zone", "duplicate_zone")
        is_related = is_below(name, other["name"]) or is_below(other["name"], name)
        if is_related and other["project_id"] != zone["project_id"]:
            raise Fault(403, "Another project has a zone above or below this one", "forbidden")
    soa = f"{_NAME_SERVER} {zone['email'].replace('@', '.')}. {zone['serial']} 3600 600 86400 3600"
    for type_, record in (("SOA", soa), ("NS", _NAME_SERVER)):
        own = {
            "zone_id": zone["id"],
            "zone_name": name,
            "name": name,
            "ttl": None,
            "_managed": True,
        }
        call.store.put(RECORD_SETS, service.new(call, own | {"type": type_, "records": [record]}))
    return call.store.put(ZONES, zone)


@SERVICE.route("POST", "/v2/zones")
def _create(call: Call) -> Answer:
    zone = _add(call, service.accept(call, _FIXED | _CHANGEABLE, "name"))
    return service.begin(call, ZONES, zone, "CREATE")


@SERVICE.route("GET", "/v2/zones")
def _list(call: Call) -> Answer:
    own = call.store.find(ZONES, "project_id", call.account.project_id)
    return service.listed(call, "zones", own, "email", "ttl")


@SERVICE.route("GET", "/v2/zones/*")
def _show(call: Call, zone_id: str) -> Answer:
    return 200, public(require_zone(call, zone_id))


@SERVICE.route("PATCH", "/v2/zones/*")
def _change(call: Call, zone_id: str) -> Answer:
    zone, given = require_lasting_zone(call, zone_id), service.accept(call, _CHANGEABLE)
    _check_for_type(zone | given, given)
    return service.begin(call, ZONES, next_serial(call, zone) | given, "UPDATE")


@SERVICE.route("DELETE", "/v2/zones/*")
def _delete(call: Call, zone_id: str) -> Answer:
    zone = require_zone(call, zone_id)
    if any(is_below(other["name"], zone["name"]) for other in call.store.scan(ZONES)):
        raise Fault(
            400, "Please delete any subzones before deleting this zone", "zone_has_sub_zone"
        )
    return service.begin(call, ZONES, zone, "DELETE")


@invents("designate.zone")
def _invent(call: Call, name: str) -> str:
    """Its name is the one asked for, if that can be a zone's."""
    try:
        domain = _FIXED["name"](name)
    except checks.Invalid:
        domain = f"{call.world.new_hex()}.example."
    own = call.account.project_id
    for zone in call.store.find(ZONES, "project_id", own):
        if zone.get("_invented_as") == name:
            return str(zone["id"])
    if found := existing(call, ZONES, name, lambda doc: doc["project_id"] == own):
        return found
    given = {"id": id_for(call, name), "name": domain, "email": "hostmaster@example.com"}
    return str(_add(call, given | {"_invented_as": name})["id"])
