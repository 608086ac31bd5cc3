"""OS::Heat::AutoScalingGroup."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from hotplate.resources.groups import members
from hotplate.resources.groups.batches import Rolling, rolling
from hotplate.resources.groups.roster import ScalableGroup, Sizing
from hotplate.sdk import (
    Attribute,
    Bounds,
    Child,
    Invalid,
    Member,
    Members,
    Properties,
    Range,
    Situation,
    prop,
)


class ScalingGroupProperties(Properties):
    resource: members.Definition = prop("What each member is.", update=True)
    min_size: int = prop("The fewest members.", Range(0), update=True)
    max_size: int = prop("The most members.", Range(0), update=True)
    desired_capacity: int | None = prop(
        "How many members there are at first, and whenever this changes. By default min_size.",
        update=True,
    )
    cooldown: int | None = prop(
        "Seconds after a change of size in which signals are ignored.",
        update=True,
    )
    rolling_updates: Rolling = prop(
        "How the members take turns when they change.",
        default={"min_in_service": 0, "max_batch_size": 1, "pause_time": 0},
        update=True,
    )

    def sizing(self) -> Sizing:
        return Sizing(self.min_size, self.max_size, self.desired_capacity)

    def check(self) -> Iterator[Invalid]:
        names = ("min_size", "max_size", "desired_capacity")
        yield from self.sizing().check(names, members.room_for(self, "resource"))


class AutoScalingGroup(ScalableGroup[ScalingGroupProperties]):
    """Makes a number of like resources, which scaling policies raise and lower."""

    name = "OS::Heat::AutoScalingGroup"
    properties = ScalingGroupProperties
    attributes = {
        "current_size": Attribute("How many members there are.", "integer"),
        "outputs": members.BY_NAME,
        "outputs_list": Attribute(
            "Followed by an attribute's name: its value for each member, oldest first.",
            "list",
            needs_path=True,
        ),
        "refs": members.REFS,
        "refs_map": members.REFS_MAP,
    }

    @classmethod
    def sample(cls, props: ScalingGroupProperties) -> Members:
        count = members.known_count(props, "min_size", "desired_capacity")
        return Members(members=[_member(props, "member")], copies=count)

    @classmethod
    def bounds(cls, props: ScalingGroupProperties) -> Bounds:
        most = min(props.max_size, members.room_for(props, "resource"))
        return Bounds(least=props.min_size, most=most, cooldown_s=props.cooldown or 0)

    def sizing(self) -> Sizing:
        return self.props.sizing()

    def contents(self, situation: Situation) -> Members:
        names = self.follow(situation)
        return rolling(
            self.props.rolling_updates,
            lambda name: _member(self.props, name),
            names,
            turns=names,
            existing=situation.existing,
            spare_names=self.spare_names(),
        )

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name == "current_size":
            return len(child.resources)
        if name == "refs":
            return members.refs(child, path)
        if name == "refs_map":
            return members.refs_map(child, path)
        if name == "show":
            return None
        values = members.by_name(child, name, path)
        return values if name == "outputs" else list(values.values())


def _member(props: ScalingGroupProperties, name: str) -> Member:
    return Member(
        name=name,
        type=props.resource.type,
        properties=members.partly_known(props.resource, "properties"),
        metadata=members.partly_known(props.resource, "metadata"),
        origin=("resource",),
        properties_from=("resource", "properties"),
    )
