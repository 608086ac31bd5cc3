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
from hotplate.resources.common.settings import Setting
from hotplate.resources.neutron import relations
from hotplate.resources.neutron.router import Router
from hotplate.resources.neutron.router_interface import RouterInterface
from hotplate.sdk import Change, Cloud, CloudError, Link, MakePart, Observation, Properties, prop

_WAY_BACK = "way_back"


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


class WayBackProperties(Properties):
    subnet: str = prop("The subnet.", names="neutron.subnet")


class WayBack(Setting[WayBackProperties]):
    """Returns a subnet to its main router when it is deleted, unless another router has it.

    An association that is stopped between the two routers has no object, and so is never deleted.
    """

    name = "Hotplate::WayBackToMainRouter"
    service = "neutron"
    properties = WayBackProperties
    is_helper = True

    async def apply(self) -> None:
        """Its record is all that it needs."""

    async def delete(self) -> None:
        if not is_leaving(self.context, self.props.subnet):
            await main_router.give_back(self.context, self.props.subnet)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        return self.context.default_name


class AssociationProperties(Properties):
    table: str = prop("The route table.", key="RouteTableId", names="neutron.router")
    subnet: str = prop("The subnet.", key="SubnetId", names="neutron.subnet")


class SubnetRouteTableAssociation(Layer[AssociationProperties]):
    """Moves a subnet from its VPC's main router to a route table, and back when it is deleted."""

    name = "AWS::EC2::SubnetRouteTableAssociation"
    properties = AssociationProperties
    native = RouterInterface
    becomes = {"RouteTableId": Into("router"), "SubnetId": Into("subnet")}

    @classmethod
    def expand(cls, props: AssociationProperties, part: MakePart) -> Mapping[str, Any]:
        part(_WAY_BACK, WayBack, {"subnet": props.plain()["SubnetId"]})
        return {}

    @classmethod
    async def adopted_parts(
        cls, cloud: Cloud, props: AssociationProperties, physical_id: str, data: Mapping[str, Any]
    ) -> Mapping[str, str]:
        return {_WAY_BACK: _WAY_BACK}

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
                await main_router.give_back(self.context, self.props.subnet)
            raise

    async def delete(self) -> None:
        await super().delete()
        subnet = relations.interface_parts(self.id)[2]
        if not is_leaving(self.context, subnet):
            await main_router.give_back(self.context, subnet)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat keeps no id for it, so the properties count."""
        return relations.interface_id(self.props.table, "subnet_id", self.props.subnet)
