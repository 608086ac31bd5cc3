"""Alarms on the statistics of Ceilometer's former API."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from hotplate.resources.aodh import properties
from hotplate.resources.aodh.base import Alarm, Fields
from hotplate.sdk import OneOf, Properties, prop

P = TypeVar("P", bound=Properties)

# Ceilometer files a server's `metering.*` metadata under `user_metadata` in these meters' samples.
_SERVER_METER = re.compile(
    r"instance|memory(\.usage|\.resident)?|cpu(_util)?|vcpus|disk\.(root|ephemeral)\.size"
    r"|disk(\.device)?\.(read|write)\.(requests|bytes)(\.rate)?"
    r"|network\.(incoming|outgoing)\.(bytes|packets)(\.rate)?"
)
_PREFIX = re.compile(r"^(metadata\.)?((user_metadata|metering)\.)?")


def metadata_conditions(meter: str, metadata: Mapping[str, Any]) -> list[Fields]:
    section = "user_metadata" if _SERVER_METER.fullmatch(meter) else "metering"
    return [
        {"field": f"metadata.{section}.{_PREFIX.sub('', key)}", "op": "eq", "value": str(value)}
        for key, value in sorted(metadata.items())
    ]


class MeterAlarm(Alarm[P]):
    alarm_type = "threshold"
    without_it = (
        "They went with Ceilometer's API. "
        "Use OS::Aodh::GnocchiAggregationByResourcesAlarm or OS::Aodh::PrometheusAlarm."
    )

    async def finish(self) -> None:
        await super().finish()
        self.context.note(f"Today's Aodh refuses threshold alarms. {self.without_it}")

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if key == "query":  # Aodh adds the project.
            written, shown = (
                [c for c in q if c["field"] != "project_id"] for q in (written, shown)
            )
        return super().shows(key, written, shown)


class ThresholdProperties(properties.AlarmProperties):
    meter_name: str = prop("The meter, such as cpu_util.")
    statistic: str | None = prop(
        "What gives a period's value. By default avg.",
        OneOf(["count", "avg", "sum", "min", "max"]),
        update=True,
    )
    period: int | None = prop("The seconds in a period. By default 60.", update=True)
    evaluation_periods: int | None = properties.periods_prop()
    comparison_operator: str | None = properties.operator_prop()
    threshold: float = properties.threshold_prop()
    query: list[properties.Condition] | None = prop("What a sample must meet.", update=True)
    matching_metadata: dict[str, Any] = prop(
        "The `metering.*` metadata that a sample's resource must have.", default={}, update=True
    )


class ThresholdAlarm(MeterAlarm[ThresholdProperties]):
    """An alarm on a Ceilometer meter. Only an old Aodh has these: today's refuses them."""

    name = "OS::Aodh::Alarm"
    properties = ThresholdProperties
    support = "DEPRECATED"

    def fields(self, props: ThresholdProperties) -> Fields:
        fields = super().fields(props)
        matching = metadata_conditions(props.meter_name, fields.pop("matching_metadata"))
        return fields | {"query": fields.get("query", []) + matching}
