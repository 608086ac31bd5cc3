"""AWS::AutoScaling::LaunchConfiguration."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.resources.aws.launching import Launching
from hotplate.resources.nova import resize
from hotplate.resources.nova.server_state import ServerHandle
from hotplate.sdk import Context, Invalid, LocalType, ResourceError, prop


class LaunchProperties(Launching):
    image: str | None = prop("The image to boot.", key="ImageId", names="glance.image")
    flavor: str | None = prop("The flavor.", key="InstanceType", names="nova.flavor")
    model: str | None = prop(
        "A server whose image, flavor, key pair and security groups are the defaults.",
        key="InstanceId",
        names="nova.server",
    )

    def check(self) -> Iterator[Invalid]:
        if not (self.given("InstanceId") or (self.given("ImageId") and self.given("InstanceType"))):
            yield Invalid("It needs both ImageId and InstanceType, or else InstanceId.")


class LaunchConfiguration(LocalType[LaunchProperties]):
    """Describes the servers of a group, and makes none. Its metadata is there for guests to read.

    Any change to its properties gives a new one, with a new name.
    """

    name = "AWS::AutoScaling::LaunchConfiguration"
    properties = LaunchProperties
    service = "nova"

    @classmethod
    def named(cls, context: Context, name: str) -> LaunchConfiguration:
        found = context.peer(name)
        if not isinstance(found, LaunchConfiguration):
            raise ResourceError(
                "LaunchConfigurationName does not refer to a launch configuration of this stack."
            )
        return found

    def launch(self) -> dict[str, Any]:
        """Return the properties of an instance that is made from it."""
        given = {name: data for name, data in self.props.plain().items() if name != "InstanceId"}
        return {**self.context.memo.get("model", {}), **given}

    async def prepare(self) -> None:
        if not self.props.model:
            return
        server = ServerHandle(self.context, self.props.model)
        body = await server.read()
        if body is None:
            raise ResourceError(f"The server {server.id} no longer exists.")
        if not (body["image"] or self.props.image):
            raise ResourceError(f"Server {server.id} boots from a volume, so it gives no ImageId.")
        groups = {one for port in await server.ports() for one in port.get("security_groups", ())}
        model = {
            "ImageId": body["image"] and body["image"]["id"],
            "InstanceType": await resize.flavor_of(server),
            "KeyName": body.get("key_name"),
            "SecurityGroups": sorted(groups),
        }
        self.context.memo["model"] = {name: value for name, value in model.items() if value}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        await self.prepare()
        return self.id
