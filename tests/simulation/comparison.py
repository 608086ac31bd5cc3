"""Holding the sandbox's own records against what a design wants."""

import base64
import email
import json
import re
from collections import defaultdict

_MARKER = re.compile(r"hotplate-[0-9a-f]{32}")
_CLOCKWORK = ("updated", "updated_at", "revision_number")


def differences(wanted, inventory, others):
    """Yield what is missing, extra or wrong among the objects that are not in `others`."""
    found = defaultdict(list)
    for key, record in inventory.items():
        if key not in others and (described := _Reading(inventory).describe(key[0], record)):
            kind, name, fields = described
            found[kind, name].append((record["id"], fields))
            if _MARKER.search(json.dumps(record)):
                yield f"{kind} {name} still has its marker"
    asked = defaultdict(list)
    for kind, name, fields in wanted:
        asked[kind, name].append(fields)
    for kind, name in sorted(asked.keys() | found.keys()):
        have, want = found[kind, name], asked[kind, name]
        if len(have) != len(want):
            ids = ", ".join(object_id for object_id, _ in have)
            yield f"{kind} {name}: {len(want)} wanted, {len(have)} found ({ids})"
            continue
        for (_, actual), fields in zip(have, want, strict=True):
            for field, value in (fields | {"is_sound": True}).items():
                if actual.get(field, True) != value:
                    yield f"{kind} {name}: {field} is {actual.get(field)!r}, not {value!r}"


def changes(before, after, *, ignoring=()):
    """Yield what has happened to the objects that were there before."""
    for (kind, object_id), old in before.items():
        new = after.get((kind, object_id))
        if new is None:
            yield f"{kind} {old.get('name')} ({object_id}) is gone"
        elif old != new and old.get("name") not in ignoring:
            # Others' ports take addresses, and so move a subnet's counters.
            fields = [key for key in old if old[key] != new.get(key) and key not in _CLOCKWORK]
            if shown := [key for key in fields if not key.startswith("_")]:
                yield f"{kind} {old.get('name')} ({object_id}) has another {', '.join(shown)}"


class _Reading:
    def __init__(self, inventory):
        self._inventory = inventory

    def describe(self, kind, record):
        """Return its kind, name and fields, or None for a mere part of something that exists."""
        read = getattr(self, f"_{kind}", None)
        return read(record) if read else (kind, record.get("name"), {})

    def _name(self, kind, object_id):
        record = self._inventory.get((kind, object_id))
        return record and self.describe(kind, record)[1]

    def _all(self, kind):
        return [record for key, record in self._inventory.items() if key[0] == kind]

    def _network(self, network):
        return "network", network["name"], {"mtu": network["mtu"]}

    def _segment(self, segment):
        return None if self._name("network", segment["network_id"]) else ("segment", "", {})

    def _subnet(self, subnet):
        network = self._name("network", subnet["network_id"])
        fields = {"network": network, "cidr": subnet["cidr"], "dns": subnet["dns_nameservers"]}
        return "subnet", subnet["name"], fields

    def _router(self, router):
        has_gateway = any(
            port["device_id"] == router["id"] and port["device_owner"] == "network:router_gateway"
            for port in self._all("port")
        )
        return "router", router["name"], {"has_gateway": has_gateway}

    def _port(self, port):
        owner, device = port["device_owner"], port["device_id"]
        if owner == "network:router_gateway" and ("router", device) in self._inventory:
            return None
        if owner == "network:floatingip" and ("floatingip", device) in self._inventory:
            return None
        server = self._inventory.get(("server", device), {}).get("name")
        fields = {
            "network": self._name("network", port["network_id"]),
            "subnets": [self._name("subnet", ip["subnet_id"]) for ip in port["fixed_ips"]],
            "addresses": [ip["ip_address"] for ip in port["fixed_ips"]],
            "groups": [self._name("security_group", one) for one in port["security_groups"]],
            "server": server,
        }
        if owner == "network:router_interface":
            return "interface", self._name("router", device), fields
        is_named = port["name"].endswith("_port")
        return "port", port["name"] if is_named else f"port of {server}", fields

    def _floatingip(self, address):
        return "floatingip", f"address of {self._name('port', address['port_id'])}", {}

    def _security_group(self, group):
        rules = [
            r for r in self._all("security_group_rule") if r["security_group_id"] == group["id"]
        ]
        opened = [rule["port_range_min"] for rule in rules if rule["direction"] == "ingress"]
        return "security_group", group["name"], {"opened": opened}

    def _security_group_rule(self, rule):
        is_part = ("security_group", rule["security_group_id"]) in self._inventory
        return None if is_part else ("rule", "", {})

    def _keypair(self, key):
        return "keypair", key["name"], {"comment": key["public_key"].split()[-1]}

    def _volume(self, volume):
        servers = [
            self._inventory.get(("server", one["server_id"]), {}).get("name")
            for one in volume["attachments"]
        ]
        fields = {
            "description": volume["description"],
            "is_sound": all(servers) and volume["status"] == ("in-use" if servers else "available"),
        }
        return "volume", volume["name"] or f"disk of {next(iter(servers), None)}", fields

    def _server(self, server):
        script = re.search(r"echo (one|two)", _text_of(server["user_data"]))
        return (
            "server",
            server["name"],
            {
                "is_sound": (server["vm_state"], server["task_state"]) == ("active", None),
                "flavor": server["flavor"]["name"],
                "note": server["metadata"].get("note"),
                "script": script and script[1],
                "key": server["key_name"],
                "group": self._name("server group", server["group_id"]),
                "disks": {
                    self._name("volume", disk["volume_id"]): disk["delete_on_termination"]
                    for disk in server["disks"]
                },
            },
        )


def _text_of(user_data):
    parts = email.message_from_bytes(base64.b64decode(user_data or "")).walk()
    return b"\n".join(part.get_payload(decode=True) or b"" for part in parts).decode()
