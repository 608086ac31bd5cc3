"""The links and claims through which Neutron's types, and those that use them, meet."""

from __future__ import annotations

import ipaddress
import re

from hotplate.sdk import Claim, Context, Link

ROUTING = Link("routing")
ANY_SUBNET = Link("subnet", None)


def subnets_of(network: str) -> Link:
    return Link("subnets", network)


def address(network: str, ip_address: str) -> Claim:
    """An address on a network, whether a port, a router's gateway or a floating IP holds it."""
    return Claim("neutron.address", f"{network} {canonical_ip(ip_address)}")


def claimed_address(claim: Claim) -> str:
    return claim.key.rpartition(" ")[2]


def mac(network: str, mac_address: str) -> Claim:
    return Claim("neutron.mac", f"{network} {canonical_mac(mac_address)}")


def canonical_ip(text: str) -> str:
    return str(ipaddress.ip_address(text))


def canonical_mac(text: str) -> str:
    groups = re.split(r"[:.-]", text.lower())
    digits = "".join(group.zfill(12 // len(groups)) for group in groups)
    return ":".join(digits[start : start + 2] for start in range(0, 12, 2))


def is_leaving(context: Context, physical_id: str) -> bool:
    """Whether the stack has this object and is about to delete it."""
    return context.is_recorded(physical_id) and not context.stack_keeps(physical_id)


def interface_id(router: str, field: str, value: str) -> str:
    """Return the id of a router's interface, where the field is `subnet_id` or `port_id`."""
    return f"{router}:{field}={value}"


def interface_parts(physical_id: str) -> tuple[str, str, str]:
    router, _, attachment = physical_id.partition(":")
    field, _, value = attachment.partition("=")
    return router, field, value
