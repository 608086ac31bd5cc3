"""Tokens. They are signed rather than stored, so logging in leaves nothing behind."""

from __future__ import annotations

import hmac
from dataclasses import dataclass
from functools import cached_property

from hotplate.sandbox.keystone.assignments import grants_of
from hotplate.sandbox.keystone.service import (
    CREDENTIALS,
    DOMAINS,
    IMPLIED,
    PROJECTS,
    REVOCATIONS,
    TRUSTS,
    USERS,
    unauthorized,
)
from hotplate.sandbox.store import Doc, Store, Table
from hotplate.sandbox.web import Account, Call
from hotplate.sandbox.world import World

_SCOPES = {table.kind: table for table in (PROJECTS, TRUSTS, CREDENTIALS)}


@dataclass(frozen=True)
class Grant:
    """What a token stands for."""

    store: Store
    user: Doc
    expires: int
    audit_id: str
    scope: tuple[Table, Doc] | None = None  # A project, a trust or an application credential.

    def through(self, table: Table) -> Doc | None:
        return self.scope[1] if self.scope and self.scope[0] == table else None

    @property
    def delegation(self) -> Doc | None:
        return self.through(TRUSTS) or self.through(CREDENTIALS)

    @property
    def project_id(self) -> str:
        if self.scope is None:
            return ""
        return str(self.delegation["project_id"] if self.delegation else self.scope[1]["id"])

    @cached_property
    def roles(self) -> list[str]:
        """A delegation gives none at all once its user has lost any that it hands over."""
        grants = grants_of(self.store, self.user["id"])
        held = implied([one["role_id"] for one in grants if one["target_id"] == self.project_id])
        handed = [role["id"] for role in self.delegation["roles"]] if self.delegation else held
        return implied(handed) if set(handed) <= set(held) else []

    @property
    def is_good(self) -> bool:
        if self.scope is None:
            return self._is_enabled(self.user)
        project = self.through(PROJECTS) or self.store.require(PROJECTS, self.project_id)
        return self._is_enabled(self.user) and self._is_enabled(project) and bool(self.roles)

    def _is_enabled(self, doc: Doc) -> bool:
        return bool(doc["enabled"] and self.store.require(DOMAINS, doc["domain_id"])["enabled"])

    def token(self) -> str:
        kind, id_ = (self.scope[0].kind, self.scope[1]["id"]) if self.scope else ("", "")
        claim = f"{self.user['id']}.{self.expires}.{self.audit_id}.{kind}.{id_}"
        signature = hmac.new(self.user["_key"].encode(), claim.encode(), "sha256").hexdigest()
        return f"{claim}.{signature}"


def implied(roles: list[str]) -> list[str]:
    return list(dict.fromkeys(each for role in roles for each in IMPLIED.get(role, [role])))


def read_token(world: World, token: str) -> Grant | None:
    try:
        user_id, expiry, audit_id, kind, scope_id, _ = token.split(".")
        expires = int(expiry)
    except ValueError:
        return None
    user, table = world.store.get(USERS, user_id), _SCOPES.get(kind)
    if user is None or expires <= world.now or world.store.get(REVOCATIONS, audit_id):
        return None
    doc = world.store.get(table, scope_id) if table else None
    grant = Grant(world.store, user, expires, audit_id, (table, doc) if table and doc else None)
    return grant if grant.token() == token and grant.is_good else None


def callers_grant(call: Call) -> Grant:
    grant = read_token(call.world, call.headers.get("x-auth-token", ""))
    if grant is None or grant.scope is None:
        raise unauthorized()
    return grant


def authenticate(call: Call) -> Account:
    grant = callers_grant(call)
    return Account(grant.project_id, grant.user["id"], "admin" in grant.roles)
