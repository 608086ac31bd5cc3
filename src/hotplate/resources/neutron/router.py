"""Routers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.neutron import agents, base, fixed_ips, obstacles, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.resources.neutron.fixed_ips import FixedIP
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    Drift,
    Holder,
    Invalid,
    Link,
    Properties,
    Service,
    prop,
)

_GATEWAY = "external_gateway_info"


class Gateway(Properties):
    network: str = prop("The external network.", names="neutron.network")
    enable_snat: bool | None = prop(
        "Whether outgoing traffic takes the gateway's address. Most clouds let only "
        "administrators set this."
    )
    external_fixed_ips: list[FixedIP] | None = prop(
        "The gateway's addresses, or the subnets to take them from."
    )


class RouterProperties(Properties):
    name: str | None = base.name_prop()
    admin_state_up: bool = prop("Whether the router is switched on.", default=True, update=True)
    external_gateway_info: Gateway | None = prop("The way out to an external network.", update=True)
    distributed: bool | None = prop("Whether it runs on every compute host. For administrators.")
    ha: bool | None = prop("Whether it has standby copies. For administrators.")
    availability_zone_hints: list[str] | None = prop(
        "The zones to run it in. Neutron cannot change them later.", update=True
    )
    l3_agent_ids: list[str] | None = prop("The L3 agents that run it.", update=True)
    l3_agent_id: str | None = prop("The one L3 agent that runs it.", update=True, hidden=True)
    tags: list[str] | None = base.tags_prop()
    tenant_id: str | None = base.tenant_prop()
    value_specs: dict[str, Any] = base.value_specs_prop()

    def agents(self) -> list[str]:
        return [self.l3_agent_id] if self.l3_agent_id else self.l3_agent_ids or []

    def check(self) -> Iterator[Invalid]:
        yield from base.exclusive(self, "l3_agent_ids", "l3_agent_id")
        for name in ("ha", "l3_agent_ids", "l3_agent_id"):
            yield from base.exclusive(self, "distributed", name)
        yield from base.check_value_specs(self, self.value_specs)
        if len(self.agents()) > 1 and not self.ha:
            yield Invalid("Only a router with ha can have several L3 agents.", ("l3_agent_ids",))


class Router(NeutronObject[RouterProperties]):
    """A router between subnets, and from them to an external network."""

    name = "OS::Neutron::Router"
    extension = "router"
    kind = "neutron.router"
    properties = RouterProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "admin_state_up": base.ADMIN_STATE_UP,
        _GATEWAY: Attribute("The gateway's `network_id`, addresses and `enable_snat`.", "map"),
        "name": base.NAME,
        "status": base.STATUS,
        "tenant_id": base.TENANT_ID,
    }
    collection = "routers"
    not_fields = frozenset({_GATEWAY, "l3_agent_ids", "l3_agent_id"})
    uncompared = frozenset({"availability_zone_hints"})
    link_kinds = frozenset({"routing"})

    @classmethod
    def check_change(cls, old: RouterProperties, new: RouterProperties) -> Iterator[Invalid]:
        if (old.availability_zone_hints or []) != (new.availability_zone_hints or []):
            message = "Neutron cannot move a router to other zones. Rename it to get a new one."
            yield Invalid(message, ("availability_zone_hints",))

    @classmethod
    def needs(cls, props: RouterProperties) -> Iterable[Link]:
        if gateway := props.external_gateway_info:
            yield relations.subnets_of(gateway.network)

    @classmethod
    def offers(cls, props: RouterProperties) -> Iterable[Link]:
        if props.given(_GATEWAY):
            yield relations.ROUTING

    @classmethod
    def claims(cls, props: RouterProperties) -> Iterable[Claim]:
        if gateway := props.external_gateway_info:
            for entry in gateway.external_fixed_ips or ():
                if entry.ip_address:
                    yield relations.address(gateway.network, entry.ip_address)

    @classmethod
    def detaches(cls, props: RouterProperties, claim: Claim) -> str | None:
        return _GATEWAY if claim.kind in ("neutron.address", "neutron.subnet") else None

    async def finish(self) -> None:
        if self.props.external_gateway_info:
            await self._set_gateway(reset_snat=False)
        await agents.L3.schedule(self.neutron, self.id, self.props.agents())
        await super().finish()

    async def update(self, change: Change[RouterProperties]) -> None:
        await super().update(change)
        if _GATEWAY in change:
            gateways = [props.external_gateway_info for props in change.earlier]
            await self._set_gateway(reset_snat=any(g and g.given("enable_snat") for g in gateways))
        if "l3_agent_ids" in change or "l3_agent_id" in change:
            earlier = [agent for props in change.earlier for agent in props.agents()]
            await agents.L3.schedule(self.neutron, self.id, self.props.agents(), earlier)

    async def release(self, claim: Claim) -> None:
        await release_from_gateway(self.neutron, self.id, claim)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        props, drifts = self.props, await super().drift(body)
        # An administrator can convert a router, but only while it is switched off.
        kinds = {name: getattr(props, name) for name in ("distributed", "ha") if props.given(name)}
        drifts += [Drift(name, body[name], "none") for name in base.differing(kinds, body)]
        if props.external_gateway_info:
            drifts += _gateway_drift(props.external_gateway_info, body[_GATEWAY])
        others = await agents.L3.others(self.neutron, self.id, props.agents())
        if others is not None and props.l3_agent_id:
            elsewhere = (agent for agent in others if agent != props.l3_agent_id)
            drifts.append(Drift("l3_agent_id", next(elsewhere, None)))
        elif others is not None:
            drifts.append(Drift("l3_agent_ids", others))
        return drifts

    async def holders(self, *, deleting: bool) -> list[Holder]:
        context, gateway = self.context, self.props.external_gateway_info
        found = []
        if gateway and not deleting:
            ips = [entry.ip_address for entry in gateway.external_fixed_ips or ()]
            found = await obstacles.of_addresses(context, gateway.network, ips)
        if context.physical_id is None:
            return found
        if deleting:
            ports = await relations.interface_ports(self.neutron, self.id)
            found += [obstacles.interface(context, port) for port in ports]
        return found + [
            obstacles.floating_ip(one, "the router's gateway")
            for one in await base.floating_ips(self.neutron, router_id=self.id)
            if deleting or not gateway or one["floating_network_id"] != gateway.network
        ]

    async def _set_gateway(self, *, reset_snat: bool) -> None:
        current = (await self.current())[_GATEWAY] or {}
        gateway = self.props.external_gateway_info
        wanted: Fields = {"network_id": gateway.network} if gateway else {}
        stays = wanted.get("network_id") == current.get("network_id")
        if gateway and gateway.enable_snat is not None:
            wanted["enable_snat"] = gateway.enable_snat
        if gateway and (requests := fixed_ips.requests(gateway.external_fixed_ips)):
            held = current["external_fixed_ips"] if stays else []
            if (addresses := fixed_ips.keeping(requests, held)) != held:
                wanted["external_fixed_ips"] = addresses
        # A gateway that is written without enable_snat gets the cloud's default.
        resets = reset_snat and gateway and gateway.enable_snat is None
        if stays and wanted.items() <= current.items() and not resets:
            return
        if current and not stays:
            await self._drop_leaving_floating_ips()
        await self.put({_GATEWAY: wanted})

    async def _drop_leaving_floating_ips(self) -> None:
        """They would hold the gateway until the update's end, when the stack deletes them."""
        for floating_ip in await base.matching(self.neutron, "floatingips", router_id=self.id):
            if relations.association_is_leaving(self.context, floating_ip):
                await base.write(self.neutron, "floatingips", floating_ip["id"], {"port_id": None})


