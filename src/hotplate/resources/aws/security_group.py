"""AWS::EC2::SecurityGroup."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.resources.aws.layer import Layer
from hotplate.resources.aws.translation import Into, Item, each
from hotplate.resources.neutron import rules, security_group
from hotplate.sdk import Format, Invalid, Properties, prop

_ANY = (None, "", "-1")
_ICMP = ("icmp", "icmpv6", "ipv6-icmp", "1", "58")
_OTHER_ENDS = ("CidrIp", "SourceSecurityGroupId", "SourceSecurityGroupName")
_LAST_PORT = 65535


class Rule(Properties):
    protocol: str | None = prop("The protocol. Without one, or with -1, any.", key="IpProtocol")
    first: str | None = prop("The first port, or the ICMP type. -1 is any.", key="FromPort")
    last: str | None = prop("The last port, or the ICMP code. -1 is any.", key="ToPort")
    cidr: str | None = prop("The addresses at the other end.", Format("net_cidr"), key="CidrIp")
    group_id: str | None = prop(
        "The group whose ports are the other end.",
        key="SourceSecurityGroupId",
        names="neutron.security_group",
    )
    group_name: str | None = prop(
        "The same.", key="SourceSecurityGroupName", names="neutron.security_group"
    )

    def check(self) -> Iterator[Invalid]:
        if self.protocol not in _ANY and not rules.PROTOCOLS.allows(self.protocol.lower()):
            yield Invalid(f"IpProtocol must be -1, or {rules.PROTOCOLS}.", ("IpProtocol",))
        for name, port in (("FromPort", self.first), ("ToPort", self.last)):
            is_port = port and re.fullmatch("[0-9]{1,5}", port) and int(port) <= _LAST_PORT
            if not (is_port or port in _ANY):
                yield Invalid(f"{name} must be a number from -1 to {_LAST_PORT}.", (name,))
                return
        ports = _ports(self.plain())
        is_range = len(ports) == 2 and ports["port_range_min"] <= ports["port_range_max"]
        if ports and self.protocol in _ANY:
            yield Invalid("FromPort and ToPort need an IpProtocol.")
        elif ports and not is_range and str(self.protocol).lower() not in _ICMP:
            yield Invalid("Give both FromPort and ToPort, with the lower one first.")
        if len(list(filter(None, (self.cidr, self.group_id, self.group_name)))) > 1:
            yield Invalid(f"Give only one of {', '.join(_OTHER_ENDS)}.")


def _ports(rule: Item) -> Item:
    first, last = (None if rule.get(n) in _ANY else int(rule[n]) for n in ("FromPort", "ToPort"))
    if first == 0 and str(rule.get("IpProtocol")).lower() not in _ICMP:
        # AWS counts from 0, which Neutron refuses.
        first, last = (None, None) if last == _LAST_PORT else (1, last)
    ends = {"port_range_min": first, "port_range_max": last}
    return {name: port for name, port in ends.items() if port is not None}


def _as_native(direction: str, rule: Item) -> Item:
    group = rule.get("SourceSecurityGroupId") or rule.get("SourceSecurityGroupName")
    protocol = rule.get("IpProtocol")
    optional = {
        "id": rule.get("id"),  # Of one that drift found to have been added.
        "protocol": None if protocol in _ANY else str(protocol).lower(),
        "remote_ip_prefix": rule.get("CidrIp"),
        "remote_group_id": group,
    }
    return {
        "direction": direction,
        "ethertype": "IPv6" if ":" in rule.get("CidrIp", "") else "IPv4",
        "remote_mode": "remote_group_id" if group else "remote_ip_prefix",
        **_ports(rule),
        **{name: value for name, value in optional.items() if value},
    }


def _as_added(direction: str, rule: Mapping[str, Any]) -> Item | None:
    names = {
        "id": "id",
        "protocol": "IpProtocol",
        "port_range_min": "FromPort",
        "port_range_max": "ToPort",
        "remote_ip_prefix": "CidrIp",
        "remote_group_id": "SourceSecurityGroupId",
    }
    if rule["direction"] != direction:
        return None
    return {own: str(rule[name]) for name, own in names.items() if name in rule}


def _rules(direction: str) -> Into:
    convert = functools.partial(_as_native, direction)
    return each("rules", convert, added=functools.partial(_as_added, direction))


class SecurityGroupProperties(Properties):
    description: str = prop("What the group is for.", key="GroupDescription")
    ingress: list[Rule] = prop(
        "The traffic to let in.", key="SecurityGroupIngress", default=[], update=True
    )
    egress: list[Rule] = prop(
        "The traffic to let out. Without any rule, all may leave.",
        key="SecurityGroupEgress",
        default=[],
        update=True,
    )
    vpc: str | None = prop(
        "The VPC that it is meant for. Neutron lets every network use it all the same.", key="VpcId"
    )


class SecurityGroup(Layer[SecurityGroupProperties]):
    """Says which traffic may reach and leave the instances and interfaces in the group."""

    name = "AWS::EC2::SecurityGroup"
    properties = SecurityGroupProperties
    native = security_group.SecurityGroup
    becomes = {
        "GroupDescription": Into("description"),
        "SecurityGroupIngress": _rules("ingress"),
        "SecurityGroupEgress": _rules("egress"),
    }
