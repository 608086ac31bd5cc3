"""AWS::EC2::Instance."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from hotplate.resources.aws import launching
from hotplate.resources.aws.launch_configuration import LaunchConfiguration
from hotplate.resources.aws.layer import Layer
from hotplate.resources.aws.translation import Into, Item, Pair, each, pairs
from hotplate.resources.common.known import are_known
from hotplate.resources.nova import networks
from hotplate.resources.nova.server import Server
from hotplate.sdk import (
    Attribute,
    Cloud,
    Context,
    Invalid,
    MakePart,
    Properties,
    ResourceError,
    ResourceType,
    prop,
)

_ADDRESSES = ("PrivateDnsName", "PrivateIp", "PublicDnsName", "PublicIp")
_ADDRESS = Attribute("The first fixed address of its first interface.", "string")


class MountPoint(Properties):
    device: str = prop("The device to ask for, such as /dev/vdc.", key="Device")
    volume: str = prop("The volume.", key="VolumeId", names="cinder.volume")

    def check(self) -> Iterator[Invalid]:
        if self.device.removeprefix("/dev/") == "vda":
            yield Invalid("vda is the root disk. Choose another device.", ("Device",))


class InstanceProperties(launching.Launching):
    image: str = prop("The image to boot.", key="ImageId", names="glance.image")
    flavor: str = prop(
        "The flavor. A change resizes it.", key="InstanceType", names="nova.flavor", update=True
    )
    zone: str | None = prop("The availability zone to put it in.", key="AvailabilityZone")
    subnet: str | None = prop(
        "The subnet to make its port on. With neither this nor NetworkInterfaces, it joins the "
        "project's only network.",
        key="SubnetId",
        names="neutron.subnet",
        update=True,
    )
    interfaces: list[Any] | None = prop(
        "Existing ports: each an id, or a map of NetworkInterfaceId and DeviceIndex.",
        key="NetworkInterfaces",
        update=True,
    )
    security_group_ids: list[str] | None = prop(
        "More security groups.", key="SecurityGroupIds", names="neutron.security_group"
    )
    tags: list[Pair] | None = prop("Becomes the server's metadata.", key="Tags", update=True)
    volumes: list[MountPoint] = prop("Existing volumes to attach.", key="Volumes", default=[])
    configuration: str | None = prop(
        "Set by a group: the launch configuration that has its user data and metadata.",
        key="LaunchConfigurationName",
        update=True,
        hidden=True,
    )

    def check(self) -> Iterator[Invalid]:
        if self.given("LaunchConfigurationName") and self.given("UserData"):
            yield Invalid("Give only one of LaunchConfigurationName and UserData.", ("UserData",))
        if not self.plain().get("NetworkInterfaces"):
            return
        for name in ("SubnetId", "SecurityGroups", "SecurityGroupIds"):
            if self.plain().get(name) and are_known(self, name, "NetworkInterfaces"):
                message = f"{name} cannot go with NetworkInterfaces: set it on the interface."
                yield Invalid(message, (name,))
        for index, entry in enumerate(self.interfaces or ()):
            if not _is_interface(entry):
                message = "An interface is an id, or a map of NetworkInterfaceId and DeviceIndex."
                yield Invalid(message, ("NetworkInterfaces", index))


def _is_interface(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return bool(entry) and isinstance(entry, str)
    port, index = entry.get("NetworkInterfaceId"), str(entry.get("DeviceIndex", 0))
    is_sound = bool(port) and isinstance(port, str) and index.isdecimal() and len(index) < 10
    return is_sound and entry.keys() <= {"NetworkInterfaceId", "DeviceIndex"}


def _port(entry: Any) -> Item:
    return {"port": entry["NetworkInterfaceId"] if isinstance(entry, dict) else entry}


def _ports(entries: Sequence[Any]) -> list[Item]:
    indexed = [
        (int(entry.get("DeviceIndex", place)) if isinstance(entry, dict) else place, place)
        for place, entry in enumerate(entries)
    ]
    return [_port(entries[place]) for _, place in sorted(indexed)]


def _mounted(point: Item) -> Item:
    return {"device_name": point["Device"], "volume_id": point["VolumeId"]}


class Instance(Layer[InstanceProperties]):
    """A server. Its user data is wrapped for cloud-init together with the resource's metadata,
    which cfn-init reads.
    """

    name = "AWS::EC2::Instance"
    properties = InstanceProperties
    attributes = {
        "AvailabilityZone": Attribute("The availability zone that it is in.", "string"),
        **dict.fromkeys(_ADDRESSES, _ADDRESS),
    }
    moving_attributes = _ADDRESSES
    native = Server
    becomes = {
        "AvailabilityZone": Into("availability_zone"),
        "BlockDeviceMappings": each("block_device_mapping", launching.block_device),
        "ImageId": Into("image"),
        "InstanceType": Into("flavor"),
        "KeyName": Into("key_name"),
        "NetworkInterfaces": Into("networks", _ports, each("networks", _port).back),
        "NovaSchedulerHints": Into("scheduler_hints", launching.scheduler_hints),
        "SecurityGroups": Into("security_groups"),
        "SecurityGroupIds": Into("security_groups"),
        "SubnetId": Into("networks", lambda subnet: [{"subnet": subnet}], lambda *_: None),
        "Tags": pairs("metadata"),
        "UserData": Into("user_data"),
        "Volumes": each("block_device_mapping", _mounted),
    }

    @classmethod
    def translate(cls, plain: Mapping[str, Any]) -> dict[str, Any]:
        if plain.get("NetworkInterfaces"):  # It has the port that was made on the subnet.
            plain = {**plain, "SubnetId": None}
        return super().translate(plain) | {"admin_user": "ec2-user"}

    @classmethod
    def expand(cls, props: InstanceProperties, part: MakePart) -> Mapping[str, Any]:
        if not props.subnet:
            return {}
        (entry,) = Server.expand(cls.as_native(props), part)["networks"]
        return {"NetworkInterfaces": [entry["port"]]}

    async def look_up(self) -> Mapping[str, Any]:
        """A group's member reads these itself, so that their secrets are shown nowhere."""
        if not self.props.configuration:
            return {}
        memo = self.context.memo
        if "launched" not in memo:
            memo["launched"] = self._launch(self.props.configuration)
        return {"user_data": memo["launched"]["user_data"]}

    async def prepare(self) -> None:
        if not (self.props.interfaces or len(await networks.candidates(self.context)) == 1):
            raise ResourceError(
                "The project does not have exactly one network, so give a SubnetId or "
                "NetworkInterfaces, or for a group a VPCZoneIdentifier."
            )
        await super().prepare()

    async def refuses_update(self, new: InstanceProperties) -> str | None:
        if new.configuration == self.props.configuration:
            return None
        launch = self._launch(new.configuration) if new.configuration else None
        is_same = launch == self.context.memo.get("launched")
        return None if is_same else "the user data or metadata of its launch configuration changed"

    @classmethod
    async def adopted_parts(
        cls, cloud: Cloud, props: InstanceProperties, physical_id: str, data: Mapping[str, Any]
    ) -> Mapping[str, str]:
        if data.get("port_id"):
            data = {"internal_ports": json.dumps([{"id": data["port_id"]}])}
        return await Server.adopted_parts(cloud, cls.as_native(props), physical_id, data)

    def export(self) -> dict[str, Any]:
        """As Heat lists the port that it made."""
        ports = self.props.interfaces
        return {"port_id": ports[0]} if self.props.subnet and ports else {}

    async def attribute(self, name: str) -> Any:
        if name == "AvailabilityZone":
            return (await self.inner.body()).get("OS-EXT-AZ:availability_zone")
        if name in _ADDRESSES:
            return await self.inner.attribute("first_address") or "0.0.0.0"
        return await super().attribute(name)

    def _launch(self, configuration: str) -> dict[str, Any]:
        found = LaunchConfiguration.named(self.context, configuration)
        return {"user_data": found.props.user_data, "metadata": dict(found.context.metadata)}

    def _inner(self) -> ResourceType[Any]:
        server = super()._inner()
        if launched := self.context.memo.get("launched"):
            server.context = cast(Context, _WithMetadata(self.context, launched["metadata"]))
        return server


class _WithMetadata:
    """A context like another, but for the metadata that goes into the guest."""

    def __init__(self, context: Context, metadata: Mapping[str, Any]) -> None:
        self._context, self.metadata = context, metadata

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)
