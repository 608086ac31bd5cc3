"""Address scopes, subnet pools, and cutting subnets out of them."""

from __future__ import annotations

from ipaddress import collapse_addresses, ip_network
from typing import Any, ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import (
    NAME,
    REQUIRED,
    SERVICE,
    Collection,
    Field,
    bad_request,
    check_value,
    invalid,
    revise,
)
from hotplate.sandbox.neutron.tables import ADDRESS_SCOPES, SUBNET_POOLS, SUBNETS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault

_LENGTHS = ("min_prefixlen", "default_prefixlen", "max_prefixlen")


class AddressScopes(Collection):
    table = ADDRESS_SCOPES
    path = "address-scopes"
    missing = ("AddressScopeNotFound", "Address scope {} could not be found.")
    standard = False
    taggable = False
    fields: ClassVar = {
        "name": NAME,
        "ip_version": Field(checks.one_of(4, 6), REQUIRED, put=False),
        "shared": Field(checks.boolean, False, admin=True),
    }

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        if old["shared"] and not doc["shared"]:
            reason = "Shared address scope can't be unshared"
            message = f"Unable to update address scope {doc['id']} : {reason}."
            raise Fault(400, message, "AddressScopeUpdateError")

    def on_delete(self, call: Call, doc: Doc) -> None:
        if call.store.has(SUBNET_POOLS, "address_scope_id", doc["id"]):
            raise Fault(
                409,
                f"Unable to complete operation on address scope {doc['id']}. There are one or more "
                "subnet pools in use on the address scope.",
                "AddressScopeInUse",
            )


SCOPES_API = AddressScopes()


class SubnetPools(Collection):
    table = SUBNET_POOLS
    path = "subnetpools"
    missing = ("SubnetPoolNotFound", "Subnet pool {} could not be found.")
    fields: ClassVar = {
        "name": Field(checks.text(), REQUIRED),
        "prefixes": Field(checks.list_of(checks.cidr, least=1, unique=True), REQUIRED),
        "shared": Field(checks.boolean, False, put=False, admin=True),
        "is_default": Field(checks.boolean, False, admin=True),
        "address_scope_id": Field(checks.optional(checks.uuid), None),
        "default_quota": Field(checks.integer(), None),
        **{name: Field(checks.integer(0, 128)) for name in _LENGTHS},
    }
    computed = ("ip_version",)

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        versions = {ip_network(prefix).version for prefix in doc["prefixes"]}
        if len(versions) > 1:
            message = "Cannot mix IPv4 and IPv6 prefixes in a subnet pool."
            raise Fault(400, message, "PrefixVersionMismatch")
        doc["ip_version"] = versions.pop() if versions else doc["ip_version"]
        doc.setdefault("min_prefixlen", 8 if doc["ip_version"] == 4 else 64)
        doc.setdefault("max_prefixlen", 32 if doc["ip_version"] == 4 else 128)
        doc.setdefault("default_prefixlen", doc["min_prefixlen"])
        lengths = [int(doc[name]) for name in _LENGTHS]
        if lengths != sorted(lengths):
            message = f"Illegal prefix bounds: {' <= '.join(_LENGTHS)} must hold."
            raise Fault(400, message, "IllegalSubnetPoolPrefixBounds")
        doc.update(zip(_LENGTHS, map(str, lengths), strict=True))
        doc["prefixes"] = [str(one) for one in collapse_addresses(_networks(doc["prefixes"]))]
        _check_among_others(call, doc)

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        self.on_create(call, doc, given)
        if not all(_inside(prefix, doc) for prefix in old["prefixes"]):
            message = "Illegal update to prefixes: Existing prefixes must be a subset of the new."
            raise Fault(400, message, "IllegalSubnetPoolPrefixUpdate")

    def on_delete(self, call: Call, doc: Doc) -> None:
        if call.store.has(SUBNETS, "subnetpool_id", doc["id"]):
            message = "Unable to delete subnet pool: Subnet pool has existing allocations."
            raise Fault(400, message, "SubnetPoolDeleteError")


POOLS_API = SubnetPools()


@SERVICE.route("PUT", "/v2.0/subnetpools/*/remove_prefixes")
def _remove_prefixes(call: Call, pool_id: str) -> Answer:
    pool = POOLS_API.require_own(call, pool_id, "remove_prefixes")
    holes = check_value("prefixes", checks.list_of(checks.cidr), call.json().get("prefixes"))
    used = [subnet["cidr"] for subnet in call.store.find(SUBNETS, "subnetpool_id", pool_id)]
    if _overlap(holes, used):
        message = "Illegal update to prefixes: a prefix cannot be removed while it is in use."
        raise Fault(400, message, "IllegalSubnetPoolPrefixUpdate")
    left = _networks(pool["prefixes"])
    for hole in _networks(holes):
        around = [one for one in left if one.overlaps(hole) and one.prefixlen < hole.prefixlen]
        left = [one for one in left if not one.overlaps(hole)]
        left += [part for one in around for part in one.address_exclude(hole)]
    prefixes = {"prefixes": [str(one) for one in sorted(left)]}
    revise(call.world, SUBNET_POOLS, pool | prefixes)
    return 200, prefixes


