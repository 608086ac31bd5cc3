"""Pools."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.octavia import base
from hotplate.resources.octavia.base import Part
from hotplate.resources.octavia.turns import Fields, Missing, Place
from hotplate.sdk import (
    Attribute,
    Claim,
    Drift,
    Holder,
    Invalid,
    OneOf,
    Properties,
    ResourceError,
    prop,
)


class Persistence(Properties):
    type: str = prop("What tells clients apart.", OneOf(("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE")))
    cookie_name: str | None = prop("The application's cookie, for APP_COOKIE.")

    def check(self) -> Iterator[Invalid]:
        if (self.type == "APP_COOKIE") != bool(self.cookie_name):
            yield Invalid("APP_COOKIE needs cookie_name, and no other type takes it.", ("type",))


class PoolProperties(Properties):
    name: str | None = base.name_prop()
    description: str = base.description_prop()
    admin_state_up: bool = base.admin_state_prop()
    listener: str | None = prop("The listener whose default pool it is.", names="octavia.listener")
    loadbalancer: str | None = prop(
        "The balancer that it is part of. Needed without a listener.", names="octavia.loadbalancer"
    )
    protocol: str = prop("The protocol that the members speak.", OneOf(base.PROTOCOLS))
    lb_algorithm: str = prop(
        "How a member is chosen for a connection.",
        OneOf(("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")),
        update=True,
    )
    session_persistence: Persistence | None = prop(
        "How to send a client back to the same member.", update=True
    )
    tls_enabled: bool = prop("Whether to use TLS to the members.", default=False, update=True)

    def check(self) -> Iterator[Invalid]:
        if not (self.listener or self.loadbalancer):
            yield Invalid("Give listener or loadbalancer.")


class Pool(Part[PoolProperties]):
    """A set of members that share the connections which a listener sends to it."""

    name = "OS::Octavia::Pool"
    kind = "octavia.pool"
    properties = PoolProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "healthmonitor_id": Attribute("The id of its health monitor.", "string"),
        "listeners": Attribute("The listeners that use it, each as a map with an `id`.", "list"),
        "members": Attribute("Its members, each as a map with an `id`.", "list"),
    }
    moving_attributes = tuple(attributes)
    collection, envelope, listed_as = "lbaas/pools", "pool", "pools"
    renamed: ClassVar[Mapping[str, str]] = {
        "listener": "listener_id",
        "loadbalancer": "loadbalancer_id",
    }
    unset: ClassVar[Mapping[str, Any]] = {"description": "", "session_persistence": None}

    @classmethod
    def claims(cls, props: PoolProperties) -> Iterable[Claim]:
        if props.listener:
            yield Claim("octavia.place_as_default_pool", f"of listener {props.listener}")

    def parent(self) -> Place:
        if self.context.physical_id:
            return Place("pool", self.id)  # It outlives its listener.
        if self.props.listener:
            return Place("listener", self.props.listener)
        return Place("loadbalancer", self.props.loadbalancer or "")

    def fields(self, props: PoolProperties) -> Fields:
        fields = super().fields(props)
        if persistence := props.session_persistence:
            cookie_name = persistence.cookie_name or None  # Or a change of type would keep it.
            fields["session_persistence"] = {"type": persistence.type, "cookie_name": cookie_name}
        return fields

    async def prepare(self) -> None:
        if self.props.listener and self.props.loadbalancer:
            balancer = await self.parent().balancer(self.api)
            if balancer.id != self.props.loadbalancer:  # Octavia does not check it.
                raise ResourceError(f"The listener is part of another balancer: {balancer.id}.")
        await super().prepare()

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if key == "session_persistence":
            return _persistence(written) == _persistence(shown)
        return super().shows(key, written, shown)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        drifts = [
            replace(one, found=_persistence(one.found))
            if one.name == "session_persistence"
            else one
            for one in await super().drift(body)
        ]
        if self.props.listener and self.props.listener not in base.ids(body["listeners"]):
            drifts.append(Drift("listener", None, "none"))
        return drifts

    async def delete(self) -> None:
        if body := await self.read():
            self.tell_of_strangers("members", base.ids(body["members"]))
        await super().delete()

    async def take_on(self, body: Fields) -> None:
        if listener := self.props.listener:
            default = (await Place("listener", listener).read(self.api))["default_pool_id"]
            adoption.require_same(listener, "default pool", default, self.id)
        else:
            balancer = body["loadbalancers"][0]["id"]
            adoption.require_same(self.id, "load balancer", balancer, self.props.loadbalancer)

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if own := self.context.physical_id:
            policies = await self.api.list(
                "lbaas", "l7policies", key="l7policies", query={"redirect_pool_id": own}
            )
            return [
                Holder("L7 policy", one["id"], "a redirection to the pool", one["name"])
                for one in policies
                if deleting and one["redirect_pool_id"] == own
            ]
        try:
            rival = (await self.parent().read(self.api)).get("default_pool_id")
        except Missing:
            return []
        return [Holder("pool", rival, "the place as the listener's default pool")] if rival else []


def _persistence(value: Fields | None) -> Fields | None:
    return {key: value[key] for key in Persistence.schemas() if value.get(key)} if value else None
