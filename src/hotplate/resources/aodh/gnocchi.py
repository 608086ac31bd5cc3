"""Alarms on Gnocchi's metrics."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from hotplate.resources.aodh import properties
from hotplate.resources.aodh.base import Alarm, Fields
from hotplate.sdk import Format, Invalid, prop


class GnocchiProperties(properties.AlarmProperties):
    aggregation_method: str = prop("What gives a period's value, such as mean.", update=True)
    granularity: int | None = prop(
        "The seconds in a period, which the metric's archive policy must keep. By default 60.",
        update=True,
    )
    evaluation_periods: int | None = properties.periods_prop()
    comparison_operator: str | None = properties.operator_prop()
    threshold: float = properties.threshold_prop()


class ResourceProperties(GnocchiProperties):
    metric: str = prop("The metric's name.", update=True)
    resource_id: str = prop("The id of the resource that has it.", update=True)
    resource_type: str = prop("Gnocchi's type of that resource, such as instance.", update=True)


class ResourceAlarm(Alarm[ResourceProperties]):
    """An alarm on one metric of one resource."""

    name = "OS::Aodh::GnocchiResourcesAlarm"
    properties = ResourceProperties
    alarm_type = "gnocchi_resources_threshold"


class ByMetricsProperties(GnocchiProperties):
    metrics: list[str] = prop("The ids of the metrics.", update=True)


class ByMetricsAlarm(Alarm[ByMetricsProperties]):
    """An alarm on a list of metrics, taken together."""

    name = "OS::Aodh::GnocchiAggregationByMetricsAlarm"
    properties = ByMetricsProperties
    alarm_type = "gnocchi_aggregation_by_metrics_threshold"


class ByResourcesProperties(GnocchiProperties):
    metric: str = prop("The metric's name.", update=True)
    resource_type: str = prop("Gnocchi's type of the resources, such as instance.", update=True)
    query: str = prop("The search that finds the resources, as JSON text.", update=True)

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        if not Format("json_string").allows(self.query):
            example = '{"=": {"server_group": "web"}}'
            yield Invalid(f"query must be JSON text, such as {example}.", ("query",))


class ByResourcesAlarm(Alarm[ByResourcesProperties]):
    """An alarm on one metric of all the resources that a search finds, such as a group's."""

    name = "OS::Aodh::GnocchiAggregationByResourcesAlarm"
    properties = ByResourcesProperties
    alarm_type = "gnocchi_aggregation_by_resources_threshold"

    def from_rule(self, rule: Fields, project_id: str) -> Fields:
        """Each write wraps the search in one more test of the project, which is taken off here."""
        search, written = json.loads(rule["query"]), json.loads(self.props.query)
        while search != written and (inner := _within_project_test(search, project_id)) is not None:
            search = inner
        return rule | {"query": self.props.query if search == written else json.dumps(search)}


def _within_project_test(search: Any, project_id: str) -> Any:
    match search:
        case {"and": [{"or": [test, _]} | test, inner]}:
            if test == {"=": {"created_by_project_id": project_id}}:
                return inner
    return None
