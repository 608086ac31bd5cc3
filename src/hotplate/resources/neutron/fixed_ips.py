"""Choosing the addresses of a port, or of a router's gateway, so that those it has stay."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator, Sequence

from hotplate.resources.neutron.base import Fields
from hotplate.resources.neutron.spellings import canonical_ip
from hotplate.sdk import Format, Properties, prop

_FROM_MAC = ("slaac", "dhcpv6-stateless")


class FixedIP(Properties):
    subnet: str | None = prop(
        "The subnet to take an address from.", names="neutron.subnet", old_spellings=["subnet_id"]
    )
    ip_address: str | None = prop("The address to take.", Format("ip_addr"))


def requests(fixed_ips: Sequence[FixedIP] | None) -> list[Fields]:
    """Return the entries as Neutron takes them. One that asks for nothing is left out."""
    entries = [
        ({"subnet_id": entry.subnet} if entry.subnet else {})
        | ({"ip_address": canonical_ip(entry.ip_address)} if entry.ip_address else {})
        for entry in fixed_ips or ()
    ]
    return [entry for entry in entries if entry]


def keeping(wanted: Sequence[Fields], held: Sequence[Fields]) -> list[Fields]:
    """Meet each request with an address that is held already, where one fits.

    Asked for a subnet alone, Neutron would hand out a new address. If nothing changes, the result
    equals `held`.
    """
    kept: list[Fields] = []
    new = []
    for request in sorted(wanted, key=lambda entry: "ip_address" not in entry):
        fitting = (ip for ip in held if ip not in kept and request.items() <= ip.items())
        if match := next(fitting, None):
            kept.append(match)
        else:
            new.append(request)
    return [ip for ip in held if ip in kept] + new


def as_entries(held: Sequence[Fields]) -> list[Fields]:
    """Return addresses as a template would give them."""
    return [{"subnet": ip["subnet_id"], "ip_address": ip["ip_address"]} for ip in held]


def are_met(wanted: Sequence[Fields], held: Sequence[Fields]) -> bool:
    return all(ip in held for ip in keeping(wanted, held))


def automatic(subnets: Sequence[Fields], held: Sequence[Fields]) -> list[Fields]:
    """Return what a port gets when it asks for nothing: an address of each IP version, and one on
    every subnet that derives addresses from the MAC.
    """
    derived = [subnet for subnet in subnets if is_derived(subnet)]
    chosen: dict[int, Fields] = {}
    on = [ip["subnet_id"] for ip in held]
    for subnet in sorted(subnets, key=lambda subnet: subnet["id"] not in on):
        if subnet not in derived and (subnet["id"] in on or not subnet.get("service_types")):
            chosen.setdefault(subnet["ip_version"], subnet)
    return keeping([{"subnet_id": subnet["id"]} for subnet in [*chosen.values(), *derived]], held)


def automatic_choices(subnets: Sequence[Fields]) -> Iterator[list[Fields]]:
    """Yield that for each IPv4 subnet in turn, as any of them may be full."""
    ipv4 = [one for one in subnets if one["ip_version"] == 4 and not one.get("service_types")]
    for skipped in range(max(len(ipv4), 1)):
        yield automatic([one for one in subnets if one not in ipv4[:skipped]], [])


def is_derived(subnet: Fields) -> bool:
    return subnet.get("ipv6_address_mode") in _FROM_MAC or subnet.get("ipv6_ra_mode") in _FROM_MAC


def ipv4_addresses(fixed_ips: Sequence[Fields]) -> list[str]:
    return [ip["ip_address"] for ip in fixed_ips if "ip_address" in ip and version(ip) == 4]


def version(fixed_ip: Fields) -> int:
    return ipaddress.ip_address(fixed_ip["ip_address"]).version
