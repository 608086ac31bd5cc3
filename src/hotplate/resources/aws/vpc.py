"""AWS::EC2::VPC and its subnets."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hotplate.resources.aws import main_router
from hotplate.resources.aws.layer import Layer
from hotplate.resources.aws.translation import Into
from hotplate.resources.neutron import subnet
from hotplate.resources.neutron.net import Net
from hotplate.resources.neutron.router import Router
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    Drift,
    Format,
    Invalid,
    MakePart,
    Properties,
    prop,
)

_DESCRIPTION = Into("value_specs", back=lambda found, _: found["description"])


class VPCProperties(Properties):
    cidr: str | None = prop(
        "The range of its subnets, which is only noted in the network's description.",
        Format("net_cidr"),
        key="CidrBlock",
        update=True,
    )
    router: str | None = prop("Its helper's id.", key="MainRouter", update=True, hidden=True)

    def check(self) -> Iterator[Invalid]:
        if self.given("MainRouter"):
            yield Invalid("A VPC makes its own router.", ("MainRouter",))


class VPC(Layer[VPCProperties]):
    """A network, with a main router between those of its subnets that have no route table."""

    name = "AWS::EC2::VPC"
    properties = VPCProperties
    native = Net
    becomes = {"MainRouter": _DESCRIPTION, "CidrBlock": _DESCRIPTION}

    @classmethod
    def translate(cls, plain: Mapping[str, Any]) -> dict[str, Any]:
        kind = f"A VPC for {plain['CidrBlock']}." if "CidrBlock" in plain else "A VPC."
        routed = main_router.description(plain.get("MainRouter"))
        return {"value_specs": {"description": f"{kind} {routed}"}}

    @classmethod
    def expand(cls, props: VPCProperties, part: MakePart) -> Mapping[str, Any]:
        return {"MainRouter": part("router", Router, {})}

    @classmethod
    def claims(cls, props: VPCProperties) -> Iterable[Claim]:
        # A replacement keeps the router, which cannot have its subnets beside the old ones.
        return [Claim("aws.main_router", props.router)] if props.router else []


class SubnetProperties(Properties):
    vpc: str = prop("The VPC, or any other network.", key="VpcId", names="neutron.network")
    cidr: str = prop("The range of addresses.", Format("net_cidr"), key="CidrBlock")
    zone: str | None = prop(
        "A zone, for others to read as an attribute. The subnet itself is in all.",
        key="AvailabilityZone",
    )


class Subnet(Layer[SubnetProperties]):
    """A range of addresses in a VPC. It is on the VPC's main router until a route table has it."""

    name = "AWS::EC2::Subnet"
    properties = SubnetProperties
    attributes = {"AvailabilityZone": Attribute("The zone that it was given.", "string")}
    native = subnet.Subnet
    becomes = {"CidrBlock": Into("cidr"), "VpcId": Into("network")}

    @classmethod
    def unsettled_by_deleting(cls, props: SubnetProperties) -> Iterable[str]:
        return ["VpcId"]

    async def look_up(self) -> Mapping[str, Any]:
        router = await main_router.of(self.cloud.neutron, "networks", self.props.vpc)
        self.context.memo["router"] = router
        return {
            "ip_version": ipaddress.ip_network(self.props.cidr, strict=False).version,
            "value_specs": {"description": main_router.description(router)},
        }

    async def finish(self) -> None:
        await super().finish()
        await main_router.join(self.context, self.context.memo["router"], self.id)

    async def update(self, change: Change[SubnetProperties]) -> None:
        await super().update(change)
        await main_router.join(self.context, self.context.memo["router"], self.id)

    async def delete(self) -> None:
        await main_router.leave(self.cloud.neutron, self.context.memo.get("router"), self.id)
        await super().delete()

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        neutron = self.cloud.neutron
        if self.context.memo.get("router") and not await main_router.routers_on(neutron, self.id):
            return [Drift("VpcId", f"{self.props.vpc}, but on none of its routers")]
        return await super().drift(body)

    async def attribute(self, name: str) -> Any:
        return self.props.zone if name == "AvailabilityZone" else await super().attribute(name)
