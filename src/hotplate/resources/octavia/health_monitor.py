"""Health monitors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.octavia import base
from hotplate.resources.octavia.base import Part
from hotplate.resources.octavia.turns import Fields, Missing, Place
from hotplate.sdk import Attribute, Claim, Holder, Invalid, OneOf, Properties, Range, prop

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")
_FOR_HTTP = {"http_method": "GET", "url_path": "/", "expected_codes": "200"}


class MonitorProperties(Properties):
    pool: str = prop("The pool whose members it checks.", names="octavia.pool")
    type: str = prop("How it checks.", OneOf(("PING", "TCP", "HTTP", "HTTPS", "UDP-CONNECT")))
    delay: int = prop("The seconds between checks.", Range(0), update=True)
    timeout: int = prop("The seconds after which a check has failed.", Range(0), update=True)
    max_retries: int = prop(
        "How many checks must pass before a member is used.", Range(1, 10), update=True
    )
    max_retries_down: int | None = prop(
        "How many must fail before it is taken out. Octavia's default is 3.",
        Range(1, 10),
        update=True,
    )
    http_method: str | None = prop("The method. By default, GET.", OneOf(_METHODS), update=True)
    url_path: str | None = prop("The path to ask for. By default, `/`.", update=True)
    expected_codes: str | None = prop(
        "The statuses that pass, such as `200,202` or `200-204`. By default, 200.", update=True
    )
    admin_state_up: bool = base.admin_state_prop()
    tenant_id: str | None = base.tenant_prop()

    def check(self) -> Iterator[Invalid]:
        for name in _FOR_HTTP:
            if self.given(name) and getattr(self, name) and self.type not in ("HTTP", "HTTPS"):
                yield Invalid(f"{name} is only for the types HTTP and HTTPS.", (name,))


class HealthMonitor(Part[MonitorProperties]):
    """Checks the members of a pool, which then uses only those that answer."""

    name = "OS::Octavia::HealthMonitor"
    kind = "octavia.healthmonitor"
    properties = MonitorProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "pools": Attribute("Its pool, as a map with an `id` in a list.", "list"),
    }
    collection, envelope, listed_as = "lbaas/healthmonitors", "healthmonitor", "healthmonitors"
    marker_field = "name"
    needs_idle_parent = True
    renamed: ClassVar[Mapping[str, str]] = {"pool": "pool_id"}
    unset: ClassVar[Mapping[str, Any]] = {"name": "", "max_retries_down": 3, **_FOR_HTTP}

    @classmethod
    def claims(cls, props: MonitorProperties) -> Iterable[Claim]:
        yield Claim("octavia.place_as_monitor", f"of pool {props.pool}")

    def parent(self) -> Place:
        return Place("pool", self.props.pool)

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "pool", body["pools"][0]["id"], self.props.pool)

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting or self.context.physical_id:
            return []
        try:
            rival = (await self.parent().read(self.api))["healthmonitor_id"]
        except Missing:
            return []
        return [Holder("health monitor", rival, "the place as the pool's monitor")] if rival else []
