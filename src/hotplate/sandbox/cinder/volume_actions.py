"""`POST /volumes/{id}/action`: extending, retyping, flags, and uploading to Glance."""

from __future__ import annotations

from hotplate.sandbox import checks, glance
from hotplate.sandbox.cinder.service import SERVICE, require, save
from hotplate.sandbox.cinder.tables import VOLUMES, WORK_S, begin
from hotplate.sandbox.cinder.types import type_fields
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault


@SERVICE.route("POST", "/v3/volumes/*/action")
def _act(call: Call, id_: str) -> Answer:
    name = next(iter(call.json()), "")
    if name not in _ACTIONS:
        raise Fault(400, f"There is no such action: {name}")
    return _ACTIONS[name](call, require(call, VOLUMES, id_))


def _extend(call: Call, volume: Doc) -> Answer:
    size = checks.body(call, "os-extend", {"new_size": checks.integer(1)}, "new_size")["new_size"]
    status = volume["status"]
    if size <= volume["size"]:
        raise Fault(
            400,
            "Invalid input received: New size for extend must be greater than current size. "
            f"(current: {volume['size']}, extended: {size}).",
        )
    if status != "available" and not (status == "in-use" and call.version >= (3, 42)):
        raise Fault(
            400,
            f"Invalid volume: Volume {volume['id']} status must be 'available' to extend, "
            f"currently {status}.",
        )
    begin(call.world, VOLUMES, volume, "extending", status=status, size=size)
    return 202, None


def _retype(call: Call, volume: Doc) -> Answer:
    fields = {
        "new_type": checks.text(),
        "migration_policy": checks.one_of("on-demand", "never", None),
    }
    asked = checks.body(call, "os-retype", fields, "new_type")
    new, status = type_fields(call, asked["new_type"]), volume["status"]
    if status == "in-use" and new["multiattach"] != volume["multiattach"]:
        raise Fault(
            400,
            "Invalid input received: Invalid volume_type passed, retypes affecting multiattach "
            "are only allowed on available volumes, the specified volume however currently has "
            "a status of: in-use.",
        )
    if status not in ("available", "in-use") or new["volume_type_id"] == volume["volume_type_id"]:
        raise Fault(
            400,
            "Invalid volume: Retype needs volume to be in available or in-use state, not be part "
            "of an active migration or a consistency group, requested type has to be different "
            "that the one from the volume, and for in-use volumes front-end qos specs cannot "
            "change.",
        )
    begin(call.world, VOLUMES, volume, "retyping", status=status, **new)
    return 202, None


def _set_readonly(call: Call, volume: Doc) -> Answer:
    asked = checks.body(call, "os-update_readonly_flag", {"readonly": checks.boolean}, "readonly")
    if volume["status"] != "available":
        raise Fault(
            400,
            f"Invalid volume: Volume {volume['id']} status must be available to update readonly "
            f"flag, but current status is: {volume['status']}.",
        )
    save(call.world, VOLUMES, volume, _readonly=asked["readonly"])
    return 202, None


def _set_bootable(call: Call, volume: Doc) -> Answer:
    asked = checks.body(call, "os-set_bootable", {"bootable": checks.boolean}, "bootable")
    save(call.world, VOLUMES, volume, **asked)
    return 200, None


def _set_image_metadata(call: Call, volume: Doc) -> Answer:
    fields = {"metadata": checks.METADATA}
    given = checks.body(call, "os-set_image_metadata", fields, "metadata")["metadata"]
    save(call.world, VOLUMES, volume, _image=(volume["_image"] or {}) | given)
    return 200, {"metadata": volume["_image"]}


def _upload(call: Call, volume: Doc) -> Answer:
    fields = {"image_name": checks.text(least=1), "force": checks.boolean}
    name = checks.body(call, "os-volume_upload_image", fields, "image_name")["image_name"]
    if volume["status"] != "available":  # Clouds do not honour `force` unless they are told to.
        raise Fault(400, f"Invalid volume: Volume {volume['id']} status must be available")
    image = glance.add_image(
        call.world, volume["project_id"], name, visibility="private", status="queued"
    )
    call.world.later(WORK_S, glance.finish_image, image["id"])
    begin(call.world, VOLUMES, volume, "uploading", status="available")
    upload = {name: volume[name] for name in ("id", "status", "size", "updated_at")}
    return 202, {"os-volume_upload_image": upload | {"image_id": image["id"], "image_name": name}}


_ACTIONS = {
    "os-set_image_metadata": _set_image_metadata,
    "os-volume_upload_image": _upload,
    "os-extend": _extend,
    "os-retype": _retype,
    "os-update_readonly_flag": _set_readonly,
    "os-set_bootable": _set_bootable,
}
