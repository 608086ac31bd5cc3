"""A router's interface on a subnet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hotplate.resources.common import adoption
from hotplate.resources.common.known import are_known
from hotplate.resources.neutron import base, obstacles, relations
from hotplate.resources.neutron.base import Fields
from hotplate.sdk import (
    Claim,
    CloudError,
    Holder,
    Invalid,
    Link,
    Observation,
    Properties,
    ResourceType,
    prop,
)

_ALREADY_GONE = (
    "RouterNotFound",
    "RouterInterfaceNotFound",
    "RouterInterfaceNotFoundForSubnet",
    "SubnetNotFound",
    "PortNotFound",
)


class RouterInterfaceProperties(Properties):
    router: str = prop("The router.", names="neutron.router", old_spellings=["router_id"])
    subnet: str | None = prop(
        "The subnet, whose gateway address the router takes.",
        names="neutron.subnet",
        old_spellings=["subnet_id"],
    )
    port: str | None = prop(
        "The port to attach the router by, instead of `subnet`. Neutron deletes this port together "
        "with the interface.",
        names="neutron.port",
        old_spellings=["port_id"],
    )

    def check(self) -> Iterator[Invalid]:
        if not self.given("subnet") and not self.given("port"):
            yield Invalid("Give subnet or port.")
        yield from base.exclusive(self, "subnet", "port")


class RouterInterface(ResourceType[RouterInterfaceProperties]):
    """Joins a router to a subnet."""

    name = "OS::Neutron::RouterInterface"
    service = "neutron"
    extension = "router"
    kind = relations.INTERFACE
    properties = RouterInterfaceProperties
    marked = False
    link_kinds = frozenset({"routing", "interfaces"})

    @classmethod
    def offers(cls, props: RouterInterfaceProperties) -> Iterable[Link]:
        yield relations.ROUTING
        yield relations.interfaces_of(props.router)

    @classmethod
    def claims(cls, props: RouterInterfaceProperties) -> Iterable[Claim]:
        # A router refuses interfaces whose CIDRs overlap, which their properties do not show. So
        # those that it loses go before it gets new ones.
        if are_known(props, "router"):
            yield Claim("neutron.place_on_router", props.router, shareable=True)
        if props.subnet:
            yield Claim("neutron.gateway_of_subnet", props.subnet)
        if props.port:
            yield Claim("neutron.port", props.port)

    @classmethod
    def takes_along(cls, props: RouterInterfaceProperties) -> Iterable[str]:
        return [props.port] if props.port else []

    async def prepare(self) -> None:
        self.context.memo["existed"] = await self._port(self._wanted_id()) is not None

    async def create(self) -> str:
        wanted = self._wanted_id()
        await self._act("add_router_interface", wanted)
        return wanted

    async def find(self) -> str | None:
        wanted = self._wanted_id()
        if self.context.memo.get("existed") or self.context.is_recorded(wanted):
            return None
        return wanted if await self._port(wanted) else None

    async def observe(self) -> Observation:
        port = await self._port(self.id)
        return base.classify(port) if port else Observation.gone()

    async def finish(self) -> None:
        if port := await self._port(self.id):
            self.context.memo["port"] = port["id"]

    async def delete(self) -> None:
        if await self._port(self.id) is None:
            return
        try:
            await self._act("remove_router_interface", self.id)
        except CloudError as error:
            if error.kind not in _ALREADY_GONE:
                raise

    async def adopt(self, data: Mapping[str, Any]) -> str:
        wanted = self._wanted_id()
        adoption.require_same("The router interface", "id", self.id, wanted)
        if port := await self._port(wanted):
            self.context.memo["port"] = port["id"]
        return wanted

    async def holders(self, *, deleting: bool) -> list[Holder]:
        context, props, neutron = self.context, self.props, self.cloud.neutron
        if deleting and context.physical_id:
            return await obstacles.of_interface(context, self.id)
        if deleting or context.physical_id or not props.router:
            return []
        if props.port:
            return await obstacles.of_port(context, props.port, but=None)
        subnet = await base.read(neutron, "subnets", props.subnet) if props.subnet else None
        if subnet is None:
            return []
        ports = await base.matching(neutron, "ports", device_id=props.router)
        joined = {ip["subnet_id"] for port in ports for ip in port["fixed_ips"]} - {subnet["id"]}
        others = [await base.read(neutron, "subnets", one) for one in sorted(joined)]
        taken = await obstacles.of_addresses(context, subnet["network_id"], [subnet["gateway_ip"]])
        return taken + obstacles.overlapping(filter(None, others), subnet["cidr"], "the router")

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    def _wanted_id(self) -> str:
        if self.props.port:
            return relations.interface_id(self.props.router, "port_id", self.props.port)
        return relations.interface_id(self.props.router, "subnet_id", self.props.subnet or "")

    async def _act(self, action: str, interface_id: str) -> None:
        router, field, value = relations.interface_parts(interface_id)
        await self.cloud.neutron.put("routers", router, action, body={field: value})

    async def _port(self, interface_id: str) -> Fields | None:
        """Return the router's port that is this interface, and not one that was added after it."""
        router, field, value = relations.interface_parts(interface_id)
        for port in await base.matching(self.cloud.neutron, "ports", device_id=router):
            subnets = [ip["subnet_id"] for ip in port["fixed_ips"]]
            if (
                port["device_owner"] in relations.INTERFACE_OWNERS
                and value in ([port["id"]] if field == "port_id" else subnets)
                and self.context.memo.get("port", port["id"]) == port["id"]
            ):
                return port
        return None
