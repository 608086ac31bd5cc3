"""Listeners."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.octavia import base
from hotplate.resources.octavia.base import Part
from hotplate.resources.octavia.turns import Fields, Place
from hotplate.sdk import Attribute, Claim, Format, Holder, Invalid, OneOf, Properties, Range, prop


class ListenerProperties(Properties):
    name: str | None = base.name_prop()
    description: str = base.description_prop()
    admin_state_up: bool = base.admin_state_prop()
    loadbalancer: str = prop("The balancer that it is part of.", names="octavia.loadbalancer")
    protocol: str = prop("The protocol that clients speak.", OneOf(base.PROTOCOLS))
    protocol_port: int = prop("The port that they connect to.", Range(1, 65535))
    default_pool: str | None = prop(
        "The pool for what no L7 policy diverts.", names="octavia.pool", update=True
    )
    connection_limit: int = prop(
        "The most connections at once, or -1 for no limit.", Range(-1), default=-1, update=True
    )
    allowed_cidrs: list[str] | None = prop(
        "The ranges that may connect. Without any, all may.", update=True
    )
    default_tls_container_ref: str | None = prop(
        "The URL of the certificate and key in Barbican, for TERMINATED_HTTPS.", update=True
    )
    sni_container_refs: list[str] | None = prop(
        "The URLs of further certificates, chosen by the host that a client asks for.", update=True
    )
    tenant_id: str | None = base.tenant_prop()

    def check(self) -> Iterator[Invalid]:
        cidr = Format("net_cidr")
        for index, one in enumerate(self.allowed_cidrs or ()):
            if not cidr.allows(one):
                yield Invalid(f"The value must be {cidr}.", ("allowed_cidrs", index))
        if self.protocol == "TERMINATED_HTTPS" and not (
            self.default_tls_container_ref or self.sni_container_refs
        ):
            message = "TERMINATED_HTTPS needs default_tls_container_ref or sni_container_refs."
            yield Invalid(message, ("protocol",))


class Listener(Part[ListenerProperties]):
    """A port on which a load balancer accepts connections."""

    name = "OS::Octavia::Listener"
    kind = "octavia.listener"
    properties = ListenerProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "default_pool_id": Attribute("The id of its default pool.", "string"),
        "loadbalancers": Attribute("Its balancer, as a map with an `id` in a list.", "list"),
    }
    moving_attributes = ("default_pool_id",)
    collection, envelope, listed_as = "lbaas/listeners", "listener", "listeners"
    renamed: ClassVar[Mapping[str, str]] = {
        "loadbalancer": "loadbalancer_id",
        "default_pool": "default_pool_id",
    }
    unset: ClassVar[Mapping[str, Any]] = {
        "description": "",
        "default_pool_id": None,
        "allowed_cidrs": [],
        "default_tls_container_ref": None,
        "sni_container_refs": [],
    }

    @classmethod
    def claims(cls, props: ListenerProperties) -> Iterable[Claim]:
        port = f"{props.protocol_port}/{_transport(props.protocol)}"
        yield Claim("octavia.port", f"{port} of load balancer {props.loadbalancer}")

    def parent(self) -> Place:
        return Place("loadbalancer", self.props.loadbalancer)

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if key == "allowed_cidrs":
            return _ranges(written) == _ranges(shown)
        return super().shows(key, written, shown)

    async def delete(self) -> None:
        if body := await self.read():
            self.tell_of_strangers("L7 policies", base.ids(body["l7policies"]))
        await super().delete()

    async def take_on(self, body: Fields) -> None:
        balancer = body["loadbalancers"][0]["id"]
        adoption.require_same(self.id, "load balancer", balancer, self.props.loadbalancer)
        adoption.require_same(self.id, "port", body["protocol_port"], self.props.protocol_port)

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting or self.context.physical_id:
            return []
        props = self.props
        query = {"load_balancer_id": props.loadbalancer}
        return [
            Holder("listener", one["id"], f"the port {props.protocol_port}", one["name"])
            for one in await self.api.list(*self.path(), key=self.listed_as, query=query)
            if props.loadbalancer in base.ids(one["loadbalancers"])
            if one["protocol_port"] == props.protocol_port
            if _transport(one["protocol"]) == _transport(props.protocol)
        ]


def _transport(protocol: str) -> str:
    return protocol if protocol in ("UDP", "SCTP") else "TCP"


def _ranges(cidrs: list[str] | None) -> set[object]:
    return {ipaddress.ip_network(cidr, strict=False) for cidr in cidrs or ()}
