"""Trunks."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.common.known import are_known
from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.neutron import base, obstacles, port_holders
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    CloudError,
    Drift,
    Holder,
    Invalid,
    OneOf,
    Properties,
    Range,
    prop,
)


class SubPort(Properties):
    port: str = prop("The port whose traffic is tagged.", names="neutron.port")
    segmentation_type: str = prop("The kind of tag.", OneOf(["vlan"]))
    segmentation_id: int = prop("The tag that the guest sees.", Range(1, 4094))


class TrunkProperties(Properties):
    port: str = prop("The parent port, which a server is given.", names="neutron.port")
    sub_ports: list[SubPort] | None = prop("The further ports that it carries.", update=True)
    name: str | None = base.name_prop()
    description: str | None = base.description_prop()
    admin_state_up: bool | None = prop(
        "False locks it against changes by others. Traffic still flows.", update=True
    )

    def check(self) -> Iterator[Invalid]:
        ports = [self.port] if are_known(self, "port") else []
        tags: list[int] = []
        for index, entry in enumerate(self.sub_ports or ()):
            for name, seen in (("port", ports), ("segmentation_id", tags)):
                if are_known(entry, name):
                    if getattr(entry, name) in seen:
                        message = f"The trunk has this {name} twice."
                        yield Invalid(message, ("sub_ports", index, name))
                    seen.append(getattr(entry, name))


class Trunk(NeutronObject[TrunkProperties]):
    """Carries further ports over one port of a server, each under a VLAN tag. Subports that others
    add to it are left alone.
    """

    name = "OS::Neutron::Trunk"
    extension = "trunk"
    kind = "neutron.trunk"
    properties = TrunkProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "port_id": Attribute("The id of the parent port.", "string")
    }
    collection = "trunks"
    renamed: ClassVar[Mapping[str, str]] = {"port": "port_id"}
    not_fields = frozenset({"sub_ports"})
    unset: ClassVar[Mapping[str, Any]] = {"description": "", "admin_state_up": True}
    advice = (
        "Some clouds neither make nor delete a trunk while a server has its parent port. "
        "Take the port out of the server's networks for one update."
    )

    @classmethod
    def claims(cls, props: TrunkProperties) -> Iterable[Claim]:
        if are_known(props, "port"):
            yield _place(props.port)
        for entry in props.sub_ports or ():
            if are_known(entry, "port"):
                yield from _claims_of_subport(entry.port)

    @classmethod
    def detaches(cls, props: TrunkProperties, claim: Claim) -> str | None:
        return "sub_ports" if _subports_holding(props, claim) else None

    @classmethod
    def unsettled_by_deleting(cls, props: TrunkProperties) -> Iterable[str]:
        return ["admin_state_up"] if props.admin_state_up is False else []

    async def post(self, fields: Fields) -> str:
        return await super().post(fields | {"sub_ports": _subports(self.props)})

    async def update(self, change: Change[TrunkProperties]) -> None:
        if "sub_ports" in change:
            own = {e.port for props in (self.props, *change.earlier) for e in props.sub_ports or ()}
            await self._carry(await self.current(), _subports(self.props), own)
        await super().update(change)

    async def release(self, claim: Claim) -> None:
        if trunk := await self.read():
            await self._carry(trunk, [], _subports_holding(self.props, claim))

    async def delete(self) -> None:
        trunk = await self.read()
        if trunk is None:
            return
        if not trunk["admin_state_up"]:
            await self.put({"admin_state_up": True})
        try:
            await super().delete()
        except CloudError as error:
            if error.kind != "TrunkInUse" or not await self._unplug(trunk["port_id"]):
                raise
            await super().delete()

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "port", body["port_id"], self.props.port)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        drifts, wanted = await super().drift(body), _subports(self.props)
        if not all(one in body["sub_ports"] for one in wanted):
            own = {one["port_id"] for one in wanted}
            found = [_as_entry(one) for one in body["sub_ports"] if one["port_id"] in own]
            drifts.append(Drift("sub_ports", found))
        return drifts

    async def holders(self, *, deleting: bool) -> list[Holder]:
        context, own, parent = self.context, self.context.physical_id, self.props.port
        found = []
        if parent and (deleting or own is None):
            found += await obstacles.of_port(context, parent, but=None)
        if not deleting:
            subports = [entry.port for entry in self.props.sub_ports or ()]
            found += await obstacles.trunks_with(context, [parent, *subports])
            for port in subports:
                devices = await obstacles.of_port(context, port, but=own)
                found += [one for one in devices if all(one.id != other.id for other in found)]
        return found

    async def _carry(self, trunk: Fields, wanted: Sequence[Fields], own: Collection[str]) -> None:
        """Leave it with the wanted subports, and with no other of its own."""
        held = trunk["sub_ports"]
        going = [one for one in held if one["port_id"] in own and one not in wanted]
        coming = [one for one in wanted if one not in held]
        is_open = trunk["admin_state_up"]
        if (going or coming) and not is_open:
            is_open = (await self.put({"admin_state_up": True}))["admin_state_up"]
        for action, subports in (("remove_subports", going), ("add_subports", coming)):
            if subports:
                await self.neutron.put("trunks", self.id, action, body={"sub_ports": subports})
        if is_open and self.props.admin_state_up is False:
            await self.put({"admin_state_up": False})

    async def _unplug(self, port_id: str) -> bool:
        """Take the parent port from its server, unless the stack is to keep them both."""
        port = await base.read(self.neutron, "ports", port_id)
        if port is None or not port["device_owner"].startswith("compute:"):
            return False
        if not any(is_leaving(self.context, one) for one in (port_id, port["device_id"])):
            return False
        await port_holders.detach_from_server(self.context, port_id, port["device_id"])
        return True


def _place(port: str) -> Claim:
    """A port is in one trunk at most, as its parent or as a subport."""
    return Claim("neutron.place_in_a_trunk", f"for port {port}")


def _claims_of_subport(port: str) -> list[Claim]:
    """Unlike the parent, it can be no server's or router's."""
    return [_place(port), Claim("neutron.port", port)]


def _subports_holding(props: TrunkProperties, claim: Claim) -> list[str]:
    ports = (entry.port for entry in props.sub_ports or ())
    return [port for port in ports if claim in _claims_of_subport(port)]


def _subports(props: TrunkProperties) -> list[Fields]:
    return [
        {
            "port_id": entry.port,
            "segmentation_type": entry.segmentation_type,
            "segmentation_id": entry.segmentation_id,
        }
        for entry in props.sub_ports or ()
    ]


def _as_entry(subport: Fields) -> Fields:
    return {"port" if key == "port_id" else key: value for key, value in subport.items()}
