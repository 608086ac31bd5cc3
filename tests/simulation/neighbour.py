"""Somebody else in the stack's project, who owns lookalikes and deletes what is not theirs."""

import json

from hotplate.sandbox import Sandbox
from hotplate.simulation.inventory import inventory_of
from tests.simulation.designs import BORROWED

_ORIGIN = Sandbox.AUTH_URL.removesuffix("/identity/v3")
_NOVA, _NEUTRON, _CINDER = "/compute/v2.1", "/network/v2.0", "/volume/v3"
_COLLECTIONS = {
    "server": f"{_NOVA}/servers",
    "server group": f"{_NOVA}/os-server-groups",
    "volume": f"{_CINDER}/volumes",
    "network": f"{_NEUTRON}/networks",
    "subnet": f"{_NEUTRON}/subnets",
    "port": f"{_NEUTRON}/ports",
    "router": f"{_NEUTRON}/routers",
    "floatingip": f"{_NEUTRON}/floatingips",
    "security_group": f"{_NEUTRON}/security-groups",
}


class Neighbour:
    def __init__(self, sandbox):
        self._sandbox = sandbox

    def move_in(self):
        """Make objects with the names that designs use, and a volume that they may borrow."""
        image = next(key[1] for key in self._sandbox.objects() if key[0] == "image")
        network = self._make("network", name="net0")
        self._make(
            "subnet", name="net0_subnet", network_id=network, cidr="10.80.0.0/24", ip_version=4
        )
        port = self._make("port", name="vm0_port", network_id=network)
        self._make("router", name="net0_router")
        self._make("security_group", name="vm0_port_rules")
        self._make("server group", name="vm0_group", policy="soft-affinity")
        self._make("server", name="vm0", flavorRef="1", imageRef=image, networks=[{"port": port}])
        for name in ("lone", "vm0_root", BORROWED):
            self._make("volume", name=name, size=1)

    def victims(self, others):
        inventory = inventory_of(self._sandbox)
        return [key for key in inventory if key[0] in _COLLECTIONS and key not in others]

    def delete(self, kind, object_id):
        """Return whether the cloud agreed."""
        return self._call("DELETE", f"{_COLLECTIONS[kind]}/{object_id}").status < 300

    def _make(self, kind, **fields):
        key = kind.replace(" ", "_")
        reply = self._call("POST", _COLLECTIONS[kind], {key: fields})
        assert reply.status < 300, reply.body
        return json.loads(reply.body)[key]["id"]

    def _call(self, method, path, body=None):
        named = {"name": "demo", "domain": {"id": "default"}}
        user = {"user": named | {"password": Sandbox.PASSWORD}}
        auth = {
            "identity": {"methods": ["password"], "password": user},
            "scope": {"project": named},
        }
        login = self._send("POST", "/identity/v3/auth/tokens", {}, {"auth": auth})
        headers = {
            "X-Auth-Token": login.headers["x-subject-token"],
            "OpenStack-API-Version": "compute 2.96, volume 3.70",
        }
        return self._send(method, path, headers, body)

    def _send(self, method, path, headers, body):
        encoded = body and json.dumps(body).encode()
        return self._sandbox.handle(method, _ORIGIN + path, headers, encoded)
