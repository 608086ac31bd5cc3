"""AWS::CloudWatch::Alarm: the threshold alarm in CloudFormation's words."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from hotplate.resources.aodh.base import Fields
from hotplate.resources.aodh.properties import actions_prop, check_actions
from hotplate.resources.aodh.threshold import MeterAlarm, metadata_conditions
from hotplate.resources.common.known import are_known
from hotplate.sdk import Invalid, OneOf, Properties, prop

_WORDS = {
    "ComparisonOperator": {
        "GreaterThanOrEqualToThreshold": "ge",
        "GreaterThanThreshold": "gt",
        "LessThanThreshold": "lt",
        "LessThanOrEqualToThreshold": "le",
    },
    "Statistic": {
        "SampleCount": "count",
        "Average": "avg",
        "Sum": "sum",
        "Minimum": "min",
        "Maximum": "max",
    },
}
_NUMBERS = {"Period": int, "EvaluationPeriods": int, "Threshold": float}


class Dimension(Properties):
    name: str = prop("The metadata's key, after `metering.`.", key="Name")
    value: str = prop("Its value.", key="Value")


class CloudWatchProperties(Properties):
    description: str | None = prop("What it is for.", key="AlarmDescription", update=True)
    metric: str = prop("The Ceilometer meter.", key="MetricName", update=True)
    namespace: str | None = prop(
        "A label. Meters share one namespace, so MetricName alone chooses.",
        key="Namespace",
        update=True,
    )
    units: str | None = prop("Refused: Aodh converts no units.", key="Units", update=True)
    dimensions: list[Dimension] | None = prop(
        "The metadata that a sample's resource must have.", key="Dimensions", update=True
    )
    statistic: str = prop(
        "What gives a period's value.", OneOf([*_WORDS["Statistic"]]), key="Statistic", update=True
    )
    period: str = prop("The seconds in a period.", key="Period", update=True)
    periods: str = prop(
        "For how many periods in a row the comparison must hold.",
        key="EvaluationPeriods",
        update=True,
    )
    operator: str = prop(
        "How the value is held against the threshold.",
        OneOf([*_WORDS["ComparisonOperator"]]),
        key="ComparisonOperator",
        update=True,
    )
    threshold: str = prop("The number to compare with.", key="Threshold", update=True)
    on_alarm: list[str] | None = actions_prop("it goes off", "AlarmActions")
    on_ok: list[str] | None = actions_prop("all is well again", "OKActions")
    on_no_data: list[str] | None = actions_prop("data is lacking", "InsufficientDataActions")

    def check(self) -> Iterator[Invalid]:
        yield from check_actions(self, "AlarmActions", "OKActions", "InsufficientDataActions")
        if self.given("Units") and are_known(self, "Units"):
            message = "Aodh converts no units. Leave Units out, and give Threshold in the meter's."
            yield Invalid(message, ("Units",))
        for name, kind in _NUMBERS.items():
            if are_known(self, name) and not _is_number(self.plain()[name], kind):
                noun = "a whole number" if kind is int else "a number"
                yield Invalid(f"{name} must be {noun}.", (name,))


def _is_number(text: str, kind: type) -> bool:
    try:
        return math.isfinite(kind(text))
    except (ValueError, OverflowError):
        return False


class CloudWatchAlarm(MeterAlarm[CloudWatchProperties]):
    """An alarm on a Ceilometer meter. Only an old Aodh has these: today's refuses them."""

    name = "AWS::CloudWatch::Alarm"
    properties = CloudWatchProperties
    not_fields = frozenset({"Namespace"})
    renamed = {
        "AlarmActions": "alarm_actions",
        "AlarmDescription": "description",
        "ComparisonOperator": "comparison_operator",
        "Dimensions": "query",
        "EvaluationPeriods": "evaluation_periods",
        "InsufficientDataActions": "insufficient_data_actions",
        "MetricName": "meter_name",
        "OKActions": "ok_actions",
        "Period": "period",
        "Statistic": "statistic",
        "Threshold": "threshold",
    }

    def fields(self, props: CloudWatchProperties) -> Fields:
        fields, plain = super().fields(props), props.plain()
        for name, words in _WORDS.items():
            fields[self.renamed[name]] = words.get(plain[name], plain[name])
        for name, kind in _NUMBERS.items():
            fields[self.renamed[name]] = kind(plain[name])
        metadata = {one.name: one.value for one in props.dimensions or ()}
        query = metadata_conditions(props.metric, metadata)
        return fields | {"query": query, "repeat_actions": True}

    def as_property(self, name: str, shown: Any) -> Any:
        if name == "Dimensions":
            own = (one for one in shown if one["field"] != "project_id")
            return [{"Name": one["field"].split(".", 2)[-1], "Value": one["value"]} for one in own]
        if name in _WORDS:
            return next((word for word, ours in _WORDS[name].items() if ours == shown), shown)
        return str(shown) if name in _NUMBERS else shown
