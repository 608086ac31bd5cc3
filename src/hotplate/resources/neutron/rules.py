"""Security group rules, as a group's `rules` and the rule resource both state them."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator

from hotplate.resources.neutron.base import Fields
from hotplate.sdk import Claim, Format, Invalid, OneOf, Properties, Range, prop

CLAIM = "neutron.rule_in_group"

_PROTOCOL_NUMBERS = {
    "ah": 51,
    "dccp": 33,
    "egp": 8,
    "esp": 50,
    "gre": 47,
    "icmp": 1,
    "icmpv6": 58,
    "igmp": 2,
    "ipv6-encap": 41,
    "ipv6-frag": 44,
    "ipv6-icmp": 58,
    "ipv6-nonxt": 59,
    "ipv6-opts": 60,
    "ipv6-route": 43,
    "ospf": 89,
    "pgm": 113,
    "rsvp": 46,
    "sctp": 132,
    "tcp": 6,
    "udp": 17,
    "udplite": 136,
    "vrrp": 112,
}
_ICMP, _ICMPV6 = "1", "58"

PROTOCOLS = OneOf(
    [*map(str, range(256)), *_PROTOCOL_NUMBERS],
    "a number from 0 to 255, or one of " + ", ".join(_PROTOCOL_NUMBERS),
)


class RuleFields(Properties):
    direction: str = prop(
        "Whether it lets traffic in or out.", OneOf(["ingress", "egress"]), default="ingress"
    )
    ethertype: str = prop("The IP version.", OneOf(["IPv4", "IPv6"]), default="IPv4")
    protocol: str | None = prop("The protocol. Without one, any is allowed.", PROTOCOLS)
    port_range_min: int | None = prop("The first port, or the ICMP type.", Range(0, 65535))
    port_range_max: int | None = prop("The last port, or the ICMP code.", Range(0, 65535))
    remote_ip_prefix: str | None = prop("The addresses at the other end.", Format("net_cidr"))
    description: str | None = prop("What the rule is for.")

    def check(self) -> Iterator[Invalid]:
        first, last = self.port_range_min, self.port_range_max
        if first is None or last is None or first <= last:
            return
        if _protocol_number(self.protocol) not in (_ICMP, _ICMPV6):
            yield Invalid("port_range_min must not exceed port_range_max.", ("port_range_min",))

    def request(self) -> Fields:
        """Return the fields that are set, as Neutron takes them."""
        values = {name: getattr(self, name) for name in RuleFields.schemas()}
        return {name: value for name, value in values.items() if value is not None}


def identity(rule: Fields) -> str:
    """Return the same text for any two rules of a group that Neutron takes for duplicates."""
    protocol = _protocol_number(rule.get("protocol"))
    if rule["ethertype"] == "IPv6" and protocol == _ICMP:
        protocol = _ICMPV6
    ports = rule.get("port_range_min"), rule.get("port_range_max")
    if ports == (1, 65535):
        ports = None, None
    prefix = rule.get("remote_ip_prefix")
    prefix = str(ipaddress.ip_interface(prefix)) if prefix else None
    if prefix in ("0.0.0.0/0", "::/0"):
        prefix = None
    remote = prefix or rule.get("remote_group_id") or rule.get("remote_address_group_id")
    parts = rule["direction"], rule["ethertype"], protocol, *ports, remote
    return " ".join("any" if part is None else str(part) for part in parts)


def claim(group: str, rule: Fields) -> Claim:
    return Claim(CLAIM, f"{group} {identity(rule)}")


def claimed_identity(held: Claim) -> str:
    return held.key.partition(" ")[2]


def _protocol_number(protocol: str | None) -> str | None:
    return None if protocol is None else str(_PROTOCOL_NUMBERS.get(protocol, protocol))
