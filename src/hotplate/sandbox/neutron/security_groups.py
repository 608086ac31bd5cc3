"""Security groups and their rules."""

from __future__ import annotations

import json
from ipaddress import ip_network
from typing import Any, ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import NAME, REQUIRED, Collection, Field, revise
from hotplate.sandbox.neutron.tables import PORTS, RULES, SECURITY_GROUPS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Account, Call, Fault
from hotplate.sandbox.world import World

# fmt: off
_PROTOCOLS = {
    "ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47, "hopopt": 0, "icmp": 1, "igmp": 2,
    "ip": 0, "ipip": 4, "ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": 58, "icmpv6": 58,
    "ipv6-nonxt": 59, "ipv6-opts": 60, "ipv6-route": 43, "ospf": 89, "pgm": 113, "rsvp": 46,
    "sctp": 132, "tcp": 6, "udp": 17, "udplite": 136, "vrrp": 112,
}
# fmt: on
_WITH_PORTS = (6, 17, 33, 132, 136)
_ICMP = (1, 58)
_ONLY_V6 = (41, 43, 44, 58, 59, 60)


class Groups(Collection):
    table = SECURITY_GROUPS
    path = "security-groups"
    missing = ("SecurityGroupNotFound", "Security group {} does not exist")
    fields: ClassVar = {"name": NAME, "stateful": Field(checks.boolean, True)}
    computed = ("shared", "security_group_rules")

    def extras(self, call: Call, doc: Doc) -> Doc:
        rules: list[Doc] = [
            _RULES_API.view(call, rule) | {"tags": [], "standard_attr_id": rule["_number"]}
            for rule in call.store.find(RULES, "security_group_id", doc["id"])
        ]
        return {"shared": False, "security_group_rules": rules}

    def on_list(self, call: Call) -> None:
        default_group(call.world, call.account.project_id)

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        is_default = "_default_of" in doc
        if not is_default:
            _refuse_default_name(doc)
            default_group(call.world, doc["project_id"])
        call.store.put(SECURITY_GROUPS, doc | {"_audience": [doc["project_id"]]})
        owner = Call(call.world, Account(doc["project_id"]))
        for ethertype in ("IPv4", "IPv6"):
            rule = {"security_group_id": doc["id"], "ethertype": ethertype}
            _RULES_API.create(owner, rule | {"direction": "egress"}, description=None)
            if is_default:
                rule |= {"direction": "ingress", "remote_group_id": doc["id"]}
                _RULES_API.create(owner, rule, description=None)

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        if doc["name"] != old["name"]:
            if "_default_of" in doc:
                message = "Updating default security group not allowed."
                raise Fault(409, message, "SecurityGroupCannotUpdateDefault")
            _refuse_default_name(doc)
        if doc["stateful"] != old["stateful"]:
            _refuse_in_use(call, doc)

    def on_delete(self, call: Call, doc: Doc) -> None:
        _refuse_in_use(call, doc)
        if "_default_of" in doc and not call.account.admin:
            message = "Insufficient rights for removing default security group."
            raise Fault(409, message, "SecurityGroupCannotRemoveDefault")
        for field in ("security_group_id", "remote_group_id"):
            for rule in call.store.find(RULES, field, doc["id"]):
                call.store.delete(RULES, rule["id"])


def _refuse_default_name(doc: Doc) -> None:
    if doc["name"].lower() == "default":
        message = "Default security group already exists."
        raise Fault(409, message, "SecurityGroupDefaultAlreadyExists")


def _refuse_in_use(call: Call, doc: Doc) -> None:
    if call.store.has(PORTS, "security_groups", doc["id"]):
        raise Fault(409, f"Security Group {doc['id']} in use.", "SecurityGroupInUse")


def default_group(world: World, project_id: str) -> Doc:
    """Return the project's default group, which comes into being when it is first needed."""
    return world.store.first(SECURITY_GROUPS, "_default_of", project_id) or GROUPS_API.create(
        Call(world, Account(project_id)),
        {"name": "default", "description": "Default security group"},
        _default_of=project_id,
    )


def _protocol(value: Any) -> str | None:
    name = str(value).lower()
    if name == "any":
        return None
    if name in _PROTOCOLS or name in map(str, range(256)):
        return name
    raise Fault(
        400,
        f"Security group rule protocol {value} not supported. Only protocol values "
        f"{list(_PROTOCOLS)} and integer representations [0 to 255] are supported.",
        "SecurityGroupRuleInvalidProtocol",
    )


def _ethertype(value: Any) -> Any:
    spelled = {"ipv4": "IPv4", "ipv6": "IPv6"}.get(str(value).lower(), value)
    return checks.one_of("IPv4", "IPv6")(spelled)


def _prefix(value: Any) -> str:
    checks.address_or_cidr(value)
    return str(value if "/" in value else ip_network(value))


