"""RBAC policies. Each shared object keeps a summary of its own, as `_grants`."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import REQUIRED, Collection, Field, forbidden, invalid
from hotplate.sandbox.neutron.networks import NETWORKS_API, spread_to_subnets
from hotplate.sandbox.neutron.qos import POLICIES_API
from hotplate.sandbox.neutron.security_groups import GROUPS_API
from hotplate.sandbox.neutron.subnet_pools import POOLS_API, SCOPES_API
from hotplate.sandbox.neutron.tables import (
    NETWORKS,
    PORTS,
    RBAC_POLICIES,
    ROUTERS,
    SUBNET_POOLS,
    SUBNETS,
)
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault

_EXTERNAL = "access_as_external"
# For each kind of object: its collection, and where to look for those that use it.
_KINDS = {
    "network": (NETWORKS_API, [(PORTS, "network_id")]),
    "qos_policy": (POLICIES_API, [(NETWORKS, "qos_policy_id"), (PORTS, "qos_policy_id")]),
    "security_group": (GROUPS_API, [(PORTS, "security_groups")]),
    "address_scope": (SCOPES_API, [(SUBNET_POOLS, "address_scope_id")]),
    "subnetpool": (POOLS_API, [(SUBNETS, "subnetpool_id")]),
}


class RbacPolicies(Collection):
    table = RBAC_POLICIES
    path = "rbac-policies"
    missing = ("RbacPolicyNotFound", "RBAC policy with ID {} not found")
    standard = False
    taggable = False
    fields: ClassVar = {
        "object_type": Field(checks.one_of(*_KINDS), REQUIRED, put=False),
        "object_id": Field(checks.uuid, REQUIRED, put=False),
        "action": Field(checks.one_of("access_as_shared", _EXTERNAL), REQUIRED, put=False),
        "target_tenant": Field(checks.text(), REQUIRED),
    }

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        if doc["action"] == _EXTERNAL and doc["object_type"] != "network":
            message = f"Invalid action '{_EXTERNAL}' for object type '{doc['object_type']}'."
            raise Fault(400, message, "InvalidActionForType")
        _change_grants(call, doc, None, doc["target_tenant"])

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        _change_grants(call, doc, old["target_tenant"], doc["target_tenant"])

    def on_delete(self, call: Call, doc: Doc) -> None:
        _change_grants(call, doc, doc["target_tenant"], None)


RbacPolicies()


def _change_grants(call: Call, policy: Doc, going: str | None, coming: str | None) -> None:
    api, action = _KINDS[policy["object_type"]][0], policy["action"]
    if coming == "*" and not call.account.admin:
        raise forbidden("create_rbac_policy", "create_rbac_policy:target_tenant")
    if coming not in (None, "*") and not checks.is_uuid(coming):
        raise invalid(f"'{coming}' is not a valid target project ID; expected a UUID or '*'")
    doc = api.find(call, policy["object_id"])
    if doc is None or not call.owns(doc):
        raise invalid(f"{policy['object_id']} could not be found, or is another project's")
    # Neutron keeps these two flags as grants to all.
    is_open = doc.get("router:external" if action == _EXTERNAL else "shared")
    grants = doc.setdefault("_grants", {})
    targets = [one for one in grants.get(action) or ["*"] * bool(is_open) if one != going]
    if coming in targets:
        raise Fault(409, "An RBAC policy already exists with those values.", "DuplicateRbacPolicy")
    targets = grants[action] = [*targets, coming] if coming else targets
    losing = _users(call, policy) - {doc["project_id"], *targets}
    if "*" not in targets and (going in losing or (going == "*" and losing)):
        raise Fault(
            409,
            f"RBAC policy on object {doc['id']} cannot be removed because other objects depend "
            "on it.",
            "RbacPolicyInUse",
        )
    if action == _EXTERNAL:
        doc["router:external"] = bool(targets)
    call.store.put(api.table, doc | {"_audience": api.audience(call, doc)})
    if api is NETWORKS_API:
        spread_to_subnets(call, doc)


def _users(call: Call, policy: Doc) -> set[str]:
    """Return the projects that make use of what the policy grants."""
    places = _KINDS[policy["object_type"]][1]
    users = [x for table, key in places for x in call.store.find(table, key, policy["object_id"])]
    if policy["action"] == _EXTERNAL:
        users = call.store.find(ROUTERS, "id", *(port["device_id"] for port in users))
    return {user["project_id"] for user in users} - {""}
