"""QoS policies, without rules: enough for networks, ports and floating IPs to name them."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import NAME, Collection, Field
from hotplate.sandbox.neutron.tables import FLOATING_IPS, NETWORKS, PORTS, QOS_POLICIES
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault


class Policies(Collection):
    table = QOS_POLICIES
    path = "qos/policies"
    missing = ("QosPolicyNotFound", "QoS policy {} could not be found.")
    admin_only = True
    fields: ClassVar = {"name": NAME, "shared": Field(checks.boolean, False)}
    computed = ("rules", "is_default")

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {"rules": [], "is_default": False}

    def on_delete(self, call: Call, doc: Doc) -> None:
        for table in (NETWORKS, PORTS, FLOATING_IPS):
            if user := call.store.first(table, "qos_policy_id", doc["id"]):
                message = f"QoS Policy {doc['id']} is used by {table.kind} {user['id']}."
                raise Fault(409, message, "QosPolicyInUse")


_POLICIES_API = Policies()


def check_policy(call: Call, given: Doc) -> None:
    if given.get("qos_policy_id"):
        _POLICIES_API.require(call, given["qos_policy_id"])
