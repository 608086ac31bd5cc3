"""Load balancers, each with its port in Neutron."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.networks import NETWORKS_API
from hotplate.sandbox.neutron.ports import add_port, remove_port
from hotplate.sandbox.neutron.subnets import SUBNETS_API
from hotplate.sandbox.octavia import tables
from hotplate.sandbox.octavia.collection import ID, SERVICE, TEXT, Collection, invalid, references
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World

_PROVIDERS = ("amphora", "octavia")
_PARTS = (
    tables.LISTENERS,
    tables.POOLS,
    tables.MEMBERS,
    tables.MONITORS,
    tables.POLICIES,
    tables.RULES,
)


class Balancers(Collection):
    table, path = tables.BALANCERS, "loadbalancers"
    singular, title = "loadbalancer", "Load Balancer"
    fixed: ClassVar = {
        "vip_subnet_id": checks.uuid,
        "vip_address": checks.address,
        "provider": checks.text(64),
        "flavor_id": ID,
        "availability_zone": TEXT,
    }
    changeable: ClassVar = {"name": TEXT, "description": TEXT}
    required = ("vip_subnet_id",)
    defaults: ClassVar = {
        "name": "",
        "description": "",
        "provider": "amphora",
        "flavor_id": None,
        "availability_zone": None,
        "vip_qos_policy_id": None,
        "additional_vips": [],
    }
    create_s = 1

    def balancer_of(self, call: Call, doc: Doc) -> str:
        return str(doc["id"])

    def on_create(self, call: Call, doc: Doc) -> None:
        doc.setdefault("project_id", call.account.project_id)
        if not call.owns(doc):
            raise Fault(403, "Policy does not allow this request to be performed.")
        subnet = require_subnet(call, doc["vip_subnet_id"])
        if doc["flavor_id"] and not call.store.get(tables.FLAVORS, doc["flavor_id"]):
            raise invalid("Invalid flavor_id.")
        if doc["availability_zone"] and not call.store.get(tables.ZONES, doc["availability_zone"]):
            raise invalid("Invalid availability zone.")
        provider = f"Provider '{doc['provider']}'"
        if doc["provider"] not in _PROVIDERS and call.world.settings.strict:
            raise Fault(400, f"{provider} is not enabled.")
        if not NETWORKS_API.require(call, subnet["network_id"])["port_security_enabled"]:
            reason = "Port security must be enabled on the VIP network."
            raise Fault(500, f"{provider} reports error: {reason}")
        try:
            port = _add_vip_port(call.world, doc, subnet)
        except Fault as fault:
            if fault.status == 409:
                in_use = f"The VIP IP address is already in use: {fault.message}"
                raise Fault(409, in_use) from None
            raise Fault(500, f"{provider} reports error: {fault.message}") from None
        doc |= {"vip_port_id": port["id"], "vip_network_id": port["network_id"]}
        doc["vip_address"] = port["fixed_ips"][0]["ip_address"]

    def on_delete(self, call: Call, doc: Doc) -> None:
        if any(self.extras(call, doc).values()) and not call.flag("cascade"):
            raise invalid(f"Cannot delete Load Balancer {doc['id']} - it has children")

    def on_gone(self, world: World, doc: Doc) -> None:
        for table in _PARTS:
            for part in world.store.find(table, "_balancer", doc["id"]):
                world.store.delete(table, part["id"])
        remove_port(world, doc["vip_port_id"])

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {
            "listeners": references(call.store.find(tables.LISTENERS, "_balancer", doc["id"])),
            "pools": references(call.store.find(tables.POOLS, "_balancer", doc["id"])),
        }


BALANCERS_API = Balancers()


def require_subnet(call: Call, subnet_id: str) -> Doc:
    subnet = SUBNETS_API.find(call, subnet_id)
    if subnet is None:
        raise Fault(400, f"Subnet {subnet_id} not found.")
    return subnet


def _add_vip_port(world: World, balancer: Doc, subnet: Doc) -> Doc:
    address = {"ip_address": balancer["vip_address"]} if "vip_address" in balancer else {}
    return add_port(
        world,
        balancer["project_id"],
        name=f"octavia-lb-{balancer['id']}",
        network_id=subnet["network_id"],
        fixed_ips=[{"subnet_id": subnet["id"], **address}],
        admin_state_up=False,
        device_id=f"lb-{balancer['id']}",
        device_owner="Octavia",
        security_groups=[],
    )


@SERVICE.route("GET", "/v2/lbaas/flavors")
def _flavors(call: Call) -> Answer:
    return 200, {"flavors": list(call.store.scan(tables.FLAVORS))}


@SERVICE.route("GET", "/v2/lbaas/availabilityzones")
def _zones(call: Call) -> Answer:
    zones = [{"name": zone["name"], "enabled": True} for zone in call.store.scan(tables.ZONES)]
    return 200, {"availability_zones": zones}
