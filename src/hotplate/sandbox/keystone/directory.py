"""Users, projects, and the roles that the one has in the other."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.keystone.service import (
    CREDENTIALS,
    PROJECTS,
    ROLES,
    SERVICE,
    TRUSTS,
    USERS,
    allow,
    collection,
    found,
    view,
)
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Account, Answer, Call, Fault
from hotplate.sandbox.world import PASSWORD, World

_NEW = {"name": checks.text(least=1), "domain_id": checks.one_of("default")}


def add_account(world: World, name: str, *, admin: bool = False) -> Account:
    """Make a user, and a project of the same name."""
    project, user = _add_project(world, name), _add_user(world, name, PASSWORD)
    world.store.put(USERS, user | {"_roles": {project["id"]: ["admin" if admin else "member"]}})
    return Account(project["id"], user["id"], admin)


def account_named(world: World, name: str) -> Account:
    """Return what `add_account` made. The ids of what has been deleted since are empty."""
    project, user = (world.store.first(table, "name", name) or {} for table in (PROJECTS, USERS))
    return Account(project.get("id", ""), user.get("id", ""), name == "admin")


def _add_project(world: World, name: str) -> Doc:
    fields = {"description": "", "parent_id": "default", "tags": [], "is_domain": False}
    return world.store.put(PROJECTS, _entry(world, PROJECTS, name) | fields)


def _add_user(world: World, name: str, password: str) -> Doc:
    user: Doc = _entry(world, USERS, name) | {"password_expires_at": None, "_roles": {}}
    return world.store.put(USERS, user | {"_password": password, "_key": world.new_hex()})


def _entry(world: World, table: Table, name: str) -> Doc:
    if world.store.has(table, "name", name):
        raise Fault(409, f"Conflict occurred attempting to store {table.kind}: Duplicate entry.")
    common = {"domain_id": "default", "enabled": True, "options": {}}
    return {"id": world.new_hex(), "name": name, **common}


@SERVICE.route("POST", "/v3/projects")
def _create_project(call: Call) -> Answer:
    allow(call, "create_project")
    name = checks.body(call, "project", _NEW, "name")["name"]
    return 201, {"project": view(call, PROJECTS, _add_project(call.world, name))}


@SERVICE.route("DELETE", "/v3/projects/*")
def _delete_project(call: Call, id_: str) -> Answer:
    allow(call, "delete_project")
    call.store.delete(PROJECTS, found(call, PROJECTS, id_)["id"])
    for user in list(call.store.scan(USERS)):
        if user["_roles"].pop(id_, None) is not None:
            call.store.put(USERS, user)
    for table in (TRUSTS, CREDENTIALS):
        for doc in list(call.store.scan(table)):
            if doc["project_id"] == id_:
                call.store.delete(table, doc["id"])
    return 204, None


@SERVICE.route("POST", "/v3/users")
def _create_user(call: Call) -> Answer:
    allow(call, "create_user")
    given = checks.body(call, "user", _NEW | {"password": checks.text()}, "name", "password")
    return 201, {"user": view(call, USERS, _add_user(call.world, given["name"], given["password"]))}


@SERVICE.route("PATCH", "/v3/users/*")
def _update_user(call: Call, id_: str) -> Answer:
    allow(call, "update_user")
    user = found(call, USERS, id_) | checks.body(call, "user", {"enabled": checks.boolean})
    if not user["enabled"]:
        user["_key"] = call.world.new_hex()  # Which revokes all their tokens.
    return 200, {"user": view(call, USERS, call.store.put(USERS, user))}


@SERVICE.route("DELETE", "/v3/users/*")
def _delete_user(call: Call, id_: str) -> Answer:
    allow(call, "delete_user")
    call.store.delete(USERS, found(call, USERS, id_)["id"])
    for table in (TRUSTS, CREDENTIALS):
        for field in table.indexed:
            for doc in call.store.find(table, field, id_):
                call.store.delete(table, doc["id"])
    return 204, None


@SERVICE.route("GET", "/v3/roles")
def _list_roles(call: Call) -> Answer:
    allow(call, "list_roles")
    roles = [{"id": name, "name": name} for name in ROLES if call.param("name") in (None, name)]
    return collection(call, "roles", roles)


@SERVICE.route("PUT", "/v3/projects/*/users/*/roles/*")
@SERVICE.route("DELETE", "/v3/projects/*/users/*/roles/*")
def _assign_role(call: Call, project_id: str, user_id: str, role: str) -> Answer:
    grants = call.method == "PUT"
    allow(call, "create_grant" if grants else "revoke_grant")
    project, user = found(call, PROJECTS, project_id), found(call, USERS, user_id)
    held = set(user["_roles"].get(project["id"], ()))
    if role not in (ROLES if grants else held):
        raise Fault(404, f"Could not find role: {role}.")
    user["_roles"][project_id] = sorted(held | {role} if grants else held - {role})
    call.store.put(USERS, user)
    return 204, None


@SERVICE.route("GET", "/v3/auth/projects")
def _own_projects(call: Call) -> Answer:
    roles = call.store.require(USERS, call.account.user_id)["_roles"]
    projects = [call.store.require(PROJECTS, id_) for id_ in roles if roles[id_]]
    return collection(call, "projects", [view(call, PROJECTS, doc) for doc in projects])


def _serve(table: Table) -> None:
    @SERVICE.route("GET", f"/v3/{table.kind}s")
    def list_all(call: Call) -> Answer:
        allow(call, f"list_{table.kind}s")
        docs = [doc for doc in call.store.scan(table) if call.param("name") in (None, doc["name"])]
        return collection(call, f"{table.kind}s", [view(call, table, doc) for doc in docs])

    @SERVICE.route("GET", f"/v3/{table.kind}s/*")
    def show(call: Call, id_: str) -> Answer:
        allow(call, f"get_{table.kind}", id_ in (call.account.user_id, call.account.project_id))
        return 200, {table.kind: view(call, table, found(call, table, id_))}


_serve(USERS)
_serve(PROJECTS)
