"""Deleting a server: outright, softly, and by force."""

from __future__ import annotations

from hotplate.sandbox.nova import disks, networking, state
from hotplate.sandbox.nova.service import SERVICE
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call
from hotplate.sandbox.world import World, step

_GLIMPSE_S = 0.05


@SERVICE.route("DELETE", "/v2.1/servers/*")
def _delete(call: Call, id_: str) -> Answer:
    server = state.require_server(call, id_)
    state.require_unlocked(call, server)
    if _is_going(server) or server["task_state"] == "soft-deleting":
        return 204, None
    soft = call.world.settings.soft_delete and server["launched_at"]
    if soft and server["vm_state"] == "soft-delete":
        return 204, None
    state.record_action(call, server, "delete")
    if soft and server["vm_state"] in ("active", "stopped", "error"):
        outcome = {"vm_state": "soft-delete"}
        state.begin(call.world, server, "soft-deleting", state.finish_task, outcome)
    else:
        _begin(call.world, server)
    return 204, None


def force_delete(call: Call, server: Doc) -> Answer:
    state.require_unlocked(call, server)
    if server["task_state"] == "soft-deleting":
        # Each of the two deletions gives way to the other, and the server stays for good.
        state.save(call.world, server, task_state="deleting", turn=server["turn"] + 1)
    elif not _is_going(server):
        state.record_action(call, server, "delete")
        _begin(call.world, server)
    return 202, None


def restore(call: Call, server: Doc) -> Answer:
    state.require_unlocked(call, server)
    state.require_state(server, "restore", "soft-delete")
    state.record_action(call, server, "restore")
    state.begin(call.world, server, "restoring", state.finish_task, {"vm_state": "active"})
    return 202, None


def _is_going(server: Doc) -> bool:
    return bool(server["task_state"] == "deleting" or server.get("doomed"))


def _begin(world: World, server: Doc) -> None:
    server["doomed"] = True
    if server["task_state"] == "spawning":
        state.save(world, server, task_state="deleting")  # The build ends first, in its own turn.
    else:
        state.begin(world, server, "deleting", tear_down_server)


def carry_on_deleting(world: World, server: Doc) -> None:
    """Delete a server whose build has just ended. For a moment it looks as if it would stay."""
    state.begin(world, server, None, tear_down_server)


@step
def tear_down_server(world: World, id_: str, turn: int) -> None:
    # No turn counts here: nothing that was accepted meanwhile can save the server.
    server = world.store.require(state.SERVERS, id_)
    networking.unplug_all(world, server)
    disks.release_volumes(world, server, terminate=True)
    server.update(vm_state="deleted", disks=[])
    state.begin(world, server, None, forget_server, seconds=_GLIMPSE_S)


@step
def forget_server(world: World, id_: str, turn: int) -> None:
    server = world.store.require(state.SERVERS, id_)
    world.store.delete(state.SERVERS, id_)
    world.store.put(state.GONE_SERVERS, server | {"tags": [], "metadata": {}, "user_data": None})
