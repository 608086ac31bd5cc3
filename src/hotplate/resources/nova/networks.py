"""The entries of a server's `networks`: their checks, and the helper objects that they need."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from hotplate.resources.common.known import are_known
from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.neutron import relations
from hotplate.resources.neutron.floating_ip_association import FloatingIPAssociation
from hotplate.resources.neutron.port import Port, PortExtras
from hotplate.resources.nova import seats
from hotplate.resources.nova.seats import Seat
from hotplate.sdk import (
    Claim,
    Context,
    Format,
    Invalid,
    Link,
    Lookup,
    MakePart,
    OneOf,
    Properties,
    ResourceError,
    prop,
)


class NetworkEntry(Properties):
    network: str | None = prop(
        "The network to make a port on.", names="neutron.network", old_spellings=["uuid"]
    )
    subnet: str | None = prop("The subnet to take the address from.", names="neutron.subnet")
    fixed_ip: str | None = prop("The address to take.", Format("ip_addr"))
    port: str | None = prop(
        "An existing port to use, which outranks network and subnet.", names="neutron.port"
    )
    port_extra_properties: PortExtras | None = prop("More settings for the port that is made.")
    floating_ip: str | None = prop(
        "The id of a floating IP to point at the port. Unless the entry has a subnet, a port or "
        "port_extra_properties, adding or removing it swaps the interface for a new one, whose "
        "address differs unless fixed_ip is given."
    )
    tag: str | None = prop("A label by which the guest's metadata names the interface.")
    allocate_network: str | None = prop(
        "`none` gives the server no interface. `auto` has the cloud find or make a network. It "
        "must stand alone.",
        OneOf(["none", "auto"]),
    )

    def check(self) -> Iterator[Invalid]:
        if self.given("allocate_network"):
            if len(self.plain()) > 1:
                yield Invalid("allocate_network must stand alone.", ("allocate_network",))
        elif not any(map(self.given, ("network", "subnet", "port"))):
            yield Invalid("An entry needs one of network, subnet, port and allocate_network.")
        elif self.given("port"):
            for name in ("fixed_ip", "port_extra_properties"):
                if self.given(name) and _says_something(getattr(self, name)) and self.port:
                    yield Invalid(f"{name} cannot go with port: set it on the port.", (name,))
        elif (extras := self.port_extra_properties) and extras.no_fixed_ips and self.fixed_ip:
            yield Invalid("Give only one of fixed_ip and no_fixed_ips.", ("fixed_ip",))


def check(entries: Sequence[NetworkEntry], server: Properties) -> Iterator[Invalid]:
    if len(entries) > 1 and any(entry.given("allocate_network") for entry in entries):
        yield Invalid("allocate_network must be in the only entry of networks.", ("networks",))
    if server.plain().get("security_groups") and any(entry.given("port") for entry in entries):
        yield Invalid(
            "security_groups cannot go with a port in networks: set them on the port.",
            ("security_groups",),
        )


def expand(
    entries: Sequence[NetworkEntry], security_groups: Any, part: MakePart, held: Sequence[Seat] = ()
) -> list[dict[str, Any]]:
    """Return the entries, with a helper port in place of each that Nova could not make a port for.

    Plain entries stay as they are. Nova's own ports go with the server, so nothing has to be freed
    and a soft-deleted server stays restorable. But an entry of either kind keeps a port that is
    `held` already, whoever made it.
    """
    rewritten = []
    keys = _helper_keys(entries)
    requests = {n: _request(one, keys[n]) for n, one in enumerate(entries) if _can_be_seated(one)}
    seated = seats.assign(requests, held)
    for index, entry in enumerate(entries):
        plain, seat = entry.plain(), seated.get(index)
        if helper := seat.helper if seat else keys[index]:
            plain["port"] = part(helper, Port, _port_properties(entry, security_groups))
        elif seat and entry.subnet:  # Nova takes no subnet, but the address implies it.
            plain |= {"network": seat.network, "fixed_ip": requests[index].addresses_of(seat)[0]}
        if entry.floating_ip:
            target = {"floatingip_id": entry.floating_ip, "port_id": plain["port"]}
            part(f"floating_ip {entry.floating_ip}", FloatingIPAssociation, target)
        kept = ("port", "tag") if "port" in plain else ("network", "fixed_ip", "tag")
        rewritten.append({key: plain[key] for key in (*kept, "allocate_network") if key in plain})
    return rewritten


def links(entries: Sequence[NetworkEntry]) -> Iterator[Link]:
    if leaves_choice_to_cloud(entries):
        yield relations.ANY_SUBNET
    for entry in entries:
        if entry.network:
            yield relations.subnets_of(entry.network)


def claims(entries: Sequence[NetworkEntry]) -> Iterator[Claim]:
    for entry in entries:
        if not are_known(entry, "port", "network", "fixed_ip"):
            continue
        if entry.port:
            yield Claim("neutron.port", entry.port)
        elif entry.network and entry.fixed_ip:
            yield relations.address(entry.network, entry.fixed_ip)


def leaves_choice_to_cloud(entries: Sequence[NetworkEntry]) -> bool:
    return not entries or entries[0].allocate_network == "auto"


async def candidates(context: Context) -> list[dict[str, Any]]:
    """Return the networks that a server which names none could join."""
    usable = [
        network
        for network in await context.cloud.neutron.list("networks", key="networks")
        # An administrator is shown every project's.
        if (network.get("shared") or network.get("project_id") == context.cloud.project_id)
        and not is_leaving(context, network["id"])
    ]
    return [network for network in usable if not network.get("router:external")] or usable


def only_one(networks: Sequence[dict[str, Any]]) -> str:
    if not networks:
        raise ResourceError(
            "The project has no network for the server. Make one, or give "
            "`networks: [{allocate_network: none}]`."
        )
    if len(networks) > 1:
        names = ", ".join(sorted(network["name"] or network["id"] for network in networks))
        raise ResourceError(f"Name a network in `networks`, as the project has several: {names}.")
    return str(networks[0]["id"])


def _says_something(value: Any) -> bool:
    if isinstance(value, PortExtras):
        return value.plain() != PortExtras.restore({}).plain()
    return bool(value)


def _needs_helper(entry: NetworkEntry) -> bool:
    return entry.given("subnet") or entry.given("port_extra_properties") or bool(entry.floating_ip)


def _helper_keys(entries: Sequence[NetworkEntry]) -> list[str | None]:
    keys: list[str | None] = []
    seen: Counter[str] = Counter()
    for entry in entries:
        if entry.given("port") or not _needs_helper(entry):
            keys.append(None)
            continue
        identity = _identity(entry)
        seen[identity] += 1
        keys.append(f"port {identity}" + (f" ({seen[identity]})" if seen[identity] > 1 else ""))
    return keys


def _can_be_seated(entry: NetworkEntry) -> bool:
    is_placed = not (entry.given("port") or entry.given("allocate_network"))
    return is_placed and are_known(entry, "network", "subnet", "fixed_ip", "tag")


def _request(entry: NetworkEntry, helper: str | None) -> seats.Request:
    asks_more = entry.given("port_extra_properties") or bool(entry.floating_ip)
    place = entry.network, entry.subnet, entry.fixed_ip, entry.tag or None
    return seats.Request(*place, helper, asks_more)


def _identity(entry: NetworkEntry) -> str:
    """What makes it the same interface, wherever it stands in the list."""
    mac_address = entry.port_extra_properties and entry.port_extra_properties.mac_address
    parts = [entry.subnet or entry.network, entry.fixed_ip, mac_address, entry.tag]
    return " ".join(str(part) for part in parts if part)


def _port_properties(entry: NetworkEntry, security_groups: Any) -> dict[str, Any]:
    fields = entry.port_extra_properties.plain() if entry.port_extra_properties else {}
    fields["network"] = entry.network or Lookup("neutron.network_of_subnet", str(entry.subnet))
    address = {"subnet": entry.subnet, "ip_address": entry.fixed_ip}
    if any(address.values()) and not fields.get("no_fixed_ips"):
        fields["fixed_ips"] = [{key: value for key, value in address.items() if value}]
    if security_groups and fields.get("port_security_enabled") is not False:
        fields["security_groups"] = security_groups
    return fields
