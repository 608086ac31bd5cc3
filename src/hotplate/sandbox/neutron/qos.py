"""QoS policies and their rules, which shape no traffic."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import NAME, REQUIRED, Collection, Field
from hotplate.sandbox.neutron.members import Members
from hotplate.sandbox.neutron.tables import FLOATING_IPS, NETWORKS, PORTS, QOS_POLICIES, QOS_RULES
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Call, Fault

_RATE = Field(checks.integer(), REQUIRED)
_DIRECTION = Field(checks.one_of("egress", "ingress"), "egress")
_RULE_FIELDS = {
    "bandwidth_limit": {
        "max_kbps": _RATE,
        "max_burst_kbps": Field(checks.integer(), 0),
        "direction": _DIRECTION,
    },
    "dscp_marking": {"dscp_mark": Field(checks.one_of(0, *range(8, 42, 2), 46, 48, 56), REQUIRED)},
    "minimum_bandwidth": {"min_kbps": _RATE, "direction": _DIRECTION},
    "minimum_packet_rate": {
        "min_kpps": _RATE,
        "direction": Field(checks.one_of("any", "egress", "ingress"), "egress"),
    },
}


class Policies(Collection):
    table = QOS_POLICIES
    path = "qos/policies"
    missing = ("QosPolicyNotFound", "QoS policy {} could not be found.")
    admin_only = True
    fields: ClassVar = {"name": NAME, "shared": Field(checks.boolean, False)}
    computed = ("rules", "is_default")

    def extras(self, call: Call, doc: Doc) -> Doc:
        rules = [
            public(rule) | {"qos_policy_id": doc["id"], "type": rule["_type"]}
            for rule in call.store.find(QOS_RULES, "_parent", doc["id"])
        ]
        return {"rules": rules, "is_default": False}

    def on_delete(self, call: Call, doc: Doc) -> None:
        for table in (NETWORKS, PORTS, FLOATING_IPS):
            if user := call.store.first(table, "qos_policy_id", doc["id"]):
                message = f"QoS Policy {doc['id']} is used by {table.kind} {user['id']}."
                raise Fault(409, message, "QosPolicyInUse")
        for rule in call.store.find(QOS_RULES, "_parent", doc["id"]):
            call.store.delete(QOS_RULES, rule["id"])


POLICIES_API = Policies()


class Rules(Members):
    table = QOS_RULES
    missing = ("QosRuleNotFound", "QoS rule {} could not be found.")

    def settle(self, call: Call, parent: Doc, doc: Doc) -> None:
        doc["_type"] = self.singular.removesuffix("_rule")
        for other in call.store.find(QOS_RULES, "_parent", parent["id"]):
            if other["id"] != doc["id"]:
                _refuse_conflict(doc, other)


for _type, _fields in _RULE_FIELDS.items():
    Rules(POLICIES_API, f"{_type}_rule", _fields)


def _refuse_conflict(rule: Doc, other: Doc) -> None:
    directions = {rule.get("direction"), other.get("direction")}
    if rule["_type"] == other["_type"] and len(directions) == 1:
        raise Fault(
            409,
            f"Rule {rule['_type']} conflicts with rule {other['id']} which already exists in "
            f"QoS Policy {rule['_parent']}.",
            "QoSRulesConflict",
        )
    both = rule | other
    is_capped = len(directions) == 1 and both.get("min_kbps", 0) > both.get("max_kbps", 2**31)
    if is_capped or (rule["_type"] == other["_type"] and "any" in directions):
        raise Fault(
            409,
            f"Unable to add the rule to the policy {rule['_parent']} as the existing rule of type "
            f"{other['_type']} has a value that conflicts with it.",
            "QoSRuleParameterConflict",
        )


def check_policy(call: Call, given: Doc) -> None:
    if given.get("qos_policy_id"):
        POLICIES_API.require(call, given["qos_policy_id"])
