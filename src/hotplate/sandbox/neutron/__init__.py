"""Neutron. Importing a module adds its routes."""

from hotplate.sandbox.neutron import (
    agents,
    discovery,
    floating_ips,
    networks,
    ports,
    qos,
    routers,
    security_groups,
    subnet_pools,
    subnets,
)
from hotplate.sandbox.neutron.collection import SERVICE

__all__ = [
    "SERVICE",
    "agents",
    "discovery",
    "floating_ips",
    "networks",
    "ports",
    "qos",
    "routers",
    "security_groups",
    "subnet_pools",
    "subnets",
]
