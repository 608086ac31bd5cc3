"""Deleting a volume. Cinder gives one answer to every obstacle, so each is looked for here."""

from __future__ import annotations

from http import HTTPStatus

from hotplate.resources.cinder import volume_state
from hotplate.resources.cinder.volume_state import Body
from hotplate.resources.common import last_copy
from hotplate.resources.common.patience import Patience
from hotplate.sdk import Cloud, CloudError, Context, Observation, ResourceError, State

_BACKUP_STATES = {
    "available": State.READY,
    "creating": State.PENDING,
    "restoring": State.READY,
    "deleting": State.FAILED,
    "error": State.FAILED,
    "error_deleting": State.FAILED,
}
_DELETABLE = ("available", "error", "error_extending", "error_managing", "error_restoring")


async def back_up(context: Context, volume_id: str) -> None:
    cinder = context.cloud.cinder
    # A backup made while a server still writes would miss the last data.
    volume = await _until_free(context, volume_id)
    if volume is None:
        context.note("No backup was made, because the volume is gone.")
        return

    async def start(label: str) -> None:
        await cinder.post("backups", body={"backup": {"volume_id": volume_id, "name": label}})

    async def look(label: str) -> Observation:
        query = {"volume_id": volume_id}
        for backup in await cinder.list("backups", "detail", key="backups", query=query):
            if backup["name"] == label and backup["volume_id"] == volume_id:
                found = Observation.classify(backup["status"], _BACKUP_STATES, backup)
                return Observation(found.state, backup.get("fail_reason") or found.seen, backup)
        return Observation.gone()

    await last_copy.take(context, "backup", start=start, look=look)


async def start(context: Context, volume_id: str) -> None:
    volume = await _until_free(context, volume_id)
    if volume is None:
        return
    if volume["status"] not in _DELETABLE:
        raise ResourceError(
            f"Cinder does not delete a volume whose status is {volume['status']}. "
            "An administrator can reset it."
        )
    try:
        await context.cloud.cinder.delete("volumes", volume_id)
    except CloudError as error:
        if error.status != HTTPStatus.BAD_REQUEST:
            raise
        # Nova may have begun to delete it, together with its server.
        now = await volume_state.read(context.cloud, volume_id)
        if now is not None and now["status"] != "deleting":
            raise


async def observe(cloud: Cloud, volume_id: str) -> Observation:
    volume = await volume_state.read(cloud, volume_id)
    if volume is None:
        return Observation.ready()
    if volume["status"] == "deleting":
        return Observation.pending("status deleting")
    reason = await volume_state.complaint(cloud, volume_id)
    return Observation.failed(f"Cinder gave up deleting it: status {volume['status']}{reason}")


async def _until_free(context: Context, volume_id: str) -> Body | None:
    """Wait until nothing holds the volume, and return it, unless it is gone or going."""
    patience = Patience(context)

    async def look() -> Observation:
        volume = await volume_state.read(context.cloud, volume_id)
        if volume is None or volume["status"] == "deleting":
            return Observation.ready()
        status = volume["status"]
        if status == "awaiting-transfer":
            return Observation.failed("it is on offer to another project; cancel that transfer")
        if volume_state.STATES.get(status) is State.PENDING:
            return patience.busy(f"status {status}")
        if volume["attachments"] or status in ("in-use", "reserved"):
            return await _attached(context, volume, patience)
        return await _snapshots(context.cloud, volume)

    return (await context.until("the volume to be free", look)).body or None


async def _attached(context: Context, volume: Body, patience: Patience) -> Observation:
    for server_id in volume_state.servers_of(volume):
        found = await context.cloud.nova.get_or_none("servers", server_id)
        server = found["server"] if found else {"status": "DELETED"}
        if server["status"] == "DELETED" or server.get("OS-EXT-STS:task_state") == "deleting":
            continue
        if context.stack_needs(server_id) and not context.stack_keeps(server_id):
            return patience.busy(f"server {server_id} has it, and is about to be deleted")
        return Observation.failed(
            f"it is attached to server {server_id}, which this stack is not deleting. "
            "Detach it there, and try again"
        )
    holders = ", ".join(volume_state.servers_of(volume)) or "a server or a host"
    seen = f"status {volume['status']}"
    return patience.idle(seen, f"Cinder still holds it for {holders} ({seen})")


async def _snapshots(cloud: Cloud, volume: Body) -> Observation:
    query = {"volume_id": volume["id"]}
    listed = await cloud.cinder.list("snapshots", key="snapshots", query=query)
    snapshots = [each for each in listed if each["volume_id"] == volume["id"]]
    if staying := sorted(each["id"] for each in snapshots if each["status"] != "deleting"):
        return Observation.failed(
            f"it has snapshots, which would be lost with it: {', '.join(staying)}. "
            "Delete them, and try again"
        )
    if snapshots:
        return Observation.pending("its snapshots are being deleted")
    return Observation.ready(volume)
