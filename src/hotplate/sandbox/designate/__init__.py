"""Designate. Importing a module adds its routes."""

from hotplate.sandbox.designate import record_sets, zones
from hotplate.sandbox.designate.service import SERVICE

__all__ = ["SERVICE", "record_sets", "zones"]
