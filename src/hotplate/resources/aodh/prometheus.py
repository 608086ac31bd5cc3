"""Alarms on Prometheus's metrics."""

from __future__ import annotations

from hotplate.resources.aodh.base import Alarm
from hotplate.resources.aodh.properties import AlarmProperties, operator_prop, threshold_prop
from hotplate.sdk import prop


class PrometheusProperties(AlarmProperties):
    query: str = prop("The PromQL expression that gives the value.", update=True)
    comparison_operator: str | None = operator_prop()
    threshold: float = threshold_prop()


class PrometheusAlarm(Alarm[PrometheusProperties]):
    """An alarm on the result of a Prometheus query."""

    name = "OS::Aodh::PrometheusAlarm"
    properties = PrometheusProperties
    alarm_type = "prometheus"
