"""The backup that a stack snapshot saves a volume as."""

from __future__ import annotations

from http import HTTPStatus

from hotplate.resources.cinder import backups, volume_state
from hotplate.resources.cinder.volume_state import Body
from hotplate.sdk import CloudError, Observation, Properties, ResourceError, ResourceType, prop

_NO_SERVICE = "This cloud runs no backup service for Cinder, so its volumes cannot be saved."


class BackupProperties(Properties):
    volume: str = prop("The id of the volume to save.")


class VolumeBackup(ResourceType[BackupProperties]):
    """A volume's data, which unlike a volume snapshot does not keep the volume from being deleted.

    A member cannot ask whether the cloud has a backup service. Without one, Cinder accepts the
    request, fails it, and then cannot delete the empty record either.
    """

    name = "Hotplate::VolumeBackup"
    service = "cinder"
    properties = BackupProperties
    is_helper = True

    async def prepare(self) -> None:
        # An earlier record serves as the probe, so that they do not use up the quota.
        for backup in await backups.matching(self.cloud, status="error"):
            is_ours = (backup["description"] or "").startswith("hotplate-")
            if is_ours and _found_no_service(backup) and not await self._begin_deleting(backup):
                raise ResourceError(_NO_SERVICE)
        await volume_state.idle(self.context, self.props.volume)

    async def create(self) -> str:
        fields = {
            "volume_id": self.props.volume,
            "name": self.context.default_name,
            "description": self.context.marker,
            "force": True,  # It may be attached.
        }
        reply = await self.cloud.cinder.post("backups", body={"backup": fields})
        return str(reply["backup"]["id"])

    async def find(self) -> str | None:
        found = await backups.matching(self.cloud, volume_id=self.props.volume)
        return next((b["id"] for b in found if b["description"] == self.context.marker), None)

    async def observe(self) -> Observation:
        backup = await backups.read(self.cloud, self.id)
        if backup and _found_no_service(backup):
            return Observation.failed(_NO_SERVICE, backup)
        return backups.classify(backup)

    async def delete(self) -> None:
        backup = await backups.idle(self.context, self.id)
        if not backup or backup["status"] == "deleting":
            return
        if backup.get("has_dependent_backups"):
            self._leave("somebody's incremental backups build on it")
        elif not await self._begin_deleting(backup):
            if backup["status"] != "error":
                raise ResourceError(
                    f"Cinder's backup service is down, so backup {self.id} cannot be deleted. "
                    "Try again when it is back."
                )
            self._leave("it is an empty record, which only a backup service can delete")

    async def observe_deletion(self) -> Observation:
        backup = None if self.context.memo.get("left") else await backups.read(self.cloud, self.id)
        if backup is None:
            return Observation.ready()
        if backup["status"] == "deleting":
            return Observation.pending("status deleting")
        return Observation.failed(f"Cinder gave up deleting it: {backups.classify(backup).seen}")

    async def _begin_deleting(self, backup: Body) -> bool:
        """Cinder's 404 may mean the backup, or the service that would delete it."""

        async def has_begun() -> bool:
            now = await backups.read(self.cloud, backup["id"])
            return now is None or now["status"] != backup["status"]

        try:
            await self.cloud.cinder.delete("backups", backup["id"])
        except CloudError as error:
            # Every volume that is being saved tries the same empty records.
            if error.status != HTTPStatus.BAD_REQUEST or not await has_begun():
                raise
        return await has_begun()

    def _leave(self, why: str) -> None:
        self.context.memo["left"] = True
        self.context.note(f"Backup {self.id} stays in the cloud: {why}.")


def _found_no_service(backup: Body) -> bool:
    return "Service not found" in (backup.get("fail_reason") or "")
