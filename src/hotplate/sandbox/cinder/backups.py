"""Volume backups, and restoring them."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.cinder.service import SERVICE, links, list_rows, new_row, require, since
from hotplate.sandbox.cinder.tables import BACKUPS, VOLUMES, begin
from hotplate.sandbox.cinder.volumes import create_volume
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import ZONE

_BRIEF = {"id", "name", "links"}
_TEXT = checks.optional(checks.text())
_NO_SERVICE = {"status": "error", "fail_reason": "Service not found for creating backup."}


def _view(call: Call, backup: Doc) -> Doc:
    view = public(backup) | {
        "links": links(call, f"backups/{backup['id']}"),
        "object_count": 0,
        "availability_zone": ZONE,
        "fail_reason": backup.get("fail_reason"),
        "is_incremental": False,
        "has_dependent_backups": False,
        "snapshot_id": None,
        "data_timestamp": backup["created_at"],
    }
    del view["project_id"], view["user_id"], view["metadata"]
    return view | since(call, 43, metadata=backup["metadata"])


@SERVICE.route("POST", "/v3/backups")
def _create(call: Call) -> Answer:
    fields = {
        **dict.fromkeys(("name", "description", "container"), _TEXT),
        "volume_id": checks.uuid,
        "force": checks.boolean,
        "incremental": checks.one_of(False),
        "snapshot_id": checks.one_of(None),
        **checks.between(call, 43, metadata=checks.optional(checks.METADATA)),
    }
    asked = checks.body(call, "backup", fields, "volume_id")
    volume = require(call, VOLUMES, asked["volume_id"])
    if (status := volume["status"]) not in ("available", "in-use"):
        raise Fault(
            400,
            "Invalid volume: Volume to be backed up must be available or in-use, but the current "
            f'status is "{status}".',
        )
    if status == "in-use" and not asked.get("force"):
        raise Fault(400, "Invalid volume: Backing up an in-use volume must use the force flag.")
    backup = new_row(call, asked) | {"container": asked.get("container") or "volumebackups"}
    backup |= {"volume_id": volume["id"], "size": volume["size"], "_image": volume["_image"]}
    backup["_labels"] = {name: volume[name] for name in ("name", "description", "metadata")}
    outcome = {"status": "available"} if call.world.settings.backups else _NO_SERVICE
    begin(call.world, VOLUMES, volume, "backing-up", status=status)
    view = _view(call, begin(call.world, BACKUPS, backup, "creating", **outcome))
    return 202, {"backup": {name: view[name] for name in view if name in _BRIEF}}


@SERVICE.route("GET", "/v3/backups")
@SERVICE.route("GET", "/v3/backups/detail")
def _list(call: Call) -> Answer:
    return list_rows(call, BACKUPS, {"name", "status", "volume_id"}, _view, _BRIEF)


@SERVICE.route("GET", "/v3/backups/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"backup": _view(call, require(call, BACKUPS, id_))}


def _require_workable(call: Call, id_: str, *statuses: str) -> Doc:
    backup = require(call, BACKUPS, id_)
    if backup["status"] not in statuses:
        raise Fault(400, f"Invalid backup: Backup status must be {' or '.join(statuses)}")
    if not call.world.settings.backups:
        raise Fault(404, "Service cinder-backup could not be found.")
    return backup


@SERVICE.route("DELETE", "/v3/backups/*")
def _delete(call: Call, id_: str) -> Answer:
    begin(call.world, BACKUPS, _require_workable(call, id_, "available", "error"), "deleting")
    return 202, None


@SERVICE.route("POST", "/v3/backups/*/restore")
def _restore(call: Call, id_: str) -> Answer:
    asked = checks.body(call, "restore", {"volume_id": checks.optional(checks.uuid), "name": _TEXT})
    backup = _require_workable(call, id_, "available")
    if asked.get("volume_id"):
        volume = require(call, VOLUMES, asked["volume_id"])
        if volume["status"] != "available":
            raise Fault(400, "Invalid volume: Volume to be restored to must be available")
        if volume["size"] < backup["size"]:
            raise Fault(
                400,
                f"Invalid volume: volume size {volume['size']} is too small to restore backup of "
                f"size {backup['size']}.",
            )
    else:
        name = asked.get("name") or f"restore_backup_{id_}"
        volume = create_volume(call, {"size": backup["size"], "name": name})
    content = {"_image": backup["_image"], "bootable": bool(backup["_image"])}
    if asked.get("volume_id"):
        content |= backup.get("_labels", {})
    begin(call.world, VOLUMES, volume, "restoring-backup", status="available", **content)
    begin(call.world, BACKUPS, backup, "restoring", status="available")
    restore = {"backup_id": id_, "volume_id": volume["id"], "volume_name": volume["name"]}
    return 202, {"restore": restore}
