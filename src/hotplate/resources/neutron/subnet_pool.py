"""Subnet pools, and the address scopes that keep them apart."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from hotplate.resources.neutron import base, obstacles
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.sdk import (
    Change,
    Claim,
    Drift,
    Format,
    Holder,
    Invalid,
    Length,
    OneOf,
    Properties,
    Range,
    prop,
)

_LENGTHS = ("min_prefixlen", "default_prefixlen", "max_prefixlen")


class AddressScopeProperties(Properties):
    name: str | None = base.name_prop()
    ip_version: int = prop("The IP version of its pools.", OneOf([4, 6]), default=4)
    shared: bool = prop(
        "Whether every project may use it. Taking that back replaces it.",
        default=False,
        update=True,
    )
    tenant_id: str | None = prop(
        "The project that owns it. Only an administrator can name another.",
        names="keystone.project",
    )


class AddressScope(NeutronObject[AddressScopeProperties]):
    """A space of addresses in which no two subnet pools overlap, and routers need no NAT."""

    name = "OS::Neutron::AddressScope"
    extension = "address-scope"
    kind = "neutron.address_scope"
    properties = AddressScopeProperties
    collection = "address-scopes"
    marker_field = "name"  # It has no description.

    @classmethod
    def replaced_by(
        cls, name: str, old: AddressScopeProperties, new: AddressScopeProperties
    ) -> bool:
        return old.shared if name == "shared" else super().replaced_by(name, old, new)

    def fields(self, props: AddressScopeProperties) -> Fields:
        return super().fields(props) | {"ip_version": props.ip_version}

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return [
            replace(one, repair="none") if one.name == "shared" and one.found else one
            for one in await super().drift(body)
        ]

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if not (deleting and self.context.physical_id):
            return []
        pools = await base.matching(self.neutron, "subnetpools", address_scope_id=self.id)
        return [Holder("subnet pool", one["id"], "the scope", one["name"]) for one in pools]


class SubnetPoolProperties(Properties):
    prefixes: list[str] = prop(
        "The ranges that subnets are cut from. One that is in use cannot be taken away.",
        Length(min=1),
        update=True,
    )
    name: str | None = base.name_prop()
    address_scope: str | None = prop(
        "The address scope.", names="neutron.address_scope", update=True
    )
    min_prefixlen: int | None = prop(
        "The shortest prefix of a subnet. The default is 8, and for IPv6 64.",
        Range(min=0),
        update=True,
    )
    default_prefixlen: int | None = prop(
        "The prefix length of a subnet that asks for none. The default is the shortest.",
        Range(min=0),
        update=True,
    )
    max_prefixlen: int | None = prop(
        "The longest prefix of a subnet. The default is 32, and for IPv6 128.",
        Range(min=0),
        update=True,
    )
    default_quota: int | None = prop(
        "How many addresses, or for IPv6 /64 subnets, each project may take. 0 means any number.",
        Range(min=0),
        update=True,
    )
    is_default: bool = prop(
        "Whether it is the cloud's default pool for its IP version.", default=False, update=True
    )
    shared: bool = prop("Whether every project may use it.", default=False)
    tags: list[str] | None = base.tags_prop()
    tenant_id: str | None = base.tenant_prop()

    def version(self) -> int:
        return int(_network(self.prefixes[0]).version)

    def lengths(self) -> dict[str, int]:
        """Return the three prefix lengths, with Neutron's defaults."""
        least, most = (8, 32) if self.version() == 4 else (64, 128)
        least = least if self.min_prefixlen is None else self.min_prefixlen
        usual = least if self.default_prefixlen is None else self.default_prefixlen
        most = most if self.max_prefixlen is None else self.max_prefixlen
        return dict(zip(_LENGTHS, (least, usual, most), strict=True))

    def check(self) -> Iterator[Invalid]:
        cidr = Format("net_cidr")
        if bad := [index for index, one in enumerate(self.prefixes) if not cidr.allows(one)]:
            yield Invalid(f"A prefix must be {cidr}.", ("prefixes", bad[0]))
        elif len({_network(one).version for one in self.prefixes}) > 1:
            yield Invalid("The prefixes must be of one IP version.", ("prefixes",))
        elif (lengths := list(self.lengths().values())) != sorted(lengths):
            yield Invalid(f"{' <= '.join(_LENGTHS)} must hold, also with their defaults.")


