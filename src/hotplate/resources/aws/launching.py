"""What an instance and a launch configuration have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from hotplate.resources.aws.translation import Item, Pair
from hotplate.sdk import Invalid, Properties, prop


class Disk(Properties):
    snapshot: str = prop("The snapshot to make it from.", key="SnapshotId", names="cinder.snapshot")
    size: str | None = prop("Its size in GiB.", key="VolumeSize")
    is_deleted: bool = prop(
        "Whether it is deleted with its server.", key="DeleteOnTermination", default=True
    )

    def check(self) -> Iterator[Invalid]:
        if self.size and not (self.size.isdecimal() and len(self.size) < 10):
            yield Invalid("VolumeSize must be a whole number.", ("VolumeSize",))


class Device(Properties):
    name: str = prop("Where the server sees it. vda is the root disk.", key="DeviceName")
    disk: Disk = prop("The volume.", key="Ebs")


class Launching(Properties):
    key_name: str | None = prop("The key pair.", key="KeyName", names="nova.keypair")
    security_groups: list[str] | None = prop(
        "The security groups. Without any, it gets `default`.",
        key="SecurityGroups",
        names="neutron.security_group",
    )
    user_data: str | None = prop("What the guest runs at its first boot.", key="UserData")
    hints: list[Pair] | None = prop(
        "Hints for Nova's scheduler. The values of a repeated key become a list.",
        key="NovaSchedulerHints",
    )
    devices: list[Device] | None = prop("Volumes to make for it.", key="BlockDeviceMappings")


def block_device(device: Item) -> Item:
    disk = device["Ebs"]
    return {
        "device_name": device["DeviceName"],
        "snapshot_id": disk["SnapshotId"],
        "delete_on_termination": disk["DeleteOnTermination"],
        **({"volume_size": int(disk["VolumeSize"])} if disk.get("VolumeSize") else {}),
    }


def scheduler_hints(hints: Sequence[Item]) -> dict[str, Any]:
    by_key: dict[str, list[str]] = {}
    for hint in hints:
        by_key.setdefault(hint["Key"], []).append(hint["Value"])
    return {key: values if len(values) > 1 else values[0] for key, values in by_key.items()}
