"""`POST /servers/{id}/action`, and remote consoles."""

from __future__ import annotations

import json
from collections.abc import Callable

from hotplate.sandbox import checks, glance
from hotplate.sandbox.cinder.service import save as save_volume
from hotplate.sandbox.cinder.tables import VOLUMES
from hotplate.sandbox.cinder.volumes import image_fields
from hotplate.sandbox.nova import boot, deletion, disks, state
from hotplate.sandbox.nova.flavors import require_flavor
from hotplate.sandbox.nova.groups import fits_a_host
from hotplate.sandbox.nova.labels import check_metadata_size
from hotplate.sandbox.nova.servers import editable_fields, view
from hotplate.sandbox.nova.service import SERVICE, needs_version, since
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World, step

Action = Callable[[Call, Doc], Answer]

_LONG_TASK_S = 0.4


@SERVICE.route("POST", "/v2.1/servers/*/action")
def _act(call: Call, id_: str) -> Answer:
    name = next(iter(call.json()), "")
    if name not in _ACTIONS:
        raise Fault(400, f"There is no such action: {name}")
    return _ACTIONS[name](call, state.require_server(call, id_))


def _admit(call: Call, server: Doc, verb: str, *states: str) -> None:
    state.require_unlocked(call, server)
    state.require_state(server, verb, *states)
    state.record_action(call, server, verb)


def _switch(verb: str, task: str, outcome: str, *states: str) -> Action:
    def act(call: Call, server: Doc) -> Answer:
        _admit(call, server, verb, *states)
        state.begin(call.world, server, task, state.finish_task, {"vm_state": outcome})
        return 202, None

    return act


def _resize(call: Call, server: Doc) -> Answer:
    fields = {"flavorRef": str, "OS-DCF:diskConfig": checks.one_of("AUTO", "MANUAL")}
    asked = checks.body(call, "resize", fields, "flavorRef")
    _admit(call, server, "resize", "active", "stopped")
    flavor = require_flavor(call, asked.pop("flavorRef"), 400)
    if flavor["id"] == server["flavor"]["id"]:
        raise Fault(400, "When resizing, instances must change flavor!")
    server.update(asked)
    state.begin(call.world, server, "resize_prep", finish_resize, flavor, seconds=_LONG_TASK_S)
    return 202, None


@step
def finish_resize(world: World, id_: str, turn: int, flavor: Doc) -> None:
    if server := state.in_turn(world, id_, turn):
        if fits_a_host(flavor):
            before = {"flavor": server["flavor"], "vm_state": server["vm_state"]}
            server.update(flavor=flavor, vm_state="resized", before_resize=before)
        else:
            next(x for x in server["actions"] if x["action"] == "resize")["message"] = "Error"
        state.save(world, server, task_state=None)


def _end_resize(call: Call, server: Doc, verb: str) -> Doc:
    _admit(call, server, verb, "resized")
    if "before_resize" not in server:
        raise Fault(400, "Instance has not been resized.")
    return dict(server.pop("before_resize"))


def _confirm_resize(call: Call, server: Doc) -> Answer:
    outcome = {"vm_state": _end_resize(call, server, "confirmResize")["vm_state"]}
    state.begin(call.world, server, None, state.finish_task, outcome)
    return 204, None


def _revert_resize(call: Call, server: Doc) -> Answer:
    before = _end_resize(call, server, "revertResize")
    state.begin(call.world, server, "resize_reverting", state.finish_task, before)
    return 202, None


def _rebuild(call: Call, server: Doc) -> Answer:
    fields = {
        **editable_fields(call),
        "imageRef": checks.uuid,
        "adminPass": checks.text(65535),
        "metadata": checks.METADATA,
        "preserve_ephemeral": checks.boolean,
        **checks.between(call, 0, 56, personality=boot.PERSONALITY),
        **checks.between(call, 54, key_name=checks.optional(checks.text(least=1))),
        **checks.between(call, 57, user_data=checks.optional(boot.encoded)),
    }
    asked = checks.body(call, "rebuild", fields, "imageRef")
    _admit(call, server, "rebuild", "active", "stopped", "error")
    if not server["launched_at"]:
        raise Fault(
            409, f"Cannot 'rebuild' instance {server['id']} while it is in launched_at None"
        )
    image = boot.require_image(call, asked["imageRef"], "Cannot find image for rebuild")
    boot.require_keypair(call, asked.get("key_name"))
    server["_starting"] = "yes"
    check_metadata_size(asked.get("metadata", {}))
    if root := disks.root_disk(server):
        _reimage(call, call.store.require(VOLUMES, root["volume_id"]), image)
    else:
        server["image_id"] = image["id"]
    server.update({name: value for name, value in asked.items() if name in server})
    wait = {"seconds": _LONG_TASK_S, "unscaled_s": state.requested_delay_s(server)}
    state.begin(call.world, server, "rebuilding", finish_rebuild, **wait)
    password = asked.get("adminPass", call.world.new_hex()[:12])
    extras = {"adminPass": password, **since(call, 57, user_data=server["user_data"])}
    return 202, {"server": view(call, server) | extras}


