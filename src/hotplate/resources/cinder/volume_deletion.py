"""Deleting a volume. Cinder gives one answer to every obstacle, so each is looked for here."""

from __future__ import annotations

from http import HTTPStatus

from hotplate.resources.cinder import backups, volume_state
from hotplate.resources.cinder.volume_state import Body
from hotplate.resources.common import last_copy, servers
from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.common.patience import Patience
from hotplate.sdk import Cloud, CloudError, Context, Observation, ResourceError, State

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
        found = await backups.matching(context.cloud, volume_id=volume_id, name=label)
        return backups.classify(next(iter(found), None))

    await last_copy.take(context, "backup", start=start, look=look)


async def start(context: Context, volume_id: str) -> None:
    volume = await _until_free(context, volume_id)
    if volume is None:
        return
    if images := _saved_images(await snapshots_of(context.cloud, volume_id)):
        context.note(
            f"Volume {volume_id} is left in the cloud, because its snapshot holds the data of "
            f"image {', '.join(images)}, as which its server was saved."
        )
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
    if _saved_images(await snapshots_of(cloud, volume_id)):
        return Observation.ready()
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
        return await _held_by_snapshots(context.cloud, volume)

    return (await context.until("the volume to be free", look)).body or None


async def _attached(context: Context, volume: Body, patience: Patience) -> Observation:
    for server_id in volume_state.servers_of(volume):
        server = await servers.read(context.cloud, server_id)
        if server is None or server["status"] == "DELETED":
            continue
        task = servers.task_of(server)
        if task != "deleting" and not is_leaving(context, server_id):
            return Observation.failed(
                f"it is attached to server {server_id}, which this stack is not deleting. "
                "Detach it there, and try again"
            )
        seen = f"server {server_id} has it, and is about to be deleted"
        if task:
            return patience.busy(seen)
        # The server's deletion has failed, or has to wait for this one.
        return patience.idle(
            seen,
            f"server {server_id} still has it, with status {server['status']}. "
            "Delete that server, or make it active and detach the volume, and try again",
        )
    holders = ", ".join(volume_state.servers_of(volume)) or "a server or a host"
    seen = f"status {volume['status']}"
    return patience.idle(seen, f"Cinder still holds it for {holders} ({seen})")


async def snapshots_of(cloud: Cloud, volume_id: str) -> list[Body]:
    query = {"volume_id": volume_id}
    listed = await cloud.cinder.list("snapshots", "detail", key="snapshots", query=query)
    return [each for each in listed if each["volume_id"] == volume_id]


def _saved_images(snapshots: list[Body]) -> list[str]:
    """Return the images of deleted servers that would be lost with these snapshots."""
    marks = [each["metadata"] for each in snapshots if each["status"] != "deleting"]
    return sorted(mark[last_copy.IMAGE_KEY] for mark in marks if last_copy.IMAGE_KEY in mark)


async def _held_by_snapshots(cloud: Cloud, volume: Body) -> Observation:
    snapshots = await snapshots_of(cloud, volume["id"])
    if _saved_images(snapshots):
        return Observation.ready(volume)  # It will stay, so the other snapshots are safe too.
    if staying := sorted(each["id"] for each in snapshots if each["status"] != "deleting"):
        return Observation.failed(
            f"it has snapshots, which would be lost with it: {', '.join(staying)}. "
            "Delete them, and try again"
        )
    if snapshots:
        return Observation.pending("its snapshots are being deleted")
    return Observation.ready(volume)
