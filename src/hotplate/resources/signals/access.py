"""Access keys with which guests read metadata. None of these is known to Keystone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.sdk import Attribute, Invalid, LocalType, Properties, ResourceError, prop


class PolicyProperties(Properties):
    allowed: list[Any] = prop(
        "The names of the resources, in this stack, whose metadata may be read.",
        key="AllowedResources",
    )

    def check(self) -> Iterator[Invalid]:
        for index, name in enumerate(self.allowed):
            if not isinstance(name, str):
                yield Invalid("This must be a resource's name.", ("AllowedResources", index))


class AccessPolicy(LocalType[PolicyProperties]):
    """Limits an AWS::IAM::User to the metadata of some resources."""

    name = "OS::Heat::AccessPolicy"
    properties = PolicyProperties
    resource_lists = ("AllowedResources",)
    # Referred to by name, so that a change of policy keeps the users' keys, and their servers.
    attributes = {"name": Attribute("The resource's name.", "string", hidden=True)}
    referenced_by = "name"
    echoes_properties = False

    async def attribute(self, name: str) -> Any:
        return self.context.name if name == "name" else None


class LoginProfile(Properties):
    password: str | None = prop("Not supported.", key="Password", secret=True)


class UserProperties(Properties):
    policies: list[Any] | None = prop(
        "References to OS::Heat::AccessPolicy resources, all of which must allow a read. With "
        "none, the user may read the metadata of every resource in this stack.",
        key="Policies",
    )
    path: str | None = prop("Only / is supported.", key="Path")
    groups: list[Any] | None = prop("Not supported.", key="Groups")
    login_profile: LoginProfile | None = prop("Not supported.", key="LoginProfile", secret=True)

    def check(self) -> Iterator[Invalid]:
        if self.path not in (None, "/"):
            yield Invalid("Users have no paths. Leave Path out.", ("Path",))
        if self.groups:
            yield Invalid("Users have no groups. Use Policies.", ("Groups",))
        if self.login_profile and self.login_profile.password:
            yield Invalid("Users have no passwords. Use an AWS::IAM::AccessKey.", ("LoginProfile",))
        for index, policy in enumerate(self.policies or ()):
            if not isinstance(policy, str):
                message = "AWS's policy documents are not supported. Use an OS::Heat::AccessPolicy."
                yield Invalid(message, ("Policies", index))


class User(LocalType[UserProperties]):
    """Says what the holders of its access keys may read."""

    name = "AWS::IAM::User"
    properties = UserProperties

    async def finish(self) -> None:
        for name in self.props.policies or ():
            if not isinstance(self.context.peer(name), AccessPolicy):
                raise ResourceError(f"{name!r} in Policies does not refer to an AccessPolicy.")

    def may_read(self, resource: str) -> bool:
        policies = map(self.context.peer, self.props.policies or ())
        return all(
            isinstance(policy, AccessPolicy) and resource in policy.props.allowed
            for policy in policies
        )


class KeyProperties(Properties):
    user: str = prop("A reference to the AWS::IAM::User whose key it is.", key="UserName")


class AccessKey(LocalType[KeyProperties]):
    """A key with which a guest signs DescribeStackResource. A reference to it is the key's id."""

    name = "AWS::IAM::AccessKey"
    properties = KeyProperties
    attributes = {
        "SecretAccessKey": Attribute("The key's secret.", "string", secret=True),
        "UserName": Attribute("The user whose key it is.", "string"),
    }

    async def create(self) -> str:
        if self._user() is None:
            raise ResourceError("UserName does not refer to an AWS::IAM::User of this stack.")
        return self.context.credential().key

    async def adopt(self, data: Mapping[str, Any]) -> str:
        return self.context.credential().key

    def grants_metadata(self, resource: str) -> bool:
        user = self._user()
        return user is not None and user.may_read(resource)

    async def attribute(self, name: str) -> Any:
        secret = self.context.credential().secret
        return {"SecretAccessKey": secret, "UserName": self.props.user}.get(name)

    def _user(self) -> User | None:
        user = self.context.peer(self.props.user)
        # Its policies name the resources of its own stack.
        if isinstance(user, User) and user.context.stack_id == self.context.stack_id:
            return user
        return None
