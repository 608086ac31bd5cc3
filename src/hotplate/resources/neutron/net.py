"""Networks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar

from hotplate.resources.neutron import agents, base, obstacles, relations
from hotplate.resources.neutron.base import NeutronObject
from hotplate.sdk import (
    Attribute,
    Change,
    CloudError,
    Drift,
    Format,
    Holder,
    Invalid,
    Link,
    Properties,
    prop,
)

P = TypeVar("P", bound=Properties)


class Network(NeutronObject[P]):
    kind = "neutron.network"
    moving_attributes = ("subnets",)
    collection = "networks"

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if not (deleting and self.context.physical_id):
            return []
        ports = await obstacles.ports_on(self.context, self.id)
        return await obstacles.users(self.context, ports, "a place on the network")

    async def delete(self) -> None:
        body = await base.read(self.neutron, self.collection, self.id)
        await super().delete()
        if body and body["subnets"]:
            self.context.note(f"Its remaining subnets went with it: {', '.join(body['subnets'])}.")

    async def attribute(self, name: str) -> Any:
        if name != "segments":
            return await super().attribute(name)
        try:
            return await base.matching(self.neutron, "segments", network_id=self.id)
        except CloudError as error:
            if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):
                return None  # The cloud lacks the extension, or keeps it to administrators.
            raise


class NetProperties(Properties):
    name: str | None = base.name_prop()
    admin_state_up: bool = prop("Whether the network is switched on.", default=True, update=True)
    shared: bool = prop("Whether every project may use it.", default=False, update=True)
    port_security_enabled: bool | None = prop("The default for its new ports.", update=True)
    qos_policy: str | None = prop("The QoS policy.", names="neutron.qos_policy", update=True)
    dns_domain: str | None = prop("The DNS zone of its ports.", Format("dns_domain"), update=True)
    availability_zone_hints: list[str] | None = prop("The zones to run its DHCP service in.")
    dhcp_agent_ids: list[str] | None = prop("The DHCP agents that serve it.", update=True)
    tags: list[str] | None = base.tags_prop()
    tenant_id: str | None = base.tenant_prop()
    value_specs: dict[str, Any] = base.value_specs_prop()

    def check(self) -> Iterator[Invalid]:
        yield from base.check_value_specs(self, self.value_specs)


class Net(Network[NetProperties]):
    """A layer 2 network, which subnets give addresses and ports attach to."""

    name = "OS::Neutron::Net"
    properties = NetProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "admin_state_up": base.ADMIN_STATE_UP,
        "l2_adjacency": Attribute("Whether all its ports share one layer 2 segment.", "boolean"),
        "mtu": Attribute("The largest packet, in bytes.", "integer"),
        "name": base.NAME,
        "port_security_enabled": Attribute("The default for its new ports.", "boolean"),
        "qos_policy_id": Attribute("The id of the QoS policy.", "string"),
        "segments": Attribute("The segments that the user may see, as Neutron shows them.", "list"),
        "status": base.STATUS,
        "subnets": Attribute("The ids of its subnets.", "list"),
        "tenant_id": base.TENANT_ID,
    }
    renamed: ClassVar[Mapping[str, str]] = {"qos_policy": "qos_policy_id"}
    not_fields = frozenset({"dhcp_agent_ids"})

    @classmethod
    def needs(cls, props: NetProperties) -> Iterable[Link]:
        return [relations.rules_of(props.qos_policy)] if props.qos_policy else []

    async def finish(self) -> None:
        await agents.DHCP.schedule(self.neutron, self.id, self.props.dhcp_agent_ids or ())
        await super().finish()

    async def update(self, change: Change[NetProperties]) -> None:
        await super().update(change)
        if "dhcp_agent_ids" in change:
            wanted = self.props.dhcp_agent_ids or ()
            earlier = [agent for props in change.earlier for agent in props.dhcp_agent_ids or ()]
            await agents.DHCP.schedule(self.neutron, self.id, wanted, earlier)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        others = await agents.DHCP.others(self.neutron, self.id, self.props.dhcp_agent_ids or ())
        moved = [] if others is None else [Drift("dhcp_agent_ids", others)]
        return await super().drift(body) + moved
