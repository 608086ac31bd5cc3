"""`POST /sandbox/invent`: makes up an object that a template names, and its author's cloud has."""

from __future__ import annotations

import base64
import ipaddress
from dataclasses import replace

from hotplate.sandbox import checks, glance
from hotplate.sandbox.cinder.tables import VOLUMES
from hotplate.sandbox.cinder.types import TYPES, add_type
from hotplate.sandbox.cinder.volumes import new_volume
from hotplate.sandbox.inventing import INVENTORS, existing, id_for, invents
from hotplate.sandbox.neutron.networks import NETWORKS_API
from hotplate.sandbox.neutron.ports import PORTS_API
from hotplate.sandbox.neutron.subnets import SUBNETS_API
from hotplate.sandbox.neutron.tables import NETWORKS, PORTS, SUBNETS
from hotplate.sandbox.nova.flavors import FLAVORS, add_flavor
from hotplate.sandbox.nova.keypairs import add_keypair, find_keypair
from hotplate.sandbox.seed import add_network
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault, Service, keystone_error

SERVICE = Service("/sandbox", keystone_error)

# Templates seldom choose their own subnets from these.
_SPARE_RANGES = ("100.64.0.0/10", "198.18.0.0/15")


@SERVICE.route("POST", "/invent")
def _invent(call: Call) -> Answer:
    fields = {"kind": checks.text(), "name": checks.text(least=1)}
    asked = checks.checked(checks.record(fields, "kind", "name"), call.json())
    if call.world.settings.strict:
        raise Fault(404, "This sandbox is strict, and invents nothing.")
    if asked["kind"] not in INVENTORS:
        raise Fault(404, f"The sandbox cannot invent a {asked['kind']}.")
    return 201, {"id": INVENTORS[asked["kind"]](call, asked["name"])}


@invents("glance.image")
def _image(call: Call, name: str) -> str:
    if found := existing(call, glance.IMAGES, name, lambda doc: glance.visible(call, doc)):
        return found
    image = glance.add_image(call.world, call.account.project_id, name, id=id_for(call, name))
    return str(image["id"])


@invents("nova.flavor")
def _flavor(call: Call, name: str) -> str:
    if found := existing(call, FLAVORS, name, lambda doc: True):
        return found
    # Every flavor of this size can be resized to every other, and has room for swap and scratch.
    size = {"ram": 2048, "vcpus": 1, "disk": 40, "swap": 65536, "ephemeral": 1000}
    return str(add_flavor(call.world, id_for(call, name), name, **size)["id"])


@invents("nova.keypair")
def _keypair(call: Call, name: str) -> str:
    if not find_keypair(call, name):
        blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + call.world.rng.randbytes(32)
        add_keypair(call, name, f"ssh-ed25519 {base64.b64encode(blob).decode()} invented")
    return name


@invents("neutron.network")
def _network(call: Call, name: str) -> str:
    if found := existing(call, NETWORKS, name, lambda doc: NETWORKS_API.visible(call, doc)):
        return found
    return _new_network(call, name)


@invents("neutron.subnet")
def _subnet(call: Call, name: str) -> str:
    """It gets a network of its own, until a port shows which one it belongs to."""
    if found := existing(call, SUBNETS, name, lambda doc: SUBNETS_API.visible(call, doc)):
        return found
    fixed = {"id": id_for(call, name), "name": name[:255], "_invented": True}
    _new_network(call, f"network of {name}"[:255], subnet=fixed)
    return str(fixed["id"])


@invents("neutron.port")
def _port(call: Call, name: str) -> str:
    if found := existing(call, PORTS, name, lambda doc: PORTS_API.visible(call, doc)):
        return found
    fields = {"name": name[:255], "network_id": _network(call, "network of invented ports")}
    return str(PORTS_API.create(call, fields, id=id_for(call, name))["id"])


@invents("cinder.volume")
def _volume(call: Call, name: str) -> str:
    if found := existing(call, VOLUMES, name, call.owns):
        return found
    ready = {"id": id_for(call, name), "status": "available", "bootable": True}
    return str(call.store.put(VOLUMES, new_volume(call, {"name": name, "size": 1}) | ready)["id"])


@invents("cinder.vtype")
def _volume_type(call: Call, name: str) -> str:
    found = existing(call, TYPES, name, lambda doc: True)
    return found or str(add_type(call.world, name, None, id=id_for(call, name))["id"])


def _new_network(call: Call, name: str, subnet: Doc | None = None) -> str:
    taken = [ipaddress.ip_network(one["cidr"]) for one in call.store.scan(SUBNETS)]
    for spare in _SPARE_RANGES:
        for cidr in ipaddress.ip_network(spare).subnets(new_prefix=18):
            if not any(cidr.overlaps(other) for other in taken):
                owner = Call(call.world, replace(call.account, admin=True))
                fixed = {"id": id_for(call, name), "_invented": True}
                guess = {"_guessed": True} | (subnet or {})
                return add_network(
                    owner, name, str(cidr), external=True, dhcp=True, of_subnet=guess, **fixed
                )
    raise Fault(409, "No address range is left for another invented network.")