class SubnetPool(NeutronObject[SubnetPoolProperties]):
    """Ranges of addresses, from which subnets take theirs without overlapping."""

    name = "OS::Neutron::SubnetPool"
    extension = "subnet_allocation"
    kind = "neutron.subnetpool"
    properties = SubnetPoolProperties
    collection = "subnetpools"
    renamed: ClassVar[Mapping[str, str]] = {"address_scope": "address_scope_id"}
    unset: ClassVar[Mapping[str, Any]] = {
        "address_scope_id": None,
        "default_quota": 0,
        "description": "",
    }

    @classmethod
    def replaced_by(cls, name: str, old: SubnetPoolProperties, new: SubnetPoolProperties) -> bool:
        if name == "prefixes":
            return old.version() != new.version()
        return super().replaced_by(name, old, new)

    @classmethod
    def claims(cls, props: SubnetPoolProperties) -> Iterable[Claim]:
        if props.is_default:
            yield Claim("neutron.default_subnet_pool", f"for IPv{props.version()}")
        for prefix in map(_network, props.prefixes if props.address_scope else ()):
            span = int(prefix[0]), int(prefix[-1])
            yield Claim("neutron.range", f"address scope {props.address_scope}", span=span)

    def fields(self, props: SubnetPoolProperties) -> Fields:
        """The lengths go together: Neutron would not move a default along with the minimum."""
        return super().fields(props) | props.lengths() | {"prefixes": _merged(props.prefixes)}

    async def changed_fields(self, change: Change[SubnetPoolProperties], current: Fields) -> Fields:
        fields = await super().changed_fields(change, current)
        return fields | self.props.lengths() if fields.keys() & _LENGTHS else fields

    async def apply(self, fields: Fields, current: Fields) -> None:
        # An update can only add to the prefixes.
        if "prefixes" in fields and (dropped := _without(current["prefixes"], fields["prefixes"])):
            body = {"prefixes": dropped}
            await self.neutron.put("subnetpools", self.id, "remove_prefixes", body=body)
        await self.put(fields)

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if key == "prefixes":
            return _merged(written) == _merged(shown)
        return super().shows(key, written, (shown or 0) if key == "default_quota" else shown)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return await super().drift({**body, **{name: int(body[name]) for name in _LENGTHS}})

    async def holders(self, *, deleting: bool) -> list[Holder]:
        own, props = self.context.physical_id, self.props
        subnets = await base.matching(self.neutron, "subnets", subnetpool_id=own) if own else []
        found = [
            Holder("subnet", one["id"], f"the range {one['cidr']}", one["name"])
            for one in subnets
            if deleting or _without([one["cidr"]], props.prefixes)
        ]
        if props.address_scope and not deleting:
            found += await obstacles.pools_in(self.context, props.address_scope, props.prefixes)
        return found


def _network(cidr: str) -> Any:
    return ipaddress.ip_network(cidr, strict=False)


def _merged(prefixes: Iterable[str]) -> list[str]:
    """Return them as Neutron keeps them."""
    return [str(one) for one in ipaddress.collapse_addresses(map(_network, prefixes))]


def _without(prefixes: Iterable[str], holes: Iterable[str]) -> list[str]:
    left = list(map(_network, prefixes))
    for hole in map(_network, holes):
        split = [part for one in left if hole.subnet_of(one) for part in one.address_exclude(hole)]
        left = [one for one in left if not one.overlaps(hole)] + split
    return list(map(str, left))
