"""A server's disks, in both of the forms that templates give them in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.resources.common import servers
from hotplate.resources.common.known import are_known
from hotplate.sdk import Claim, Invalid, OneOf, Properties, Range, prop

SEVERAL_ROOTS = (
    "Multiple bootable sources: give an image or one root disk. A block device is a root disk "
    "unless its boot_index says otherwise, so give the others a boot_index of -1."
)
_VOLUME_SOURCES = {"volume_id": "volume", "snapshot_id": "snapshot", "image": "image"}
_SOURCES = (*_VOLUME_SOURCES, "swap_size", "ephemeral_size")


class BlockDevice(Properties):
    volume_id: str | None = prop("An existing volume.", names="cinder.volume")
    snapshot_id: str | None = prop("A snapshot to make a volume from.", names="cinder.snapshot")
    image: str | None = prop(
        "An image to make a volume from.", names="glance.image", old_spellings=["image_id"]
    )
    swap_size: int | None = prop("The size of a local swap disk, in MiB.")
    ephemeral_size: int | None = prop("The size of a blank local disk, in GiB.", Range(min=1))
    ephemeral_format: str | None = prop(
        "The file system of a blank local disk.", OneOf(["ext2", "ext3", "ext4", "xfs", "ntfs"])
    )
    volume_size: int | None = prop("The size of the volume to make, in GiB.")
    volume_type: str | None = prop("The type of the volume to make.", names="cinder.vtype")
    boot_index: int | None = prop(
        "Its place in the boot order: 0 is the root disk, and -1 is never booted. The default is 0 "
        "for volumes."
    )
    device_name: str | None = prop("The device to ask for, such as vdb.")
    device_type: str | None = prop("How the guest sees it.", OneOf(["cdrom", "disk"]))
    disk_bus: str | None = prop(
        "The bus to put it on.", OneOf(["ide", "lame_bus", "sata", "scsi", "usb", "virtio"])
    )
    delete_on_termination: bool | None = prop(
        "Whether the volume is deleted with the server. A volume that the stack still wants never "
        "is."
    )

    @property
    def is_root(self) -> bool:
        return any(map(self.given, _VOLUME_SOURCES)) and self.boot_index in (0, None)

    def check(self) -> Iterator[Invalid]:
        sources = [name for name in _SOURCES if self.given(name)]
        if self.given("ephemeral_format") and "ephemeral_size" not in sources:
            sources.append("ephemeral_format")
        if not sources:
            yield Invalid(f"A block device needs one of {', '.join(_SOURCES)} or ephemeral_format.")
        # The values are read, because one that is not known yet may turn out to be empty.
        elif len(sources) > 1 and all(getattr(self, name) is not None for name in sources):
            yield Invalid(f"Give only one of {' and '.join(sources)}.", (sources[-1],))
        elif not any(map(self.given, _VOLUME_SOURCES)) and self.volume_type:
            yield Invalid("volume_type is for a volume, not for a local disk.", ("volume_type",))

    def claims(self) -> Iterator[Claim]:
        if are_known(self, "volume_id") and self.volume_id:
            yield Claim("cinder.volume", self.volume_id, shareable=True)
            if self.is_root:
                yield servers.root_claim(self.volume_id, read_only=self.device_type == "cdrom")

    def request(self) -> dict[str, Any]:
        """Return the entry for Nova's `block_device_mapping_v2`."""
        source = next((name for name in _VOLUME_SOURCES if self.given(name)), None)
        fields: dict[str, Any] = {
            "device_name": self.device_name or None,
            "device_type": self.device_type,
            "disk_bus": self.disk_bus,
        }
        if source:
            fields |= {
                "source_type": _VOLUME_SOURCES[source],
                "destination_type": "volume",
                "uuid": getattr(self, source),
                "volume_size": self.volume_size or None,
                "volume_type": self.volume_type,
                "boot_index": self.boot_index or 0,
                # A build that aborts would delete an existing volume. See `flag_for_deletion`.
                "delete_on_termination": bool(self.delete_on_termination and not self.volume_id),
            }
        else:
            fields |= {
                "source_type": "blank",
                "destination_type": "local",
                "volume_size": self.swap_size or self.ephemeral_size or self.volume_size,
                "guest_format": "swap" if self.given("swap_size") else self.ephemeral_format,
                "boot_index": -1 if self.boot_index is None else self.boot_index,
                "delete_on_termination": True,
            }
        return {key: value for key, value in fields.items() if value is not None}


class OldBlockDevice(Properties):
    device_name: str = prop("The device to ask for. vda is the root disk.")
    volume_id: str | None = prop("An existing volume.", names="cinder.volume")
    snapshot_id: str | None = prop("A snapshot to make a volume from.", names="cinder.snapshot")
    volume_size: int | None = prop("The size of the volume to make, in GiB.")
    delete_on_termination: bool | None = prop(
        "Whether the volume is deleted with the server. A volume that the stack still wants never "
        "is."
    )

    def check(self) -> Iterator[Invalid]:
        if not self.given("volume_id") and not self.given("snapshot_id"):
            yield Invalid("A block device needs a volume_id or a snapshot_id.")
        elif self.volume_id and self.snapshot_id:
            yield Invalid("Give only one of volume_id and snapshot_id.", ("snapshot_id",))

    def upgraded(self) -> BlockDevice:
        is_root = self.device_name.removeprefix("/dev/") == "vda"
        return BlockDevice.restore(self.plain() | {"boot_index": 0 if is_root else -1})