class Rules(Collection):
    table = RULES
    path = "security-group-rules"
    missing = ("SecurityGroupRuleNotFound", "Security group rule {} does not exist")
    taggable = False
    fields: ClassVar = {
        "description": Field(checks.text(), "", put=False),
        "security_group_id": Field(checks.text(), REQUIRED, put=False),
        "direction": Field(checks.one_of("ingress", "egress"), REQUIRED, put=False),
        "ethertype": Field(_ethertype, "IPv4", put=False),
        "protocol": Field(checks.optional(_protocol), None, put=False),
        "port_range_min": Field(checks.optional(checks.integer(0, 65535)), None, put=False),
        "port_range_max": Field(checks.optional(checks.integer(0, 65535)), None, put=False),
        "remote_ip_prefix": Field(checks.optional(_prefix), None, put=False),
        "remote_group_id": Field(checks.optional(checks.text()), None, put=False),
        "remote_address_group_id": Field(checks.one_of(None), None, put=False),
    }
    computed = ("normalized_cidr", "belongs_to_default_sg")

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        group = GROUPS_API.require(call, doc["security_group_id"])
        number = _check_protocol(doc)
        cidr = _check_remote(call, doc)
        if number in _WITH_PORTS and (doc["port_range_min"], doc["port_range_max"]) == (1, 65535):
            doc["port_range_min"] = doc["port_range_max"] = None
        same = ("security_group_id", "direction", "ethertype", "remote_group_id")
        reach = None if cidr in ("0.0.0.0/0", "::/0") else doc["remote_ip_prefix"]
        ports = doc["port_range_min"], doc["port_range_max"]
        signature = json.dumps([*(doc[name] for name in same), number, *ports, reach])
        if twin := call.store.first(RULES, "_signature", signature):
            message = f"Security group rule already exists. Rule id is {twin['id']}."
            raise Fault(409, message, "SecurityGroupRuleExists")
        doc.update(normalized_cidr=cidr, belongs_to_default_sg="_default_of" in group)
        doc.update(_signature=signature, _number=call.world.count("rules"), revision_number=0)
        revise(call.world, SECURITY_GROUPS, group)

    def on_delete(self, call: Call, doc: Doc) -> None:
        group = call.store.require(SECURITY_GROUPS, doc["security_group_id"])
        revise(call.world, SECURITY_GROUPS, group)


def _check_protocol(rule: Doc) -> int | None:
    protocol, low, high = rule["protocol"], rule["port_range_min"], rule["port_range_max"]
    if protocol is None:
        if (low, high) != (None, None):
            message = "Must also specify protocol if port range is given."
            raise Fault(400, message, "SecurityGroupProtocolRequiredWithPorts")
        return None
    if rule["ethertype"] == "IPv6" and protocol in ("icmp", "icmpv6", "1"):
        protocol = rule["protocol"] = "58" if protocol == "1" else "ipv6-icmp"
    number = _PROTOCOLS[protocol] if protocol in _PROTOCOLS else int(protocol)
    if rule["ethertype"] == "IPv4" and number in _ONLY_V6:
        message = f"Invalid ethertype IPv4 for protocol {protocol}."
        raise Fault(400, message, "SecurityGroupEthertypeConflictWithProtocol")
    if (low, high) != (None, None):
        _check_ports(protocol, number, low, high)
    return number


def _check_ports(protocol: str, number: int, low: int | None, high: int | None) -> None:
    if number in _WITH_PORTS:
        if 0 in (low, high):
            raise Fault(400, "Invalid value for port 0", "SecurityGroupInvalidPortValue")
        if low is None or high is None or low > high:
            message = "For TCP/UDP protocols, port_range_min must be <= port_range_max"
            raise Fault(400, message, "SecurityGroupInvalidPortRange")
    elif number not in _ICMP:
        message = f"Invalid protocol {protocol} for port range."
        raise Fault(400, message, "SecurityGroupInvalidProtocolForPort")
    elif max(low or 0, high or 0) > 255:
        message = "Invalid value for ICMP type or code. It must be 0 to 255."
        raise Fault(400, message, "SecurityGroupInvalidIcmpValue")
    elif low is None:
        message = f"ICMP code (port-range-max) {high} is provided but ICMP type is missing."
        raise Fault(400, message, "SecurityGroupMissingIcmpType")


def _check_remote(call: Call, rule: Doc) -> str | None:
    prefix = rule["remote_ip_prefix"]
    if prefix and rule["remote_group_id"]:
        raise Fault(
            400,
            "Only one of remote_ip_prefix, remote_group_id or remote_address_group_id may be "
            "provided.",
            "SecurityGroupMultipleRemoteEntites",
        )
    if rule["remote_group_id"]:
        GROUPS_API.require(call, rule["remote_group_id"])
    if prefix is None:
        return None
    cidr = ip_network(prefix, strict=False)
    if rule["ethertype"] != f"IPv{cidr.version}":
        message = f"Conflicting value ethertype {rule['ethertype']} for CIDR {prefix}"
        raise Fault(400, message, "SecurityGroupRuleParameterConflict")
    return str(cidr)


GROUPS_API = Groups()
_RULES_API = Rules()
