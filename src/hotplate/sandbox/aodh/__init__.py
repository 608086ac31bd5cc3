"""Aodh: alarms are kept and checked, but never evaluated."""

from hotplate.sandbox.aodh.alarms import SERVICE

__all__ = ["SERVICE"]
