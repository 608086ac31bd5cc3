"""Ports."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import Any, ClassVar

from hotplate.resources.common.known import are_known
from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.neutron import (
    base,
    fixed_ips,
    obstacles,
    port_drift,
    port_holders,
    relations,
)
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.resources.neutron.fixed_ips import FixedIP
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    CloudError,
    Drift,
    Format,
    Holder,
    Invalid,
    Link,
    OneOf,
    Properties,
    prop,
)

_VNIC_TYPES = (
    "normal",
    "direct",
    "macvtap",
    "direct-physical",
    "baremetal",
    "virtio-forwarder",
    "smart-nic",
)


class AddressPair(Properties):
    ip_address: str = prop("The address or CIDR.", Format("ip_or_cidr"))
    mac_address: str | None = prop("The MAC address, if not the port's own.", Format("mac_addr"))


class PortExtras(Properties):
    """What a server can also set on the ports that are made for it."""

    admin_state_up: bool = prop("Whether the port is switched on.", default=True, update=True)
    allowed_address_pairs: list[AddressPair] | None = prop(
        "Further source addresses that may send through the port.", update=True
    )
    vnic_type: str = prop(
        "How the port is plugged into its host.",
        OneOf(_VNIC_TYPES),
        key="binding:vnic_type",
        default="normal",
        update=True,
    )
    mac_address: str | None = prop(
        "The MAC address. Without one, Neutron chooses.", Format("mac_addr")
    )
    no_fixed_ips: bool = prop("Give the port no IP address.", default=False, update=True)
    port_security_enabled: bool | None = prop(
        "Whether security groups and the checks against spoofing apply. The default is the "
        "network's setting.",
        update=True,
    )
    propagate_uplink_status: bool | None = prop(
        "Whether an SR-IOV port's link follows the state of the physical link.", update=True
    )
    qos_policy: str | None = prop("The QoS policy.", names="neutron.qos_policy", update=True)
    value_specs: dict[str, Any] = base.value_specs_prop()

    def check(self) -> Iterator[Invalid]:
        yield from base.check_value_specs(self, self.value_specs)


class PortProperties(PortExtras):
    network: str = prop("The network.", names="neutron.network", old_spellings=["network_id"])
    name: str | None = base.name_prop()
    fixed_ips: list[FixedIP] | None = prop(
        "The addresses, or the subnets to take them from. Without any, Neutron chooses.",
        update=True,
    )
    security_groups: list[str] | None = prop(
        "The security groups. The default is the project's `default` group, and an empty list "
        "means none.",
        names="neutron.security_group",
        if_null=[],
        update=True,
    )
    device_id: str = prop("The id of the device that uses the port.", default="", update=True)
    device_owner: str = prop("The kind of device that uses the port.", default="", update=True)
    dns_name: str | None = prop("The port's name in DNS.", Format("dns_name"), update=True)
    tags: list[str] | None = base.tags_prop()
    replacement_policy: str = prop(
        "REPLACE_ALWAYS makes a new port in every update.",
        OneOf(["REPLACE_ALWAYS", "AUTO"]),
        default="AUTO",
        update=True,
        hidden=True,
    )

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        yield from base.exclusive(self, "no_fixed_ips", "fixed_ips")


class Port(NeutronObject[PortProperties]):
    """A point of attachment to a network, with its MAC and IP addresses."""

    name = "OS::Neutron::Port"
    kind = "neutron.port"
    properties = PortProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "admin_state_up": base.ADMIN_STATE_UP,
        "allowed_address_pairs": Attribute("The further source addresses.", "list"),
        "device_id": Attribute("The id of the device that uses the port.", "string"),
        "device_owner": Attribute("The kind of device that uses the port.", "string"),
        "dns_assignment": Attribute("The DNS names of the port's addresses.", "list"),
        "fixed_ips": Attribute("Each `ip_address`, with its `subnet_id`.", "list"),
        "mac_address": Attribute("The MAC address.", "string"),
        "name": base.NAME,
        "network": Attribute("The network, as Neutron shows it.", "map"),
        "network_id": Attribute("The id of the network.", "string"),
        "port_security_enabled": Attribute("Whether port security applies.", "boolean"),
        "propagate_uplink_status": Attribute("Whether it follows the physical link.", "boolean"),
        "qos_policy_id": Attribute("The id of the QoS policy.", "string"),
        "security_groups": Attribute("The ids of the security groups.", "list"),
        "status": base.STATUS,
        "subnets": Attribute("The subnet of each address, as Neutron shows it.", "list"),
        "tenant_id": base.TENANT_ID,
    }
    moving_attributes = (
        "device_id",
        "device_owner",
        "dns_assignment",
        "network",
        "status",
        "subnets",
    )
    collection = "ports"
    renamed: ClassVar[Mapping[str, str]] = {"network": "network_id", "qos_policy": "qos_policy_id"}
    not_fields = frozenset({"fixed_ips", "no_fixed_ips", "replacement_policy"})

    @classmethod
    def interrupted_by(cls, name: str, new: PortProperties) -> str | None:
        is_readdressed = name in ("fixed_ips", "no_fixed_ips")
        return (
            "its addresses may change, and any floating IP moves with them"
            if is_readdressed
            else None
        )

    @classmethod
    def always_replaced(cls, props: PortProperties) -> bool:
        return props.replacement_policy == "REPLACE_ALWAYS"

    @classmethod
    def needs(cls, props: PortProperties) -> Iterable[Link]:
        yield relations.subnets_of(props.network)
        if props.qos_policy:
            yield relations.rules_of(props.qos_policy)

    @classmethod
    def claims(cls, props: PortProperties) -> Iterable[Claim]:
        if are_known(props, "mac_address") and props.mac_address:
            yield relations.mac(props.network, props.mac_address)
        for entry in props.fixed_ips or ():
            if are_known(entry, "ip_address") and entry.ip_address:
                yield relations.address(props.network, entry.ip_address)

    @classmethod
    def detaches(cls, props: PortProperties, claim: Claim) -> str | None:
        return "fixed_ips" if claim.kind in ("neutron.address", "neutron.subnet") else None

    @classmethod
    def goes_on_holding(cls, props: PortProperties, claim: Claim) -> bool:
        """A port that leaves the choice to Neutron keeps the address that it has."""
        is_choosy = props.fixed_ips and all(entry.ip_address for entry in props.fixed_ips)
        return claim.kind == "neutron.address" and not (is_choosy or props.no_fixed_ips)

    def fields(self, props: PortProperties) -> Fields:
        fields = super().fields(props)
        if props.no_fixed_ips or fixed_ips.requests(props.fixed_ips):
            fields["fixed_ips"] = fixed_ips.requests(props.fixed_ips)
        return fields

    async def prepare(self) -> None:
        """Left to itself, Neutron may take the address from a subnet that is about to go."""
        own = self.context.objects_of_type("OS::Neutron::Subnet")
        leaving = {subnet for subnet in own if is_leaving(self.context, subnet)}
        if leaving and "fixed_ips" not in self.fields(self.props):
            subnets = await base.matching(self.neutron, "subnets", network_id=self.props.network)
            staying = [subnet for subnet in subnets if subnet["id"] not in leaving]
            if staying and staying != subnets:
                self.context.memo["choices"] = list(fixed_ips.automatic_choices(staying))

    async def create(self) -> str:
        fields = self.fields(self.props) | {"description": self.context.marker}
        choices = self.context.memo.pop("choices", None)
        *earlier, last = [fields | {"fixed_ips": one} for one in choices] if choices else [fields]
        for choice in earlier:
            try:
                return await self.post(choice)
            except CloudError as error:
                if error.kind != "IpAddressGenerationFailure":  # That subnet is full.
                    raise
        return await self.post(last)

    async def defaults(self, change: Change[PortProperties], current: Fields) -> Fields:
        defaults = await super().defaults(change, current)
        # These two are worked out in `changed_fields`.
        defaults |= {key: current.get(key) for key in ("fixed_ips", "security_groups")}
        for key in ("device_id", "device_owner"):
            if all(getattr(props, key) != current[key] for props in change.earlier):
                defaults[key] = current[key]  # Nova or a router has taken the port since.
        if "port_security_enabled" in change:
            network = await base.read(self.neutron, "networks", current["network_id"]) or {}
            defaults["port_security_enabled"] = network.get("port_security_enabled", True)
        return defaults

    async def changed_fields(self, change: Change[PortProperties], current: Fields) -> Fields:
        fields = await super().changed_fields(change, current)
        fields.pop("fixed_ips", None)
        if "fixed_ips" in change or "no_fixed_ips" in change:
            fields["fixed_ips"] = await self._wanted_addresses(change, current)
        if self.props.security_groups is None:
            fields.pop("security_groups", None)
            fields |= await self._default_groups(change, fields, current)
        if set(fields.get("security_groups", ())) == set(current.get("security_groups", ())):
            fields.pop("security_groups", None)
        if "extra_dhcp_opts" in fields:
            fields["extra_dhcp_opts"] = _only_these_options(fields["extra_dhcp_opts"], current)
        return fields

    async def apply(self, fields: Fields, current: Fields) -> None:
        if "fixed_ips" in fields:
            await port_holders.lift_floating_ips(self.context, current, fields["fixed_ips"])
        try:
            await self.put(fields)
        except CloudError as error:
            if not error.transient:  # A refused change must not leave the port unreachable.
                await port_holders.restore_floating_ips(self.context, self.id)
            raise

    async def update(self, change: Change[PortProperties]) -> None:
        await super().update(change)
        self.context.memo.pop("lost_ip_versions", None)
        await port_holders.restore_floating_ips(self.context, self.id)

    async def release(self, claim: Claim) -> None:
        port = await base.read(self.neutron, self.collection, self.id)
        if port is None:
            return
        staying = relations.without(port["fixed_ips"], claim)
        is_subnet = claim.kind == "neutron.subnet"
        if lost := [ip for ip in port["fixed_ips"] if ip not in staying]:
            await self._note_lost(map(fixed_ips.version, lost))
            await self.apply({"fixed_ips": staying}, port)
        elif is_subnet and not await base.read(self.neutron, "subnets", claim.key):
            # Somebody deleted it, perhaps before the port could get an address from it.
            await self._note_lost((4, 6))

    async def _note_lost(self, ip_versions: Iterable[int]) -> None:
        memo = self.context.memo
        memo["lost_ip_versions"] = sorted({*memo.get("lost_ip_versions", ()), *ip_versions})
        await self.context.save()

    async def delete(self) -> None:
        port = await base.read(self.neutron, self.collection, self.id)
        if port is None:
            return
        set_by_template = port["device_id"] == self.props.plain().get("device_id")
        # Some clouds would delete a server's port, and leave the server with a dead interface.
        if set_by_template or not port["device_owner"].startswith("compute:"):
            try:
                await super().delete()
                return
            except CloudError as error:
                if error.status != HTTPStatus.FORBIDDEN and error.kind != "ServicePortInUse":
                    raise
        await port_holders.free_from_device(self.context, port, set_by_template=set_by_template)
        await super().delete()

    def expected(self, body: Mapping[str, Any]) -> Fields:
        return port_drift.expected(super().expected(body), body)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        wanted = self.fields(self.props).get("fixed_ips")
        drifts = await super().drift(body)
        if wanted is not None and await port_drift.is_readdressed(self.neutron, wanted, body):
            held = fixed_ips.as_entries(body["fixed_ips"])
            drifts.append(Drift("fixed_ips", held) if wanted else Drift("no_fixed_ips", False))
        if port_drift.has_other_mac(self.props.mac_address, body):
            drifts.append(Drift("mac_address", body["mac_address"], "replace"))
        return drifts

    async def holders(self, *, deleting: bool) -> list[Holder]:
        context, props, port_id = self.context, self.props, self.context.physical_id
        if deleting:
            if port_id is None:
                return []
            trunks = await obstacles.trunks_with(context, [port_id])
            return trunks or await obstacles.of_port(context, port_id, props.device_id)
        ips = [entry.ip_address for entry in props.fixed_ips or ()]
        found = await obstacles.of_addresses(context, props.network, ips, props.mac_address)
        wanted = self.fields(props).get("fixed_ips")
        if port_id and wanted is not None:
            found += await port_holders.on_leaving_addresses(context, port_id, wanted)
        return found

    async def attribute(self, name: str) -> Any:
        port = await self.body()
        if name == "network":
            return await base.read(self.neutron, "networks", port["network_id"])
        if name == "subnets":
            reads = (base.read(self.neutron, name, ip["subnet_id"]) for ip in port["fixed_ips"])
            return list(await asyncio.gather(*reads))
        return await super().attribute(name)

    async def _wanted_addresses(
        self, change: Change[PortProperties], current: Fields
    ) -> list[Fields]:
        wanted = self.fields(self.props).get("fixed_ips")
        held = current["fixed_ips"]
        if wanted is not None:
            return fixed_ips.keeping(wanted, held)
        subnets = await base.matching(self.neutron, "subnets", network_id=current["network_id"])
        staying = [each for each in subnets if not is_leaving(self.context, each["id"])]
        if any("fixed_ips" in self.fields(props) for props in change.earlier):
            return fixed_ips.automatic(staying, held)
        # The template never chose, so only make up for what a deleted subnet took away.
        lost = self.context.memo.get("lost_ip_versions", ())
        chosen = fixed_ips.automatic([each for each in staying if each["ip_version"] in lost], held)
        return [*held, *(ip for ip in chosen if ip not in held)]

    async def _default_groups(
        self, change: Change[PortProperties], fields: Fields, current: Fields
    ) -> Fields:
        """Return the groups that a new port would get, if the change calls for them."""
        was_secured = current.get("port_security_enabled", True)
        secured = fields.get("port_security_enabled", was_secured)
        were_set = any(props.security_groups is not None for props in change.earlier)
        if not were_set and secured == was_secured:
            return {}
        if not secured:
            return {"security_groups": []}
        groups = await base.matching(
            self.neutron, "security-groups", name="default", project_id=current["project_id"]
        )
        return {"security_groups": [group["id"] for group in groups]}


def _only_these_options(options: list[Fields], port: Fields) -> list[Fields]:
    """Neutron merges DHCP options into those that a port has, and drops only one set to null."""

    def identity(option: Fields) -> tuple[Any, int]:
        return option.get("opt_name"), int(option.get("ip_version", 4))

    wanted = [identity(option) for option in options or ()]
    held = port.get("extra_dhcp_opts", ())
    return [*(options or ()), *(o | {"opt_value": None} for o in held if identity(o) not in wanted)]
