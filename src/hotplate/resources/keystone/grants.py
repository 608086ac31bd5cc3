"""Roles that a user or a group has in a project or a domain. Each is known by its path."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hotplate.resources.keystone import lockout
from hotplate.sdk import Claim, Cloud, Drift, Invalid, Properties, prop

CLAIM = "keystone.role_assignment"


class RoleEntry(Properties):
    role: str = prop("The role.", names="keystone.role")
    project: str | None = prop("The project in which it holds.", names="keystone.project")
    domain: str | None = prop("The domain in which it holds.", names="keystone.domain")

    def check(self) -> Iterator[Invalid]:
        if self.given("project") == self.given("domain"):
            yield Invalid("A role needs exactly one of project and domain.")


def roles_prop() -> Any:
    return prop("The roles to give. Those that others give are left alone.", update=True)


@dataclass(frozen=True, slots=True)
class Actor:
    kind: str  # "user" or "group".
    id: str

    def paths(self, entries: Sequence[RoleEntry] | None) -> list[str]:
        return [
            self._path("project" if one.project else "domain", one.project or one.domain, one.role)
            for one in entries or ()
        ]

    def claims(self, entries: Sequence[RoleEntry] | None) -> list[Claim]:
        return [Claim(CLAIM, path) for path in self.paths(entries)]

    async def held(self, cloud: Cloud) -> list[str]:
        query = {f"{self.kind}.id": self.id}
        listed = await cloud.keystone.list("role_assignments", key="role_assignments", query=query)
        return [
            self._path(scope, one["scope"][scope]["id"], one["role"]["id"])
            for one in listed
            for scope in ("project", "domain")
            if one["scope"].keys() == {scope}  # Not those that only subprojects inherit.
        ]

    def drift(self, entries: Sequence[RoleEntry] | None, held: Collection[str]) -> list[Drift]:
        paired = list(zip(entries or (), self.paths(entries), strict=True))
        found = [entry.plain() for entry, path in paired if path in held]
        return [Drift("roles", found)] if len(found) < len(paired) else []

    def _path(self, scope: str, scope_id: str | None, role: str) -> str:
        return f"{scope}s/{scope_id}/{self.kind}s/{self.id}/roles/{role}"


async def grant(cloud: Cloud, path: str) -> None:
    await cloud.keystone.put(*path.split("/"), body=None)


async def revoke(cloud: Cloud, path: str) -> None:
    await keep_access(cloud, [path])
    await cloud.keystone.delete(*path.split("/"))


async def keep_access(cloud: Cloud, paths: Sequence[str]) -> None:
    steps = [path.split("/") for path in paths]
    if lost := {
        (actor, role) for _, scope, _, actor, _, role in steps if scope == cloud.project_id
    }:
        await lockout.keep_roles(
            cloud,
            lambda one: (lockout.actor_of(one), one["role"]["id"]) in lost,
            "a role that the stack gave",
        )
