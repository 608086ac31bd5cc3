"""Values for the parameters that a template requires, as a user who tries it might give them.

Each is chosen by its constraints, by the properties that it is given to, and by its name. Where
that is refused, the message may say what would do.
"""

import dataclasses
import ipaddress
import json
import re
from collections import defaultdict

from hypothesis import find, settings, strategies

from hotplate.problems import BadInput
from hotplate.template.cfn import parse_template

_PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIB1nMYYfoBPJlAWQ8xd5hxYyRZ5KZgv0cEBb7DFJvXhJ me"
_OTHER_TEXTS = ("invented1", "Invented1", "inventedvalue12345", "1", "10.9.0.0/16", "a@example.com")
_CIDR = r"cidr|ip_prefix"
_ADDRESS = r"ip_address$|fixed_ip$|gateway_ip$|^start$|^end$|nexthop$|^address$|nameservers$"
_BY_USE = {
    r"^public_key$": _PUBLIC_KEY,
    r"mac_address$": "fa:16:3e:00:00:01",
    r"port_range|protocol_port$|segmentation_id$": "80",
    r"size$|^count$|timeout$|capacity$|^ram$|^vcpus$": "2",
    r"^protocol$": "tcp",
    r"^physical_network$": "physnet1",
    r"^network_type$": "vlan",
    r"^container.*image$": "registry.invalid/invented/image:1",
    r"^url$": "http://service.invalid/",
}
_SERVER = {
    "type": "OS::Nova::Server",
    "properties": {
        "image": "cirros",
        "flavor": "m1.tiny",
        "networks": [{"network": "private"}],
        "user_data_format": "SOFTWARE_CONFIG",
    },
}
_MADE_FOR = {
    "config": {"type": "OS::Heat::SoftwareConfig", "properties": {"config": "true"}},
    "floatingip_id": {
        "type": "OS::Neutron::FloatingIP",
        "properties": {"floating_network": "public"},
    },
    "group": {"type": "OS::Nova::ServerGroup", "properties": {"policies": ["soft-affinity"]}},
    "instance_uuid": _SERVER,
    "server": _SERVER,
}
_ENVIRONMENT, _PARENT = "invented environment", "invented parent"
_CORRECTIONS = {
    r"must be one of ([^,.]+).* It is '(invented[^']*)'": lambda first: first,
    r"must be (true) or false\. It is '(invented[^']*)'": lambda _: "false",
    r"must be an (IP) address\. It is '(invented[^']*)'": lambda _: "10.69.1.10",
}


def with_invented_values(sources):
    """Nested templates get theirs as TripleO's do, from an environment's parameter_defaults."""
    nested = {}
    for name in sorted(sources.files.keys() - {sources.template}):
        nested |= _required_values(sources, name)
    own = _required_values(sources, sources.template)
    has_default = _template(sources, sources.template).get("parameters") or {}
    defaults = {name: value for name, value in (nested | own).items() if name in nested}
    defaults = {k: v for k, v in defaults.items() if k in own or k not in has_default}
    files = {**sources.files, _ENVIRONMENT: json.dumps({"parameter_defaults": defaults})}
    return dataclasses.replace(sources, parameters=own, files=files, environments=[_ENVIRONMENT])


def under_a_parent(sources):
    """Where a parameter takes the id of an object that the sandbox cannot invent, make one."""
    template, uses = _template(sources, sources.template), defaultdict(set)
    _note_uses(template.get("resources"), "", uses)
    made = {
        name: _MADE_FOR[use]
        for name in sources.parameters
        for use in sorted(uses[name])
        if use in _MADE_FOR
    }
    if not made:
        return None
    given = {**sources.parameters, **{name: {"get_resource": name} for name in made}}
    resources = {**made, "the template": {"type": sources.template, "properties": given}}
    parent = {"heat_template_version": "2021-04-16", "resources": resources}
    files = {**sources.files, _PARENT: json.dumps(parent)}
    return dataclasses.replace(sources, template=_PARENT, files=files, parameters={})


def corrected(sources, refusal):
    """Return them with the value that the refusal asks for, or None if it asks for none."""
    for pattern, choose in _CORRECTIONS.items():
        if (said := re.search(pattern, refusal)) and said[2] in sources.parameters.values():
            values = sources.parameters.items()
            better = {name: choose(said[1]) if old == said[2] else old for name, old in values}
            return dataclasses.replace(sources, parameters=better)
    return None


def _template(sources, name):
    try:
        template = parse_template(name, sources.files[name]).plain()
    except BadInput:
        return {}  # A script, say.
    is_template = isinstance(template, dict) and "heat_template_version" in template
    return template if is_template or name == sources.template else {}


