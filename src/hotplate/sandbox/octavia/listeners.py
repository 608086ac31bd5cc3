"""Listeners."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.octavia import tables
from hotplate.sandbox.octavia.balancers import BALANCERS_API
from hotplate.sandbox.octavia.collection import ID, PORT, TEXT, Collection, invalid, references
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault
from hotplate.sandbox.world import World

_POOL_PROTOCOLS = {
    "TCP": ("HTTP", "HTTPS", "PROXY", "PROXYV2", "TCP"),
    "HTTP": ("HTTP", "PROXY", "PROXYV2"),
    "HTTPS": ("HTTPS", "PROXY", "PROXYV2", "TCP"),
    "TERMINATED_HTTPS": ("HTTP", "PROXY", "PROXYV2"),
    "UDP": ("UDP",),
}


class Listeners(Collection):
    table, path = tables.LISTENERS, "listeners"
    singular, title = "listener", "Listener"
    fixed: ClassVar = {
        "loadbalancer_id": checks.uuid,
        "protocol": checks.one_of(*_POOL_PROTOCOLS),
        "protocol_port": PORT,
    }
    changeable: ClassVar = {
        "name": TEXT,
        "description": TEXT,
        "default_pool_id": ID,
        "connection_limit": checks.optional(checks.integer(-1)),
        "allowed_cidrs": checks.optional(checks.list_of(checks.cidr)),
        "default_tls_container_ref": TEXT,
        "sni_container_refs": checks.optional(checks.list_of(checks.text())),
    }
    required = tuple(fixed)
    defaults: ClassVar = {
        "name": "",
        "description": "",
        "default_pool_id": None,
        "connection_limit": -1,
        "allowed_cidrs": None,
        "default_tls_container_ref": None,
        "sni_container_refs": [],
    }

    def balancer_of(self, call: Call, doc: Doc) -> str:
        return str(BALANCERS_API.require(call, doc.pop("loadbalancer_id"))["id"])

    def on_create(self, call: Call, doc: Doc) -> None:
        if doc["protocol"] == "TERMINATED_HTTPS" and not _has_certificates(doc):
            raise invalid(
                "An SNI or default certificate container reference must be provided for "
                "TERMINATED_HTTPS protocol listeners."
            )
        for other in call.store.find(self.table, "_balancer", doc["_balancer"]):
            is_alike = (other["protocol"] == "UDP") == (doc["protocol"] == "UDP")
            if is_alike and other["protocol_port"] == doc["protocol_port"]:
                raise Fault(
                    409,
                    "Another Listener on this Load Balancer is already using protocol "
                    f"{other['protocol']} and protocol_port {doc['protocol_port']}",
                )

    def on_write(self, call: Call, doc: Doc, given: Doc) -> None:
        if doc["protocol"] != "TERMINATED_HTTPS" and _has_certificates(doc):
            raise invalid(
                f"Certificate container references are not allowed on {doc['protocol']} "
                "protocol listeners."
            )
        doc["allowed_cidrs"] = doc["allowed_cidrs"] or None
        vip = call.store.require(tables.BALANCERS, doc["_balancer"])["vip_address"]
        for cidr in doc["allowed_cidrs"] or ():
            if (":" in cidr) != (":" in vip):
                raise invalid(f"CIDR {cidr} IP version incompatible with all VIPs {[vip]}.")
        if pool_id := given.get("default_pool_id"):
            pool = call.store.get(tables.POOLS, pool_id)
            if pool is None or pool["_balancer"] != doc["_balancer"]:
                raise Fault(404, f"Pool {pool_id} not found.")
            check_protocols(doc, pool)

    def on_gone(self, world: World, doc: Doc) -> None:
        for policy in world.store.find(tables.POLICIES, "listener_id", doc["id"]):
            world.store.delete(tables.POLICIES, policy["id"])
            for rule in world.store.find(tables.RULES, "_policy", policy["id"]):
                world.store.delete(tables.RULES, rule["id"])

    def extras(self, call: Call, doc: Doc) -> Doc:
        policies = call.store.find(tables.POLICIES, "listener_id", doc["id"])
        return {"loadbalancers": [{"id": doc["_balancer"]}], "l7policies": references(policies)}


LISTENERS_API = Listeners()


def check_protocols(listener: Doc, pool: Doc) -> None:
    if pool["protocol"] not in _POOL_PROTOCOLS[listener["protocol"]]:
        raise invalid(
            f"The pool protocol '{pool['protocol']}' is invalid while the listener protocol is "
            f"'{listener['protocol']}'."
        )


def _has_certificates(listener: Doc) -> bool:
    return bool(listener["default_tls_container_ref"] or listener["sni_container_refs"])
