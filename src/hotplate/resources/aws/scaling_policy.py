"""AWS::AutoScaling::ScalingPolicy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.resources.groups import scaling_policy as native
from hotplate.sdk import Adjustment, Attribute, Invalid, OneOf, PolicyType, Properties, Range, prop

_PERCENT = "PercentChangeInCapacity"
_KINDS = {
    "ChangeInCapacity": native.CHANGE,
    "ExactCapacity": native.EXACT,
    _PERCENT: native.PERCENT,
}


class PolicyProperties(Properties):
    group: str = prop("A reference to the group.", key="AutoScalingGroupName")
    kind: str = prop(
        "Whether ScalingAdjustment is added to the size, is the size, or is a percentage to add.",
        OneOf(list(_KINDS)),
        key="AdjustmentType",
        update=True,
    )
    amount: int = prop(
        "The amount. A negative one shrinks the group.", key="ScalingAdjustment", update=True
    )
    least_step: int | None = prop(
        "The fewest members that a percentage adds or removes.",
        Range(0),
        key="MinAdjustmentStep",
        update=True,
    )
    cooldown: int | None = prop(
        "Seconds after this policy has scaled the group in which the group ignores all signals.",
        key="Cooldown",
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        if self.given("MinAdjustmentStep") and self.kind != _PERCENT:
            message = f"MinAdjustmentStep needs the AdjustmentType {_PERCENT}."
            yield Invalid(message, ("MinAdjustmentStep",))


class ScalingPolicy(PolicyType[PolicyProperties]):
    """Resizes a scaling group each time it is signalled. A reference to it is its AlarmUrl."""

    name = "AWS::AutoScaling::ScalingPolicy"
    properties = PolicyProperties
    attributes = {
        "AlarmUrl": Attribute("A signed URL. A POST to it needs no token.", "string", secret=True)
    }
    referenced_by = "AlarmUrl"

    @classmethod
    def adjustment(cls, props: PolicyProperties) -> Adjustment:
        translated = {
            "auto_scaling_group_id": props.group,
            "adjustment_type": _KINDS[props.kind],
            "scaling_adjustment": props.amount,
            "min_adjustment_step": props.least_step,
            "cooldown": props.cooldown,
        }
        return native.ScalingPolicy.adjustment(native.PolicyProperties.restore(translated))

    @classmethod
    def trigger(cls, body: Any) -> str:
        return native.ScalingPolicy.trigger(body)

    async def prepare(self) -> None:
        self.context.credential()

    async def attribute(self, name: str) -> Any:
        return self.context.credential().signed_url() if name == "AlarmUrl" else None
