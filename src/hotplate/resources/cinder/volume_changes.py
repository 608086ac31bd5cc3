"""Changing a volume in place. Each part looks first, so the whole can be run again."""

from __future__ import annotations

from collections.abc import Callable

from hotplate.resources.cinder import volume_state
from hotplate.resources.cinder.volume_properties import VolumeProperties
from hotplate.resources.cinder.volume_state import Body
from hotplate.resources.common import metadata, versions
from hotplate.sdk import Change, CloudError, Context, ResourceError


class VolumeChanges:
    def __init__(self, context: Context, volume_id: str, props: VolumeProperties) -> None:
        self._context, self._id, self._props = context, volume_id, props
        self._cloud, self._cinder = context.cloud, context.cloud.cinder

    async def apply(self, change: Change[VolumeProperties]) -> None:
        volume = await self.idle()
        await self._refuse_what_cannot_be_done(volume, change)
        if "volume_type" in change and self._props.volume_type:
            volume = await self._retype(volume, self._props.volume_type)
        if "size" in change and self._props.size:
            volume = await self._extend(volume, self._props.size)
        names = change.names
        if "backup_id" in change:
            volume = await self._restore(volume)
            if self._props.backup_id:  # A backup brings along those of the volume that it is of.
                names |= {"name", "description", "metadata"}
        await self._describe(volume, names)
        if "metadata" in names:
            await self._set_metadata(change)
        if self._flips_read_only(volume, change):
            action = {"os-update_readonly_flag": {"readonly": bool(self._props.read_only)}}
            await self._cinder.post("volumes", self._id, "action", body=action)

    async def idle(self, what: str = "the volume to be idle") -> Body:
        return await volume_state.idle(self._context, self._id, what)

    async def _refuse_what_cannot_be_done(
        self, volume: Body, change: Change[VolumeProperties]
    ) -> None:
        size = self._props.size if "size" in change else None
        if size and size < volume["size"]:
            raise ResourceError(f"Shrinking volume is not supported: it has {volume['size']} GiB.")
        if volume["status"] == "available":
            return
        if size and size > volume["size"]:
            await versions.require(self._cloud, "cinder", "3.42", "Extending an attached volume")
        held = f"its status is {volume['status']}. Detach it first."
        if "backup_id" in change and self._backup_to_restore():
            raise ResourceError(f"A backup cannot be restored over this volume: {held}")
        if self._flips_read_only(volume, change):
            raise ResourceError(f"Cinder cannot change read_only of this volume: {held}")

    async def _retype(self, volume: Body, type_id: str) -> Body:
        name = (await self._cinder.get("types", type_id))["volume_type"]["name"]
        return await self._carry_out(
            volume,
            f"the change to volume type {name}",
            "retyping",
            lambda volume: volume["volume_type"] in (type_id, name),
            {"os-retype": {"new_type": type_id, "migration_policy": "on-demand"}},
        )

    async def _extend(self, volume: Body, size: int) -> Body:
        return await self._carry_out(
            volume,
            f"the extension to {size} GiB",
            "extending",
            lambda volume: volume["size"] >= size,
            {"os-extend": {"new_size": size}},
        )

    async def _carry_out(
        self,
        volume: Body,
        what: str,
        busy_status: str,
        achieved: Callable[[Body], bool],
        action: Body,
    ) -> Body:
        if achieved(volume):
            return volume

        async def begun() -> bool:
            now = await self._read()
            return now["status"] in (busy_status, f"error_{busy_status}") or achieved(now)

        await self._context.once(
            what,
            done=begun,
            send=lambda: self._cinder.post("volumes", self._id, "action", body=action),
        )
        volume = await self.idle(what)
        if not achieved(volume):
            reason = await volume_state.complaint(self._cloud, self._id)
            raise ResourceError(f"Cinder gave up {what}{reason}.")
        return volume

    def _backup_to_restore(self) -> str | None:
        backup_id = self._props.backup_id
        return None if backup_id == self._context.memo.get("restored") else backup_id

    async def _restore(self, volume: Body) -> Body:
        if backup_id := self._backup_to_restore():
            what = f"the restore of backup {backup_id}"

            # A finished restore leaves no sure sign. Repeating it on a detached volume is harmless.
            async def begun() -> bool:
                return (await self._read())["status"] in ("restoring-backup", "error_restoring")

            await self._context.once(what, done=begun, send=lambda: self._send_restore(backup_id))
            volume = await self.idle(what)
        if self._props.backup_id != self._context.memo.get("restored"):
            self._context.memo["restored"] = self._props.backup_id
            await self._context.save()
        return volume

    async def _send_restore(self, backup_id: str) -> None:
        memo = self._context.memo
        earlier = memo.pop("restored", None)
        await self._context.save()
        try:
            body = {"restore": {"volume_id": self._id}}
            await self._cinder.post("backups", backup_id, "restore", body=body)
        except CloudError as error:
            if not error.may_have_happened:
                # The data is untouched, so going back to the earlier backup must not restore it.
                memo["restored"] = earlier
                await self._context.save()
            raise

    async def _describe(self, volume: Body, names: frozenset[str]) -> None:
        wanted = {
            "name": self._props.name or self._context.default_name,
            "description": self._props.description or None,
        }
        fields = {
            key: value
            for key, value in wanted.items()
            if key in names and (volume.get(key) or None) != value
        }
        if fields:
            await self._cinder.put("volumes", self._id, body={"volume": fields})

    async def _set_metadata(self, change: Change[VolumeProperties]) -> None:
        path = "volumes", self._id, "metadata"
        # Unlike the volume's own body, this leaves out the keys that Cinder adds.
        current = (await self._cinder.get(*path))["metadata"]
        earlier = [props.metadata for props in change.earlier]
        to_set, to_remove = metadata.differences(current, self._props.metadata, earlier)
        if to_remove:
            # Asked to delete the key "a.json", Cinder deletes "a". So the whole set is replaced.
            staying = {key: value for key, value in current.items() if key not in to_remove}
            await self._cinder.put(*path, body={"metadata": staying | to_set})
        elif to_set:
            await self._cinder.post(*path, body={"metadata": to_set})

    def _flips_read_only(self, volume: Body, change: Change[VolumeProperties]) -> bool:
        is_read_only = volume_state.is_read_only(volume)
        ever_set = any(props.given("read_only") for props in (self._props, *change.earlier))
        return "read_only" in change and ever_set and is_read_only != bool(self._props.read_only)

    async def _read(self) -> Body:
        volume: Body = (await self._cinder.get("volumes", self._id))["volume"]
        return volume
