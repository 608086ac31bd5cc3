"""Nova. Importing a module adds its routes."""

from hotplate.sandbox.nova import (
    actions,
    aggregates,
    boot,
    deletion,
    flavors,
    groups,
    interfaces,
    keypairs,
    labels,
    quotas,
    servers,
    volume_attachments,
)
from hotplate.sandbox.nova.service import SERVICE

__all__ = [
    "SERVICE",
    "actions",
    "aggregates",
    "boot",
    "deletion",
    "flavors",
    "groups",
    "interfaces",
    "keypairs",
    "labels",
    "quotas",
    "servers",
    "volume_attachments",
]
