"""Reading a backup, and what its status means."""

from __future__ import annotations

from hotplate.resources.cinder.volume_state import Body
from hotplate.sdk import Cloud, Context, Observation, State

_STATES = {
    "available": State.READY,
    "creating": State.PENDING,
    "restoring": State.READY,
    "deleting": State.FAILED,
    "error": State.FAILED,
    "error_deleting": State.FAILED,
}


async def read(cloud: Cloud, backup_id: str) -> Body | None:
    found = await cloud.cinder.get_or_none("backups", backup_id)
    return found["backup"] if found else None


async def matching(cloud: Cloud, **fields: str) -> list[Body]:
    """List the backups with these values. They are compared here, as a filter may be ignored."""
    found = await cloud.cinder.list("backups", "detail", key="backups", query=fields)
    return [backup for backup in found if fields.items() <= backup.items()]


def classify(backup: Body | None) -> Observation:
    if backup is None:
        return Observation.gone()
    found = Observation.classify(backup["status"], _STATES, backup)
    return Observation(found.state, backup.get("fail_reason") or found.seen, backup)


async def idle(context: Context, backup_id: str) -> Body:
    """Wait until it is neither being written nor read. The result is empty if it is gone."""

    async def look() -> Observation:
        backup = await read(context.cloud, backup_id)
        if backup and backup["status"] in ("creating", "restoring"):
            return Observation.pending(f"status {backup['status']}")
        return Observation.ready(backup)

    return (await context.until("the backup to be idle", look)).body
