"""Who is in which group, and who has which role where."""

from __future__ import annotations

from hotplate.sandbox.keystone.service import (
    DOMAINS,
    GRANTS,
    GROUPS,
    MEMBERSHIPS,
    PROJECTS,
    ROLES,
    SERVICE,
    USERS,
    allow,
    collection,
    found,
    view,
)
from hotplate.sandbox.store import Doc, Store
from hotplate.sandbox.web import Answer, Call, Fault

_TARGETS = {"projects": PROJECTS, "domains": DOMAINS}
_ACTORS = {"users": USERS, "groups": GROUPS}


def grant(target: str, target_id: str, actor: str, actor_id: str, role_id: str) -> Doc:
    ids = {"target_id": target_id, "actor_id": actor_id, "role_id": role_id}
    return {"id": "/".join(ids.values()), "target": target, "actor": actor, **ids}


def grants_of(store: Store, user_id: str) -> list[Doc]:
    """Return the user's own, and those of their groups."""
    groups = [one["group_id"] for one in store.find(MEMBERSHIPS, "user_id", user_id)]
    return store.find(GRANTS, "actor_id", user_id, *groups)


@SERVICE.route("PUT", "/v3/*/*/*/*/roles/*")
@SERVICE.route("DELETE", "/v3/*/*/*/*/roles/*")
def _assign(
    call: Call, targets: str, target_id: str, actors: str, actor_id: str, role_id: str
) -> Answer:
    if targets not in _TARGETS or actors not in _ACTORS:
        raise Fault(404, "The resource could not be found.")
    allow(call, "create_grant" if call.method == "PUT" else "revoke_grant")
    target, role = found(call, _TARGETS[targets], target_id), found(call, ROLES, role_id)
    found(call, _ACTORS[actors], actor_id)
    doc = grant(targets[:-1], target_id, actors[:-1], actor_id, role_id)
    if call.method == "DELETE":
        call.store.delete(GRANTS, found(call, GRANTS, doc["id"])["id"])
    elif targets == "projects" and role["domain_id"] not in (None, target["domain_id"]):
        raise Fault(403, f"Project {target_id} must be in the same domain as the role {role_id}.")
    else:
        call.store.put(GRANTS, doc)
    return 204, None


@SERVICE.route("GET", "/v3/role_assignments")
def _list_assignments(call: Call) -> Answer:
    allow(call, "list_role_assignments")
    if "effective" in call.query:
        raise Fault(400, "The sandbox does not simulate a listing of effective roles.")
    asked = {key: call.param(key) for key in call.query if key.endswith(".id")}
    listed = []
    for one in call.store.scan(GRANTS):
        target, actor, role = one["target"], one["actor"], {"id": one["role_id"]}
        facts = {
            f"scope.{target}.id": one["target_id"],
            f"{actor}.id": one["actor_id"],
            "role.id": role["id"],
        }
        if asked.items() <= facts.items():
            if call.flag("include_names"):
                role["name"] = call.store.require(ROLES, role["id"])["name"]
            scope = {target: {"id": one["target_id"]}}
            listed.append({"scope": scope, actor: {"id": one["actor_id"]}, "role": role})
    return collection(call, "role_assignments", listed)


@SERVICE.route("PUT", "/v3/groups/*/users/*")
@SERVICE.route("DELETE", "/v3/groups/*/users/*")
def _join(call: Call, group_id: str, user_id: str) -> Answer:
    allow(call, "add_user_to_group" if call.method == "PUT" else "remove_user_from_group")
    id_ = f"{found(call, GROUPS, group_id)['id']}/{found(call, USERS, user_id)['id']}"
    if call.method == "PUT":
        call.store.put(MEMBERSHIPS, {"id": id_, "group_id": group_id, "user_id": user_id})
    else:
        call.store.delete(MEMBERSHIPS, found(call, MEMBERSHIPS, id_)["id"])
    return 204, None


@SERVICE.route("GET", "/v3/users/*/groups")
def _groups_of(call: Call, user_id: str) -> Answer:
    allow(call, "list_groups_for_user", user_id == call.account.user_id)
    joined = call.store.find(MEMBERSHIPS, "user_id", found(call, USERS, user_id)["id"])
    groups = [call.store.require(GROUPS, one["group_id"]) for one in joined]
    return collection(call, "groups", [view(call, GROUPS, doc) for doc in groups])


@SERVICE.route("GET", "/v3/auth/projects")
def _own_projects(call: Call) -> Answer:
    ids = [one["target_id"] for one in grants_of(call.store, call.account.user_id)]
    projects = call.store.find(PROJECTS, "id", *ids)
    return collection(call, "projects", [view(call, PROJECTS, doc) for doc in projects])
