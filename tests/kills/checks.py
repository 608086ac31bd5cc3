"""What must hold in the cloud after each operation. Each check yields what differs."""

import json
import re
from collections import Counter

from tests.kills.inventory import beyond, described
from tests.kills.scenario import ADDRESS, BESIDES

# Neutron adds and removes these by itself, on some clouds.
_NEUTRONS_OWN_PORTS = ("network:dhcp", "network:distributed")


class Violation(Exception):
    pass


def demand(differences):
    if found := list(differences):
        raise Violation("\n".join(found))


def nothing_lost(start, now):
    for kind, items in beyond(start, now).items():
        if items:
            yield f"{kind} that were there at the start are gone: {described(items)}"


def nothing_left(new):
    for kind, items in new.items():
        if items:
            yield f"{kind} left behind: {described(items)}"


def exactly_the_stack(new, version, ids):
    """`new` is what the project has gained, and `ids` what Hotplate has recorded, by path."""
    owned = version.owned()
    wanted = Counter(owned.values()) + Counter(BESIDES)
    for kind, items in new.items():
        items = {k: v for k, v in items.items() if v.get("device_owner") not in _NEUTRONS_OWN_PORTS}
        if len(items) != wanted[kind]:
            yield f"{len(items)} {kind}, not {wanted[kind]}: {described(items)}"
    for path, kind in owned.items():
        if ids.get(path) not in new[kind]:
            yield f"{path} is recorded as {ids.get(path)}, which is not among the {kind}"
    if len({ids.get(path) for path in owned}) != len(owned):
        yield f"Some resources share an object: {ids}"


def put_together(new, version, ids):
    found = {path: new[kind][ids[path]] for path, kind in version.owned().items()}
    vm, port = found["vm"], found["port"]
    volumes = vm["os-extended-volumes:volumes_attached"]
    rules = found["firewall"]["security_group_rules"]
    facts = {
        "the server's state": ((vm["status"], vm["OS-EXT-STS:task_state"]), ("ACTIVE", None)),
        "the server's key": (vm["key_name"], ids["key"]),
        "delete_on_termination of the server's volumes": (
            {one["id"]: one["delete_on_termination"] for one in volumes},
            {ids["root"]: True, ids["data"]: False},
        ),
        "the server's ports": (_ports_of(new, ids["vm"]), [ids["port"]]),
        "the port's addresses": ([ip["ip_address"] for ip in port["fixed_ips"]], [ADDRESS]),
        "the port's security groups": (port["security_groups"], [ids["firewall"]]),
        "the floating IP's port": (found["fip"]["port_id"], ids["port"]),
        "the number of the router's interfaces": (len(_ports_of(new, ids["router"])), 1),
        "the network's name": (found["net"]["name"], version.network_name),
        "the open TCP ports": (
            [rule["port_range_min"] for rule in rules if rule["protocol"] == "tcp"],
            [version.open_port],
        ),
        "the markers that are still on": (re.findall(r"hotplate-\w+", json.dumps(found)), []),
    }
    for path in ("root", "data"):
        holders = [one["server_id"] for one in found[path]["attachments"]]
        facts[f"the {path} volume"] = (found[path]["status"], holders), ("in-use", [ids["vm"]])
    for what, (seen, wanted) in facts.items():
        if seen != wanted:
            yield f"{what}: {seen}, not {wanted}"


def only_the_server_replaced(earlier, new):
    for kind, items in beyond(earlier, new).items():
        if items and kind not in ("servers", "security_group_rules"):
            yield f"{kind} did not survive the update: {described(items)}"
    if earlier["servers"].keys() & new["servers"].keys():
        yield "The server was not replaced."
    before, after = (
        [one["floating_ip_address"] for one in held["floatingips"].values()]
        for held in (earlier, new)
    )
    if before != after:
        yield f"The floating address was {before}, and is {after}."


def _ports_of(new, device_id):
    return [id_ for id_, port in new["ports"].items() if port["device_id"] == device_id]
