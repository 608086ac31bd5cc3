"""A router's static routes. They have no ids, so the memo lists the ones that are ours."""

from __future__ import annotations

import abc
import ipaddress
from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, TypeVar

from hotplate.resources.common import adoption
from hotplate.resources.common.known import are_known
from hotplate.resources.neutron import base, relations
from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.spellings import canonical_ip
from hotplate.sdk import (
    Change,
    Claim,
    CloudError,
    Drift,
    Format,
    Holder,
    Link,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    prop,
)

P = TypeVar("P", bound=Properties)


class Route(Properties):
    destination: str = prop("The addresses that the route leads to.", Format("net_cidr"))
    nexthop: str = prop(
        "The address to send their traffic to, on one of the router's subnets.", Format("ip_addr")
    )


class Routes(ResourceType[P]):
    service = "neutron"
    marked = False
    advice = "A next hop must be on one of the router's subnets, and not the router's own address."

    @classmethod
    @abc.abstractmethod
    def router_of(cls, props: P) -> str: ...

    @classmethod
    @abc.abstractmethod
    def routes_of(cls, props: P) -> list[Fields]: ...

    @abc.abstractmethod
    def wanted_id(self) -> str: ...

    @abc.abstractmethod
    async def write(self, router: Fields, going: list[Fields], coming: list[Fields]) -> None: ...

    @classmethod
    def needs(cls, props: P) -> Iterable[Link]:
        yield relations.interfaces_of(cls.router_of(props))

    @classmethod
    def claims(cls, props: P) -> Iterable[Claim]:
        return [_claim(cls.router_of(props), route) for route in cls.routes_of(props)]

    @property
    def _own(self) -> list[Fields]:
        return list(self.context.memo.get("routes", ()))

    async def prepare(self) -> None:
        self.context.memo["routes"] = []
        self._refuse_taken(await self._existing_router())
        self.context.memo["routes"] = self.routes_of(self.props)

    async def create(self) -> str:
        await base.despite_conflicts(self.context, lambda: self._change([], self._own))
        return self.wanted_id()

    async def find(self) -> str | None:
        router, wanted = await self._router(), self.wanted_id()
        is_there = router and all(route in _shown(router) for route in self._own)
        # A later attempt may have added the same, and been updated since.
        taken = (self.context.holders_of(claim) for claim in self.claims(self.props))
        return wanted if is_there and not any(taken) else None

    async def update(self, change: Change[P]) -> None:
        memo, wanted = self.context.memo, self.routes_of(self.props)
        self._refuse_taken(await self._existing_router())
        going = [route for route in self._own if route not in wanted]
        memo["routes"] = going + wanted
        await self.context.save()
        await self._change(going, wanted)
        memo.update(routes=wanted, released=False)

    async def release(self, claim: Claim) -> None:
        """Take out the routes that hold an interface, until an update puts them back."""
        router = self.router_of(self.props)
        going = await relations.routes_through(self.cloud.neutron, self._own, router, claim.key)
        self.context.memo["released"] = True
        await self.context.save()
        await self._change(going, [])

    async def delete(self) -> None:
        await self._change(self._own, [])

    async def observe_deletion(self) -> Observation:
        router = await self._router()
        if router and any(route in _shown(router) for route in self._own):
            return Observation.pending("the router still has the route")
        return Observation.ready()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        router = self.router_of(self.props)
        adoption.require_same(self.id, "router", self.id.partition(":")[0], router)
        self.context.memo["routes"] = self.routes_of(self.props)
        return self.wanted_id()

    async def holders(self, *, deleting: bool) -> list[Holder]:
        router = await self._router() if self.router_of(self.props) and not deleting else None
        if router is None:
            return []
        holds = (f"a route to {route['destination']} already" for route in self._taken(router))
        return [Holder("router", router["id"], one, router["name"]) for one in holds]

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    async def _router(self) -> Fields | None:
        router = self.router_of(self.props) or self.id.partition(":")[0]
        return await base.read(self.cloud.neutron, "routers", router)

    async def _existing_router(self) -> Fields:
        if router := await self._router():
            return router
        raise ResourceError(f"The router {self.router_of(self.props)} does not exist.")

    def _taken(self, router: Fields) -> list[Fields]:
        wanted = self.routes_of(self.props)
        return [route for route in wanted if route in _shown(router) and route not in self._own]

    def _refuse_taken(self, router: Fields) -> None:
        """Deleting the resource would remove a route that somebody else relies on."""
        if taken := self._taken(router):
            raise ResourceError(f"The {_claim(router['id'], taken[0])} exists already.")

    async def _change(self, going: Sequence[Fields], coming: Sequence[Fields]) -> None:
        async with self.context.exclusively(f"the routes of {self.router_of(self.props)}"):
            router = await (self._existing_router() if coming else self._router())
            if router is None:
                return
            to_remove = [one for one in router.get("routes", ()) if _canonical(one) in going]
            to_add = [one for one in coming if one not in _shown(router)]
            if to_remove or to_add:
                await self.write(router, to_remove, to_add)


