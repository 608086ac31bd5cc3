"""Domains, and the projects, users, groups and roles in them."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.keystone import assignments
from hotplate.sandbox.keystone.collection import FLAG, NAME, SHORT_NAME, TEXT, Checks, Collection
from hotplate.sandbox.keystone.service import (
    CREDENTIALS,
    DOMAINS,
    GRANTS,
    GROUPS,
    IMPLIED,
    MEMBERSHIPS,
    PROJECTS,
    ROLES,
    TRUSTS,
    USERS,
)
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Account, Call, Fault
from hotplate.sandbox.world import PASSWORD, World

_ID = checks.optional(checks.text(64, least=1))


def _delete_all(world: World, table: Table, field: str, value: str) -> None:
    for doc in list(world.store.scan(table)):
        if doc[field] == value:
            world.store.delete(table, doc["id"])


class _Domains(Collection):
    table = DOMAINS
    fields: ClassVar[Checks] = {"name": SHORT_NAME, "description": TEXT, "enabled": FLAG}
    defaults: ClassVar[Doc] = {"description": "", "enabled": True, "tags": [], "options": {}}

    def before_delete(self, world: World, doc: Doc) -> None:
        if doc["enabled"]:
            raise Fault(403, "Cannot delete a domain that is enabled, please disable it first.")
        for api in (USERS_API, GROUPS_API, ROLES_API, PROJECTS_API):
            for inner in list(world.store.scan(api.table, newest_first=True)):
                if inner["domain_id"] == doc["id"]:
                    api.remove(world, inner)
        _delete_all(world, GRANTS, "target_id", doc["id"])


class _Projects(Collection):
    table = PROJECTS
    fields: ClassVar[Checks] = {
        **_Domains.fields,
        **dict.fromkeys(("domain_id", "parent_id"), _ID),
        "tags": checks.list_of(checks.text(least=1, pattern="[^,/]*"), most=80, unique=True),
    }
    defaults: ClassVar[Doc] = {**_Domains.defaults, "domain_id": "default", "is_domain": False}
    fixed = (*Collection.fixed, "parent_id")
    filters = (*Collection.filters, "parent_id")

    def check(self, world: World, doc: Doc) -> None:
        doc["parent_id"] = doc.get("parent_id") or doc["domain_id"]
        if doc["parent_id"] != doc["domain_id"]:
            parent = world.store.get(PROJECTS, doc["parent_id"])
            if parent is None:
                raise Fault(404, f"Could not find project: {doc['parent_id']}.")
            if parent["domain_id"] != doc["domain_id"]:
                raise Fault(400, "Cannot create project: its parent is in a different domain.")
            if doc["enabled"] and not parent["enabled"]:
                raise Fault(400, "Cannot have an enabled project under a disabled one.")
        children = [] if doc["enabled"] else world.store.find(PROJECTS, "parent_id", doc["id"])
        if any(child["enabled"] for child in children):
            raise Fault(
                403, f"Cannot disable project {doc['id']}: its subtree contains enabled projects."
            )

    def before_delete(self, world: World, doc: Doc) -> None:
        if world.store.has(PROJECTS, "parent_id", doc["id"]):
            raise Fault(403, f"Cannot delete the project {doc['id']} since it is not a leaf.")
        _delete_all(world, GRANTS, "target_id", doc["id"])
        for table in (TRUSTS, CREDENTIALS):
            _delete_all(world, table, "project_id", doc["id"])


class _Users(Collection):
    table = USERS
    fields: ClassVar[Checks] = {
        "name": NAME,
        "enabled": FLAG,
        **dict.fromkeys(("description", "password"), TEXT),
        **dict.fromkeys(("domain_id", "default_project_id"), _ID),
    }
    defaults: ClassVar[Doc] = {
        "domain_id": "default",
        "enabled": True,
        "options": {},
        "password_expires_at": None,
        "_password": None,
    }

    def check(self, world: World, doc: Doc) -> None:
        if "password" in doc or not doc["enabled"] or "_key" not in doc:
            doc["_key"] = world.new_hex()  # A new one revokes all their tokens.
        doc["_password"] = doc.pop("password", doc["_password"])
        if doc.get("default_project_id") is None:
            doc.pop("default_project_id", None)

    def before_delete(self, world: World, doc: Doc) -> None:
        _delete_all(world, GRANTS, "actor_id", doc["id"])
        _delete_all(world, MEMBERSHIPS, "user_id", doc["id"])
        for table in (TRUSTS, CREDENTIALS):
            for field in table.indexed:
                _delete_all(world, table, field, doc["id"])


class _Groups(Collection):
    table = GROUPS
    fields: ClassVar[Checks] = {"name": SHORT_NAME, "description": TEXT, "domain_id": _ID}
    defaults: ClassVar[Doc] = {"description": "", "domain_id": "default"}

    def before_delete(self, world: World, doc: Doc) -> None:
        _delete_all(world, GRANTS, "actor_id", doc["id"])
        _delete_all(world, MEMBERSHIPS, "group_id", doc["id"])


class _Roles(Collection):
    table = ROLES
    fields: ClassVar[Checks] = {"name": NAME, "description": TEXT, "domain_id": _ID}
    defaults: ClassVar[Doc] = {"description": None, "domain_id": None, "options": {}}

    def is_listed(self, call: Call, doc: Doc) -> bool:
        return super().is_listed(call, doc) and doc["domain_id"] == call.param("domain_id")

    def before_delete(self, world: World, doc: Doc) -> None:
        if doc["options"].get("immutable"):
            raise Fault(403, f"Unable to delete immutable role resource: {doc['id']}.")
        _delete_all(world, GRANTS, "role_id", doc["id"])


DOMAINS_API, PROJECTS_API, USERS_API = _Domains(), _Projects(), _Users()
GROUPS_API, ROLES_API = _Groups(), _Roles()
for _api in (DOMAINS_API, PROJECTS_API, USERS_API, GROUPS_API, ROLES_API):
    _api.serve_and_invent()


def bootstrap(world: World) -> None:
    DOMAINS_API.add(world, id="default", name="Default", description="The default domain")
    for name in IMPLIED:
        ROLES_API.add(world, id=name, name=name, options={"immutable": True})


def add_account(world: World, name: str, *, admin: bool = False) -> Account:
    """Make a user, and a project of the same name."""
    project = PROJECTS_API.add(world, name=name)
    user = USERS_API.add(world, name=name, password=PASSWORD)
    role = "admin" if admin else "member"
    world.store.put(GRANTS, assignments.grant("project", project["id"], "user", user["id"], role))
    return Account(project["id"], user["id"], admin)


def account_named(world: World, name: str) -> Account:
    """Return what `add_account` made. The ids of what has been deleted since are empty."""
    project, user = (api.named(world, name, "default") or {} for api in (PROJECTS_API, USERS_API))
    return Account(project.get("id", ""), user.get("id", ""), name == "admin")
