"""AWS::EC2::InternetGateway, and its attachment to a VPC.

An attachment is a tag on the VPC's network, which names the external one. A route table's
description names its VPC. So whichever is made last finds the other, in any stack.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from hotplate.resources.neutron import base, obstacles, relations
from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.external import external_network
from hotplate.sdk import (
    Change,
    Claim,
    Drift,
    Holder,
    Link,
    LocalType,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    Service,
    prop,
)

TABLES = "route_tables"

_TAG = "internet-gateway:"
_GATEWAY = "external_gateway_info"


def table_description(vpc: str) -> str:
    return f"A route table of the VPC {vpc}."


async def connect_if_attached(neutron: Service, vpc: str, router: str) -> None:
    table = await base.read(neutron, "routers", router)
    if table and (external := await _attached_to(neutron, vpc)):
        await _connect(neutron, table, external)


class InternetGateway(LocalType[Properties]):
    """Stands for the cloud's external network. It does nothing until it is attached to a VPC."""

    name = "AWS::EC2::InternetGateway"
    properties = Properties


class AttachmentProperties(Properties):
    vpc: str = prop("The VPC.", key="VpcId", names="neutron.network")
    gateway: str | None = prop(
        "The internet gateway. All stand for the same external network.", key="InternetGatewayId"
    )


class VPCGatewayAttachment(ResourceType[AttachmentProperties]):
    """Gives each route table of a VPC, present or future, a gateway on the external network."""

    name = "AWS::EC2::VPCGatewayAttachment"
    service = "neutron"
    properties = AttachmentProperties
    marked = False
    link_kinds = frozenset({relations.ROUTING.kind})

    @classmethod
    def needs(cls, props: AttachmentProperties) -> Iterable[Link]:
        return [Link(TABLES, props.vpc)]

    @classmethod
    def offers(cls, props: AttachmentProperties) -> Iterable[Link]:
        return [relations.ROUTING]

    @classmethod
    def claims(cls, props: AttachmentProperties) -> Iterable[Claim]:
        return [Claim("aws.gateway_of_vpc", props.vpc)]

    @classmethod
    def replaced_by(cls, name: str, old: AttachmentProperties, new: AttachmentProperties) -> bool:
        return name == "VpcId"

    async def prepare(self) -> None:
        if await _attached_to(self.cloud.neutron, self.props.vpc):
            raise ResourceError(f"The VPC {self.props.vpc} has a gateway attached already.")
        self.context.memo["external"] = await external_network(self.cloud)

    async def create(self) -> str:
        vpc, external = self.props.vpc, self.context.memo["external"]
        await self.cloud.neutron.put("networks", vpc, "tags", _TAG + external, body=None)
        return f"{vpc}:{external}"

    async def find(self) -> str | None:
        external = await _attached_to(self.cloud.neutron, self.props.vpc)
        is_ours = external and external == self.context.memo.get("external")
        return f"{self.props.vpc}:{external}" if is_ours else None

    async def observe(self) -> Observation:
        vpc, external = self._ends
        is_attached = await _attached_to(self.cloud.neutron, vpc) == external
        return Observation.ready() if is_attached else Observation.gone()

    async def finish(self) -> None:
        for table in await self._tables():
            await _connect(self.cloud.neutron, table, self._ends[1])

    async def update(self, change: Change[AttachmentProperties]) -> None:
        await self.finish()

    @classmethod
    def unsettled_by_deleting(cls, props: AttachmentProperties) -> Iterable[str]:
        return ["VpcId"]

    async def delete(self) -> None:
        vpc, external = self._ends
        for table in await self._tables():
            if _external_of(table) == external:
                await base.write(self.cloud.neutron, "routers", table["id"], {_GATEWAY: {}})
        await self.cloud.neutron.delete("networks", vpc, "tags", _TAG + external)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        return f"{self.props.vpc}:{await _attached_to(self.cloud.neutron, self.props.vpc)}"

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        vpc, external = self._ends
        cut_off = [table["id"] for table in await self._tables() if _external_of(table) != external]
        return [Drift("VpcId", f"{vpc}, but not {', '.join(cut_off)}")] if cut_off else []

    async def holders(self, *, deleting: bool) -> list[Holder]:
        tables = await self._tables() if deleting and self.context.physical_id else []
        return [
            obstacles.floating_ip(one, f"the gateway of route table {table['id']}")
            for table in tables
            for one in await base.floating_ips(self.cloud.neutron, router_id=table["id"])
        ]

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    @property
    def _ends(self) -> tuple[str, str]:
        vpc, _, external = self.id.partition(":")
        return vpc, external

    async def _tables(self) -> list[Fields]:
        return await base.matching(
            self.cloud.neutron,
            "routers",
            description=table_description(self._ends[0]),
            project_id=self.cloud.project_id,
        )


async def _attached_to(neutron: Service, vpc: str) -> str | None:
    tags = (await base.read(neutron, "networks", vpc) or {}).get("tags", ())
    return next((tag.removeprefix(_TAG) for tag in tags if tag.startswith(_TAG)), None)


def _external_of(table: Fields) -> str | None:
    return (table[_GATEWAY] or {}).get("network_id")


async def _connect(neutron: Service, table: Fields, external: str) -> None:
    if _external_of(table) != external:
        await base.write(neutron, "routers", table["id"], {_GATEWAY: {"network_id": external}})
