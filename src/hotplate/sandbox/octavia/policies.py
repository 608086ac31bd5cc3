"""L7 policies and their rules."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.octavia import tables
from hotplate.sandbox.octavia.collection import ID, TEXT, Collection, references
from hotplate.sandbox.octavia.listeners import LISTENERS_API, check_protocols
from hotplate.sandbox.octavia.pools import POOLS_API
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault
from hotplate.sandbox.world import World

_TARGETS = {"REDIRECT_TO_POOL": "redirect_pool_id", "REDIRECT_TO_URL": "redirect_url"}
_LAST = 2**31 - 1


class Policies(Collection):
    table, path = tables.POLICIES, "l7policies"
    singular, title = "l7policy", "L7Policy"
    fixed: ClassVar = {"listener_id": checks.uuid}
    changeable: ClassVar = {
        "name": TEXT,
        "description": TEXT,
        "action": checks.one_of("REJECT", *_TARGETS),
        "redirect_pool_id": ID,
        "redirect_url": checks.optional(checks.text(pattern=r"https?://\S+")),
        "position": checks.integer(1),
    }
    required = ("listener_id", "action")
    defaults: ClassVar = {
        "name": "",
        "description": "",
        "redirect_pool_id": None,
        "redirect_url": None,
        "position": _LAST,
    }

    def balancer_of(self, call: Call, doc: Doc) -> str:
        return str(LISTENERS_API.require(call, doc["listener_id"])["_balancer"])

    def on_create(self, call: Call, doc: Doc) -> None:
        protocol = LISTENERS_API.require(call, doc["listener_id"])["protocol"]
        if protocol not in ("HTTP", "TERMINATED_HTTPS"):
            raise Fault(
                501,
                "Provider 'amphora' does not support a requested option: "
                f"{protocol} protocol listeners do not support L7 policies",
            )

    def on_write(self, call: Call, doc: Doc, given: Doc) -> None:
        if "action" not in given:
            doc["action"] = next((a for a, f in _TARGETS.items() if given.get(f)), doc["action"])
        for action, field in _TARGETS.items():
            if doc["action"] != action:
                doc[field] = None
            elif "action" in given and not given.get(field):
                raise Fault(400, f"Invalid L7 Policy arguments: {field} must not be None")
        if doc["redirect_pool_id"]:
            listener = LISTENERS_API.require(call, doc["listener_id"])
            check_protocols(listener, POOLS_API.require(call, doc["redirect_pool_id"]))
        order = [one for one in _in_order(call.world, doc) if one["id"] != doc["id"]]
        order.insert(doc["position"] - 1, doc)
        _renumber(call.world, order)

    def on_gone(self, world: World, doc: Doc) -> None:
        for rule in world.store.find(tables.RULES, "_policy", doc["id"]):
            world.store.delete(tables.RULES, rule["id"])
        _renumber(world, _in_order(world, doc))

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {"rules": references(call.store.find(tables.RULES, "_policy", doc["id"]))}


POLICIES_API = Policies()


class Rules(Collection):
    table, path = tables.RULES, "l7policies/*/rules"
    singular, title = "rule", "L7Rule"
    fixed: ClassVar = {}
    changeable: ClassVar = {
        "type": checks.one_of("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE"),
        "compare_type": checks.one_of("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO"),
        "key": TEXT,
        "value": checks.text(least=1, pattern=r"[^\r\n]*"),
        "invert": checks.optional(checks.boolean),
    }
    required = ("type", "compare_type", "value")
    defaults: ClassVar = {"key": None, "invert": False}
    parent = (POLICIES_API, "_policy")

    def on_write(self, call: Call, doc: Doc, given: Doc) -> None:
        if doc["type"] in ("HEADER", "COOKIE") and not doc["key"]:
            raise Fault(400, "Error parsing L7Rule: Invalid L7 Rule: L7 rule type requires a key")
        if doc["type"] == "FILE_TYPE" and doc["compare_type"] not in ("REGEX", "EQUAL_TO"):
            reason = "Invalid L7 Rule: invalid comparison type for rule type"
            raise Fault(400, f"Error parsing L7Rule: {reason}")


Rules()


def _in_order(world: World, policy: Doc) -> list[Doc]:
    found = world.store.find(tables.POLICIES, "listener_id", policy["listener_id"])
    return sorted(found, key=lambda one: one["position"])


def _renumber(world: World, policies: list[Doc]) -> None:
    for position, policy in enumerate(policies, 1):
        policy["position"] = position
        world.store.put(tables.POLICIES, policy)
