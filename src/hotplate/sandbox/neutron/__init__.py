"""Neutron. Importing a module adds its routes."""

from hotplate.sandbox.neutron import (
    agents,
    discovery,
    floating_ips,
    inventions,
    networks,
    port_forwards,
    ports,
    qos,
    quotas,
    rbac,
    routers,
    security_groups,
    subnet_pools,
    subnets,
    trunks,
)
from hotplate.sandbox.neutron.collection import SERVICE

__all__ = [
    "SERVICE",
    "agents",
    "discovery",
    "floating_ips",
    "inventions",
    "networks",
    "port_forwards",
    "ports",
    "qos",
    "quotas",
    "rbac",
    "routers",
    "security_groups",
    "subnet_pools",
    "subnets",
    "trunks",
]
