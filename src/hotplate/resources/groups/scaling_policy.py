"""OS::Heat::ScalingPolicy."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from hotplate.sdk import Adjustment, Attribute, Invalid, OneOf, PolicyType, Properties, Range, prop

CHANGE, EXACT, PERCENT = "change_in_capacity", "exact_capacity", "percent_change_in_capacity"


class PolicyProperties(Properties):
    auto_scaling_group_id: str = prop("The group, as get_resource gives it.")
    adjustment_type: str = prop(
        "Whether scaling_adjustment is added to the size, is the size, or is a percentage to add.",
        OneOf([CHANGE, EXACT, PERCENT]),
        update=True,
    )
    scaling_adjustment: float = prop("The amount. A negative one shrinks the group.", update=True)
    min_adjustment_step: int | None = prop(
        "The fewest members that a percentage adds or removes.", Range(0), update=True
    )
    cooldown: float | None = prop(
        "Seconds after this policy has scaled the group in which the group ignores all signals.",
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        if self.given("min_adjustment_step") and self.adjustment_type != PERCENT:
            message = f"min_adjustment_step needs the adjustment_type {PERCENT}."
            yield Invalid(message, ("min_adjustment_step",))


class ScalingPolicy(PolicyType[PolicyProperties]):
    """Resizes a scaling group each time it is signalled."""

    name = "OS::Heat::ScalingPolicy"
    properties = PolicyProperties
    attributes = {
        "alarm_url": Attribute("A signed URL. A POST to it needs no token.", "string", secret=True),
        "signal_url": Attribute("A URL for a POST with a user's token.", "string"),
    }

    @classmethod
    def adjustment(cls, props: PolicyProperties) -> Adjustment:
        return Adjustment(
            group=props.auto_scaling_group_id,
            resize=lambda size: _resized(props, size),
            cooldown_s=props.cooldown or 0,
        )

    @classmethod
    def trigger(cls, body: Any) -> str:
        reason = body.get("reason") if isinstance(body, dict) else None
        return f"Alarm: {reason}" if isinstance(reason, str) and reason else "Signalled"

    async def prepare(self) -> None:
        self.context.credential()

    async def attribute(self, name: str) -> Any:
        if name == "alarm_url":
            return self.context.credential().signed_url()
        return self.context.credential().signal_url if name == "signal_url" else None


def _resized(props: PolicyProperties, size: int) -> int:
    amount = Fraction(str(props.scaling_adjustment))
    if props.adjustment_type == EXACT:
        return math.trunc(amount)
    if props.adjustment_type == CHANGE:
        return size + math.trunc(amount)
    share = abs(size * amount / 100)
    step = max(1 if 0 < share < 1 else math.trunc(share), props.min_adjustment_step or 0)
    return size + (step if amount > 0 else -step if amount < 0 else 0)
