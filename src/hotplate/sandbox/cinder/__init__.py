"""Cinder. Importing a module adds its routes."""

from hotplate.sandbox.cinder import attachments, backups, snapshots, types, volume_actions, volumes
from hotplate.sandbox.cinder.service import SERVICE

__all__ = ["SERVICE", "attachments", "backups", "snapshots", "types", "volume_actions", "volumes"]
