"""QoS specs, and the volume types that have them. They slow nothing down."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.cinder.service import SERVICE, needs_admin
from hotplate.sandbox.cinder.types import TYPES, require_type_id
from hotplate.sandbox.inventing import existing, id_for, invents
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault

QOS_SPECS = Table("qos_specs", ("name",))
_SPECS = checks.record(
    {"qos_specs": checks.map_of(checks.text(least=1), checks.text())}, "qos_specs"
)


def _require(call: Call, id_: str) -> Doc:
    needs_admin(call, "qos_specs_manage")
    doc = call.store.get(QOS_SPECS, id_)
    if doc is None:
        raise Fault(404, f"No such QoS spec {id_}.")
    return doc


def _save(call: Call, doc: Doc, asked: Doc) -> Doc:
    specs = {"consumer": doc.get("consumer", "back-end"), **doc.get("specs", {}), **asked}
    consumer = specs.pop("consumer")
    if consumer not in ("back-end", "front-end", "both"):
        raise Fault(400, "Invalid qos specs: Valid consumer of QoS specs are: back-end, front-end.")
    return call.store.put(QOS_SPECS, doc | {"consumer": consumer, "specs": specs})


@invents("cinder.qos_specs")
def _invent(call: Call, name: str) -> str:
    found = existing(call, QOS_SPECS, name, lambda doc: True)
    return found or str(_save(call, {"id": id_for(call, name), "name": name}, {})["id"])


@SERVICE.route("POST", "/v3/qos-specs")
def _create(call: Call) -> Answer:
    needs_admin(call, "qos_specs_manage")
    asked = checks.checked(_SPECS, call.json())["qos_specs"]
    if not (name := asked.pop("name", None)):
        raise Fault(400, "Invalid input for field/attribute qos_specs. 'name' is required.")
    if call.store.has(QOS_SPECS, "name", name):
        raise Fault(409, f"QoS Specs {name} already exists.")
    return 200, {"qos_specs": _save(call, {"id": call.world.new_id(), "name": name}, asked)}


@SERVICE.route("GET", "/v3/qos-specs")
def _list(call: Call) -> Answer:
    needs_admin(call, "qos_specs_manage")
    return 200, {"qos_specs": list(call.store.scan(QOS_SPECS))}


@SERVICE.route("GET", "/v3/qos-specs/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"qos_specs": _require(call, id_)}


@SERVICE.route("PUT", "/v3/qos-specs/*")
def _update(call: Call, id_: str) -> Answer:
    doc, asked = _require(call, id_), checks.checked(_SPECS, call.json())
    _save(call, doc, asked["qos_specs"])
    return 200, asked


@SERVICE.route("PUT", "/v3/qos-specs/*/delete_keys")
def _delete_keys(call: Call, id_: str) -> Answer:
    doc, shape = _require(call, id_), checks.record({"keys": checks.list_of(checks.text())}, "keys")
    for key in checks.checked(shape, call.json())["keys"]:
        if doc["specs"].pop(key, None) is None:
            raise Fault(404, f"QoS spec {id_} has no spec with key {key}.")
    call.store.put(QOS_SPECS, doc)
    return 202, None


@SERVICE.route("DELETE", "/v3/qos-specs/*")
def _delete(call: Call, id_: str) -> Answer:
    if call.store.has(TYPES, "_qos_specs_id", _require(call, id_)["id"]):
        raise Fault(400, "Qos specs still in use.")
    call.store.delete(QOS_SPECS, id_)
    return 202, None


@SERVICE.route("GET", "/v3/qos-specs/*/associations")
def _associations(call: Call, id_: str) -> Answer:
    types = call.store.find(TYPES, "_qos_specs_id", _require(call, id_)["id"])
    listed = [{"association_type": "volume_type", "name": x["name"], "id": x["id"]} for x in types]
    return 200, {"qos_associations": listed}


@SERVICE.route("GET", "/v3/qos-specs/*/associate")
def _associate(call: Call, id_: str) -> Answer:
    _require(call, id_)
    doc = require_type_id(call, call.param("vol_type_id") or "")
    if (other := doc["_qos_specs_id"]) not in (None, id_):
        raise Fault(400, f"Type {doc['id']} is already associated with another qos specs: {other}")
    call.store.put(TYPES, doc | {"_qos_specs_id": id_})
    return 202, None


@SERVICE.route("GET", "/v3/qos-specs/*/disassociate")
def _disassociate(call: Call, id_: str) -> Answer:
    _require(call, id_)
    doc = require_type_id(call, call.param("vol_type_id") or "")
    if doc["_qos_specs_id"] == id_:
        call.store.put(TYPES, doc | {"_qos_specs_id": None})
    return 202, None
