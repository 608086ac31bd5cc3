"""Users and groups."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, TypeVar

from hotplate.resources.common import sets
from hotplate.resources.keystone import base, grants, lockout
from hotplate.resources.keystone.base import Fields, KeystoneObject
from hotplate.resources.keystone.grants import Actor, RoleEntry
from hotplate.sdk import Attribute, Change, Claim, Drift, Properties, prop


class ActorProperties(Properties):
    name: str | None = base.name_prop()
    description: str = prop("A description.", default="", update=True)
    domain: str = base.domain_prop()
    roles: list[RoleEntry] | None = grants.roles_prop()


P = TypeVar("P", bound=ActorProperties)


class RoleHolder(KeystoneObject[P]):
    envelope: ClassVar[str]
    not_fields = frozenset({"roles", "groups"})

    @classmethod
    def claims_within(cls, props: P, physical_id: str) -> Iterable[Claim]:
        return Actor(cls.envelope, physical_id).claims(props.roles)

    async def finish(self) -> None:
        await self.join(())
        await super().finish()

    async def update(self, change: Change[P]) -> None:
        await super().update(change)
        await self.join(change.earlier)

    async def join(self, earlier: Sequence[P]) -> None:
        """Give it what the properties list, and take what only the earlier ones do."""
        actor = Actor(self.envelope, self.id)
        await sets.reconcile(
            await actor.held(self.cloud),
            actor.paths(self.props.roles),
            [path for props in earlier for path in actor.paths(props.roles)],
            partial(grants.grant, self.cloud),
            partial(grants.revoke, self.cloud),
        )

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        actor = Actor(self.envelope, self.id)
        roles = actor.drift(self.props.roles, await actor.held(self.cloud))
        return await super().drift(body) + roles


class Group(RoleHolder[ActorProperties]):
    """A group of users, who have its roles."""

    name = "OS::Keystone::Group"
    kind = "keystone.group"
    properties = ActorProperties
    collection = listed_as = "groups"
    envelope = "group"

    async def apply(self, fields: Fields, current: Fields) -> None:
        await self.put(fields)  # No login names a group.

    async def keep_access(self) -> None:
        await lockout.keep_roles(
            self.cloud, lambda one: lockout.actor_of(one) == self.id, "this group"
        )


class UserProperties(ActorProperties):
    password: str | None = prop(
        "The password. Without one, nobody can log in with any.", update=True, secret=True
    )
    email: str | None = prop("The email address.", update=True)
    enabled: bool = prop("Whether the user can log in.", default=True, update=True)
    default_project: str | None = prop(
        "The project for a login that names none. It gives no role there.",
        names="keystone.project",
        update=True,
    )
    groups: list[str] | None = prop(
        "The groups to be in. Those that others add the user to are left alone.",
        names="keystone.group",
        update=True,
    )


class User(RoleHolder[UserProperties]):
    """A user. Deleting it also deletes its trusts and application credentials."""

    name = "OS::Keystone::User"
    kind = "keystone.user"
    properties = UserProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "default_project_id": Attribute("The id of the default project.", "string"),
        "domain_id": Attribute("The id of the domain.", "string"),
        "enabled": Attribute("Whether the user can log in.", "boolean"),
        "name": Attribute("The name.", "string"),
        "password_expires_at": Attribute("When the password ends, if it does.", "string"),
    }
    collection = listed_as = "users"
    envelope = "user"
    renamed: ClassVar[Mapping[str, str]] = {
        "domain": "domain_id",
        "default_project": "default_project_id",
    }
    unset: ClassVar[Mapping[str, Any]] = dict.fromkeys(("email", "default_project_id", "password"))

    async def read(self) -> Fields | None:
        found = await super().read()
        return found and {"email": None, "default_project_id": None} | found

    async def update(self, change: Change[UserProperties]) -> None:
        await super().update(change)
        # Keystone never shows a password, so it looks removed already.
        if self.props.password is None and any(props.given("password") for props in change.earlier):
            await self.apply({"password": None}, {})

    async def join(self, earlier: Sequence[UserProperties]) -> None:
        await super().join(earlier)
        await sets.reconcile(
            await self._groups(),
            self.props.groups or (),
            [group for props in earlier for group in props.groups or ()],
            lambda group: self.api.put("groups", group, "users", self.id, body=None),
            self._leave,
        )

    async def keep_access(self) -> None:
        if self.id == self.cloud.user_id:
            raise lockout.refusal("this user")

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        groups = sets.drift("groups", await self._groups(), self.props.groups or ())
        return await super().drift(body) + groups

    async def _groups(self) -> list[str]:
        return [one["id"] for one in await self.api.list("users", self.id, "groups", key="groups")]

    async def _leave(self, group: str) -> None:
        if self.id == self.cloud.user_id:
            await lockout.keep_roles(
                self.cloud, lambda one: lockout.actor_of(one) == group, f"group {group}"
            )
        await self.api.delete("groups", group, "users", self.id)
