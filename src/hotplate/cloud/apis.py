"""The services that Hotplate knows by name, and how each is found in a catalog."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Api:
    title: str
    service_type: str
    path: str = ""  # The version, where catalogs leave it out.
    microversion_name: str | None = None
    microversion: str | None = None  # The newest that we know; older clouds get their own newest.


_APIS = {
    "nova": Api("Nova", "compute", "", "compute", "2.96"),
    "neutron": Api("Neutron", "network", "/v2.0"),
    "cinder": Api("Cinder", "block-storage", "", "volume", "3.70"),
    "glance": Api("Glance", "image", "/v2"),
    "keystone": Api("Keystone", "identity", "/v3"),
    "octavia": Api("Octavia", "load-balancer", "/v2"),
    "aodh": Api("Aodh", "alarming", "/v2"),
    "swift": Api("Swift", "object-store"),
    "designate": Api("Designate", "dns", "/v2"),
    "barbican": Api("Barbican", "key-manager", "/v1"),
}
SERVICE_TYPES = tuple(api.service_type for api in _APIS.values())


def api_named(name: str) -> Api:
    """Any other name is a plug-in's service, by its type in the catalog."""
    return _APIS.get(name) or Api(name, name)