def _required_values(sources, name):
    template = _template(sources, name)
    declared, uses = template.get("parameters") or {}, defaultdict(set)
    _note_uses(template.get("resources"), "", uses)
    inventor = _Inventor(declared, uses, dict(_ranges_of_addresses(template.get("resources"))))
    return {name: inventor.value(name) for name, one in declared.items() if _is_required(one)}


def _is_required(declared):
    """An empty default that breaks its own constraints is a way to say so."""
    rules = _rules(declared)
    return declared.get("default") is None or (declared["default"] == "" and not _fits("", rules))


def _rules(declared):
    return {k: v for one in declared.get("constraints") or () for k, v in one.items()}


def _fits(text, rules):
    length = rules.get("length", {})
    is_long_enough = int(length.get("min", 0)) <= len(text) <= int(length.get("max", 999))
    return is_long_enough and re.fullmatch(rules.get("allowed_pattern", ".*"), text)


def _note_uses(data, key, uses):
    if isinstance(data, dict):
        name = data.get("get_param") or data.get("Ref")
        if isinstance(name, str):
            uses[name].add(key.lower())
        for inner_key, inner in data.items():
            _note_uses(inner, str(inner_key), uses)
    elif isinstance(data, list):
        for inner in data:
            _note_uses(inner, key, uses)


def _ranges_of_addresses(resources):
    """Yield the parameters of each port's address and of its subnet's CIDR."""
    for resource in (resources or {}).values():
        entries = _within(resource, "properties", "fixed_ips")
        for entry in entries if isinstance(entries, list) else ():
            subnet = resources.get(_within(entry, "subnet", "get_resource"))
            pair = (
                _within(entry, "ip_address", "get_param"),
                _within(subnet, "properties", "cidr", "get_param"),
            )
            if all(isinstance(name, str) for name in pair):
                yield pair


def _within(data, *keys):
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


class _Inventor:
    def __init__(self, declared, uses, range_of):
        self._declared, self._uses, self._range_of = declared, uses, range_of
        self._hosts_taken = 0
        self._ranges = {}
        for name, one in declared.items():
            if self._is_used_as(name, _CIDR) and one.get("type") == "string":
                self._ranges[name] = one.get("default") or f"10.{70 + len(self._ranges)}.0.0/24"

    def value(self, name):
        declared = self._declared[name]
        rules, kind = _rules(declared), declared.get("type")
        if allowed := rules.get("allowed_values"):
            return [allowed[0]] if kind == "comma_delimited_list" else allowed[0]
        if kind in ("boolean", "json"):
            return {"boolean": False, "json": {}}[kind]
        if kind == "number":
            return rules.get("range", {}).get("min") or 2
        text = self._text(name, rules)
        if kind == "comma_delimited_list":
            return [text]
        padded = "Invent1d".ljust(int(rules.get("length", {}).get("min", 0)), "x")
        if fitting := [one for one in (text, *_OTHER_TEXTS, padded) if _fits(one, rules)]:
            return fitting[0]
        texts = strategies.from_regex(rules.get("allowed_pattern", ".*"), fullmatch=True)
        repeatable = settings(derandomize=True, database=None)
        return find(texts, lambda one: one.isprintable() and _fits(one, rules), settings=repeatable)

    def _text(self, name, rules):
        if name in self._ranges:
            return self._ranges[name]
        if self._is_used_as(name, _ADDRESS) or rules.get("custom_constraint") == "ip_addr":
            return self._address(name)
        by_use = (text for use, text in _BY_USE.items() if self._is_used_as(name, use))
        return next(by_use, f"invented-{name}".replace("_", "-").lower())

    def _address(self, name):
        """It is from its subnet's range, or else that whose parameter is named most alike."""
        words = set(re.split(r"[_\W]", name))
        nearest = max(self._ranges, key=lambda one: len(words & {*one.split("_")}), default=None)
        try:
            network = ipaddress.ip_network(
                self._ranges[self._range_of.get(name, nearest)], strict=False
            )
        except (KeyError, ValueError):
            network = ipaddress.ip_network("10.69.0.0/24")
        self._hosts_taken += 1
        ends = {"gateway_ip": 1, "start": 100, "end": 200}
        place = next((ends[use] for use in self._uses[name] if use in ends), 9 + self._hosts_taken)
        return str(network.network_address + place)

    def _is_used_as(self, name, pattern):
        return any(re.search(pattern, use) for use in (*self._uses[name], name.lower()))
