"""OS::Heat::AutoScalingGroup."""

from __future__ import annotations

import base64
import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hotplate.resources.groups import members
from hotplate.resources.groups.batches import Rolling, rolling
from hotplate.sdk import (
    Attribute,
    Bounds,
    Child,
    Existing,
    Invalid,
    Member,
    Members,
    Properties,
    Range,
    ScalableType,
    Situation,
    prop,
)

_SIZINGS_REMEMBERED = 20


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

    def check(self) -> Iterator[Invalid]:
        least, most, room = self.min_size, self.max_size, members.room_for(self, "resource")
        yield from members.too_many("min_size", least, room)
        if least > most:
            yield Invalid("min_size must not be greater than max_size.", ("min_size",))
        elif (desired := self.desired_capacity) is not None:
            yield from members.too_many("desired_capacity", desired, room)
            if not least <= desired <= most:
                message = "desired_capacity must be between min_size and max_size."
                yield Invalid(message, ("desired_capacity",))


class AutoScalingGroup(ScalableType[ScalingGroupProperties]):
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
        return Members(members=[_member(props, "member")])

    @classmethod
    def bounds(cls, props: ScalingGroupProperties) -> Bounds:
        most = min(props.max_size, members.room_for(props, "resource"))
        return Bounds(least=props.min_size, most=most, cooldown_s=props.cooldown or 0)

    @classmethod
    def roster(cls, memo: Mapping[str, Any]) -> list[str]:
        return list(memo.get("members", ()))

    def resize(self, size: int, existing: Mapping[str, Existing]) -> None:
        self._fit(size, existing, oldest_go_first=True)

    def contents(self, situation: Situation) -> Members:
        memo = self.context.memo
        arrived = [name for name, one in situation.existing.items() if one.has_arrived]
        if joining := [name for name in arrived if name not in self.roster(memo)]:
            memo["members"] = [*self.roster(memo), *joining]
            self._fit(
                min(len(memo["members"]), self.props.max_size),
                situation.existing,
                oldest_go_first=True,
            )
        self._follow_properties(situation)
        names = self.roster(self.context.memo)
        return rolling(
            self.props.rolling_updates,
            lambda name: _member(self.props, name),
            names,
            turns=names,
            existing=situation.existing,
            spare_names=(self._name(f"spare {number}") for number in itertools.count()),
        )

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name == "current_size":
            return len(child.resources)
        if name == "refs":
            return members.refs(child, path)
        if name == "refs_map":
            return members.refs_map(child, path)
        values = members.by_name(child, name, path)
        return values if name == "outputs" else list(values.values())

    def resource_named(self, child: Child, name: str) -> str:
        """The names cannot be known beforehand, so a number counts from the oldest."""
        return dict(zip(map(str, itertools.count()), child.resources, strict=False)).get(name, name)

    async def finish(self) -> None:
        if self.context.memo.pop("is_resized", False):
            self.start_cooldown()

    def export(self) -> dict[str, Any]:
        return {"oldest_first": self.roster(self.context.memo)}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """However it was scaled, it has the members that it comes with."""
        names = [str(name) for name in data.get("members", ())]
        if isinstance(order := data.get("oldest_first"), list):
            ages = {str(name): position for position, name in enumerate(order)}
            names.sort(key=lambda name: ages.get(name, len(ages)))
        self.context.memo.update(members=names, sizing=_sizing(self.props))
        return await self.create()

    def _follow_properties(self, situation: Situation) -> None:
        """Only a change to the sizes in the template overrules what scaling has made of them."""
        props, memo = self.props, self.context.memo
        sizing, last = _sizing(props), memo.get("sizing")
        if sizing == last:
            return
        size = len(self.roster(memo))
        earlier: list[list[Any]] = memo.get("earlier_sizes", [])
        if last is not None:
            earlier = [[last, size], *(pair for pair in earlier if pair[0] != last)]
        if props.desired_capacity is not None and (last is None or last[2] != sizing[2]):
            size = props.desired_capacity
        if situation.is_rollback:
            size = next((had for under, had in earlier if under == sizing), size)
        memo.update(sizing=sizing, earlier_sizes=earlier[:_SIZINGS_REMEMBERED])
        size = min(max(size, props.min_size), props.max_size)
        if size != len(self.roster(memo)):
            memo["is_resized"] = True
        self._fit(size, situation.existing, oldest_go_first=not situation.is_rollback)

    def _fit(self, size: int, existing: Mapping[str, Existing], *, oldest_go_first: bool) -> None:
        memo = self.context.memo
        names = self.roster(memo)

        def worth(name: str) -> tuple[bool, bool, bool]:
            if (one := existing.get(name)) is None:
                return False, False, False
            return one.was_ready, one.is_protected or one.has_arrived, not one.is_failed

        leaving = sorted(names if oldest_go_first else reversed(names), key=worth)
        gone = set(leaving[: max(len(names) - size, 0)])
        # One that an unfinished shrink has left standing is better than a new one.
        listed = set(names)
        sound = (name for name, one in existing.items() if one.was_ready and not one.is_failed)
        standing = [name for name in sound if name not in listed]
        names = standing[: max(size - len(names), 0)] + [name for name in names if name not in gone]
        while len(names) < size:
            memo["made"] = memo.get("made", 0) + 1
            names.append(self._name(str(memo["made"])))
        memo["members"] = names

    def _name(self, key: str) -> str:
        """Not random, so that a preview names the members as the run will."""
        digest = hashlib.sha256(f"{self.context.marker} {key}".encode()).digest()
        return base64.b32encode(digest).decode()[:12].lower()


def _sizing(props: ScalingGroupProperties) -> list[int | None]:
    return [props.min_size, props.max_size, props.desired_capacity]


def _member(props: ScalingGroupProperties, name: str) -> Member:
    return Member(
        name=name,
        type=props.resource.type,
        properties=members.partly_known(props.resource, "properties"),
        metadata=members.partly_known(props.resource, "metadata"),
        origin=("resource",),
        properties_from=("resource", "properties"),
    )
