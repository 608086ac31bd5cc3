"""Suspending, resuming, stopping and starting a server."""

from __future__ import annotations

from typing import NamedTuple

from hotplate.resources.common.servers import task_of
from hotplate.resources.nova.server_state import ServerHandle, require_status
from hotplate.sdk import ResourceError

_NOT_RUNNING = ("PAUSED", "SHELVED", "SHELVED_OFFLOADED", "SHUTOFF")


class _Switch(NamedTuple):
    verb: str
    action: str
    task: str
    before: str
    after: str


_SUSPEND = _Switch("suspend", "suspend", "suspending", "ACTIVE", "SUSPENDED")
_RESUME = _Switch("resume", "resume", "resuming", "SUSPENDED", "ACTIVE")
_STOP = _Switch("stop", "os-stop", "powering-off", "ACTIVE", "SHUTOFF")
_START = _Switch("start", "os-start", "powering-on", "SHUTOFF", "ACTIVE")


async def suspend(server: ServerHandle) -> None:
    status = (await server.idle())["status"]
    if status in _NOT_RUNNING:
        server.context.note(f"The server is not running, and stays {status}.")
    else:
        await _throw(server, _SUSPEND)


async def resume(server: ServerHandle) -> None:
    """A server that somebody stopped was never suspended, and is not to be started."""
    status = (await server.idle())["status"]
    if status in (_RESUME.before, _RESUME.after):
        await _throw(server, _RESUME)
    else:
        server.context.note(f"The server is not suspended, and stays {status}.")


async def halt(server: ServerHandle) -> None:
    """Stop it for a restore. If that fails, it stays stopped until a later one succeeds."""
    if (await server.settled() or {}).get("status") == _STOP.before:
        server.context.memo["halted"] = True  # `once` stores this with its intent.
        server.context.note("Stopping the server until all of the stack's disks are restored.")
        await _throw(server, _STOP)


async def start_if_halted(server: ServerHandle) -> None:
    if server.context.memo.get("halted"):
        await _throw(server, _START)
        del server.context.memo["halted"]


async def _throw(server: ServerHandle, switch: _Switch) -> None:
    """Bring the server to the switch's status, unless it is there already."""
    current = await server.idle()
    if current["status"] == switch.after:
        return
    require_status(current, [switch.before], f"{switch.verb} it")

    async def begun() -> bool:
        now = await server.read()
        return now is None or now["status"] != switch.before or task_of(now) == switch.task

    what = f"the request to {switch.verb} server {server.id}"
    await server.context.once(what, done=begun, send=lambda: server.act(switch.action, None))
    status = (await server.idle(f"server {server.id} to {switch.verb}"))["status"]
    if status != switch.after:
        raise ResourceError(
            f"Nova gave up {what}, which is {status}. Its reason is shown to administrators."
        )
