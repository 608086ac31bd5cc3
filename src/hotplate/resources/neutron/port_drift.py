"""What a port must show, given that Nova, routers and Neutron itself write to ports too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hotplate.resources.neutron import base, fixed_ips, relations
from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.spellings import canonical_mac
from hotplate.sdk import Service

_TAKE_THE_HARDWARES_MAC = ("direct-physical", "baremetal")


def expected(props: Fields, port: Mapping[str, Any]) -> Fields:
    is_routers = port["device_owner"] in relations.INTERFACE_OWNERS
    is_taken = is_routers or port["device_owner"].startswith("compute:")
    for name in ("device_id", "device_owner"):
        if is_taken or not props[name]:
            del props[name]
    if is_taken:
        specs = props["value_specs"].items()
        props["value_specs"] = {k: v for k, v in specs if not k.startswith("binding:")}
    for pair in props.get("allowed_address_pairs", ()):
        pair["mac_address"] = pair.get("mac_address") or port["mac_address"]
    # Neutron refuses groups and pairs without port security, so neither is repaired alone.
    if props.get("port_security_enabled") is False:
        props.setdefault("allowed_address_pairs", [])
    elif not is_routers and (props.get("security_groups") or props.get("allowed_address_pairs")):
        props["port_security_enabled"] = True
    return props


async def is_readdressed(
    neutron: Service, wanted: Sequence[Fields], port: Mapping[str, Any]
) -> bool:
    held = port["fixed_ips"]
    if not fixed_ips.are_met(wanted, held):
        return True
    if port["device_owner"] in relations.INTERFACE_OWNERS:
        return False  # A router puts all of a network's IPv6 subnets on one port.
    asked_for = fixed_ips.keeping(wanted, held)
    for ip in held:
        subnet = None if ip in asked_for else await base.read(neutron, "subnets", ip["subnet_id"])
        if subnet and not fixed_ips.is_derived(subnet):  # Those give every port an address.
            return True
    return False


def has_other_mac(wanted: str | None, port: Mapping[str, Any]) -> bool:
    if not wanted or port.get("binding:vnic_type") in _TAKE_THE_HARDWARES_MAC:
        return False
    return bool(port["mac_address"] != canonical_mac(wanted))
