"""Server groups. They carry only a name, which need not be unique."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.resources.common import adoption, versions
from hotplate.sdk import Invalid, OneOf, Properties, RestObject, prop


class Rules(Properties):
    max_server_per_host: float | None = prop("How many of the group's servers may share a host.")


class ServerGroupProperties(Properties):
    name: str | None = prop("The name. Without one, a unique name is made up.")
    policies: list[str] = prop(
        "A list of one policy: whether the servers must, or only should, be apart or together.",
        OneOf(["anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity"]),
        default=["anti-affinity"],
    )
    rules: Rules | None = prop("Loosens the anti-affinity policy.")

    def check(self) -> Iterator[Invalid]:
        if len(set(self.policies)) != 1:
            yield Invalid("A server group has exactly one policy.", ("policies",))
        elif self.rules and self.rules.plain() and self.policies[0] != "anti-affinity":
            yield Invalid("Only the anti-affinity policy takes rules.", ("rules",))


class ServerGroup(RestObject[ServerGroupProperties]):
    """Keeps servers on different hosts, or on one. A server joins by `scheduler_hints: group`."""

    name = "OS::Nova::ServerGroup"
    service = "nova"
    properties = ServerGroupProperties
    collection, envelope, listed_as = "os-server-groups", "server_group", "server_groups"
    marked = False

    async def prepare(self) -> None:
        if self._rules():
            await versions.require(self.cloud, "nova", "2.64", "A server group with rules")
        if self.props.policies[0].startswith("soft-"):
            await versions.require(self.cloud, "nova", "2.15", "A soft policy")
        self.context.memo["user"] = self.cloud.user_id
        self.context.memo["existing"] = [group["id"] for group in await self._namesakes()]

    async def create(self) -> str:
        fields: dict[str, Any] = {"name": self._name()}
        if await self.cloud.nova.supports("2.64"):
            fields["policy"] = self.props.policies[0]
        else:
            fields["policies"] = self.props.policies[:1]
        if rules := self._rules():
            fields["rules"] = rules
        return await self.post(fields)

    async def lookalikes(self) -> list[str]:
        """Nobody can have joined one whose id was never learned."""
        return [group["id"] for group in await self._namesakes() if not group["members"]]

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(self.id)
        return await super().adopt(data)

    def _name(self) -> str:
        return self.props.name or self.context.default_name

    def _rules(self) -> dict[str, Any]:
        return self.props.rules.plain() if self.props.rules else {}

    async def _namesakes(self) -> list[dict[str, Any]]:
        """Return the user's groups with its name, policy and rules."""
        user = self.context.memo["user"]
        return [
            group
            for group in await self.api.list(self.collection, key=self.listed_as)
            if group["name"] == self._name()
            and (group.get("policies") or [group.get("policy")])[0] == self.props.policies[0]
            and (group.get("rules") or {}) == self._rules()
            and group.get("user_id", user) == user
        ]
