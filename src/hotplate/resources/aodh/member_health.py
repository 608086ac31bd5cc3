"""Alarms on a load balancer's members."""

from __future__ import annotations

from hotplate.resources.aodh.base import Alarm
from hotplate.resources.aodh.properties import AlarmProperties
from hotplate.sdk import prop


class MemberHealthProperties(AlarmProperties):
    pool: str = prop("The pool whose members are watched.", names="octavia.pool", update=True)
    stack: str = prop("The root stack that holds the group.")
    autoscaling_group_id: str = prop("The group, as get_resource gives it.", update=True)


class MemberHealthAlarm(Alarm[MemberHealthProperties]):
    """An alarm that goes off when a member of an Octavia pool fails its health checks.

    With the action trust+heat://, Aodh has the group's failed members replaced.
    """

    name = "OS::Aodh::LBMemberHealthAlarm"
    properties = MemberHealthProperties
    alarm_type = "loadbalancer_member_health"
    renamed = {"pool": "pool_id", "stack": "stack_id"}
