"""Volume types."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.cinder.service import SERVICE
from hotplate.sandbox.cinder.tables import VOLUMES
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World

TYPES = Table("volume_type", ("name",))
DEFAULT_TYPE = "__DEFAULT__"


def add_type(
    world: World, name: str, description: str | None, specs: Doc | None = None, **fixed: object
) -> Doc:
    named = {"id": world.new_id(), "name": name, "description": description}
    access = {"is_public": True, "os-volume-type-access:is_public": True}
    return world.store.put(TYPES, {**named, **access, "extra_specs": specs or {}, **fixed})


def require_type(world: World, name_or_id: str) -> Doc:
    found = world.store.get(TYPES, name_or_id) or world.store.first(TYPES, "name", name_or_id)
    if found is None:
        what = name_or_id if checks.is_uuid(name_or_id) else f"with name {name_or_id}"
        raise Fault(404, f"Volume type {what} could not be found.")
    return found


def type_fields(volume_type: Doc) -> Doc:
    """Return the fields that a volume takes from its type."""
    return {
        "volume_type": volume_type["name"],
        "volume_type_id": volume_type["id"],
        "multiattach": volume_type["extra_specs"].get("multiattach") == "<is> True",
    }


@SERVICE.route("GET", "/v3/types")
def _list(call: Call) -> Answer:
    return 200, {"volume_types": list(call.store.scan(TYPES))}


@SERVICE.route("GET", "/v3/types/*")
def _show(call: Call, id_: str) -> Answer:
    found = require_type(call.world, DEFAULT_TYPE) if id_ == "default" else _require_id(call, id_)
    return 200, {"volume_type": found}


def _require_id(call: Call, id_: str) -> Doc:
    found = call.store.get(TYPES, id_)
    if found is None:
        raise Fault(404, f"Volume type {id_} could not be found.")
    return found


@SERVICE.route("POST", "/v3/types")
def _create(call: Call) -> Answer:
    _needs_admin(call, "create")
    fields = {
        "name": checks.text(least=1),
        "description": checks.optional(checks.text()),
        "extra_specs": checks.map_of(checks.text(least=1), checks.text()),
    }
    asked = checks.body(call, "volume_type", fields, "name")
    if call.store.has(TYPES, "name", asked["name"]):
        raise Fault(409, f"Volume Type {asked['name']} already exists.")
    made = add_type(call.world, asked["name"], asked.get("description"), asked.get("extra_specs"))
    return 200, {"volume_type": made}


@SERVICE.route("DELETE", "/v3/types/*")
def _delete(call: Call, id_: str) -> Answer:
    _needs_admin(call, "delete")
    if _require_id(call, id_)["name"] == DEFAULT_TYPE:
        raise Fault(400, f"The volume type {id_} is a default volume type and cannot be deleted.")
    if call.store.has(VOLUMES, "volume_type_id", id_):
        raise Fault(400, "Target volume type is still in use.")
    call.store.delete(TYPES, id_)
    return 202, None


def _needs_admin(call: Call, verb: str) -> None:
    if not call.account.admin:
        raise Fault(403, f"Policy doesn't allow volume_extension:type_{verb} to be performed.")
