"""Logging in and out, validating tokens, and the catalog."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from hotplate.sandbox.keystone.service import (
    CREDENTIALS,
    DOMAINS,
    PROJECTS,
    REVOCATIONS,
    ROLES,
    SERVICE,
    TRUSTS,
    USERS,
    allow,
    unauthorized,
)
from hotplate.sandbox.keystone.tokens import Grant, callers_grant, read_token
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import OTHER_REGION, REGION

_TOKEN_LIFE_S = 3600
_CATALOG = (
    ("identity", "keystone", "/identity/v3"),
    ("compute", "nova", "/compute/v2.1"),
    ("network", "neutron", "/network"),
    ("block-storage", "cinder", "/volume/v3"),
    ("volumev3", "cinderv3", "/volume/v3/{project_id}"),
    ("image", "glance", "/image"),
    ("load-balancer", "octavia", "/load-balancer"),
    ("alarming", "aodh", "/alarming"),
    ("object-store", "swift", "/object-store/v1/AUTH_{project_id}"),
    ("dns", "designate", "/dns"),
    ("key-manager", "barbican", "/key-manager"),
)


def _version(call: Call) -> Doc:
    return {
        "id": "v3.14",
        "status": "stable",
        "updated": "2020-04-07T00:00:00Z",
        "links": [{"rel": "self", "href": f"{call.origin}/identity/v3/"}],
        "media-types": [
            {"base": "application/json", "type": "application/vnd.openstack.identity-v3+json"}
        ],
    }


@SERVICE.route("GET", "", anonymous=True)
def _versions(call: Call) -> Answer:
    return 300, {"versions": {"values": [_version(call)]}}


@SERVICE.route("GET", "/v3", anonymous=True)
def _show_version(call: Call) -> Answer:
    return 200, {"version": _version(call)}


@SERVICE.route("POST", "/v3/auth/tokens", anonymous=True)
def _log_in(call: Call) -> Answer:
    try:
        auth = call.json()["auth"]
        method = auth["identity"]["methods"][0]
        grant = _identify(call, method, auth["identity"][method])
        if not grant.delegation:
            grant = _scoped(call, grant, auth.get("scope", "unscoped"))
    except (LookupError, TypeError, AttributeError) as error:
        raise Fault(400, f"Invalid input for field auth: {error}") from None
    if not grant.is_good:
        raise unauthorized()
    call.reply_headers["x-subject-token"] = grant.token()
    return 201, {"token": _describe(call, grant) | {"methods": [method]}}


def _identify(call: Call, method: str, proof: Doc) -> Grant:
    expires, audit_id = int(call.world.now) + _TOKEN_LIFE_S, call.world.new_hex()[:22]
    if method == "password":
        user = _named(call, USERS, proof["user"])
        if user["_password"] and proof["user"]["password"] == user["_password"]:
            return Grant(call.store, user, expires, audit_id)
    if method == "token" and (earlier := read_token(call.world, proof["id"])):
        return replace(earlier, audit_id=audit_id)  # It lasts no longer than that one.
    if method == "application_credential":
        credential = call.store.get(CREDENTIALS, str(proof["id"]))
        if credential and credential["secret"] == proof["secret"]:
            user = call.store.require(USERS, credential["user_id"])
            return Grant(call.store, user, expires, audit_id, (CREDENTIALS, credential))
    raise unauthorized()


def _scoped(call: Call, grant: Grant, asked: Any) -> Grant:
    if asked == "unscoped":
        return replace(grant, scope=None)
    if "OS-TRUST:trust" not in asked:
        return replace(grant, scope=(PROJECTS, _named(call, PROJECTS, asked.get("project"))))
    trust = _named(call, TRUSTS, asked["OS-TRUST:trust"])
    trustor = call.store.require(USERS, trust["trustor_user_id"])
    trusted = replace(grant, user=trustor, scope=(TRUSTS, trust))
    if trust["trustee_user_id"] != grant.user["id"] or not trusted.is_good:
        raise Fault(403, "You are not authorized to perform the requested action.")
    return trusted


def _named(call: Call, table: Table, reference: Any) -> Doc:
    found = None
    if reference and "id" in reference:
        found = call.store.get(table, str(reference["id"]))
    elif reference:
        domain_id = None if table is DOMAINS else _named(call, DOMAINS, reference["domain"])["id"]
        same_name = call.store.find(table, "_folded_name", reference["name"].lower())
        found = next((doc for doc in same_name if doc.get("domain_id") == domain_id), None)
    if found is None:
        raise unauthorized()
    return found


def _brief(call: Call, table: Table, id_: str) -> Doc:
    return {"id": id_, "name": call.store.require(table, id_)["name"]}


def _describe(call: Call, grant: Grant) -> Doc:
    left_s = grant.expires - int(call.world.now)
    token: Doc = {
        "methods": ["password"],
        "user": {key: grant.user[key] for key in ("id", "name", "password_expires_at")}
        | {"domain": _brief(call, DOMAINS, grant.user["domain_id"])},
        "audit_ids": [grant.audit_id],
        "expires_at": call.world.stamp(".000000Z", plus_s=left_s),
        "issued_at": call.world.stamp(".000000Z", plus_s=left_s - _TOKEN_LIFE_S),
    }
    if grant.scope is None:
        return token
    if trust := grant.through(TRUSTS):
        users = {f"{who}_user": {"id": trust[f"{who}_user_id"]} for who in ("trustor", "trustee")}
        token["OS-TRUST:trust"] = {"id": trust["id"], "impersonation": True, **users}
    if credential := grant.through(CREDENTIALS):
        shown = {
            key: credential[key] for key in ("id", "name", "access_rules") if key in credential
        }
        token["methods"] = ["application_credential"]
        token["application_credential"] = shown | {"restricted": True}
    project = call.store.require(PROJECTS, grant.project_id)
    domain = _brief(call, DOMAINS, project["domain_id"])
    return token | {
        "project": {"domain": domain, "id": project["id"], "name": project["name"]},
        "is_domain": False,
        "roles": [_brief(call, ROLES, role) for role in grant.roles],
        "catalog": _catalog(call, project["id"]),
    }


def _catalog(call: Call, project_id: str) -> list[Doc]:
    origin = call.origin
    return [
        {
            "id": name,
            "type": kind,
            "name": name,
            "endpoints": [
                {
                    "id": f"{name}-{interface}-{region}",
                    "interface": interface,
                    "region_id": region,
                    "region": region,
                    "url": origin
                    + ("" if kind == "identity" else prefix)
                    + path.format(project_id=project_id),
                }
                for region, prefix in ((REGION, ""), (OTHER_REGION, f"/{OTHER_REGION}"))
                for interface in ("public", "internal", "admin")
            ],
        }
        for kind, name, path in _CATALOG
        if name not in call.world.settings.without
    ]


@SERVICE.route("GET", "/v3/auth/tokens")
def _validate(call: Call) -> Answer:
    grant = _subject(call)
    is_service = "service" in callers_grant(call).roles
    allow(call, "validate_token", is_service or grant.user["id"] == call.account.user_id)
    has_rules = "access_rules" in (grant.through(CREDENTIALS) or {})
    if has_rules and "openstack-identity-access-rules" not in call.headers:
        raise Fault(404, "Failed to validate token")
    call.reply_headers["x-subject-token"] = grant.token()
    return 200, {"token": _describe(call, grant)}


@SERVICE.route("DELETE", "/v3/auth/tokens")
def _revoke(call: Call) -> Answer:
    grant = _subject(call)
    allow(call, "revoke_token", grant.user["id"] == call.account.user_id)
    call.store.put(REVOCATIONS, {"id": grant.audit_id})
    return 204, None


def _subject(call: Call) -> Grant:
    grant = read_token(call.world, call.headers.get("x-subject-token", ""))
    if grant is None:
        raise Fault(404, "Could not recognize Fernet token")
    return grant
