"""The volumes that go with a deleted server, and that no resource of the stack stands for."""

from __future__ import annotations

from hotplate.resources.cinder import volume_state
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import Body, ServerHandle, volumes_of
from hotplate.sdk import Context, Observation, State


async def take_stock(server: ServerHandle, props: ServerProperties, current: Body) -> None:
    """Note them before the server goes, as nothing leads to them afterwards."""
    context, given = server.context, [disk.volume_id for disk in props.disks()]
    never_ran = current.get("OS-SRV-USG:launched_at", "unknown") is None
    going = {}  # By id, whether it is left to us to delete it.
    for volume in volumes_of(current):
        if context.stack_needs(volume["id"]) or context.stack_keeps(volume["id"]):
            continue
        if volume.get("delete_on_termination"):
            going[volume["id"]] = False
        elif never_ran and volume["id"] not in given:
            going[volume["id"]] = True  # Nova made it for the build, and no guest wrote to it.
    if going != context.memo.get("volumes_going", {}):
        context.memo["volumes_going"] = going
        await context.save()


async def see_off(context: Context) -> None:
    """Call this once the server is gone."""
    for volume_id, is_unused in context.memo.get("volumes_going", {}).items():
        volume = await _at_rest(context, volume_id)
        if volume and is_unused and volume["status"] in ("available", "error"):
            context.note(
                f"Deleting volume {volume_id}, which Nova made for a server that never ran."
            )
            await context.cloud.cinder.delete("volumes", volume_id)
            volume = await _at_rest(context, volume_id)
        if volume:
            context.note(
                f"Volume {volume_id} did not go with the server, and stays in the cloud with the "
                f"status {volume['status']}. It may have snapshots."
            )


async def _at_rest(context: Context, volume_id: str) -> Body | None:
    async def look() -> Observation:
        found = await volume_state.observe(context.cloud, volume_id)
        return found if found.state is State.PENDING else Observation.ready(found.body)

    return (await context.until(f"volume {volume_id} to go with the server", look)).body or None
