"""Cinder. Importing a module adds its routes."""

from hotplate.sandbox.cinder import types
from hotplate.sandbox.cinder.service import SERVICE

__all__ = ["SERVICE", "types"]
