"""Server groups. They carry only a name, which need not be unique."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.resources.common import adoption, versions
from hotplate.sdk import Invalid, Observation, OneOf, Properties, ResourceType, prop

_GROUPS = "os-server-groups"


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


class ServerGroup(ResourceType[ServerGroupProperties]):
    """Keeps servers on different hosts, or on one. A server joins by `scheduler_hints: group`."""

    name = "OS::Nova::ServerGroup"
    service = "nova"
    properties = ServerGroupProperties
    marked = False

    async def prepare(self) -> None:
        if self._rules():
            await versions.require(self.cloud, "nova", "2.64", "A server group with rules")
        if self.props.policies[0].startswith("soft-"):
            await versions.require(self.cloud, "nova", "2.15", "A soft policy")
        self.context.memo["user"] = self.cloud.user_id
        self.context.memo["existing"] = [group["id"] for group in await self._lookalikes()]

    async def create(self) -> str:
        fields: dict[str, Any] = {"name": self._name()}
        if await self.cloud.nova.supports("2.64"):
            fields["policy"] = self.props.policies[0]
        else:
            fields["policies"] = self.props.policies[:1]
        if rules := self._rules():
            fields["rules"] = rules
        made = await self.cloud.nova.post(_GROUPS, body={"server_group": fields})
        return str(made["server_group"]["id"])

    async def find(self) -> str | None:
        if "existing" not in self.context.memo:
            return None
        new = sorted(
            group["id"]
            for group in await self._lookalikes()
            if group["id"] not in self.context.memo["existing"]
            and not self.context.is_recorded(group["id"])
            and not group["members"]  # Nobody can have joined one whose id was never learned.
        )
        if len(new) > 1 and self.context.memo.get("ambiguous") != new:
            self.context.memo["ambiguous"] = new
            self.context.note(
                f"One of the server groups {', '.join(new)} may be left over from this resource. "
                "Nothing tells them apart, so none is used or deleted."
            )
        # Once ambiguous, always: the last one standing may well be somebody else's.
        return new[0] if len(new) == 1 and "ambiguous" not in self.context.memo else None

    async def observe(self) -> Observation:
        found = await self.cloud.nova.get_or_none(_GROUPS, self.id)
        return Observation.ready(found["server_group"]) if found else Observation.gone()

    async def delete(self) -> None:
        await self.cloud.nova.delete(_GROUPS, self.id)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(self.id)
        owner = (await self.observe()).body.get("project_id")
        adoption.require_owner(self.id, owner, self.cloud.project_id)
        return self.id

    def _name(self) -> str:
        return self.props.name or self.context.default_name

    def _rules(self) -> dict[str, Any]:
        return self.props.rules.plain() if self.props.rules else {}

    async def _lookalikes(self) -> list[dict[str, Any]]:
        """Return the groups that this attempt's request could have made."""
        user = self.context.memo["user"]
        return [
            group
            for group in await self.cloud.nova.list(_GROUPS, key="server_groups")
            if group["name"] == self._name()
            and (group.get("policies") or [group.get("policy")])[0] == self.props.policies[0]
            and (group.get("rules") or {}) == self._rules()
            and group.get("user_id", user) == user
        ]
