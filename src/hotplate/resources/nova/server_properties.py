"""What a template can say about a server."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.resources.nova import block_devices, networks
from hotplate.resources.nova.block_devices import BlockDevice, OldBlockDevice
from hotplate.resources.nova.networks import NetworkEntry
from hotplate.resources.software.polling import Polling
from hotplate.sdk import Invalid, OneOf, prop

_LONGEST_TAG = 60


class ServerProperties(Polling):
    first_collectors = ("ec2",)  # Nova's metadata service.

    name: str | None = prop("The name. Without one, a unique name is made up.", update=True)
    flavor: str = prop("The flavor.", names="nova.flavor", update=True)
    flavor_update_policy: str = prop(
        "Whether a new flavor resizes the server or replaces it.",
        OneOf(["RESIZE", "REPLACE"]),
        default="RESIZE",
        update=True,
    )
    image: str | None = prop(
        "The image to boot from, unless a block device is the root disk.",
        names="glance.image",
        update=True,
    )
    image_update_policy: str = prop(
        "Whether a new image rebuilds the server or replaces it. Both erase its root disk. Few "
        "hypervisors can preserve the ephemeral disk.",
        OneOf(["REBUILD", "REPLACE", "REBUILD_PRESERVE_EPHEMERAL"]),
        default="REBUILD",
        update=True,
    )
    block_device_mapping: list[OldBlockDevice] | None = prop(
        "Volumes to boot with. The one named vda is the root disk."
    )
    block_device_mapping_v2: list[BlockDevice] | None = prop(
        "Volumes and local disks to boot with."
    )
    disk_config: str | None = prop(
        "Whether Nova grows the root partition to fill the disk (AUTO) or not.",
        OneOf(["AUTO", "MANUAL"]),
        key="diskConfig",
    )
    networks: list[NetworkEntry] | None = prop(
        "The network interfaces, in order. Without any, the server joins the project's only "
        "network.",
        update=True,
    )
    security_groups: list[str] = prop(
        "The security groups of the ports that are made for it. Without any, they get `default`.",
        names="neutron.security_group",
        default=[],
    )
    availability_zone: str | None = prop("The availability zone to put it in.")
    scheduler_hints: dict[str, Any] | None = prop(
        "Hints on where Nova should put it, such as a server group's id under `group`."
    )
    key_name: str | None = prop("The key pair whose public key it gets.", names="nova.keypair")
    admin_pass: str | None = prop(
        "The administrator's password. A change needs a running guest that has an agent.",
        secret=True,
        update=True,
    )
    admin_user: str | None = prop("The name for cloud-init's default user.", hidden=True)
    metadata: dict[str, Any] = prop(
        "Keys and values to store with the server. Values that are not strings are written as "
        "JSON. Keys that others set are left alone.",
        default={},
        update=True,
    )
    tags: list[str] | None = prop("The tags. Those that others set are left alone.", update=True)
    config_drive: bool | None = prop("Whether the guest gets its metadata on a disk too.")
    personality: dict[str, Any] = prop(
        "Files to put into the guest, by path. Few clouds still do so: prefer user_data.",
        default={},
    )
    user_data: str = prop(
        "What the guest runs at its first boot, or the id of a software config that holds it.",
        default="",
        update=True,
    )
    user_data_format: str = prop(
        "RAW passes user_data on untouched. The other two wrap it for cloud-init, together with "
        "the resource's metadata. SOFTWARE_CONFIG adds what the guest needs to fetch deployments.",
        OneOf(["HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG"]),
        default="HEAT_CFNTOOLS",
    )
    user_data_update_policy: str = prop(
        "Whether new user data replaces the server, rebuilds it, or is ignored. A rebuild erases a "
        "local root disk, but leaves a root volume as it is.",
        OneOf(["REPLACE", "IGNORE", "REBUILD"]),
        default="REPLACE",
        update=True,
    )
    reservation_id: str | None = prop("It is refused: Nova chooses a reservation's id itself.")

    @property
    def takes_deployments(self) -> bool:
        return self.user_data_format == "SOFTWARE_CONFIG"

    @property
    def disks_property(self) -> str:
        """The name of the property that gives the block devices."""
        return "block_device_mapping" if self.block_device_mapping else "block_device_mapping_v2"

    def disks(self) -> list[BlockDevice]:
        """Return the block devices, whichever property gives them."""
        old = [device.upgraded() for device in self.block_device_mapping or ()]
        return old + (self.block_device_mapping_v2 or [])

    def root_disk(self) -> BlockDevice | None:
        return next((disk for disk in self.disks() if disk.is_root), None)

    def check(self) -> Iterator[Invalid]:
        yield from self._check_disks()
        yield from self._check_unsupported()
        yield from networks.check(self.networks or [], self)
        yield from self._check_tags()
        if not all(isinstance(content, str) for content in self.personality.values()):
            yield Invalid("Each file in personality must be a string.", ("personality",))

    def _check_disks(self) -> Iterator[Invalid]:
        if self.block_device_mapping and self.block_device_mapping_v2:
            message = "Give only one of block_device_mapping and block_device_mapping_v2."
            yield Invalid(message, ("block_device_mapping_v2",))
            return
        roots = [disk for disk in self.disks() if disk.is_root]
        if not roots and not self.given("image"):
            yield Invalid("Neither image nor bootable volume is specified.")
        # Beside the older mapping, Heat lets the volume win over the image.
        elif len(roots) > 1 or (roots and self.block_device_mapping_v2 and self.image):
            yield Invalid(block_devices.SEVERAL_ROOTS)

    def _check_unsupported(self) -> Iterator[Invalid]:
        yield from super().check()
        if self.reservation_id:
            yield Invalid("Nova does not let a caller choose reservation_id.", ("reservation_id",))
        if self.user_data_format == "RAW" and self.admin_user:
            yield Invalid("admin_user has no effect with RAW user data.", ("admin_user",))

    def _check_tags(self) -> Iterator[Invalid]:
        for index, tag in enumerate(self.tags or ()):
            if not 0 < len(tag) <= _LONGEST_TAG or "," in tag or "/" in tag:
                message = f"A tag has 1 to {_LONGEST_TAG} characters, and no comma or slash."
                yield Invalid(message, ("tags", index))
