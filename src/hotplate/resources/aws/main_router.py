"""A VPC's main router, which has each of its subnets that no route table has.

The descriptions of the network and its subnets name it, so that other stacks find it too.
"""

from __future__ import annotations

import re

from hotplate.resources.neutron import base, relations
from hotplate.sdk import CloudError, Context, Service

_NAMED = re.compile(r"Its main router is ([0-9a-f-]{36})\.")


def description(router: str | None) -> str:
    return f"Its main router is {router}." if router else ""


async def of(neutron: Service, collection: str, object_id: str) -> str | None:
    """Return that of a network or a subnet, or None if it is not a VPC's."""
    body = await base.read(neutron, collection, object_id) or {}
    named = _NAMED.search(body.get("description") or "")
    return named[1] if named else None


async def routers_on(neutron: Service, subnet: str) -> list[str]:
    body = await base.read(neutron, "subnets", subnet)
    ports = await base.matching(neutron, "ports", network_id=body["network_id"]) if body else []
    return [
        port["device_id"]
        for port in ports
        if port["device_owner"] in relations.INTERFACE_OWNERS
        and any(ip["subnet_id"] == subnet for ip in port["fixed_ips"])
    ]


async def join(context: Context, router: str | None, subnet: str) -> None:
    """Put a subnet on the main router, unless it is on some router already."""
    neutron = context.cloud.neutron

    async def is_routed() -> bool:
        return bool(await routers_on(neutron, subnet))

    async def add() -> None:
        await neutron.put(
            "routers", str(router), "add_router_interface", body={"subnet_id": subnet}
        )

    if router:
        await context.once("the subnet's joining its main router", done=is_routed, send=add)


async def leave(neutron: Service, router: str | None, subnet: str) -> None:
    if router and router in await routers_on(neutron, subnet):
        try:
            await neutron.put(
                "routers", router, "remove_router_interface", body={"subnet_id": subnet}
            )
        except CloudError as error:
            if "NotFound" not in error.kind:
                raise


async def give_back(context: Context, subnet: str) -> None:
    main = await of(context.cloud.neutron, "subnets", subnet)
    if main and await base.read(context.cloud.neutron, "routers", main):
        await join(context, main, subnet)
