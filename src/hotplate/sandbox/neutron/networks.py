"""Networks and their segments."""

from __future__ import annotations

from typing import Any, ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron import wires
from hotplate.sandbox.neutron.collection import (
    ADMIN_STATE,
    NAME,
    QOS_POLICY,
    REQUIRED,
    Collection,
    Field,
    invalid,
    listed,
    revise,
)
from hotplate.sandbox.neutron.qos import check_policy
from hotplate.sandbox.neutron.tables import NETWORKS, PORTS, SEGMENTS, SUBNETS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Account, Call, Fault

_LABEL = "[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
DNS_NAME = checks.text(pattern=rf"({_LABEL}(\.{_LABEL})*\.?)?")
_NETWORK_TYPE = checks.text(least=1)
_SEGMENT_FIELDS = {
    "network_type": _NETWORK_TYPE,
    "physical_network": checks.optional(checks.text(64)),
    "segmentation_id": checks.optional(checks.integer(1)),
}


def dns_domain(value: Any) -> str:
    if DNS_NAME(value) and not value.endswith("."):
        raise checks.Invalid(f"'{value}' is not a FQDN")
    return str(value).lower()


def check_zones(call: Call, doc: Doc) -> None:
    for zone in doc["availability_zone_hints"]:
        if not call.world.has_zone(zone):
            message = f"AvailabilityZone {zone} could not be found."
            raise Fault(404, message, "AvailabilityZoneNotFound")


def is_service_port(port: Doc) -> bool:
    """Say whether the port is removed along with its subnet or network."""
    return bool(port["device_owner"] == "network:dhcp")


class Networks(Collection):
    table = NETWORKS
    path = "networks"
    missing = ("NetworkNotFound", "Network {} could not be found.")
    fields: ClassVar = {
        "name": NAME,
        "admin_state_up": ADMIN_STATE,
        "shared": Field(checks.boolean, False, admin=True),
        "router:external": Field(checks.boolean, False, admin=True),
        "is_default": Field(checks.boolean, admin=True),
        "mtu": Field(checks.integer()),
        "port_security_enabled": Field(checks.boolean, True),
        "qos_policy_id": QOS_POLICY,
        "dns_domain": Field(dns_domain, ""),
        "availability_zone_hints": Field(listed(checks.text()), [], put=False),
        "vlan_transparent": Field(checks.boolean, False, put=False),
        "qinq": Field(checks.boolean, False, put=False),
        **{
            f"provider:{name}": Field(check, admin=True, hidden=True)
            for name, check in _SEGMENT_FIELDS.items()
        },
    }
    computed = (
        "status",
        "subnets",
        "availability_zones",
        "ipv4_address_scope",
        "ipv6_address_scope",
        "l2_adjacency",
    )

    def audience(self, call: Call, doc: Doc) -> list[str]:
        # An invented network is its project's own affair, although it is external.
        is_limited = doc.get("_invented") or doc.get("_grants", {}).get("access_as_external")
        return ["*"] if doc["router:external"] and not is_limited else super().audience(call, doc)

    def extras(self, call: Call, doc: Doc) -> Doc:
        subnets = call.store.find(SUBNETS, "network_id", doc["id"])
        return {
            "status": "ACTIVE",
            "subnets": [subnet["id"] for subnet in subnets],
            "availability_zones": [],
            "ipv4_address_scope": None,
            "ipv6_address_scope": None,
            "l2_adjacency": not any(subnet.get("segment_id") for subnet in subnets),
        }

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        check_zones(call, doc)
        doc.setdefault("provider:network_type", "vxlan")
        segment = {name: doc.setdefault(f"provider:{name}", None) for name in _SEGMENT_FIELDS}
        self._settle(call, doc, given)
        system = Call(call.world, Account(doc["project_id"], admin=True))
        call.store.put(NETWORKS, doc | {"_audience": []})
        segment = _SEGMENTS_API.create(system, segment | {"network_id": doc["id"]})
        doc.update({f"provider:{name}": segment[name] for name in _SEGMENT_FIELDS})

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        _move_segment(call, doc, old)
        self._settle(call, doc, given)
        if old["router:external"] and not doc["router:external"]:
            ports = call.store.scan(PORTS, ("network_id", [doc["id"]]))
            if any(port["device_owner"] == "network:router_gateway" for port in ports):
                raise Fault(
                    409,
                    f"External network {doc['id']} cannot be updated to be made non-external, "
                    "since it has existing gateway ports.",
                    "ExternalNetworkInUse",
                )
        spread_to_subnets(call, doc)

    def _settle(self, call: Call, doc: Doc, given: Doc) -> None:
        check_policy(call, given)
        doc["mtu"] = doc.get("mtu") or wires.most_mtu(doc["provider:network_type"])
        _check_mtu(doc, doc["provider:network_type"])
        if doc["router:external"]:
            doc.setdefault("is_default", False)

    def on_delete(self, call: Call, doc: Doc) -> None:
        ports = call.store.find(PORTS, "network_id", doc["id"])
        if users := [port["id"] for port in ports if not is_service_port(port)]:
            raise Fault(
                409,
                f"Unable to complete operation on network {doc['id']}. There are one or more "
                f"ports still in use on the network, id for these ports is: {','.join(users)}.",
                "NetworkInUse",
            )
        for table in (PORTS, SUBNETS, SEGMENTS):
            for part in call.store.find(table, "network_id", doc["id"]):
                call.store.delete(table, part["id"])


