"""Moving a server between stacks and engines."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from hotplate.resources.common import adoption, servers
from hotplate.resources.neutron import base, relations, spellings
from hotplate.resources.neutron.port import Port
from hotplate.resources.nova import networks, root_volume, seats, user_data
from hotplate.resources.nova.interfaces import Interfaces
from hotplate.resources.nova.rebuild import Rebuild
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import Body, ServerHandle, volumes_of
from hotplate.sdk import Cloud, Context, Lookup, ResourceError, ResourceType


def export(context: Context, props: ServerProperties) -> dict[str, str]:
    """List the helper ports as Heat does, so that it deletes them should it adopt the server."""
    own = context.helpers().values()
    ports = [{"id": entry.port} for entry in props.networks or () if entry.port in own]
    data = {"internal_ports": json.dumps(ports)} if ports else {}
    return data | ({seats.KEY: context.memo[seats.KEY]} if seats.read(context.memo) else {})


async def adopt(server: ServerHandle, props: ServerProperties) -> None:
    current = await _own_server(server.cloud, server.id)
    await Interfaces(server, props).adopt()
    if props.root_disk():
        root = await root_volume.find(server, props)
        if root not in [volume["id"] for volume in volumes_of(current)]:
            raise ResourceError(f"Server {server.id} lacks volume {root}, its root disk.")
    elif not current["image"]:
        raise ResourceError(f"Server {server.id} boots from a volume, not from an image.")
    elif current["image"]["id"] != props.image:
        # A name may mean a newer image by now, or the server was restored from a snapshot.
        Rebuild(server, props).let_stand_in(current["image"]["id"])
    server.context.memo.update(user_data=user_data.digest(props), admin_pass=props.admin_pass)


async def helpers(
    cloud: Cloud, props: ServerProperties, server_id: str, data: Mapping[str, Any]
) -> dict[str, str]:
    """Match the helpers that `networks` asks for with the ports that Heat lists."""
    await _own_server(cloud, server_id)
    wanted: dict[str, dict[str, Any]] = {}
    associations: dict[str, dict[str, Any]] = {}

    def note(key: str, kind: type[ResourceType[Any]], properties: Mapping[str, Any]) -> str:
        (wanted if kind is Port else associations)[key] = dict(properties)
        return key

    networks.expand(props.networks or [], None, note, seats.read(data))
    for association in associations.values():
        floating_ip = await base.read(cloud.neutron, "floatingips", association["floatingip_id"])
        if floating_ip and floating_ip["port_id"] and association["port_id"] in wanted:
            wanted[association["port_id"]]["id"] = floating_ip["port_id"]
    found = _match(wanted, await _candidates(cloud, props, server_id, data))
    if missing := [key for key in wanted if key not in found]:
        raise ResourceError(
            f"No port of server {server_id} that internal_ports lists in its resource_data "
            f"matches the entry of networks for {missing[0].removeprefix('port ')}."
        )
    return found | {
        key: relations.association_id(
            each["floatingip_id"], found.get(each["port_id"], each["port_id"])
        )
        for key, each in associations.items()
    }


async def _candidates(
    cloud: Cloud, props: ServerProperties, server_id: str, data: Mapping[str, Any]
) -> list[Body]:
    """Heat lists the ports that it made in the order of their entries, and then all others."""
    listed = [*_port_ids(data, "internal_ports"), *_port_ids(data, "external_ports")]
    attached = await base.matching(cloud.neutron, "ports", device_id=server_id)
    named = [entry.port for entry in props.networks or ()]
    by_id = {port["id"]: port for port in attached if port["id"] not in named}
    return [by_id[port_id] for port_id in dict.fromkeys(listed) if port_id in by_id]


def _match(wanted: Mapping[str, Mapping[str, Any]], ports: Sequence[Body]) -> dict[str, str]:
    """Give each entry the first free port that fits. If none does, an earlier entry moves on."""
    holders: dict[str, str] = {}

    def place(key: str, tried: set[str]) -> bool:
        fitting = [port["id"] for port in ports if _fits(port, wanted[key])]
        for port_id in sorted(fitting, key=lambda port_id: port_id in holders):
            if port_id not in tried:
                tried.add(port_id)
                if port_id not in holders or place(holders[port_id], tried):
                    holders[port_id] = key
                    return True
        return False

    for key in wanted:
        place(key, set())
    return {key: port_id for port_id, key in holders.items()}


async def _own_server(cloud: Cloud, server_id: str) -> Body:
    server = await servers.read(cloud, adoption.require_uuid(server_id))
    if server is None:
        raise ResourceError(f"The cloud has no server with the id {server_id}.")
    adoption.require_owner(server_id, server["tenant_id"], cloud.project_id)
    return server


def _port_ids(data: Mapping[str, Any], key: str) -> list[str]:
    if not data.get(key):
        return []
    try:
        return [str(port["id"]) for port in json.loads(adoption.text(data, key))]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ResourceError(
            f'{key} in its resource_data must be JSON text such as [{{"id": "…"}}].'
        ) from None


def _fits(port: Body, wanted: Mapping[str, Any]) -> bool:
    network, mac = wanted["network"], wanted.get("mac_address")
    address: Mapping[str, str] = next(iter(wanted.get("fixed_ips", ())), {})
    subnets = [ip["subnet_id"] for ip in port["fixed_ips"]]
    ips = [ip["ip_address"] for ip in port["fixed_ips"]]
    return (
        wanted.get("id") in (None, port["id"])
        and (isinstance(network, Lookup) or port["network_id"] == network)
        and (not mac or port["mac_address"] == spellings.canonical_mac(mac))
        and ("subnet" not in address or address["subnet"] in subnets)
        and ("ip_address" not in address or spellings.canonical_ip(address["ip_address"]) in ips)
    )