async def release_from_gateway(neutron: Service, router_id: str, claim: Claim) -> None:
    """Have a router's gateway give up an address, or all of those on a subnet."""

    async def write(gateway: Fields) -> Fields:
        return await base.write(neutron, "routers", router_id, {_GATEWAY: gateway})

    router = await base.read(neutron, "routers", router_id)
    gateway = router[_GATEWAY] if router else None
    held = gateway["external_fixed_ips"] if gateway else []
    staying = relations.without(held, claim)
    if not gateway or staying == held:
        return
    if not staying and claim.kind == "neutron.address":
        # A gateway needs an address, and floating IPs need the gateway: take another first.
        router = await write(_readdressed(gateway, [*held, {"subnet_id": held[0]["subnet_id"]}]))
        staying = relations.without(router[_GATEWAY]["external_fixed_ips"], claim)
    await write(_readdressed(gateway, staying) if staying else {})


def _gateway_drift(wanted: Gateway, shown: Fields | None) -> list[Drift]:
    """Further addresses are no drift: Neutron adds one on each new IPv6 subnet."""
    if not shown:
        return [Drift(_GATEWAY, None)]
    found = wanted.plain() | {"network": shown["network_id"]}
    if wanted.enable_snat is not None:
        found["enable_snat"] = shown.get("enable_snat", wanted.enable_snat)
    held = shown["external_fixed_ips"]
    if not fixed_ips.are_met(fixed_ips.requests(wanted.external_fixed_ips), held):
        found["external_fixed_ips"] = fixed_ips.as_entries(held)
    return [] if found == wanted.plain() else [Drift(_GATEWAY, found)]


def _readdressed(gateway: Fields, addresses: list[Fields]) -> Fields:
    changed = {"network_id": gateway["network_id"], "external_fixed_ips": addresses}
    return changed | ({"enable_snat": False} if gateway.get("enable_snat") is False else {})
