"""AWS::EC2::RouteTable, and its association with a subnet."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from hotplate.resources.aws import gateways, main_router
from hotplate.resources.aws.layer import Layer
from hotplate.resources.aws.translation import Into
from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.common.patience import Patience
from hotplate.resources.neutron import base, relations
from hotplate.resources.neutron.router import Router
from hotplate.resources.neutron.router_interface import RouterInterface
from hotplate.sdk import Change, CloudError, Link, Observation, Properties, prop


class RouteTableProperties(Properties):
    vpc: str = prop("The VPC.", key="VpcId", names="neutron.network")


class RouteTable(Layer[RouteTableProperties]):
    """A router in a VPC. It leads to the external network while the VPC has a gateway attached."""

    name = "AWS::EC2::RouteTable"
    properties = RouteTableProperties
    native = Router
    link_kinds = frozenset({gateways.TABLES})
    becomes = {
        "VpcId": Into(
            "value_specs",
            lambda vpc: {"description": gateways.table_description(vpc)},
            lambda found, _: found["description"],
        )
    }

    @classmethod
    def offers(cls, props: RouteTableProperties) -> Iterable[Link]:
        return [Link(gateways.TABLES, props.vpc)]

    async def finish(self) -> None:
        # In this order, either it sees an attachment that is being made, or that sees it.
        await super().finish()
        await gateways.connect_if_attached(self.cloud.neutron, self.props.vpc, self.id)

    async def update(self, change: Change[RouteTableProperties]) -> None:
        await super().update(change)
        await gateways.connect_if_attached(self.cloud.neutron, self.props.vpc, self.id)


class AssociationProperties(Properties):
    table: str = prop("The route table.", key="RouteTableId", names="neutron.router")
    subnet: str = prop("The subnet.", key="SubnetId", names="neutron.subnet")


class SubnetRouteTableAssociation(Layer[AssociationProperties]):
    """Moves a subnet from its VPC's main router to a route table, and back when it is deleted."""

    name = "AWS::EC2::SubnetRouteTableAssociation"
    properties = AssociationProperties
    native = RouterInterface
    becomes = {"RouteTableId": Into("router"), "SubnetId": Into("subnet")}

    async def prepare(self) -> None:
        """This writes, because `create` may send only the one request that `find` looks for."""
        await super().prepare()
        if self.context.memo["existed"]:
            return
        neutron, subnet, patience = self.cloud.neutron, self.props.subnet, Patience(self.context)
        main = await main_router.of(neutron, "subnets", subnet)

        async def has_left() -> Observation:
            try:
                await main_router.leave(neutron, main, subnet)
            except CloudError as error:
                if error.status != HTTPStatus.CONFLICT:  # The engine retries none in this step.
                    raise
                return patience.idle(str(error), str(error))
            return Observation.ready()

        await self.context.save()
        await self.context.until("the subnet to leave its main router", has_left)

    async def create(self) -> str:
        try:
            return await super().create()
        except CloudError as error:
            if not (error.transient or error.may_have_happened):
                await self._give_back(self.props.subnet)
            raise

    async def delete(self) -> None:
        await super().delete()
        subnet = relations.interface_parts(self.id)[2]
        if not is_leaving(self.context, subnet):
            await self._give_back(subnet)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat keeps no id for it, so the properties count."""
        return relations.interface_id(self.props.table, "subnet_id", self.props.subnet)

    async def _give_back(self, subnet: str) -> None:
        main = await main_router.of(self.cloud.neutron, "subnets", subnet)
        if main and await base.read(self.cloud.neutron, "routers", main):
            await main_router.join(self.context, main, subnet)
