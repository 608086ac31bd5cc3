"""Cinder's side of attaching a volume, which Nova drives."""

from __future__ import annotations

from hotplate.sandbox.cinder.service import SERVICE, save
from hotplate.sandbox.cinder.tables import VOLUMES
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World


def reserve(world: World, volume: Doc, server_id: str) -> str:
    """Hold a volume for a server, and return the id of the attachment."""
    shareable = volume["multiattach"] and volume["status"] in ("in-use", "reserved")
    if volume["status"] != "available" and not shareable:
        raise Fault(
            400,
            f"Invalid volume: Invalid input received: Invalid volume: Volume {volume['id']} status "
            "must be available or downloading to reserve, but the current status is "
            f"{volume['status']}.",
        )
    id_ = world.new_id()
    held = {"attachment_id": id_, "server_id": server_id, "device": None, "attached_at": None}
    _save(world, volume, [*volume["attachments"], held], "reserved")
    return id_


def complete(world: World, attachment_id: str, device: str) -> None:
    if volume := world.store.first(VOLUMES, "_attachment_ids", attachment_id):
        for attachment in volume["attachments"]:
            if attachment["attachment_id"] == attachment_id:
                attachment.update(device=device, attached_at=world.stamp(".000000"))
        _save(world, volume, volume["attachments"], "in-use")


def release(world: World, attachment_id: str | None) -> None:
    if volume := world.store.first(VOLUMES, "_attachment_ids", attachment_id or ""):
        left = [x for x in volume["attachments"] if x["attachment_id"] != attachment_id]
        in_use = any(attachment["attached_at"] for attachment in left)
        _save(world, volume, left, "in-use" if in_use else "reserved" if left else "available")


def _save(world: World, volume: Doc, attachments: list[Doc], status: str) -> None:
    ids = [attachment["attachment_id"] for attachment in attachments]
    save(world, VOLUMES, volume, attachments=attachments, _attachment_ids=ids, status=status)


@SERVICE.route("DELETE", "/v3/attachments/*")
def _delete(call: Call, id_: str) -> Answer:
    volume = call.store.first(VOLUMES, "_attachment_ids", id_)
    if volume is None or not call.owns(volume):
        raise Fault(
            404, f"Volume attachment could not be found with filter: attachment_id = {id_}."
        )
    server_id = next(x["server_id"] for x in volume["attachments"] if x["attachment_id"] == id_)
    raise Fault(
        409,
        f"ConflictNovaUsingAttachment: Detach volume from instance {server_id} using the "
        "Compute API",
    )