def _networks(cidrs: list[str]) -> list[Any]:
    return list(map(ip_network, cidrs))


def _overlap(cidrs: list[str], others: list[str]) -> bool:
    return any(one.overlaps(other) for one in _networks(cidrs) for other in _networks(others))


def _check_among_others(call: Call, pool: Doc) -> None:
    scope_id, version = pool["address_scope_id"], pool["ip_version"]
    if scope_id and SCOPES_API.require(call, scope_id)["ip_version"] != version:
        raise Fault(
            400,
            f"Illegal subnetpool association: subnetpool {pool['id']} cannot associate with "
            f"address scope {scope_id} because subnetpool ip_version is not the scope's.",
            "IllegalSubnetPoolIpVersionAssociationToAddressScope",
        )
    for other in call.store.scan(SUBNET_POOLS):
        if other["id"] == pool["id"] or other["ip_version"] != version:
            continue
        if other["is_default"] and pool["is_default"]:
            raise invalid("A default subnetpool for this IP family has already been set")
        is_neighbour = scope_id and other["address_scope_id"] == scope_id
        if is_neighbour and _overlap(pool["prefixes"], other["prefixes"]):
            raise Fault(
                409,
                "Failed to associate address scope: subnetpools within an address scope must have "
                "unique prefixes.",
                "AddressScopePrefixConflict",
            )


def _check_share(call: Call, pool: Doc, project_id: str, length: int) -> None:
    """The quota counts addresses, and for IPv6 /64 subnets."""
    subnets = call.store.find(SUBNETS, "subnetpool_id", pool["id"])
    held = [ip_network(one["cidr"]).prefixlen for one in subnets if one["project_id"] == project_id]
    unit = 32 if pool["ip_version"] == 4 else 64
    if 0 < (pool["default_quota"] or 0) < sum(2 ** (unit - one) for one in [*held, length]):
        raise Fault(
            409, "Per-project subnet pool prefix quota exceeded.", "SubnetPoolQuotaExceeded"
        )


def _inside(cidr: str, pool: Doc) -> bool:
    block = ip_network(cidr)
    return any(block[0] in net and block[-1] in net for net in map(ip_network, pool["prefixes"]))


def default_pool_id(call: Call, version: int) -> str:
    for pool in call.store.scan(SUBNET_POOLS):
        if pool["is_default"] and pool["ip_version"] == version:
            return str(pool["id"])
    raise bad_request("subnets", f"No default subnetpool found for IPv{version}")


def allocate_cidr(call: Call, subnet: Doc, prefixlen: int | None) -> str:
    pool = POOLS_API.require(call, subnet["subnetpool_id"])
    if pool["ip_version"] != subnet["ip_version"]:
        raise bad_request(
            "subnets",
            f"Cannot allocate IPv{subnet['ip_version']} subnet from "
            f"IPv{pool['ip_version']} subnet pool",
        )
    asked = ip_network(subnet["cidr"]) if "cidr" in subnet else None
    length = asked.prefixlen if asked else prefixlen or int(pool["default_prefixlen"])
    refusal = f"Unable to allocate subnet with prefix length {length}, "
    if length < int(pool["min_prefixlen"]):
        message = f"{refusal}minimum allowed prefix is {pool['min_prefixlen']}."
        raise Fault(400, message, "MinPrefixSubnetAllocationError")
    if length > int(pool["max_prefixlen"]):
        message = f"{refusal}maximum allowed prefix is {pool['max_prefixlen']}."
        raise Fault(400, message, "MaxPrefixSubnetAllocationError")
    _check_share(call, pool, subnet["project_id"], length)
    taken = [ip_network(x["cidr"]) for x in call.store.find(SUBNETS, "subnetpool_id", pool["id"])]
    if asked:
        if _inside(str(asked), pool) and not any(asked.overlaps(other) for other in taken):
            return str(asked)
        reason = "Cannot allocate requested subnet from the available set of prefixes"
        raise Fault(500, f"Failed to allocate subnet: {reason}.", "SubnetAllocationError")
    spans = sorted((int(other[0]), int(other[-1])) for other in taken)
    for prefix in map(ip_network, pool["prefixes"]):
        size, start = 1 << max(prefix.max_prefixlen - length, 0), int(prefix[0])
        for first, last in spans:
            if first < start + size and last >= start:
                start = (last // size + 1) * size
        if start + size - 1 <= int(prefix[-1]):
            return f"{type(prefix[0])(start)}/{length}"
    reason = f"Insufficient prefix space to allocate subnet size /{length}"
    raise Fault(500, f"Failed to allocate subnet: {reason}.", "SubnetAllocationError")
