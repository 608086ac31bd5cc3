"""QoS policies and their rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from hotplate.resources.neutron import base, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.sdk import (
    Attribute,
    Claim,
    Holder,
    Link,
    OneOf,
    Properties,
    Range,
    ResourceError,
    prop,
)

_DIRECTIONS = ["egress", "ingress"]
_DSCP_MARKS = [0, *range(8, 42, 2), 46, 48, 56]


class PolicyProperties(Properties):
    name: str | None = base.name_prop()
    description: str | None = base.description_prop()
    shared: bool = prop("Whether every project may use it.", default=False, update=True)
    tenant_id: str | None = base.tenant_prop()


class QoSPolicy(NeutronObject[PolicyProperties]):
    """A set of rules for the traffic of ports and networks. For administrators on most clouds."""

    name = "OS::Neutron::QoSPolicy"
    extension = "qos"
    kind = "neutron.qos_policy"
    properties = PolicyProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "rules": Attribute("Its rules, as Neutron shows them.", "list")
    }
    moving_attributes = ("rules",)
    collection = "qos/policies"
    envelope, listed_as = "policy", "policies"

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if not (deleting and self.context.physical_id):
            return []
        nouns = {"networks": "network", "ports": "port", "floatingips": "floating IP"}
        return [
            Holder(noun, one["id"], "the policy", one.get("name", ""))
            for collection, noun in nouns.items()
            for one in await base.if_offered(self.neutron, collection)  # Not all can be filtered.
            if one.get("qos_policy_id") == self.id
        ]


class RuleProperties(Properties):
    policy: str = prop("The policy that it belongs to.", names="neutron.qos_policy")
    tenant_id: str | None = prop("The id of the project that owns it, which must be its policy's.")


R = TypeVar("R", bound=RuleProperties)


class Rule(NeutronObject[R]):
    marked = False
    not_fields = frozenset({"policy", "tenant_id"})
    link_kinds = frozenset({"qos_rules"})

    @classmethod
    def offers(cls, props: R) -> Iterable[Link]:
        yield relations.rules_of(props.policy)

    @classmethod
    def claims(cls, props: R) -> Iterable[Claim]:
        return cls._places(props.policy, getattr(props, "direction", "egress"))

    @classmethod
    def _places(cls, policy: str, direction: str) -> list[Claim]:
        """A policy takes one rule of each type for each direction."""
        directions = _DIRECTIONS if direction == "any" else [direction]
        return [Claim(f"neutron.{cls.envelope}", f"for {one} in {policy}") for one in directions]

    def path(self) -> Sequence[str]:
        if not self.props.policy:
            raise ResourceError(
                "A rule cannot have an external_id, which does not tell its policy."
            )
        return ["qos", "policies", self.props.policy, self.collection]

    async def prepare(self) -> None:
        if self.props.tenant_id:
            policy = (await self.neutron.get(*self.path()[:-1]))["policy"]
            if policy["project_id"] != self.props.tenant_id:
                raise ResourceError(f"tenant_id must be its policy's, {policy['project_id']}.")
        await super().prepare()

    async def create(self) -> str:
        """A minimum cannot exceed the policy's limit, which may be rising in the same update."""
        return await base.despite_conflicts(self.context, super().create)

    async def lookalikes(self) -> list[str]:
        wanted = {k: v for k, v in self.props.plain().items() if k not in self.not_fields}
        return [one["id"] for one in await self._siblings() if not base.differing(wanted, one)]

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting or not self.props.policy:
            return []
        wanted = list(self.claims(self.props))
        return [
            Holder("QoS rule", one["id"], f"the {place}")
            for one in await self._siblings()
            for place in self._places(self.props.policy, one.get("direction", "egress"))
            if place in wanted and one["id"] != self.context.physical_id
        ]

    async def _siblings(self) -> list[Fields]:
        """Return the policy's rules of this type. Neutron refuses most filters on them."""
        reply = await self.neutron.get_or_none(*self.path())
        return list(reply[self.collection]) if reply else []


def _direction_prop(*more: str) -> Any:
    return prop(
        "The traffic that it applies to, as the server sees it.",
        OneOf([*more, *_DIRECTIONS]),
        default="egress",
        update=True,
    )


class BandwidthLimitProperties(RuleProperties):
    max_kbps: int = prop("The highest rate, in kilobits a second.", Range(min=0), update=True)
    max_burst_kbps: int = prop(
        "The largest burst, in kilobits. With 0, the cloud chooses.",
        Range(min=0),
        default=0,
        update=True,
    )
    direction: str = _direction_prop()


class QoSBandwidthLimitRule(Rule[BandwidthLimitProperties]):
    """Caps the bandwidth of each port under a QoS policy."""

    name = "OS::Neutron::QoSBandwidthLimitRule"
    extension = "qos"
    properties = BandwidthLimitProperties
    collection = "bandwidth_limit_rules"


class DscpMarkingProperties(RuleProperties):
    dscp_mark: int = prop("The mark.", OneOf(_DSCP_MARKS), update=True)


class QoSDscpMarkingRule(Rule[DscpMarkingProperties]):
    """Puts a DSCP mark on the packets that leave each port under a QoS policy."""

    name = "OS::Neutron::QoSDscpMarkingRule"
    extension = "qos"
    properties = DscpMarkingProperties
    collection = "dscp_marking_rules"


class MinimumBandwidthProperties(RuleProperties):
    min_kbps: int = prop("The assured rate, in kilobits a second.", Range(min=0), update=True)
    direction: str = _direction_prop()


class QoSMinimumBandwidthRule(Rule[MinimumBandwidthProperties]):
    """Assures each port under a QoS policy of some bandwidth."""

    name = "OS::Neutron::QoSMinimumBandwidthRule"
    extension = "qos-bw-minimum-ingress"
    properties = MinimumBandwidthProperties
    collection = "minimum_bandwidth_rules"


class MinimumPacketRateProperties(RuleProperties):
    min_kpps: int = prop(
        "The assured rate, in thousands of packets a second.", Range(min=0), update=True
    )
    direction: str = _direction_prop("any")


class QoSMinimumPacketRateRule(Rule[MinimumPacketRateProperties]):
    """Assures each port under a QoS policy of some packet rate."""

    name = "OS::Neutron::QoSMinimumPacketRateRule"
    extension = "qos-pps-minimum"
    properties = MinimumPacketRateProperties
    collection = "minimum_packet_rate_rules"
