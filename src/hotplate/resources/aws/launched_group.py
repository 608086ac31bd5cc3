"""What the groups have in common whose instances are made from a launch configuration."""

from __future__ import annotations

import abc
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from hotplate.resources.aws.launch_configuration import LaunchConfiguration
from hotplate.resources.aws.translation import Pair
from hotplate.resources.groups.batches import Rolling, rolling
from hotplate.resources.groups.roster import RosteredGroup
from hotplate.sdk import (
    Attribute,
    Child,
    Invalid,
    Member,
    Members,
    Properties,
    Range,
    ResourceError,
    Situation,
    is_known,
    prop,
)

_CONFIGURATION = "LaunchConfigurationName"
_DURATION = re.compile(r"PT(?=\d)(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,6})S)?")


class RollingUpdate(Properties):
    batch: int = prop("The most that change at once.", Range(1), key="MaxBatchSize", default=1)
    in_service: int = prop(
        "The fewest that must be untouched at any time. Spare ones are made if need be.",
        Range(0),
        key="MinInstancesInService",
        default=0,
    )
    pause: str = prop("The wait between batches, such as PT1M30S.", key="PauseTime", default="PT0S")

    def check(self) -> Iterator[Invalid]:
        if not _DURATION.fullmatch(self.pause):
            yield Invalid("PauseTime must be a duration such as PT1H2M3S.", ("PauseTime",))

    def as_native(self) -> Rolling:
        hours, minutes, seconds = (int(n or 0) for n in _DURATION.findall(self.pause)[0])
        return Rolling.restore(
            {
                "max_batch_size": self.batch,
                "min_in_service": self.in_service,
                "pause_time": hours * 3600 + minutes * 60 + seconds,
            }
        )


class GroupProperties(Properties):
    zones: list[str] = prop(
        "The zones to spread the instances over. With none, Nova chooses.", key="AvailabilityZones"
    )
    balancers: list[Any] | None = prop("It must be empty.", key="LoadBalancerNames")
    tags: list[Pair] | None = prop("Becomes each server's metadata.", key="Tags")
    configuration: str | None  # Each kind of group declares it.

    def check(self) -> Iterator[Invalid]:
        listed = self.plain().get("LoadBalancerNames")  # Its references are never known early.
        if isinstance(listed, list) and listed:
            yield Invalid(
                "LoadBalancerNames must be empty: Hotplate has no "
                "AWS::ElasticLoadBalancing::LoadBalancer. Put an OS::Octavia::PoolMember into each "
                "member of an OS::Heat::AutoScalingGroup instead.",
                ("LoadBalancerNames",),
            )


P = TypeVar("P", bound=GroupProperties)


class LaunchedGroup(RosteredGroup[P]):
    # The memo has "launch", the properties that new members get, and by member "kept", the earlier
    # ones that it goes on with, and "zones".

    service = "nova"
    attributes = {"InstanceList": Attribute("The instances' addresses, with commas.", "string")}

    @classmethod
    def sample(cls, props: P) -> Members:
        return Members(members=[])  # The launch configuration is checked in its own right.

    @abc.abstractmethod
    def shared(self) -> dict[str, Any]:
        """Return what each member gets from the group itself."""

    def contents(self, situation: Situation) -> Members:
        names = self.follow(situation)
        policy = situation.update_policy and situation.update_policy.rolling
        self._follow_configuration(situation, rolls=bool(policy))
        zones, shared = self._spread([*names, *situation.existing]), self.shared()
        memo = self.context.memo

        def member(name: str) -> Member:
            zone = {"AvailabilityZone": zones[name]} if name in zones else {}
            properties = memo["kept"].get(name, memo["launch"]) | shared | zone
            return Member(name=name, type="AWS::EC2::Instance", properties=properties)

        if not policy:
            return Members(members=list(map(member, names)))
        return rolling(
            policy.as_native(),
            member,
            names,
            turns=names,
            existing=situation.existing,
            spare_names=self.spare_names(),
        )

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name == "show":
            return None
        if name != "InstanceList":
            raise ResourceError(f"It has no attribute {name!r}.")
        addresses = [child.attribute(member, "PublicIp") for member in child.resources]
        unknown = [address for address in addresses if not is_known(address)]
        return unknown[0] if unknown else ",".join(addresses) or None

    def tagged(self, *own_keys: str) -> dict[str, Any]:
        """Alarms find a group's servers by these keys, whose value is a reference to the group."""
        group = self.context.physical_id or self.context.name  # A preview may have no id.
        own = [{"Key": f"metering.{key}", "Value": group} for key in own_keys]
        return {"Tags": [*own, *(tag.plain() for tag in self.props.tags or ())]}

    def _follow_configuration(self, situation: Situation, *, rolls: bool) -> None:
        """Without a rolling update, a new configuration is only for new and failed members."""
        memo, name = self.context.memo, str(self.props.configuration)
        former, kept = memo.get("launch"), memo.get("kept", {})
        if former is None or former[_CONFIGURATION] != name:
            launch = LaunchConfiguration.named(self.context, name).launch()
            launch.pop("UserData", None)  # It may be secret, so each member reads it for itself.
            memo["launch"] = launch | {_CONFIGURATION: name}
            kept = {} if rolls or not former else dict.fromkeys(situation.existing, former) | kept
        sound = {n for n, one in situation.existing.items() if one.was_ready and not one.is_failed}
        memo["kept"] = {member: kept[member] for member in kept if member in sound}

    def _spread(self, names: Sequence[str]) -> Mapping[str, str]:
        """Give each new member the zone that has the fewest."""
        offered, earlier = list(filter(None, self.props.zones)), self.context.memo.get("zones", {})
        zones = {name: earlier[name] for name in names if name in earlier}
        counts = Counter(zones.values())
        for name in names if offered else ():
            if name not in zones:
                zones[name] = min(offered, key=counts.__getitem__)
                counts[zones[name]] += 1
        self.context.memo["zones"] = zones
        return zones