class ExtraRouteProperties(Route):
    router_id: str = prop("The router.", names="neutron.router")


class ExtraRoute(Routes[ExtraRouteProperties]):
    """One static route of a router. Unlike `OS::Neutron::ExtraRouteSet`, it works on clouds that
    lack the `extraroute-atomic` extension.
    """

    name = "OS::Neutron::ExtraRoute"
    extension = "extraroute"
    support = "UNSUPPORTED"
    properties = ExtraRouteProperties

    @classmethod
    def router_of(cls, props: ExtraRouteProperties) -> str:
        return props.router_id

    @classmethod
    def routes_of(cls, props: ExtraRouteProperties) -> list[Fields]:
        return [_as_field(props)]

    @classmethod
    def detaches(cls, props: ExtraRouteProperties, claim: Claim) -> str | None:
        return "nexthop" if claim.kind == relations.INTERFACE else None

    def wanted_id(self) -> str:
        return _route_id(self.props.router_id, _as_field(self.props))

    async def observe(self) -> Observation:
        router = await self._router()
        if router is None:
            return Observation.gone()
        is_there = any(_route_id(router["id"], route) == self.id for route in _shown(router))
        # One that was released is not lost: an update is due to add it again.
        is_kept = is_there or self.context.memo.get("released")
        return Observation.ready(router) if is_kept else Observation.gone()

    async def write(self, router: Fields, going: list[Fields], coming: list[Fields]) -> None:
        """Write the whole list, unless somebody has changed the router since it was read."""
        body = {"router": {"routes": [r for r in router["routes"] if r not in going] + coming}}
        revision = router.get("revision_number")
        headers = {} if revision is None else {"If-Match": f"revision_number={revision}"}
        neutron = self.cloud.neutron
        try:
            await neutron.exchange("PUT", "routers", router["id"], body=body, headers=headers)
        except CloudError as error:
            error.transient |= error.status == HTTPStatus.PRECONDITION_FAILED
            raise


class ExtraRouteSetProperties(Properties):
    router: str = prop("The router.", names="neutron.router")
    routes: list[Route] = prop("The routes.", default=[], update=True)


class ExtraRouteSet(Routes[ExtraRouteSetProperties]):
    """Some static routes of a router. Its other routes are left alone."""

    name = "OS::Neutron::ExtraRouteSet"
    extension = "extraroute-atomic"
    properties = ExtraRouteSetProperties
    borrows_id = True

    @classmethod
    def router_of(cls, props: ExtraRouteSetProperties) -> str:
        return props.router

    @classmethod
    def routes_of(cls, props: ExtraRouteSetProperties) -> list[Fields]:
        known = [_as_field(one) for one in props.routes if are_known(one, "destination", "nexthop")]
        return [route for index, route in enumerate(known) if route not in known[:index]]

    @classmethod
    def detaches(cls, props: ExtraRouteSetProperties, claim: Claim) -> str | None:
        return "routes" if claim.kind == relations.INTERFACE else None

    def wanted_id(self) -> str:
        return self.props.router

    async def observe(self) -> Observation:
        router = await self._router()
        return Observation.ready(router) if router else Observation.gone()

    async def write(self, router: Fields, going: list[Fields], coming: list[Fields]) -> None:
        # Additions come first, so that a refused one loses no route.
        for action, routes in (("add_extraroutes", coming), ("remove_extraroutes", going)):
            if routes:
                body = {"router": {"routes": routes}}
                await self.cloud.neutron.put("routers", router["id"], action, body=body)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        found = [one.plain() for one in self.props.routes if _as_field(one) in _shown(body)]
        return [Drift("routes", found)] if len(found) < len(self.props.routes) else []


def _as_field(route: Route) -> Fields:
    return _canonical({"destination": route.destination, "nexthop": route.nexthop})


def _canonical(route: Fields) -> Fields:
    destination = str(ipaddress.ip_interface(route["destination"]))
    return {"destination": destination, "nexthop": canonical_ip(route["nexthop"])}


def _shown(router: Mapping[str, Any]) -> list[Fields]:
    return [_canonical(route) for route in router.get("routes", ())]


def _claim(router: str, route: Fields) -> Claim:
    return Claim("neutron.route", f"to {route['destination']} via {route['nexthop']} on {router}")


def _route_id(router: str, route: Fields) -> str:
    return f"{router}:{route['destination']}:{route['nexthop']}"
