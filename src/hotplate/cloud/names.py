"""Turning the names that templates use into ids."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from hotplate.cloud import keystone_names
from hotplate.cloud.client import Cloud
from hotplate.problems import HotplateError, closest

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_PRIVATE_TOO = {"is_public": "None"}  # It makes no difference to a plain member.

Listing = Callable[[Cloud, str | None], Awaitable[list[Any]]]
"""Lists the objects that may go by a name or id, or with `None` those to suggest from."""


class NameNotUsable(HotplateError):
    """A name matches no object, or several."""

    def __init__(self, message: str, *, missing: bool, suggestion: str | None = None) -> None:
        super().__init__(message)
        self.missing = missing
        self.suggestion = suggestion


def _filtered(service: str, *path: str, key: str, singular: str | None) -> Listing:
    async def listing(cloud: Cloud, name: str | None) -> list[Any]:
        api = cloud.service(service)
        if name and _UUID.fullmatch(name) and (found := await api.get_or_none(*path, name)):
            return [found[singular] if singular else found]
        return await api.list(*path, key=key, query={"name": name} if name else None)

    return listing


def _neutron(*path: str, singular: str) -> Listing:
    return _filtered("neutron", *path, key=path[-1].replace("-", "_"), singular=singular)


def _octavia(collection: str, singular: str) -> Listing:
    return _filtered("octavia", "lbaas", collection, key=collection, singular=singular)


async def _balancer_zones(cloud: Cloud, name: str | None) -> list[Any]:
    octavia = cloud.service("octavia")
    found = await octavia.list("lbaas", "availabilityzones", key="availability_zones")
    return [{"id": zone["name"], "name": zone["name"]} for zone in found]


def _barbican(plural: str) -> Listing:
    """Barbican's objects are known by their URLs."""
    reference = f"{plural.removesuffix('s')}_ref"

    async def listing(cloud: Cloud, name: str | None) -> list[Any]:
        barbican, last = cloud.service("barbican"), (name or "").rpartition("/")[2]
        if _UUID.fullmatch(last) and (found := await barbican.get_or_none(plural, last)):
            return [{"id": found[reference], "name": name}]
        listed = await barbican.list(plural, key=plural, query={"name": name} if name else None)
        return [{"id": one[reference], "name": one.get("name")} for one in listed]

    return listing


async def _qos_specs(cloud: Cloud, name: str | None) -> list[Any]:
    return await cloud.cinder.list("qos-specs", key="qos_specs")


async def _hosts(cloud: Cloud, name: str | None) -> list[Any]:
    found = await cloud.nova.list("os-services", key="services", query={"binary": "nova-compute"})
    return [{"id": host, "name": host} for host in sorted({one["host"] for one in found})]


async def _flavors(cloud: Cloud, name: str | None) -> list[Any]:
    flavors = await cloud.nova.list("flavors", key="flavors", query=_PRIVATE_TOO)
    if name is None or any(name in (flavor["id"], flavor["name"]) for flavor in flavors):
        return flavors
    unlisted = await cloud.nova.get_or_none("flavors", name)
    return [unlisted["flavor"]] if unlisted else []


async def _key_pairs(cloud: Cloud, name: str | None) -> list[Any]:
    pairs = await cloud.nova.list("os-keypairs", key="keypairs")
    return [{"id": pair["keypair"]["name"], "name": pair["keypair"]["name"]} for pair in pairs]


async def _servers(cloud: Cloud, name: str | None) -> list[Any]:
    if name and _UUID.fullmatch(name) and (found := await cloud.nova.get_or_none("servers", name)):
        return [found["server"]]
    # The filter is a regular expression, in a dialect that depends on Nova's database.
    query = {"name": re.sub(r"[^\w -]", ".", name)} if name else None
    return await cloud.nova.list("servers", key="servers", query=query)


async def _volume_types(cloud: Cloud, name: str | None) -> list[Any]:
    return await cloud.cinder.list("types", key="volume_types", query=_PRIVATE_TOO)


