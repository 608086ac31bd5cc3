"""Getting a port out of the hands of whatever stops it from being deleted or readdressed."""

from __future__ import annotations

from collections.abc import Sequence
from http import HTTPStatus

from hotplate.resources.common import servers
from hotplate.resources.neutron import base, fixed_ips, obstacles, relations
from hotplate.resources.neutron.base import Fields
from hotplate.sdk import CloudError, Context, Holder, Observation

_WAIT_FOR_ROUTE_S = 60


async def free_from_device(context: Context, port: Fields, *, set_by_template: bool) -> None:
    """Make the port deletable. Neutron refuses while a server or a router owns it."""
    if not set_by_template and port["device_id"] and port["device_owner"].startswith("compute:"):
        await detach_from_server(context, port["id"], port["device_id"])
    elif port["device_id"] and port["device_owner"] in relations.INTERFACE_OWNERS:
        await _remove_from_router(context, port["id"], port["device_id"])
    left = await base.read(context.cloud.neutron, "ports", port["id"])
    if left and (left["device_id"] or left["device_owner"]):
        unowned = {"device_id": "", "device_owner": ""}
        await base.write(context.cloud.neutron, "ports", port["id"], unowned)


async def detach_from_server(context: Context, port_id: str, server_id: str) -> None:
    async def server_is_idle() -> Observation:
        server = await servers.read(context.cloud, server_id) or {}
        if server.get("status") == "BUILD" or servers.task_of(server):
            return Observation.pending(servers.task_of(server) or "status BUILD")
        return Observation.ready(server)

    server = (await context.until(f"server {server_id} to be idle", server_is_idle)).body
    if server.get("status") not in servers.CAN_DETACH_PORTS:
        return  # Nova would refuse, so the caller unbinds the port in Neutron.
    context.note(f"Detaching the port from server {server_id}, so that it can be deleted.")
    await servers.detach_port(context, server_id, port_id)


async def _remove_from_router(context: Context, port_id: str, router_id: str) -> None:
    try:
        await context.cloud.neutron.put(
            "routers", router_id, "remove_router_interface", body={"port_id": port_id}
        )
    except CloudError as error:
        if error.status != HTTPStatus.NOT_FOUND:  # The port only claims to be the router's.
            raise


async def lift_floating_ips(context: Context, port: Fields, staying: Sequence[Fields]) -> None:
    """Take the stack's floating IPs off the addresses that the port is about to lose, which
    Neutron insists on. They are noted for `restore_floating_ips`.
    """
    neutron, kept = context.cloud.neutron, fixed_ips.ipv4_addresses(staying)
    if set(fixed_ips.ipv4_addresses(port["fixed_ips"])) <= set(kept):
        return
    for floating_ip in await base.floating_ips(neutron, port_id=port["id"]):
        ids = relations.makers_of_association(context, floating_ip["id"])
        if floating_ip["fixed_ip_address"] not in kept and any(map(context.stack_needs, ids)):
            context.memo["lifted"] = sorted({*context.memo.get("lifted", ()), floating_ip["id"]})
            await context.save()
            await base.write(neutron, "floatingips", floating_ip["id"], {"port_id": None})


async def on_leaving_addresses(
    context: Context, port_id: str, wanted: Sequence[Fields]
) -> list[Holder]:
    """Return the floating IPs that lead to addresses which the port is to lose."""
    port = await base.read(context.cloud.neutron, "ports", port_id)
    kept = fixed_ips.ipv4_addresses(fixed_ips.keeping(wanted, port["fixed_ips"] if port else []))
    return [
        obstacles.floating_ip(one, f"the port's address {one['fixed_ip_address']}")
        for one in await base.floating_ips(context.cloud.neutron, port_id=port_id)
        if one["fixed_ip_address"] not in kept and not context.peer(one["id"])
    ]


async def restore_floating_ips(context: Context, port_id: str) -> None:
    """Point the lifted floating IPs at the addresses that the port has now."""
    for floating_ip in context.memo.get("lifted", ()):
        if not relations.association_is_leaving(context, {"id": floating_ip, "port_id": port_id}):
            await _restore(context, floating_ip, port_id)
    context.memo.pop("lifted", None)


async def _restore(context: Context, floating_ip: str, port_id: str) -> None:
    neutron, give_up_at = context.cloud.neutron, context.now() + _WAIT_FOR_ROUTE_S

    async def point_at_port() -> Observation:
        body = await base.read(neutron, "floatingips", floating_ip)
        port = await base.read(neutron, "ports", port_id)
        if body is None or body["port_id"] or port is None:
            return Observation.ready()
        others = await base.matching(neutron, "floatingips", port_id=port_id)
        taken = [other["fixed_ip_address"] for other in others]
        free = [ip for ip in fixed_ips.ipv4_addresses(port["fixed_ips"]) if ip not in taken]
        if not free:
            context.note(f"Floating IP {floating_ip} lost its place: the port has no address left.")
            return Observation.ready()
        try:
            target = {"port_id": port_id, "fixed_ip_address": free[0]}
            await base.write(neutron, "floatingips", floating_ip, target)
        except CloudError as error:
            # The new subnet's router interface may be in the making, beside this update.
            if error.kind != "ExternalGatewayForFloatingIPNotFound" or context.now() > give_up_at:
                raise
            return Observation.pending("no router joins the port's subnet to the external network")
        return Observation.ready()

    await context.until(f"floating IP {floating_ip} to follow the port", point_at_port)
