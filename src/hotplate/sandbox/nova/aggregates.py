"""Compute hosts, and aggregates of them, which put them in zones."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.inventing import invents
from hotplate.sandbox.nova.service import SERVICE, needs_admin
from hotplate.sandbox.nova.state import HOSTS, SERVERS
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import ZONE, World

AGGREGATES = Table("aggregate", ("name", "hosts"))
_INVENTED_HOSTS = Table("compute host")  # No server is ever placed on one.
_ZONE_KEY = "availability_zone"
_FIELDS = {
    "name": checks.text(least=1),
    _ZONE_KEY: checks.optional(checks.text(least=1, pattern="[^:]*")),
}


def _zones_of(world: World, host: str) -> set[str]:
    found = world.store.find(AGGREGATES, "hosts", host)
    return {one["metadata"][_ZONE_KEY] for one in found if _ZONE_KEY in one["metadata"]}


def zone_of(world: World, host: str) -> str:
    return min(_zones_of(world, host), default=ZONE)


def zones(world: World) -> list[str]:
    return sorted({zone_of(world, host) for host in _hosts(world)})


def _hosts(world: World) -> list[str]:
    return [*HOSTS, *(one["id"] for one in world.store.scan(_INVENTED_HOSTS))]


@invents("nova.host")
def _invent_host(call: Call, name: str) -> str:
    if name not in HOSTS:
        call.store.put(_INVENTED_HOSTS, {"id": name})
    return name


@SERVICE.route("GET", "/v2.1/os-availability-zone")
def _list_zones(call: Call) -> Answer:
    state = {"zoneState": {"available": True}, "hosts": None}
    return 200, {"availabilityZoneInfo": [{"zoneName": x, **state} for x in zones(call.world)]}


@SERVICE.route("GET", "/v2.1/os-services")
def _list_services(call: Call) -> Answer:
    needs_admin(call, "os-services:list")
    state = {"binary": "nova-compute", "status": "enabled", "state": "up"}
    hosts = _hosts(call.world) if call.param("binary") in (None, "nova-compute") else []
    return 200, {"services": [{"host": x, "zone": zone_of(call.world, x), **state} for x in hosts]}


def _view(doc: Doc) -> Doc:
    return doc | {"id": int(doc["id"]), _ZONE_KEY: doc["metadata"].get(_ZONE_KEY)}


def _require(call: Call, id_: str, rule: str) -> Doc:
    needs_admin(call, f"os-aggregates:{rule}")
    if not id_.isdigit():
        raise Fault(400, "Invalid input received: id must be an integer")
    doc = call.store.get(AGGREGATES, id_)
    if doc is None:
        raise Fault(404, f"Aggregate {id_} could not be found.")
    return doc


def _save(call: Call, doc: Doc, status: int = 400) -> Answer:
    """Store it, unless that puts a host in two zones, or moves one that has servers."""
    world, rival = call.world, call.store.first(AGGREGATES, "name", doc["name"])
    if rival and rival["id"] != doc["id"]:
        raise Fault(409, f"Aggregate {doc['name']} already exists.")
    before = {host: zone_of(world, host) for host in _hosts(world)}
    call.store.put(AGGREGATES, doc)
    for host, zone in before.items():
        if len(_zones_of(world, host)) > 1:
            raise Fault(status, f"One or more hosts already in availability zone(s) [{zone!r}].")
        if zone != zone_of(world, host) and any(
            x["host"] == host for x in call.store.scan(SERVERS)
        ):
            raise Fault(status, f"The zone of {host} would change, but it already has instance(s).")
    return 200, {"aggregate": _view(doc)}


def _with_metadata(doc: Doc, changes: Doc) -> Doc:
    if changes.get(_ZONE_KEY, "unchanged") is None:
        raise Fault(400, f"Aggregate {doc['name']} does not support empty named availability zone.")
    merged = doc["metadata"] | changes
    return doc | {"metadata": {key: value for key, value in merged.items() if value is not None}}


@SERVICE.route("POST", "/v2.1/os-aggregates")
def _create(call: Call) -> Answer:
    needs_admin(call, "os-aggregates:create")
    asked = checks.body(call, "aggregate", _FIELDS, "name")
    zone = {_ZONE_KEY: asked[_ZONE_KEY]} if asked.get(_ZONE_KEY) else {}
    ids = {"id": str(call.world.count("aggregates")), "uuid": call.world.new_id()}
    return _save(call, {**ids, "name": asked["name"], "hosts": [], "metadata": zone})


@SERVICE.route("GET", "/v2.1/os-aggregates")
def _list(call: Call) -> Answer:
    needs_admin(call, "os-aggregates:index")
    return 200, {"aggregates": [*map(_view, call.store.scan(AGGREGATES))]}


@SERVICE.route("GET", "/v2.1/os-aggregates/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"aggregate": _view(_require(call, id_, "show"))}


@SERVICE.route("PUT", "/v2.1/os-aggregates/*")
def _update(call: Call, id_: str) -> Answer:
    doc, asked = _require(call, id_, "update"), checks.body(call, "aggregate", _FIELDS)
    doc["name"] = asked.pop("name", doc["name"])
    return _save(call, _with_metadata(doc, asked))


@SERVICE.route("POST", "/v2.1/os-aggregates/*/action")
def _act(call: Call, id_: str) -> Answer:
    action = next(iter(call.json()), "")
    doc = _require(call, id_, action)
    if action == "set_metadata":
        fields = {"metadata": checks.map_of(checks.text(least=1), checks.optional(checks.text()))}
        changes = checks.body(call, action, fields, "metadata")["metadata"]
        return _save(call, _with_metadata(doc, changes))
    if action not in ("add_host", "remove_host"):
        raise Fault(400, f"There is no such action: {action}")
    host = checks.body(call, action, {"host": checks.text(least=1)}, "host")["host"]
    if action == "remove_host":
        if host not in doc["hosts"]:
            raise Fault(404, f"Cannot remove host {host} in aggregate {id_}")
        return _save(call, doc | {"hosts": [x for x in doc["hosts"] if x != host]}, 409)
    if host not in _hosts(call.world):
        raise Fault(404, f"Compute host {host} could not be found.")
    if host in doc["hosts"]:
        raise Fault(409, f"Aggregate {id_} already has host {host}.")
    return _save(call, doc | {"hosts": [*doc["hosts"], host]}, 409)


@SERVICE.route("DELETE", "/v2.1/os-aggregates/*")
def _delete(call: Call, id_: str) -> Answer:
    if _require(call, id_, "delete")["hosts"]:
        raise Fault(400, f"Cannot remove aggregate {id_}. Reason: Host aggregate is not empty.")
    call.store.delete(AGGREGATES, id_)
    return 200, None
