"""Neutron's version document and extensions."""

from __future__ import annotations

from hotplate.sandbox.neutron.collection import SERVICE
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault

_EXTENSIONS = """
    address-scope agent allowed-address-pairs binding default-subnetpools dhcp_agent_scheduler
    dns-integration dvr empty-string-filtering expose-port-forwarding-in-fip ext-gw-mode
    external-net extra_dhcp_opt extraroute extraroute-atomic filter-validation fip-port-details
    floating-ip-port-forwarding floating-ip-port-forwarding-description ip_allocation l2_adjacency
    l3-ha l3_agent_scheduler net-mtu net-mtu-writable network_availability_zone pagination
    port-security port-security-groups-filtering project-id provider qos qos-bw-limit-direction
    qos-bw-minimum-ingress qos-fip qos-pps-minimum quotas rbac-address-scope rbac-policies
    rbac-security-groups rbac-subnetpool revision-if-match router router_availability_zone
    security-group security-groups-normalized-cidr segment standard-attr-description
    standard-attr-revisions standard-attr-tag standard-attr-timestamp stateful-security-group
    subnet-external-network subnet-segmentid-writable subnet_allocation subnetpool-prefix-ops
    tag-creation trunk uplink-status-propagation uplink-status-propagation-updatable
"""


@SERVICE.route("GET", "", anonymous=True)
def _versions(call: Call) -> Answer:
    links = [{"rel": "self", "href": f"{call.origin}/network/v2.0/"}]
    return 200, {"versions": [{"id": "v2.0", "status": "CURRENT", "links": links}]}


def _offered(call: Call) -> list[str]:
    return [alias for alias in _EXTENSIONS.split() if alias not in call.world.settings.without]


def _extension(alias: str) -> Doc:
    updated = "2020-01-01T00:00:00-00:00"
    return {"name": alias, "alias": alias, "description": alias, "updated": updated, "links": []}


@SERVICE.route("GET", "/v2.0/extensions")
def _list_extensions(call: Call) -> Answer:
    return 200, {"extensions": [_extension(alias) for alias in _offered(call)]}


@SERVICE.route("GET", "/v2.0/extensions/*")
def _show_extension(call: Call, alias: str) -> Answer:
    if alias not in _offered(call):
        raise Fault(404, f"Extension with alias {alias} does not exist")
    return 200, {"extension": _extension(alias)}
