"""The association of a floating IP with a port."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hotplate.resources.common import adoption
from hotplate.resources.common.known import are_known
from hotplate.resources.neutron import base, forwarding, relations
from hotplate.resources.neutron.floating_ip import FloatingIP
from hotplate.sdk import (
    Change,
    Claim,
    Drift,
    Format,
    Holder,
    Link,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    State,
    prop,
)


class AssociationProperties(Properties):
    floatingip_id: str = prop("The id of the floating IP.", update=True)
    port_id: str = prop("The port that it leads to.", names="neutron.port", update=True)
    fixed_ip_address: str | None = prop(
        "Which of the port's addresses it leads to.", Format("ip_addr"), update=True
    )


class FloatingIPAssociation(ResourceType[AssociationProperties]):
    """Points a floating IP that exists already at a port."""

    name = "OS::Neutron::FloatingIPAssociation"
    service = "neutron"
    kind = "neutron.floating_ip_association"
    properties = AssociationProperties
    marked = False

    @classmethod
    def needs(cls, props: AssociationProperties) -> Iterable[Link]:
        return [relations.ROUTING]

    @classmethod
    def claims(cls, props: AssociationProperties) -> Iterable[Claim]:
        if are_known(props, "floatingip_id"):
            yield Claim(relations.USE_OF_FLOATING_IP, props.floatingip_id)
        yield forwarding.target(props.port_id, props.fixed_ip_address)

    @classmethod
    def detaches(cls, props: AssociationProperties, claim: Claim) -> str | None:
        freed = forwarding.is_freed_by_disassociating(claim) or claim.kind == FloatingIP.kind
        return "port_id" if freed else None

    async def prepare(self) -> None:
        self.context.memo["existed"] = await self._is_in_place()
        await self._tell_if_taken()

    async def create(self) -> str:
        props = self.props
        fields = forwarding.pointing_at(props.port_id, props.fixed_ip_address)
        await base.write(self.cloud.neutron, forwarding.COLLECTION, props.floatingip_id, fields)
        return relations.association_id(props.floatingip_id, props.port_id)

    async def find(self) -> str | None:
        found = relations.association_id(self.props.floatingip_id, self.props.port_id)
        if self.context.memo.get("existed") or self.context.is_recorded(found):
            return None
        return found if await self._is_in_place() else None

    async def observe(self) -> Observation:
        for floating_ip, port in reversed(self._pairs()):
            body = await base.read(self.cloud.neutron, forwarding.COLLECTION, floating_ip)
            if body and body["port_id"] == port:
                return Observation.ready(body)
        # One that was released is not lost: an update is due to point it again.
        return Observation.ready() if self.context.memo.get("released") else Observation.gone()

    async def update(self, change: Change[AssociationProperties]) -> None:
        props, memo = self.props, self.context.memo
        wanted = [props.floatingip_id, props.port_id]
        earlier = [pair for pair in self._pairs() if pair != wanted]
        await self._tell_if_taken([port for _, port in earlier])
        memo["pairs"] = [*earlier, wanted]
        await self.context.save()
        # A port's address takes one floating IP, so another one has to leave first.
        for floating_ip, port in earlier:
            if floating_ip != props.floatingip_id:
                await forwarding.disassociate(self.cloud.neutron, floating_ip, [port])
        await forwarding.associate(
            self.cloud.neutron, props.floatingip_id, props.port_id, props.fixed_ip_address
        )
        memo.update(pairs=[wanted], released=False)

    async def release(self, claim: Claim) -> None:
        self.context.memo["released"] = True
        await self.context.save()
        still_joined = [
            [floating_ip, port]
            for floating_ip, port in self._pairs()
            if not await forwarding.disassociate(self.cloud.neutron, floating_ip, [port], claim)
        ]
        # What it hands over is forgotten, or deleting it would undo its successor's work. What it
        # only gets out of the way is not: a port that is being readdressed may put that back.
        if claim.kind not in forwarding.WHAT_AN_ASSOCIATION_NEEDS:
            self.context.memo["pairs"] = still_joined

    async def delete(self) -> None:
        for floating_ip, port in self._pairs():
            await forwarding.disassociate(self.cloud.neutron, floating_ip, [port])

    async def observe_deletion(self) -> Observation:
        found = await self.observe()
        if found.state is State.READY and found.body:
            return Observation.pending("the floating IP still leads to the port")
        return Observation.ready()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat's id for it is the number of a row in its own database, so the properties count."""
        floating_ip, port = adoption.require_uuid(self.props.floatingip_id), self.props.port_id
        if not await self._is_in_place():
            raise ResourceError(f"The floating IP {floating_ip} does not lead to port {port}.")
        return relations.association_id(floating_ip, port)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        """One that leads to another port, or to none, is gone."""
        return (
            forwarding.target_drift(body, self.props.port_id, self.props.fixed_ip_address)
            if body
            else []
        )

    async def holders(self, *, deleting: bool) -> list[Holder]:
        props, neutron = self.props, self.cloud.neutron
        if deleting or not props.floatingip_id:
            return []
        own = await base.read(neutron, forwarding.COLLECTION, props.floatingip_id)
        if own is None:
            return []
        network = own["floating_network_id"]
        return await forwarding.rivals(
            neutron, own["id"], network, props.port_id, props.fixed_ip_address
        )

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    def _pairs(self) -> list[list[str]]:
        """Return each floating IP and port that it may have joined. The id names the first."""
        floating_ip, _, port = self.id.partition(":")
        return list(self.context.memo.get("pairs", [[floating_ip, port]]))

    async def _tell_if_taken(self, own_ports: Sequence[str] = ()) -> None:
        """Moving an address from one stack to another is what this type is often used for."""
        body = await base.read(self.cloud.neutron, forwarding.COLLECTION, self.props.floatingip_id)
        if body and body["port_id"] not in (None, self.props.port_id, *own_ports):
            address, port = body["floating_ip_address"], body["port_id"]
            self.context.note(f"Taking {address} away from port {port}. It will not be given back.")

    async def _is_in_place(self) -> bool:
        body = await base.read(self.cloud.neutron, forwarding.COLLECTION, self.props.floatingip_id)
        wanted = forwarding.pointing_at(self.props.port_id, self.props.fixed_ip_address)
        return body is not None and wanted.items() <= body.items()
