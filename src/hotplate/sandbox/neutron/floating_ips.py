"""Floating IPs."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron import ipam
from hotplate.sandbox.neutron.collection import (
    QOS_POLICY,
    REQUIRED,
    Collection,
    Field,
    bad_request,
    forbidden,
)
from hotplate.sandbox.neutron.networks import DNS_NAME, NETWORKS_API, dns_domain
from hotplate.sandbox.neutron.ports import PORTS_API, add_port, remove_port
from hotplate.sandbox.neutron.qos import check_policy
from hotplate.sandbox.neutron.tables import (
    FLOATING_IPS,
    FORWARDS,
    NETWORKS,
    PORTS,
    ROUTERS,
    SUBNETS,
)
from hotplate.sandbox.store import Doc, public
from hotplate.sandbox.web import Call, Fault

_PORT_DETAILS = (
    "name",
    "network_id",
    "mac_address",
    "admin_state_up",
    "status",
    "device_id",
    "device_owner",
)


class FloatingIps(Collection):
    table = FLOATING_IPS
    path = "floatingips"
    missing = ("FloatingIPNotFound", "Floating IP {} could not be found")
    fields: ClassVar = {
        "floating_network_id": Field(checks.uuid, REQUIRED, put=False),
        "floating_ip_address": Field(checks.optional(checks.address), None, put=False),
        "subnet_id": Field(checks.optional(checks.uuid), None, put=False),
        "port_id": Field(checks.optional(checks.uuid), None),
        "fixed_ip_address": Field(checks.optional(checks.address), None),
        "qos_policy_id": QOS_POLICY,
        "dns_name": Field(DNS_NAME, "", put=False),
        "dns_domain": Field(dns_domain, "", put=False),
    }
    computed = ("status", "router_id", "port_details", "port_forwardings")

    def extras(self, call: Call, doc: Doc) -> Doc:
        details = None
        if port := call.store.get(PORTS, doc["port_id"]):
            view = PORTS_API.view(call, port)
            details = {name: view[name] for name in _PORT_DETAILS}
        forwards = [
            {name: value for name, value in public(one).items() if name != "description"}
            for one in call.store.find(FORWARDS, "_parent", doc["id"])
        ]
        # It stays DOWN as in the lab: nothing may rely on its becoming ACTIVE.
        return {"status": "DOWN", "port_details": details, "port_forwardings": forwards}

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        check_policy(call, given)
        if doc["floating_ip_address"] and not call.account.admin:
            raise forbidden("create_floatingip", "create_floatingip:floating_ip_address")
        if bool(doc["dns_name"]) != bool(doc["dns_domain"]):
            raise bad_request("floatingip", "dns_name and dns_domain must be specified together")
        network = NETWORKS_API.require(call, doc["floating_network_id"])
        if not network["router:external"]:
            reason = f"Network {network['id']} is not a valid external network"
            raise bad_request("floatingip", reason)
        subnets = call.store.find(SUBNETS, "network_id", network["id"])
        if not any(subnet["ip_version"] == 4 for subnet in subnets):
            reason = f"Network {network['id']} does not contain any IPv4 subnet"
            raise bad_request("floatingip", reason)
        asked = {"subnet_id": doc.pop("subnet_id"), "ip_address": doc["floating_ip_address"]}
        asked = {name: value for name, value in asked.items() if value}
        fields = {"device_id": doc["id"], "device_owner": "network:floatingip"}
        wanted = {"fixed_ips": [asked]} if asked else {}
        port = add_port(call.world, "", network_id=network["id"], **fields, **wanted)
        ipam.set_addresses(port, port["fixed_ips"][:1])
        call.store.put(PORTS, port)
        doc.update(floating_ip_address=port["fixed_ips"][0]["ip_address"], revision_number=0)
        _associate(call, doc, doc["fixed_ip_address"])

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        check_policy(call, given)
        if not given:
            doc["port_id"] = None
        if given.get("fixed_ip_address") and "port_id" not in given:
            raise _needs_port()
        if doc["port_id"]:
            _refuse_forwarding(call, doc)
        if doc["port_id"] or old["port_id"]:  # Otherwise its router is that of its forwards.
            _associate(call, doc, given.get("fixed_ip_address"))
        elif doc["fixed_ip_address"]:
            raise _needs_port()

    def on_delete(self, call: Call, doc: Doc) -> None:
        _refuse_forwarding(call, doc)
        for port in call.store.find(PORTS, "device_id", doc["id"]):
            remove_port(call.world, port["id"])


FLOATING_IPS_API = FloatingIps()


def already_associated(doc: Doc, port_id: str, address: str) -> Fault:
    return Fault(
        409,
        f"Cannot associate floating IP {doc['floating_ip_address']} ({doc['id']}) with port "
        f"{port_id} using fixed IP {address}, as that fixed IP already has a floating IP on "
        f"external network {doc['floating_network_id']}.",
        "FloatingIPPortAlreadyAssociated",
    )


def _refuse_forwarding(call: Call, doc: Doc) -> None:
    if call.store.has(FORWARDS, "_parent", doc["id"]):
        message = f"Floating IP {doc['id']} in use by Port Forwarding resources."
        raise Fault(409, message, "FipInUseByPortForwarding")


def _needs_port() -> Fault:
    return bad_request("floatingip", "fixed_ip_address cannot be specified without a port_id")


def _associate(call: Call, doc: Doc, address: str | None) -> None:
    if not doc["port_id"]:
        if address:
            raise _needs_port()
        doc.update(fixed_ip_address=None, router_id=None)
        return
    port = PORTS_API.require(call, doc["port_id"])
    fixed = _fixed_ip(port, address)
    router_id = router_between(call, fixed["subnet_id"], doc["floating_network_id"], port)
    for other in call.store.find(FLOATING_IPS, "port_id", port["id"]):
        rival = other["floating_network_id"] == doc["floating_network_id"]
        if rival and other["id"] != doc["id"] and other["fixed_ip_address"] == fixed["ip_address"]:
            raise already_associated(doc, port["id"], fixed["ip_address"])
    doc.update(fixed_ip_address=fixed["ip_address"], router_id=router_id)


def _fixed_ip(port: Doc, address: str | None) -> Doc:
    ips: list[Doc] = [
        ip
        for ip in port["fixed_ips"]
        if ":" not in ip["ip_address"] and address in (None, ip["ip_address"])
    ]
    if len(ips) == 1:
        return ips[0]
    if address:
        reason = f"Port {port['id']} does not have fixed ip {address}"
    elif ips:
        reason = (
            f"Port {port['id']} has multiple fixed IPv4 addresses.  Must provide a specific "
            "IPv4 address when assigning a floating IP"
        )
    else:
        reason = f"Cannot add floating IP to port {port['id']} that has no fixed IPv4 addresses"
    raise bad_request("floatingip", reason)


def router_between(call: Call, subnet_id: str, external_id: str, port: Doc) -> str | None:
    for interface in call.store.find(PORTS, "_routed_subnets", subnet_id):
        router = call.store.get(ROUTERS, interface["device_id"])
        gateway = (router and router["external_gateway_info"]) or {}
        if router and (router.get("_invented") or gateway.get("network_id") == external_id):
            return str(router["id"])
    # A template that names an existing network takes its router for granted.
    network = call.store.require(NETWORKS, port["network_id"])
    if network.get("_invented") or (network.get("_seeded") and not call.world.settings.strict):
        return None
    raise Fault(
        404,
        f"External network {external_id} is not reachable from subnet {subnet_id}.  "
        f"Therefore, cannot associate Port {port['id']} with a Floating IP.",
        "ExternalGatewayForFloatingIPNotFound",
    )
