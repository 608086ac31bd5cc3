"""AWS::AutoScaling::LaunchConfiguration."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.sdk import Invalid, LocalType, Properties, prop


class Disk(Properties):
    snapshot: str = prop("The snapshot to make it from.", key="SnapshotId", names="cinder.snapshot")
    size: str | None = prop("Its size in GiB.", key="VolumeSize")
    is_deleted: bool = prop(
        "Whether it is deleted with its server.", key="DeleteOnTermination", default=True
    )


class Device(Properties):
    name: str = prop("Where the server sees it, such as vdb.", key="DeviceName")
    disk: Disk = prop("The volume.", key="Ebs")


class Hint(Properties):
    name: str = prop("The hint's name.", key="Key")
    value: str = prop("Its value.", key="Value")


class LaunchProperties(Properties):
    image: str | None = prop("The image to boot.", key="ImageId", names="glance.image")
    flavor: str | None = prop("The flavor.", key="InstanceType", names="nova.flavor")
    model: str | None = prop(
        "A server that stands in for ImageId and InstanceType.",
        key="InstanceId",
        names="nova.server",
    )
    key_name: str | None = prop("The key pair.", key="KeyName", names="nova.keypair")
    security_groups: list[Any] | None = prop("The security groups.", key="SecurityGroups")
    user_data: str | None = prop("The user data.", key="UserData")
    hints: list[Hint] | None = prop("Hints for Nova's scheduler.", key="NovaSchedulerHints")
    devices: list[Device] | None = prop("Volumes for each server.", key="BlockDeviceMappings")

    def check(self) -> Iterator[Invalid]:
        if not (self.given("InstanceId") or (self.given("ImageId") and self.given("InstanceType"))):
            yield Invalid("It needs both ImageId and InstanceType, or else InstanceId.")


class LaunchConfiguration(LocalType[LaunchProperties]):
    """Describes servers, and makes none. Its metadata is there for guests to read.

    Its image, flavor, server, key pair and snapshots must exist. Any change gives a new one, with
    a new name.
    """

    name = "AWS::AutoScaling::LaunchConfiguration"
    properties = LaunchProperties
    service = "nova"
