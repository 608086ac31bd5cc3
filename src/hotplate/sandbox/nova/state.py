"""A server's state, and the tasks that change it.

A server has one task at a time. Each task takes a new *turn*, and a step that was booked in an
earlier turn does nothing: that is how a deletion overtakes a resize.
"""

from __future__ import annotations

from collections.abc import Callable

from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Call, Fault
from hotplate.sandbox.world import World, step

SERVERS = Table("server", ("tags", "project_id", "group_id", "_placed", "_starting"))
GONE_SERVERS = Table("gone server", ("project_id",))
GROUPS = Table("server group", ("project_id",))

HOSTS = ("compute1", "compute2")
TASK_S = 0.2
SETTLED = ("active", "stopped", "paused", "suspended")

_STATUSES = {
    "building": "BUILD",
    "stopped": "SHUTOFF",
    "resized": "VERIFY_RESIZE",
    "soft-delete": "SOFT_DELETED",
}
_TASK_STATUSES = {
    "rebuilding": "REBUILD",
    "resize_prep": "RESIZE",
    "resize_reverting": "REVERT_RESIZE",
    "rebooting": "REBOOT",
}


def status(server: Doc) -> str:
    state: str = server["vm_state"]
    return _TASK_STATUSES.get(server["task_state"]) or _STATUSES.get(state) or state.upper()


def require_server(call: Call, id_: str) -> Doc:
    server = call.store.get(SERVERS, id_)
    if server is None or not call.owns(server):
        raise Fault(404, f"Instance {id_} could not be found.")
    return server


def require_unlocked(call: Call, server: Doc) -> None:
    if server["locked"] and not call.account.admin:
        raise Fault(409, f"Instance {server['id']} is locked")


def require_state(server: Doc, verb: str, *states: str, idle: bool = True) -> None:
    refusal = f"Cannot '{verb}' instance {server['id']} while it is in"
    if server["vm_state"] not in states:
        raise Fault(409, f"{refusal} vm_state {server['vm_state']}")
    if idle and server["task_state"]:
        raise Fault(409, f"{refusal} task_state {server['task_state']}")


def save(world: World, server: Doc, **changes: object) -> Doc:
    server.update(changes, updated=world.stamp())
    server["_placed"] = f"{server['group_id']}/{server['host']}" if server["group_id"] else None
    return world.store.put(SERVERS, server)


def record_action(call: Call, server: Doc, action: str) -> None:
    entry = {
        "action": action,
        "instance_uuid": server["id"],
        "request_id": call.reply_headers["x-openstack-request-id"],
        "user_id": call.account.user_id,
        "project_id": call.account.project_id,
        "start_time": call.world.stamp(".000000"),
        "message": None,
    }
    server["actions"].insert(0, entry)


def begin(
    world: World,
    server: Doc,
    task: str | None,
    then: Callable[..., None],
    *args: object,
    seconds: float = TASK_S,
    unscaled_s: float = 0,
) -> None:
    """Start a task, and book the step `then(world, id, turn, *args)` to go on with it."""
    save(world, server, task_state=task, turn=server["turn"] + 1)
    world.later(seconds, then, server["id"], server["turn"], *args, unscaled_s=unscaled_s)


def in_turn(world: World, id_: str, turn: int) -> Doc | None:
    server = world.store.get(SERVERS, id_)
    return server if server and server["turn"] == turn else None


@step
def finish_task(world: World, id_: str, turn: int, outcome: Doc) -> None:
    if server := in_turn(world, id_, turn):
        save(world, server, task_state=None, **outcome)


def fail(world: World, server: Doc, message: str) -> None:
    server["actions"][0]["message"] = "Error"
    fault = {"code": 500, "created": world.stamp(), "message": message}
    save(world, server, vm_state="error", task_state=None, fault=fault)


def requested_delay_s(server: Doc) -> float:
    """Return how much longer the metadata asks a build or a rebuild to take."""
    try:
        return max(0.0, min(float(server["metadata"].get("lab_build_seconds", 0)), 1e9))
    except ValueError:
        return 0
