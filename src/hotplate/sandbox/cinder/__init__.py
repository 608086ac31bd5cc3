"""Cinder. Importing a module adds its routes."""

from hotplate.sandbox.cinder import (
    attachments,
    backups,
    qos,
    quotas,
    snapshots,
    types,
    volume_actions,
    volumes,
)
from hotplate.sandbox.cinder.service import SERVICE

__all__ = [
    "SERVICE",
    "attachments",
    "backups",
    "qos",
    "quotas",
    "snapshots",
    "types",
    "volume_actions",
    "volumes",
]
