"""AWS::EC2::NetworkInterface."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.resources.aws.layer import Layer
from hotplate.resources.aws.translation import Into
from hotplate.resources.neutron.port import Port
from hotplate.sdk import Attribute, Format, Properties, prop


class InterfaceProperties(Properties):
    subnet: str = prop("The subnet.", key="SubnetId", names="neutron.subnet")
    address: str | None = prop(
        "The address. Without one, Neutron chooses.", Format("ip_addr"), key="PrivateIpAddress"
    )
    groups: list[str] | None = prop(
        "The security groups. The default is `default`, and an empty list means none.",
        key="GroupSet",
        names="neutron.security_group",
        update=True,
    )
    description: str | None = prop("What it is for.", key="Description")


def _first_address(found: Any, written: Any) -> Any:
    return next((entry.get("ip_address") for entry in found), None)


class NetworkInterface(Layer[InterfaceProperties]):
    """A port with one address on a subnet."""

    name = "AWS::EC2::NetworkInterface"
    properties = InterfaceProperties
    attributes = {"PrivateIpAddress": Attribute("The address.", "string")}
    native = Port
    becomes = {
        "Description": Into(
            "value_specs", lambda text: {"description": text}, lambda found, _: found["description"]
        ),
        "GroupSet": Into("security_groups"),
        "PrivateIpAddress": Into("fixed_ips", back=_first_address),
        "SubnetId": Into("network"),
    }

    @classmethod
    def translate(cls, plain: Mapping[str, Any]) -> dict[str, Any]:
        address = {"subnet": plain.get("SubnetId"), "ip_address": plain.get("PrivateIpAddress")}
        return super().translate(plain) | {"fixed_ips": [address]}

    async def look_up(self) -> Mapping[str, Any]:
        network = await self.context.look_up("neutron.network_of_subnet", self.props.subnet)
        return {"network": network}

    async def attribute(self, name: str) -> Any:
        if name != "PrivateIpAddress":
            return await super().attribute(name)
        return _first_address(await super().attribute("fixed_ips"), None)
