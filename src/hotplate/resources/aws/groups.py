"""OS::Heat::InstanceGroup and AWS::AutoScaling::AutoScalingGroup."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.resources.aws.launch_configuration import LaunchConfiguration
from hotplate.resources.aws.launched_group import GroupProperties, LaunchedGroup, RollingUpdate
from hotplate.resources.common.known import are_known
from hotplate.resources.groups import members
from hotplate.resources.groups.roster import ScalableGroup, Sizing
from hotplate.sdk import Bounds, Invalid, MakePart, Properties, Range, prop

_CONFIGURATION = "A reference to the launch configuration."
_ROLLING = "Change the instances, a few at a time, when the launch configuration changes."


class InstanceGroupProperties(GroupProperties):
    configuration: str = prop(_CONFIGURATION, key="LaunchConfigurationName", update=True)
    size: int = prop("How many instances there are.", Range(0), key="Size", update=True)

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        yield from members.too_many("Size", self.size, members.MOST_MEMBERS)


class InstanceGroupPolicies(Properties):
    rolling: RollingUpdate | None = prop(_ROLLING, key="RollingUpdate")


class InstanceGroup(LaunchedGroup[InstanceGroupProperties]):
    """A fixed number of instances from a launch configuration."""

    name = "OS::Heat::InstanceGroup"
    properties = InstanceGroupProperties
    update_policies = InstanceGroupPolicies

    def sizing(self) -> Sizing:
        return Sizing(self.props.size, self.props.size, None)

    def shared(self) -> dict[str, Any]:
        return self.tagged("groupname")


class ScalingGroupProperties(GroupProperties):
    configuration: str | None = prop(_CONFIGURATION, key="LaunchConfigurationName", update=True)
    model: str | None = prop(
        "A server whose image, flavor, key pair and security groups the instances get, instead of "
        "a launch configuration.",
        key="InstanceId",
        names="nova.server",
    )
    least: int = prop("The fewest instances.", Range(0), key="MinSize", update=True)
    most: int = prop("The most instances.", Range(0), key="MaxSize", update=True)
    desired: int | None = prop(
        "How many there are at first, and whenever this changes. By default MinSize.",
        key="DesiredCapacity",
        update=True,
    )
    cooldown: int | None = prop(
        "Seconds after a change of size in which signals are ignored.", key="Cooldown", update=True
    )
    subnets: list[str] | None = prop(
        "One subnet, for the instances' ports.", key="VPCZoneIdentifier", names="neutron.subnet"
    )

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        sources = "LaunchConfigurationName", "InstanceId"
        if are_known(self, *sources) and sum(map(self.given, sources)) != 1:
            yield Invalid("Give one of LaunchConfigurationName and InstanceId.")
        subnets = self.plain().get("VPCZoneIdentifier")
        if isinstance(subnets, list) and len(subnets) > 1:
            yield Invalid("VPCZoneIdentifier takes only one subnet.", ("VPCZoneIdentifier",))
        names = ("MinSize", "MaxSize", "DesiredCapacity")
        yield from Sizing(self.least, self.most, self.desired).check(names, members.MOST_MEMBERS)


class ScalingGroupPolicies(Properties):
    rolling: RollingUpdate | None = prop(_ROLLING, key="AutoScalingRollingUpdate")


class AutoScalingGroup(
    LaunchedGroup[ScalingGroupProperties], ScalableGroup[ScalingGroupProperties]
):
    """Instances from a launch configuration, whose number scaling policies raise and lower."""

    name = "AWS::AutoScaling::AutoScalingGroup"
    properties = ScalingGroupProperties
    update_policies = ScalingGroupPolicies

    @classmethod
    def expand(cls, props: ScalingGroupProperties, part: MakePart) -> Mapping[str, Any]:
        if not props.given("InstanceId"):
            return {}
        model = {"InstanceId": props.plain()["InstanceId"]}
        return {"LaunchConfigurationName": part("configuration", LaunchConfiguration, model)}

    @classmethod
    def bounds(cls, props: ScalingGroupProperties) -> Bounds:
        most = min(props.most, members.MOST_MEMBERS)
        return Bounds(least=props.least, most=most, cooldown_s=props.cooldown or 0)

    def sizing(self) -> Sizing:
        return Sizing(self.props.least, self.props.most, self.props.desired)

    def shared(self) -> dict[str, Any]:
        subnet = {"SubnetId": self.props.subnets[0]} if self.props.subnets else {}
        return self.tagged("groupname", "AutoScalingGroupName") | subnet
