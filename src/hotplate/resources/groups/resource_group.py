"""OS::Heat::ResourceGroup."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hotplate.resources.groups import members
from hotplate.resources.groups.batches import (
    Batching,
    Rolling,
    in_batches,
    is_being_created,
    rolling,
)
from hotplate.resources.groups.removals import adopt_removals, note_removals, removed
from hotplate.sdk import (
    Attribute,
    Child,
    Invalid,
    Length,
    Member,
    Members,
    NestType,
    OneOf,
    Properties,
    Range,
    Situation,
    prop,
    select,
)


class RemovalPolicy(Properties):
    resource_list: list[Any] = prop(
        "Members, each by its index or by what get_resource gives for it.", default=[]
    )


class GroupProperties(Properties):
    count: int = prop("How many members there are.", Range(0), default=1, update=True)
    index_var: str = prop(
        "The text that stands for a member's index in its properties.", Length(3), default="%index%"
    )
    resource_def: members.Definition = prop("What each member is.", update=True)
    removal_policies: list[RemovalPolicy] = prop(
        "Members to remove. Their indexes are skipped, and higher ones make up the count.",
        default=[],
        update=True,
    )
    removal_policies_mode: str = prop(
        "With append, an index that was once removed stays so. With update, only while it is "
        "listed.",
        OneOf(["append", "update"]),
        default="append",
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        yield from members.too_many("count", self.count, members.room_for(self, "resource_def"))


class GroupUpdatePolicies(Properties):
    batch_create: Batching | None = prop("Create the group a few members at a time.")
    rolling_update: Rolling | None = prop("Change the members a few at a time.")


class ResourceGroup(NestType[GroupProperties]):
    """Makes a number of like resources, named 0, 1, 2 and so on.

    Any attribute of the members is the group's too, as a list with a value for each.
    """

    name = "OS::Heat::ResourceGroup"
    properties = GroupProperties
    update_policies = GroupUpdatePolicies
    more_attributes = "members"
    attributes = {
        "attributes": members.BY_NAME,
        "refs": members.REFS,
        "refs_map": members.REFS_MAP,
        "removed_rsrc_list": Attribute("The indexes that are skipped.", "list"),
    }

    @classmethod
    def sample(cls, props: GroupProperties) -> Members:
        # Templates switch a feature off with a count of 0, and leave its properties invalid.
        count = members.known_count(props, "count")
        return Members(members=[_member(props, "0")] if count else [], copies=count)

    def contents(self, situation: Situation) -> Members:
        props, memo = self.props, self.context.memo
        entries = [str(entry) for one in props.removal_policies for entry in one.resource_list]
        note_removals(memo, entries, situation, forgets=props.removal_policies_mode == "update")
        skipped = set(removed(memo))
        indexes = (name for name in map(str, itertools.count()) if name not in skipped)
        names = list(itertools.islice(indexes, props.count))

        def member(name: str) -> Member:
            return _member(props, name)

        policies = situation.update_policy or GroupUpdatePolicies.restore({})
        if (batching := policies.batch_create) and is_being_created(self.context, situation):
            batches = in_batches(names, batching.max_batch_size)
            return Members(
                members=list(map(member, names)), batches=batches, pause_s=batching.pause_time
            )
        if policies.rolling_update:
            return rolling(
                policies.rolling_update,
                member,
                names,
                turns=reversed(names),
                existing=situation.existing,
                spare_names=indexes,
            )
        return Members(members=list(map(member, names)))

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name == "refs":
            return members.refs(child, path)
        if name == "refs_map":
            return members.refs_map(child, path)
        if name == "attributes":
            return members.by_name(child, name, path)
        if name == "removed_rsrc_list":
            return select(removed(self.context.memo), path)
        return [child.attribute(member, name, path) for member in child.resources]

    def export(self) -> dict[str, Any]:
        return {"removed": removed(self.context.memo)}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adopt_removals(self.context.memo, data)
        return await self.create()


def _member(props: GroupProperties, index: str) -> Member:
    definition, placeholder = props.resource_def, props.index_var

    def indexed(data: Any) -> Any:
        if isinstance(data, str):
            return data.replace(placeholder, index)
        if isinstance(data, list):
            return [indexed(item) for item in data]
        if isinstance(data, dict):
            return {key: indexed(item) for key, item in data.items()}
        return data

    return Member(
        name=index,
        type=definition.type,
        properties=indexed(members.partly_known(definition, "properties")),
        metadata=members.partly_known(definition, "metadata"),
        origin=("resource_def",),
        properties_from=("resource_def", "properties"),
    )
