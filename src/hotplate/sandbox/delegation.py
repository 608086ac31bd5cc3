"""Keystone's application credentials and trusts. Both hand over all of a user's roles."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.keystone import CREDENTIALS, SERVICE, TRUSTS, USERS
from hotplate.sandbox.store import Table
from hotplate.sandbox.web import Answer, Call, Fault

__all__ = ["SERVICE"]

_ROLES = checks.list_of(checks.map_of(checks.one_of("id", "name"), checks.text()), least=1)


def _allow(call: Call, user_id: str, what: str) -> None:
    if call.account.delegated:
        raise Fault(403, f"Delegated tokens cannot manage {what}.")
    if user_id != call.account.user_id:
        raise Fault(403, f"You are not authorized to manage another user's {what}.")


def _delete(call: Call, table: Table, id_: str, owner: str) -> Answer:
    doc = call.store.get(table, id_)
    if doc is None:
        raise Fault(404, f"Could not find {table.kind}: {id_}.")
    _allow(call, doc[owner], f"{table.kind}s")
    call.store.delete(table, id_)
    return 204, None


@SERVICE.route("POST", "/v3/users/*/application_credentials")
def _create_credential(call: Call, user_id: str) -> Answer:
    _allow(call, user_id, "application credentials")
    fields = dict.fromkeys(("name", "secret", "description"), checks.text()) | {"roles": _ROLES}
    made = {"id": call.world.new_hex(), "secret": call.world.new_hex(), "user_id": user_id}
    made |= checks.body(call, CREDENTIALS.kind, fields, "name")
    made["project_id"] = call.account.project_id
    return 201, {CREDENTIALS.kind: call.store.put(CREDENTIALS, made)}


@SERVICE.route("DELETE", "/v3/users/*/application_credentials/*")
def _delete_credential(call: Call, user_id: str, id_: str) -> Answer:
    return _delete(call, CREDENTIALS, id_, "user_id")


@SERVICE.route("POST", "/v3/OS-TRUST/trusts")
def _create_trust(call: Call) -> Answer:
    fields = {
        **dict.fromkeys(("trustor_user_id", "trustee_user_id"), checks.text()),
        "project_id": checks.one_of(call.account.project_id),
        "impersonation": checks.one_of(True),
        "roles": _ROLES,
    }
    trust = checks.body(call, "trust", fields, *fields)
    _allow(call, trust["trustor_user_id"], "trusts")
    if call.store.get(USERS, trust["trustee_user_id"]) is None:
        raise Fault(404, f"Could not find user: {trust['trustee_user_id']}.")
    return 201, {"trust": call.store.put(TRUSTS, trust | {"id": call.world.new_hex()})}


@SERVICE.route("DELETE", "/v3/OS-TRUST/trusts/*")
def _delete_trust(call: Call, id_: str) -> Answer:
    return _delete(call, TRUSTS, id_, "trustor_user_id")
