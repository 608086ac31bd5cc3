"""Volume types, their extra specs, their encryption, and who may use them."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.cinder.service import SERVICE, needs_admin
from hotplate.sandbox.cinder.tables import VOLUMES
from hotplate.sandbox.store import Doc, Table, public
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World

TYPES = Table("volume_type", ("name", "_qos_specs_id"))
ENCRYPTIONS = Table("encryption")
DEFAULT_TYPE = "__DEFAULT__"

_IS_PUBLIC = "os-volume-type-access:is_public"
_NAMING = {"name": checks.text(least=1), "description": checks.optional(checks.text())}
_SPECS = checks.map_of(checks.text(least=1, pattern="[a-zA-Z0-9-_:. /]+"), checks.text())
_ENCRYPTION = {
    "provider": checks.text(),
    "control_location": checks.one_of("front-end", "back-end"),
    "cipher": checks.optional(checks.text()),
    "key_size": checks.optional(checks.integer()),
}


def add_type(
    world: World, name: str, description: str | None, specs: Doc | None = None, **fixed: object
) -> Doc:
    named = {"id": world.new_id(), "name": name, "description": description}
    access: Doc = {"is_public": True, "_projects": [], "_qos_specs_id": None}
    return world.store.put(TYPES, {**named, **access, "extra_specs": specs or {}, **fixed})


def _is_offered(call: Call, doc: Doc) -> bool:
    return bool(doc["is_public"] or call.account.project_id in doc["_projects"])


def require_type(call: Call, name_or_id: str) -> Doc:
    found = call.store.get(TYPES, name_or_id) or call.store.first(TYPES, "name", name_or_id)
    if found is None or not (call.account.admin or _is_offered(call, found)):
        what = name_or_id if checks.is_uuid(name_or_id) else f"with name {name_or_id}"
        raise Fault(404, f"Volume type {what} could not be found.")
    return found


def require_type_id(call: Call, id_: str) -> Doc:
    if not call.store.get(TYPES, id_):
        raise Fault(404, f"Volume type {id_} could not be found.")
    return require_type(call, id_)


def type_fields(call: Call, name_or_id: str) -> Doc:
    """Return the fields that a volume takes from its type."""
    volume_type = require_type(call, name_or_id)
    return {
        "volume_type": volume_type["name"],
        "volume_type_id": volume_type["id"],
        "multiattach": volume_type["extra_specs"].get("multiattach") == "<is> True",
        "encrypted": call.store.get(ENCRYPTIONS, volume_type["id"]) is not None,
    }


def _view(call: Call, doc: Doc) -> Doc:
    own = {"qos_specs_id": doc["_qos_specs_id"]} if call.account.admin else {}
    return public(doc) | {_IS_PUBLIC: doc["is_public"]} | own


def _save(call: Call, doc: Doc) -> Answer:
    rival = call.store.first(TYPES, "name", doc["name"])
    if rival and rival["id"] != doc["id"]:
        raise Fault(409, f"Volume Type {doc['name']} already exists.")
    return 200, {"volume_type": _view(call, call.store.put(TYPES, doc))}


@SERVICE.route("GET", "/v3/types")
def _list(call: Call) -> Answer:
    wants_all = call.account.admin and (call.param("is_public") or "").lower() == "none"
    found = (doc for doc in call.store.scan(TYPES) if wants_all or _is_offered(call, doc))
    return 200, {"volume_types": [_view(call, doc) for doc in found]}


@SERVICE.route("GET", "/v3/types/*")
def _show(call: Call, id_: str) -> Answer:
    found = require_type(call, DEFAULT_TYPE) if id_ == "default" else require_type_id(call, id_)
    return 200, {"volume_type": _view(call, found)}


@SERVICE.route("POST", "/v3/types")
def _create(call: Call) -> Answer:
    needs_admin(call, "type_create")
    fields = _NAMING | {"extra_specs": _SPECS, _IS_PUBLIC: checks.boolean}
    asked = checks.body(call, "volume_type", fields, "name")
    named = asked["name"], asked.get("description"), asked.get("extra_specs")
    return _save(call, add_type(call.world, *named, is_public=asked.get(_IS_PUBLIC, True)))


@SERVICE.route("PUT", "/v3/types/*")
def _update(call: Call, id_: str) -> Answer:
    needs_admin(call, "type_update")
    asked = checks.body(call, "volume_type", _NAMING | {"is_public": checks.boolean})
    doc = require_type_id(call, id_) | {key: x for key, x in asked.items() if x is not None}
    for volume in call.store.find(VOLUMES, "volume_type_id", id_):
        call.store.put(VOLUMES, volume | {"volume_type": doc["name"]})
    return _save(call, doc)


@SERVICE.route("DELETE", "/v3/types/*")
def _delete(call: Call, id_: str) -> Answer:
    needs_admin(call, "type_delete")
    if require_type_id(call, id_)["name"] == DEFAULT_TYPE:
        raise Fault(400, f"The volume type {id_} is a default volume type and cannot be deleted.")
    if call.store.has(VOLUMES, "volume_type_id", id_):
        raise Fault(400, "Target volume type is still in use.")
    call.store.delete(TYPES, id_)
    call.store.delete(ENCRYPTIONS, id_)
    return 202, None


@SERVICE.route("POST", "/v3/types/*/extra_specs")
def _set_specs(call: Call, id_: str) -> Answer:
    needs_admin(call, "types_extra_specs:create")
    asked = checks.checked(checks.record({"extra_specs": _SPECS}, "extra_specs"), call.json())
    doc = require_type_id(call, id_)
    call.store.put(TYPES, doc | {"extra_specs": doc["extra_specs"] | asked["extra_specs"]})
    return 200, asked


@SERVICE.route("DELETE", "/v3/types/*/extra_specs/*")
def _delete_spec(call: Call, id_: str, key: str) -> Answer:
    needs_admin(call, "types_extra_specs:delete")
    doc, key = (
        require_type_id(call, id_),
        key.removesuffix(".json"),
    )  # Cinder takes it for a format.
    if doc["extra_specs"].pop(key, None) is None:
        raise Fault(404, f"Volume Type {id_} has no extra specs with key {key}.")
    call.store.put(TYPES, doc)
    return 202, None


@SERVICE.route("GET", "/v3/types/*/os-volume-type-access")
def _list_access(call: Call, id_: str) -> Answer:
    needs_admin(call, "volume_type_access:get_all_for_type")
    doc = require_type_id(call, id_)
    if doc["is_public"]:
        raise Fault(404, "Access list not available for public volume types.")
    listed = [{"volume_type_id": id_, "project_id": one} for one in doc["_projects"]]
    return 200, {"volume_type_access": listed}


@SERVICE.route("POST", "/v3/types/*/action")
def _change_access(call: Call, id_: str) -> Answer:
    action = "addProjectAccess" if "addProjectAccess" in call.json() else "removeProjectAccess"
    needs_admin(call, f"volume_type_access:{action}")
    project_id = checks.body(call, action, {"project": checks.text()}, "project")["project"]
    doc, adds = require_type_id(call, id_), action == "addProjectAccess"
    if doc["is_public"]:
        raise Fault(400, "Type access modification is not applicable to public volume type.")
    if adds == (project_id in doc["_projects"]):
        status, why = (409, "already exists") if adds else (404, "not found")
        raise Fault(status, f"Volume type access {why} for {id_} / {project_id} combination.")
    call.store.put(TYPES, doc | {"_projects": sorted(set(doc["_projects"]) ^ {project_id})})
    return 202, None


def _encryption(call: Call, id_: str) -> Doc | None:
    needs_admin(call, "volume_type_encryption")
    require_type_id(call, id_)
    if call.method != "GET" and call.store.has(VOLUMES, "volume_type_id", id_):
        raise Fault(400, "Cannot change encryption specs. Volume type in use.")
    return call.store.get(ENCRYPTIONS, id_)


@SERVICE.route("GET", "/v3/types/*/encryption")
def _show_encryption(call: Call, id_: str) -> Answer:
    found = _encryption(call, id_)
    return 200, found["fields"] if found else {}


@SERVICE.route("POST", "/v3/types/*/encryption")
def _encrypt(call: Call, id_: str) -> Answer:
    if _encryption(call, id_):
        raise Fault(400, f"Volume type encryption for type {id_} already exists.")
    asked = checks.body(call, "encryption", _ENCRYPTION, "provider", "control_location")
    asked |= {"encryption_id": call.world.new_id(), "volume_type_id": id_}
    call.store.put(ENCRYPTIONS, {"id": id_, "fields": dict.fromkeys(_ENCRYPTION) | asked})
    return 200, {"encryption": asked}


@SERVICE.route("PUT", "/v3/types/*/encryption/*")
@SERVICE.route("DELETE", "/v3/types/*/encryption/*")
def _change_encryption(call: Call, id_: str, _: str) -> Answer:
    found = _encryption(call, id_)
    if found is None:
        raise Fault(404, f"Volume type encryption for type {id_} does not exist.")
    if call.method == "DELETE":
        call.store.delete(ENCRYPTIONS, id_)
        return 202, None
    asked = checks.body(call, "encryption", _ENCRYPTION)
    call.store.put(ENCRYPTIONS, found | {"fields": found["fields"] | asked})
    return 200, {"encryption": asked}
