"""Volumes: creating, reading, changing and deleting them."""

from __future__ import annotations

from hotplate.sandbox import checks, glance
from hotplate.sandbox.cinder.quotas import require_room
from hotplate.sandbox.cinder.service import (
    SERVICE,
    links,
    list_rows,
    new_row,
    require,
    save,
    since,
)
from hotplate.sandbox.cinder.tables import BACKUPS, SNAPSHOTS, VOLUMES, begin
from hotplate.sandbox.cinder.types import DEFAULT_TYPE, type_fields
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import ZONE, World

_TEXT = checks.optional(checks.text())
NAMING = dict.fromkeys(("name", "description", "display_name", "display_description"), _TEXT)
_CREATE = {
    **NAMING,
    **dict.fromkeys(("volume_type", "availability_zone", "imageRef", "image_id"), _TEXT),
    **dict.fromkeys(("snapshot_id", "source_volid"), checks.optional(checks.uuid)),
    "consistencygroup_id": checks.one_of(None),
    "size": checks.optional(checks.integer(1)),
    "metadata": checks.optional(checks.METADATA),
    "multiattach": checks.optional(checks.boolean),
}
_IMAGE_FACTS = ("checksum", "container_format", "disk_format", "min_disk", "min_ram", "size")
_BACKEND = "5a9db0c5-0000-4000-8000-000000000001"
_FILTERS = {"name", "status", "metadata", "bootable", "availability_zone", "size"}


def image_fields(image: Doc) -> Doc:
    """Return the fields that a volume takes from the image on it."""
    facts = {name: str(image[name]) for name in _IMAGE_FACTS}
    return {
        "bootable": True,
        "_image": {"image_id": image["id"], "image_name": image["name"], **facts},
    }


def view(call: Call, volume: Doc, *, extended: bool = True) -> Doc:
    shown = public(volume) | {
        "links": links(call, f"volumes/{volume['id']}"),
        "bootable": str(volume["bootable"]).lower(),
        "replication_status": None,
        "consistencygroup_id": None,
        "attachments": [
            {"id": volume["id"], "volume_id": volume["id"], "host_name": None, **public(attachment)}
            for attachment in volume["attachments"]
            if attachment["attached_at"]
        ],
    }
    project_id, type_id = shown.pop("project_id"), shown.pop("volume_type_id")
    if volume["_readonly"] is not None:
        shown["metadata"] = volume["metadata"] | {"readonly": str(volume["_readonly"])}
    shown |= since(call, 13, group_id=None)
    shown |= since(call, 48, shared_targets=False, service_uuid=_BACKEND)
    shown |= since(call, 63, volume_type_id=type_id) | since(call, 65, consumes_quota=True)
    if extended:
        shown["os-vol-tenant-attr:tenant_id"] = project_id
        if volume["_image"]:
            shown["volume_image_metadata"] = volume["_image"]
    return shown


def create_volume(call: Call, asked: Doc) -> Doc:
    volume, image = new_volume(call, asked), _source(call, asked).get("_image")
    status = "error" if call.world.settings.failing else "available"
    outcome = {"status": status, "_image": image, "bootable": bool(image)}
    return begin(call.world, VOLUMES, volume, "creating", **outcome)


def new_volume(call: Call, asked: Doc) -> Doc:
    if asked.get("multiattach"):
        raise Fault(
            400,
            "multiattach parameter has been removed. The default behavior is to use multiattach "
            "enabled volume types. Contact your administrator to create a multiattach enabled "
            "volume type and use it to create multiattach volumes.",
        )
    source = _source(call, asked)
    size = asked.get("size") or source.get("size")
    if not size:
        raise Fault(400, "Invalid input received: Volume size 'None' must be an integer above 0.")
    if size < source.get("size", 0):
        raise Fault(
            400,
            f"Invalid input received: Volume size '{size}'GB cannot be smaller than the size of "
            f"its source, {source['size']}GB.",
        )
    if not call.world.has_zone(zone := asked.get("availability_zone") or ZONE):
        raise Fault(400, f"Availability zone '{zone}' is invalid.")
    require_room(call, size)
    inherited = source.get("volume_type_id") or source.get("_volume_type_id") or DEFAULT_TYPE
    return new_row(call, asked) | {
        "size": size,
        "availability_zone": zone,
        "snapshot_id": asked.get("snapshot_id"),
        "source_volid": asked.get("source_volid"),
        "bootable": False,
        "attachments": [],
        "_image": None,
        "_readonly": None,
        **type_fields(call, asked.get("volume_type") or inherited),
    }


