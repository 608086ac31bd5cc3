"""A router's gateway as a resource of its own, as old templates have it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from hotplate.resources.common import adoption
from hotplate.resources.neutron import base, obstacles, relations
from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.router import Router, release_from_gateway
from hotplate.sdk import (
    Change,
    Claim,
    Holder,
    Link,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    prop,
)


class RouterGatewayProperties(Properties):
    router_id: str = prop("The router.", names="neutron.router")
    network: str = prop(
        "The external network.", names="neutron.network", old_spellings=["network_id"]
    )


class RouterGateway(ResourceType[RouterGatewayProperties]):
    """Joins a router to an external network. New templates use its `external_gateway_info`."""

    name = "OS::Neutron::RouterGateway"
    service = "neutron"
    support = "HIDDEN"
    kind = relations.INTERFACE  # Floating IPs and routes let go of it in the same way.
    properties = RouterGatewayProperties
    marked = False
    link_kinds = frozenset({"routing", "interfaces"})

    @classmethod
    def needs(cls, props: RouterGatewayProperties) -> Iterable[Link]:
        yield relations.subnets_of(props.network)

    @classmethod
    def offers(cls, props: RouterGatewayProperties) -> Iterable[Link]:
        yield relations.ROUTING
        yield relations.interfaces_of(props.router_id)

    @classmethod
    def claims(cls, props: RouterGatewayProperties) -> Iterable[Claim]:
        yield Claim("neutron.gateway", f"of router {props.router_id}")

    @classmethod
    def detaches(cls, props: RouterGatewayProperties, claim: Claim) -> str | None:
        return "network" if claim.kind == "neutron.subnet" else None

    async def prepare(self) -> None:
        self.context.memo["existed"] = await self._is_in_place_or_refuse()

    async def create(self) -> str:
        if not self.context.memo["existed"]:
            gateway = {"network_id": self.props.network}
            await base.despite_conflicts(self.context, lambda: self._write(gateway))
        return self._wanted_id()

    async def find(self) -> str | None:
        wanted = self._wanted_id()
        if self.context.memo.get("existed") or self.context.is_recorded(wanted):
            return None
        return (
            wanted if await self._network_of(self.props.router_id) == self.props.network else None
        )

    async def observe(self) -> Observation:
        router, _, network = self.id.partition(":")
        # One that was released is not lost: an update is due to set it again.
        is_kept = await self._network_of(router) == network or self.context.memo.get("released")
        return Observation.ready() if is_kept else Observation.gone()

    async def update(self, change: Change[RouterGatewayProperties]) -> None:
        if not await self._is_in_place_or_refuse():
            await self._write({"network_id": self.props.network})
        self.context.memo["released"] = False

    async def release(self, claim: Claim) -> None:
        self.context.memo["released"] = True
        await self.context.save()
        await release_from_gateway(self.cloud.neutron, self.props.router_id, claim)

    async def delete(self) -> None:
        if await self._is_ours():
            await self._write({})

    async def observe_deletion(self) -> Observation:
        is_left = await self._is_ours()
        return Observation.pending("the router still has it") if is_left else Observation.ready()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_same("The gateway", "id", self.id, self._wanted_id())
        return self.id

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if not (deleting and self.context.physical_id):
            return []
        return await obstacles.of_interface(self.context, self.id)

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    def _wanted_id(self) -> str:
        return relations.gateway_id(self.props.router_id, self.props.network)

    async def _network_of(self, router_id: str) -> str | None:
        router = await base.read(self.cloud.neutron, "routers", router_id) or {}
        return (router.get("external_gateway_info") or {}).get("network_id")

    async def _is_in_place_or_refuse(self) -> bool:
        network = await self._network_of(self.props.router_id)
        if network not in (None, self.props.network):
            raise ResourceError(f"The router has a gateway already, on network {network}.")
        return network is not None

    async def _is_ours(self) -> bool:
        """Not if it was there before, or if the router's own resource has come to ask for it."""
        props = self.props
        peer = self.context.peer(props.router_id)
        is_routers = isinstance(peer, Router) and peer.props.given("external_gateway_info")
        if is_routers or self.context.memo.get("existed"):
            return False
        return await self._network_of(props.router_id) == props.network

    async def _write(self, gateway: Fields) -> None:
        fields = {"external_gateway_info": gateway}
        await base.write(self.cloud.neutron, "routers", self.props.router_id, fields)
