"""Nova. Importing a module adds its routes."""

from hotplate.sandbox.nova import (
    actions,
    boot,
    deletion,
    flavors,
    groups,
    interfaces,
    keypairs,
    labels,
    servers,
    volume_attachments,
)
from hotplate.sandbox.nova.service import SERVICE

__all__ = [
    "SERVICE",
    "actions",
    "boot",
    "deletion",
    "flavors",
    "groups",
    "interfaces",
    "keypairs",
    "labels",
    "servers",
    "volume_attachments",
]
