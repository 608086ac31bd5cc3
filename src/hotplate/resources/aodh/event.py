"""Alarms on notifications."""

from __future__ import annotations

from hotplate.resources.aodh.base import Alarm
from hotplate.resources.aodh.properties import AlarmProperties, Condition
from hotplate.sdk import prop


class EventProperties(AlarmProperties):
    event_type: str = prop("The events to look at. A * matches any text.", default="*", update=True)
    query: list[Condition] | None = prop("What an event's fields must all meet.", update=True)


class EventAlarm(Alarm[EventProperties]):
    """An alarm that goes off when a service reports an event, such as a server's deletion."""

    name = "OS::Aodh::EventAlarm"
    properties = EventProperties
    alarm_type = "event"