def _source(call: Call, asked: Doc) -> Doc:
    image_id = asked.get("imageRef") or asked.get("image_id")
    copies = {"snapshot_id": SNAPSHOTS, "source_volid": VOLUMES, "backup_id": BACKUPS}
    named = [name for name in copies if asked.get(name)]
    if len(named) + bool(image_id) > 1:
        raise Fault(400, "Invalid input received: May specify only one source for a volume.")
    if image_id:
        image = glance.find_image(call, image_id)
        same_name = call.store.find(glance.IMAGES, "name", image_id)
        image = image or next((x for x in same_name if glance.visible(call, x)), None)
        if image is None:
            raise Fault(400, "Invalid image identifier or unable to access requested image.")
        if image["status"] != "active":
            raise Fault(400, f"Invalid input received: Image {image['id']} is not active.")
        return image_fields(image)
    for name in named:
        source, kind = require(call, copies[name], asked[name]), copies[name].kind
        if source["status"] not in ("available", "in-use"):
            raise Fault(400, f"Invalid {kind}: Originating {kind} status must be 'available'.")
        return source
    return {}


@SERVICE.route("POST", "/v3/volumes")
def _create(call: Call) -> Answer:
    fields = _CREATE | checks.between(call, 13, group_id=checks.one_of(None))
    fields |= checks.between(call, 47, backup_id=checks.optional(checks.uuid))
    whole = {
        "volume": checks.record(fields, extra=call.version < (3, 53)),
        "OS-SCH-HNT:scheduler_hints": checks.optional(checks.record({}, extra=True)),
    }
    asked = checks.checked(checks.record(whole, "volume"), call.json())["volume"]
    volume = create_volume(call, {name: asked[name] for name in asked if name in fields})
    return 202, {"volume": view(call, volume, extended=False)}


@SERVICE.route("GET", "/v3/volumes")
@SERVICE.route("GET", "/v3/volumes/detail")
def _list(call: Call) -> Answer:
    known = _FILTERS | ({"created_at", "updated_at"} if call.version >= (3, 60) else set())
    return list_rows(call, VOLUMES, known, view, {"id", "name", "links"})


@SERVICE.route("GET", "/v3/volumes/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"volume": view(call, require(call, VOLUMES, id_))}


@SERVICE.route("PUT", "/v3/volumes/*")
def _update(call: Call, id_: str) -> Answer:
    asked = checks.body(call, "volume", NAMING | {"metadata": checks.METADATA})
    if not asked and call.version >= (3, 53):
        raise Fault(400, "Invalid input for field/attribute volume. It names nothing to change.")
    changes = {name.removeprefix("display_"): value for name, value in asked.items()}
    volume = save(call.world, VOLUMES, require(call, VOLUMES, id_), **changes)
    return 200, {"volume": view(call, volume, extended=False)}


def begin_delete(world: World, volume: Doc, *, cascade: bool = False) -> bool:
    """Start to delete a volume, unless something holds it."""
    snapshots = world.store.find(SNAPSHOTS, "volume_id", volume["id"])
    if volume["status"] not in ("available", "error", "creating") or (snapshots and not cascade):
        return False
    for snapshot in snapshots:
        begin(world, SNAPSHOTS, snapshot, "deleting")
    begin(world, VOLUMES, volume, "deleting")
    return True


@SERVICE.route("DELETE", "/v3/volumes/*")
def _delete(call: Call, id_: str) -> Answer:
    volume = require(call, VOLUMES, id_)
    if call.flag("force") and call.version >= (3, 23):
        if not call.account.admin:
            rule = "volume:force_delete"
            raise Fault(403, f"Policy doesn't allow {rule} to be performed.")
        volume["status"] = volume["status"] if volume["attachments"] else "error"
    if not begin_delete(call.world, volume, cascade=call.flag("cascade")):
        raise Fault(
            400,
            "Invalid volume: Volume status must be available or error or error_restoring or "
            "error_extending or error_managing and must not be migrating, attached, belong to a "
            "group, have snapshots, awaiting a transfer, or be disassociated from snapshots after "
            "volume transfer.",
        )
    return 202, None


@SERVICE.route("GET", "/v3/volumes/*/metadata")
@SERVICE.route("POST", "/v3/volumes/*/metadata")
@SERVICE.route("PUT", "/v3/volumes/*/metadata")
def _metadata(call: Call, id_: str) -> Answer:
    volume = require(call, VOLUMES, id_)
    if call.method != "GET":
        check = checks.record({"metadata": checks.METADATA}, "metadata")
        kept = volume["metadata"] if call.method == "POST" else {}
        given = checks.checked(check, call.json())["metadata"]
        save(call.world, VOLUMES, volume, metadata=kept | given)
    return 200, {"metadata": volume["metadata"]}


@SERVICE.route("DELETE", "/v3/volumes/*/metadata/*")
def _delete_metadata(call: Call, id_: str, key: str) -> Answer:
    volume = require(call, VOLUMES, id_)
    if volume["metadata"].pop(key, None) is None:
        raise Fault(404, f"Volume {id_} has no metadata with key {key}.")
    save(call.world, VOLUMES, volume)
    return 200, None


@SERVICE.route("GET", "/v3/messages")
def _messages(call: Call) -> Answer:
    # Messages explain work that failed after it was accepted. The sandbox leaves none.
    return 200, {"messages": []}
