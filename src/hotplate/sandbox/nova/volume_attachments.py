"""Attaching volumes to a running server, and detaching them."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.cinder import attachments
from hotplate.sandbox.cinder.service import require
from hotplate.sandbox.cinder.service import save as save_volume
from hotplate.sandbox.cinder.tables import VOLUMES
from hotplate.sandbox.nova import disks, state
from hotplate.sandbox.nova.service import SERVICE, needs_admin, since
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World, step

_PATH = "/v2.1/servers/*/os-volume_attachments"
_STATES = ("active", "paused", "stopped", "resized", "soft-delete", "shelved_offloaded")
_DEVICE = checks.optional(checks.text(pattern="/dev/x?[a-z]?d?[a-z]+[0-9]*"))
_LAG_S = 0.05


def _summary(call: Call, server: Doc, disk: Doc) -> Doc:
    return {
        "id": disk["volume_id"],
        "volumeId": disk["volume_id"],
        "serverId": server["id"],
        "device": disk["device"],
        **since(call, 70, tag=disk["tag"]),
        **since(call, 79, delete_on_termination=disk["delete_on_termination"]),
    }


def _view(call: Call, server: Doc, disk: Doc) -> Doc:
    view = _summary(call, server, disk)
    if call.version >= (2, 89):
        del view["id"]
    return view | since(call, 89, attachment_id=disk["attachment_id"], bdm_uuid=disk["uuid"])


def _require_disk(server: Doc, volume_id: str) -> Doc:
    attached: list[Doc] = server["disks"]
    for disk in attached:
        if disk["volume_id"] == volume_id:
            return disk
    raise Fault(404, f"Instance {server['id']} is not attached to volume {volume_id}")


@SERVICE.route("GET", _PATH)
def _list(call: Call, id_: str) -> Answer:
    server = state.require_server(call, id_)
    views = [_view(call, server, disk) for disk in server["disks"] if disk["volume_id"]]
    return 200, {"volumeAttachments": views}


@SERVICE.route("GET", f"{_PATH}/*")
def _show(call: Call, id_: str, volume_id: str) -> Answer:
    server = state.require_server(call, id_)
    return 200, {"volumeAttachment": _view(call, server, _require_disk(server, volume_id))}


@SERVICE.route("POST", _PATH)
def _attach(call: Call, id_: str) -> Answer:
    fields = {
        "volumeId": checks.uuid,
        "device": _DEVICE,
        **checks.between(call, 49, tag=disks.DEVICE_TAG),
        **checks.between(call, 79, delete_on_termination=checks.boolean),
    }
    asked = checks.body(call, "volumeAttachment", fields, "volumeId")
    server = state.require_server(call, id_)
    state.require_unlocked(call, server)
    state.require_state(server, "attach_volume", *_STATES)
    volume = require(call, VOLUMES, asked["volumeId"])
    holders = [attachment["server_id"] for attachment in volume["attachments"]]
    holders += [id_ for disk in server["disks"] if disk["volume_id"] == volume["id"]]
    if id_ in holders or (holders and not volume["multiattach"]):
        raise Fault(
            400,
            f"Invalid volume: volume {volume['id']} is already attached to instances: "
            + " ".join(sorted(set(holders))),
        )
    disk = disks.hold(call, server, volume, asked | {"device_name": asked.get("device")})
    state.record_action(call, server, "attach_volume")
    state.save(call.world, server, disks=[*server["disks"], disk])
    call.world.later(state.TASK_S, attach_disk, disk["attachment_id"], disk["device"])
    if call.version >= (2, 101):
        return 202, None
    return 200, {"volumeAttachment": _summary(call, server, disk)}


@step
def attach_disk(world: World, attachment_id: str, device: str) -> None:
    attachments.complete(world, attachment_id, device)


@SERVICE.route("PUT", f"{_PATH}/*")
def _update(call: Call, id_: str, volume_id: str) -> Answer:
    fields = {
        "volumeId": checks.uuid,
        **checks.between(call, 85, delete_on_termination=checks.boolean),
    }
    asked = checks.body(call, "volumeAttachment", fields, "volumeId")
    server = state.require_server(call, id_)
    disk = _require_disk(server, volume_id)
    if asked.pop("volumeId") != volume_id or call.version < (2, 85):
        needs_admin(call, "os-volumes-attachments:swap")
        raise Fault(501, "The sandbox does not simulate swapping volumes.")
    disk.update(asked)
    state.save(call.world, server)
    return 202, None


@SERVICE.route("DELETE", f"{_PATH}/*")
def _detach(call: Call, id_: str, volume_id: str) -> Answer:
    server, volume = state.require_server(call, id_), require(call, VOLUMES, volume_id)
    disk = _require_disk(server, volume_id)
    if disk["root"]:
        raise Fault(400, "Cannot detach a root device volume")
    state.require_unlocked(call, server)
    state.require_state(server, "detach_volume", *_STATES)
    if volume["status"] != "in-use":
        raise Fault(
            400,
            "Invalid volume: Invalid input received: Invalid volume: Unable to detach volume. "
            "Volume status must be 'in-use' and attach_status must be 'attached' to detach.",
        )
    save_volume(call.world, VOLUMES, volume, status="detaching")
    state.record_action(call, server, "detach_volume")
    state.save(call.world, server)
    call.world.later(state.TASK_S, detach_disk, id_, disk["attachment_id"])
    return 202, None


@step
def detach_disk(world: World, id_: str, attachment_id: str) -> None:
    attachments.release(world, attachment_id)
    world.later(_LAG_S, forget_disk, id_, attachment_id)  # Cinder knows before Nova does.


@step
def forget_disk(world: World, id_: str, attachment_id: str) -> None:
    if server := world.store.get(state.SERVERS, id_):
        left = [disk for disk in server["disks"] if disk["attachment_id"] != attachment_id]
        state.save(world, server, disks=left)
