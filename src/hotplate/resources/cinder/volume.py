"""Volumes."""

from __future__ import annotations

import json
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.cinder import obstacles, volume_deletion, volume_drift, volume_state
from hotplate.resources.cinder.volume_changes import VolumeChanges
from hotplate.resources.cinder.volume_copy import VolumeBackup
from hotplate.resources.cinder.volume_properties import VolumeProperties
from hotplate.resources.cinder.volume_restore import VolumeRestore, require_finished
from hotplate.resources.cinder.volume_state import MARKER_KEY
from hotplate.resources.cinder.volume_type import settings_of
from hotplate.resources.common import adoption, metadata, servers
from hotplate.sdk import (
    Attribute,
    Change,
    Drift,
    Holder,
    Invalid,
    Link,
    Observation,
    ResourceError,
    ResourceType,
)

_FIELDS = {
    "attachments_list": "attachments",
    "display_description": "description",
    "display_name": "name",
    "metadata_values": "metadata",
}


class Volume(ResourceType[VolumeProperties]):
    """A block storage volume. With `deletion_policy: Snapshot` it is backed up before it is
    deleted. It is never deleted while it has snapshots, or while a server outside the stack has it.
    If a server's Snapshot policy made one of those snapshots, the volume is left in the cloud.
    """

    name = "OS::Cinder::Volume"
    service = "cinder"
    kind = "cinder.volume"
    properties = VolumeProperties
    can_snapshot = True
    holds_data = True
    moving_attributes = ("attachments", "attachments_list", "status")
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "attachments": Attribute("The attachments, as text. Prefer attachments_list.", "string"),
        "attachments_list": Attribute("The attachments, each with server_id and device.", "list"),
        "availability_zone": Attribute("The availability zone that it is in.", "string"),
        "bootable": Attribute('"true" if a server can boot from it, or else "false".', "string"),
        "created_at": Attribute("When it was made.", "string"),
        "display_description": Attribute("The description.", "string"),
        "display_name": Attribute("The name.", "string"),
        "encrypted": Attribute('"True" if it is encrypted, or else "False".', "string"),
        "metadata": Attribute("The metadata, as JSON text.", "string"),
        "metadata_values": Attribute("The metadata.", "map"),
        "multiattach": Attribute('"True" if servers can share it, or else "False".', "boolean"),
        "size": Attribute("The size in GiB, as text.", "string"),
        "snapshot_id": Attribute('The snapshot that it was made from, or "None".', "string"),
        "source_volid": Attribute('The volume that it was cloned from, or "None".', "string"),
        "status": Attribute("The status that Cinder reports.", "string"),
        "volume_type": Attribute("The name of its type.", "string"),
    }

    @classmethod
    def needs(cls, props: VolumeProperties) -> Iterable[Link]:
        return [settings_of(props.volume_type)] if props.volume_type else []

    @classmethod
    def erased_by(cls, name: str, new: VolumeProperties) -> bool:
        return name == "backup_id" and new.given("backup_id")

    @classmethod
    def lost_with(cls, props: VolumeProperties, spoken_for: Container[str]) -> str | None:
        return "its contents"

    @classmethod
    def check_change(cls, old: VolumeProperties, new: VolumeProperties) -> Iterator[Invalid]:
        if old.size and new.size and new.size < old.size:
            yield Invalid("Shrinking volume is not supported.", ("size",))

    async def create(self) -> str:
        props = self.props
        fields = {
            "name": props.name or self.context.default_name,
            "description": props.description,
            "availability_zone": props.availability_zone,
            "volume_type": props.volume_type,
            "metadata": {**metadata.as_text(props.metadata), MARKER_KEY: self.context.marker},
            **await self._source(),
        }
        request: dict[str, Any] = {"volume": {key: value for key, value in fields.items() if value}}
        if props.scheduler_hints:
            request["OS-SCH-HNT:scheduler_hints"] = props.scheduler_hints
        return str((await self.cloud.cinder.post("volumes", body=request))["volume"]["id"])

    async def find(self) -> str | None:
        return await volume_state.find_marked(self.cloud, self.context.marker)

    async def observe(self) -> Observation:
        return await volume_state.observe(self.cloud, self.id)

    async def finish(self) -> None:
        changes = VolumeChanges(self.context, self.id, self.props)
        if self.props.multiattach and not (await changes.idle()).get("multiattach"):
            raise ResourceError("multiattach needs a volume_type that allows it.")
        await changes.apply(Change(frozenset({"backup_id", "read_only"}), ()))
        await self.cloud.cinder.delete("volumes", self.id, "metadata", MARKER_KEY)

    async def update(self, change: Change[VolumeProperties]) -> None:
        await VolumeChanges(self.context, self.id, self.props).apply(change)

    async def snapshot(self) -> None:
        await volume_deletion.back_up(self.context, self.id)

    async def delete(self) -> None:
        await volume_deletion.start(self.context, self.id)

    async def observe_deletion(self) -> Observation:
        return await volume_deletion.observe(self.cloud, self.id)

    async def check(self) -> None:
        require_finished(self.context, await self.body())

    async def copy(self) -> tuple[type[ResourceType[Any]], Mapping[str, Any]] | None:
        if self.context.holders_of(servers.root_claim(self.id)):
            return None  # It is saved and restored as that server's root disk.
        return VolumeBackup, {"volume": self.id}

    async def check_restore(self, copy_id: str) -> None:
        await VolumeRestore(self.context, self.id, copy_id).check()

    async def restore(self, copy_id: str) -> None:
        await VolumeRestore(self.context, self.id, copy_id).run()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        volume = await volume_state.read(self.cloud, adoption.require_uuid(self.id)) or {}
        owner = volume.get("os-vol-tenant-attr:tenant_id")
        adoption.require_owner(self.id, owner, self.cloud.project_id)
        self.context.memo["restored"] = self.props.backup_id
        return self.id

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return [one async for one in volume_drift.find(self.cloud, self.props, body)]

    async def holders(self, *, deleting: bool) -> list[Holder]:
        volume = await volume_state.read(self.cloud, self.id) if self.context.physical_id else None
        if volume is None:
            return []
        attached = await obstacles.servers(self.cloud, volume)
        if deleting:
            return attached + await obstacles.snapshots(self.cloud, self.id)
        flips = self.props.read_only is (not volume_state.is_read_only(volume))
        restores = self.props.backup_id not in (None, self.context.memo.get("restored"))
        return attached if flips or restores else []

    async def attribute(self, name: str) -> Any:
        volume = await self.body()
        if name == "show":
            return dict(volume)
        if name in _FIELDS:
            return volume.get(_FIELDS[name])
        # Templates expect Heat's forms, which are all text.
        return json.dumps(volume["metadata"]) if name == "metadata" else str(volume.get(name))

    async def _source(self) -> dict[str, Any]:
        props = self.props
        if props.backup_id:
            # A restore overwrites the metadata, marker and all, so it waits until `finish`.
            backup = (await self.cloud.cinder.get("backups", props.backup_id))["backup"]
            if props.size and props.size < backup["size"]:
                raise ResourceError(f"size is less than the backup's {backup['size']} GiB.")
            return {"size": props.size or backup["size"]}
        return {
            "size": props.size,
            "imageRef": props.image,
            "snapshot_id": props.snapshot_id,
            "source_volid": props.source_volid,
        }
