"""The members of pools."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.octavia import base
from hotplate.resources.octavia.base import Item
from hotplate.resources.octavia.turns import Fields, Place
from hotplate.sdk import Claim, Format, Holder, Properties, Range, prop


class MemberProperties(Properties):
    pool: str = prop("The pool that it joins.", names="octavia.pool")
    address: str = prop("Its address.", Format("ip_addr"))
    protocol_port: int = prop("The port that it serves on.", Range(1, 65535))
    subnet: str | None = prop(
        "The subnet through which it is reached. By default, the balancer's.",
        names="neutron.subnet",
    )
    weight: int = prop(
        "Its share of the connections. With 0 it gets no new ones.",
        Range(0, 256),
        default=1,
        update=True,
    )
    admin_state_up: bool = base.admin_state_prop()
    monitor_address: str | None = prop("Another address for health checks.", Format("ip_addr"))
    monitor_port: int | None = prop("Another port for health checks.", Range(1, 65535))
    tags: list[str] | None = prop("The tags.", update=True)


class PoolMember(Item[MemberProperties]):
    """An address and port to which a pool sends connections."""

    name = "OS::Octavia::PoolMember"
    kind = "octavia.member"
    properties = MemberProperties
    collection, envelope, listed_as = "members", "member", "members"
    marker_field = "name"
    renamed: ClassVar[Mapping[str, str]] = {"subnet": "subnet_id"}
    not_fields = frozenset({"pool"})
    unset: ClassVar[Mapping[str, Any]] = {"name": "", "tags": []}

    @classmethod
    def claims(cls, props: MemberProperties) -> Iterable[Claim]:
        where = _endpoint(props.address, props.protocol_port)
        yield Claim("octavia.place", f"for {where} in pool {props.pool}")

    def parent(self) -> Place:
        return Place("pool", self.props.pool)

    async def take_on(self, body: Fields) -> None:
        found = _endpoint(body["address"], body["protocol_port"])
        wanted = _endpoint(self.props.address, self.props.protocol_port)
        adoption.require_same(self.id, "address", found, wanted)

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting or self.context.physical_id:
            return []
        wanted = _endpoint(self.props.address, self.props.protocol_port)
        return [
            Holder("pool member", one["id"], f"the place for {wanted}", one["name"])
            for one in await self.api.list(*self.path(), key=self.listed_as)
            if _endpoint(one["address"], one["protocol_port"]) == wanted
        ]


def _endpoint(address: str, port: int) -> str:
    return f"{ipaddress.ip_address(address)} port {port}"
