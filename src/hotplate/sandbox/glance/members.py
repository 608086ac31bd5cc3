"""The projects that an image is shared with."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.glance.images import IMAGES, SERVICE, require_image, require_own
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault


def _members(image: Doc) -> Doc:
    """Return each one's status, by its project's id."""
    if image["visibility"] != "shared":
        raise Fault(403, "Only shared images have members.")
    members: Doc = image.setdefault("_members", {})
    return members


def _view(image: Doc, member: str) -> Doc:
    return {"image_id": image["id"], "member_id": member, "status": image["_members"][member]}


@SERVICE.route("GET", "/v2/images/*/members")
def _list(call: Call, image_id: str) -> Answer:
    image = require_image(call, image_id)
    is_owner = call.owns({"project_id": image["owner"]})
    shown = [one for one in _members(image) if is_owner or one == call.account.project_id]
    return 200, {"members": [_view(image, one) for one in shown]}


@SERVICE.route("POST", "/v2/images/*/members")
def _add(call: Call, image_id: str) -> Answer:
    image = require_own(call, image_id, "add_member")
    shape = checks.record({"member": checks.text(least=1)}, "member")
    member = checks.checked(shape, call.json())["member"]
    if member in _members(image):
        raise Fault(409, f"Member {member} is duplicated for image {image_id}")
    image["_members"][member] = "pending"
    return 200, _view(call.store.put(IMAGES, image), member)


def _require_member(image: Doc, member: str) -> None:
    if member not in _members(image):
        raise Fault(404, f"{member} not found in the member list of the image {image['id']}.")


@SERVICE.route("PUT", "/v2/images/*/members/*")
def _answer(call: Call, image_id: str, member: str) -> Answer:
    image = require_image(call, image_id)
    _require_member(image, member)
    if not call.owns({"project_id": member}):
        raise Fault(403, "You are not authorized to complete modify_member action.")
    shape = checks.record({"status": checks.one_of("pending", "accepted", "rejected")}, "status")
    image["_members"][member] = checks.checked(shape, call.json())["status"]
    return 200, _view(call.store.put(IMAGES, image), member)


@SERVICE.route("DELETE", "/v2/images/*/members/*")
def _remove(call: Call, image_id: str, member: str) -> Answer:
    image = require_own(call, image_id, "delete_member")
    _require_member(image, member)
    del image["_members"][member]
    call.store.put(IMAGES, image)
    return 204, None
