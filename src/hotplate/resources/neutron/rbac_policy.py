"""Sharing an object with chosen projects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hotplate.resources.common import adoption
from hotplate.resources.neutron import base, obstacles, relations
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.sdk import Claim, Holder, Invalid, Link, OneOf, Properties, prop


class RBACPolicyProperties(Properties):
    object_type: str = prop(
        "The kind of object.",
        OneOf(["network", "qos_policy", "security_group", "address_scope", "subnetpool"]),
    )
    object_id: str = prop("The id of the object.")
    action: str = prop(
        "Whether the project may use the object, or have gateways and floating IPs on a network.",
        OneOf(["access_as_shared", "access_as_external"]),
    )
    target_tenant: str = prop(
        "The id of the project that gets access. An administrator can give `*` for all.",
        update=True,
    )
    tenant_id: str | None = base.tenant_prop()

    def check(self) -> Iterator[Invalid]:
        if self.action == "access_as_external" and self.object_type != "network":
            yield Invalid("access_as_external is only for a network.", ("action",))


class RBACPolicy(NeutronObject[RBACPolicyProperties]):
    """Lets another project use one of Neutron's objects."""

    name = base.RBAC_POLICY
    extension = "rbac-policies"
    properties = RBACPolicyProperties
    collection = "rbac-policies"
    envelope, listed_as = "rbac_policy", "rbac_policies"
    marked = False
    identity = ("object_type", "object_id", "action", "target_tenant")
    link_kinds = frozenset({"subnets"})
    advice = "Access cannot be taken from a project that still uses the object."

    @classmethod
    def offers(cls, props: RBACPolicyProperties) -> Iterable[Link]:
        # What waits for a network's subnets, as a router's gateway does, may need this as much.
        if props.object_type == "network":
            yield relations.subnets_of(props.object_id)

    @classmethod
    def claims(cls, props: RBACPolicyProperties) -> Iterable[Claim]:
        yield Claim(f"neutron.{props.action}", f"to {props.object_id} for {props.target_tenant}")

    async def take_on(self, body: Fields) -> None:
        for name in ("object_id", "action"):
            adoption.require_same(self.id, name, body[name], getattr(self.props, name))

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if self.context.physical_id is None:
            twins = await self.lookalikes() if self.props.object_id and not deleting else []
            return [Holder("RBAC policy", twin, "the same grant") for twin in twins]
        policy = await self.read()
        if policy is None or policy["object_type"] != "network":
            return []
        ports = [
            port
            for port in await obstacles.ports_on(self.context, policy["object_id"])
            if port["project_id"] != policy["project_id"]
            if policy["target_tenant"] in ("*", port["project_id"])
        ]
        return await obstacles.users(self.context, ports, "a place on the shared network")
