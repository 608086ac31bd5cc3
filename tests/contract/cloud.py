"""A project to test in: short ways to make things, to wait for them, and to remove them all."""

import os
import uuid
from contextlib import ExitStack
from functools import cached_property, partial

from tests.contract.client import Api

MISSING = "00000000-1111-4222-8333-444444444444"
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
TASK = "OS-EXT-STS:task_state"

_PATIENCE_S = 300
# Where a POST makes something, in the order of removal.
_COLLECTIONS = {
    "/floatingips": "neutron",
    "/servers": "nova",
    "/images": "glance",
    "/snapshots": "cinder",
    "/volumes": "cinder",
    "/routers": "neutron",
    "/ports": "neutron",
    "/networks": "neutron",
    "/subnetpools": "neutron",
    "/security-groups": "neutron",
    "/os-keypairs": "nova",
    "/os-server-groups": "nova",
}


def unique():
    return f"contract-{uuid.uuid4().hex[:12]}"


class Cloud:
    def __init__(self, wire):
        self.wire = wire
        self._made = {path: [] for path in _COLLECTIONS}
        self._undo = []
        self.nova = Api(wire, "compute", "", "compute 2.96", self._note)
        self.cinder = Api(wire, "block-storage", "", "volume 3.70", self._note)
        self.neutron = Api(wire, "network", "/v2.0", None, self._note)
        self.glance = Api(wire, "image", "/v2")
        self.keystone = Api(wire, "identity", "/v3")

    def service(self, service_type, suffix="", microversion=None):
        """Any service by its type in the catalog. The test is skipped if the cloud lacks it."""
        return Api(self.wire, service_type, suffix, microversion)

    def afterwards(self, undo, *args, **options):
        """Call this when the test ends: the latest first, and before what `make` made goes."""
        self._undo.append(partial(undo, *args, **options))

    @cached_property
    def image(self):
        name = os.environ.get("HOTPLATE_TEST_IMAGE", "cirros") if self.wire.real else "cirros"
        return self.glance.get("/images", {"name": name}).json["images"][0]["id"]

    @cached_property
    def flavor(self):
        return self._named(self.nova, "/flavors", "FLAVOR", "m1.tiny")

    @cached_property
    def other_flavor(self):
        return self._named(self.nova, "/flavors", "OTHER_FLAVOR", "m1.small")

    @cached_property
    def public(self):
        return self._named(self.neutron, "/networks", "PUBLIC_NETWORK", "public")

    def _named(self, api, path, variable, default):
        name = os.environ.get(f"HOTPLATE_TEST_{variable}", default) if self.wire.real else default
        found = [item["id"] for item in api.get(path).content if name in (item["name"], item["id"])]
        assert found, f"there is no {name} in {path}: set HOTPLATE_TEST_{variable}"
        return found[0]

    def post(self, kind, **fields):
        """Ask Neutron for an object."""
        return self.neutron.post(f"/{kind.replace('_', '-')}s", {kind: fields})

    def make(self, kind, **fields):
        return self.post(kind, **fields).content

    def change(self, kind, item, **fields):
        return self.neutron.put(f"/{kind.replace('_', '-')}s/{item['id']}", {kind: fields})

    def read(self, kind, item):
        api = {"server": self.nova, "volume": self.cinder}.get(kind, self.neutron)
        return api.get(f"/{kind.replace('_', '-')}s/{item['id']}").content

    def subnet(self, cidr="10.61.0.0/24", **fields):
        network_id = fields.pop("network_id", None) or self.make("network", name=unique())["id"]
        version = 6 if ":" in cidr else 4
        return self.make("subnet", network_id=network_id, cidr=cidr, ip_version=version, **fields)

    def port(self, subnet, **fields):
        return self.make("port", network_id=subnet["network_id"], **fields)

    def router(self, *subnets):
        router = self.make("router", external_gateway_info={"network_id": self.public})
        for subnet in subnets:
            assert self.interface("add", router, subnet_id=subnet["id"]).status == 200
        return router

    def interface(self, verb, router, **body):
        return self.neutron.put(f"/routers/{router['id']}/{verb}_router_interface", body)

    def volume(self, **fields):
        made = self.cinder.post("/volumes", {"volume": {"size": 1, **fields}}).content
        return self.wait_volume(made, "available")

    def snapshot(self, volume):
        made = self.cinder.post("/snapshots", {"snapshot": {"volume_id": volume["id"]}}).content
        path = f"/snapshots/{made['id']}"
        return self.wait(self.cinder, path, lambda x: x and x["status"] == "available")

    def boot(self, *, version=None, hints=None, **fields):
        """Ask for a server. A field given as None is left out."""
        server = {"name": unique(), "flavorRef": self.flavor, "imageRef": self.image}
        server |= {"networks": "none", **fields}
        body = {"server": {key: value for key, value in server.items() if value is not None}}
        body |= {"os:scheduler_hints": hints} if hints else {}
        return self.nova.post("/servers", body, version=version)

    def boot_from(self, volume, delete_on_termination=False, **fields):
        root = {"source_type": "volume", "destination_type": "volume", "uuid": volume["id"]}
        root |= {"boot_index": 0, "delete_on_termination": delete_on_termination}
        return self.boot(imageRef=None, block_device_mapping_v2=[root], **fields)

    def server(self, **fields):
        return self.wait_server(self.boot(**fields).content, "ACTIVE")

    def act(self, server, action, body=None, **options):
        return self.nova.post(f"/servers/{server['id']}/action", {action: body}, **options)

    def attach(self, server, volume, **options):
        body = {"volumeAttachment": {"volumeId": volume["id"]}}
        return self.nova.post(f"/servers/{server['id']}/os-volume_attachments", body, **options)

    def detach(self, server, volume):
        return self.nova.delete(f"/servers/{server['id']}/os-volume_attachments/{volume['id']}")

    def flip(self, server, volume, delete, **options):
        body = {"volumeAttachment": {"volumeId": volume["id"], "delete_on_termination": delete}}
        path = f"/servers/{server['id']}/os-volume_attachments/{volume['id']}"
        return self.nova.put(path, body, **options)

    def wait(self, api, path, ready):
        """Poll until `ready` likes the object, which is None once it is gone."""
        give_up = self.wire.now() + _PATIENCE_S
        while True:
            response = api.get(path)
            found = None if response.status == 404 else response.content
            if ready(found):
                return found
            assert self.wire.now() < give_up, f"{path} stays {found}"
            self.wire.sleep(self.wire.poll_s)

    def wait_gone(self, api, path):
        self.wait(api, path, lambda found: found is None)

    def wait_server(self, server, status):
        def ready(found):
            assert found and (found["status"] != "ERROR" or status == "ERROR"), found
            return found["status"] == status and found[TASK] is None

        return self.wait(self.nova, f"/servers/{server['id']}", ready)

    def wait_volume(self, volume, status):
        def ready(found):
            assert found and "error" not in found["status"], found
            return found["status"] == status

        return self.wait(self.cinder, f"/volumes/{volume['id']}", ready)

    def destroy(self, server):
        """Remove a server for good, whether or not the cloud soft-deletes."""
        path = f"/servers/{server['id']}"
        # Forcing it in the middle of a soft delete would wedge it.
        found = self.wait(self.nova, path, lambda x: not x or x[TASK] != "soft-deleting")
        if found and found["locked"]:
            self.act(server, "unlock")
        if found:
            self.act(server, "forceDelete")
            self.wait_gone(self.nova, path)

    def remove_later(self, path, id_):
        self._made[path].append(id_)

    def _note(self, path, response):
        if path in _COLLECTIONS:
            made = response.content
            for item in made if isinstance(made, list) else [made]:
                self.remove_later(path, item.get("id") or item["name"])

    def clean_up(self):
        with ExitStack() as removals:  # One that fails does not stop the others.
            for path, ids in reversed(self._made.items()):
                for id_ in ids:
                    removals.callback(self._remove, path, id_)
            for undo in self._undo:
                removals.callback(undo)

    def _remove(self, collection, id_):
        api, path = getattr(self, _COLLECTIONS[collection]), f"{collection}/{id_}"
        if collection == "/servers":
            self.destroy({"id": id_})
            return
        if collection == "/routers":
            api.put(path, {"router": {"routes": []}})
            for port_id in api.ids("/ports", {"device_id": id_}):
                self.interface("remove", {"id": id_}, port_id=port_id)
        if api is self.cinder:
            self.wait(api, path, lambda x: not x or x["status"] in ("available", "error"))
        response = api.delete(path)
        assert response.status in (202, 204, 404), f"{path} is left behind: {response}"
        if api is self.cinder:
            self.wait_gone(api, path)
