"""Key pairs. They have no marker, so one is ours only while it has the public key that we sent."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from http import HTTPStatus
from typing import Any, ClassVar

from hotplate.resources.common import adoption, versions
from hotplate.resources.nova import keys
from hotplate.sdk import (
    Attribute,
    Claim,
    CloudError,
    Holder,
    Length,
    Observation,
    OneOf,
    Properties,
    ResourceError,
    ResourceType,
    prop,
)


class _OutOfReach(ResourceError):
    """The key pair is another user's."""


class KeyPairProperties(Properties):
    name: str = prop("The name, which is also its id.", Length(1, 255))
    public_key: str | None = prop("The public key. Without one, Hotplate generates a pair.")
    save_private_key: bool = prop(
        "Keep a generated private key, encrypted, for the private_key attribute. Otherwise it is "
        "thrown away.",
        default=False,
    )
    type: str | None = prop("The kind of key. The default is ssh.", OneOf(["ssh", "x509"]))
    user: str | None = prop(
        "The user who owns it. Only an administrator can name another.", names="keystone.user"
    )


class KeyPair(ResourceType[KeyPairProperties]):
    """A public key that Nova hands to servers. It belongs to a user, not to the project."""

    name = "OS::Nova::KeyPair"
    service = "nova"
    kind = "nova.keypair"
    properties = KeyPairProperties
    marked = False
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "public_key": Attribute("The public key.", "string"),
        "private_key": Attribute(
            "The generated private key if save_private_key is true, or else empty.",
            "string",
            secret=True,
        ),
    }

    @classmethod
    def lost_with(cls, props: KeyPairProperties, spoken_for: Container[str]) -> str | None:
        return "its private key" if props.save_private_key and not props.public_key else None

    @classmethod
    def claims(cls, props: KeyPairProperties) -> Iterable[Claim]:
        # Shareable, because different users may each have a key pair of this name.
        return [Claim("nova.keypair", props.name, shareable=props.given("user"))]

    async def prepare(self) -> None:
        props, memo = self.props, self.context.memo
        memo["owner"] = props.user or self.cloud.user_id
        if props.type == "x509":
            await versions.require(self.cloud, "nova", "2.2", "An x509 key pair")
        if await self._read(props.name):
            raise ResourceError(
                f"A key pair named {props.name!r} exists already, and is not this resource's. "
                "Choose another name."
            )
        if props.public_key:
            memo["public_key"] = props.public_key
        elif "public_key" not in memo:
            public, private = keys.generate(props.type or "ssh", memo["owner"], self.context.now())
            memo["public_key"] = public
            if props.save_private_key:
                memo["private_key"] = private

    async def create(self) -> str:
        fields = {"name": self.props.name, "public_key": self.context.memo["public_key"]}
        if self.props.type == "x509":
            fields["type"] = "x509"
        await self.cloud.nova.post("os-keypairs", body={"keypair": fields | await self._owner()})
        return self.props.name

    async def find(self) -> str | None:
        ours = "public_key" in self.context.memo and await self._read_ours(self.props.name)
        return self.props.name if ours else None

    async def observe(self) -> Observation:
        pair = await self._read_ours(self.id)
        return Observation.ready(pair) if pair else Observation.gone()

    async def delete(self) -> None:
        try:
            pair = await self._read_ours(self.id)
        except _OutOfReach as error:
            # Failing would leave a stack that nobody else in the project can delete.
            self.context.note(f"{error} It stays in the cloud.")
            return
        if pair:
            await self.cloud.nova.delete("os-keypairs", self.id, query=await self._owner())

    async def observe_deletion(self) -> Observation:
        try:
            return await super().observe_deletion()
        except _OutOfReach:
            return Observation.ready()

    def export(self) -> dict[str, Any]:
        memo = self.context.memo
        return {key: memo[key] for key in ("owner", "private_key") if key in memo}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        props, memo = self.props, self.context.memo
        adoption.require_same("The key pair", "name", self.id, props.name)
        # Heat does not say whose it is.
        owner = adoption.text(data, "owner") if "owner" in data else self.cloud.user_id
        memo["owner"] = props.user or owner
        pair = await self._read(self.id)
        if pair is None:
            raise ResourceError(
                f"User {memo['owner']} has no key pair named {self.id!r}. It belongs to the user "
                "who made it, who must adopt the stack."
            )
        if props.public_key and props.public_key.strip() != pair["public_key"].strip():
            raise ResourceError(f"The key pair {self.id!r} has another public key.")
        memo["public_key"] = props.public_key or pair["public_key"]
        if props.save_private_key and not props.public_key:
            memo["private_key"] = adoption.text(data, "private_key")
        return self.id

    async def holders(self, *, deleting: bool) -> list[Holder]:
        name = self.props.name
        pair = await self._read(name) if name and not deleting else None
        if pair is None or await self.find():
            return []
        return [Holder("key pair", name, "the name", pair["fingerprint"])]

    async def attribute(self, name: str) -> Any:
        if name == "private_key":
            return self.context.memo.get("private_key", "")
        if name == "public_key" and name in self.context.memo:
            return self.context.memo[name]  # Other members of the project may not read the pair.
        return await super().attribute(name)

    async def _read_ours(self, name: str) -> Mapping[str, Any] | None:
        pair, sent = await self._read(name), self.context.memo.get("public_key")
        return pair if pair and (not sent or pair["public_key"].strip() == sent.strip()) else None

    async def _read(self, name: str) -> Mapping[str, Any] | None:
        owner = await self._owner()
        try:
            found = await self.cloud.nova.get_or_none("os-keypairs", name, query=owner)
        except CloudError as error:
            if not owner or error.status != HTTPStatus.FORBIDDEN:
                raise
            raise _OutOfReach(
                f"Only user {owner['user_id']} or an administrator can manage that user's key "
                f"pair {name!r}."
            ) from error
        return found["keypair"] if found else None

    async def _owner(self) -> dict[str, str]:
        """Name an owner who is not the caller: among the caller's own, a 404 would mean nothing."""
        owner = self.context.memo.get("owner", self.cloud.user_id)
        if owner == self.cloud.user_id:
            return {}
        await versions.require(self.cloud, "nova", "2.10", "Another user's key pair")
        return {"user_id": owner}
