"""Roles, and giving them to users and groups that the resource does not make."""

from __future__ import annotations

import abc
from collections.abc import Mapping
from typing import Any, TypeVar

from hotplate.resources.common.settings import Additions
from hotplate.resources.keystone import base, grants, lockout
from hotplate.resources.keystone.base import KeystoneObject
from hotplate.resources.keystone.grants import Actor, RoleEntry
from hotplate.sdk import Drift, Properties, prop


class RoleProperties(Properties):
    name: str | None = base.name_prop()
    domain: str | None = prop(
        "The domain that it is for. Without one, it is for all.", names="keystone.domain"
    )


class Role(KeystoneObject[RoleProperties]):
    """A role. Deleting it takes it from everybody who has it."""

    name = "OS::Keystone::Role"
    kind = "keystone.role"
    properties = RoleProperties
    collection = listed_as = "roles"
    envelope = "role"

    async def keep_access(self) -> None:
        await lockout.keep_roles(self.cloud, lambda one: one["role"]["id"] == self.id, "this role")


class AssignmentProperties(Properties):
    roles: list[RoleEntry] | None = grants.roles_prop()


P = TypeVar("P", bound=AssignmentProperties)


class RoleAssignment(Additions[P]):
    service = "keystone"
    listed_in = "roles"
    claim_kind = grants.CLAIM

    @classmethod
    @abc.abstractmethod
    def actor(cls, props: P) -> Actor: ...

    @classmethod
    def items(cls, props: P) -> list[str]:
        return cls.actor(props).paths(props.roles)

    async def held(self) -> list[str]:
        return await self.actor(self.props).held(self.cloud)

    async def add(self, item: str) -> None:
        await grants.grant(self.cloud, item)

    async def remove(self, item: str) -> None:
        await grants.revoke(self.cloud, item)

    async def check_deletion(self, successor: P | None) -> None:
        await grants.keep_access(self.cloud, self.added)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return self.actor(self.props).drift(self.props.roles, await self.held())


class UserAssignmentProperties(AssignmentProperties):
    user: str = prop("The user.", names="keystone.user", update=True)


class UserRoleAssignment(RoleAssignment[UserAssignmentProperties]):
    """Gives roles to a user. Those that the user had before are never taken away."""

    name = "OS::Keystone::UserRoleAssignment"
    properties = UserAssignmentProperties

    @classmethod
    def actor(cls, props: UserAssignmentProperties) -> Actor:
        return Actor("user", props.user)


class GroupAssignmentProperties(AssignmentProperties):
    group: str = prop("The group.", names="keystone.group", update=True)


class GroupRoleAssignment(RoleAssignment[GroupAssignmentProperties]):
    """Gives roles to a group. Those that the group had before are never taken away."""

    name = "OS::Keystone::GroupRoleAssignment"
    properties = GroupAssignmentProperties

    @classmethod
    def actor(cls, props: GroupAssignmentProperties) -> Actor:
        return Actor("group", props.group)
