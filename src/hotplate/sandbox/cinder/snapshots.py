"""Volume snapshots."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.cinder.service import SERVICE, list_rows, new_row, require, save, since
from hotplate.sandbox.cinder.tables import SNAPSHOTS, VOLUMES, begin
from hotplate.sandbox.cinder.volumes import NAMING
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Answer, Call, Fault

_BRIEF = {
    *("id", "name", "description", "status", "size", "volume_id"),
    *("metadata", "created_at", "updated_at"),
}


def _view(call: Call, snapshot: Doc) -> Doc:
    view = public(snapshot)
    view |= {
        "os-extended-snapshot-attributes:project_id": view.pop("project_id"),
        "os-extended-snapshot-attributes:progress": "0%"
        if view["status"] == "creating"
        else "100%",
    }
    view |= since(call, 14, group_snapshot_id=None) | since(call, 41, user_id=view.pop("user_id"))
    return view | since(call, 65, consumes_quota=True)


def take_snapshot(call: Call, volume: Doc, asked: Doc) -> Doc:
    snapshot = new_row(call, asked) | {"volume_id": volume["id"], "size": volume["size"]}
    snapshot |= {"_image": volume["_image"], "_volume_type_id": volume["volume_type_id"]}
    return begin(call.world, SNAPSHOTS, snapshot, "creating", status="available")


@SERVICE.route("POST", "/v3/snapshots")
def _create(call: Call) -> Answer:
    fields = NAMING | {
        "volume_id": checks.text(),
        "force": checks.boolean,
        "metadata": checks.optional(checks.METADATA),
    }
    asked = checks.body(call, "snapshot", fields, "volume_id")
    volume = require(call, VOLUMES, asked["volume_id"])
    forced = asked.get("force") or call.version >= (3, 66)
    if volume["status"] != "available" and not (forced and volume["status"] == "in-use"):
        raise Fault(
            400,
            f"Invalid volume: Volume {volume['id']} status must be available, "
            f"but current status is: {volume['status']}.",
        )
    return 202, {"snapshot": _view(call, take_snapshot(call, volume, asked))}


@SERVICE.route("GET", "/v3/snapshots")
@SERVICE.route("GET", "/v3/snapshots/detail")
def _list(call: Call) -> Answer:
    return list_rows(call, SNAPSHOTS, {"name", "status", "volume_id", "metadata"}, _view, _BRIEF)


@SERVICE.route("GET", "/v3/snapshots/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"snapshot": _view(call, require(call, SNAPSHOTS, id_))}


@SERVICE.route("PUT", "/v3/snapshots/*")
def _update(call: Call, snapshot_id: str) -> Answer:
    snapshot = require(call, SNAPSHOTS, snapshot_id) | checks.body(call, "snapshot", NAMING)
    shown = _view(call, save(call.world, SNAPSHOTS, snapshot))
    return 200, {"snapshot": {key: shown[key] for key in shown if key in _BRIEF}}


@SERVICE.route("POST", "/v3/snapshots/*/metadata")
def _add_metadata(call: Call, id_: str) -> Answer:
    snapshot = require(call, SNAPSHOTS, id_)
    check = checks.record({"metadata": checks.METADATA}, "metadata")
    given = checks.checked(check, call.json())["metadata"]
    save(call.world, SNAPSHOTS, snapshot, metadata=snapshot["metadata"] | given)
    return 200, {"metadata": snapshot["metadata"]}


@SERVICE.route("DELETE", "/v3/snapshots/*")
def _delete(call: Call, id_: str) -> Answer:
    snapshot = require(call, SNAPSHOTS, id_)
    if snapshot["status"] != "available":
        raise Fault(
            400,
            "Invalid snapshot: Snapshot status must be available or error and must not be part "
            "of a group.",
        )
    begin(call.world, SNAPSHOTS, snapshot, "deleting")
    return 202, None