# By the name of Heat's custom constraint: what to call such an object, and how to list them.
KINDS: dict[str, tuple[str, Listing]] = {
    "barbican.container": ("secret container", _barbican("containers")),
    "barbican.secret": ("secret", _barbican("secrets")),
    "cinder.qos_specs": ("QoS specification", _qos_specs),
    "cinder.backup": ("backup", _filtered("cinder", "backups", key="backups", singular="backup")),
    "cinder.snapshot": (
        "volume snapshot",
        _filtered("cinder", "snapshots", key="snapshots", singular="snapshot"),
    ),
    "cinder.volume": ("volume", _filtered("cinder", "volumes", key="volumes", singular="volume")),
    "cinder.vtype": ("volume type", _volume_types),
    "designate.zone": ("DNS zone", _filtered("designate", "zones", key="zones", singular=None)),
    "glance.image": ("image", _filtered("glance", "images", key="images", singular=None)),
    "keystone.domain": ("domain", partial(keystone_names.listing, "domains")),
    "keystone.group": ("group", partial(keystone_names.listing, "groups")),
    "keystone.project": ("project", partial(keystone_names.listing, "projects")),
    "keystone.region": ("region", partial(keystone_names.listing, "regions")),
    "keystone.role": ("role", partial(keystone_names.listing, "roles")),
    "keystone.service": ("service", partial(keystone_names.listing, "services")),
    "keystone.user": ("user", partial(keystone_names.listing, "users")),
    "neutron.address_scope": (
        "address scope",
        _neutron("address-scopes", singular="address_scope"),
    ),
    "neutron.network": ("network", _neutron("networks", singular="network")),
    "neutron.port": ("port", _neutron("ports", singular="port")),
    "neutron.qos_policy": ("QoS policy", _neutron("qos", "policies", singular="policy")),
    "neutron.router": ("router", _neutron("routers", singular="router")),
    "neutron.security_group": (
        "security group",
        _neutron("security-groups", singular="security_group"),
    ),
    "neutron.segment": ("segment", _neutron("segments", singular="segment")),
    "neutron.subnet": ("subnet", _neutron("subnets", singular="subnet")),
    "neutron.subnetpool": ("subnet pool", _neutron("subnetpools", singular="subnetpool")),
    "nova.flavor": ("flavor", _flavors),
    "nova.keypair": ("key pair", _key_pairs),
    "nova.host": ("compute host", _hosts),
    "nova.server": ("server", _servers),
    "octavia.availabilityzone": ("load balancer zone", _balancer_zones),
    "octavia.flavor": ("load balancer flavor", _octavia("flavors", "flavor")),
    "octavia.l7policy": ("L7 policy", _octavia("l7policies", "l7policy")),
    "octavia.listener": ("listener", _octavia("listeners", "listener")),
    "octavia.loadbalancer": ("load balancer", _octavia("loadbalancers", "loadbalancer")),
    "octavia.pool": ("pool", _octavia("pools", "pool")),
}


async def find_id(cloud: Cloud, kind: str, name: str) -> str:
    """Return the id of the one object of this kind that has this id or name."""
    if kind == "neutron.network_of_subnet":
        return str((await cloud.neutron.get("subnets", name))["subnet"]["network_id"])
    noun, listing = KINDS[kind]
    candidates = await listing(cloud, name)
    # Services ignore filters that they don't know, so the match is made here.
    matches = [item for item in candidates if item["id"] == name] or [
        item for item in candidates if item.get("name") == name
    ]
    if len(matches) > 1:
        # Every project has a group called "default", and an administrator sees them all.
        matches = [
            item for item in matches if item.get("project_id") == cloud.project_id
        ] or matches
    if len(matches) > 1:
        ids = ", ".join(sorted(item["id"] for item in matches))
        raise NameNotUsable(
            f"More than one {noun} is named {name!r}. Use one of their ids: {ids}.", missing=False
        )
    if matches:
        return str(matches[0]["id"])
    names = [item["name"] for item in await listing(cloud, None) if item.get("name")]
    raise NameNotUsable(
        f"The cloud has no {noun} {name!r}.", missing=True, suggestion=closest(name, names)
    )


async def zones(cloud: Cloud) -> list[str]:
    """Return the names of Nova's availability zones."""
    found = await cloud.nova.get("os-availability-zone")
    return sorted(zone["zoneName"] for zone in found["availabilityZoneInfo"])