class Segments(Collection):
    table = SEGMENTS
    path = "segments"
    missing = ("SegmentNotFound", "Segment {} could not be found.")
    admin_only = True
    taggable = False
    fields: ClassVar = {
        "name": Field(checks.optional(checks.text()), None),
        "description": Field(checks.optional(checks.text()), None),
        "network_id": Field(checks.uuid, REQUIRED, put=False),
        "network_type": Field(_NETWORK_TYPE, REQUIRED, put=False),
        "physical_network": Field(_SEGMENT_FIELDS["physical_network"], None, put=False),
        "segmentation_id": Field(_SEGMENT_FIELDS["segmentation_id"], None, put=False),
    }

    def audience(self, call: Call, doc: Doc) -> list[str]:
        return []

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        network = NETWORKS_API.require(call, doc["network_id"])
        wires.reserve(call.world, doc)
        _check_mtu(network, doc["network_type"])
        del doc["project_id"], doc["tenant_id"]

    def on_delete(self, call: Call, doc: Doc) -> None:
        if subnet := call.store.first(SUBNETS, "segment_id", doc["id"]):
            raise Fault(
                409,
                f"Segment '{doc['id']}' cannot be deleted: The segment is still associated with "
                f"subnet(s) {subnet['id']}.",
                "SegmentInUse",
            )


NETWORKS_API = Networks()
_SEGMENTS_API = Segments()


def spread_to_subnets(call: Call, network: Doc) -> None:
    for subnet in call.store.find(SUBNETS, "network_id", network["id"]):
        subnet["router:external"] = network["router:external"]
        call.store.put(SUBNETS, subnet | {"_audience": NETWORKS_API.audience(call, network)})


def _check_mtu(network: Doc, network_type: str) -> None:
    if network["mtu"] > (most := wires.most_mtu(network_type)):
        raise invalid(f"Requested MTU is too big, maximum is {most}")


def _move_segment(call: Call, network: Doc, old: Doc) -> None:
    changed = [key for key in old if key.startswith("provider:") and network[key] != old[key]]
    if not changed:
        return
    segments = call.store.find(SEGMENTS, "network_id", network["id"])
    if changed != ["provider:segmentation_id"] or network[changed[0]] is None:
        reason = "Plugin does not support updating the following provider network attributes"
        raise invalid(f"{reason}: {', '.join(changed)}")
    if len(segments) != 1:
        raise invalid("Provider network attributes can be updated only with a single segment")
    if network["provider:network_type"] != "vlan":
        raise invalid("Only VLAN type networks can be updated")
    if any(port["binding:host_id"] for port in call.store.find(PORTS, "network_id", network["id"])):
        raise invalid(f"{changed[0]} cannot be updated if any port in the network is bound")
    segment = segments[0] | {"segmentation_id": network[changed[0]]}
    wires.reserve(call.world, segment)
    revise(call.world, SEGMENTS, segment)
