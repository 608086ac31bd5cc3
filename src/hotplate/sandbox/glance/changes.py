"""Making, filling and changing images. An import only pretends: its URL is never opened."""

from __future__ import annotations

import json

from hotplate.sandbox import checks
from hotplate.sandbox.glance.images import (
    IMAGES,
    SERVICE,
    add_image,
    contents,
    require_own,
    view,
    was_used,
)
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World, step

_IMPORT_S = 0.2
_PATCH = "application/openstack-images-v2.1-json-patch"
_AMAZONS = ("ami", "ari", "aki")
_FORMATS = {
    "container_format": checks.one_of(*_AMAZONS, "bare", "ovf", "ova", "docker", "compressed"),
    "disk_format": checks.one_of(
        *_AMAZONS, "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop"
    ),
}
_FIELDS = {
    **_FORMATS,
    **dict.fromkeys(("name", "owner"), checks.text()),
    **dict.fromkeys(("min_disk", "min_ram"), checks.integer()),
    **dict.fromkeys(("protected", "os_hidden"), checks.one_of(True, False)),
    "visibility": checks.one_of("public", "private", "community", "shared"),
    "tags": lambda tags: sorted(set(checks.list_of(checks.text())(tags))),
}
_READ_ONLY = (*contents(""), "id", "status", "created_at", "updated_at", "self", "file", "schema")
_UUIDS = ("kernel_id", "ramdisk_id")


def _is_read_only(key: str) -> bool:
    return key in _READ_ONLY or key.startswith(("os_glance", "_"))


def _checked(call: Call, key: str, value: object) -> object:
    if _is_read_only(key):
        raise Fault(403, f"Attribute {key!r} is read-only.")
    if not call.account.admin:
        if (key, value) == ("visibility", "public"):
            raise Fault(403, "You are not authorized to complete publicize_image action.")
        if key == "owner" and value != call.account.project_id:
            raise Fault(403, "You are not permitted to give an image to another project.")
    other = checks.uuid if key in _UUIDS else checks.text(65535)
    return checks.checked(_FIELDS.get(key, other), value)


@SERVICE.route("POST", "/v2/images")
def _create(call: Call) -> Answer:
    asked = call.json()
    image_id = checks.checked(checks.uuid, asked.pop("id", None) or call.world.new_id())
    if call.store.get(IMAGES, image_id) or was_used(call, image_id):
        raise Fault(409, f"Image ID {image_id} already exists!")
    empty: Doc = dict.fromkeys((*contents(""), *_FORMATS, "name"))
    empty |= {"id": image_id, "status": "queued", "visibility": "shared"}
    image = add_image(call.world, call.account.project_id, "", id=image_id) | empty
    del image["stores"]
    image |= {key: _checked(call, key, value) for key, value in asked.items()}
    return 201, view(call.store.put(IMAGES, image))


@SERVICE.route("PATCH", "/v2/images/*")
def _update(call: Call, image_id: str) -> Answer:
    if call.headers.get("content-type") != _PATCH:
        raise Fault(415, f"Image PATCH expects the Content-Type {_PATCH}")
    image = require_own(call, image_id, "modify_image")
    change = {
        "op": checks.one_of("add", "replace", "remove"),
        "path": checks.text(pattern="/[^/]+"),
    }
    try:
        asked = json.loads(call.raw_body)
    except ValueError:
        raise Fault(400, "Malformed JSON in request body.") from None
    for one in checks.checked(checks.list_of(checks.record(change, *change, extra=True)), asked):
        key = one["path"][1:].replace("~1", "/").replace("~0", "~")
        if one["op"] != "add" and key not in image:
            raise Fault(409, f"Property {key} does not exist.")
        if key in _FORMATS and image["status"] != "queued":
            raise Fault(403, f"Attribute {key} can be only replaced for a queued image.")
        if one["op"] != "remove":
            image[key] = _checked(call, key, one.get("value"))
        elif key in _FIELDS or _is_read_only(key):
            raise Fault(403, f"Property {key} may not be removed.")
        else:
            del image[key]
    return 200, view(call.store.put(IMAGES, image | {"updated_at": call.world.stamp()}))


@SERVICE.route("POST", "/v2/images/*/actions/*")
def _switch(call: Call, image_id: str, action: str) -> Answer:
    if action not in ("deactivate", "reactivate"):
        raise Fault(404, "The resource could not be found.")
    image = require_own(call, image_id, action)
    if image["status"] not in ("active", "deactivated"):
        raise Fault(403, f"Not allowed to {action} image in status {image['status']!r}")
    call.store.put(
        IMAGES, image | {"status": "active" if action == "reactivate" else "deactivated"}
    )
    return 204, None


@SERVICE.route("GET", "/v2/info/import")
def _methods(call: Call) -> Answer:
    return 200, {"import-methods": {"type": "array", "value": ["web-download"]}}


@SERVICE.route("POST", "/v2/images/*/import")
def _import(call: Call, image_id: str) -> Answer:
    image = require_own(call, image_id, "import_image")
    fields = {"name": checks.one_of("web-download"), "uri": checks.text(65535)}
    uri = checks.body(call, "method", fields, *fields)["uri"]
    if not uri.lower().startswith(("http://", "https://")):
        raise Fault(400, f"URI for web-download does not pass filtering: {uri}")
    if image["status"] != "queued" or "os_glance_import_task" in image:
        raise Fault(409, f"Image with status {image['status']} cannot be target for import")
    if not all(map(image.get, _FORMATS)):
        raise Fault(409, "'container_format' and 'disk_format' need to be set before import")
    call.store.put(IMAGES, image | {"os_glance_import_task": call.world.new_id()})
    call.world.later(_IMPORT_S, begin_import, image_id, call.world.settings.failing)
    return 202, None


@step
def begin_import(world: World, image_id: str, fails: bool) -> None:
    if image := world.store.get(IMAGES, image_id):
        progress = {"os_glance_importing_to_stores": "file", "os_glance_failed_import": ""}
        world.store.put(IMAGES, image | progress | {"status": "importing"})
        world.later(_IMPORT_S, end_import, image_id, fails)


@step
def end_import(world: World, image_id: str, fails: bool) -> None:
    if image := world.store.get(IMAGES, image_id):
        del image["os_glance_import_task"]
        if fails:
            image |= {"status": "queued", "os_glance_failed_import": "file"}
        else:
            image |= {"status": "active", **contents(image_id)}
        world.store.put(IMAGES, image | {"os_glance_importing_to_stores": ""})
