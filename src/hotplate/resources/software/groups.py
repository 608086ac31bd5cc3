"""One config deployed to several servers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from hotplate.resources.groups import members
from hotplate.resources.groups.batches import Batching, in_batches, is_being_created
from hotplate.resources.software import polling
from hotplate.resources.software.answers import STATUS_CODE, STDERR, STDOUT
from hotplate.resources.software.properties import Substitution, Terms
from hotplate.sdk import (
    Attribute,
    Child,
    Invalid,
    Member,
    Members,
    NestType,
    Properties,
    Situation,
    prop,
    select,
)

_PLURALS = {f"{name}s": name for name in (STDOUT, STDERR, STATUS_CODE)}


class GroupProperties(Terms):
    servers: dict[str, Any] = prop("The servers' ids, by any names.", update=True)

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        count = len(members.partly_known(self, "servers"))
        yield from members.too_many("servers", count, members.room_for(self, "input_values"))


class StructuredGroupProperties(GroupProperties, Substitution):
    pass


class GroupUpdatePolicies(Properties):
    batch_create: Batching | None = prop("Deploy to a few servers at a time when it is created.")
    rolling_update: Batching | None = prop("Update a few servers at a time.")


class SoftwareDeploymentGroup(NestType[GroupProperties]):
    """A SoftwareDeployment for each of several servers. Each of the config's outputs is an
    attribute too, as a map by the servers' names.
    """

    name = "OS::Heat::SoftwareDeploymentGroup"
    properties = GroupProperties
    update_policies = GroupUpdatePolicies
    more_attributes = "members"
    attributes = {
        f"{STDOUT}s": Attribute("Each server's standard output, by its name.", "map"),
        f"{STDERR}s": Attribute("Each server's standard error, by its name.", "map"),
        f"{STATUS_CODE}s": Attribute("Each server's exit status, by its name.", "map"),
    }
    checked_references = ("servers",)

    _member_type: ClassVar[str] = "OS::Heat::SoftwareDeployment"

    @classmethod
    def check_reference(cls, resource: str, props: Properties) -> str | None:
        return polling.check_target(resource, props)

    @classmethod
    def sample(cls, props: GroupProperties) -> Members:
        wanted = cls._members(props)
        return Members(members=wanted[:1], copies=len(wanted))

    def contents(self, situation: Situation) -> Members:
        wanted = self._members(self.props)
        policies = situation.update_policy or GroupUpdatePolicies.restore({})
        is_new = is_being_created(self.context, situation)
        batching = policies.batch_create if is_new else policies.rolling_update
        if batching is None:
            return Members(members=wanted)
        batches = in_batches([member.name for member in wanted], batching.max_batch_size)
        return Members(members=wanted, batches=batches, pause_s=batching.pause_time)

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        name = _PLURALS.get(name, name)
        if not path:
            return members.by_name(child, name, [name])
        server = str(path[0])
        return (
            select(child.attribute(server, name), path[1:]) if server in child.resources else None
        )

    @classmethod
    def _members(cls, props: GroupProperties) -> list[Member]:
        shared = {name: data for name, data in props.plain().items() if name != "servers"}
        return [
            Member(name=name, type=cls._member_type, properties={**shared, "server": server})
            for name, server in members.partly_known(props, "servers").items()
        ]


class StructuredDeploymentGroup(SoftwareDeploymentGroup):
    """A StructuredDeployment for each of several servers."""

    name = "OS::Heat::StructuredDeploymentGroup"
    properties = StructuredGroupProperties
    _member_type = "OS::Heat::StructuredDeployment"
