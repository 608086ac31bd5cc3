"""Putting a stack snapshot's backup back into a volume that the stack's servers may have.

Cinder restores only to a detached volume, and gives it the labels that were backed up. The memo
says how the volume was attached and labelled, for as long as any of that is still to be put back.
"""

from __future__ import annotations

import contextlib
from typing import Any

from hotplate.resources.cinder import backups, volume_state
from hotplate.resources.cinder.volume_state import Body
from hotplate.resources.nova import data_volumes
from hotplate.resources.nova.server_state import ServerHandle
from hotplate.sdk import Claim, CloudError, Context, ResourceError

_KEPT_IN_ATTACHMENTS = ("device", "tag", "delete_on_termination")


class VolumeRestore:
    def __init__(self, context: Context, volume_id: str, backup_id: str) -> None:
        self._context, self._id, self._backup_id = context, volume_id, backup_id
        self._cloud, self._cinder = context.cloud, context.cloud.cinder

    async def check(self) -> None:
        volume, backup = await self._idle(), await self._idle_backup()
        if (status := backup.get("status", "gone")) != "available":
            raise _refused(f"the snapshot's backup {self._backup_id} is {status}")
        if backup["size"] > volume["size"]:
            raise _refused(f"it is smaller than the backup's {backup['size']} GiB")
        for server_id in volume_state.servers_of(volume):
            self._require_own(server_id)
            server = await ServerHandle(self._context, server_id).settled()
            if server and server["status"] == "ERROR":
                raise _refused(f"Nova detaches nothing from its broken server {server_id}")

    async def run(self) -> None:
        volume = await self._idle()
        record = self._record(volume)
        async with contextlib.AsyncExitStack() as turns:
            # Hypervisors give a disk the first free device, so only one may be off at a time.
            for server_id in sorted({*record["attachments"], *volume_state.servers_of(volume)}):
                await turns.enter_async_context(self._context.exclusively(server_id))
            if not record.get("written"):
                await self._take_stock(record, volume)
                await self._overwrite_or_put_back(record)
            await self._put_back(record)

    def _require_own(self, server_id: str) -> None:
        if not self._context.manages(server_id):
            raise _refused(f"server {server_id} has it, and is not the stack's. Detach it")

    def _record(self, volume: Body) -> dict[str, Any]:
        context = self._context
        earlier: dict[str, Any] = context.memo.get("restoring", {})
        if earlier.get("operation") == context.operation:
            return earlier
        unfinished = _left_detached(context, volume)
        by_hand = [each for each in earlier.get("by_hand", ()) if each in unfinished]
        return {"operation": context.operation, "attachments": unfinished, "by_hand": by_hand}

    async def _take_stock(self, record: dict[str, Any], volume: Body) -> None:
        holders = _holders(self._context, self._id)
        for server_id in volume_state.servers_of(volume):
            self._require_own(server_id)  # The restore may have let go of it since the check.
            server = await ServerHandle(self._context, server_id).settled() or {}
            # A running guest would write what it has cached over the restored data.
            if (status := server.get("status", "gone")) != "SHUTOFF":
                raise _refused(f"its server {server_id} is {status}, and must be stopped")
            if server_id not in record["attachments"]:
                path = "servers", server_id, "os-volume_attachments", self._id
                found = (await self._cloud.nova.get(*path))["volumeAttachment"]
                options = {key: found[key] for key in _KEPT_IN_ATTACHMENTS if found.get(key)}
                record["attachments"][server_id] = options
                # A VolumeAttachment goes by its volume's id.
                if server_id not in holders and self._id not in holders:
                    record["by_hand"].append(server_id)
        if "labels" not in record:
            record["labels"] = await self._labels(volume)
        self._context.memo["restoring"] = record
        await self._context.save()

    async def _overwrite_or_put_back(self, record: dict[str, Any]) -> None:
        try:
            await self._overwrite(record)
        except (CloudError, ResourceError) as error:
            if not (isinstance(error, CloudError) and error.transient):
                # This fails if the restore broke the volume. Its own error says more.
                with contextlib.suppress(CloudError, ResourceError):
                    await self._put_back(record)
            raise

    async def _overwrite(self, record: dict[str, Any]) -> None:
        for server_id in record["attachments"]:
            self._context.note(f"Detaching it from server {server_id} until it is restored.")
            await data_volumes.detach(ServerHandle(self._context, server_id), self._id)
        await self._idle_backup()

        # A finished restore leaves no sure sign. Repeating it on a detached volume is harmless.
        async def begun() -> bool:
            volume = await volume_state.read(self._cloud, self._id) or {}
            return volume.get("status") in ("restoring-backup", "error_restoring")

        what, body = f"the restore of backup {self._backup_id}", {"volume_id": self._id}
        path = "backups", self._backup_id, "restore"
        await self._context.once(
            what, done=begun, send=lambda: self._cinder.post(*path, body={"restore": body})
        )
        await volume_state.idle(self._context, self._id, what)
        record["written"] = True
        await self._context.save()

    async def _put_back(self, record: dict[str, Any]) -> None:
        now = await self._labels(await self._idle())
        if labels := {key: was for key, was in record["labels"].items() if now[key] != was}:
            await self._cinder.put("volumes", self._id, body={"volume": labels})
        for server_id, options in record["attachments"].items():
            await data_volumes.attach(ServerHandle(self._context, server_id), self._id, options)
        del self._context.memo["restoring"]

    async def _labels(self, volume: Body) -> dict[str, Any]:
        # Unlike the volume's own body, this leaves out the keys that Cinder adds.
        metadata = (await self._cinder.get("volumes", self._id, "metadata"))["metadata"]
        return {"name": volume["name"], "description": volume["description"], "metadata": metadata}

    async def _idle(self) -> Body:
        return await volume_state.idle(self._context, self._id)

    async def _idle_backup(self) -> Body:
        return await backups.idle(self._context, self._backup_id)


def require_finished(context: Context, volume: Body) -> None:
    attached = volume_state.servers_of(volume)
    if missing := [each for each in _left_detached(context, volume) if each not in attached]:
        raise ResourceError(
            f"A restore that did not finish left it detached from server {missing[0]}. "
            "Restore again, or attach it."
        )
    context.memo.pop("restoring", None)  # From here on, a detachment is somebody's choice.


def _left_detached(context: Context, volume: Body) -> dict[str, Any]:
    """Return the attachments of an earlier restore that are still worth putting back."""
    earlier, holders = context.memo.get("restoring", {}), _holders(context, volume["id"])
    attachments: dict[str, Any] = earlier.get("attachments", {})
    has_new_use = holders or set(volume_state.servers_of(volume)) - attachments.keys()
    by_hand = earlier.get("by_hand", ()) if volume.get("multiattach") or not has_new_use else ()
    return {
        server_id: options
        for server_id, options in attachments.items()
        if server_id in holders or (server_id in by_hand and context.manages(server_id))
    }


def _holders(context: Context, volume_id: str) -> list[str]:
    return context.holders_of(Claim("cinder.volume", volume_id))


def _refused(why: str) -> ResourceError:
    return ResourceError(f"The volume cannot be restored: {why}.")
