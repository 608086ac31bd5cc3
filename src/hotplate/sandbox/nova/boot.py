"""Creating a server: the checks made at once, then the build."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable
from typing import Any

from hotplate.sandbox import checks, glance
from hotplate.sandbox.cinder.tables import WORK_S
from hotplate.sandbox.nova import aggregates, disks, networking, quotas, state
from hotplate.sandbox.nova.deletion import carry_on_deleting
from hotplate.sandbox.nova.flavors import require_flavor
from hotplate.sandbox.nova.groups import choose_host, require_group
from hotplate.sandbox.nova.keypairs import find_keypair
from hotplate.sandbox.nova.labels import TAGS, check_metadata_size
from hotplate.sandbox.nova.servers import editable_fields
from hotplate.sandbox.nova.service import SERVICE, links
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import ZONE, World, step

_HINT_KEYS = ("os:scheduler_hints", "OS-SCH-HNT:scheduler_hints")
_NO_NETWORK = "Failed to allocate the network(s), not rescheduling."


def encoded(value: Any) -> Any:
    try:
        base64.b64decode(checks.text(65535)(value).replace("\n", ""), validate=True)
    except ValueError:
        raise checks.Invalid("It is not a 'base64'") from None
    except checks.Invalid:
        raise checks.Invalid("It is too long, or not of type 'string'") from None
    return value


def _servers_hint(value: Any) -> Any:
    return (checks.list_of(checks.uuid) if isinstance(value, list) else checks.uuid)(value)


PERSONALITY = checks.list_of(checks.record({"path": checks.text(), "contents": encoded}))
_HINTS = checks.record(
    {"group": checks.uuid, "same_host": _servers_hint, "different_host": _servers_hint}, extra=True
)


def _request(call: Call) -> tuple[Doc, Doc]:
    nic = {
        "uuid": checks.uuid,
        "port": checks.optional(checks.uuid),
        "fixed_ip": checks.address,
        **checks.between(call, 42, tag=disks.DEVICE_TAG),
    }
    nics, modern = checks.list_of(checks.record(nic)), call.version >= (2, 37)
    fields = {
        **editable_fields(call),
        **disks.mapping_fields(call),
        "imageRef": lambda value: value if value == "" else checks.uuid(value),
        "flavorRef": lambda value: checks.text(least=1)(
            str(value) if type(value) is int else value
        ),
        "networks": lambda value: value if modern and value in ("auto", "none") else nics(value),
        "adminPass": checks.text(65535),
        "metadata": checks.METADATA,
        "availability_zone": checks.text(least=1),
        "config_drive": checks.boolean,
        "key_name": checks.text(least=1),
        "security_groups": checks.list_of(checks.record({"name": checks.text(least=1)}, "name")),
        "user_data": encoded,
        "return_reservation_id": checks.boolean,
        **dict.fromkeys(("min_count", "max_count"), checks.integer(1, 1)),
        **checks.between(call, 0, 56, personality=PERSONALITY),
        **checks.between(call, 52, tags=TAGS),
    }
    server = checks.record(fields, "name", "flavorRef", *["networks"] * modern)
    whole = checks.record({"server": server, **dict.fromkeys(_HINT_KEYS, _HINTS)}, "server")
    body = checks.checked(whole, call.json())
    return body["server"], body.get(_HINT_KEYS[0]) or body.get(_HINT_KEYS[1]) or {}


def require_image(call: Call, id_: str, missing: str) -> Doc:
    image = glance.find_image(call, id_)
    if image is None:
        raise Fault(400, missing)
    if image["status"] != "active":
        raise Fault(400, f"Image {id_} is not active.")
    return image


def require_keypair(call: Call, name: str | None) -> None:
    if name and not find_keypair(call, name):
        raise Fault(400, "Invalid key_name provided.")


def _nics(call: Call, asked: Any) -> list[Doc]:
    if asked == "none":
        return []
    nics: list[Doc] = asked if isinstance(asked, list) and asked else networking.default_nics(call)
    if asked == "auto" and not nics:
        project_id = call.account.project_id
        raise Fault(400, f"Unable to automatically allocate a network for project {project_id}")
    for nic in nics:
        if nic.get("port") and "fixed_ip" in nic:
            raise Fault(
                400,
                f"Specified Fixed IP '{nic['fixed_ip']}' cannot be used with port "
                f"'{nic['port']}': the two cannot be specified together.",
            )
        if not (nic.get("port") or nic.get("uuid")):
            raise Fault(400, "Bad network format: missing 'uuid'")
        networking.check_nic(call, nic, 400)
    return nics


def _new_server(call: Call, asked: Doc, hints: Doc) -> Doc:
    hostname = re.sub(r"[^a-z0-9-]", "", re.sub("[ _.]", "-", asked["name"].lower()))[:63]
    return {
        "id": call.world.new_id(),
        "number": call.world.count("servers"),
        "project_id": call.account.project_id,
        "user_id": call.account.user_id,
        "created": call.world.stamp(),
        "name": asked["name"],
        "hostname": asked.get("hostname", hostname.strip("-")),
        "description": asked.get("description"),
        "accessIPv4": asked.get("accessIPv4", ""),
        "accessIPv6": asked.get("accessIPv6", ""),
        "OS-DCF:diskConfig": asked.get("OS-DCF:diskConfig", "MANUAL"),
        "flavor": require_flavor(call, asked["flavorRef"], 400),
        "image_id": asked.get("imageRef", ""),
        "metadata": asked.get("metadata", {}),
        "tags": sorted(set(asked.get("tags", ()))),
        "key_name": asked.get("key_name"),
        "user_data": asked.get("user_data"),
        "config_drive": asked.get("config_drive", False),
        "pinned_zone": asked.get("availability_zone"),
        "reservation_id": f"r-{call.world.new_hex()[:8]}",
        "hints": hints,
        "group_id": require_group(call, hints["group"], 400)["id"] if "group" in hints else None,
        "vm_state": "building",
        "_starting": "yes",  # Until its guest has run the user data.
        "_fails": call.world.settings.failing,
        "turn": 0,
        "locked": False,
        **dict.fromkeys(("host", "launched_at", "locked_reason", "fault")),
        "ports": [],
        "disks": [],
        "actions": [],
    }


@SERVICE.route("POST", "/v2.1/servers")
def _create(call: Call) -> Answer:
    asked, hints = _request(call)
    server = _new_server(call, asked, hints)
    if server["image_id"]:
        require_image(call, server["image_id"], "Can not find requested image")
    zone = server["pinned_zone"] or ZONE
    if not (call.world.has_zone(zone) or zone in aggregates.zones(call.world)):
        raise Fault(400, "The requested availability zone is not available")
    quotas.require_room(call, server["flavor"])
    check_metadata_size(server["metadata"])
    require_keypair(call, server["key_name"])
    groups = asked.get("security_groups") or [{"name": "default"}]
    group_ids = [networking.find_security_group(call, group["name"]) for group in groups]
    nics = _nics(call, asked.get("networks"))
    disks.plan_disks(call, server, asked)
    state.record_action(call, server, "create")
    wants = nics, group_ids, call.account.admin
    state.begin(call.world, server, "scheduling", place_server, *wants, seconds=0.1)
    if asked.get("return_reservation_id"):
        return 202, {"reservation_id": server["reservation_id"]}
    return 202, {
        "server": {
            "id": server["id"],
            "links": links(call, f"servers/{server['id']}"),
            "OS-DCF:diskConfig": server["OS-DCF:diskConfig"],
            "security_groups": groups,
            "adminPass": asked.get("adminPass", call.world.new_hex()[:12]),
        }
    }


@step
def place_server(
    world: World, id_: str, turn: int, nics: list[Doc], group_ids: list[str], admin: bool
) -> None:
    server = state.in_turn(world, id_, turn)
    if server is None:
        return
    server["host"] = choose_host(world, server)
    if server["host"] is None:
        disks.release_volumes(world, server, terminate=False)
        state.fail(world, server, "No valid host was found. There are not enough hosts available.")
        return
    try:
        for nic in nics:
            networking.plug(world, server, nic, group_ids, admin=admin)
    except Fault:
        # Nova unbinds every port that the request named, even one that another server has won.
        for nic in nics:
            if nic.get("port"):
                networking.unplug(world, server, nic["port"])
        _abort(world, server, _NO_NETWORK)
        return
    if _with_volumes(world, server, disks.make_volumes):
        state.begin(world, server, "block_device_mapping", spawn_server, seconds=WORK_S)


@step
def spawn_server(world: World, id_: str, turn: int) -> None:
    server = state.in_turn(world, id_, turn)
    if server and _with_volumes(world, server, disks.attach_volumes):
        delay_s = state.requested_delay_s(server)
        state.begin(world, server, "spawning", finish_build, unscaled_s=delay_s)


@step
def finish_build(world: World, id_: str, turn: int) -> None:
    server = state.in_turn(world, id_, turn)
    if server is None:
        return
    doomed = server["task_state"] == "deleting"
    if "lab_fail" in server["metadata"]:
        _abort(world, server, "lab_fail")
    elif server["_fails"]:
        _abort(world, server, "The hypervisor has failed.")
    else:
        launched = world.stamp(".000000")
        state.save(world, server, vm_state="active", task_state=None, launched_at=launched)
    if doomed:
        carry_on_deleting(world, server)


def _with_volumes(world: World, server: Doc, work: Callable[[World, Doc], None]) -> bool:
    try:
        work(world, server)
    except Fault as fault:
        _abort(world, server, fault.message)
        return False
    return True


def _abort(world: World, server: Doc, reason: str) -> None:
    networking.unplug_all(world, server)
    disks.release_volumes(world, server, terminate=True)
    server["host"] = None
    state.fail(world, server, f"Build of instance {server['id']} aborted: {reason}")
