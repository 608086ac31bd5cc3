"""Application credentials and trusts, by which users hand over some of their roles."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.keystone.service import (
    CREDENTIALS,
    ROLES,
    SERVICE,
    TRUSTS,
    USERS,
    allow,
    collection,
    forbidden,
    found,
)
from hotplate.sandbox.keystone.tokens import callers_grant
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault

_ROLES = checks.list_of(checks.map_of(checks.one_of("id", "name"), checks.text()), least=1)
_RULE_FIELDS = ("service", "method", "path")
_RULE = checks.record(dict.fromkeys(_RULE_FIELDS, checks.text()), *_RULE_FIELDS)


def _allow_only(call: Call, user_id: str, what: str) -> None:
    if callers_grant(call).delegation:
        raise forbidden(f"Delegated tokens cannot manage {what}")
    if user_id != call.account.user_id:
        raise Fault(403, f"You are not authorized to manage another user's {what}.")


def _handed_over(call: Call, asked: list[Doc] | None) -> list[Doc]:
    held = [call.store.require(ROLES, id_) for id_ in callers_grant(call).roles]
    known = {role[key]: role for role in held for key in ("id", "name")}
    for name in (names := [name for role in asked or () for name in role.values()]):
        if name not in known:
            raise Fault(404, f"Could not find role: {name}.")
    roles = [known[name] for name in names] or held
    return [{"id": role["id"], "name": role["name"]} for role in roles]


@SERVICE.route("POST", "/v3/users/*/application_credentials")
def _create_credential(call: Call, user_id: str) -> Answer:
    _allow_only(call, user_id, "application credentials")
    fields = dict.fromkeys(("name", "secret", "description"), checks.text())
    fields |= {"roles": _ROLES, "access_rules": checks.list_of(_RULE, least=1)}
    made: Doc = {"id": call.world.new_hex(), "secret": call.world.new_hex(), "user_id": user_id}
    made |= checks.body(call, CREDENTIALS.kind, fields, "name")
    made |= {"project_id": call.account.project_id, "roles": _handed_over(call, made.get("roles"))}
    return 201, {CREDENTIALS.kind: call.store.put(CREDENTIALS, made)}


@SERVICE.route("DELETE", "/v3/users/*/application_credentials/*")
def _delete_credential(call: Call, user_id: str, id_: str) -> Answer:
    _allow_only(call, found(call, CREDENTIALS, id_)["user_id"], "application credentials")
    call.store.delete(CREDENTIALS, id_)
    return 204, None


@SERVICE.route("POST", "/v3/OS-TRUST/trusts")
def _create_trust(call: Call) -> Answer:
    fields = {
        **dict.fromkeys(("trustor_user_id", "trustee_user_id"), checks.text()),
        "project_id": checks.one_of(call.account.project_id),
        "impersonation": checks.one_of(True),
        "roles": _ROLES,
    }
    # Keystone keeps whatever else it is given.
    envelope = checks.record({"trust": checks.record(fields, *fields, extra=True)}, "trust")
    trust = checks.checked(envelope, call.json())["trust"]
    for limit in ("expires_at", "remaining_uses", "allow_redelegation"):
        if trust.get(limit):
            raise Fault(400, f"The sandbox does not simulate a trust's {limit}.")
    _allow_only(call, trust["trustor_user_id"], "trusts")
    found(call, USERS, trust["trustee_user_id"])
    trust |= {"id": call.world.new_hex(), "roles": _handed_over(call, trust["roles"])}
    return 201, {"trust": call.store.put(TRUSTS, trust)}


@SERVICE.route("GET", "/v3/OS-TRUST/trusts")
def _list_trusts(call: Call) -> Answer:
    wanted = {field: user_id for field in TRUSTS.indexed if (user_id := call.param(field))}
    allow(call, "list_trusts", set(wanted.values()) == {call.account.user_id})
    trusts = [trust for trust in call.store.scan(TRUSTS) if wanted.items() <= trust.items()]
    return collection(call, "trusts", trusts)


@SERVICE.route("GET", "/v3/OS-TRUST/trusts/*")
def _show_trust(call: Call, id_: str) -> Answer:
    trust = found(call, TRUSTS, id_)
    allow(call, "get_trust", call.account.user_id in (trust[field] for field in TRUSTS.indexed))
    return 200, {"trust": trust}


@SERVICE.route("DELETE", "/v3/OS-TRUST/trusts/*")
def _delete_trust(call: Call, id_: str) -> Answer:
    trust = found(call, TRUSTS, id_)
    if callers_grant(call).through(CREDENTIALS):
        raise forbidden("Delegated tokens cannot manage trusts")
    allow(call, "delete_trust", trust["trustor_user_id"] == call.account.user_id)
    call.store.delete(TRUSTS, id_)
    return 204, None
