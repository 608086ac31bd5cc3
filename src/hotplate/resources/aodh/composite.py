"""Alarms that join several rules."""

from __future__ import annotations

from typing import Any

from hotplate.resources.aodh.base import Alarm, Fields
from hotplate.resources.aodh.properties import AlarmProperties
from hotplate.sdk import Length, OneOf, Properties, prop


class CompositeRule(Properties):
    operator: str = prop("Whether all of the rules must hold, or any.", OneOf(["or", "and"]))
    rules: list[dict[str, Any]] = prop(
        "Each is one of Aodh's threshold rules with its `type`, or a list under `and` or `or`.",
        Length(2),
    )


class CompositeProperties(AlarmProperties):
    composite_rule: CompositeRule = prop("The rules, and how they are joined.", update=True)


class CompositeAlarm(Alarm[CompositeProperties]):
    """An alarm on several thresholds at once."""

    name = "OS::Aodh::CompositeAlarm"
    properties = CompositeProperties
    alarm_type = "composite"

    def to_rule(self, fields: Fields) -> Fields:
        joined = fields["composite_rule"]
        return {joined["operator"]: joined["rules"]}

    def from_rule(self, rule: Fields, project_id: str) -> Fields:
        if len(rule) > 1:  # Aodh also takes a single threshold rule.
            rule = {"or": [rule]}
        ((operator, rules),) = rule.items()
        return {"composite_rule": {"operator": operator, "rules": rules}}
