"""Keystone: logging in, the catalog, and looking up users and projects."""

from __future__ import annotations

import hmac
from dataclasses import replace
from typing import Any

from hotplate.sandbox.store import Doc, Table, public
from hotplate.sandbox.web import Account, Answer, Call, Fault, Service, keystone_error
from hotplate.sandbox.world import PASSWORD, REGION, World

SERVICE = Service("/identity", keystone_error)
USERS = Table("user", ("name",))
PROJECTS = Table("project", ("name",))
CREDENTIALS = Table("application_credential")
TRUSTS = Table("trust")

_TOKEN_LIFE_S = 3600
_UNSCOPED, _PROJECT, _DELEGATED = "u", "p", "d"
_DOMAIN = {"id": "default", "name": "Default"}
_CATALOG = (
    ("identity", "keystone", "/identity/v3"),
    ("compute", "nova", "/compute/v2.1"),
    ("network", "neutron", "/network"),
    ("block-storage", "cinder", "/volume/v3"),
    ("volumev3", "cinderv3", "/volume/v3/{project_id}"),
    ("image", "glance", "/image"),
)


def add_account(world: World, name: str, *, admin: bool = False) -> Account:
    """Make a user, and a project of the same name."""
    common = {"name": name, "domain_id": "default", "enabled": True, "options": {}}
    project = {"id": world.new_hex(), "description": "", "parent_id": "default", "tags": []}
    world.store.put(PROJECTS, {**project, **common, "is_domain": False})
    user = {"id": world.new_hex(), "password_expires_at": None, **common}
    secrets = {"_project_id": project["id"], "_admin": admin, "_key": world.new_hex()}
    return _account(world.store.put(USERS, {**user, **secrets}))


def authenticate(call: Call) -> Account:
    found = _read_token(call.world, call.headers.get("x-auth-token", ""))
    if found is None or found[2] == _UNSCOPED:
        raise _unauthorized()
    return replace(_account(found[0]), delegated=found[2] == _DELEGATED)


def _account(user: Doc) -> Account:
    return Account(user["_project_id"], user["id"], user["_admin"])


def _unauthorized() -> Fault:
    return Fault(401, "The request you have made requires authentication.")


def _token(user: Doc, expires: int, scope: str) -> str:
    # Tokens are signed rather than stored, so logging in leaves nothing behind.
    claim = f"{user['id']}.{expires}.{scope}"
    return f"{claim}.{hmac.new(user['_key'].encode(), claim.encode(), 'sha256').hexdigest()}"


def _read_token(world: World, token: str) -> tuple[Doc, int, str] | None:
    try:
        user_id, expires, scope, _ = token.split(".")
        user = world.store.get(USERS, user_id)
        if user and token == _token(user, int(expires), scope) and int(expires) > world.now:
            return user, int(expires), scope
    except ValueError:
        pass
    return None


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
        user, scope = _identify(call, method, auth["identity"][method])
        if scope != _DELEGATED:
            user, scope = _scope(call, user, auth.get("scope", "unscoped"))
    except (LookupError, TypeError, AttributeError) as error:
        raise Fault(400, f"Invalid input for field auth: {error}") from None
    expires = int(call.world.now) + _TOKEN_LIFE_S
    call.reply_headers["x-subject-token"] = _token(user, expires, scope)
    return 201, {"token": _describe(call, user, expires, scope) | {"methods": [method]}}


def _identify(call: Call, method: str, proof: Doc) -> tuple[Doc, str]:
    if method == "password" and proof["user"]["password"] == PASSWORD:
        return _named(call, USERS, proof["user"]), _UNSCOPED
    if method == "token" and (found := _read_token(call.world, proof["id"])):
        return found[0], found[2]
    if method == "application_credential":
        credential = call.store.get(CREDENTIALS, str(proof["id"]))
        if credential and credential["secret"] == proof["secret"]:
            return call.store.require(USERS, credential["user_id"]), _DELEGATED
    raise _unauthorized()


