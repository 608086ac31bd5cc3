"""Values for the parameters that a template requires, as a user who tries it might give them.

Each is chosen by its constraints, by the properties that it is given to, and by its name.
"""

import ipaddress
import re
from collections import defaultdict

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
}


def required_values(sources):
    template = parse_template(sources.template, sources.files[sources.template]).plain()
    declared, uses = template.get("parameters") or {}, defaultdict(set)
    _note_uses(template.get("resources"), "", uses)
    inventor = _Inventor(declared, uses)
    return {
        name: inventor.value(name) for name, one in declared.items() if one.get("default") is None
    }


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


class _Inventor:
    def __init__(self, declared, uses):
        self._declared, self._uses, self._hosts_taken = declared, uses, 0
        self._ranges = {}
        for name, one in declared.items():
            if self._is_used_as(name, _CIDR) and one.get("type") == "string":
                self._ranges[name] = one.get("default") or f"10.{70 + len(self._ranges)}.0.0/24"

    def value(self, name):
        declared = self._declared[name]
        rules = {k: v for one in declared.get("constraints") or () for k, v in one.items()}
        kind = declared.get("type")
        if allowed := rules.get("allowed_values"):
            return [allowed[0]] if kind == "comma_delimited_list" else allowed[0]
        if kind in ("boolean", "json"):
            return {"boolean": False, "json": {}}[kind]
        if kind == "number":
            return rules.get("range", {}).get("min") or 2
        text = self._text(name, rules)
        if kind == "comma_delimited_list":
            return [text]
        length = rules.get("length", {})
        fitting = (
            one
            for one in (text, *_OTHER_TEXTS)
            if re.fullmatch(rules.get("allowed_pattern", ".*"), one)
            and int(length.get("min", 0)) <= len(one) <= int(length.get("max", 999))
        )
        return next(fitting, text)

    def _text(self, name, rules):
        if name in self._ranges:
            return self._ranges[name]
        if self._is_used_as(name, _ADDRESS) or rules.get("custom_constraint") == "ip_addr":
            return self._address(name)
        by_use = (text for use, text in _BY_USE.items() if self._is_used_as(name, use))
        return next(by_use, f"invented-{name}".replace("_", "-").lower())

    def _address(self, name):
        """It is from the range whose parameter is named most alike."""
        words = set(re.split(r"[_\W]", name))
        nearest = max(self._ranges, key=lambda one: len(words & {*one.split("_")}), default=None)
        try:
            network = ipaddress.ip_network(self._ranges[nearest], strict=False)
        except (KeyError, ValueError):
            network = ipaddress.ip_network("10.69.0.0/24")
        self._hosts_taken += 1
        ends = {"gateway_ip": 1, "start": 100, "end": 200}
        place = next((ends[use] for use in self._uses[name] if use in ends), 9 + self._hosts_taken)
        return str(network.network_address + place)

    def _is_used_as(self, name, pattern):
        return any(re.search(pattern, use) for use in (*self._uses[name], name.lower()))
