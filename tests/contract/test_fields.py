"""Replies have the fields that the lab's have, with values of the same JSON types.

`fields.json` is written by running this file on the lab with HOTPLATE_TEST_RECORD_FIELDS=1.
"""

import json
import os
from pathlib import Path

import pytest

from tests.contract.cloud import PUBLIC_KEY, unique

RECORD = Path(__file__).with_name("fields.json")
# Fields of extensions that the sandbox has and the lab lacks.
OPTIONAL = ("dns_name", "dns_domain", "dns_assignment", "propagate_uplink_status")


def fields(value, path=""):
    if isinstance(value, list):
        return {f"{path}[]"}.union(*(fields(item, f"{path}[]") for item in value))
    if isinstance(value, dict):
        inner = (fields(x, f"{path}.{key}") for key, x in value.items() if key not in OPTIONAL)
        return {f"{path}{{}}"}.union(*inner)
    return {f"{path} {type(value).__name__}"}


@pytest.fixture
def compare(cloud):
    def compare(bodies):
        recorded = json.loads(RECORD.read_text())
        seen = {name: sorted(fields(body) - {"{}"}) for name, body in bodies.items()}
        if cloud.wire.real and os.environ.get("HOTPLATE_TEST_RECORD_FIELDS"):
            RECORD.write_text(json.dumps(recorded | seen, indent=0, sort_keys=True) + "\n")
            pytest.skip("recorded")
        differences = [
            f"{name}: {'unexpected' if field in seen[name] else 'missing'} {field}"
            for name in seen
            for field in sorted(set(seen[name]) ^ set(recorded[name]))
        ]
        assert not differences, "\n".join(differences)

    return compare


def test_keystone_and_glance(cloud, compare):
    token = cloud.keystone.get("/auth/tokens", headers={"X-Subject-Token": cloud.wire.token})
    compare(
        {
            "token": token.content,
            "user": cloud.keystone.get(f"/users/{cloud.wire.user_id}").content,
            "project": cloud.keystone.get(f"/projects/{cloud.wire.project_id}").content,
            "image": cloud.glance.get(f"/images/{cloud.image}").json,
        }
    )


def test_neutron(cloud, compare):
    subnet, router, group = cloud.subnet(), cloud.router(), cloud.make("security_group")
    port = cloud.port(subnet)
    rule = {"security_group_id": group["id"], "direction": "ingress", "protocol": "tcp"}
    ip = {"floating_network_id": cloud.public, "port_id": port["id"]}
    compare(
        {
            "network": cloud.read("network", {"id": subnet["network_id"]}),
            "external network": cloud.read("network", {"id": cloud.public}),
            "subnet": subnet,
            "subnet pool": cloud.make("subnetpool", name=unique(), prefixes=["10.63.0.0/16"]),
            "port": port,
            "router": router,
            "router interface": cloud.interface("add", router, subnet_id=subnet["id"]).json,
            "floating ip": cloud.make("floatingip", **ip),
            "security group": group,
            "rule": cloud.make("security_group_rule", **rule),
            "extension": cloud.neutron.get("/extensions/router").content,
            "neutron error": cloud.neutron.get("/networks/none").json,
        }
    )


def test_nova_and_cinder(cloud, compare):
    nova, cinder, name = cloud.nova, cloud.cinder, unique()
    new_key = nova.post("/os-keypairs", {"keypair": {"name": name, "public_key": PUBLIC_KEY}})
    group = nova.post("/os-server-groups", {"server_group": {"name": name, "policy": "affinity"}})
    volume = cloud.volume(name=name, imageRef=cloud.image)
    snapshot = cloud.snapshot(volume)
    network = cloud.make("network", name="contract")
    cloud.subnet(network_id=network["id"])
    new = cloud.boot(name=name, networks=[{"uuid": network["id"]}], key_name=name).content
    path = f"/servers/{cloud.wait_server(new, 'ACTIVE')['id']}"
    attachment = cloud.attach(new, volume).content
    cloud.wait_volume(volume, "in-use")
    bodies = {
        "new key pair": new_key.content,
        "new server": new,
        "new volume attachment": attachment,
        "snapshot": snapshot,
        "servers": nova.get("/servers", {"name": name}).json,
        "servers in detail": nova.get("/servers/detail", {"name": name}).json,
        "volumes": cinder.get("/volumes", {"name": name}).json,
        "snapshots": cinder.get("/snapshots", {"volume_id": volume["id"]}).json,
        "volume type": cinder.get(f"/types/{volume['volume_type_id']}").content,
        "nova error": nova.get("/flavors/none").json,
        "cinder error": cinder.get("/volumes/none").json,
    }
    readings = {
        "server": path,
        "flavor": f"/flavors/{cloud.flavor}",
        "key pair": f"/os-keypairs/{name}",
        "server group": f"/os-server-groups/{group.content['id']}",
        "interfaces": f"{path}/os-interface",
        "volume attachments": f"{path}/os-volume_attachments",
        "actions": f"{path}/os-instance-actions",
    }
    for version in ("2.1", "2.96", "2.104"):
        for what, where in readings.items():
            bodies[f"{what} at {version}"] = nova.get(where, version=version).content
    for version in ("3.0", "3.70"):
        reply = cinder.get(f"/volumes/{volume['id']}", version=version)
        bodies[f"volume at {version}"] = reply.content
    compare(bodies)
