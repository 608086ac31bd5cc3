"""Barbican: secrets, containers and orders. Payloads are kept as they come, unencrypted."""

from hotplate.sandbox.barbican import containers, orders, secrets
from hotplate.sandbox.barbican.service import SERVICE

__all__ = ["SERVICE", "containers", "orders", "secrets"]