def _reimage(call: Call, volume: Doc, image: Doc) -> None:
    if call.version >= (2, 93):
        save_volume(call.world, VOLUMES, volume, **image_fields(image))
    elif (volume["_image"] or {}).get("image_id") != image["id"]:
        raise Fault(
            400,
            f"Image {image['id']} is unacceptable: Unable to rebuild with a different image for "
            "a volume-backed server.",
        )


@step
def finish_rebuild(world: World, id_: str, turn: int) -> None:
    server = state.in_turn(world, id_, turn)
    if server and "lab_fail" in server["metadata"]:
        state.fail(world, server, f"Build of instance {id_} aborted: lab_fail")
    elif server:
        outcome = "stopped" if server["vm_state"] == "stopped" else "active"
        state.save(world, server, vm_state=outcome, task_state=None)


def _change_password(call: Call, server: Doc) -> Answer:
    checks.body(call, "changePassword", {"adminPass": checks.text(65535)}, "adminPass")
    _admit(call, server, "changePassword", "active")
    state.save(call.world, server)
    return 202, None


def _create_image(call: Call, server: Doc) -> Answer:
    fields = {"name": checks.text(least=1), "metadata": checks.METADATA}
    asked = checks.body(call, "createImage", fields, "name")
    state.require_state(server, "createImage", *state.SETTLED)
    state.record_action(call, server, "createImage")
    image = glance.add_image(call.world, server["project_id"], asked["name"], visibility="private")
    if disks.root_disk(server):
        mappings = json.dumps(disks.snapshot_volumes(call, server, f"snapshot for {asked['name']}"))
        image |= {"block_device_mapping": mappings, "bdm_v2": "True", "size": 0}
        image["_snapshots"] = True
    else:
        image |= {"status": "queued", "image_type": "snapshot", "instance_uuid": server["id"]}
        state.begin(call.world, server, "image_uploading", state.finish_task, {})
        call.world.later(state.TASK_S, glance.finish_image, image["id"])
    call.store.put(glance.IMAGES, public(asked.get("metadata", {})) | image)
    state.save(call.world, server)
    if call.version >= (2, 45):
        return 202, {"image_id": image["id"]}
    call.reply_headers["location"] = f"{call.origin}/image/images/{image['id']}"
    return 202, None


def _lock(call: Call, server: Doc) -> Answer:
    reason = checks.between(call, 73, locked_reason=checks.text(least=1))
    asked = checks.checked(checks.record(reason), call.json()["lock"] or {})
    state.save(call.world, server, locked=True, **asked)
    return 202, None


def _unlock(call: Call, server: Doc) -> Answer:
    state.save(call.world, server, locked=False, locked_reason=None)
    return 202, None


_ACTIONS: dict[str, Action] = {
    "resize": _resize,
    "confirmResize": _confirm_resize,
    "revertResize": _revert_resize,
    "rebuild": _rebuild,
    "changePassword": _change_password,
    "createImage": _create_image,
    "lock": _lock,
    "unlock": _unlock,
    "forceDelete": deletion.force_delete,
    "restore": deletion.restore,
    "os-stop": _switch("stop", "powering-off", "stopped", "active", "error"),
    "os-start": _switch("start", "powering-on", "active", "stopped"),
    "reboot": _switch("reboot", "rebooting", "active", "error", *state.SETTLED),
    "pause": _switch("pause", "pausing", "paused", "active"),
    "unpause": _switch("unpause", "unpausing", "active", "paused"),
    "suspend": _switch("suspend", "suspending", "suspended", "active"),
    "resume": _switch("resume", "resuming", "active", "suspended"),
    "shelve": _switch("shelve", "shelving", "shelved_offloaded", *state.SETTLED),
    "unshelve": _switch("unshelve", "unshelving", "active", "shelved_offloaded"),
}


@SERVICE.route("POST", "/v2.1/servers/*/remote-consoles")
def _console(call: Call, id_: str) -> Answer:
    needs_version(call, 6)
    fields = dict.fromkeys(("protocol", "type"), checks.text())
    asked = checks.body(call, "remote_console", fields, "protocol", "type")
    if not state.require_server(call, id_)["host"]:
        raise Fault(409, f"Instance {id_} is not ready")
    if (asked["protocol"], asked["type"]) != ("vnc", "novnc"):
        raise Fault(400, f"Unavailable console type {asked['type']}.")
    url = f"{call.origin}/vnc_auto.html?path=%3Ftoken%3D{call.world.new_id()}"
    return 200, {"remote_console": asked | {"url": url}}
