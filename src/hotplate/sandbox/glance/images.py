"""Listing, showing and deleting images. They hold no data."""

from __future__ import annotations

import hashlib
from http import HTTPStatus

from hotplate.sandbox.store import Doc, Table, public
from hotplate.sandbox.web import Answer, Call, Fault, Service
from hotplate.sandbox.world import STATE, World, step

IMAGES = Table("image", ("name",))
_NOT_FILTERS = ("limit", "marker", "sort", "sort_key", "sort_dir", "member_status", "tag")


def _error_body(fault: Fault) -> Doc:
    title = HTTPStatus(fault.status).phrase
    return {"message": fault.message, "code": f"{fault.status} {title}", "title": title}


SERVICE = Service("/image", _error_body)


def contents(seed: str) -> Doc:
    """Return the fields that an image gets with its data."""
    return {
        "size": 1 << 20,
        "virtual_size": 1 << 20,
        "checksum": hashlib.md5(seed.encode(), usedforsecurity=False).hexdigest(),
        "os_hash_algo": "sha512",
        "os_hash_value": hashlib.sha512(seed.encode()).hexdigest(),
        "stores": "file",
    }


def add_image(world: World, owner: str, name: str, **fields: object) -> Doc:
    image: Doc = {
        "id": world.new_id(),
        "name": name,
        "disk_format": "raw",
        "container_format": "bare",
        "visibility": "public",
        "status": "active",
        "protected": False,
        "min_ram": 0,
        "min_disk": 0,
        "owner": owner,
        "os_hidden": False,
        "created_at": world.stamp(),
        "updated_at": world.stamp(),
        "tags": [],
        **contents(name),
    }
    return world.store.put(IMAGES, image | fields)


@step
def finish_image(world: World, image_id: str) -> None:
    if image := world.store.get(IMAGES, image_id):
        world.store.put(IMAGES, image | {"status": "active", "updated_at": world.stamp()})


def find_image(call: Call, image_id: str) -> Doc | None:
    image = call.store.get(IMAGES, image_id)
    return image if image and visible(call, image) else None


def visible(call: Call, image: Doc) -> bool:
    is_open = image["visibility"] in ("public", "community")
    return is_open or call.owns({"project_id": image["owner"]}) or bool(_membership(call, image))


def _membership(call: Call, image: Doc) -> str | None:
    members: Doc = image.get("_members", {}) if image["visibility"] == "shared" else {}
    return members.get(call.account.project_id)


def _is_listed(call: Call, image: Doc) -> bool:
    if image["visibility"] == "community" and image["owner"] != call.account.project_id:
        return call.param("visibility") in ("community", "all")
    is_own = image["visibility"] != "shared" or call.owns({"project_id": image["owner"]})
    return visible(call, image) and (is_own or _membership(call, image) == "accepted")


def view(image: Doc) -> Doc:
    path = f"/v2/images/{image['id']}"
    return public(image) | {"self": path, "file": f"{path}/file", "schema": "/v2/schemas/image"}


@SERVICE.route("GET", "", anonymous=True)
@SERVICE.route("GET", "/versions", anonymous=True)
def _versions(call: Call) -> Answer:
    links = [{"rel": "self", "href": f"{call.origin}/image/v2/"}]
    return 300, {"versions": [{"id": "v2.18", "status": "CURRENT", "links": links}]}


def _matches(call: Call, image: Doc) -> bool:
    for name in call.query.keys() - _NOT_FILTERS:
        wanted, value = call.query[name][-1], image.get(name)
        choices = wanted[3:].split(",") if wanted.startswith("in:") else [wanted]
        if isinstance(value, bool):
            value, choices = str(value).lower(), [wanted.lower()]
        if str(value) not in choices and (name, wanted) != ("visibility", "all"):
            return False
    return set(call.query.get("tag", ())) <= set(image["tags"])


@SERVICE.route("GET", "/v2/images")
def _list(call: Call) -> Answer:
    marker, name = call.param("marker"), call.param("name")
    after = call.store.position(IMAGES, marker) if marker else None
    if marker and after is None:
        raise Fault(400, "marker not found")
    where = ("name", [name]) if name and not name.startswith("in:") else None
    found = call.store.scan(IMAGES, where, after=after, newest_first=True)
    wanted = (image for image in found if _is_listed(call, image) and _matches(call, image))
    images, next_url = call.page(wanted, 1000 if call.param("limit") else 25)
    body = {"images": [*map(view, images)], "first": "/v2/images", "schema": "/v2/schemas/images"}
    if next_url:
        body["next"] = next_url.removeprefix(f"{call.origin}/image")
    return 200, body


def require_image(call: Call, image_id: str) -> Doc:
    image = find_image(call, image_id)
    if image is None:
        raise Fault(404, f"No image found with ID {image_id}")
    return image


def require_own(call: Call, image_id: str, action: str) -> Doc:
    image = require_image(call, image_id)
    if not call.owns({"project_id": image["owner"]}):
        raise Fault(403, f"You are not authorized to complete {action} action.")
    return image


def was_used(call: Call, image_id: str) -> bool:
    """Glance keeps the row of a deleted image, and so its id."""
    return call.store.get(STATE, f"deleted image {image_id}") is not None


@SERVICE.route("GET", "/v2/images/*")
def _show(call: Call, image_id: str) -> Answer:
    return 200, view(require_image(call, image_id))


@SERVICE.route("DELETE", "/v2/images/*")
def _delete(call: Call, image_id: str) -> Answer:
    if require_own(call, image_id, "delete_image")["protected"]:
        raise Fault(403, f"Image {image_id} is protected and cannot be deleted.")
    call.store.delete(IMAGES, image_id)
    call.store.put(STATE, {"id": f"deleted image {image_id}"})
    return 204, None
