"""Forwarding single ports of a floating IP."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import REQUIRED, Field, bad_request
from hotplate.sandbox.neutron.floating_ips import (
    FLOATING_IPS_API,
    already_associated,
    router_between,
)
from hotplate.sandbox.neutron.members import Members
from hotplate.sandbox.neutron.ports import PORTS_API, remove_forward
from hotplate.sandbox.neutron.tables import FLOATING_IPS, FORWARDS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault

_NUMBER = Field(checks.integer(1, 65535), REQUIRED)
_FIELDS = {
    "protocol": Field(checks.one_of("tcp", "udp", "icmp", "ipv6-icmp", "sctp", "dccp"), REQUIRED),
    "external_port": _NUMBER,
    "internal_port": _NUMBER,
    "internal_port_id": Field(checks.uuid, REQUIRED),
    "internal_ip_address": Field(checks.address, REQUIRED),
    "description": Field(checks.text(), ""),
}
_UNIQUE = {
    "external_port": ("_parent", "protocol"),
    "internal_port": ("internal_port_id", "internal_ip_address", "protocol"),
}


class Forwards(Members):
    table = FORWARDS
    missing = ("PortForwardingNotFound", "Port Forwarding {} could not be found.")

    def view(self, doc: Doc) -> Doc:
        return super().view(doc) | {f"{name}_range": f"{doc[name]}:{doc[name]}" for name in _UNIQUE}

    def settle(self, call: Call, parent: Doc, doc: Doc) -> None:
        port, address = PORTS_API.require(call, doc["internal_port_id"]), doc["internal_ip_address"]
        if parent["port_id"]:
            raise already_associated(parent, port["id"], address)
        if bound := call.store.first(FLOATING_IPS, "port_id", port["id"]):
            raise Fault(
                409,
                f"Cannot create port forwarding to floating IP {bound['id']} with port "
                f"{port['id']}, as that port already has a binding floating IP.",
                "PortHasBindingFloatingIP",
            )
        fixed = next((ip for ip in port["fixed_ips"] if ip["ip_address"] == address), None)
        if fixed is None:
            raise bad_request(
                self.singular,
                f"Requested internal IP address {address} is not suitable for internal neutron "
                f"port {port['id']}, as its fixed_ips are {port['fixed_ips']}",
            )
        self._refuse_collisions(call, doc)
        try:
            router = router_between(call, fixed["subnet_id"], parent["floating_network_id"], port)
        except Fault as fault:
            raise bad_request(self.singular, fault.message.rstrip(".")) from None
        call.store.put(FLOATING_IPS, parent | {"router_id": router})

    def remove(self, call: Call, doc: Doc) -> None:
        remove_forward(call.world, doc)

    def _refuse_collisions(self, call: Call, doc: Doc) -> None:
        for name, scope in _UNIQUE.items():
            for other in call.store.find(FORWARDS, scope[0], doc[scope[0]]):
                if other["id"] != doc["id"] and all(other[k] == doc[k] for k in (name, *scope)):
                    reason = f"There is a port collision with the {name}_range"
                    raise bad_request(self.singular, reason)


Forwards(FLOATING_IPS_API, "port_forwarding", _FIELDS)
