"""Subnet pools, and cutting subnets out of them."""

from __future__ import annotations

from ipaddress import ip_network
from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import REQUIRED, Collection, Field, bad_request
from hotplate.sandbox.neutron.tables import SUBNET_POOLS, SUBNETS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault

_LENGTHS = ("min_prefixlen", "default_prefixlen", "max_prefixlen")


class SubnetPools(Collection):
    table = SUBNET_POOLS
    path = "subnetpools"
    missing = ("SubnetPoolNotFound", "Subnet pool {} could not be found.")
    fields: ClassVar = {
        "name": Field(checks.text(), REQUIRED),
        "prefixes": Field(checks.list_of(checks.cidr, least=1, unique=True), REQUIRED),
        "shared": Field(checks.boolean, False, put=False, admin=True),
        "is_default": Field(checks.boolean, False, admin=True),
        **{name: Field(checks.integer(0, 128)) for name in _LENGTHS},
    }
    computed = ("ip_version", "default_quota", "address_scope_id")

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {"default_quota": None, "address_scope_id": None}

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        versions = {ip_network(prefix).version for prefix in doc["prefixes"]}
        if len(versions) > 1:
            message = "Cannot mix IPv4 and IPv6 prefixes in a subnet pool."
            raise Fault(400, message, "PrefixVersionMismatch")
        doc["ip_version"] = versions.pop()
        doc.setdefault("min_prefixlen", 8 if doc["ip_version"] == 4 else 64)
        doc.setdefault("max_prefixlen", 32 if doc["ip_version"] == 4 else 128)
        doc.setdefault("default_prefixlen", doc["min_prefixlen"])
        lengths = [int(doc[name]) for name in _LENGTHS]
        if lengths != sorted(lengths):
            message = f"Illegal prefix bounds: {' <= '.join(_LENGTHS)} must hold."
            raise Fault(400, message, "IllegalSubnetPoolPrefixBounds")
        doc.update(zip(_LENGTHS, map(str, lengths), strict=True))

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        if not all(_inside(prefix, doc) for prefix in old["prefixes"]):
            message = "Illegal update to prefixes: Existing prefixes must be a subset of the new."
            raise Fault(400, message, "IllegalSubnetPoolPrefixUpdate")
        self.on_create(call, doc, given)

    def on_delete(self, call: Call, doc: Doc) -> None:
        if call.store.has(SUBNETS, "subnetpool_id", doc["id"]):
            message = "Unable to delete subnet pool: Subnet pool has existing allocations."
            raise Fault(400, message, "SubnetPoolDeleteError")


_POOLS_API = SubnetPools()


def _inside(cidr: str, pool: Doc) -> bool:
    block = ip_network(cidr)
    return any(block[0] in net and block[-1] in net for net in map(ip_network, pool["prefixes"]))


def default_pool_id(call: Call, version: int) -> str:
    for pool in call.store.scan(SUBNET_POOLS):
        if pool["is_default"] and pool["ip_version"] == version:
            return str(pool["id"])
    raise bad_request("subnets", f"No default subnetpool found for IPv{version}")


def allocate_cidr(call: Call, subnet: Doc, prefixlen: int | None) -> str:
    pool = _POOLS_API.require(call, subnet["subnetpool_id"])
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