def _scope(call: Call, user: Doc, asked: Any) -> tuple[Doc, str]:
    if asked == "unscoped":
        return user, _UNSCOPED
    if "OS-TRUST:trust" in asked:
        trust = _named(call, TRUSTS, asked["OS-TRUST:trust"])
        if trust["trustee_user_id"] == user["id"]:
            return call.store.require(USERS, trust["trustor_user_id"]), _DELEGATED
    elif _named(call, PROJECTS, asked.get("project"))["id"] == user["_project_id"]:
        return user, _PROJECT
    raise _unauthorized()


def _named(call: Call, table: Table, reference: Any) -> Doc:
    found = None
    if reference and "id" in reference:
        found = call.store.get(table, str(reference["id"]))
    elif reference and "default" in (str(x).lower() for x in reference["domain"].values()):
        found = call.store.first(table, "name", reference["name"])
    if found is None:
        raise _unauthorized()
    return found


def _describe(call: Call, user: Doc, expires: int, scope: str) -> Doc:
    left_s = expires - int(call.world.now)
    token: Doc = {
        "methods": ["password"],
        "user": {key: user[key] for key in ("id", "name", "password_expires_at")}
        | {"domain": _DOMAIN},
        "audit_ids": [call.world.new_hex()[:22]],
        "expires_at": call.world.stamp(".000000Z", plus_s=left_s),
        "issued_at": call.world.stamp(".000000Z", plus_s=left_s - _TOKEN_LIFE_S),
    }
    if scope == _UNSCOPED:
        return token
    roles = ["reader", "member", *(["manager", "admin"] if user["_admin"] else [])]
    return token | {
        "project": {"domain": _DOMAIN, "id": user["_project_id"], "name": user["name"]},
        "is_domain": False,
        "roles": [{"id": role, "name": role} for role in roles],
        "catalog": _catalog(call.origin, user["_project_id"]),
    }


def _catalog(origin: str, project_id: str) -> list[Doc]:
    return [
        {
            "id": name,
            "type": kind,
            "name": name,
            "endpoints": [
                {
                    "id": f"{name}-{interface}",
                    "interface": interface,
                    "region_id": REGION,
                    "region": REGION,
                    "url": origin + path.format(project_id=project_id),
                }
                for interface in ("public", "internal", "admin")
            ],
        }
        for kind, name, path in _CATALOG
    ]


@SERVICE.route("GET", "/v3/auth/tokens")
def _validate(call: Call) -> Answer:
    subject = call.headers.get("x-subject-token", "")
    found = _read_token(call.world, subject)
    if found is None:
        raise Fault(404, "Could not recognize Fernet token")
    _allow(call, "validate_token", found[0]["id"] == call.account.user_id)
    call.reply_headers["x-subject-token"] = subject
    return 200, {"token": _describe(call, *found)}


def _allow(call: Call, action: str, own: bool = False) -> None:
    if not (own or call.account.admin):
        raise Fault(
            403, f"You are not authorized to perform the requested action: identity:{action}."
        )


def _view(call: Call, table: Table, doc: Doc) -> Doc:
    return public(doc) | {"links": {"self": f"{call.origin}/identity/v3/{table.kind}s/{doc['id']}"}}


def _collection(call: Call, table: Table, docs: list[Doc]) -> Answer:
    links = {"next": None, "self": call.origin + call.path, "previous": None}
    return 200, {f"{table.kind}s": [_view(call, table, doc) for doc in docs], "links": links}


@SERVICE.route("GET", "/v3/auth/projects")
def _own_projects(call: Call) -> Answer:
    return _collection(call, PROJECTS, [call.store.require(PROJECTS, call.account.project_id)])


def _serve(table: Table) -> None:
    @SERVICE.route("GET", f"/v3/{table.kind}s")
    def list_all(call: Call) -> Answer:
        _allow(call, f"list_{table.kind}s")
        docs = [doc for doc in call.store.scan(table) if call.param("name") in (None, doc["name"])]
        return _collection(call, table, docs)

    @SERVICE.route("GET", f"/v3/{table.kind}s/*")
    def show(call: Call, id_: str) -> Answer:
        _allow(call, f"get_{table.kind}", id_ in (call.account.user_id, call.account.project_id))
        doc = call.store.get(table, id_)
        if doc is None:
            raise Fault(404, f"Could not find {table.kind}: {id_}.")
        return 200, {table.kind: _view(call, table, doc)}


_serve(USERS)
_serve(PROJECTS)
