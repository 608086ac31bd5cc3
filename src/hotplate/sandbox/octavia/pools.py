"""Pools, with their members and health monitors."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.octavia import tables
from hotplate.sandbox.octavia.balancers import BALANCERS_API, require_subnet
from hotplate.sandbox.octavia.collection import (
    ID,
    PORT,
    TEXT,
    Collection,
    invalid,
    not_an_option,
    references,
)
from hotplate.sandbox.octavia.listeners import LISTENERS_API, check_protocols
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault
from hotplate.sandbox.world import World

_PERSISTENCE = checks.record(
    {"type": checks.one_of("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"), "cookie_name": TEXT}, "type"
)
_RETRIES = checks.integer(1, 10)
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")
_FOR_HTTP = {"http_method": "GET", "url_path": "/", "expected_codes": "200"}


class Pools(Collection):
    table, path = tables.POOLS, "pools"
    singular, title = "pool", "Pool"
    fixed: ClassVar = {
        "loadbalancer_id": ID,
        "listener_id": ID,
        "protocol": checks.one_of("HTTP", "HTTPS", "PROXY", "PROXYV2", "TCP", "UDP"),
    }
    changeable: ClassVar = {
        "name": TEXT,
        "description": TEXT,
        "lb_algorithm": checks.one_of(
            "ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"
        ),
        "session_persistence": checks.optional(_PERSISTENCE),
        "tls_enabled": checks.boolean,
    }
    required = ("protocol", "lb_algorithm")
    defaults: ClassVar = {
        "name": "",
        "description": "",
        "session_persistence": None,
        "tls_enabled": False,
    }

    def balancer_of(self, call: Call, doc: Doc) -> str:
        if "loadbalancer_id" in doc:
            return str(BALANCERS_API.require(call, doc.pop("loadbalancer_id"))["id"])
        if "listener_id" not in doc:
            raise invalid("Must provide at least one of: loadbalancer_id, listener_id")
        return str(LISTENERS_API.require(call, doc["listener_id"])["_balancer"])

    def on_create(self, call: Call, doc: Doc) -> None:
        if "listener_id" in doc:
            listener = LISTENERS_API.require(call, doc.pop("listener_id"))
            check_protocols(listener, doc)
            if listener["default_pool_id"]:
                raise Fault(409, "This listener already has a default pool")
            call.store.put(tables.LISTENERS, listener | {"default_pool_id": doc["id"]})

    def on_write(self, call: Call, doc: Doc, given: Doc) -> None:
        provider = call.store.require(tables.BALANCERS, doc["_balancer"])["provider"]
        if doc["lb_algorithm"] == "SOURCE_IP_PORT" and provider in ("amphora", "octavia"):
            raise Fault(
                501,
                f"Provider '{provider}' does not support a requested option: Amphora provider "
                "does not support SOURCE_IP_PORT algorithm.",
            )
        if persistence := given.get("session_persistence"):
            if (persistence["type"] == "APP_COOKIE") != bool(persistence.get("cookie_name")):
                raise invalid('Field "cookie_name" goes with the type "APP_COOKIE", and no other.')
            if doc["protocol"] == "UDP" and persistence["type"] != "SOURCE_IP":
                raise invalid("Cookies are not supported for UDP pools.")
            unset = ("cookie_name", "persistence_timeout", "persistence_granularity")
            doc["session_persistence"] = dict.fromkeys(unset) | persistence

    def on_delete(self, call: Call, doc: Doc) -> None:
        if policy := call.store.first(tables.POLICIES, "redirect_pool_id", doc["id"]):
            raise Fault(409, f"Pool {doc['id']} is in use by L7 policy {policy['id']}")

    def on_gone(self, world: World, doc: Doc) -> None:
        for table in (tables.MEMBERS, tables.MONITORS):
            for part in world.store.find(table, "_pool", doc["id"]):
                world.store.delete(table, part["id"])
        for listener in world.store.find(tables.LISTENERS, "default_pool_id", doc["id"]):
            world.store.put(tables.LISTENERS, listener | {"default_pool_id": None})

    def extras(self, call: Call, doc: Doc) -> Doc:
        listeners = call.store.find(tables.LISTENERS, "default_pool_id", doc["id"])
        policies = call.store.find(tables.POLICIES, "redirect_pool_id", doc["id"])
        monitor = call.store.first(tables.MONITORS, "_pool", doc["id"])
        return {
            "loadbalancers": [{"id": doc["_balancer"]}],
            "listeners": references(listeners + [{"id": one["listener_id"]} for one in policies]),
            "members": references(call.store.find(tables.MEMBERS, "_pool", doc["id"])),
            "healthmonitor_id": monitor and monitor["id"],
        }


POOLS_API = Pools()


class Members(Collection):
    table, path = tables.MEMBERS, "pools/*/members"
    singular, title = "member", "Member"
    fixed: ClassVar = {"address": checks.address, "protocol_port": PORT, "subnet_id": ID}
    changeable: ClassVar = {
        "name": TEXT,
        "weight": checks.optional(checks.integer(0, 256)),
        "backup": checks.boolean,
        "monitor_address": checks.optional(checks.address),
        "monitor_port": checks.optional(PORT),
    }
    required = ("address", "protocol_port")
    defaults: ClassVar = {
        "name": "",
        "weight": 1,
        "backup": False,
        "subnet_id": None,
        "monitor_address": None,
        "monitor_port": None,
    }
    parent = (POOLS_API, "_pool")

    def on_create(self, call: Call, doc: Doc) -> None:
        if doc["subnet_id"]:
            require_subnet(call, doc["subnet_id"])
        address, port = doc["address"], doc["protocol_port"]
        for other in call.store.find(self.table, "_pool", doc["_pool"]):
            if (other["address"], other["protocol_port"]) == (address, port):
                raise Fault(
                    409,
                    f"Another member on this pool is already using ip {address} on "
                    f"protocol_port {port}",
                )

    def extras(self, call: Call, doc: Doc) -> Doc:
        is_checked = call.store.has(tables.MONITORS, "_pool", doc["_pool"])
        return {} if is_checked or not doc["admin_state_up"] else {"operating_status": "NO_MONITOR"}


class Monitors(Collection):
    table, path = tables.MONITORS, "healthmonitors"
    singular, title = "healthmonitor", "Health Monitor"
    fixed: ClassVar = {
        "pool_id": checks.uuid,
        "type": checks.one_of("PING", "TCP", "HTTP", "HTTPS", "TLS-HELLO", "UDP-CONNECT"),
    }
    changeable: ClassVar = {
        "name": TEXT,
        "delay": checks.integer(),
        "timeout": checks.integer(),
        "max_retries": _RETRIES,
        "max_retries_down": checks.optional(_RETRIES),
        "http_method": checks.optional(checks.one_of(*_METHODS)),
        "url_path": checks.optional(checks.text(2048, pattern=r"/\S*")),
        "expected_codes": checks.optional(checks.text(pattern=r"\d{3}((\s*,\s*\d{3})*|-\d{3})")),
    }
    required = ("pool_id", "type", "delay", "timeout", "max_retries")
    defaults: ClassVar = {"name": "", "max_retries_down": 3, **dict.fromkeys(_FOR_HTTP)}
    parent = (POOLS_API, "_pool")

    def balancer_of(self, call: Call, doc: Doc) -> str:
        doc["_pool"] = doc.pop("pool_id")
        return super().balancer_of(call, doc)

    def on_create(self, call: Call, doc: Doc) -> None:
        is_udp = POOLS_API.require(call, doc["_pool"])["protocol"] == "UDP"
        if is_udp and doc["type"] not in ("UDP-CONNECT", "TCP", "HTTP"):
            raise invalid("The pool protocol is UDP, so only UDP-CONNECT/TCP/HTTP is supported.")
        if doc["type"] == "UDP-CONNECT" and not is_udp:
            raise invalid("The UDP-CONNECT type is only supported for pools of type UDP/SCTP.")
        if call.store.has(self.table, "_pool", doc["_pool"]):
            raise Fault(409, "This pool already has a health monitor")

    def on_write(self, call: Call, doc: Doc, given: Doc) -> None:
        for name, default in _FOR_HTTP.items():
            if doc["type"] in ("HTTP", "HTTPS"):
                doc[name] = doc[name] or default
            elif name in given:
                raise not_an_option(name, f"health monitors of type {doc['type']}")

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {"pools": [{"id": doc["_pool"]}]}


Members()
Monitors()
