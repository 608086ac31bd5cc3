"""Where a floating IP leads: pointing it at a port, and taking it off."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from typing import Any

from hotplate.resources.neutron import base, obstacles, relations
from hotplate.resources.neutron.base import Fields
from hotplate.sdk import (
    Claim,
    Drift,
    Holder,
    ResourceError,
    Service,
)

COLLECTION = "floatingips"
_TARGET = "neutron.floating_ip_on_port"
WHAT_AN_ASSOCIATION_NEEDS = ("neutron.port", "neutron.router", "neutron.router_interface")


def target(port: str, fixed_ip_address: str | None) -> Claim:
    # Shareable, because an address takes one floating IP from each external network.
    number = int(ipaddress.ip_address(fixed_ip_address)) if fixed_ip_address else None
    return Claim(_TARGET, port, shareable=True, span=None if number is None else (number, number))


def is_freed_by_disassociating(claim: Claim) -> bool:
    return claim.kind in (relations.USE_OF_FLOATING_IP, _TARGET, *WHAT_AN_ASSOCIATION_NEEDS)


def pointing_at(port: str, fixed_ip_address: str | None) -> Fields:
    return {"port_id": port} | ({"fixed_ip_address": fixed_ip_address} if fixed_ip_address else {})


def target_drift(
    floating_ip: Mapping[str, Any], port: str | None, fixed_ip_address: str | None
) -> list[Drift]:
    wanted = pointing_at(port, fixed_ip_address) if port else {}
    return [Drift(name, floating_ip[name]) for name in base.differing(wanted, floating_ip)][:1]


async def rivals(
    neutron: Service, own: str | None, network: str, port: str | None, fixed_ip_address: str | None
) -> list[Holder]:
    """An address of a port takes one floating IP from each external network."""
    return [
        obstacles.floating_ip(one, f"the address {one['fixed_ip_address']} of port {port}")
        for one in (await base.floating_ips(neutron, port_id=port) if port else ())
        if one["id"] != own and one["floating_network_id"] == network
        if not fixed_ip_address or one["fixed_ip_address"] == fixed_ip_address
    ]


async def associate(
    neutron: Service, floating_ip: str, port: str, fixed_ip_address: str | None
) -> None:
    body = await base.read(neutron, COLLECTION, floating_ip)
    if body is None:
        raise ResourceError(f"The floating IP {floating_ip} does not exist.")
    wanted = pointing_at(port, fixed_ip_address)
    if not wanted.items() <= body.items():
        await base.write(neutron, COLLECTION, floating_ip, wanted)


async def disassociate(
    neutron: Service, floating_ip: str, ports: list[str], to_free: Claim | None = None
) -> bool:
    """Take the floating IP off these ports, and return False if the claim does not call for it.

    If it has been pointed elsewhere, it stays there.
    """
    body = await base.read(neutron, COLLECTION, floating_ip)
    if body is None or body["port_id"] not in ports:
        return True
    if to_free and not await _holds(neutron, body, to_free):
        return False
    await base.write(neutron, COLLECTION, floating_ip, {"port_id": None})
    return True


async def _holds(neutron: Service, floating_ip: Fields, claim: Claim) -> bool:
    """Whether the association is in the claim's way. Links join it to every router in a stack."""
    if claim.kind == "neutron.router":
        return bool(floating_ip["router_id"] == claim.key)
    if claim.kind != "neutron.router_interface":
        return True
    return await relations.leads_through(neutron, floating_ip, claim.key)
