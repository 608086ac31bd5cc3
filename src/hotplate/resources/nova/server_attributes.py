"""The attributes of a server that are more than a field of its body."""

from __future__ import annotations

import asyncio
import ipaddress
from collections.abc import Mapping, Sequence
from typing import Any

from hotplate.resources.neutron import base
from hotplate.resources.nova.server_state import Body, ServerHandle
from hotplate.sdk import Attribute, CloudError, Service

ATTRIBUTES: Mapping[str, Attribute] = {
    "accessIPv4": Attribute("The IPv4 address that was set by hand for reaching it.", "string"),
    "accessIPv6": Attribute("The IPv6 address that was set by hand for reaching it.", "string"),
    "addresses": Attribute(
        "By the name and by the id of each network, a list of its addresses there, fixed ones "
        "first. Each has `addr`, `version` and `port`; a fixed one also `subnets` and `network`.",
        "map",
    ),
    "console_urls": Attribute(
        "By console type, such as novnc or serial, a short-lived URL, or why there is none.", "map"
    ),
    "first_address": Attribute("The first address of its first interface.", hidden=True),
    "instance_name": Attribute("The hypervisor's name for it, for administrators.", "string"),
    "name": Attribute("The name.", "string"),
    "networks": Attribute(
        "By the name and by the id of each network, a list of its IP addresses there, fixed ones "
        "first.",
        "map",
    ),
    "os_collect_config": Attribute(
        "The settings with which the guest fetches its deployments. Empty unless "
        "user_data_format is SOFTWARE_CONFIG.",
        "map",
        secret=True,
    ),
    "tags": Attribute("The tags.", "list"),
}

_CONSOLE_PROTOCOLS = {
    "novnc": "vnc",
    "xvpvnc": "vnc",
    "spice-html5": "spice",
    "rdp-html5": "rdp",
    "serial": "serial",
    "webmks": "mks",
}


async def addresses(neutron: Service, ports: Sequence[Body]) -> dict[str, list[Body]]:
    """Fixed addresses come first, so that an index means the same after a floating IP is added."""
    by_network: dict[str, list[Body]] = {}
    for keys, entries in await asyncio.gather(*(_on_port(neutron, port) for port in ports)):
        for key in keys:
            by_network.setdefault(key, []).extend(entries)
    return {
        key: sorted(entries, key=lambda entry: entry["OS-EXT-IPS:type"] == "floating")
        for key, entries in by_network.items()
    }


async def console_urls(server: ServerHandle) -> dict[str, str]:
    async def url(kind: str, protocol: str) -> str:
        body = {"remote_console": {"protocol": protocol, "type": kind}}
        try:
            reply = await server.nova.post("servers", server.id, "remote-consoles", body=body)
        except CloudError as error:
            if error.transient:
                raise
            return f"Cannot get console url: {error.message}"
        return str(reply["remote_console"]["url"])

    return {kind: await url(kind, protocol) for kind, protocol in _CONSOLE_PROTOCOLS.items()}


async def _on_port(neutron: Service, port: Body) -> tuple[list[str], list[Body]]:
    def entry(address: str, kind: str, **more: Any) -> Body:
        return {
            "addr": address,
            "version": ipaddress.ip_address(address).version,
            "OS-EXT-IPS:type": kind,
            "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
            **more,
        }

    network = await base.read(neutron, "networks", port["network_id"])
    subnets = [await base.read(neutron, "subnets", ip["subnet_id"]) for ip in port["fixed_ips"]]
    details = {"port": port["id"], "subnets": list(filter(None, subnets)), "network": network}
    entries = [entry(ip["ip_address"], "fixed", **details) for ip in port["fixed_ips"]]
    for floating_ip in await base.floating_ips(neutron, port_id=port["id"]):
        entries.append(entry(floating_ip["floating_ip_address"], "floating", port=None))
    names = [network["name"]] if network and network["name"] else []
    return list(dict.fromkeys([*names, port["network_id"]])), entries
