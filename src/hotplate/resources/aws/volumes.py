"""AWS::EC2::Volume and its attachment."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hotplate.resources.aws.layer import Layer
from hotplate.resources.aws.translation import Into, Pair, pairs
from hotplate.resources.cinder import attachment, volume
from hotplate.sdk import Invalid, Properties, Range, prop


class VolumeProperties(Properties):
    zone: str = prop("The availability zone. A change is refused.", key="AvailabilityZone")
    size: int | None = prop(
        "The size in GiB, which can grow. By default, the backup's.",
        Range(min=1),
        key="Size",
        update=True,
    )
    backup: str | None = prop(
        "The Cinder backup to fill it from. A change is refused.",
        key="SnapshotId",
        names="cinder.backup",
    )
    tags: list[Pair] | None = prop("Becomes the volume's metadata.", key="Tags", update=True)

    def check(self) -> Iterator[Invalid]:
        if not (self.given("Size") or self.given("SnapshotId")):
            yield Invalid("A volume needs a Size or a SnapshotId.")


class Volume(Layer[VolumeProperties]):
    """A block storage volume. With the deletion policy Snapshot it is backed up before it is
    deleted. No change replaces it.
    """

    name = "AWS::EC2::Volume"
    properties = VolumeProperties
    native = volume.Volume
    becomes = {
        "AvailabilityZone": Into("availability_zone"),
        "Size": Into("size"),
        "SnapshotId": Into("backup_id"),
        "Tags": pairs("metadata"),
    }

    @classmethod
    def replaced_by(cls, name: str, old: VolumeProperties, new: VolumeProperties) -> bool:
        return False

    @classmethod
    def check_change(cls, old: VolumeProperties, new: VolumeProperties) -> Iterator[Invalid]:
        changed = {"AvailabilityZone": old.zone != new.zone, "SnapshotId": old.backup != new.backup}
        for name in filter(changed.get, changed):
            message = f"A volume's {name} cannot change. Rename the resource to get a new volume."
            yield Invalid(message, (name,))
        yield from super().check_change(old, new)


class AttachmentProperties(Properties):
    server: str = prop("The id of the instance.", key="InstanceId")
    volume: str = prop("The volume.", key="VolumeId", names="cinder.volume")
    device: str = prop("The device to ask for, from /dev/vdb to /dev/vdz.", key="Device")

    def check(self) -> Iterator[Invalid]:
        if not re.fullmatch("/dev/vd[b-z]", self.device):
            yield Invalid("Device must be one of /dev/vdb to /dev/vdz.", ("Device",))


class VolumeAttachment(Layer[AttachmentProperties]):
    """Attaches a volume to an instance. Any change detaches the volume and attaches it anew."""

    name = "AWS::EC2::VolumeAttachment"
    properties = AttachmentProperties
    native = attachment.VolumeAttachment
    becomes = {
        "Device": Into("mountpoint"),
        "InstanceId": Into("instance_uuid"),
        "VolumeId": Into("volume_id"),
    }
