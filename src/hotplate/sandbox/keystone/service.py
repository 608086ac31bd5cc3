"""What Keystone's routes share."""

from __future__ import annotations

from hotplate.sandbox.store import Doc, Table, public
from hotplate.sandbox.web import Answer, Call, Fault, Service, keystone_error

SERVICE = Service("/identity", keystone_error)
DOMAINS = Table("domain", ("_folded_name",), everywhere=True)
USERS = Table("user", ("_folded_name",), everywhere=True)
GROUPS = Table("group", ("_folded_name",), everywhere=True)
PROJECTS = Table("project", ("_folded_name", "parent_id"), everywhere=True)
ROLES = Table("role", ("_folded_name",), everywhere=True)
GRANTS = Table("role assignment", ("actor_id",), everywhere=True)
MEMBERSHIPS = Table("group membership", ("user_id",), everywhere=True)
CREDENTIALS = Table("application_credential", ("user_id",), everywhere=True)
TRUSTS = Table("trust", ("trustor_user_id", "trustee_user_id"), everywhere=True)
REVOCATIONS = Table("revocation", everywhere=True)

IMPLIED = {
    "reader": ["reader"],
    "member": ["reader", "member"],
    "manager": ["reader", "member", "manager"],
    "admin": ["reader", "member", "manager", "admin"],
    "service": ["service"],
}
"""Each standard role, whose id is its name, with those that it implies."""


def unauthorized() -> Fault:
    return Fault(401, "The request you have made requires authentication.")


def forbidden(action: str) -> Fault:
    return Fault(403, f"You are not authorized to perform the requested action: {action}.")


def allow(call: Call, action: str, own: bool = False) -> None:
    if not (own or call.account.admin):
        raise forbidden(f"identity:{action}")


def found(call: Call, table: Table, id_: str) -> Doc:
    doc = call.store.get(table, id_)
    if doc is None:
        raise Fault(404, f"Could not find {table.kind}: {id_}.")
    return doc


def view(call: Call, table: Table, doc: Doc) -> Doc:
    return public(doc) | {"links": {"self": f"{call.origin}/identity/v3/{table.kind}s/{doc['id']}"}}


def collection(call: Call, key: str, docs: list[Doc]) -> Answer:
    return 200, {
        key: docs,
        "links": {"next": None, "self": call.origin + call.path, "previous": None},
    }
